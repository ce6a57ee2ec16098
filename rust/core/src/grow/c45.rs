//! C4.5: of each column's best test by gain, the one with the best gain ratio.

use std::sync::OnceLock;

use super::policy::{Ballot, Policy};
use super::{Algorithm, id3};
use crate::data::{Kind, Table, sorted_known};
use crate::impurity::{SUMS, WEIGHT};
use crate::split::{Candidate, Contest, Finding, Judging, Terms};
use crate::{J48_TOLERANCE, TOLERANCE};

pub fn policy(variant: Algorithm, classes: Option<usize>) -> Policy {
    let policy =
        Policy { name: "C4.5", judging: Judging::PerColumn, weights_are_counts: true, ..id3::policy() };
    match variant {
        Algorithm::J48 => {
            Policy { judging: Judging::J48 { classes: classes.unwrap_or(1) as f64 }, choose: j48, ..policy }
        }
        Algorithm::Textbook => Policy { choose: textbook, ..policy },
        _ => Policy { choose: gain_ratio, ..policy },
    }
}

/// The first test with some gain, of at least `least_gain`, whose ratio ties with the best; and that ratio.
fn best_ratio(findings: &[Finding], terms: &Terms<'_>, least_gain: f64) -> Option<(Candidate, f64)> {
    let is_eligible = |gain: f64| gain > terms.tolerance() && gain >= least_gain - terms.tolerance();
    let mut ratios = findings.iter().filter(|f| is_eligible(f.candidate.gain)).map(|f| (f, f.gain_ratio()));
    let best = ratios.clone().fold(0.0, |best, (_, ratio)| ratio.max(best));
    ratios
        .find(|(_, ratio)| *ratio >= best - TOLERANCE)
        .map(|(finding, ratio)| (finding.candidate.clone(), ratio))
}

fn gain_ratio(contest: &mut Contest, terms: &Terms<'_>, ballot: &Ballot<'_>) -> Option<Candidate> {
    let (winner, ratio) = best_ratio(&contest.findings, terms, 0.0)?;
    (ratio >= ballot.settings.limits.min_gain - TOLERANCE).then_some(winner)
}

fn textbook(contest: &mut Contest, terms: &Terms<'_>, ballot: &Ballot<'_>) -> Option<Candidate> {
    let average =
        contest.findings.iter().map(|f| f.candidate.gain).sum::<f64>() / contest.findings.len() as f64;
    let (winner, _) = best_ratio(&contest.findings, terms, average)?;
    ballot.is_enough(&winner, terms).then_some(winner)
}

fn j48(contest: &mut Contest, terms: &Terms<'_>, ballot: &Ballot<'_>) -> Option<Candidate> {
    let (weight, kinds) = (terms.total[WEIGHT], &terms.rules.kinds);
    if weight - terms.total[SUMS..].iter().copied().fold(0.0, f64::max) < J48_TOLERANCE {
        return None;
    }
    // A threshold pays for having been chosen among many: the minimum description length correction.
    contest.findings.retain_mut(|Finding { candidate, cuts, .. }| {
        if candidate.gain < J48_TOLERANCE {
            candidate.gain = 0.0;
        }
        let is_threshold = kinds[candidate.column as usize] == Kind::Ordered && *cuts > 0;
        if is_threshold {
            candidate.gain -= (*cuts as f64).log2();
        }
        !is_threshold || candidate.gain / weight >= J48_TOLERANCE
    });

    let counts_all = ballot.many_valued.len() == kinds.len();
    let is_averaged = |column: &u32| counts_all || ballot.many_valued.binary_search(column).is_err();
    let averaged = contest.findings.iter().filter(|finding| is_averaged(&finding.candidate.column));
    let (sum, count) =
        averaged.fold((0.0, 0), |(sum, count), f| (sum + f.candidate.gain / weight, count + 1));
    let average = (count > 0).then(|| sum / f64::from(count))?;

    let (mut holder, mut best) = (None, 0.0);
    for finding in contest.findings.iter().filter(|f| f.candidate.gain / weight >= average - 0.001) {
        if finding.split_information >= J48_TOLERANCE && finding.gain_ratio() - best > J48_TOLERANCE {
            (holder, best) = (Some(&finding.candidate), finding.gain_ratio());
        }
    }
    holder.filter(|winner| ballot.is_enough(winner, terms)).cloned()
}

/// What J48 asks of the whole training set, whichever node it is at.
#[derive(Debug)]
pub struct TrainingSet<'a> {
    table: &'a Table<'a>,
    ids: Vec<u32>,
    /// Each column's distinct values, sorted when first needed.
    values: Vec<OnceLock<Vec<f64>>>,
    /// The categorical columns with at least 0.3 values per row, which stay out of the average gain.
    pub many_valued: Vec<u32>,
}

impl<'a> TrainingSet<'a> {
    pub fn new(table: &'a Table<'a>, ids: &[u32], weight: f64) -> Self {
        let values = table.columns().iter().map(|_| OnceLock::new()).collect();
        let mut set = Self { table, ids: ids.to_vec(), values, many_valued: Vec::new() };
        let are_many = |values: usize| 0.3 * weight - (values as f64) < J48_TOLERANCE;
        let is_many_valued = |&column: &u32| {
            matches!(table.kinds()[column as usize], Kind::Categorical(count) if are_many(count as usize))
                && are_many(set.values(column).len())
        };
        set.many_valued = (0..table.columns().len() as u32).filter(is_many_valued).collect();
        set
    }

    fn values(&self, column: u32) -> &[f64] {
        self.values[column as usize].get_or_init(|| {
            let mut values = Vec::new();
            self.table.gather(column as usize, &self.ids, &mut values);
            let mut sorted = sorted_known(&values);
            sorted.dedup();
            sorted.shrink_to_fit();
            sorted
        })
    }

    /// The largest training value up to the midpoint.
    pub fn threshold(&self, column: u32, low: f64, high: f64) -> f64 {
        let middle = Some((low + high) / 2.0).filter(|middle| (low..high).contains(middle)).unwrap_or(low);
        let values = self.values(column);
        values[values.partition_point(|&value| value <= middle) - 1] + 0.0
    }
}
