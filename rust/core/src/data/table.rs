//! Columns of equal length, each ordered or categorical.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Cell, Column, with_cells};
use crate::Result;
use crate::error::ensure;
use crate::vector::widened;

/// The most rows in a table.
pub const MAX_ROWS: usize = 2_000_000_000;
/// The most columns in a table.
pub const MAX_COLUMNS: usize = 1 << 24;
/// The most categories in a column.
pub const MAX_CATEGORIES: u32 = 1 << 24;

/// How a column's cells are to be understood.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Numbers that are compared by size.
    Ordered,
    /// Codes from 0 up to this many, in the sorted order of the categories. Any other cell is missing.
    Categorical(u32),
}

impl Kind {
    /// A cell's value, or NaN if it is missing.
    #[inline]
    pub fn read(self, cell: f64) -> f64 {
        match self {
            Self::Categorical(count) if cell < 0.0 || cell >= f64::from(count) => f64::NAN,
            _ => cell,
        }
    }
}

/// A table that borrows its cells.
#[derive(Debug, Clone)]
pub struct Table<'a> {
    rows: usize,
    columns: Vec<Column<'a>>,
    kinds: Vec<Kind>,
}

impl<'a> Table<'a> {
    /// Checks that the columns fit together and are within the limits.
    pub fn new(rows: usize, columns: Vec<Column<'a>>, kinds: Vec<Kind>) -> Result<Self> {
        let width = columns.len();
        ensure!(rows <= MAX_ROWS, "the table has {rows} rows, and the limit is {MAX_ROWS}");
        ensure!(width <= MAX_COLUMNS, "the table has {width} columns, and the limit is {MAX_COLUMNS}");
        ensure!(kinds.len() == width, "the table has {width} columns but {} kinds", kinds.len());
        for (index, (column, kind)) in columns.iter().zip(&kinds).enumerate() {
            let length = with_cells!(column, cells => cells.len(), else rows);
            ensure!(length == rows, "column {index} has {length} rows, not {rows}");
            if let Column::Sparse(sparse) = column {
                let rising = sparse.rows.is_sorted_by(|a, b| a < b);
                let inside = sparse.rows.last().is_none_or(|&last| (last as usize) < rows);
                let paired = sparse.rows.len() == sparse.values.len();
                ensure!(
                    rising && inside && paired,
                    "sparse column {index} has unsorted or invalid row numbers"
                );
            }
            if let Kind::Categorical(count) = *kind {
                ensure!(
                    count <= MAX_CATEGORIES,
                    "column {index} has {count} categories, and the limit is {MAX_CATEGORIES}"
                );
            }
        }
        Ok(Self { rows, columns, kinds })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns.
    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    /// The kind of each column.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// Whether any column is sparse.
    pub(crate) fn is_sparse(&self) -> bool {
        self.columns.iter().any(|column| matches!(column, Column::Sparse(_)))
    }

    /// One value: a number, a category's code, or NaN if it is missing.
    #[inline]
    pub fn value(&self, row: usize, column: usize) -> f64 {
        self.kinds[column].read(self.columns[column].get(row))
    }

    /// Replaces `values` with a column's values in these rows.
    pub(crate) fn gather(&self, column: usize, rows: &[u32], values: &mut Vec<f64>) {
        self.fetch(column, rows.iter().map(|&row| row as usize), values);
    }

    /// Replaces `values` with a column's values in a range of rows.
    pub(crate) fn read(&self, column: usize, rows: Range<usize>, values: &mut Vec<f64>) {
        let adjacent = with_cells!(self.columns[column], cells => cells.as_slice().map(|cells| {
            values.clear();
            widened(#[inline(always)] || values.extend(cells[rows.clone()].iter().map(|cell| cell.number())));
        }), else None);
        if adjacent.is_some() { self.blank_strays(column, values) } else { self.fetch(column, rows, values) }
    }

    #[inline]
    pub(crate) fn fetch(&self, column: usize, rows: impl Iterator<Item = usize>, values: &mut Vec<f64>) {
        values.clear();
        let source = self.columns[column];
        with_cells!(source, cells => values.extend(rows.map(|row| cells[row].number())), else {
            values.extend(rows.map(|row| source.get(row)));
        });
        self.blank_strays(column, values);
    }

    /// Makes NaN of the cells that are no category's code.
    #[inline]
    fn blank_strays(&self, column: usize, values: &mut [f64]) {
        if let kind @ Kind::Categorical(_) = self.kinds[column] {
            values.iter_mut().for_each(|value| *value = kind.read(*value));
        }
    }
}
