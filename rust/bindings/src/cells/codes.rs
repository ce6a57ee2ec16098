//! Looks codes up without widening them first, as NumPy's indexing does.
//!
//! A table has one entry per value and a last one for gaps, which every code outside it also takes.

use numpy::{
    Element, IntoPyArray, PyArrayDescrMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::Vector;

#[pyfunction]
pub fn recode<'py>(
    codes: PyReadonlyArray1<'py, i32>,
    table: &Bound<'py, PyUntypedArray>,
) -> PyResult<Bound<'py, PyAny>> {
    fn look_up<'py, T: Element + Copy>(
        codes: &[i32],
        table: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let table: PyReadonlyArray1<'py, T> = table.extract()?;
        let entries = table.as_slice()?;
        let last = entries.len().checked_sub(1).ok_or_else(|| PyValueError::new_err("the table is empty"))?;
        let found: Vec<T> = codes.iter().map(|&code| entries[last.min(code as usize)]).collect();
        Ok(found.into_pyarray(table.py()).into_any())
    }

    let codes = codes.as_slice()?;
    match table.dtype().itemsize() {
        1 => look_up::<u8>(codes, table),
        2 => look_up::<u16>(codes, table),
        4 => look_up::<u32>(codes, table),
        _ => look_up::<u64>(codes, table),
    }
}

#[pyfunction]
pub fn mark_held<'py>(codes: PyReadonlyArray1<'py, i32>, values: usize) -> PyResult<Vector<'py, bool>> {
    let mut held = vec![false; values + 1];
    for &code in codes.as_slice()? {
        held[values.min(code as usize)] = true;
    }
    held.pop();
    Ok(held.into_pyarray(codes.py()))
}
