//! The random splitter's one test of a column.

use super::sweep::{Gaps, Sweep};
use super::variance::Variance;
use super::{Contest, Cut, GapSide, Scratch, Terms};
use crate::data::{Entry, Table, deal_to_one, range_among};
use crate::random::Random;
use crate::vector::widened;

/// Draws the side of the gaps for a column's test, and returns the numbers for drawing the rest. A column that
/// cannot be cut offers "missing or not" instead.
pub fn begin_test(sweep: &mut Sweep<'_>, can_cut: bool, contest: &mut Contest) -> Option<Random> {
    if !can_cut {
        sweep.each_pass(contest, |_, _| {});
        return None;
    }
    let mut random = Random::new(sweep.terms.seed, !u64::from(sweep.column));
    if sweep.side == GapSide::Right && random.below(2) == 0 {
        sweep.side = GapSide::Left;
    }
    sweep.restart(sweep.side == GapSide::Left);
    Some(random)
}

/// Draws a threshold evenly between a column's least and greatest known values, unless they are equal.
fn draw_threshold(
    sweep: &mut Sweep<'_>,
    (least, greatest): (f64, f64),
    contest: &mut Contest,
) -> Option<f64> {
    let share = (begin_test(sweep, least < greatest, contest)?.next() >> 11) as f64 / (1u64 << 53) as f64;
    let drawn = least.max(f64::MIN) * (1.0 - share) + greatest.min(f64::MAX) * share;
    Some(if (least..greatest).contains(&drawn) { drawn } else { least })
}

/// Offers one random threshold among sorted known rows.
pub fn cut_at_random(
    sweep: &mut Sweep<'_>,
    rows: &[Entry],
    value_of: impl Fn(&Entry) -> f64,
    contest: &mut Contest,
) {
    let range = (value_of(&rows[0]), value_of(&rows[rows.len() - 1]));
    if let Some(threshold) = draw_threshold(sweep, range, contest) {
        sweep.add_rows(&rows[..rows.partition_point(|entry| value_of(entry) <= threshold)]);
        sweep.offer(contest, Cut::At(threshold));
    }
}

/// Offers one random threshold in an ordered column that has no list. Its range and one pass are all it needs.
pub fn cut_unsorted(
    terms: &Terms<'_>,
    (table, ids): (&Table<'_>, &[u32]),
    column: u32,
    scratch: &mut Scratch,
    contest: &mut Contest,
) {
    let Scratch { sides, list: rows, values, .. } = scratch;
    table.gather(column as usize, ids, values);
    let (range, has_gaps) = widened(
        #[inline(always)]
        || {
            (
                range_among(values, |value| !value.is_nan()),
                values.iter().fold(false, |any, value| any | value.is_nan()),
            )
        },
    );
    if range.0 > range.1 || (range.0 == range.1 && !has_gaps) {
        return;
    }
    let mut gaps = Vec::new();
    if has_gaps {
        pick(values, f64::is_nan, &mut gaps);
    }
    let sweep = &mut Sweep::new(terms, column, Gaps::Rows(&gaps), sides);
    let Some(threshold) = draw_threshold(sweep, range, contest) else { return };
    if Variance::serves(terms.formula.shape) && terms.sample.weights.is_empty() {
        let [count, sum] = widened(
            #[inline(always)]
            || sum_up_to(threshold, values, &terms.sample.values),
        );
        // A gain does not depend on the loss, which regression keeps in the last slot.
        let sums = if terms.formula.shape.has_classes() { [count - sum, sum] } else { [sum, 0.0] };
        sweep.add_group(&[count, count, sums[0], sums[1]], &[]);
    } else {
        pick(values, |value| value <= threshold, rows);
        sweep.add_rows(rows);
    }
    sweep.offer(contest, Cut::At(threshold));
}

/// Replaces `rows` with those whose values pass a test.
#[inline(always)]
fn pick(values: &[f64], passes: impl Fn(f64) -> bool, rows: &mut Vec<Entry>) {
    rows.clear();
    rows.reserve(values.len() + 1);
    deal_to_one(
        values.iter().zip(0..).map(|(&value, row)| (Entry::default().with_row(row), passes(value))),
        rows,
    );
}

/// A sum runs in this many strands, which vectors add side by side.
const STRANDS: usize = 8;

/// How many values are at most the threshold, and the sum of their targets.
#[inline(always)]
fn sum_up_to(threshold: f64, values: &[f64], targets: &[f64]) -> [f64; 2] {
    let count = values.iter().filter(|&&value| value <= threshold).count();
    // A mask, since a branch here could not be predicted.
    let taken = |value: f64, target: f64| {
        f64::from_bits(target.to_bits() & u64::from(value <= threshold).wrapping_neg())
    };
    let ((eights, rest), (target_eights, target_rest)) =
        (values.as_chunks::<STRANDS>(), targets.as_chunks::<STRANDS>());
    let mut sums = [0.0; STRANDS];
    for (values, targets) in eights.iter().zip(target_eights) {
        for strand in 0..STRANDS {
            sums[strand] += taken(values[strand], targets[strand]);
        }
    }
    let sum = rest
        .iter()
        .zip(target_rest)
        .fold(sums.iter().sum(), |sum: f64, (&value, &target)| sum + taken(value, target));
    [count as f64, sum]
}
