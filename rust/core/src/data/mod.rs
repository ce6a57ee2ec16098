//! The rows to learn from or to predict, read in place from the caller's memory.

mod column;
mod examples;
mod table;

pub(crate) use column::with_cells;
pub use column::{Cell, Cells, Column, Sparse};
pub use examples::{Examples, MAX_CLASSES, Target};
pub use table::{Kind, MAX_CATEGORIES, MAX_COLUMNS, MAX_ROWS, Table};
