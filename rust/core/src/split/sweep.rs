//! A cut that moves through one column, and the missing-value strategies as they bear on its gain.
//!
//! | strategy                      | rows judged | passes                                           |
//! |-------------------------------|-------------|--------------------------------------------------|
//! | fractional, stop, surrogate   | the known   | one                                              |
//! | learned                       | all         | gaps right, "missing or not", gaps left          |
//! | branch                        | the known   | one, plus what parting off the gaps gains        |

use super::{Candidate, Contest, Cut, GapSide, Terms};
use crate::data::{Entry, Kind};
use crate::impurity::{COUNT, MedianSweep, SUMS, Shape, Size, WEIGHT, add, specialised};
use crate::settings::Missing;
use crate::tree::Criterion;

/// Buffers that one column's search leaves for the next.
#[derive(Debug, Default)]
pub struct Scratch {
    pub(super) sides: Sides,
    pub(super) groups: super::categories::Groups,
    pub(super) tallied: super::tallied::Buffers,
    /// A sparse list with its zeros written out, or some rows of a column that has no list.
    pub(super) list: Vec<Entry>,
    pub(super) values: Vec<f64>,
    #[cfg(target_arch = "x86_64")]
    pub(super) screen: super::sorted::screen::Screen,
}

#[derive(Debug, Default)]
pub struct Sides {
    tallies: Vec<f64>,
    medians: MedianSweep,
    pub buffers: super::kernels::Buffers,
}

/// The rows of a column whose value is missing.
#[derive(Clone, Copy)]
pub enum Gaps<'a> {
    Rows(&'a [Entry]),
    Tally(&'a [f64]),
}

pub struct Sweep<'a> {
    pub terms: &'a Terms<'a>,
    pub column: u32,
    pub side: GapSide,
    /// The tally of the rows judged.
    pub whole: &'a mut [f64],
    /// The tally of those left of the cut.
    pub left: &'a mut [f64],
    pub gaps: &'a [f64],
    /// The gain is this plus the scores of the two sides.
    pub base: f64,
    /// What the test gains before any cut.
    pub head_start: f64,
    pub least: Size,
    pub buffers: &'a mut super::kernels::Buffers,
    gap_rows: &'a [Entry],
    medians: Option<&'a mut MedianSweep>,
    direction: i8,
}

impl<'a> Sweep<'a> {
    #[inline]
    pub fn new(terms: &'a Terms<'a>, column: u32, gaps: Gaps<'a>, sides: &'a mut Sides) -> Self {
        let (formula, missing, total) = (terms.formula, terms.rules.missing, terms.total);
        sides.tallies.clear();
        sides.tallies.resize(3 * total.len(), 0.0);
        let (whole, rest) = sides.tallies.split_at_mut(total.len());
        let (left, gap_tally) = rest.split_at_mut(total.len());
        let mut gap_rows: &[Entry] = &[];
        match gaps {
            Gaps::Rows([]) => {}
            Gaps::Rows(rows) => {
                terms.sample.add_entries(rows, gap_tally);
                gap_rows = rows;
            }
            Gaps::Tally(tally) => gap_tally.copy_from_slice(tally),
        }

        let has_gaps = gap_tally[COUNT] > 0.0;
        let apart = has_gaps && missing != Missing::Learned;
        whole.copy_from_slice(total);
        if apart {
            whole.iter_mut().zip(&*gap_tally).for_each(|(slot, gap)| *slot -= gap);
        }
        let mut medians = (!terms.rankings.is_empty()).then_some(&mut sides.medians);
        let mut base = match &mut medians {
            Some(medians) => medians.cover(terms.rankings, terms.sample, if apart { gap_rows } else { &[] }),
            None => -formula.score(whole),
        };
        let mut head_start = 0.0;
        if apart && missing == Missing::Branch {
            head_start = formula.score(gap_tally) - base - formula.score(total);
            base += head_start;
        }
        let least = match terms.rules.kinds[column as usize] {
            Kind::Ordered => {
                terms.least_side(if missing == Missing::Branch { total[WEIGHT] } else { whole[WEIGHT] })
            }
            Kind::Categorical(_) => terms.least,
        };
        let side = match (has_gaps, apart) {
            (false, _) => GapSide::Unmet,
            (true, true) => GapSide::Apart,
            (true, false) => GapSide::Right,
        };
        let (direction, buffers, gaps) =
            (terms.rules.direction(column as usize), &mut sides.buffers, &*gap_tally);
        Self {
            terms,
            column,
            side,
            whole,
            left,
            gaps,
            base,
            head_start,
            least,
            buffers,
            gap_rows,
            medians,
            direction,
        }
    }

    /// Calls `cuts` for each way that gaps may go, and offers "missing or not", in the order of the tie rule.
    /// The column must have a known value.
    #[inline(always)]
    pub fn each_pass(&mut self, contest: &mut Contest, mut cuts: impl FnMut(&mut Self, &mut Contest)) {
        (contest.notes.cuts, contest.notes.gap_weight) = (0, self.gaps[WEIGHT]);
        let learns = matches!(self.side, GapSide::Left | GapSide::Right);
        for side in [if learns { GapSide::Right } else { self.side }, GapSide::Left] {
            self.side = side;
            self.restart(side == GapSide::Left);
            cuts(self, contest);
            if !matches!(side, GapSide::Unmet | GapSide::Left) {
                self.offer_missing_or_not(contest);
            }
            if !learns {
                break;
            }
        }
    }

    pub fn offer_missing_or_not(&mut self, contest: &mut Contest) {
        let known = Size::of(self.terms.total).minus(Size::of(self.gaps));
        let gain = match self.terms.rules.missing {
            Missing::Learned => {
                // The gaps stand on the left here, though the test sends them right.
                self.restart(true);
                self.direction = -self.direction;
                let gain = self.gain();
                self.direction = -self.direction;
                gain
            }
            Missing::Branch
                if contest.notes.cuts == 0
                    && [known, Size::of(self.gaps)].iter().all(|size| size.reaches(self.terms.least)) =>
            {
                Some(self.head_start)
            }
            _ => None,
        };
        if let Some(gain) = gain {
            let (column, left_weight) = (self.column, known.weight);
            contest.offer_sole(Candidate {
                column,
                cut: Cut::Known,
                side: GapSide::Right,
                gain,
                left_weight,
            });
        }
    }

    /// Puts every known row on the right, and the gaps on one side.
    #[inline]
    pub fn restart(&mut self, gaps_left: bool) {
        self.left.fill(0.0);
        if let Some(medians) = &mut self.medians {
            medians.restart();
        }
        if gaps_left {
            self.add_group(self.gaps, self.gap_rows);
        }
    }

    /// Moves rows with a known tally to the left. Only absolute error looks at the rows themselves.
    #[inline(always)]
    pub fn add_group(&mut self, tally: &[f64], rows: &[Entry]) {
        add(self.left, tally);
        if let Some(medians) = &mut self.medians {
            medians.add(self.terms.rankings, self.terms.sample, rows);
        }
    }

    /// Moves rows to the left.
    #[inline]
    pub fn add_rows(&mut self, rows: &[Entry]) {
        self.terms.sample.add_entries(rows, self.left);
        self.add_group(&[], rows);
    }

    /// Whether a cut's gain and the sizes of its sides are all there is to know about it.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.direction == 0 && self.medians.is_none()
    }

    /// The gain of the cut where it stands, if it is allowed.
    #[inline]
    pub fn gain(&self) -> Option<f64> {
        let formula = self.terms.formula;
        match &self.medians {
            _ if !self.allows(formula.shape, self.left) => None,
            Some(medians) => Some(self.base - medians.mass(self.terms.rankings)),
            None => Some(
                self.base
                    + specialised!(formula.shape, shape => {
                        formula.score_as(shape, self.left) + formula.score_rest_as(shape, self.whole, self.left)
                    }),
            ),
        }
    }

    /// Moves groups with these tallies to the left one by one, and offers each cut, counting from `first`. The
    /// sweep must be plain.
    #[inline]
    pub fn offer_after_each<'t>(
        &mut self,
        groups: impl Iterator<Item = &'t [f64]>,
        first: usize,
        contest: &mut Contest,
    ) {
        let (formula, left) = (self.terms.formula, std::mem::take(&mut self.left));
        specialised!(formula.shape, shape => for (tally, at) in groups.zip(first as u32..) {
            add(&mut left[..shape.width], &tally[..shape.width]);
            let gain = self.base + (formula.score_as(shape, left) + formula.score_rest_as(shape, self.whole, left));
            if gain > contest.bar && self.allows(shape, left) {
                let (column, side, left_weight) = (self.column, self.side, left[WEIGHT]);
                contest.enter(Candidate { column, cut: Cut::After(at), side, gain, left_weight });
            }
        });
        self.left = left;
    }

    /// Offers the cut where it stands, if it is allowed.
    #[inline]
    pub fn offer(&self, contest: &mut Contest, cut: Cut) {
        self.offer_lazily(contest, || cut);
    }

    /// The same, for a cut that is described only if it is entered.
    #[inline]
    pub fn offer_lazily(&self, contest: &mut Contest, cut: impl FnOnce() -> Cut) {
        let is_hopeless = |medians: &&mut MedianSweep| {
            self.base - medians.least_mass() < contest.bar - self.terms.tolerance()
        };
        if self.medians.as_ref().is_some_and(is_hopeless) {
            return;
        }
        let Some(gain) = self.gain() else { return };
        contest.notes.cuts += 1;
        if gain > contest.bar {
            let (column, side, left_weight) = (self.column, self.side, self.left[WEIGHT]);
            contest.enter(Candidate { column, cut: cut(), side, gain, left_weight });
        }
    }

    /// Whether a cut with this tally on its left is allowed. `shape` is the formula's, perhaps as a constant.
    #[inline(always)]
    pub fn allows(&self, shape: Shape, left: &[f64]) -> bool {
        let has_positives = |slot: usize| left[slot] > 0.0 && left[slot] < self.whole[slot];
        Size::of(left).reaches(self.least)
            && Size::of(self.whole).minus(Size::of(left)).reaches(self.least)
            && (shape.criterion != Criterion::Poisson
                || (SUMS + shape.outputs + 1..shape.width).all(has_positives))
            && (self.direction == 0 || self.keeps_direction(left[WEIGHT], left[shape.predicting_slot()]))
    }

    /// `sum` is that of the values on the left, or the weight of the second class.
    fn keeps_direction(&self, weight: f64, sum: f64) -> bool {
        let formula = self.terms.formula;
        let centre = formula.centre.first().copied().unwrap_or(0.0);
        let (left, right) = match &self.medians {
            Some(medians) => medians.medians(self.terms.rankings),
            None => (
                centre + sum / weight,
                centre + (self.whole[formula.shape.predicting_slot()] - sum) / (self.whole[WEIGHT] - weight),
            ),
        };
        // Predictions are clipped to the bounds, so this slack for rounding cannot break the constraint.
        let slack = 1e-13 * (left.abs() + right.abs() + (centre - left).abs());
        let (low, high) = if self.direction > 0 { (left, right) } else { (right, left) };
        self.terms.bounds.0 <= low + slack && low <= high + slack && high <= self.terms.bounds.1 + slack
    }
}
