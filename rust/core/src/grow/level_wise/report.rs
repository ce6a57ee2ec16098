//! The questions that a part is asked about a node, and its replies, which add up over the parts.

use serde::{Deserialize, Serialize};

use super::census::Census;
use super::parcel::Parcel;
use crate::data::Binning;
use crate::impurity::{Formula, add};
use crate::split::binned::{Histogram, Picked};
use crate::tree::Split;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Question {
    /// Which bins hold different values?
    Mixed,
    Weigh,
    /// Weigh, and tally per bin. Unless `is_centred`, the formula is the parent's, and may prove too coarse.
    Tally {
        formula: Formula,
        is_centred: bool,
    },
    /// The rows in some bins of a column.
    Pick {
        formula: Formula,
        wanted: (u32, Vec<bool>),
    },
    /// The known weight on each side of a split, by which its gaps are to be divided.
    Sides(Split),
    Gather,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub enum Reply {
    /// None of the node's rows is here.
    #[default]
    Nothing,
    Mixed(Vec<Binning>),
    Weighed(Census),
    Tallied(Census, Histogram),
    Picked(Vec<Picked>),
    Sides([f64; 2]),
    Gathered(Parcel),
}

impl Reply {
    /// The reply of all these parts together, to the question at one place in their batch.
    pub fn sum(reports: &[&Report], at: usize) -> Self {
        let mut sum = Self::Nothing;
        for reply in reports.iter().filter_map(|report| report.0.get(at)) {
            match (&mut sum, reply) {
                (Self::Nothing, reply) => sum = reply.clone(),
                (Self::Mixed(own), Self::Mixed(other)) => {
                    for (own, other) in own.iter_mut().zip(other) {
                        own.mix((0..other.known()).map(|bin| other.is_mixed(bin)));
                    }
                }
                (Self::Weighed(own), Self::Weighed(other)) => own.add(other.clone()),
                (Self::Tallied(census, histogram), Self::Tallied(other, tallies)) => {
                    census.add(other.clone());
                    histogram.add(tallies);
                }
                (Self::Picked(own), Self::Picked(other)) => {
                    *own = Picked::join(std::mem::take(own), other.clone())
                }
                (Self::Sides(own), Self::Sides(other)) => add(own, other),
                (Self::Gathered(own), Self::Gathered(other)) => own.append(other),
                (_, reply) => {
                    debug_assert!(matches!(reply, Self::Nothing), "replies to one question are alike")
                }
            }
        }
        sum
    }
}

/// Some parts' replies to one batch of questions. The default is that of a part with no rows.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report(pub(super) Vec<Reply>);

impl Report {
    /// Adds up reports on the same batch, in the order given.
    pub fn sum(reports: &[&Self]) -> Self {
        let questions = reports.iter().map(|report| report.0.len()).max().unwrap_or(0);
        Self((0..questions).map(|at| Reply::sum(reports, at)).collect())
    }
}
