//! A ceiling on the gain of each list of a node, so that only the one or two that could win are searched.
//!
//! Finding a ceiling needs no branch on the data, so AVX2 takes four lists at a time. For squared error and
//! Gini it is the list's best gain. Poisson and two-class entropy gain no more than the χ² statistic, which is
//! the gain in squared error divided by the variance that they assume.

mod lanes;

use self::lanes::{Four, LANES, Lane};
use super::lists::{List, Shelf};
use super::{Source, search_list};
use crate::data::{Entry, Kind, part_gaps};
use crate::impurity::{SUMS, WEIGHT};
use crate::settings::{Missing, Splitter};
use crate::split::{Contest, Judging, Scratch, Terms};
use crate::tree::Criterion;

#[derive(Debug, Default)]
pub struct Screen {
    /// Per list.
    ceilings: Vec<f64>,
    ordered: Vec<Lane>,
    categorical: Vec<Lane>,
    class_pairs: Vec<[f64; 2]>,
}

/// Searches only the lists that pass the screen. Returns false if it cannot serve, having offered nothing.
#[inline]
pub fn search(
    terms: &Terms<'_>,
    source: Source<'_>,
    shelf: &Shelf,
    scratch: &mut Scratch,
    contest: &mut Contest,
) -> bool {
    let (rules, shape, rows) = (terms.rules, terms.formula.shape, terms.sample.len);
    let is_exact = matches!(shape.criterion, Criterion::SquaredError | Criterion::Gini);
    let has_ceiling =
        shape.outputs == 1 && (is_exact || terms.sample.values.len() == rows) && terms.rankings.is_empty();
    let seeks_best = rules.judging == Judging::Overall && rules.splitter == Splitter::Best;
    // Of two rows, the first column that tells them apart wins.
    if rows <= 2 || !has_ceiling || !seeks_best || !shelf.is_full(rows) || !crate::vector::has_avx2() {
        return false;
    }
    let Scratch { screen, sides, groups, list: buffer } = scratch;
    // SAFETY: the processor was just found to have AVX2.
    let (top, mut hoped) = unsafe { screen.run(terms, shelf) };
    if !is_exact && hoped > f64::NEG_INFINITY {
        search_list(terms, source, shelf.list_at(top), (sides, groups, buffer), contest);
        hoped = contest.bar;
        contest.reset(terms);
    }
    let highest = screen.ceilings.iter().fold(hoped, |a, &b| if b > a { b } else { a });
    let rounding = terms.tolerance() / 4.0;
    contest.bar = hoped - terms.tolerance() - 2.0 * rounding;
    for (index, &ceiling) in screen.ceilings.iter().enumerate() {
        if ceiling + rounding > contest.bar {
            search_list(terms, source, shelf.list_at(index), (sides, groups, buffer), contest);
            if contest.is_decided(highest) || terms.run.check().is_err() {
                break;
            }
        }
    }
    // The screen overlooks some constraints. If one forbade the cut hoped for, the bar was too high.
    let is_attained = contest.has_test() && contest.bar >= hoped - rounding;
    if !is_attained {
        contest.reset(terms);
    }
    is_attained
}

impl Screen {
    /// Finds the ceilings, and returns the ordered list with the highest, and that ceiling.
    #[target_feature(enable = "avx2")]
    fn run(&mut self, terms: &Terms<'_>, shelf: &Shelf) -> (usize, f64) {
        let sample = terms.sample;
        let (has_values, is_weighted) = (!sample.values.is_empty(), !sample.weights.is_empty());
        self.ordered.clear();
        self.categorical.clear();
        self.ceilings.clear();
        for list in shelf.lists() {
            self.plan(terms, list);
        }

        let least = if is_weighted { terms.least.weight } else { terms.least.count.max(terms.least.weight) };
        let mut top = (0, f64::NEG_INFINITY);
        for lanes in self.ordered.chunks(LANES) {
            let four = Four::new(lanes, &shelf.entries, sample, least);
            let gains = match (has_values, is_weighted) {
                (true, false) => four.best_by_variance::<false>(),
                (true, true) => four.best_by_variance::<true>(),
                (false, false) => four.best_by_gini::<false>(&terms.total[SUMS..], &mut self.class_pairs),
                (false, true) => four.best_by_gini::<true>(&terms.total[SUMS..], &mut self.class_pairs),
            };
            for (lane, gain) in lanes.iter().zip(gains) {
                let (ceiling, gain) = (
                    &mut self.ceilings[lane.list],
                    if has_values { in_mass(terms, lane, gain) } else { gain },
                );
                *ceiling = if gain > *ceiling { gain } else { *ceiling };
                top = std::hint::select_unpredictable(gain > top.1, (lane.list, gain), top);
            }
        }
        for lanes in self.categorical.chunks(LANES) {
            let four = Four::new(lanes, &shelf.entries, sample, least);
            let gains = if is_weighted { four.many_way::<true>() } else { four.many_way::<false>() };
            lanes
                .iter()
                .zip(gains)
                .for_each(|(lane, gain)| self.ceilings[lane.list] = in_mass(terms, lane, gain));
        }
        top
    }

    /// Gives the next list a lane for each pass that a sweep would make.
    #[inline(always)]
    fn plan(&mut self, terms: &Terms<'_>, list: List<'_>) {
        let (sample, rules) = (terms.sample, terms.rules);
        let whole = [terms.total[WEIGHT], terms.total[terms.formula.shape.predicting_slot()]];
        let lane = Lane { list: self.ceilings.len(), whole, left: [0.0; 2], cuts: sample.len - 1, moved: 0 };
        let mut ceiling = f64::NEG_INFINITY;
        let (known, gaps) = part_gaps(list.entries);
        match rules.kinds[list.column as usize] {
            _ if list.is_constant(sample.len) => {}
            Kind::Ordered if gaps.is_empty() => self.ordered.push(lane),
            Kind::Ordered if rules.missing != Missing::Branch => {
                let add = |[weight, sum]: [f64; 2], entry: &Entry| {
                    let own = sample.size(entry.row as usize).weight;
                    [weight + own, sum + own * sample.values.get(entry.row as usize).unwrap_or(&0.0)]
                };
                let (left, cuts, moved) = (gaps.iter().fold([0.0; 2], add), known.len() - 1, gaps.len());
                if rules.missing == Missing::Learned {
                    self.ordered.extend([lane, Lane { left, cuts, moved, ..lane }]);
                } else {
                    self.ordered.push(Lane {
                        whole: [whole[0] - left[0], whole[1] - left[1]],
                        cuts,
                        moved,
                        ..lane
                    });
                }
            }
            Kind::Categorical(_) if !sample.values.is_empty() => self.categorical.push(lane),
            _ => ceiling = f64::INFINITY,
        }
        self.ceilings.push(ceiling);
    }
}

/// A ceiling under the node's criterion, from one in the squared error of the sample's values.
#[inline(always)]
fn in_mass(terms: &Terms<'_>, lane: &Lane, gain: f64) -> f64 {
    let mean = || lane.whole[1] / lane.whole[0];
    let over = |variance: f64| if gain > 0.0 { gain / variance.max(0.0) * (1.0 + 1e-6) } else { gain };
    match terms.formula.shape.criterion {
        Criterion::Gini => 2.0 * gain,
        Criterion::Entropy => over(mean() * (1.0 - mean()) * std::f64::consts::LN_2),
        Criterion::Poisson => over(terms.formula.centre[0] + mean()),
        _ => gain,
    }
}
