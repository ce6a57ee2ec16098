//! The tie rule: the winner is the first test whose gain is within the tolerance of the best.
//!
//! A column's tests are offered in order, so the winner beats everything before it. Only such records are kept,
//! and only while they stay within the tolerance of the best. The columns may come in any order.

use serde::{Deserialize, Serialize};

use std::collections::VecDeque;

use super::{Judging, Terms};
use crate::J48_TOLERANCE;
use crate::impurity::{WEIGHT, xlogx};
use crate::tree::CategoryMap;

/// Gains within this share of the tolerance differ by rounding alone, so the later need not be entered.
const ROUNDING: f64 = 1e-3;

/// Where a test sends the node's rows whose value is missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum GapSide {
    /// There are none.
    Unmet,
    Left,
    Right,
    /// The missing-value strategy deals with them, outside the two sides.
    Apart,
}

/// Which test of a column is meant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Cut {
    /// After this position of the sequence being scanned.
    After(u32),
    /// Between these neighbouring values.
    Between(f64, f64),
    /// At this threshold.
    At(f64),
    /// Missing or not.
    Known,
    Categories(Box<CategoryMap>),
}

/// A test and its merit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub column: u32,
    pub cut: Cut,
    pub side: GapSide,
    /// The mass that it removes.
    pub gain: f64,
    /// The weight of its first branch.
    pub left_weight: f64,
}

/// A column's best test, with what C4.5 asks of it.
#[derive(Debug, Clone)]
pub struct Finding {
    pub candidate: Candidate,
    /// How many cuts were allowed.
    pub cuts: usize,
    /// The entropy of the branch weights, gaps being one more branch, times the node's weight.
    pub split_information: f64,
}

/// What a column's search notes for its [`Finding`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Notes {
    pub cuts: usize,
    pub gap_weight: f64,
    /// Σ w·log₂w over the known branches of a many-way test.
    pub branch_terms: f64,
}

/// The tests still in the running.
#[derive(Debug, Default)]
pub struct Contest {
    /// What a gain must exceed to be worth offering.
    pub bar: f64,
    /// How far a gain must exceed the record: J48's rule.
    margin: f64,
    tolerance: f64,
    records: VecDeque<Candidate>,
    pub notes: Notes,
    /// One per column that has a test, unless judging is overall.
    pub findings: Vec<Finding>,
}

impl Contest {
    pub fn new(terms: &Terms<'_>) -> Self {
        let mut contest = Self::default();
        contest.reset(terms);
        contest
    }

    #[inline]
    pub fn reset(&mut self, terms: &Terms<'_>) {
        (self.margin, self.tolerance) = match terms.rules.judging {
            Judging::J48 { .. } => (J48_TOLERANCE * terms.total[WEIGHT], 0.0),
            _ => (0.0, terms.tolerance()),
        };
        self.findings.clear();
        self.start_afresh();
    }

    #[inline]
    fn start_afresh(&mut self) {
        if !self.records.is_empty() {
            self.records.clear();
        }
        self.notes = Notes::default();
        self.bar = if self.margin > 0.0 { self.margin } else { f64::NEG_INFINITY };
    }

    /// The best gain so far.
    #[inline]
    pub fn best(&self) -> f64 {
        self.records.back().map_or(f64::NEG_INFINITY, |record| record.gain)
    }

    /// Turns to a column, and says whether its tests could matter if none gains more than `ceiling`.
    #[inline]
    pub fn admits(&mut self, column: u32, ceiling: f64) -> bool {
        let earlier = self.records.iter().rev().find(|record| record.column <= column);
        self.bar = earlier.map_or((self.best() - self.tolerance).next_down(), |record| record.gain);
        // A ceiling has its rounding errors. They may hide a tie with a later test, which this one would win.
        ceiling > self.bar + self.tolerance * if earlier.is_some() { ROUNDING } else { -0.25 }
    }

    /// Turns to a column that follows all those entered. Only its gains above `floor` are of interest.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub fn move_on(&mut self, floor: f64) {
        let tie = self.best() + self.tolerance * ROUNDING;
        self.bar = if tie > floor { tie } else { floor };
    }

    /// Has `search` offer the tests of those rising columns that their `ceilings` leave a chance. The most
    /// promising goes first, since it mostly settles the matter.
    #[inline]
    pub fn sift(
        &mut self,
        ceilings: &[f64],
        column_of: impl Fn(usize) -> u32,
        mut search: impl FnMut(usize, &mut Self),
    ) {
        let highest = greatest(ceilings);
        let near = (highest - 2.0 * self.tolerance).max(f64::MIN);
        let Some(top) = ceilings.iter().position(|&ceiling| ceiling >= near) else { return };
        if self.admits(column_of(top), ceilings[top]) {
            search(top, self);
        }
        if self.is_decided(highest) && self.records[0].column <= column_of(top) {
            return;
        }
        let mut floor = self.best() - 2.0 * self.tolerance;
        for (at, &ceiling) in ceilings.iter().enumerate() {
            if ceiling >= floor && at != top && self.admits(column_of(at), ceiling) {
                search(at, self);
                floor = self.best() - 2.0 * self.tolerance;
            }
        }
    }

    /// Enters a test whose gain exceeds the bar.
    #[inline]
    pub fn enter(&mut self, candidate: Candidate) {
        let floor = candidate.gain - self.tolerance;
        self.bar = candidate.gain + self.margin;
        match self.records.len() {
            0 => self.records.push_back(candidate),
            1 if self.records[0].gain < floor => self.records[0] = candidate,
            _ => self.enter_among_ties(candidate, floor),
        }
    }

    fn enter_among_ties(&mut self, candidate: Candidate, floor: f64) {
        while self.records.front().is_some_and(|record| record.gain < floor) {
            self.records.pop_front();
        }
        let at = self.records.partition_point(|record| record.column <= candidate.column);
        while self.records.get(at).is_some_and(|later| later.gain <= candidate.gain) {
            self.records.remove(at);
        }
        self.records.insert(at, candidate);
    }

    /// Enters a test if its gain exceeds the bar.
    #[inline]
    pub fn offer(&mut self, candidate: Candidate) {
        if candidate.gain > self.bar {
            self.enter(candidate);
        }
    }

    /// Offers a column's only test, which J48 lets stand even without gain.
    pub fn offer_sole(&mut self, candidate: Candidate) {
        if self.margin > 0.0 { self.enter(candidate) } else { self.offer(candidate) }
    }

    /// Lets the scan just ended turn the positions that it entered into tests.
    pub fn spell_out(&mut self, column: u32, mut describe: impl FnMut(&mut Candidate, usize)) {
        for record in self.records.iter_mut().filter(|record| record.column == column) {
            if let Cut::After(position) = record.cut {
                describe(record, position as usize);
            }
        }
    }

    /// Ends a column. Unless judging is overall, its best test becomes a finding and the next starts afresh.
    #[inline]
    pub fn close_column(&mut self, terms: &Terms<'_>) {
        if terms.rules.judging == Judging::Overall {
            return;
        }
        if let Some(candidate) = self.take_winner() {
            let Notes { cuts, gap_weight, branch_terms } = self.notes;
            let (weight, term) = (terms.total[WEIGHT], |weight| xlogx(weight, terms.formula.tiny));
            let known_terms = match candidate.cut {
                Cut::Categories(_) => branch_terms,
                _ => term(candidate.left_weight) + term(weight - gap_weight - candidate.left_weight),
            };
            let split_information = term(weight) - known_terms - term(gap_weight);
            self.findings.push(Finding { candidate, cuts, split_information });
        }
        self.start_afresh();
    }

    /// Takes in the contest of other columns.
    pub fn merge(&mut self, other: Self) {
        for record in other.records {
            self.admits(record.column, f64::INFINITY);
            self.offer(record);
        }
        self.findings.extend(other.findings);
    }

    /// Whether nothing could displace the leader, given that no gain exceeds `highest`.
    #[inline]
    pub fn is_decided(&self, highest: f64) -> bool {
        self.records.front().is_some_and(|leader| leader.gain >= highest - self.tolerance / 2.0)
    }

    /// The tests still in the running, in order.
    pub fn into_records(self) -> Vec<Candidate> {
        self.records.into()
    }

    /// Whether any test has been entered.
    pub fn has_test(&self) -> bool {
        !self.records.is_empty() || !self.findings.is_empty()
    }

    #[inline]
    pub fn take_winner(&mut self) -> Option<Candidate> {
        let winner = self.records.pop_front();
        while self.records.pop_back().is_some() {}
        winner
    }
}

/// The greatest of some numbers, in four strands so that no comparison waits for the one before.
#[inline]
fn greatest(numbers: &[f64]) -> f64 {
    let higher = |a: f64, b: f64| if b > a { b } else { a };
    let (fours, rest) = numbers.as_chunks::<4>();
    let strands = fours
        .iter()
        .fold([f64::NEG_INFINITY; 4], |best, four| std::array::from_fn(|at| higher(best[at], four[at])));
    rest.iter().copied().fold(higher(higher(strands[0], strands[2]), higher(strands[1], strands[3])), higher)
}

impl Finding {
    /// Gain over split information.
    pub fn gain_ratio(&self) -> f64 {
        if self.split_information > 0.0 { self.candidate.gain / self.split_information } else { 0.0 }
    }
}
