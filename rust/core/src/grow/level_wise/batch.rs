//! Turns the parts' replies, which are large, into the little that the frontier needs: bounds, refines, and
//! grows gathered subtrees.

use serde::{Deserialize, Serialize};

use super::census::Census;
use super::piece::Piece;
use super::report::{Question, Reply};
use super::{Recipe, Report};
use crate::data::{Binning, Bins};
use crate::grow::Weighing;
use crate::grow::step::Growth;
use crate::impurity::{COUNT, Size};
use crate::split::binned::{Histogram, Prospect, Shortlist};
use crate::split::{Candidate, Terms};
use crate::tree::Builder;
use crate::{Error, Result, Run};

/// A question about one node.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Job {
    pub node: usize,
    pub depth: usize,
    pub question: Question,
    /// What the picked rows are for.
    pub piece: Option<Piece>,
    /// About how large the reply of all parts together is.
    pub bytes: usize,
}

/// Questions whose replies meet on one machine.
#[derive(Debug, Serialize, Deserialize)]
pub struct Batch {
    pub(super) recipe: Recipe,
    pub(super) jobs: Vec<Job>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Outcome {
    Mixed(Vec<Binning>),
    /// Also what comes of a tally that was needless, or not precise.
    Weighed(Census),
    /// The tests that could win, and the columns that must be refined to find the rest.
    Bounded(Census, Vec<Candidate>, Vec<Piece>),
    Refined(Vec<Candidate>),
    Sides([f64; 2]),
    Grown(Builder),
}

/// What was learned of the nodes of one batch.
#[derive(Debug, Serialize, Deserialize)]
pub struct Conclusion(pub(super) Vec<(usize, Outcome)>);

impl Batch {
    /// Concludes from the reports of all the parts, or from sums of them.
    pub fn conclude(&self, reports: &[&Report], run: &Run) -> Result<Conclusion> {
        self.recipe.judge(run, |growth| {
            let bins = &Bins::new(growth.table, self.recipe.binnings.clone(), run)?;
            let settle = |(at, job): (usize, &Job)| {
                Ok((job.node, self.settle(job, Reply::sum(reports, at), growth, bins)?))
            };
            self.jobs.iter().enumerate().map(settle).collect::<Result<_>>().map(Conclusion)
        })
    }

    fn settle(&self, job: &Job, reply: Reply, growth: &Growth<'_>, bins: &Bins) -> Result<Outcome> {
        Ok(match (reply, &job.piece) {
            (Reply::Mixed(binnings), _) => Outcome::Mixed(binnings),
            (Reply::Weighed(census), _) => Outcome::Weighed(census),
            (Reply::Tallied(census, histogram), _) => {
                let is_centred = matches!(job.question, Question::Tally { is_centred: true, .. });
                let total = histogram.total(bins);
                if is_leaf(&census, job.depth, growth) || !(is_centred || histogram.is_precise(&total, false))
                {
                    return Ok(Outcome::Weighed(census));
                }
                bound(census, &histogram, total, growth, bins)?
            }
            (Reply::Picked(mut picked), Some(piece)) => {
                let mut weighing = Weighing::new(growth.plan);
                weighing.of_tally(&piece.formula, piece.total.clone());
                let binning = &bins.binnings[piece.column as usize];
                Outcome::Refined(piece.refine(&terms(growth, &weighing), binning, picked.pop()))
            }
            (Reply::Sides(weights), _) => Outcome::Sides(weights),
            (Reply::Gathered(parcel), _) => {
                Outcome::Grown(parcel.grow(&self.recipe, job.depth, growth.run)?)
            }
            _ => return Err(Error::Invalid("the table's rows changed from one pass to the next".into())),
        })
    }
}

/// The stopping rules that need no search.
pub(super) fn is_leaf(census: &Census, depth: usize, growth: &Growth<'_>) -> bool {
    growth.plan.settings.limits.max_depth == Some(depth)
        || census.is_pure
        || growth.is_too_small(Size::of(&census.total))
        || growth.is_pure_enough(&census.weighing(growth.plan))
}

/// The terms at a node, which no monotonic constraint or random draw touches.
pub(super) fn terms<'a>(growth: &'a Growth<'_>, weighing: &'a Weighing) -> Terms<'a> {
    growth.terms(weighing, (f64::NEG_INFINITY, f64::INFINITY), 0)
}

fn bound(
    census: Census,
    histogram: &Histogram,
    total: Vec<f64>,
    growth: &Growth<'_>,
    bins: &Bins,
) -> Result<Outcome> {
    let mut weighing = Weighing::new(growth.plan);
    weighing.of_tally(&histogram.formula, total);
    let terms = &terms(growth, &weighing);
    let (mut records, mut pieces) = (Vec::new(), Vec::new());
    for (column, prospect) in Shortlist::new(terms, bins, histogram, &growth.plan.columns)?.entries {
        let marks = match prospect {
            Prospect::Searched(contest) => {
                records.extend(contest.into_records());
                continue;
            }
            Prospect::Bins(marks) => marks,
        };
        let (binning, (tallies, gaps)) =
            (&bins.binnings[column as usize], histogram.column(bins, column as usize));
        let piece = Piece {
            column,
            marks,
            tallies: tallies.to_vec(),
            gaps: gaps.to_vec(),
            total: weighing.total.clone(),
            formula: histogram.formula.clone(),
            rows_per_count: census.rows as f64 / census.total[COUNT],
        };
        if piece.wanted(binning).contains(&true) {
            pieces.push(piece);
        } else {
            records.extend(piece.refine(terms, binning, None));
        }
    }
    Ok(Outcome::Bounded(census, records, pieces))
}
