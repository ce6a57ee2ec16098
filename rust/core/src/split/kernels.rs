//! The inner loops: every cut of a sorted list at a constant cost per row, whatever the number of classes.
//!
//! Each keeps running sums from which a gain can be compared with the bar without dividing, and does more
//! only for the rare cut that passes.

use std::ops::Range;

use super::sweep::Sweep;
use super::variance::Variance;
use super::{Candidate, Contest, Cut, GapSide};
use crate::data::Entry;
use crate::impurity::{COUNT, SUMS, WEIGHT, add, xlogx};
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
    /// Entropy of any rows, at a cost per distinct value.
    BatchedEntropy,
}

impl Kernel {
    /// The kernel for these rows, if one serves.
    #[inline]
    pub fn choose(sweep: &Sweep<'_>, rows: &[Entry]) -> Option<Self> {
        let (terms, whole, shape) = (sweep.terms, &*sweep.whole, sweep.terms.formula.shape);
        let counted = || {
            let whole_numbers = whole.iter().chain(&*sweep.left).all(|&slot| slot == slot as u32 as f64);
            terms.sample.weights.is_empty()
                && whole_numbers
                && whole[WEIGHT] < terms.rules.logs.terms.len() as f64
        };
        let values =
            || rows.first().zip(rows.last()).map_or(0, |(first, last)| (last.rank - first.rank) as usize);
        let has_long_runs = || values() * shape.width < rows.len();
        match shape.criterion {
            _ if shape.outputs > 1 || !sweep.is_plain() => None,
            _ if Variance::serves(shape) => Some(Self::Variance),
            Criterion::Gini => Some(Self::Gini),
            Criterion::Entropy if !has_long_runs() && counted() => Some(Self::Entropy),
            Criterion::Entropy => Some(Self::BatchedEntropy),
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
            Self::BatchedEntropy => batched_entropy(sweep, rows, cuts, contest),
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
    let [first, end] = [sides(COUNT)[0] + 1, sweep.whole[COUNT] as usize];
    let test = (sweep.column, sweep.side, sweep.base, logs.unit);
    let size_terms = |at: usize| f[first + at] + f[end - first - at];
    if let [[others, other_right], [mut seconds, second_right]] = counts[..] {
        let (all_others, all_seconds, before) =
            (others + other_right, seconds + second_right, others + seconds + 1);
        scan_counted(
            test,
            first,
            rows,
            cuts,
            contest,
            #[inline(always)]
            |at, row| {
                seconds += labels[row] as usize;
                let others = before + at - seconds;
                f[seconds] + f[all_seconds - seconds] + f[others] + f[all_others - others] - size_terms(at)
            },
        );
    } else {
        let mut classes: i64 = counts.iter().map(|&[left, right]| f[left] + f[right]).sum();
        scan_counted(
            test,
            first,
            rows,
            cuts,
            contest,
            #[inline(always)]
            |at, row| {
                let [left, right] = &mut counts[labels[row] as usize];
                classes += (f[*left + 1] - f[*left]) - (f[*right] - f[*right - 1]);
                (*left, *right) = (*left + 1, *right - 1);
                classes - size_terms(at)
            },
        );
    }
}

/// `score_after` moves the row at a position and gives the score, in units. Position 0 leaves `first` rows left.
#[inline(always)]
fn scan_counted(
    (column, side, base, unit): (u32, GapSide, f64, f64),
    first: usize,
    rows: &[Entry],
    cuts: Range<usize>,
    contest: &mut Contest,
    mut score_after: impl FnMut(usize, usize) -> i64,
) {
    let per_unit = 1.0 / unit;
    let mut bar = ((contest.bar - base) * per_unit) as i64;
    rows[..cuts.start].iter().enumerate().for_each(|(at, entry)| _ = score_after(at, entry.row as usize));
    let mut boundaries = 0;
    for (pair, at) in rows[cuts.start..=cuts.end].windows(2).zip(cuts.start..) {
        let (score, is_boundary) = (score_after(at, pair[0].row as usize), pair[0].rank != pair[1].rank);
        boundaries += usize::from(is_boundary);
        if score >= bar && is_boundary {
            let (gain, left_weight) = (base + score as f64 * unit, (first + at) as f64);
            contest.offer(Candidate { column, cut: Cut::After(at as u32), side, gain, left_weight });
            bar = ((contest.bar - base) * per_unit) as i64;
        }
    }
    contest.notes.cuts += boundaries;
}

/// Only tallies the rows, and gathers the cuts in batches whose logarithms are taken side by side.
fn batched_entropy(sweep: &mut Sweep<'_>, rows: &[Entry], cuts: Range<usize>, contest: &mut Contest) {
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
        contest.notes.cuts += batch.len();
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
        if !has_more || sweep.terms.run.check().is_err() {
            return;
        }
    }
}
