//! The inner loop for squared error, and for Gini on two classes.

use std::ops::Range;

use super::{Candidate, Contest, Cut, GapSide};
use crate::data::{Entry, Ranked};
use crate::impurity::{Sample, Shape, WEIGHT};
use crate::tree::Criterion;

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
            [] => self.scan_by::<false, _>(test, start, (rows, |entry| entry.row as usize), cuts, contest),
            _ => self.scan_by::<true, _>(test, start, (rows, |entry| entry.row as usize), cuts, contest),
        }
    }

    /// The same for a list in any form, where `row_of` gives a position in the sample.
    #[inline(always)]
    pub fn scan_by<const WEIGHTED: bool, T: Ranked>(
        &self,
        (column, side): (u32, GapSide),
        (mut left_weight, left_sum): (f64, f64),
        (rows, row_of): (&[T], impl Fn(&T) -> usize),
        cuts: Range<usize>,
        contest: &mut Contest,
    ) {
        let Self { sample, weight, sum, divisor } = *self;
        let values = &sample.values[..];
        let mut d = left_sum * weight - left_weight * sum;
        let mut bar = contest.bar * divisor;
        for (at, entry) in rows[..cuts.end].iter().enumerate() {
            let row = row_of(entry);
            let row_weight = if WEIGHTED { sample.size(row).weight } else { 1.0 };
            d += row_weight * (values[row] * weight - sum);
            left_weight += row_weight;
            // Rounding can leave nothing of a very light right side.
            let right_weight =
                if WEIGHTED { (weight - left_weight).max(weight * 1e-15) } else { weight - left_weight };
            let sides = left_weight * right_weight;
            if d * d > bar * sides && entry.is_below(rows[at + 1]) && at >= cuts.start {
                let gain = d * d / (sides * divisor);
                contest.offer(Candidate { column, cut: Cut::After(at as u32), side, gain, left_weight });
                bar = contest.bar * divisor;
            }
        }
    }

    /// The gain of the best way to part a few rows of weight 1, which is at some value of their target.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub fn best_conceivable(&self) -> f64 {
        let values = &self.sample.values;
        values.iter().fold(0.0, |best, top| {
            let take = |(count, sum): (f64, f64), value: &f64| {
                let share = f64::from(u8::from(value <= top));
                (count + share, sum + share * value)
            };
            let (count, sum) = values.iter().fold((0.0, 0.0), take);
            let d = sum * self.weight - count * self.sum;
            let gain = d * d / (count * (self.weight - count).max(1.0) * self.divisor);
            if gain > best { gain } else { best }
        })
    }
}
