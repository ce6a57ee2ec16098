//! Growing a tree, and measuring columns by the same search.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sapwood::grow::Settings;
use serde::de::DeserializeOwned;

use crate::input::Examples;
use crate::tree::Tree;
use crate::work::perform;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(grow, module)?)?;
    module.add_function(wrap_pyfunction!(measure, module)?)
}

/// Settings from their JSON.
pub fn read_settings(json: &str) -> PyResult<Settings> {
    serde_json::from_str(json).map_err(|error| PyValueError::new_err(format!("invalid settings: {error}")))
}

/// One of an enum's variants, by its name.
pub fn named<T: DeserializeOwned>(name: &str) -> PyResult<T> {
    serde_json::from_value(name.into()).map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pyfunction]
#[pyo3(signature = (examples, settings, threads, progress=None))]
fn grow(
    py: Python<'_>,
    examples: &Examples,
    settings: &str,
    threads: usize,
    progress: Option<Py<PyAny>>,
) -> PyResult<Tree> {
    let settings = read_settings(settings)?;
    perform(py, examples.cells(), threads, progress, |run| {
        sapwood::grow::grow(&examples.core()?, &settings, run)
    })
    .map(Tree::from)
}

type Measures = (f64, f64, f64, Option<f64>);

#[pyfunction]
fn measure(
    py: Python<'_>,
    examples: &Examples,
    criterion: &str,
    threads: usize,
) -> PyResult<(f64, Vec<Measures>)> {
    let criterion = named(criterion)?;
    let (impurity, columns) = perform(py, examples.cells(), threads, None, |run| {
        sapwood::measures::measure(&examples.core()?, criterion, run)
    })?;
    Ok((impurity, columns.iter().map(|m| (m.gain, m.remainder, m.split_information, m.threshold)).collect()))
}
