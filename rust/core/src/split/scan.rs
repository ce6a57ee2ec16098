//! Tries every cut of an ordered column, given as sorted rows and as lumps that need no looking into.

use std::ops::Range;

use super::kernels::Kernel;
use super::sweep::Sweep;
use super::{Contest, Cut};
use crate::data::Entry;
use crate::impurity::{Sample, Size};

/// A stretch of a column's known values.
pub enum Stretch<'a> {
    /// Rows whose cuts are all tried, with their tally.
    Rows(&'a [Entry], &'a [f64]),
    /// The tally of rows that share this value.
    Value(f64, &'a [f64]),
    /// The tally of rows in or beside which no cut can win.
    Skipped(&'a [f64]),
}

impl Stretch<'_> {
    /// The value at one end. Looking it up may cost more than scoring a cut.
    fn value(&self, end: impl Fn(&[Entry]) -> Option<&Entry>, value_of: impl Fn(&Entry) -> f64) -> f64 {
        match *self {
            Self::Rows(rows, _) => end(rows).map_or(f64::NAN, value_of),
            Self::Value(value, _) => value,
            Self::Skipped(_) => f64::NAN,
        }
    }
}

/// Tries the cuts in and between rising stretches. `value_of` gives a row's value.
pub fn scan_stretches<'a>(
    sweep: &mut Sweep<'_>,
    stretches: impl Iterator<Item = &'a Stretch<'a>> + Clone,
    value_of: impl Fn(&Entry) -> f64,
    contest: &mut Contest,
) {
    let mut before = Vec::new();
    sweep.each_pass(contest, |sweep, contest| {
        let mut last: Option<&Stretch<'_>> = None;
        for stretch in stretches.clone() {
            let (Stretch::Rows(_, tally) | Stretch::Value(_, tally) | Stretch::Skipped(tally)) = *stretch;
            let is_seen = !matches!(stretch, Stretch::Skipped(_));
            if let Some(last) = last.filter(|_| is_seen) {
                let low = || last.value(<[Entry]>::last, &value_of);
                sweep.offer_lazily(contest, || {
                    Cut::Between(low(), stretch.value(<[Entry]>::first, &value_of))
                });
            }
            if let Stretch::Rows(rows, _) = *stretch {
                before.clear();
                before.extend_from_slice(sweep.left);
                let after = Size::of(sweep.whole).minus(Size::of(sweep.left)).minus(Size::of(tally));
                scan_rows(sweep, rows, after, contest);
                contest.spell_out(sweep.column, |record, at| {
                    record.cut = Cut::Between(value_of(&rows[at]), value_of(&rows[at + 1]));
                });
                sweep.left.copy_from_slice(&before);
            }
            sweep.add_group(tally, &[]);
            last = is_seen.then_some(stretch);
        }
    });
}

/// Tries the cuts among sorted rows that are followed by rows of size `after`, and enters them by position.
/// The sweep's left side is spent afterwards.
#[inline]
pub fn scan_rows(sweep: &mut Sweep<'_>, rows: &[Entry], after: Size, contest: &mut Contest) {
    let terms = sweep.terms;
    if let Some(kernel) = Kernel::choose(sweep, rows) {
        let cuts = allowed_cuts(terms.sample, rows, (Size::of(sweep.left), after), sweep.least);
        return kernel.scan(sweep, rows, cuts, contest);
    }
    let mut passed = 0;
    for run in rows.chunk_by(|a, b| a.rank == b.rank).take_while(|_| terms.run.check().is_ok()) {
        passed += run.len();
        if passed < rows.len() {
            sweep.add_rows(run);
            sweep.offer(contest, Cut::After(passed as u32 - 1));
        }
    }
}

/// The positions after which both sides reach the least size.
#[inline]
pub fn allowed_cuts(
    sample: &Sample,
    rows: &[Entry],
    (before, after): (Size, Size),
    least: Size,
) -> Range<usize> {
    let too_small = |mut size: Size| {
        move |entry: &&Entry| {
            size = size.plus(sample.size(entry.row as usize));
            !size.reaches(least)
        }
    };
    let start = rows.iter().take_while(too_small(before)).count();
    start..rows.len().saturating_sub(1 + rows.iter().rev().take_while(too_small(after)).count())
}
