//! Brings a table's cells within the inner loop's reach, a block of rows at a time.
//!
//! If the columns that the tree reads are alike, as in any matrix, they are read in place. Otherwise a block
//! of them is copied to a tile of `f64` that stays in the cache.

use std::ops::Range;

use ndarray::s;

use super::compact::Compact;
use super::lanes::Stepper;
use crate::data::{Cell, Cells, Column, Table, with_cells};

/// The most rows in a block.
pub(super) const BLOCK: usize = 256;
/// The most cells in a tile, unless that leaves too few rows to fill the lanes.
const TILE: usize = 1 << 15;

/// Some rows that lie next to each other.
pub(super) struct Block<'a> {
    /// Their numbers in the table.
    pub rows: Range<usize>,
    stepper: &'a Stepper<'a>,
    /// The stepper's number for the first of them.
    start: usize,
}

impl Block<'_> {
    /// Moves each of `slots` on by `steps` steps. `rows` are counted from the block's first.
    pub fn advance(&self, rows: &[u32], slots: &mut [u32], steps: usize) {
        self.stepper.advance(self.start, rows, slots, steps);
    }
}

/// Hands `rows` to `work` in blocks, in order. The tree has at least one test.
pub(super) fn each_block(compact: &Compact, table: &Table, rows: Range<usize>, work: &mut dyn FnMut(&Block)) {
    let column = |position: usize| table.columns()[compact.columns[position] as usize];
    macro_rules! in_place {
        ($($variant:ident),+) => {
            match column(0) {
                $(Column::$variant(_) => Stepper::new(compact, |position| match column(position) {
                    Column::$variant(cells) => Some(cells),
                    _ => None,
                }),)+
                Column::Sparse(_) | Column::Absent => None,
            }
        };
    }
    match &in_place!(F32, F64, I8, I16, I32, I64, U8, U16, U32, U64) {
        Some(stepper) => {
            // With more columns than this, most of their cache lines are never read.
            let warmed =
                if compact.columns.len() <= 4 * compact.usual_depth { compact.columns.len() } else { 0 };
            for rows in blocks(rows, BLOCK) {
                if stepper.is_contiguous() {
                    (0..warmed).for_each(
                        |position| with_cells!(column(position), cells => warm(cells, &rows), else ()),
                    );
                }
                work(&Block { start: rows.start, rows, stepper });
            }
        }
        None => each_tile(compact, (0..compact.columns.len()).map(column), rows, work),
    }
}

/// Reads a cell from each cache line. These reads overlap, where the steps would wait for each line in turn.
fn warm<T: Cell>(cells: Cells<T>, rows: &Range<usize>) {
    for row in rows.clone().step_by(64 / size_of::<T>()) {
        std::hint::black_box(cells[row]);
    }
}

fn blocks(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(size).map(move |start| start..rows.end.min(start + size))
}

fn each_tile<'a>(
    compact: &Compact,
    columns: impl ExactSizeIterator<Item = Column<'a>>,
    rows: Range<usize>,
    work: &mut dyn FnMut(&Block),
) {
    let height = (TILE / columns.len()).clamp(16, BLOCK).min(rows.len());
    // An odd pitch keeps a row's cells out of each other's cache sets.
    let pitch = height | 1;
    let mut tile = vec![0.0; pitch * columns.len()];
    let mut dense = Vec::new();
    // The stored cells of sparse columns are dealt out to their blocks, so that zeros cost nothing.
    let mut stored = vec![Vec::new(); rows.len().div_ceil(height)];
    for (top, column) in (0..).step_by(pitch).zip(columns) {
        match column {
            Column::Absent => tile[top..][..height].fill(f64::NAN),
            Column::Sparse(sparse) => {
                let skipped = sparse.rows.partition_point(|&row| (row as usize) < rows.start);
                let cells = sparse.rows[skipped..].iter().zip(&sparse.values[skipped..]);
                for (&row, &value) in cells.take_while(|cell| (*cell.0 as usize) < rows.end) {
                    let row = row as usize - rows.start;
                    stored[row / height].push((top + row % height, value));
                }
            }
            _ => dense.push((top, column)),
        }
    }
    for (rows, stored) in blocks(rows, height).zip(stored) {
        for (top, column) in &dense {
            with_cells!(column, cells => copy(cells.slice(s![rows.clone()]), &mut tile[*top..]), else ());
        }
        stored.iter().for_each(|&(at, value)| tile[at] = value);
        let stepper = Stepper::new(compact, |position| Some(tile[position * pitch..][..height].into()));
        work(&Block { rows, stepper: &stepper.expect("a tile's columns are alike"), start: 0 });
        stored.iter().for_each(|&(at, _)| tile[at] = 0.0);
    }
}

fn copy<T: Cell>(cells: Cells<T>, to: &mut [f64]) {
    match cells.as_slice() {
        Some(cells) => to.iter_mut().zip(cells).for_each(|(to, cell)| *to = cell.number()),
        None => to[..cells.len()].iter_mut().enumerate().for_each(|(row, to)| *to = cells[row].number()),
    }
}
