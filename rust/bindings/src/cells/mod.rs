//! The loops over raw cells that NumPy cannot run quickly, for `sapwood.table`.
//!
//! Each `code_*` function numbers the distinct values in order of first appearance, with -1 for a gap.
//! What the values mean is decided in Python, once per distinct value.

mod arrow;
mod codes;
mod dictionary;
mod objects;
mod records;
mod strings;
mod ticks;

use numpy::PyArray1;
use pyo3::prelude::*;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

const GAP: i32 = -1;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(strings::code_strings, module)?)?;
    module.add_function(wrap_pyfunction!(strings::sort_strings, module)?)?;
    module.add_function(wrap_pyfunction!(records::code_records, module)?)?;
    module.add_function(wrap_pyfunction!(objects::code_objects, module)?)?;
    module.add_function(wrap_pyfunction!(objects::read_numbers, module)?)?;
    module.add_function(wrap_pyfunction!(codes::recode, module)?)?;
    module.add_function(wrap_pyfunction!(codes::mark_held, module)?)?;
    module.add_function(wrap_pyfunction!(ticks::place_ticks, module)?)
}
