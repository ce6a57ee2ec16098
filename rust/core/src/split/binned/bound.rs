//! Rules out, from the histogram alone, the bins in and beside which the best cut cannot lie.

use super::Histogram;
use crate::Result;
use crate::data::{Binning, Bins, Kind};
use crate::impurity::{COUNT, Formula, SUMS, Shape, WEIGHT, add, specialised, xlogx};
use crate::split::sweep::{Gaps, Sweep};
use crate::split::{Contest, Judging, Scratch, Terms};
use crate::tree::Criterion;

/// The floor is lowered by this many tie tolerances, for ties and for rounding.
const SLACK: f64 = 20.0;

/// The columns that may hold the winner, in order.
#[derive(Debug)]
pub struct Shortlist {
    pub(super) entries: Vec<(u32, Prospect)>,
}

#[derive(Debug)]
pub(super) enum Prospect {
    /// A categorical column, which has been searched in full.
    Searched(Contest),
    /// Which bins of an ordered column must be looked into.
    Bins(Vec<bool>),
}

/// The best gains that a bin could be part of.
#[derive(Debug, Clone, Copy)]
struct Ceiling {
    /// Of the cut just after it, if that is allowed.
    edge: f64,
    /// Of any cut inside it.
    inside: f64,
}

const NONE: Ceiling = Ceiling { edge: f64::NEG_INFINITY, inside: f64::NEG_INFINITY };

/// A first look at one column.
struct Survey {
    column: u32,
    /// The categorical tests, or for an ordered column "missing or not".
    contest: Contest,
    ceilings: Vec<Ceiling>,
    best: Ceiling,
}

impl Shortlist {
    /// Bounds the rising `columns`.
    pub fn new(terms: &Terms<'_>, bins: &Bins, histogram: &Histogram, columns: &[u32]) -> Result<Self> {
        let share = columns.len().div_ceil(4 * terms.run.threads()).max(4);
        let surveys = terms.run.map(columns.chunks(share), |columns| {
            let scratch = &mut Scratch::default();
            columns.iter().map(|&column| survey(terms, bins, histogram, column, scratch)).collect::<Vec<_>>()
        })?;
        let best =
            surveys.iter().flatten().fold(f64::MIN, |best, s| best.max(s.best.edge).max(s.contest.bar));
        let floor = best - SLACK * terms.tolerance();

        let narrow = |survey: Survey, scratch: &mut Scratch| {
            let column = survey.column as usize;
            let prospect = if terms.rules.kinds[column] != Kind::Ordered {
                Prospect::Searched(survey.contest)
            } else if terms.rules.judging != Judging::Overall {
                Prospect::Bins(vec![true; bins.binnings[column].known()])
            } else if survey.best.edge.max(survey.best.inside).max(survey.contest.bar) >= floor {
                let (tallies, gaps) = histogram.column(bins, column);
                let sweep = &mut Sweep::new(terms, survey.column, Gaps::Tally(gaps), &mut scratch.sides);
                let marks = mark_bins(sweep, tallies, &survey.ceilings, floor);
                (marks.contains(&true) || survey.contest.bar >= floor).then_some(Prospect::Bins(marks))?
            } else {
                return None;
            };
            Some((survey.column, prospect))
        };
        let entries = terms.run.map(surveys, |surveys| {
            let scratch = &mut Scratch::default();
            surveys.into_iter().filter_map(|survey| narrow(survey, scratch)).collect::<Vec<_>>()
        })?;
        Ok(Self { entries: entries.into_iter().flatten().collect() })
    }

    /// The columns whose rows are needed, each with the bins that they are needed from.
    pub fn wanted(&self, bins: &Bins) -> Vec<(u32, Vec<bool>)> {
        let mixed = |(column, prospect): &(u32, Prospect)| {
            let (Prospect::Bins(marks), binning) = (prospect, &bins.binnings[*column as usize]) else {
                return None;
            };
            let wanted: Vec<bool> =
                marks.iter().enumerate().map(|(bin, &mark)| mark && binning.is_mixed(bin)).collect();
            wanted.contains(&true).then_some((*column, wanted))
        };
        self.entries.iter().filter_map(mixed).collect()
    }
}

fn survey(
    terms: &Terms<'_>,
    bins: &Bins,
    histogram: &Histogram,
    column: u32,
    scratch: &mut Scratch,
) -> Survey {
    let (tallies, gaps) = histogram.column(bins, column as usize);
    let sweep = &mut Sweep::new(terms, column, Gaps::Tally(gaps), &mut scratch.sides);
    let mut survey = Survey { column, contest: Contest::new(terms), ceilings: Vec::new(), best: NONE };
    if terms.rules.kinds[column as usize] != Kind::Ordered {
        scratch.groups.load_bins(tallies, gaps.len());
        scratch.groups.search(&[], sweep, &mut survey.contest);
        survey.contest.close_column(terms);
    } else if terms.rules.judging == Judging::Overall
        && let Some(last) = tallies.chunks_exact(gaps.len()).rposition(|tally| tally[COUNT] > 0.0)
    {
        let (binning, ceilings) = (&bins.binnings[column as usize], &mut survey.ceilings);
        ceilings.resize(last + 1, NONE);
        sweep.each_pass(&mut survey.contest, |sweep, _| {
            specialised!(terms.formula.shape, shape => sweep_bins(sweep, shape, binning, tallies, ceilings));
        });
        let higher = |a: f64, b: f64| if b > a { b } else { a };
        for ceiling in ceilings {
            survey.best = Ceiling {
                edge: higher(survey.best.edge, ceiling.edge),
                inside: higher(survey.best.inside, ceiling.inside),
            };
        }
    }
    survey
}

/// Scores each edge, and gives each mixed bin a first ceiling that costs nothing more: the gain if the rows
/// before it, the rows after it and each of its own rows had a leaf.
#[inline(always)]
fn sweep_bins(
    sweep: &mut Sweep<'_>,
    shape: Shape,
    binning: &Binning,
    tallies: &[f64],
    ceilings: &mut [Ceiling],
) {
    let (formula, last) = (sweep.terms.formula, ceilings.len() - 1);
    let mut before = formula.score(sweep.left);
    for (bin, (tally, ceiling)) in tallies.chunks_exact(shape.width).zip(ceilings).enumerate() {
        if tally[COUNT] <= 0.0 {
            continue;
        }
        add(&mut sweep.left[..shape.width], tally);
        let (left, whole) = (&sweep.left[..shape.width], &sweep.whole[..shape.width]);
        let on_left = formula.score_as(shape, left.iter().copied());
        let on_right = formula.score_as(shape, whole.iter().zip(left).map(|(all, left)| all - left));
        let (edge, inside) =
            (sweep.base + (on_left + on_right), sweep.base + before + shape.loss(tally) + on_right);
        if bin < last && edge > ceiling.edge && sweep.allows(shape) {
            ceiling.edge = edge;
        }
        if inside > ceiling.inside && binning.is_mixed(bin) {
            ceiling.inside = inside;
        }
        before = on_left;
    }
}

/// Marks both neighbours of an edge that reaches the floor, and each bin inside which a cut might.
fn mark_bins(sweep: &mut Sweep<'_>, tallies: &[f64], ceilings: &[Ceiling], floor: f64) -> Vec<bool> {
    let (formula, width) = (sweep.terms.formula, sweep.whole.len());
    let mut marks = vec![false; tallies.len() / width];
    sweep.each_pass(&mut Contest::default(), |sweep, _| {
        let mut follows_edge = false;
        for ((tally, ceiling), mark) in tallies.chunks_exact(width).zip(ceilings).zip(&mut marks) {
            if tally[COUNT] > 0.0 {
                let might_hold =
                    || sweep.base + corner_ceiling(formula, sweep.whole, sweep.left, tally) >= floor;
                *mark = *mark
                    || follows_edge
                    || ceiling.edge >= floor
                    || (ceiling.inside >= floor && might_hold());
                follows_edge = ceiling.edge >= floor;
                add(sweep.left, tally);
            }
        }
    });
    marks
}

/// A ceiling on the two sides' score at any cut inside a bin.
///
/// The score is a sum of a term per class or output, each convex in that sum and the weight on the left. As
/// the cut crosses the bin those two stay in a parallelogram, so no term beats the best of four corners.
fn corner_ceiling(formula: &Formula, whole: &[f64], before: &[f64], bin: &[f64]) -> f64 {
    let (shape, start, weight) = (formula.shape, before[WEIGHT], bin[WEIGHT]);
    let best_corner = |slot: usize, corners: [(f64, f64); 4], term: &dyn Fn(f64, f64) -> f64| {
        let both_sides =
            |(sum, weight): (f64, f64)| term(sum, weight) + term(whole[slot] - sum, whole[WEIGHT] - weight);
        corners.map(both_sides).into_iter().fold(f64::NEG_INFINITY, f64::max)
    };
    // The rows of one class all come first, all come last, or are all on one side.
    let by_class = |term: &dyn Fn(f64, f64) -> f64| {
        let corners = |slot: usize| {
            let (sum, own) = (before[slot], bin[slot]);
            [(sum, start), (sum + own, start + own), (sum, start + weight - own), (sum + own, start + weight)]
        };
        (SUMS..shape.width)
            .filter(|&slot| whole[slot] > 0.0)
            .map(|slot| best_corner(slot, corners(slot), term))
            .sum()
    };
    match shape.criterion {
        Criterion::Gini => {
            by_class(&|sum, weight| if weight > 0.0 { sum * (sum - weight) / weight } else { 0.0 })
        }
        Criterion::Entropy => {
            by_class(&|sum, weight| if sum > 0.0 { weight * xlogx(sum / weight.max(sum), 0.0) } else { 0.0 })
        }
        // By Cauchy–Schwarz a running sum strays at most √(mass × weight) / 2 from the straight line.
        Criterion::SquaredError if start > 0.0 && start + weight < whole[WEIGHT] => {
            let stray = ((formula.mass(bin) + 1e-12 * shape.loss(bin)) * weight).sqrt() / 2.0;
            let corners = |slot: usize| {
                let (first, last, end) = (before[slot], before[slot] + bin[slot], start + weight);
                [(first - stray, start), (first + stray, start), (last - stray, end), (last + stray, end)]
            };
            (SUMS..SUMS + shape.outputs)
                .map(|slot| best_corner(slot, corners(slot), &|sum, weight| sum * sum / weight))
                .sum()
        }
        _ => f64::INFINITY,
    }
}
