//! The whole table as one-byte bins, made once and shared by every node and fold.
//!
//! Eight columns are bundled side by side, so that one read serves eight tallies whose counters fit in cache.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::edges::{Edges, Finder, MAX_BINS, low_bits};
use super::{Cell, Cells, Column, Kind, Table, finite_range, sorted_known, with_cells};
use crate::vector::widened;
use crate::{Result, Run};

/// How many columns share a bundle.
pub const BUNDLE: usize = 8;
/// Rows binned at a time: their values stay in the nearest cache.
pub const BLOCK: usize = 256;

/// The bins of one column. Missing values have one more, after these.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Binning {
    /// Ranges of values. A bin that is not `mixed` holds its top alone, and never needs refining.
    Ranges { edges: Edges, mixed: Vec<bool> },
    /// A bin per category, of which there are this many.
    Codes(u32),
    /// A bin per whole number, for a column of an integer type that spans at most 256.
    Integers { least: f64, count: u32 },
}

impl Binning {
    /// Chooses the bins of a column from a sample of its rows.
    pub fn choose(table: &Table<'_>, column: usize, most: usize) -> Self {
        if let Kind::Categorical(count) = table.kinds()[column] {
            return Self::Codes(count);
        }
        let mut sample = Vec::new();
        table.gather(column, &spread(table.rows(), (table.rows() / 16).clamp(1024, 4096)), &mut sample);
        match small_integers(table.columns()[column], &sample).filter(|_| most == MAX_BINS) {
            Some((least, greatest)) => Self::Integers { least, count: (greatest - least) as u32 + 1 },
            None => Self::from_sample(&sample, most),
        }
    }

    /// At most `most` ranges for an ordered column with values like these.
    pub fn from_sample(sample: &[f64], most: usize) -> Self {
        let edges = Edges::from_sample(&sorted_known(sample), most);
        Self::Ranges { mixed: vec![!edges.repeats; edges.tops.len()], edges }
    }

    /// The number of bins of known values, which is also the bin of missing ones.
    pub fn known(&self) -> usize {
        match self {
            Self::Ranges { mixed, .. } => mixed.len(),
            Self::Codes(count) | Self::Integers { count, .. } => *count as usize,
        }
    }

    /// Per bin, whether it may hold different values; or nothing, if none may.
    #[inline]
    pub fn mixed(&self) -> &[bool] {
        match self {
            Self::Ranges { mixed, .. } => mixed,
            _ => &[],
        }
    }

    #[inline]
    pub fn is_mixed(&self, bin: usize) -> bool {
        self.mixed().get(bin) == Some(&true)
    }

    /// The greatest value that a bin may hold.
    #[inline]
    pub fn top(&self, bin: usize) -> f64 {
        match self {
            Self::Ranges { edges, .. } => edges.tops[bin],
            Self::Codes(_) => bin as f64,
            Self::Integers { least, .. } => least + bin as f64,
        }
    }

    /// Records that these bins, too, were found mixed.
    pub fn mix(&mut self, found: impl IntoIterator<Item = bool>) {
        if let Self::Ranges { mixed, .. } = self {
            mixed.iter_mut().zip(found).for_each(|(mixed, found)| *mixed |= found);
        }
    }
}

/// The range of a column of an integer type, if it spans at most 256 values.
fn small_integers(column: Column<'_>, sample: &[f64]) -> Option<(f64, f64)> {
    fn range<T: Cell + PartialOrd>(cells: Cells<'_, T>) -> Option<(f64, f64)> {
        let widen = |(low, high): (T, T), &cell: &T| {
            (if cell < low { cell } else { low }, if cell > high { cell } else { high })
        };
        let (low, high) = cells.fold((*cells.first()?, *cells.first()?), widen);
        Some((low.number(), high.number()))
    }
    let (least, greatest) = finite_range(sample);
    match column {
        Column::F32(_) | Column::F64(_) => None,
        Column::U8(_) if greatest - least > 127.0 => Some((0.0, 255.0)),
        _ if greatest - least > 255.0 => None,
        _ => with_cells!(column, cells => range(cells), else None)
            .filter(|(least, greatest)| greatest - least < 256.0),
    }
}

/// About `count` rising row numbers, one from each stretch, and jittered so as not to follow a period.
pub fn spread(rows: usize, count: usize) -> Vec<u32> {
    let stride = (rows / count).max(1);
    let jitter = |at: usize| ((at as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize % stride;
    (0..rows / stride).map(|at| (at * stride + jitter(at)) as u32).collect()
}

/// Up to eight columns and every row's bins in them.
#[derive(Debug)]
pub struct Bundle {
    pub columns: Vec<usize>,
    /// Empty for a lone column of too many categories for a byte, whose codes are read from the table.
    pub codes: Vec<[u8; BUNDLE]>,
}

/// A binned table.
#[derive(Debug)]
pub struct Bins {
    pub binnings: Vec<Binning>,
    pub bundles: Vec<Bundle>,
    pub seats: Vec<Seat>,
}

/// Where a column is kept.
#[derive(Debug, Clone, Default)]
pub struct Seat {
    pub bundle: usize,
    pub lane: usize,
    /// Its bins among those of its bundle, the last being that of missing values.
    pub bins: Range<usize>,
    /// Whether its one-byte bins tell every value.
    pub is_exact: bool,
}

impl Bins {
    /// Bins every cell, and finds out which bins are mixed.
    pub fn new(table: &Table<'_>, binnings: Vec<Binning>, run: &Run) -> Result<Self> {
        let columns = Vec::from_iter(0..binnings.len() as u32);
        Self::of_columns(table, binnings, &columns, run)
    }

    /// The same for these columns alone, which are bundled in this order.
    pub fn of_columns(
        table: &Table<'_>,
        mut binnings: Vec<Binning>,
        columns: &[u32],
        run: &Run,
    ) -> Result<Self> {
        let is_wide = |&column: &usize| matches!(table.kinds()[column], Kind::Categorical(256..));
        let (wide, narrow): (Vec<usize>, Vec<usize>) =
            columns.iter().map(|&column| column as usize).partition(is_wide);
        let finders = run.map(&binnings, |binning| match binning {
            Binning::Ranges { edges, .. } => Some(Finder::new(edges)),
            _ => None,
        })?;
        let bundle =
            |columns: &[usize], rows| Bundle { columns: columns.to_vec(), codes: vec![[0; BUNDLE]; rows] };
        let mut bundles: Vec<Bundle> =
            narrow.chunks(BUNDLE).map(|columns| bundle(columns, table.rows())).collect();

        // A task takes a stretch of rows through a few bundles, so a row-major table is read only once.
        let stretch = (table.rows() / 256).clamp(16 * BLOCK, 256 * BLOCK);
        let mut tasks: Vec<(usize, Vec<Stretch<'_>>)> = Vec::new();
        for group in bundles.chunks_mut(4) {
            let first = tasks.len();
            tasks.extend((0..table.rows()).step_by(stretch).map(|start| (start, Vec::new())));
            for Bundle { columns, codes } in group {
                for (task, codes) in tasks[first..].iter_mut().zip(codes.chunks_mut(stretch)) {
                    task.1.push(Stretch { columns, codes, mixed: [[false; 256]; BUNDLE] });
                }
            }
        }
        let done = run.map(tasks, |(start, mut stretches)| {
            let mut values = Vec::with_capacity(BLOCK);
            for offset in (0..stretches[0].codes.len()).step_by(BLOCK) {
                for stretch in &mut stretches {
                    stretch.bin_block(table, &binnings, &finders, (start, offset), &mut values);
                }
            }
            stretches
        })?;
        for stretch in done.iter().flatten() {
            stretch
                .columns
                .iter()
                .zip(stretch.mixed)
                .for_each(|(&column, mixed)| binnings[column].mix(mixed));
        }

        bundles.extend(wide.iter().map(|&column| bundle(&[column], 0)));
        let mut seats = vec![Seat::default(); binnings.len()];
        for (index, bundle) in bundles.iter().enumerate() {
            bundle.columns.iter().enumerate().fold(0, |first, (lane, &column)| {
                let is_exact = !is_wide(&column) && !binnings[column].mixed().contains(&true);
                seats[column] =
                    Seat { bundle: index, lane, bins: first..first + binnings[column].known() + 1, is_exact };
                seats[column].bins.end
            });
        }
        Ok(Self { binnings, bundles, seats })
    }
}

/// Some rows of one bundle.
struct Stretch<'a> {
    columns: &'a [usize],
    codes: &'a mut [[u8; BUNDLE]],
    mixed: [[bool; 256]; BUNDLE],
}

impl Stretch<'_> {
    fn bin_block(
        &mut self,
        table: &Table<'_>,
        binnings: &[Binning],
        finders: &[Option<Finder>],
        (start, offset): (usize, usize),
        values: &mut Vec<f64>,
    ) {
        let length = BLOCK.min(self.codes.len() - offset);
        let rows = start + offset..start + offset + length;
        let (bins, codes) = (&mut [0u8; BLOCK][..length], &mut self.codes[offset..offset + length]);
        for (lane, (&column, mixed)) in self.columns.iter().zip(&mut self.mixed).enumerate() {
            let binning = &binnings[column];
            table.read(column, rows.clone(), values);
            widened(
                #[inline(always)]
                || match (binning, &finders[column]) {
                    (Binning::Ranges { edges, .. }, Some(finder)) => {
                        finder.find(values, bins);
                        if edges.repeats {
                            finder.mark_mixed(values, bins, mixed);
                        }
                    }
                    _ => {
                        let (least, gap) = (binning.top(0), binning.known() as f64);
                        for (bin, value) in bins.iter_mut().zip(&*values) {
                            *bin = low_bits(if value - least < gap { value - least } else { gap }) as u8;
                        }
                    }
                },
            );
            codes.iter_mut().zip(&*bins).for_each(|(codes, &bin)| codes[lane] = bin);
        }
    }
}
