//! The rows to learn from or to predict, read in place from the caller's memory, and the two forms that
//! the split search puts them in: bins and sorted lists.

mod bins;
mod column;
mod edges;
mod examples;
mod rows;
mod sort;
mod table;

pub(crate) use bins::{BUNDLE, Binning, Bins, Bundle};
pub(crate) use column::with_cells;
pub use column::{Cell, Cells, Column, Sparse};
pub(crate) use edges::MAX_BINS;
pub use examples::{Examples, MAX_CLASSES, Target};
pub(crate) use rows::{RowSpan, Rows, deal_in_two, deal_to_one, part};
pub(crate) use sort::{Entry, Ranked, Sorter, finite_range, part_gaps, range_among, sort_bins, sorted_known};
pub use table::{Kind, MAX_CATEGORIES, MAX_COLUMNS, MAX_ROWS, Table};
