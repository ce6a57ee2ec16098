//! The rows to learn from or to predict, read in place from the caller's memory, and the two forms that
//! the split search puts them in: bins and sorted lists.

mod bins;
mod column;
mod deal;
mod edges;
mod entry;
mod examples;
mod range;
mod rows;
mod sort;
mod table;
mod task;

pub(crate) use bins::{BUNDLE, Binning, Bins, Bundle};
pub(crate) use column::with_cells;
pub use column::{Cell, Cells, Column, Sparse};
pub(crate) use deal::{count_on_right, deal_in_two, deal_to_one, part};
pub(crate) use edges::{Edges, MAX_BINS};
pub(crate) use entry::{Entry, Ranked, part_gaps};
pub use examples::{Examples, MAX_CLASSES, Target};
pub(crate) use range::{finite_range, range_among};
pub(crate) use rows::{RowSpan, Rows};
pub(crate) use sort::{Sorter, sort_bins, sorted_known};
pub use table::{Kind, MAX_CATEGORIES, MAX_COLUMNS, MAX_ROWS, Table};
pub use task::Task;
