//! A ceiling on the gain of each list of a node, so that only the one or two that could win are searched.
//!
//! Finding a ceiling needs no branch on the data, so AVX2 takes four lists at a time. For squared error and
//! Gini it is the list's best gain. Poisson and two-class entropy gain no more than the χ² statistic, which is
//! the gain in squared error divided by the variance that they assume.

mod lanes;

use self::lanes::{EVEN, Four, LANES, Lane, Node, UNEVEN, WEIGHTED, scales};
use super::shelf::Shelf;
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
    /// Passes in which every position has the same weight on its left, whatever the list.
    even: Vec<Lane>,
    uneven: Vec<Lane>,
    categorical: Vec<Lane>,
    /// Copies of lists, with their gaps moved to the front.
    turned: Vec<Entry>,
    scales: Vec<f64>,
    class_pairs: Vec<[f64; 2]>,
}

/// Searches only the lists that pass the screen. Returns false if it cannot serve, having offered nothing.
///
/// The shelf must be that of the node whose sample `terms` has, since the lanes index by its rows unchecked.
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
    let Scratch { screen, sides, groups, list: buffer, .. } = scratch;
    // SAFETY: the processor was just found to have AVX2.
    unsafe { screen.run(terms, shelf) };
    let search = |at: usize, contest: &mut Contest| {
        let (list, ceiling) = (shelf.list_at(at), screen.ceilings[at]);
        // Where the ceiling should be reached, a bar just under it spares entering every lesser cut on the way.
        let mut is_hopeful =
            is_exact && !contest.has_test() && rules.kinds[list.column as usize] == Kind::Ordered;
        if is_hopeful {
            contest.bar = ceiling - 1.5 * terms.tolerance();
        }
        while terms.run.check().is_ok() {
            search_list(terms, source, list, (sides, groups, buffer), contest);
            if !std::mem::take(&mut is_hopeful) || contest.best() >= ceiling - terms.tolerance() / 4.0 {
                break;
            }
            // The screen overlooks some constraints, and one forbade the cut hoped for.
            contest.reset(terms);
        }
    };
    contest.sift(&screen.ceilings, |at| shelf.list_at(at).column, search);
    true
}

impl Screen {
    /// Finds the ceilings.
    #[target_feature(enable = "avx2")]
    fn run(&mut self, terms: &Terms<'_>, shelf: &Shelf) {
        let sample = terms.sample;
        self.plan(terms, shelf);
        let is_weighted = !sample.weights.is_empty();
        let least = if is_weighted { terms.least.weight } else { terms.least.count.max(terms.least.weight) };
        if !self.even.is_empty() {
            self.scales.resize(sample.len - 1, 0.0);
            scales(least, &mut self.scales);
        }
        let whole = [terms.total[WEIGHT], terms.total[terms.formula.shape.predicting_slot()]];
        let node = Node { lists: [&shelf.entries, &self.turned], sample, whole, least, scales: &self.scales };
        let (ceilings, classes) = (&mut self.ceilings[..], &terms.total[SUMS..]);
        let mut raise = |lanes: &[Lane], gains: [f64; LANES]| {
            for (lane, gain) in lanes.iter().zip(gains) {
                let ceiling = &mut ceilings[lane.list as usize];
                *ceiling = if gain > *ceiling { gain } else { *ceiling };
            }
        };
        macro_rules! ordered {
            ($lanes:expr, $kind:expr) => {
                if sample.values.is_empty() {
                    for lanes in $lanes.chunks(LANES) {
                        raise(
                            lanes,
                            Four::<{ $kind }>::new(&node, lanes).best_by_gini(classes, &mut self.class_pairs),
                        );
                    }
                } else {
                    for lanes in $lanes.chunks(LANES) {
                        let four = Four::<{ $kind }>::new(&node, lanes);
                        raise(lanes, four.in_mass(four.best_by_variance()));
                    }
                }
            };
        }
        macro_rules! categorical {
            ($kind:expr) => {
                for lanes in self.categorical.chunks(LANES) {
                    let four = Four::<{ $kind }>::new(&node, lanes);
                    raise(lanes, four.in_mass(four.many_way()));
                }
            };
        }
        if is_weighted {
            ordered!(self.uneven, WEIGHTED);
            categorical!(WEIGHTED);
        } else {
            ordered!(self.even, EVEN);
            ordered!(self.uneven, UNEVEN);
            categorical!(EVEN);
        }
    }

    /// Gives each list a lane for each pass that a sweep would make.
    #[inline(always)]
    fn plan(&mut self, terms: &Terms<'_>, shelf: &Shelf) {
        let (sample, rules) = (terms.sample, terms.rules);
        let Self { ceilings, even, uneven, categorical, turned, .. } = self;
        [&mut *even, uneven, categorical].into_iter().for_each(Vec::clear);
        turned.clear();
        ceilings.clear();
        ceilings.resize(shelf.columns().len(), f64::NEG_INFINITY);
        let mut start = 0;
        for (column, list) in shelf.columns().zip(0..) {
            let (lane, entries) = (Lane { list, start, left_out: 0 }, &shelf.entries[start..][..sample.len]);
            let last = entries[sample.len - 1].rank;
            start += sample.len;
            match rules.kinds[column as usize] {
                _ if entries[0].rank == last => {}
                Kind::Ordered if last != Entry::GAP => even.push(lane),
                Kind::Ordered if rules.missing == Missing::Learned => {
                    let (known, gaps) = part_gaps(entries);
                    even.extend([lane, Lane { start: shelf.entries.len() + turned.len(), ..lane }]);
                    turned.extend_from_slice(gaps);
                    turned.extend_from_slice(known);
                }
                Kind::Ordered if rules.missing != Missing::Branch => {
                    uneven.push(Lane { left_out: part_gaps(entries).1.len() as u32, ..lane });
                }
                Kind::Categorical(_) if !sample.values.is_empty() => categorical.push(lane),
                _ => ceilings[list as usize] = f64::INFINITY,
            }
        }
        // A lone even lane or two cost less in the spare lanes of the uneven.
        if !sample.weights.is_empty() || even.len() <= uneven.len().wrapping_neg() % LANES {
            uneven.append(even);
        }
    }
}
