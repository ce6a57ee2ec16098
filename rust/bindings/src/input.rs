//! NumPy arrays as the core's tables and examples, without copying them.

use numpy::ndarray::{ArrayView, Axis, Dimension, Ix1, Ix2};
use numpy::{Element, PyArray, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use sapwood::data::{self, Cell, Column, Kind, Sparse, Target};

use crate::work::translate;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_ROWS", data::MAX_ROWS)?;
    module.add("MAX_COLUMNS", data::MAX_COLUMNS)?;
    module.add("MAX_CATEGORIES", data::MAX_CATEGORIES)?;
    module.add("MAX_CLASSES", data::MAX_CLASSES)?;
    module.add_class::<Table>()?;
    module.add_class::<Examples>()
}

/// Keeps arrays alive. The views that it gives out must be dropped with it, and so are stored beside it
/// and handed on only with a shorter lifetime.
#[derive(Default)]
struct Owner(Vec<Py<PyAny>>);

impl Owner {
    fn view<T: Element, D: Dimension>(
        &mut self,
        array: &Bound<'_, PyAny>,
    ) -> Option<ArrayView<'static, T, D>> {
        let typed = array.cast::<PyArray<T, D>>().ok().filter(|typed| typed.is_aligned())?;
        self.0.push(array.clone().unbind());
        // SAFETY: the array is aligned, and NumPy neither frees nor moves it while `self` holds it.
        // Nothing here writes to it. As with any NumPy routine, the caller must not write during the call.
        Some(unsafe { typed.as_raw_array().deref_into_view() })
    }

    fn slice<T: Element, D: Dimension>(&mut self, array: &Bound<'_, PyAny>) -> PyResult<&'static [T]> {
        let slice = self.view::<T, D>(array).and_then(|view| view.to_slice());
        let wanted = std::any::type_name::<T>();
        slice.ok_or_else(|| PyTypeError::new_err(format!("expected a C-contiguous array of {wanted}")))
    }

    /// Adds a vector as one column, or a matrix as all of its columns.
    fn add_columns(&mut self, array: &Bound<'_, PyAny>, columns: &mut Vec<Column<'static>>) -> PyResult<()> {
        let is_matrix = array.cast::<PyUntypedArray>()?.ndim() == 2;
        macro_rules! try_types {
            ($($cell:ty),+) => {$(
                if is_matrix && let Some(matrix) = self.view::<$cell, Ix2>(array) {
                    columns.extend((0..matrix.ncols()).map(|at| Cell::column(matrix.index_axis_move(Axis(1), at))));
                    return Ok(());
                } else if !is_matrix && let Some(vector) = self.view::<$cell, Ix1>(array) {
                    columns.push(Cell::column(vector));
                    return Ok(());
                }
            )+};
        }
        try_types!(f64, f32, i64, i32, i16, i8, u8, u16, u32, u64);
        Err(PyTypeError::new_err("expected an aligned array of native floats or integers"))
    }
}

#[pyclass(frozen, module = "sapwood._core")]
pub struct Table {
    table: data::Table<'static>,
    _owner: Owner,
}

impl Table {
    pub fn core(&self) -> &data::Table<'_> {
        &self.table
    }

    fn assemble(
        rows: usize,
        columns: Vec<Column<'static>>,
        categories: Option<Vec<Option<u32>>>,
        owner: Owner,
    ) -> PyResult<Self> {
        let kinds = match categories {
            Some(counts) => {
                counts.iter().map(|count| count.map_or(Kind::Ordered, Kind::Categorical)).collect()
            }
            None => vec![Kind::Ordered; columns.len()],
        };
        Ok(Self { table: data::Table::new(rows, columns, kinds).map_err(translate)?, _owner: owner })
    }
}

#[pymethods]
impl Table {
    #[new]
    #[pyo3(signature = (rows, blocks, categories=None))]
    fn new(
        rows: usize,
        blocks: Vec<Option<Bound<'_, PyAny>>>,
        categories: Option<Vec<Option<u32>>>,
    ) -> PyResult<Self> {
        let (mut owner, mut columns) = (Owner::default(), Vec::new());
        for block in blocks {
            match block {
                Some(array) => owner.add_columns(&array, &mut columns)?,
                None => columns.push(Column::Absent),
            }
        }
        Self::assemble(rows, columns, categories, owner)
    }

    #[staticmethod]
    #[pyo3(signature = (rows, starts, indices, values, categories=None))]
    fn sparse(
        rows: usize,
        starts: &Bound<'_, PyAny>,
        indices: &Bound<'_, PyAny>,
        values: &Bound<'_, PyAny>,
        categories: Option<Vec<Option<u32>>>,
    ) -> PyResult<Self> {
        let mut owner = Owner::default();
        let starts = owner.slice::<i64, Ix1>(starts)?;
        let (indices, values) = (owner.slice::<u32, Ix1>(indices)?, owner.slice::<f64, Ix1>(values)?);
        let column = |ends: &[i64]| {
            let stored = ends[0] as usize..ends[1] as usize;
            Some(Column::Sparse(Sparse { rows: indices.get(stored.clone())?, values: values.get(stored)? }))
        };
        let columns = starts.windows(2).map(column).collect::<Option<_>>();
        let columns =
            columns.ok_or_else(|| PyValueError::new_err("the sparse matrix has invalid column starts"))?;
        Self::assemble(rows, columns, categories, owner)
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.table.rows(), self.table.columns().len())
    }
}

#[pyclass(frozen, module = "sapwood._core")]
pub struct Examples {
    table: Py<Table>,
    target: StoredTarget,
    weights: Option<&'static [f64]>,
    _owner: Owner,
}

enum StoredTarget {
    Classes(&'static [u32], Vec<u32>),
    Values(&'static [f64], usize),
}

impl Examples {
    /// The examples, checked.
    pub fn core(&self) -> sapwood::Result<data::Examples<'_>> {
        let target = match &self.target {
            StoredTarget::Classes(labels, counts) => Target::Classes { labels, counts },
            StoredTarget::Values(values, outputs) => Target::Values { values, outputs: *outputs },
        };
        data::Examples::new(self.table.get().core(), target, self.weights)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.table.get().shape().0
    }

    /// The number of cells in the table.
    pub fn cells(&self) -> usize {
        let (rows, columns) = self.table.get().shape();
        rows.saturating_mul(columns)
    }
}

#[pymethods]
impl Examples {
    #[new]
    #[pyo3(signature = (table, target, classes=None, weights=None))]
    fn new(
        table: Py<Table>,
        target: &Bound<'_, PyUntypedArray>,
        classes: Option<Vec<u32>>,
        weights: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let mut owner = Owner::default();
        let target = match classes {
            Some(counts) => StoredTarget::Classes(owner.slice::<u32, Ix2>(target)?, counts),
            None => StoredTarget::Values(owner.slice::<f64, Ix2>(target)?, target.shape()[1]),
        };
        let weights = weights.map(|weights| owner.slice::<f64, Ix1>(weights)).transpose()?;
        Ok(Self { table, target, weights, _owner: owner })
    }
}
