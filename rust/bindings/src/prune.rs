//! The pruning methods.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sapwood::prune::{self, Choice, ErrorBased, Folds, Losses, PruningTable, WeakestLinks};

use crate::grow::{named, read_settings};
use crate::input::Examples;
use crate::tree::Tree;
use crate::work::{perform, translate};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(collapse, module)?)?;
    module.add_function(wrap_pyfunction!(prune_error_based, module)?)?;
    module.add_function(wrap_pyfunction!(prune_min_gain, module)?)?;
    module.add_function(wrap_pyfunction!(prune_cost_complexity, module)?)?;
    module.add_function(wrap_pyfunction!(weakest_links, module)?)?;
    module.add_function(wrap_pyfunction!(node_losses, module)?)?;
    module.add_function(wrap_pyfunction!(prune_reduced_error, module)?)?;
    module.add_function(wrap_pyfunction!(stop_early, module)?)?;
    module.add_function(wrap_pyfunction!(choose_subtree, module)?)?;
    module.add_function(wrap_pyfunction!(cross_validate, module)?)?;
    module.add_function(wrap_pyfunction!(grow_holding_out, module)?)
}

type Floats<'py> = Bound<'py, PyArray1<f64>>;
type Chosen<'py> = (Tree, Bound<'py, PyDict>);
/// Cost, scoring and rule.
type ChoiceNames = (String, Option<String>, String);

fn read_choice((cost, scoring, rule): ChoiceNames) -> PyResult<Choice> {
    Ok(Choice {
        cost: named(&cost)?,
        scoring: scoring.as_deref().map(named).transpose()?,
        rule: named(&rule)?,
    })
}

fn read_losses(tree: &Tree, losses: &PyReadonlyArray1<f64>) -> PyResult<Losses> {
    Losses::from_slice(tree.core(), losses.as_slice()?).map_err(translate)
}

fn chosen(py: Python<'_>, (tree, table): (sapwood::tree::Tree, PruningTable)) -> PyResult<Chosen<'_>> {
    let is_chosen = (0..table.alpha.len()).map(|row| row == table.chosen);
    let columns = PyDict::new(py);
    columns.set_item("alpha", table.alpha.into_pyarray(py))?;
    columns
        .set_item("leaves", PyArray1::from_iter(py, table.leaves.iter().map(|&leaves| leaves as isize)))?;
    columns.set_item("training_error", table.training_error.into_pyarray(py))?;
    columns.set_item("validation_error", table.validation_error.into_pyarray(py))?;
    columns.set_item("standard_error", table.standard_error.into_pyarray(py))?;
    columns.set_item("chosen", PyArray1::from_iter(py, is_chosen))?;
    Ok((tree.into(), columns))
}

/// The steps of sending rows down a tree, whatever the width of their table.
fn steps_to_route(examples: &Examples) -> usize {
    8 * examples.rows()
}

#[pyfunction]
fn collapse(py: Python<'_>, tree: Py<Tree>, settings: &str) -> PyResult<Py<Tree>> {
    let settings = read_settings(settings)?;
    match py.detach(|| prune::collapse(tree.get().core(), &settings)) {
        Some(collapsed) => Py::new(py, Tree::from(collapsed)),
        None => Ok(tree),
    }
}

#[pyfunction]
fn prune_error_based(
    py: Python<'_>,
    tree: &Tree,
    settings: &str,
    training: Option<&Examples>,
    confidence: f64,
    raising: bool,
    threads: usize,
) -> PyResult<Tree> {
    let (settings, method) = (read_settings(settings)?, ErrorBased { confidence, subtree_raising: raising });
    perform(py, training.map_or(0, steps_to_route), threads, None, |run| {
        let training = training.map(Examples::core).transpose()?;
        prune::error_based(tree.core(), &settings, training.as_ref(), method, run).map(Tree::from)
    })
}

#[pyfunction]
fn prune_min_gain(py: Python<'_>, tree: &Tree, threshold: f64) -> Tree {
    py.detach(|| prune::min_gain(tree.core(), threshold).into())
}

#[pyfunction]
fn prune_cost_complexity(py: Python<'_>, tree: &Tree, cost: &str, alpha: f64) -> PyResult<Tree> {
    let cost = named(cost)?;
    py.detach(|| Ok(WeakestLinks::new(tree.core(), cost).map_err(translate)?.prune(alpha).into()))
}

#[pyfunction]
fn weakest_links<'py>(py: Python<'py>, tree: &Tree, cost: &str) -> PyResult<(Floats<'py>, Floats<'py>)> {
    let cost = named(cost)?;
    let links = py.detach(|| WeakestLinks::new(tree.core(), cost)).map_err(translate)?;
    let alphas = links.alphas();
    let costs = links.costs(&alphas);
    Ok((alphas.into_pyarray(py), costs.into_pyarray(py)))
}

#[pyfunction]
fn node_losses<'py>(
    py: Python<'py>,
    tree: &Tree,
    examples: &Examples,
    scoring: Option<&str>,
    threads: usize,
) -> PyResult<Floats<'py>> {
    let scoring = scoring.map(named).transpose()?;
    let losses = perform(py, steps_to_route(examples), threads, None, |run| {
        Losses::measure(tree.core(), &examples.core()?, None, scoring, run)
    })?;
    Ok(losses.to_vec().into_pyarray(py))
}

#[pyfunction]
fn prune_reduced_error(py: Python<'_>, tree: &Tree, losses: PyReadonlyArray1<f64>) -> PyResult<Tree> {
    let losses = read_losses(tree, &losses)?;
    Ok(py.detach(|| prune::reduced_error(tree.core(), &losses).into()))
}

#[pyfunction]
fn stop_early(py: Python<'_>, tree: &Tree, losses: PyReadonlyArray1<f64>) -> PyResult<Tree> {
    let losses = read_losses(tree, &losses)?;
    Ok(py.detach(|| prune::stop_early(tree.core(), &losses).into()))
}

#[pyfunction]
#[pyo3(signature = (tree, choice, losses, training=None, threads=1))]
fn choose_subtree<'py>(
    py: Python<'py>,
    tree: &Tree,
    choice: ChoiceNames,
    losses: PyReadonlyArray1<f64>,
    training: Option<&Examples>,
    threads: usize,
) -> PyResult<Chosen<'py>> {
    let (choice, losses) = (read_choice(choice)?, read_losses(tree, &losses)?);
    let result = perform(py, training.map_or(0, steps_to_route), threads, None, |run| {
        choice.choose(tree.core(), &losses, training.map(Examples::core).transpose()?.as_ref(), run)
    })?;
    chosen(py, result)
}

#[derive(FromPyObject)]
enum FoldsGiven<'py> {
    Shuffled(usize, u64),
    Pairs(Vec<(PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, u32>)>),
}

#[pyfunction]
#[pyo3(signature = (examples, settings, choice, folds, threads, progress=None))]
fn cross_validate<'py>(
    py: Python<'py>,
    examples: &Examples,
    settings: &str,
    choice: ChoiceNames,
    folds: FoldsGiven<'py>,
    threads: usize,
    progress: Option<Py<PyAny>>,
) -> PyResult<Chosen<'py>> {
    let (settings, choice) = (read_settings(settings)?, read_choice(choice)?);
    let pairs: Vec<_>;
    let (folds, count) = match folds {
        FoldsGiven::Shuffled(count, seed) => (Folds::Shuffled { count, seed }, count),
        FoldsGiven::Pairs(given) => {
            pairs = given
                .iter()
                .map(|(train, test)| (train.as_array().to_vec(), test.as_array().to_vec()))
                .collect();
            (Folds::Given(&pairs), pairs.len())
        }
    };
    let result =
        perform(py, examples.cells().saturating_mul(count.saturating_add(1)), threads, progress, |run| {
            prune::cross_validate(&examples.core()?, &settings, &choice, folds, run)
        })?;
    chosen(py, result)
}

#[pyfunction]
#[pyo3(signature = (examples, settings, scoring, held_out, threads, progress=None))]
fn grow_holding_out<'py>(
    py: Python<'py>,
    examples: &Examples,
    settings: &str,
    scoring: Option<&str>,
    held_out: (f64, u64),
    threads: usize,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Tree, Floats<'py>)> {
    let (settings, scoring) = (read_settings(settings)?, scoring.map(named).transpose()?);
    let (fraction, seed) = held_out;
    let (tree, losses) = perform(py, examples.cells(), threads, progress, |run| {
        prune::grow_holding_out(&examples.core()?, &settings, scoring, fraction, seed, run)
    })?;
    Ok((tree.into(), losses.to_vec().into_pyarray(py)))
}
