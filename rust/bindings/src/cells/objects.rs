//! Columns of Python objects.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyString, PyType};

use super::dictionary::Dictionary;
use super::{GAP, Vector};

/// How many objects are remembered by address. A column mostly repeats the very same few.
const REMEMBERED: usize = 1024;

#[pyfunction]
pub fn code_objects<'py>(
    cells: PyReadonlyArray1<'py, Py<PyAny>>,
) -> PyResult<(Vector<'py, i32>, Bound<'py, PyList>)> {
    let (py, cells) = (cells.py(), cells.as_array());
    let (distinct, mut codes) = (PyDict::new(py), Vec::with_capacity(cells.len()));
    let mut recent = [(0, GAP); REMEMBERED];
    // Equal strings are often separate objects, and their bytes are quicker to look up than they are.
    let (mut texts, mut code_of_text) = (<Dictionary<'_>>::default(), Vec::new());
    for cell in cells {
        let address = cell.as_ptr() as usize;
        let slot = &mut recent[address / 16 % REMEMBERED];
        if slot.0 != address {
            let cell = cell.bind(py);
            let text = if cell.is_exact_instance_of::<PyString>() {
                cell.cast::<PyString>()?.to_str().ok()
            } else {
                None
            };
            let code = match text {
                Some(text) => {
                    let at = texts.code(text.as_bytes(), text.len()) as usize;
                    if at == code_of_text.len() {
                        code_of_text.push(look_up(&distinct, cell)?);
                    }
                    code_of_text[at]
                }
                None => look_up(&distinct, cell)?,
            };
            *slot = (address, code);
        }
        codes.push(slot.1);
    }
    Ok((codes.into_pyarray(py), distinct.keys()))
}

fn look_up(distinct: &Bound<'_, PyDict>, cell: &Bound<'_, PyAny>) -> PyResult<i32> {
    if let Some(code) = distinct.get_item(cell)? {
        return code.extract();
    }
    // NaN equals nothing, so each one would be a new value.
    if cell.cast::<PyFloat>().is_ok_and(|number| number.value().is_nan()) {
        return Ok(GAP);
    }
    let code = distinct.len() as i32;
    distinct.set_item(cell, code)?;
    Ok(code)
}

#[pyfunction]
pub fn read_numbers<'py>(
    cells: PyReadonlyArray1<'py, Py<PyAny>>,
    family_of: &Bound<'py, PyAny>,
) -> PyResult<Option<Vector<'py, f64>>> {
    let (py, cells) = (cells.py(), cells.as_array());
    let mut numbers = Vec::with_capacity(cells.len());
    let mut is_gap: Vec<(Bound<'py, PyType>, bool)> = Vec::new();
    for cell in cells {
        let cell = cell.bind(py);
        if !cell.is_exact_instance_of::<PyFloat>() && !cell.is_exact_instance_of::<PyInt>() {
            let kind = cell.get_type();
            let gap = match is_gap.iter().find(|(met, _)| met.is(&kind)) {
                Some(&(_, gap)) => gap,
                None => {
                    let family: String = family_of.call1((&kind,))?.extract()?;
                    if family != "number" && family != "gap" {
                        return Ok(None);
                    }
                    is_gap.push((kind, family == "gap"));
                    family == "gap"
                }
            };
            if gap {
                numbers.push(f64::NAN);
                continue;
            }
        }
        numbers.push(cell.extract()?);
    }
    Ok(Some(numbers.into_pyarray(py)))
}
