//! Growing level by level, with messages as bytes that Python can send between machines.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sapwood::Run;
use sapwood::grow::level_wise::{self, Batch, Description, Order, Pass};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::grow::read_settings;
use crate::input::{Examples, Table};
use crate::tree::Tree;
use crate::work::translate;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Frontier>()?;
    module.add_class::<Part>()?;
    module.add_class::<Report>()?;
    module.add_function(wrap_pyfunction!(stop_hoarding, module)?)?;
    module.add_function(wrap_pyfunction!(conclude, module)?)
}

type Bytes<'py> = Bound<'py, PyBytes>;
/// The fields of a [`Pass`], in order.
type EncodedPass<'py> = (Bytes<'py>, Vec<Bytes<'py>>, bool, usize);

fn invalid(error: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("invalid message; is Sapwood the same version on every machine? ({error})"))
}

fn encode<'py>(py: Python<'py>, message: &(impl Serialize + Sync)) -> PyResult<Bytes<'py>> {
    Ok(PyBytes::new(py, &py.detach(|| postcard::to_vec(message)).map_err(invalid)?))
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    postcard::from_bytes_exact(bytes).map_err(invalid)
}

#[pyclass(module = "sapwood._core")]
struct Frontier(level_wise::Frontier);

#[pymethods]
impl Frontier {
    #[new]
    fn new(
        samples: Vec<Py<Table>>,
        classes: Option<u32>,
        values: (f64, f64),
        weights: (f64, f64),
        settings: &str,
        capacity: &str,
    ) -> PyResult<Self> {
        let samples: Vec<_> = samples.iter().map(|sample| sample.get().core()).collect();
        let table = Description { samples: &samples, classes, values, weights };
        let capacity = serde_json::from_str(capacity).map_err(invalid)?;
        level_wise::Frontier::new(table, &read_settings(settings)?, capacity).map(Self).map_err(translate)
    }

    fn recipe<'py>(&self, py: Python<'py>) -> PyResult<Bytes<'py>> {
        encode(py, self.0.recipe())
    }

    fn progress(&self) -> f64 {
        self.0.progress()
    }

    fn next_pass<'py>(&mut self, py: Python<'py>) -> PyResult<Option<EncodedPass<'py>>> {
        let Some(Pass { order, batches, has_tallies, depth }) = self.0.next_pass() else { return Ok(None) };
        let batches = batches.iter().map(|batch| encode(py, batch)).collect::<PyResult<_>>()?;
        Ok(Some((encode(py, &order)?, batches, has_tallies, depth)))
    }

    fn take_in(&mut self, py: Python<'_>, conclusion: &[u8]) -> PyResult<()> {
        py.detach(|| self.0.take_in(decode(conclusion)?).map_err(translate))
    }

    fn finish(&mut self, py: Python<'_>) -> PyResult<Tree> {
        py.detach(|| self.0.finish().map(Tree::from).map_err(translate))
    }
}

#[pyclass(frozen, module = "sapwood._core")]
struct Part {
    examples: Py<Examples>,
    part: level_wise::Part,
}

#[pymethods]
impl Part {
    #[new]
    fn new(py: Python<'_>, examples: Py<Examples>, recipe: &[u8]) -> PyResult<Self> {
        let recipe = decode(recipe)?;
        let part = py.detach(|| level_wise::Part::new(&examples.get().core()?, &recipe, &Run::default()));
        Ok(Self { part: part.map_err(translate)?, examples })
    }

    fn answer(&self, py: Python<'_>, order: &[u8]) -> PyResult<Vec<Report>> {
        let order: Order = decode(order)?;
        let reports = py.detach(|| self.part.answer(&self.examples.get().core()?, &order, &Run::default()));
        Ok(reports.map_err(translate)?.into_iter().map(Report).collect())
    }
}

#[pyclass(frozen, module = "sapwood._core")]
struct Report(level_wise::Report);

fn cores(reports: &[Py<Report>]) -> Vec<&level_wise::Report> {
    reports.iter().map(|report| &report.get().0).collect()
}

#[pymethods]
impl Report {
    #[new]
    #[pyo3(signature = (pickled=None))]
    fn new(py: Python<'_>, pickled: Option<&[u8]>) -> PyResult<Self> {
        py.detach(|| Ok(Self(pickled.map(decode).transpose()?.unwrap_or_default())))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bytes<'py>,)> {
        Ok((encode(py, &self.0)?,))
    }

    #[staticmethod]
    fn sum(py: Python<'_>, reports: Vec<Py<Self>>) -> Self {
        py.detach(|| Self(level_wise::Report::sum(&cores(&reports))))
    }
}

#[pyfunction]
fn conclude<'py>(py: Python<'py>, batch: &[u8], reports: Vec<Py<Report>>) -> PyResult<Bytes<'py>> {
    let batch: Batch = decode(batch)?;
    encode(py, &py.detach(|| batch.conclude(&cores(&reports), &Run::default())).map_err(translate)?)
}

#[pyfunction]
fn stop_hoarding() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    mimalloc::collect(true);
}
