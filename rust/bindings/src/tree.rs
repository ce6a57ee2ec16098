//! A fitted tree: its nodes as arrays, its predictions and its saved form.

use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sapwood::data::Kind;
use sapwood::predict::Predictor;
use sapwood::tree::{self, Grouping, Route, Rule, Split, Task, Test};
use sapwood::{Result, Run};

use crate::input::Table;
use crate::work::{perform, translate};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Tree>()
}

#[pyclass(frozen, module = "sapwood._core")]
pub struct Tree(Predictor);

impl From<tree::Tree> for Tree {
    fn from(tree: tree::Tree) -> Self {
        Self(tree.into())
    }
}

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py, T> = Bound<'py, PyArray2<T>>;
type Branches = Vec<(u32, u32)>;

impl Tree {
    pub fn core(&self) -> &tree::Tree {
        self.0.tree()
    }

    fn task(&self) -> &Task {
        &self.core().header().task
    }

    fn node(&self, node: isize) -> PyResult<usize> {
        let count = self.node_count();
        let inside = usize::try_from(node).ok().filter(|&node| node < count);
        inside.ok_or_else(|| PyIndexError::new_err(format!("there is no node {node} in a tree of {count}")))
    }

    fn for_nodes<'py>(
        &self,
        nodes: &PyReadonlyArray1<'py, isize>,
        width: usize,
        write: impl FnOnce(&tree::Tree, &[usize], &mut [f64]),
    ) -> PyResult<Matrix<'py, f64>> {
        let checked = nodes.as_array().iter().map(|&node| self.node(node)).collect::<PyResult<Vec<_>>>()?;
        let rows = PyArray2::zeros(nodes.py(), [checked.len(), width], false);
        write(self.core(), &checked, rows.readwrite().as_slice_mut()?);
        Ok(rows)
    }

    fn per_node<T>(&self, entry: impl Fn(usize) -> T) -> Vec<T> {
        (0..self.node_count()).map(entry).collect()
    }

    fn per_split<T: Copy>(&self, at_leaf: T, entry: impl Fn(&Split) -> T) -> Vec<T> {
        self.per_node(|node| self.core().split(node).map_or(at_leaf, &entry))
    }

    /// Roughly the work of writing `width` numbers for each row. A divided row visits many more nodes.
    fn steps(&self, rows: usize, width: usize) -> usize {
        let divides = self.core().split(0).is_some_and(|split| split.gap == Route::Divide);
        let visits = self.node_count().ilog2() as usize + if divides { self.node_count().isqrt() } else { 0 };
        rows.saturating_mul(visits + width) / 24
    }

    /// A new matrix with a row for each of the table's, which `fill` writes.
    fn per_row<'py, T: Element + Send>(
        &self,
        table: &Bound<'py, Table>,
        width: usize,
        threads: usize,
        fill: impl FnOnce(&Predictor, &sapwood::data::Table, &Run, &mut [T]) -> Result<()> + Send,
    ) -> PyResult<Matrix<'py, T>> {
        let (py, table) = (table.py(), table.get().core());
        let matrix = PyArray2::zeros(py, [table.rows(), width], false);
        let mut writable = matrix.readwrite();
        let out = writable.as_slice_mut()?;
        perform(py, self.steps(table.rows(), width), threads, None, |run| fill(&self.0, table, run, out))?;
        drop(writable);
        Ok(matrix)
    }
}

fn threshold(test: &Test) -> Option<f64> {
    match test.rule {
        Rule::AtMost(threshold) => Some(threshold),
        _ => None,
    }
}

fn branches(test: &Test) -> Branches {
    match &test.rule {
        Rule::Categories(map) => map.branches.clone(),
        _ => Vec::new(),
    }
}

fn rule_number(split: &Split) -> u8 {
    match &split.test.rule {
        Rule::AtMost(_) => 1,
        Rule::Known => 2,
        Rule::Categories(map) => match map.grouping {
            Grouping::PerValue => 3,
            Grouping::Subset => 4,
            Grouping::OneVsRest => 5,
        },
    }
}

fn gap_number(split: &Split) -> isize {
    match split.gap {
        Route::Branch(branch) => branch as isize,
        Route::Divide => -1,
        Route::Stop => -2,
    }
}

#[pymethods]
impl Tree {
    #[new]
    fn new(py: Python<'_>, text: &str) -> PyResult<Self> {
        Ok(Self::from_json(py, text)?.0)
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(String,)> {
        Ok((self.to_json(py, "null")?,))
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__<'py>(this: Bound<'py, Self>, _memo: &Bound<'py, PyAny>) -> Bound<'py, Self> {
        this
    }

    #[pyo3(signature = (model="null"))]
    fn to_json(&self, py: Python<'_>, model: &str) -> PyResult<String> {
        py.detach(|| self.core().to_json(model)).map_err(translate)
    }

    fn write_json(&self, file: &Bound<'_, PyAny>, model: &str, threads: usize) -> PyResult<()> {
        let parts = perform(file.py(), 4 * self.node_count(), threads, None, |run| {
            self.core().to_json_parts(model, run)
        })?;
        parts.into_iter().try_for_each(|part| file.call_method1("write", (part,)).map(drop))
    }

    #[staticmethod]
    fn from_json<'a>(py: Python<'_>, text: &'a str) -> PyResult<(Self, &'a str)> {
        let (tree, model) = py.detach(|| tree::Tree::from_json(text)).map_err(translate)?;
        Ok((tree.into(), model))
    }

    #[getter]
    fn node_count(&self) -> usize {
        self.core().node_count()
    }

    #[getter]
    fn leaf_count(&self) -> usize {
        self.core().leaf_count()
    }

    #[getter]
    fn depth(&self) -> usize {
        self.core().depth()
    }

    #[getter]
    fn class_tolerance(&self) -> f64 {
        self.core().header().class_tolerance
    }

    #[getter]
    fn criterion(&self) -> String {
        serde_json::json!(self.core().header().criterion).as_str().unwrap_or_default().to_owned()
    }

    #[getter]
    fn outputs(&self) -> usize {
        self.task().outputs()
    }

    #[getter]
    fn class_counts(&self) -> Vec<usize> {
        self.task().class_ranges().map(|classes| classes.len()).collect()
    }

    #[getter]
    fn category_counts(&self) -> Vec<Option<u32>> {
        let count = |kind: &Kind| if let Kind::Categorical(count) = *kind { Some(count) } else { None };
        self.core().header().kinds.iter().map(count).collect()
    }

    fn used_columns(&self) -> Vec<u32> {
        let splits = (0..self.node_count()).filter_map(|node| self.core().split(node));
        let mut used = vec![false; self.core().header().kinds.len()];
        for split in splits {
            used[split.test.column as usize] = true;
            split.surrogates.iter().for_each(|surrogate| used[surrogate.test.column as usize] = true);
        }
        (0..).zip(used).filter_map(|(column, used)| used.then_some(column)).collect()
    }

    fn arrays<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let tree = self.core();
        let mut parents = vec![-1; tree.node_count()];
        for node in 0..tree.node_count() {
            tree.children(node).for_each(|child| parents[child] = node as isize);
        }
        let depths = tree.depths();
        let arrays = PyDict::new(py);
        macro_rules! add {
            ($($name:ident = $entries:expr),+ $(,)?) => {
                $(arrays.set_item(stringify!($name), $entries.into_pyarray(py))?;)+
            };
        }
        add!(
            parent = parents,
            end = self.per_node(|node| tree.subtree(node).end as isize),
            depth = self.per_node(|node| depths[node] as isize),
            rows = self.per_node(|node| tree.summary(node).rows),
            weight = self.per_node(|node| tree.summary(node).weight),
            impurity = self.per_node(|node| tree.summary(node).impurity),
            column = self.per_split(-1, |split| split.test.column as isize),
            branches = self.per_split(0, |split| split.branches as isize),
            gain = self.per_split(0.0, |split| split.gain),
            threshold = self.per_split(f64::NAN, |split| threshold(&split.test).unwrap_or(f64::NAN)),
            below = self.per_split(f64::NAN, |split| split.between.map_or(f64::NAN, |ends| ends[0])),
            above = self.per_split(f64::NAN, |split| split.between.map_or(f64::NAN, |ends| ends[1])),
            rule = self.per_split(0, rule_number),
            gap = self.per_split(-2, gap_number),
            surrogates = self.per_split(0, |split| split.surrogates.len() as isize),
        );
        Ok(arrays)
    }

    fn categories(&self, node: isize) -> PyResult<Branches> {
        Ok(self.core().split(self.node(node)?).map_or_else(Vec::new, |split| branches(&split.test)))
    }

    #[expect(clippy::type_complexity, reason = "the stub names the parts")]
    fn surrogates(&self, node: isize) -> PyResult<Vec<(u32, Option<f64>, Branches, bool, f64)>> {
        let all = self.core().split(self.node(node)?).into_iter().flat_map(|split| &split.surrogates);
        let parts = |tree::Surrogate { test, reversed, agreement }: &_| {
            (test.column, threshold(test), branches(test), *reversed, *agreement)
        };
        Ok(all.map(parts).collect())
    }

    fn answers<'py>(&self, nodes: PyReadonlyArray1<'py, isize>) -> PyResult<Matrix<'py, f64>> {
        self.for_nodes(&nodes, self.task().width(), tree::Tree::answers)
    }

    fn class_weights<'py>(&self, nodes: PyReadonlyArray1<'py, isize>) -> PyResult<Matrix<'py, f64>> {
        let classes = self.task().class_ranges().map(|classes| classes.len()).sum();
        self.for_nodes(&nodes, classes, tree::Tree::class_weights_of)
    }

    fn importances<'py>(&self, py: Python<'py>) -> Vector<'py, f64> {
        self.core().importances().into_pyarray(py)
    }

    fn predict<'py>(&self, table: &Bound<'py, Table>, threads: usize) -> PyResult<Matrix<'py, f64>> {
        self.per_row(table, self.task().width(), threads, Predictor::predict)
    }

    #[pyo3(signature = (table, threads, labels=None))]
    fn classify<'py>(
        &self,
        table: &Bound<'py, Table>,
        threads: usize,
        labels: Option<PyReadonlyArray1<'py, i64>>,
    ) -> PyResult<Matrix<'py, i64>> {
        let numbers: Vec<i64>;
        let labels = match &labels {
            Some(labels) => labels.as_slice()?,
            None => {
                numbers = self.task().class_ranges().flat_map(|classes| 0..classes.len() as i64).collect();
                &numbers
            }
        };
        self.per_row(table, self.task().outputs(), threads, |predictor, table, run, out| {
            predictor.classify(table, labels, run, out)
        })
    }

    fn partial_dependence<'py>(&self, table: &Bound<'py, Table>) -> PyResult<Matrix<'py, f64>> {
        self.per_row(table, self.task().width(), 1, Predictor::partial_dependence)
    }

    fn apply<'py>(&self, table: &Bound<'py, Table>, threads: usize) -> PyResult<Vector<'py, isize>> {
        self.per_row(table, 1, threads, Predictor::apply)?.reshape([table.get().core().rows()])
    }

    fn paths<'py>(
        &self,
        table: &Bound<'py, Table>,
        threads: usize,
    ) -> PyResult<(Vector<'py, isize>, Vector<'py, isize>, Vector<'py, f64>)> {
        let (py, table) = (table.py(), table.get().core());
        let paths =
            perform(py, self.steps(table.rows(), 100), threads, None, |run| self.0.paths(table, run))?;
        Ok((paths.starts.into_pyarray(py), paths.nodes.into_pyarray(py), paths.shares.into_pyarray(py)))
    }
}
