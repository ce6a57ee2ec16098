//! Running statistics of a set of rows, and their impurity.
//!
//! The search works in *mass*: impurity times weight, summed over the outputs. A split's gain is the mass
//! that it removes.

mod medians;
mod sample;
mod tally;
mod xlogx;

use serde::{Deserialize, Serialize};

pub(crate) use medians::{MedianSweep, Ranking};
pub(crate) use sample::{Answers, FAINT_WEIGHT, Sample};
pub(crate) use tally::{COUNT, Formula, SUMS, Shape, Size, WEIGHT, add, specialised};
pub(crate) use xlogx::{LogTable, xlogx};

/// How the impurity of a set of rows is measured. With several outputs it is their mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    /// The chance that two rows differ in class.
    Gini,
    /// In bits.
    Entropy,
    /// The variance.
    SquaredError,
    /// The mean distance from the median.
    AbsoluteError,
    /// Half the Poisson deviance.
    Poisson,
}

/// One output's impurity from its class weights: entropy if that is the criterion, else Gini.
pub fn of_classes(criterion: Criterion, weights: impl Iterator<Item = f64> + Clone) -> f64 {
    let total: f64 = weights.clone().sum();
    let shares = weights.filter(|&weight| weight > 0.0).map(|weight| (weight / total, weight));
    match criterion {
        Criterion::Entropy => shares.fold(0.0, |sum, (share, _)| sum - share * share.log2()),
        _ => shares.fold(0.0, |sum, (share, weight)| sum + share * ((total - weight) / total)),
    }
}
