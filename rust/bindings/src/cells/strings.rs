//! Numbers the strings of Arrow columns.

use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::arrow::{Chunk, Strings};
use super::dictionary::Dictionary;
use super::{GAP, Vector};
use crate::work::perform;

type Texts<'py> = Vec<Bound<'py, PyString>>;

/// Numbering a string takes about this many times less than a cell's share of a fit.
const STRINGS_PER_STEP: usize = 20;

#[pyfunction]
pub fn code_strings<'py>(column: &Bound<'py, PyAny>) -> PyResult<(Vector<'py, i32>, Texts<'py>)> {
    let (py, strings) = (column.py(), Strings::import(column)?);
    let chunks = strings.chunks();
    let (codes, distinct) = py.detach(|| code(&chunks));
    Ok((codes.into_pyarray(py), as_texts(py, &distinct)?))
}

#[pyfunction]
pub fn sort_strings<'py>(
    py: Python<'py>,
    columns: Vec<Bound<'py, PyAny>>,
    threads: usize,
) -> PyResult<Vec<(Bound<'py, PyAny>, Texts<'py>)>> {
    let strings = columns.iter().map(Strings::import).collect::<PyResult<Vec<_>>>()?;
    let columns = Vec::from_iter(strings.iter().map(Strings::chunks));
    let cells: usize = columns.iter().flatten().map(Chunk::rows).sum();
    let sorted =
        perform(py, cells / STRINGS_PER_STEP, threads, None, |run| run.map(&columns, |chunks| sort(chunks)))?;
    sorted
        .into_iter()
        .map(|(codes, distinct)| Ok((codes(py).into_bound(py), as_texts(py, &distinct)?)))
        .collect()
}

/// Each row's code, and the string of each code, in order of first appearance.
fn code<'a>(chunks: &[Chunk<'a>]) -> (Vec<i32>, Vec<&'a [u8]>) {
    fn in_words<'a, const WORDS: usize>(chunks: &[Chunk<'a>]) -> (Vec<i32>, Vec<&'a [u8]>) {
        let mut dictionary = Dictionary::<WORDS>::default();
        let mut codes = Vec::with_capacity(chunks.iter().map(Chunk::rows).sum());
        chunks.iter().for_each(|chunk| chunk.code(&mut dictionary, &mut codes));
        (codes, dictionary.distinct)
    }
    match chunks.iter().map(Chunk::usual_length).max() {
        Some(..8) => in_words::<1>(chunks),
        Some(..16) => in_words::<2>(chunks),
        _ => in_words::<4>(chunks),
    }
}

/// Codes that become a NumPy array once the GIL is held.
type Codes = Box<dyn FnOnce(Python<'_>) -> Py<PyAny> + Send>;

/// The same in sorted order, and in the narrowest type. UTF-8 bytes sort as Python's strings do.
fn sort<'a>(chunks: &[Chunk<'a>]) -> (Codes, Vec<&'a [u8]>) {
    fn renumber<T: Element + Copy + 'static>(
        codes: &[i32],
        ranks: &[i32],
        narrow: impl Fn(i32) -> T,
    ) -> Codes {
        let codes = Vec::from_iter(codes.iter().map(|&code| narrow(ranks[(code - GAP) as usize])));
        Box::new(|py| codes.into_pyarray(py).into_any().unbind())
    }
    let (codes, distinct) = code(chunks);
    let mut order = Vec::from_iter(distinct.into_iter().zip(1..));
    order.sort_unstable();
    let mut ranks = vec![GAP; order.len() + 1];
    order.iter().zip(0..).for_each(|(&(_, slot), rank)| ranks[slot as usize] = rank);
    let codes = match order.len() {
        ..=0x80 => renumber(&codes, &ranks, |rank| rank as i8),
        0x81..=0x8000 => renumber(&codes, &ranks, |rank| rank as i16),
        _ => renumber(&codes, &ranks, |rank| rank),
    };
    (codes, order.into_iter().map(|(text, _): (_, u32)| text).collect())
}

fn as_texts<'py>(py: Python<'py>, texts: &[&[u8]]) -> PyResult<Texts<'py>> {
    texts.iter().map(|text| PyString::from_bytes(py, text)).collect()
}
