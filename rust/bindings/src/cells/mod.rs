//! The loops over raw cells that NumPy cannot run quickly, for `sapwood.table`.
//!
//! Each `code_*` function numbers the distinct values in order of first appearance, with -1 for a gap.
//! What the values mean is decided in Python, once per distinct value.

mod arrow;
mod codes;
mod dictionary;
mod objects;
mod strings;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use dictionary::{Dictionary, Numbering};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

const GAP: i32 = -1;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(strings::code_strings, module)?)?;
    module.add_function(wrap_pyfunction!(strings::sort_strings, module)?)?;
    module.add_function(wrap_pyfunction!(code_records, module)?)?;
    module.add_function(wrap_pyfunction!(objects::code_objects, module)?)?;
    module.add_function(wrap_pyfunction!(objects::read_numbers, module)?)?;
    module.add_function(wrap_pyfunction!(codes::recode, module)?)?;
    module.add_function(wrap_pyfunction!(codes::mark_held, module)?)?;
    module.add_function(wrap_pyfunction!(place_ticks, module)?)
}

#[pyfunction]
fn code_records<'py>(
    py: Python<'py>,
    bytes: PyReadonlyArray1<'py, u8>,
    width: usize,
) -> PyResult<(Vector<'py, i32>, Vector<'py, u8>)> {
    fn code_words<const WIDTH: usize>(bytes: &[u8]) -> (Vec<i32>, Vec<u8>) {
        let (mut numbering, mut distinct) = (Numbering::default(), Vec::new());
        let mut codes = vec![GAP; bytes.len() / WIDTH];
        for (code, record) in codes.iter_mut().zip(bytes.as_chunks::<WIDTH>().0) {
            let mut word = [0; 8];
            word[..WIDTH].copy_from_slice(record);
            *code = numbering.code([u64::from_le_bytes(word)], || {
                distinct.push(*record);
                distinct.len() as i32 - 1
            });
        }
        (codes, distinct.concat())
    }

    let bytes = bytes.as_slice()?;
    let (codes, distinct) = match width {
        0 => return Err(PyValueError::new_err("records must have a width")),
        1 => code_words::<1>(bytes),
        2 => code_words::<2>(bytes),
        4 => code_words::<4>(bytes),
        8 => code_words::<8>(bytes),
        _ => {
            let mut dictionary: Dictionary<'_> = Dictionary::default();
            let codes = (0..bytes.len() / width).map(|row| dictionary.code(&bytes[row * width..], width));
            (codes.collect(), dictionary.distinct.concat())
        }
    };
    Ok((codes.into_pyarray(py), distinct.into_pyarray(py)))
}

#[pyfunction]
fn place_ticks<'py>(
    ticks: PyReadonlyArray1<'py, i64>,
    step: i64,
    unit: i64,
    origin: i128,
) -> Vector<'py, f64> {
    let (step, unit) = (step.max(1), unit.max(1));
    let (multiple, is_whole) = (i128::from(step / unit), step % unit == 0);
    let place = |&tick: &i64| {
        if tick == i64::MIN {
            return f64::NAN;
        }
        let units = if is_whole {
            i128::from(tick) * multiple
        } else {
            -(-i128::from(tick) * i128::from(step)).div_euclid(i128::from(unit))
        };
        float_at_or_above(units.saturating_sub(origin))
    };
    ticks.as_array().map(place).into_pyarray(ticks.py())
}

/// Rounding up keeps `float <= threshold` true exactly when `count <= threshold` is.
fn float_at_or_above(count: i128) -> f64 {
    if count.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
        return count as i64 as f64;
    }
    let nearest = count as f64;
    if (nearest as i128) < count { nearest.next_up() } else { nearest }
}
