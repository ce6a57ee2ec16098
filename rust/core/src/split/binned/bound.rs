//! Rules out, from the histogram alone, the bins in and beside which the best cut cannot lie.

use super::Histogram;
use crate::Result;
use crate::data::{Binning, Bins, Kind};
use crate::impurity::{COUNT, Formula, SUMS, Shape, WEIGHT, add, specialised, xlogx};
use crate::split::categories::many_way_ceiling;
use crate::split::sweep::{Gaps, Sweep};
use crate::split::variance::Variance;
use crate::split::{Contest, Judging, Scratch, Terms};
use crate::tree::Criterion;
use crate::vector::widened;

/// The floor is lowered by this many tie tolerances, for ties and for rounding.
const SLACK: f64 = 20.0;

/// The columns that may hold the winner, in order.
#[derive(Debug)]
pub struct Shortlist {
    pub entries: Vec<(u32, Prospect)>,
    /// What the winner gains at least, where columns are judged together.
    pub floor: Option<f64>,
}

#[derive(Debug)]
pub enum Prospect {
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
    /// Of any cut inside it, or for a whole categorical column, of any test.
    inside: f64,
}

const NONE: Ceiling = Ceiling { edge: f64::NEG_INFINITY, inside: f64::NEG_INFINITY };

impl Ceiling {
    #[inline(always)]
    fn raised(self, other: Self) -> Self {
        let higher = |a: f64, b: f64| if b > a { b } else { a };
        Self { edge: higher(self.edge, other.edge), inside: higher(self.inside, other.inside) }
    }
}

/// A first look at one column.
struct Survey {
    column: u32,
    /// The categorical tests, or for an ordered column "missing or not".
    contest: Contest,
    ceilings: Vec<Ceiling>,
    best: Ceiling,
}

impl Survey {
    /// Searches a categorical column for tests that reach the floor, and returns the best gain.
    fn search_categories(
        &mut self,
        terms: &Terms<'_>,
        bins: &Bins,
        histogram: &Histogram,
        floor: f64,
    ) -> f64 {
        if terms.rules.judging == Judging::Overall {
            self.contest.bar = floor;
        }
        let (Scratch { groups, sides, .. }, tallies) =
            (&mut Scratch::default(), histogram.column(bins, self.column as usize));
        groups.search_bins(terms, self.column, tallies, sides, &mut self.contest);
        self.contest.best()
    }
}

impl Shortlist {
    /// Bounds the rising `columns`.
    pub fn new(terms: &Terms<'_>, bins: &Bins, histogram: &Histogram, columns: &[u32]) -> Result<Self> {
        let share = columns.len().div_ceil(4 * terms.run.threads()).max(4);
        let mut surveys = terms.run.map(columns.chunks(share), |columns| {
            let scratch = &mut Scratch::default();
            Vec::from_iter(columns.iter().map(|&column| {
                let at = column as usize;
                survey(terms, (column, &bins.binnings[at]), histogram.column(bins, at), scratch)
            }))
        })?;
        let mut best = surveys
            .iter()
            .flatten()
            .fold(f64::MIN, |best, survey| best.max(survey.best.edge).max(survey.contest.best()));
        // The categorical column with the highest ceiling goes first, and may rule out all the rest.
        let mut categorical = Vec::from_iter(
            surveys
                .iter_mut()
                .flatten()
                .filter(|survey| terms.rules.kinds[survey.column as usize] != Kind::Ordered),
        );
        categorical.sort_by(|a, b| b.best.inside.total_cmp(&a.best.inside));
        let one = categorical.len().min(1);
        let (first, rest) = categorical.split_at_mut(one);
        for round in [first, rest] {
            let floor = best - SLACK * terms.tolerance();
            let open = round.iter_mut().filter(|survey| survey.best.inside >= floor);
            let found =
                terms.run.map(open, |survey| survey.search_categories(terms, bins, histogram, floor))?;
            best = found.into_iter().fold(best, f64::max);
        }
        let floor = best - SLACK * terms.tolerance();

        let narrow = |survey: Survey, scratch: &mut Scratch| {
            let column = survey.column as usize;
            let prospect = if terms.rules.kinds[column] != Kind::Ordered {
                survey.contest.has_test().then_some(Prospect::Searched(survey.contest))?
            } else if terms.rules.judging != Judging::Overall {
                Prospect::Bins(vec![true; bins.binnings[column].known()])
            } else if survey.best.edge.max(survey.best.inside).max(survey.contest.best()) >= floor {
                let (tallies, gaps) = histogram.column(bins, column);
                let sweep = &mut Sweep::new(terms, survey.column, Gaps::Tally(gaps), &mut scratch.sides);
                let marks = mark_bins(sweep, tallies, &survey.ceilings, floor);
                (marks.contains(&true) || survey.contest.best() >= floor).then_some(Prospect::Bins(marks))?
            } else {
                return None;
            };
            Some((survey.column, prospect))
        };
        let entries = terms.run.map(surveys, |surveys| {
            let scratch = &mut Scratch::default();
            surveys.into_iter().filter_map(|survey| narrow(survey, scratch)).collect::<Vec<_>>()
        })?;
        terms.run.check()?;
        let floor = (terms.rules.judging == Judging::Overall).then_some(floor);
        Ok(Self { entries: entries.into_iter().flatten().collect(), floor })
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

/// Which bins of one ordered column must be looked into, given a floor that its own edges may raise.
pub fn mark_ordered(
    terms: &Terms<'_>,
    (column, binning): (u32, &Binning),
    (tallies, gaps): (&[f64], &[f64]),
    floor: f64,
) -> Vec<bool> {
    let scratch = &mut Scratch::default();
    let Survey { ceilings, best, .. } = survey(terms, (column, binning), (tallies, gaps), scratch);
    let sweep = &mut Sweep::new(terms, column, Gaps::Tally(gaps), &mut scratch.sides);
    mark_bins(sweep, tallies, &ceilings, floor.max(best.edge - SLACK * terms.tolerance()))
}

fn survey(
    terms: &Terms<'_>,
    (column, binning): (u32, &Binning),
    (tallies, gaps): (&[f64], &[f64]),
    scratch: &mut Scratch,
) -> Survey {
    let mut survey = Survey { column, contest: Contest::new(terms), ceilings: Vec::new(), best: NONE };
    if terms.rules.kinds[column as usize] != Kind::Ordered {
        survey.best.inside = if terms.rules.judging == Judging::Overall {
            many_way_ceiling(terms, tallies, gaps)
        } else {
            f64::INFINITY
        };
    } else if terms.rules.judging == Judging::Overall
        && let Some(last) = tallies.chunks_exact(gaps.len()).rposition(|tally| tally[COUNT] > 0.0)
    {
        let (ceilings, best) = (&mut survey.ceilings, &mut survey.best);
        ceilings.resize(last + 1, NONE);
        let sweep = &mut Sweep::new(terms, column, Gaps::Tally(gaps), &mut scratch.sides);
        sweep.each_pass(&mut survey.contest, |sweep, _| {
            let found = widened(
                #[inline(always)]
                || {
                    specialised!(terms.formula.shape, shape => match shape.width {
                        // Tallies of a known size stay in registers.
                        4 => sweep_bins(sweep, shape, &mut [0.0; 4], binning, tallies, ceilings),
                        width => sweep_bins(sweep, shape, &mut vec![0.0; width], binning, tallies, ceilings),
                    })
                },
            );
            *best = best.raised(found);
        });
    }
    survey
}

/// Scores each edge, and gives each mixed bin a first ceiling that costs nothing more: the gain if the rows
/// before it, the rows after it and each of its own rows had a leaf.
#[inline(always)]
fn sweep_bins(
    sweep: &Sweep<'_>,
    shape: Shape,
    left: &mut [f64],
    binning: &Binning,
    tallies: &[f64],
    ceilings: &mut [Ceiling],
) -> Ceiling {
    let (formula, whole, mixed) = (sweep.terms.formula, &sweep.whole[..shape.width], binning.mixed());
    let (base, last, mut best) = (sweep.base, ceilings.len() - 1, NONE);
    left.copy_from_slice(sweep.left);
    let mut before = formula.score_as(shape, left);
    for (bin, ceiling) in ceilings.iter_mut().enumerate() {
        let tally = &tallies[bin * shape.width..][..shape.width];
        // An empty bin repeats the edge before it, which is cheaper than a branch unless scores are dear.
        if tally[COUNT] <= 0.0 && (left.len() > 4 || left[COUNT] == sweep.left[COUNT]) {
            continue;
        }
        add(left, tally);
        let (on_left, on_right) = (formula.score_as(shape, left), formula.score_rest_as(shape, whole, left));
        let (edge, inside) = (base + (on_left + on_right), base + before + shape.loss(tally) + on_right);
        let own = Ceiling {
            edge: if bin < last && sweep.allows(shape, left) { edge } else { NONE.edge },
            inside: if mixed.get(bin) == Some(&true) { inside } else { NONE.inside },
        };
        (*ceiling, best, before) = (ceiling.raised(own), best.raised(own), on_left);
    }
    best
}

/// Marks both neighbours of an edge that reaches the floor, and each bin inside which a cut might.
fn mark_bins(sweep: &mut Sweep<'_>, tallies: &[f64], ceilings: &[Ceiling], floor: f64) -> Vec<bool> {
    let formula = sweep.terms.formula;
    let mut marks = vec![false; tallies.len() / sweep.whole.len()];
    sweep.each_pass(&mut Contest::default(), |sweep, _| {
        let (whole, left, mut follows_edge) = (&*sweep.whole, &mut *sweep.left, false);
        specialised!(formula.shape, shape => {
            for ((tally, ceiling), mark) in tallies.chunks_exact(shape.width).zip(ceilings).zip(&mut marks) {
                if tally[COUNT] > 0.0 {
                    let might_hold = (ceiling.inside >= floor)
                        & (!Variance::serves(shape) || variance_may_reach(shape, (whole, left, tally), floor - sweep.head_start))
                        && sweep.base + corner_ceiling(formula, whole, left, tally) >= floor;
                    *mark |= follows_edge | (ceiling.edge >= floor) | might_hold;
                    follows_edge = ceiling.edge >= floor;
                    add(&mut left[..shape.width], tally);
                }
            }
        });
    });
    marks
}

/// Whether a cut inside a bin might gain this much by variance. It is coarser than the corners, and far cheaper.
///
/// The gain is W·E² / (W_l·W_r), where E is what the sum on the left exceeds its share by. E strays only so far
/// from the line between the bin's edges, and neither side is lighter than it is at an edge.
#[inline(always)]
fn variance_may_reach(shape: Shape, (whole, before, bin): (&[f64], &[f64], &[f64]), gain: f64) -> bool {
    let (slot, weight, start, end) =
        (shape.predicting_slot(), whole[WEIGHT], before[WEIGHT], before[WEIGHT] + bin[WEIGHT]);
    let excess = |sum: f64, left: f64| (sum * weight - left * whole[slot]).abs();
    let (stray, factor) = match shape.has_classes() {
        true => (bin[SUMS].min(bin[slot]) + 1e-12 * weight, 2.0),
        false => {
            ((shape.loss(bin) * bin[WEIGHT] * (1.0 + 1e-12) - bin[slot] * bin[slot]).abs().sqrt() / 2.0, 1.0)
        }
    };
    let most = excess(before[slot], start).max(excess(before[slot] + bin[slot], end)) + stray * weight;
    let sides = start * (weight * (1.0 - 1e-12) - end).max(0.0);
    factor * most * most >= gain.max(0.0) * weight * sides * (1.0 - 1e-6)
}

/// A ceiling on the two sides' score at any cut inside a bin.
///
/// The score is a sum of a term per class or output, each convex in that sum and the weight on the left. As
/// the cut crosses the bin those two stay in a parallelogram, so no term beats the best of four corners.
fn corner_ceiling(formula: &Formula, whole: &[f64], before: &[f64], bin: &[f64]) -> f64 {
    let (shape, start, weight) = (formula.shape, before[WEIGHT], bin[WEIGHT]);
    // The rows of one class all come first, all come last, or are all on one side.
    let class_corners = |slot: usize| {
        let (sum, own) = (before[slot], bin[slot]);
        [(sum, start), (sum + own, start + own), (sum, start + weight - own), (sum + own, start + weight)]
    };
    let classes = (SUMS..shape.width).filter(|&slot| whole[slot] > 0.0);
    match shape.criterion {
        Criterion::Gini => sum_of_best(whole, classes, class_corners, |sum, weight| {
            if weight > 0.0 { sum * (sum - weight) / weight } else { 0.0 }
        }),
        Criterion::Entropy => sum_of_best(whole, classes, class_corners, |sum, weight| {
            if sum > 0.0 { weight * xlogx(sum / weight.max(sum), 0.0) } else { 0.0 }
        }),
        // By Cauchy–Schwarz a running sum strays at most √(mass × weight) / 2 from the straight line.
        Criterion::SquaredError if start > 0.0 && start + weight < whole[WEIGHT] => {
            let stray = ((formula.mass(bin) + 1e-12 * shape.loss(bin)) * weight).sqrt() / 2.0;
            let corners = |slot: usize| {
                let (first, last, end) = (before[slot], before[slot] + bin[slot], start + weight);
                [(first - stray, start), (first + stray, start), (last - stray, end), (last + stray, end)]
            };
            sum_of_best(whole, SUMS..SUMS + shape.outputs, corners, |sum, weight| sum * sum / weight)
        }
        _ => f64::INFINITY,
    }
}

/// Adds up each slot's best term over its corners, which are pairs of the sum and the weight on the left.
#[inline(always)]
fn sum_of_best(
    whole: &[f64],
    slots: impl Iterator<Item = usize>,
    corners: impl Fn(usize) -> [(f64, f64); 4],
    term: impl Fn(f64, f64) -> f64,
) -> f64 {
    let mut total = 0.0;
    for slot in slots {
        let mut best = f64::NEG_INFINITY;
        for (sum, weight) in corners(slot) {
            let both_sides = term(sum, weight) + term(whole[slot] - sum, whole[WEIGHT] - weight);
            best = if both_sides > best { both_sides } else { best };
        }
        total += best;
    }
    total
}
