//! Which of a node's ordered lists could hold its best cut, judged from the levels.
//!
//! The root of a cut's gain is the length of a projection of the targets. Rounding each of n targets by half a
//! level therefore moves it by at most √n / 2 levels.

use std::arch::x86_64::{__m256, _mm256_setzero_ps};

use super::eights::{EIGHT, greatest, peak, reaches};
use super::word::{Word, part_gaps};
use crate::data::deal_to_one;

/// The length of a table with a figure per cut, which vectors read past the last cut.
const CUTS: usize = Word::ROWS + 2 * EIGHT;

#[derive(Debug)]
pub struct Shortlist {
    /// The lists that passed, rising.
    pub lists: Vec<u32>,
    /// Per cut, one over the product of its sides' sizes, or NaN if it is not allowed.
    scales: [f32; CUTS],
    /// Per cut, the sum of levels on its left if they were all at the mean.
    expected: [f32; CUTS],
    peaks: Vec<__m256>,
}

impl Default for Shortlist {
    fn default() -> Self {
        Self { lists: Vec::new(), scales: [0.0; CUTS], expected: [0.0; CUTS], peaks: Vec::new() }
    }
}

/// A node's ordered lists.
#[derive(Clone, Copy)]
pub struct Ordered<'a> {
    pub rows: usize,
    /// This many lists end to end, and at least eight more words.
    pub words: &'a [Word],
    pub count: usize,
    /// Whether any list might have gaps.
    pub has_gaps: bool,
}

impl Shortlist {
    /// Considers the cuts that leave `least` rows on each side. Returns a floor under the best gain in squared
    /// levels, and under any gain that ties with it.
    #[target_feature(enable = "avx2")]
    pub fn draw_up(&mut self, lists: Ordered<'_>, least: usize) -> f32 {
        let levels = lists.words[..lists.rows].iter().map(|word| word.level()).sum();
        self.tabulate(
            lists.rows,
            least as i32,
            levels,
            lists.rows - 1 + if lists.has_gaps { EIGHT } else { 0 },
        );
        self.find_peaks(lists);

        // In levels: the rounding of two lists, the tie tolerance, and the error of single floats.
        let size = lists.rows as f32;
        let slack = 1.1 * size.sqrt() + size / 200.0;
        let floor = ((greatest(&self.peaks) * size).sqrt() - slack).max(0.0).powi(2);
        self.lists.clear();
        self.lists.reserve(lists.count + 1);
        let judged =
            self.peaks.iter().enumerate().map(|(list, &peak)| (list as u32, reaches(peak, floor / size)));
        deal_to_one(judged, &mut self.lists);
        floor
    }

    /// Fills the tables for at least this many `cuts`, given the sum of the levels.
    #[inline(always)]
    fn tabulate(&mut self, rows: usize, least: i32, levels: i32, cuts: usize) {
        let (size, mean) = (rows as i32, levels as f32 / rows as f32);
        let tables =
            self.scales.as_chunks_mut::<EIGHT>().0.iter_mut().zip(self.expected.as_chunks_mut::<EIGHT>().0);
        let mut lefts: [i32; EIGHT] = std::array::from_fn(|lane| lane as i32 + 1);
        for (scales, expected) in tables.take(cuts.div_ceil(EIGHT)) {
            for lane in 0..EIGHT {
                let (left, right) = (lefts[lane], size - lefts[lane]);
                expected[lane] = left as f32 * mean;
                scales[lane] =
                    1.0 / if left.min(right) >= least { left as f32 * right as f32 } else { f32::NAN };
                lefts[lane] += EIGHT as i32;
            }
        }
    }

    #[target_feature(enable = "avx2")]
    #[inline]
    fn find_peaks(&mut self, Ordered { rows, words, count, has_gaps }: Ordered<'_>) {
        let zero = _mm256_setzero_ps();
        let tables =
            |first: usize, cuts: usize| (&self.expected[first..][..cuts], &self.scales[first..][..cuts]);
        self.peaks.resize(count, zero);
        macro_rules! with_cuts {
            ($cuts:expr) => {{
                let tables = tables(0, $cuts);
                for (list, own) in self.peaks.iter_mut().enumerate() {
                    *own = peak(&words[list * rows..list * rows + $cuts + 1], 0, tables, zero);
                }
            }};
        }
        // Most nodes need a vector or two per list, and so no loop.
        match (rows - 1).div_ceil(EIGHT) {
            1 => with_cuts!(EIGHT),
            2 => with_cuts!(2 * EIGHT),
            eights => with_cuts!(eights * EIGHT),
        }
        for (list, own) in self.peaks.iter_mut().enumerate().take_while(|_| has_gaps) {
            let words = &words[list * rows..];
            // With the gaps on the left, every cut has that many more rows there.
            if let (known @ [_, _, ..], gaps @ [_, ..]) = part_gaps(&words[..rows]) {
                let start = gaps.iter().map(|word| word.level()).sum();
                *own =
                    peak(words, start, tables(gaps.len(), (known.len() - 1).next_multiple_of(EIGHT)), *own);
            }
        }
    }
}
