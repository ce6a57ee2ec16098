//! The inner loops: every cut of a sorted list at a constant cost per row, whatever the number of classes.
//!
//! Each keeps running sums from which a gain can be compared with the bar without dividing, and does more
//! only for the rare cut that passes.

use std::ops::Range;

use super::sweep::Sweep;
use super::{Candidate, Contest, Cut, GapSide, Judging};
use crate::data::Entry;
use crate::impurity::{COUNT, SUMS, Sample, Shape, WEIGHT, add, xlogx};
use crate::tree::Criterion;
use crate::vector::widened;

#[derive(Debug, Default)]
pub struct Buffers {
    /// Per class, the rows on the left and on the right.
    counts: Vec<[usize; 2]>,
    /// A batch of cuts, each a position and the weight on its left, and the weights whose terms they need.
    cuts: Vec<(u32, f64)>,
    terms: Vec<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kernel {
    /// Squared error, or Gini on two classes.
    Variance,
    Gini,
    /// Entropy of unweighted rows.
    Entropy,
    WeightedEntropy,
}

impl Kernel {
    /// The kernel for these rows, if one serves.
    #[inline]
    pub fn choose(sweep: &Sweep<'_>) -> Option<Self> {
        let (terms, whole, shape) = (sweep.terms, &*sweep.whole, sweep.terms.formula.shape);
        let counted = || {
            let whole_numbers = whole.iter().chain(&*sweep.left).all(|&slot| slot == slot as u32 as f64);
            terms.sample.weights.is_empty()
                && whole_numbers
                && whole[WEIGHT] < terms.rules.logs.terms.len() as f64
        };
        match shape.criterion {
            _ if shape.outputs > 1 || !sweep.is_plain() => None,
            _ if Variance::serves(shape) => Some(Self::Variance),
            Criterion::Gini => Some(Self::Gini),
            Criterion::Entropy if counted() => Some(Self::Entropy),
            Criterion::Entropy => Some(Self::WeightedEntropy),
            _ => None,
        }
    }

    /// Enters the records among `cuts`, which are positions in `rows`.
    #[inline]
    pub fn scan(self, sweep: &mut Sweep<'_>, rows: &[Entry], cuts: Range<usize>, contest: &mut Contest) {
        if cuts.is_empty() {
            return;
        }
        let sample = sweep.terms.sample;
        if sweep.terms.rules.judging != Judging::Overall {
            let pairs = rows[cuts.start..].iter().zip(&rows[cuts.start + 1..=cuts.end]);
            contest.notes.cuts += pairs.filter(|(a, b)| a.rank != b.rank).count();
        }
        match self {
            Self::Variance => {
                let start = (sweep.left[WEIGHT], sweep.left[sample.formula.shape.predicting_slot()]);
                Variance::new(sample, sweep.whole).scan(
                    (sweep.column, sweep.side),
                    start,
                    rows,
                    cuts,
                    contest,
                );
            }
            Self::Gini if sample.weights.is_empty() => gini(sweep, rows, cuts, |_| 1.0, contest),
            Self::Gini => gini(sweep, rows, cuts, |row| sample.weights[row], contest),
            Self::Entropy => entropy(sweep, rows, cuts, contest),
            Self::WeightedEntropy => weighted_entropy(sweep, rows, cuts, contest),
        }
    }
}

/// With sums S and weights W of the whole and of the left side, and D = S_l·W − W_l·S, the gain in squared
/// error is D² / (W·W_l·W_r). D is exact for whole numbers.
pub struct Variance<'a> {
    sample: &'a Sample,
    weight: f64,
    sum: f64,
    /// The gain is D² / (W_l·W_r) divided by this.
    divisor: f64,
}

impl<'a> Variance<'a> {
    #[inline]
    pub fn serves(shape: Shape) -> bool {
        shape == Shape::new(Criterion::SquaredError, 1, 0) || shape == Shape::new(Criterion::Gini, 1, 2)
    }

    /// Gini is twice the variance of the label.
    #[inline]
    pub fn factor(sample: &Sample) -> f64 {
        if sample.formula.shape.has_classes() { 2.0 } else { 1.0 }
    }

    #[inline]
    pub fn new(sample: &'a Sample, whole: &[f64]) -> Self {
        let weight = whole[WEIGHT];
        Self {
            sample,
            weight,
            sum: whole[sample.formula.shape.predicting_slot()],
            divisor: weight / Self::factor(sample),
        }
    }

    /// `start` is the weight and the sum of what is already on the left.
    #[inline(always)]
    pub fn scan(
        &self,
        test: (u32, GapSide),
        start: (f64, f64),
        rows: &[Entry],
        cuts: Range<usize>,
        contest: &mut Contest,
    ) {
        match &self.sample.weights[..] {
            [] => self.scan_with::<false>(test, start, rows, cuts, contest),
            _ => self.scan_with::<true>(test, start, rows, cuts, contest),
        }
    }

    #[inline(always)]
    fn scan_with<const WEIGHTED: bool>(
        &self,
        (column, side): (u32, GapSide),
        (mut left_weight, left_sum): (f64, f64),
        rows: &[Entry],
        cuts: Range<usize>,
        contest: &mut Contest,
    ) {
        let Self { sample, weight, sum, divisor } = *self;
        let values = &sample.values[..];
        let mut d = left_sum * weight - left_weight * sum;
        let mut bar = contest.bar * divisor;
        for (at, entry) in rows[..cuts.end].iter().enumerate() {
            let row = entry.row as usize;
            let row_weight = if WEIGHTED { sample.size(row).weight } else { 1.0 };
            d += row_weight * (values[row] * weight - sum);
            left_weight += row_weight;
            // Rounding can leave nothing of a very light right side.
            let right_weight =
                if WEIGHTED { (weight - left_weight).max(weight * 1e-15) } else { weight - left_weight };
            let sides = left_weight * right_weight;
            if d * d > bar * sides && entry.rank != rows[at + 1].rank && at >= cuts.start {
                let gain = d * d / (sides * divisor);
                contest.offer(Candidate { column, cut: Cut::After(at as u32), side, gain, left_weight });
                bar = contest.bar * divisor;
            }
        }
    }
}

/// A side's mass is P / W, where P is the weight of its ordered pairs of rows that differ in class.
#[inline(always)]
fn gini(
    sweep: &mut Sweep<'_>,
    rows: &[Entry],
    cuts: Range<usize>,
    weight_of: impl Fn(usize) -> f64,
    contest: &mut Contest,
) {
    let (formula, labels) = (sweep.terms.formula, &sweep.terms.sample.labels[..]);
    let (whole, left) = (&*sweep.whole, &mut *sweep.left);
    let (mut left_weight, mut right_weight) = (left[WEIGHT], whole[WEIGHT] - left[WEIGHT]);
    // Halves of P. The right one only falls, so it starts lower by more than rounding could add.
    let mut left_pairs = -formula.score(left) * left_weight / 2.0;
    let mut right_pairs = (-formula.score_rest(whole, left) - 1e-12 * right_weight) * right_weight / 2.0;
    let mut limit = (sweep.base - contest.bar) / 2.0;
    for (at, entry) in rows[..cuts.end].iter().enumerate() {
        let (slot, weight) = (SUMS + labels[entry.row as usize] as usize, weight_of(entry.row as usize));
        let same = left[slot];
        left[slot] = same + weight;
        left_pairs += weight * (left_weight - same);
        right_pairs -= weight * (right_weight - (whole[slot] - same));
        left_weight += weight;
        right_weight -= weight;
        let passes =
            left_pairs * right_weight + right_pairs * left_weight < limit * (left_weight * right_weight);
        if (passes || right_weight <= 0.0) && entry.rank != rows[at + 1].rank && at >= cuts.start {
            left[WEIGHT] = left_weight;
            let gain = sweep.base + (formula.score(left) + formula.score_rest(whole, left));
            let (column, side) = (sweep.column, sweep.side);
            contest.offer(Candidate { column, cut: Cut::After(at as u32), side, gain, left_weight });
            limit = (sweep.base - contest.bar) / 2.0;
        }
    }
}

/// The two sides' score is Σ f(class counts) − f(left count) − f(right count), with f from the table.
fn entropy(sweep: &mut Sweep<'_>, rows: &[Entry], cuts: Range<usize>, contest: &mut Contest) {
    let (labels, logs) = (&sweep.terms.sample.labels[..], &sweep.terms.rules.logs);
    let (f, counts) = (&logs.terms[..], &mut sweep.buffers.counts);
    let sides = |slot: usize| [sweep.left[slot] as usize, (sweep.whole[slot] - sweep.left[slot]) as usize];
    counts.clear();
    counts.extend((SUMS..sweep.whole.len()).map(sides));
    let [mut on_left, mut on_right] = sides(COUNT);
    let mut classes: i64 = counts.iter().map(|&[left, right]| f[left] + f[right]).sum();
    let bar_of = |contest: &Contest| ((contest.bar - sweep.base) / logs.unit) as i64;
    let mut bar = bar_of(contest);
    for (at, entry) in rows[..cuts.end].iter().enumerate() {
        let count = &mut counts[labels[entry.row as usize] as usize];
        let [left, right] = *count;
        *count = [left + 1, right - 1];
        classes += (f[left + 1] - f[left]) - (f[right] - f[right - 1]);
        (on_left, on_right) = (on_left + 1, on_right - 1);
        let score = classes - f[on_left] - f[on_right];
        if score >= bar && entry.rank != rows[at + 1].rank && at >= cuts.start {
            let (column, side, gain) = (sweep.column, sweep.side, sweep.base + score as f64 * logs.unit);
            contest.offer(Candidate {
                column,
                cut: Cut::After(at as u32),
                side,
                gain,
                left_weight: on_left as f64,
            });
            bar = bar_of(contest);
        }
    }
}

/// Weights need real logarithms, so cuts are gathered in batches whose logarithms are taken side by side.
fn weighted_entropy(sweep: &mut Sweep<'_>, rows: &[Entry], cuts: Range<usize>, contest: &mut Contest) {
    const BATCH: usize = 512;
    let (sample, whole, left) = (sweep.terms.sample, &*sweep.whole, &mut *sweep.left);
    let (Buffers { cuts: batch, terms, .. }, tiny) = (&mut *sweep.buffers, sweep.terms.formula.tiny);
    let mut positions = rows[..=cuts.end].windows(2).enumerate();
    loop {
        batch.clear();
        terms.clear();
        let mut note = |at: usize, pair: &[Entry], left: &[f64]| {
            if pair[0].rank != pair[1].rank && at >= cuts.start {
                batch.push((at as u32, left[WEIGHT]));
                terms.extend((WEIGHT..left.len()).flat_map(|slot| [left[slot], whole[slot] - left[slot]]));
            }
            terms.len() >= BATCH
        };
        let has_more = if let Ok(&start) = <&[f64; 4]>::try_from(&*left) {
            let mut sums = start;
            let is_full = positions.any(|(at, pair)| {
                add(&mut sums, &sample.two_class_tally(pair[0].row as usize));
                note(at, pair, &sums)
            });
            left.copy_from_slice(&sums);
            is_full
        } else {
            let mut left_weight = left[WEIGHT];
            positions.any(|(at, pair)| {
                let weight = sample.size(pair[0].row as usize).weight;
                left[SUMS + sample.labels[pair[0].row as usize] as usize] += weight;
                left_weight += weight;
                left[WEIGHT] = left_weight;
                note(at, pair, left)
            })
        };
        widened(
            #[inline(always)]
            || terms.iter_mut().for_each(|term| *term = xlogx(*term, tiny)),
        );
        for (&(at, left_weight), terms) in
            batch.iter().zip(terms.as_chunks::<2>().0.chunks_exact(whole.len() - WEIGHT))
        {
            let scores = terms[1..]
                .iter()
                .fold([-terms[0][0], -terms[0][1]], |sum, term| [sum[0] + term[0], sum[1] + term[1]]);
            let (column, side, gain) = (sweep.column, sweep.side, sweep.base + (scores[0] + scores[1]));
            if gain > contest.bar {
                contest.enter(Candidate { column, cut: Cut::After(at), side, gain, left_weight });
            }
        }
        if !has_more {
            return;
        }
    }
}
