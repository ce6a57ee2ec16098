//! Tests on a categorical column: a branch per value, one value against the rest, or any subset.

use std::ops::Range;

use super::random_cut::begin_test;
use super::sweep::{Gaps, Sides, Sweep};
use super::variance::Variance;
use super::{Candidate, Contest, Cut, GapSide, Judging, Terms};
use crate::TOLERANCE;
use crate::data::{Entry, Kind, Sorter};
use crate::impurity::{COUNT, SUMS, Sample, Size, WEIGHT, specialised, xlogx};
use crate::settings::{Missing, Splitter};
use crate::tree::{CategoryMap, Grouping};

/// Up to this many values at a node, every subset is tried.
const EXHAUSTIVE: usize = 12;
/// With up to this many rows a value, the ends of runs cost more to mispredict than the rows do to tally.
const SHORT_RUN: usize = 12;

/// The values present at a node, in order of code, each with its tally.
#[derive(Debug, Default)]
pub struct Groups {
    codes: Vec<u32>,
    tallies: Vec<f64>,
    width: usize,
    /// Where each value's rows end in the sorted list, if there is one.
    ends: Vec<usize>,
    /// For each size, the tally of the last subset tried.
    lefts: Vec<f64>,
    /// Pairs of a key and a group, sorted.
    order: Vec<(f64, u32)>,
    keys: Vec<f64>,
    sorted: Vec<Entry>,
    sorter: Sorter,
}

/// The gain of a branch for each code and one for the gaps, which no test of the column exceeds.
#[inline]
pub fn many_way_ceiling(terms: &Terms<'_>, bins: &[f64], gaps: &[f64]) -> f64 {
    let formula = terms.formula;
    specialised!(formula.shape, shape => {
        let (mut scores, mut held) = (0.0, 0);
        let mut take = |tally: &[f64]| {
            // An empty bin scores nothing, and asking costs more than scoring unless scores are dear.
            if Variance::serves(shape) || tally[COUNT] > 0.0 {
                scores += formula.score_as(shape, tally);
            }
            held += u32::from(tally[COUNT] > 0.0);
        };
        bins.chunks_exact(shape.width).for_each(&mut take);
        take(gaps);
        if held > 1 { scores - (shape.loss(terms.total) - terms.mass) } else { f64::NEG_INFINITY }
    })
}

impl Groups {
    fn clear(&mut self, width: usize) {
        self.codes.clear();
        self.tallies.clear();
        self.ends.clear();
        self.width = width;
    }

    /// Searches a column from the tally of each code, and that of the gaps.
    pub fn search_bins(
        &mut self,
        terms: &Terms<'_>,
        column: u32,
        (bins, gaps): (&[f64], &[f64]),
        sides: &mut Sides,
        contest: &mut Contest,
    ) {
        self.clear(gaps.len());
        for (tally, code) in bins.chunks_exact(gaps.len()).zip(0..).filter(|(tally, _)| tally[COUNT] > 0.0) {
            self.codes.push(code);
            self.tallies.extend_from_slice(tally);
        }
        self.search(&[], &mut Sweep::new(terms, column, Gaps::Tally(gaps), sides), contest);
        contest.close_column(terms);
    }

    /// From known rows sorted by code.
    pub fn load_rows(&mut self, rows: &[Entry], sample: &Sample) {
        self.clear(sample.formula.shape.width);
        if Variance::serves(sample.formula.shape) && self.load_short_runs(rows, sample) {
            return;
        }
        for run in rows.chunk_by(|a, b| a.rank == b.rank) {
            let start = self.tallies.len();
            self.tallies.resize(start + self.width, 0.0);
            sample.add_entries(run, &mut self.tallies[start..]);
            self.ends.push(self.ends.last().unwrap_or(&0) + run.len());
            self.codes.push(run[0].rank);
        }
    }

    /// The same without a branch, for four slots. Returns false unless runs are short enough to need that.
    fn load_short_runs(&mut self, rows: &[Entry], sample: &Sample) -> bool {
        let count = 1 + rows.windows(2).filter(|pair| pair[0].rank != pair[1].rank).count();
        if rows.is_empty() || rows.len() > SHORT_RUN * count {
            return false;
        }
        self.codes.resize(count, 0);
        self.tallies.resize(4 * count, 0.0);
        let (tallies, has_classes) =
            (self.tallies.as_chunks_mut::<4>().0, sample.formula.shape.has_classes());
        let (mut group, mut before, mut sums) = (0, rows[0].rank, [0.0; 4]);
        for &Entry { row, rank } in rows {
            let goes_on = rank == std::mem::replace(&mut before, rank);
            let own = if has_classes {
                sample.two_class_tally(row as usize)
            } else {
                sample.value_tally(row as usize)
            };
            let kept = u64::from(goes_on).wrapping_neg();
            sums = std::array::from_fn(|slot| f64::from_bits(f64::to_bits(sums[slot]) & kept) + own[slot]);
            group += usize::from(!goes_on);
            (tallies[group], self.codes[group]) = (sums, rank);
        }
        true
    }

    fn tallies(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.tallies.chunks_exact(self.width)
    }

    #[inline]
    fn move_left(&self, group: usize, rows: &[Entry], sweep: &mut Sweep<'_>) {
        let span = || -> Option<Range<usize>> {
            Some(group.checked_sub(1).map_or(0, |g| self.ends[g])..*self.ends.get(group)?)
        };
        let rows = if sweep.is_plain() { &[] } else { &rows[span().unwrap_or(0..0)] };
        sweep.add_group(&self.tallies[group * self.width..][..self.width], rows);
    }

    fn test(&self, grouping: Grouping, branch_of: impl Fn(usize) -> Option<u32>) -> Cut {
        let pairs =
            self.codes.iter().enumerate().filter_map(|(group, &code)| Some((code, branch_of(group)?)));
        Cut::Categories(Box::new(CategoryMap { grouping, branches: pairs.collect() }))
    }

    /// Offers the column's tests. `rows` are those given to [`Groups::load_rows`], if any.
    pub fn search(&mut self, rows: &[Entry], sweep: &mut Sweep<'_>, contest: &mut Contest) {
        let rules = sweep.terms.rules;
        match rules.grouping {
            _ if self.codes.is_empty() => {}
            Grouping::PerValue => self.per_value(sweep, contest),
            _ if rules.splitter == Splitter::Random => self.at_random(rows, sweep, contest),
            _ if self.codes.len() == 1 => sweep.each_pass(contest, |_, _| {}),
            _ if self.cannot_win(sweep, contest) => {}
            Grouping::OneVsRest => {
                sweep.each_pass(contest, |sweep, contest| self.one_vs_rest(rows, sweep, contest))
            }
            _ if rules.one_order_suffices => {
                let terms = sweep.terms;
                let second_class = terms.total.iter().rposition(|&weight| weight > 0.0);
                self.sort_by_slot(
                    second_class.filter(|_| terms.formula.shape.has_classes()).unwrap_or(SUMS),
                    sweep,
                );
                sweep.each_pass(contest, |sweep, contest| self.prefixes(rows, sweep, contest));
            }
            _ if self.codes.len() <= EXHAUSTIVE => {
                sweep.each_pass(contest, |sweep, contest| self.every_subset(rows, sweep, contest));
            }
            _ => sweep.each_pass(contest, |sweep, contest| {
                let (terms, shape) = (sweep.terms, sweep.terms.formula.shape);
                let end = if shape.has_classes() { shape.width } else { SUMS + shape.outputs };
                let is_present = |&slot: &usize| !shape.has_classes() || terms.total[slot] > 0.0;
                for slot in (SUMS..end).filter(is_present).take_while(|_| terms.run.check().is_ok()) {
                    self.sort_by_slot(slot, sweep);
                    self.prefixes(rows, sweep, contest);
                }
            }),
        }
    }

    fn many_way_gain(&self, sweep: &Sweep<'_>) -> f64 {
        let formula = sweep.terms.formula;
        sweep.base
            + specialised!(formula.shape, shape => {
                self.tallies.chunks_exact(shape.width).map(|tally| formula.score_as(shape, tally)).sum::<f64>()
            })
    }

    /// No two-way test gains more than a branch per value would.
    fn cannot_win(&self, sweep: &Sweep<'_>, contest: &Contest) -> bool {
        let gaps = if sweep.side == GapSide::Right { sweep.terms.formula.score(sweep.gaps) } else { 0.0 };
        sweep.is_plain() && self.many_way_gain(sweep) + gaps < contest.bar - sweep.terms.tolerance()
    }

    fn per_value(&self, sweep: &Sweep<'_>, contest: &mut Contest) {
        let terms = sweep.terms;
        let gap_branch =
            (terms.rules.missing == Missing::Branch && sweep.side == GapSide::Apart).then_some(sweep.gaps);
        if self.tallies().chain(gap_branch).filter(|tally| Size::of(tally).reaches(sweep.least)).count() < 2 {
            return;
        }
        let gain = self.many_way_gain(sweep);
        if terms.rules.judging != Judging::Overall {
            contest.notes.gap_weight = sweep.gaps[WEIGHT];
            contest.notes.branch_terms =
                self.tallies().map(|tally| xlogx(tally[WEIGHT], terms.formula.tiny)).sum();
        } else if gain <= contest.bar {
            return;
        }
        let cut = self.test(Grouping::PerValue, |group| Some(group as u32));
        let (column, side, left_weight) = (sweep.column, sweep.side, self.tallies[WEIGHT]);
        contest.offer_sole(Candidate { column, cut, side, gain, left_weight });
    }

    fn one_vs_rest(&self, rows: &[Entry], sweep: &mut Sweep<'_>, contest: &mut Contest) {
        for group in (0..self.codes.len()).take_while(|_| sweep.terms.run.check().is_ok()) {
            sweep.restart(sweep.side == GapSide::Left);
            self.move_left(group, rows, sweep);
            sweep.offer(contest, Cut::After(group as u32));
        }
        contest.spell_out(sweep.column, |record, alone| {
            record.cut = self.test(Grouping::OneVsRest, |group| (group == alone).then_some(0));
        });
    }

    fn every_subset(&mut self, rows: &[Entry], sweep: &mut Sweep<'_>, contest: &mut Contest) {
        let is_left = |mask: usize, group: usize| (mask << 1 | 1) >> group & 1 == 1;
        let width = self.width;
        self.lefts.resize(self.codes.len() * width, 0.0);
        for mask in
            (0..(1usize << (self.codes.len() - 1)) - 1).take_while(|_| sweep.terms.run.check().is_ok())
        {
            let size = mask.count_ones() as usize;
            if mask > 0 && sweep.is_plain() {
                // The last subset that was one smaller is this one without its lowest bit.
                sweep.left.copy_from_slice(&self.lefts[(size - 1) * width..][..width]);
                self.move_left(mask.trailing_zeros() as usize + 1, rows, sweep);
            } else {
                sweep.restart(sweep.side == GapSide::Left);
                (0..self.codes.len())
                    .filter(|&group| is_left(mask, group))
                    .for_each(|g| self.move_left(g, rows, sweep));
            }
            self.lefts[size * width..][..width].copy_from_slice(sweep.left);
            sweep.offer(contest, Cut::After(mask as u32));
        }
        contest.spell_out(sweep.column, |record, mask| {
            record.cut = self.test(Grouping::Subset, |group| Some(u32::from(!is_left(mask, group))));
        });
    }

    /// Orders the values by a class's share or an output's mean. Those that tie on paper go by code.
    fn sort_by_slot(&mut self, slot: usize, sweep: &Sweep<'_>) {
        let terms = sweep.terms;
        let keys = self.tallies.chunks_exact(self.width).map(|tally| tally[slot] / tally[WEIGHT]);
        self.order.clear();
        if self.codes.len() < Sorter::FEW {
            self.order.extend(keys.zip(0..));
            self.order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        } else {
            self.keys.clear();
            self.keys.extend(keys);
            self.sorted.resize(self.keys.len(), Entry::default());
            self.sorter.sort(&self.keys, Kind::Ordered, &mut self.sorted);
            self.order.extend(self.sorted.iter().map(|entry| (self.keys[entry.row as usize], entry.row)));
        }
        let scale = match (terms.formula.shape.has_classes(), terms.rules.one_order_suffices) {
            (true, _) => 1.0,
            (false, true) => (terms.mass / terms.total[WEIGHT]).sqrt(),
            (false, false) => self.order[self.order.len() - 1].0 - self.order[0].0,
        };
        for tied in self.order.chunk_by_mut(|a, b| b.0 - a.0 <= TOLERANCE * scale) {
            tied.sort_unstable_by_key(|pair| pair.1);
        }
    }

    /// A test's left side holds the first value, so until the prefix takes that in, it is the right side.
    fn prefixes(&self, rows: &[Entry], sweep: &mut Sweep<'_>, contest: &mut Contest) {
        let first = self.order.iter().position(|pair| pair.1 == 0).unwrap_or_default();
        let last = self.order.len() - 1;
        let turn = if matches!(sweep.side, GapSide::Left | GapSide::Right) { first.min(last) } else { last };
        for (cuts, gaps_left) in [(0..turn, GapSide::Right), (turn..last, GapSide::Left)] {
            if cuts.is_empty() {
                continue;
            }
            sweep.restart(sweep.side == gaps_left);
            self.order[..cuts.start].iter().for_each(|pair| self.move_left(pair.1 as usize, rows, sweep));
            if sweep.is_plain() {
                let groups =
                    self.order[cuts.clone()].iter().map(|pair| &self.tallies[pair.1 as usize * self.width..]);
                sweep.offer_after_each(groups, cuts.start, contest);
                continue;
            }
            for at in cuts {
                self.move_left(self.order[at].1 as usize, rows, sweep);
                sweep.offer(contest, Cut::After(at as u32));
            }
        }
        contest.spell_out(sweep.column, |record, last| {
            let mut branches = vec![u32::from(last >= first); self.order.len()];
            self.order[..=last].iter().for_each(|pair| branches[pair.1 as usize] ^= 1);
            record.cut = self.test(Grouping::Subset, |group| Some(branches[group]));
            if last < first {
                record.left_weight = sweep.whole[WEIGHT] - record.left_weight;
            }
        });
    }

    fn at_random(&self, rows: &[Entry], sweep: &mut Sweep<'_>, contest: &mut Contest) {
        let (count, grouping) = (self.codes.len(), sweep.terms.rules.grouping);
        let Some(mut random) = begin_test(sweep, count > 1, contest) else { return };
        let mut branches: Vec<u32> = (0..count)
            .map(|_| if grouping == Grouping::Subset { random.below(2) as u32 } else { 1 })
            .collect();
        if grouping == Grouping::Subset {
            (branches[0], branches[1 + random.below(count - 1)]) = (0, 1);
        } else {
            branches[random.below(count)] = 0;
        }
        (0..count).filter(|&group| branches[group] == 0).for_each(|group| self.move_left(group, rows, sweep));
        let listed = |group: usize| {
            Some(branches[group]).filter(|&branch| grouping == Grouping::Subset || branch == 0)
        };
        sweep.offer(contest, self.test(grouping, listed));
    }
}
