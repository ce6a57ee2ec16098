//! Which of a node's ordered lists could hold its best cut: first roughly, from the levels, and then exactly.
//!
//! The root of a cut's gain is the length of a projection of the targets. Rounding each of n targets by half a
//! level therefore moves it by at most √n / 2 levels.

use std::arch::x86_64::{__m256, _mm256_setzero_ps};

use super::eights::{EIGHT, greatest, peak, reaches};
use super::word::{Word, part_gaps};
use crate::data::deal_to_one;
use crate::impurity::WEIGHT;
use crate::split::Terms;
use crate::split::kernels::Variance;

/// The length of a table with a figure per cut, which vectors read past the last cut.
const CUTS: usize = Word::ROWS + 2 * EIGHT;

#[derive(Debug)]
pub struct Shortlist {
    /// The lists that passed, rising, and the best gain of each.
    pub lists: Vec<u32>,
    pub gains: Vec<f64>,
    /// Per cut, one over the product of its sides' sizes, or NaN if it is not allowed. The last is always NaN.
    scales: [f64; CUTS],
    rough_scales: [f32; CUTS],
    /// Per cut, the sum of levels on its left if they were all at the mean.
    expected: [f32; CUTS],
    /// Per row number, the target's distance from the node's mean.
    deviations: [f64; Word::ROWS],
    peaks: Vec<__m256>,
}

impl Default for Shortlist {
    fn default() -> Self {
        let (lists, gains, peaks) = Default::default();
        let (scales, deviations) = ([f64::NAN; CUTS], [0.0; Word::ROWS]);
        Self { lists, gains, scales, rough_scales: [0.0; CUTS], expected: [0.0; CUTS], deviations, peaks }
    }
}

/// A node's ordered lists.
#[derive(Clone, Copy)]
pub struct Ordered<'a> {
    /// The rows in the sample's order.
    pub roll: &'a [Word],
    /// This many lists end to end, and at least eight more words.
    pub words: &'a [Word],
    pub count: usize,
    /// Whether any list might have gaps.
    pub has_gaps: bool,
}

impl Shortlist {
    #[target_feature(enable = "avx2")]
    pub fn draw_up(&mut self, terms: &Terms<'_>, lists: Ordered<'_>) {
        let (rows, sample) = (lists.roll.len(), terms.sample);
        let mean = terms.total[sample.formula.shape.predicting_slot()] / terms.total[WEIGHT];
        let mut levels = 0;
        for (word, value) in lists.roll.iter().zip(&sample.values) {
            self.deviations[word.row()] = value - mean;
            levels += word.level();
        }
        let least = terms.least.count.max(terms.least.weight).max(1.0);
        self.tabulate(rows, least, levels, rows - 1 + if lists.has_gaps { EIGHT } else { 0 });
        self.find_peaks(lists);

        // In levels: the rounding of two lists, the tie tolerance, and the error of single floats.
        let size = rows as f32;
        let slack = 1.1 * size.sqrt() + size / 200.0;
        let floor = ((greatest(&self.peaks) * size).sqrt() - slack).max(0.0).powi(2) / size;
        self.lists.clear();
        self.lists.reserve(lists.count + 1);
        deal_to_one(
            self.peaks.iter().zip(0..).map(|(&peak, list)| (list, reaches(peak, floor))),
            &mut self.lists,
        );

        let factor = Variance::factor(sample) * rows as f64;
        self.gains.clear();
        for &list in &self.lists {
            let words = &lists.words[list as usize * rows..][..rows];
            let mut best = self.best_score(words, &[]);
            if lists.has_gaps && words[rows - 1].rank() == Word::GAP {
                let (known, gaps) = part_gaps(words);
                best = best.max(self.best_score(known, gaps));
            }
            self.gains.push(best * factor);
        }
    }

    /// Fills the tables for at least this many `cuts`, given the sum of the levels.
    #[inline(always)]
    fn tabulate(&mut self, rows: usize, least: f64, levels: i32, cuts: usize) {
        let (size, mean) = (rows as i32, levels as f32 / rows as f32);
        let rough = self
            .rough_scales
            .as_chunks_mut::<EIGHT>()
            .0
            .iter_mut()
            .zip(self.expected.as_chunks_mut::<EIGHT>().0);
        let tables = self.scales.as_chunks_mut::<EIGHT>().0.iter_mut().zip(rough);
        for (eight, (scales, (rough_scales, expected))) in tables.take(cuts.div_ceil(EIGHT)).enumerate() {
            for lane in 0..EIGHT {
                let on_left = (eight * EIGHT + lane + 1) as i32;
                let (left, right) = (f64::from(on_left), f64::from(size - on_left));
                let sides = if (left >= least) & (right >= least) { left * right } else { f64::NAN };
                scales[lane] = 1.0 / sides;
                rough_scales[lane] = scales[lane] as f32;
                expected[lane] = on_left as f32 * mean;
            }
        }
    }

    #[target_feature(enable = "avx2")]
    #[inline]
    fn find_peaks(&mut self, Ordered { roll, words, count, has_gaps }: Ordered<'_>) {
        let (rows, zero) = (roll.len(), _mm256_setzero_ps());
        let tables = |first: usize, cuts: usize| {
            (&self.expected[first..][..cuts], &self.rough_scales[first..][..cuts])
        };
        self.peaks.resize(count, zero);
        let lists = self.peaks.iter_mut().enumerate().map(|(list, own)| (own, &words[list * rows..]));
        // Most nodes need one vector per list, and so no loop.
        match (rows - 1).next_multiple_of(EIGHT) {
            EIGHT => lists.for_each(|(own, words)| *own = peak(words, 0, tables(0, EIGHT), zero)),
            cuts => lists.for_each(|(own, words)| *own = peak(words, 0, tables(0, cuts), zero)),
        }
        for (list, own) in self.peaks.iter_mut().enumerate().take_while(|_| has_gaps) {
            let words = &words[list * rows..];
            // With the gaps on the left, every cut has that many more rows there.
            if let (known @ [_, _, ..], gaps @ [_, ..]) = part_gaps(&words[..rows]) {
                let (start, cuts) =
                    (gaps.iter().map(|word| word.level()).sum(), (known.len() - 1).next_multiple_of(EIGHT));
                *own = peak(words, start, tables(gaps.len(), cuts), *own);
            }
        }
    }

    /// The exact form of the peak, among `words` that have the rows `ahead` on their left.
    #[inline(always)]
    fn best_score(&self, words: &[Word], ahead: &[Word]) -> f64 {
        let mut sum = ahead.iter().fold(0.0, |sum, word| sum + self.deviations[word.row()]);
        let mut best = f64::NEG_INFINITY;
        for (pair, cut) in words.windows(2).zip(ahead.len()..) {
            sum += self.deviations[pair[0].row()];
            let cut = std::hint::select_unpredictable(pair[0].is_below(pair[1]), cut % Word::ROWS, CUTS - 1);
            let score = sum * sum * self.scales[cut];
            best = if score > best { score } else { best };
        }
        best
    }
}
