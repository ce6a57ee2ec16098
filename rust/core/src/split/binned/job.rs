//! The inner loops of tallying: some rows, into the bins of one bundle.

use super::counts::Labelled;
use super::{Binned, Counts};
use crate::data::{BUNDLE, Bundle};
use crate::impurity::{SUMS, Sample, add, specialised};
use crate::vector::{fetch_ahead, widened};

/// Some rows, and the first few columns of a bundle.
pub struct Job<'a> {
    data: Binned<'a>,
    bundle: &'a Bundle,
    ids: &'a [u32],
    sample: &'a Sample,
    /// How many columns, the first bin of each, and how many bins they have in all.
    pub lanes: usize,
    firsts: [usize; BUNDLE],
    pub bins: usize,
}

/// Evaluates `$body` for the widest vectors, with `$name` a constant equal to `$lanes`.
macro_rules! with_lanes {
    ($lanes:expr, $name:ident => $body:expr) => {
        with_lanes!($lanes, $name => $body; 1 2 3 4 5 6 7 8)
    };
    ($lanes:expr, $name:ident => $body:expr; $($count:literal)+) => {
        match $lanes {
            $($count => {
                const $name: usize = $count;
                widened(#[inline(always)] || $body)
            })+
            _ => unreachable!("a bundle has one to eight columns"),
        }
    };
}

impl<'a> Job<'a> {
    #[inline]
    pub fn new(
        data: Binned<'a>,
        (bundle, lanes): (&'a Bundle, usize),
        ids: &'a [u32],
        sample: &'a Sample,
    ) -> Self {
        let (mut firsts, mut bins) = ([0; BUNDLE], 0);
        for (first, &column) in firsts.iter_mut().zip(&bundle.columns[..lanes]) {
            (*first, bins) = (bins, data.bins.seats[column].bins.end);
        }
        Self { data, bundle, ids, sample, lanes, firsts, bins }
    }

    /// Whether counts tell all that tallies would.
    #[inline]
    pub fn can_count(&self) -> bool {
        let shape = self.sample.formula.shape;
        shape.has_classes()
            && shape.outputs == 1
            && self.sample.weights.is_empty()
            && !self.bundle.codes.is_empty()
    }

    /// Replaces `counts` with the rows'.
    pub fn count(&self, counts: &mut Counts) {
        let size = (self.sample.formula.shape.width - SUMS, self.bins);
        let rows = Labelled { ids: self.ids, labels: &self.sample.labels, codes: &self.bundle.codes };
        with_lanes!(self.lanes, LANES => counts.count::<LANES>(size, self.firsts, rows));
    }

    /// Replaces `tallies` with the rows'.
    pub fn tally(&self, tallies: &mut Vec<f64>) {
        let shape = self.sample.formula.shape;
        tallies.clear();
        tallies.resize(self.bins * shape.width, 0.0);
        if !self.bundle.codes.is_empty() {
            return with_lanes!(self.lanes, LANES => self.add_rows::<LANES>(tallies));
        }
        let (mut codes, gap) = (Vec::new(), (self.bins - 1) as f64);
        self.data.table.gather(self.bundle.columns[0], self.ids, &mut codes);
        specialised!(shape, shape => for (row, code) in codes.iter().enumerate() {
            let bin = code.min(gap) as u32 as usize;
            self.sample.add_row(shape, row, &mut tallies[bin * shape.width..][..shape.width]);
        });
    }

    #[inline(always)]
    fn bins_of_rows<const LANES: usize>(&self) -> impl Iterator<Item = [usize; LANES]> {
        let firsts = self.firsts;
        fetch_ahead(&self.bundle.codes, self.ids).map(
            #[inline(always)]
            move |codes| {
                let mut bins = [0; LANES];
                for lane in 0..LANES {
                    bins[lane] = firsts[lane] + usize::from(codes[lane]);
                }
                bins
            },
        )
    }

    #[inline(always)]
    fn add_rows<const LANES: usize>(&self, tallies: &mut [f64]) {
        let (sample, shape) = (self.sample, self.sample.formula.shape);
        let is_single_class = shape.has_classes() && shape.outputs == 1;
        if shape.has_two_classes() {
            self.add_four::<LANES>(
                tallies,
                #[inline(always)]
                |row| sample.two_class_tally(row),
            );
        } else if is_single_class {
            for (row, bins) in self.bins_of_rows::<LANES>().enumerate() {
                let (size, slot) = (sample.size(row), SUMS + sample.labels[row] as usize);
                for bin in bins {
                    let tally = &mut tallies[bin * shape.width..];
                    add(&mut tally[..SUMS], &[size.count, size.weight]);
                    tally[slot] += size.weight;
                }
            }
        } else if !shape.has_classes() && shape.width == 4 {
            self.add_four::<LANES>(
                tallies,
                #[inline(always)]
                |row| sample.value_tally(row),
            );
        } else {
            let mut own = vec![0.0; shape.width];
            for (row, bins) in self.bins_of_rows::<LANES>().enumerate() {
                own.fill(0.0);
                sample.add_row(shape, row, &mut own);
                bins.into_iter().for_each(|bin| add(&mut tallies[bin * shape.width..], &own));
            }
        }
    }

    #[inline(always)]
    fn add_four<const LANES: usize>(&self, tallies: &mut [f64], tally_of: impl Fn(usize) -> [f64; 4]) {
        let tallies = tallies.as_chunks_mut::<4>().0;
        for (row, bins) in self.bins_of_rows::<LANES>().enumerate() {
            let own = tally_of(row);
            for bin in bins {
                let [count, weight, first, second] = tallies[bin];
                tallies[bin] = [count + own[0], weight + own[1], first + own[2], second + own[3]];
            }
        }
    }
}
