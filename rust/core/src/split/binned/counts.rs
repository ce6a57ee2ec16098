//! Counts unweighted rows per class and bin. One small counter per cell needs far less cache than a tally does.

use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use super::matching;
use crate::data::BUNDLE;
use crate::impurity::SUMS;
use crate::vector::fetch_ahead;

/// The most bins in a bundle, where a column of bytes has one for each and one for gaps. Indexing an array this
/// long by a lane's first bin plus a byte needs no check.
const BINS: usize = BUNDLE * 257;

/// Some rows, and their bundle.
#[derive(Clone, Copy)]
pub struct Labelled<'a> {
    pub ids: &'a [u32],
    /// The class of each of those.
    pub labels: &'a [u32],
    /// The codes of every row in the table.
    pub codes: &'a [[u8; BUNDLE]],
}

/// The counts of one bundle.
#[derive(Debug, Default)]
pub struct Counts {
    /// Class by class, and then [`BINS`] more.
    counters: Vec<u32>,
    classes: usize,
    /// The bundle's, and empty ones up to a multiple of eight.
    bins: usize,
}

impl Counts {
    /// Replaces them with the counts of some rows. `firsts` has each lane's first bin.
    #[inline(always)]
    pub fn count<const LANES: usize>(
        &mut self,
        (classes, bins): (usize, usize),
        firsts: [usize; BUNDLE],
        rows: Labelled<'_>,
    ) {
        let bins = bins.next_multiple_of(8);
        (self.classes, self.bins) = (classes, bins);
        let stale = self.counters.len().min(classes * bins);
        self.counters[..stale].fill(0);
        self.counters.resize(self.counters.len().max(classes * bins + BINS), 0);
        #[cfg(target_arch = "x86_64")]
        if matching::serves((classes, bins), LANES) {
            let counters = &mut self.counters[..classes * bins];
            // SAFETY: it serves only where the processor has AVX2.
            return unsafe { matching::count(rows, &firsts[..LANES], bins, counters) };
        }
        firsts[..LANES].iter().for_each(|&first| assert!(first <= BINS - 256));
        let counters = &mut self.counters[..];
        for (&class, codes) in rows.labels.iter().zip(fetch_ahead(rows.codes, rows.ids)) {
            let own: &mut [u32; BINS] =
                counters[class as usize * bins..].first_chunk_mut().expect("there is slack");
            for lane in 0..LANES {
                own[firsts[lane] + usize::from(codes[lane])] += 1;
            }
        }
    }

    /// Replaces `tallies` with those of some of the bins.
    #[inline(always)]
    pub fn write(&self, bins: Range<usize>, tallies: &mut Vec<f64>) {
        tallies.resize(bins.len() * (SUMS + self.classes), 0.0);
        let counters = &self.counters[..self.classes * self.bins];
        for (bin, tally) in bins.zip(tallies.chunks_exact_mut(SUMS + self.classes)) {
            let mut rows = 0;
            for (class, slot) in tally[SUMS..].iter_mut().enumerate() {
                let count = counters[class * self.bins + bin] as i32;
                *slot = f64::from(count);
                rows += count;
            }
            tally[..SUMS].fill(f64::from(rows));
        }
    }

    /// Replaces `sizes` with each bin's rows, and `scores` with its score by Gini, a class at a time.
    #[inline(always)]
    pub fn score_by_gini(&self, sizes: &mut Vec<f64>, scores: &mut Vec<f64>) {
        for sums in [&mut *sizes, &mut *scores] {
            sums.clear();
            sums.resize(self.bins, 0.0);
        }
        let fours = sizes.as_chunks_mut::<4>().0.iter_mut().zip(scores.as_chunks_mut::<4>().0);
        for (four, (sizes, scores)) in fours.enumerate() {
            let (mut rows, mut squares) = ([0.0; 4], [0.0; 4]);
            for class in 0..self.classes {
                let counts = &self.counters[class * self.bins + 4 * four..][..4];
                for at in 0..4 {
                    let count = f64::from(counts[at] as i32);
                    (rows[at], squares[at]) = (rows[at] + count, squares[at] + count * count);
                }
            }
            *sizes = rows;
            *scores = std::array::from_fn(|at| (squares[at] - rows[at] * rows[at]) / rows[at].max(1.0));
        }
    }
}
