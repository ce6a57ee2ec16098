//! Numbers the cells of a NumPy array by their bytes.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::dictionary::{Dictionary, Numbering};
use super::{GAP, Vector};

#[pyfunction]
pub fn code_records<'py>(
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
