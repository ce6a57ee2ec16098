//! The loss of one row that is given a node's answer.

use serde::{Deserialize, Serialize};

use super::classes::ClassTally;
use crate::Result;
use crate::error::ensure;
use crate::tree::{Criterion, Header, Task};

/// How a row's loss is measured. With several outputs it is their mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scoring {
    /// 1 if the predicted class is wrong.
    Error,
    /// Minus the natural logarithm of the true class's probability, taken as at least 2⁻⁵².
    LogLoss,
    /// The squared errors of the probabilities, summed over the classes.
    Brier,
    /// For regression.
    SquaredError,
    /// For regression.
    AbsoluteError,
}

impl Scoring {
    /// The scoring asked for, if it suits the tree, or else the tree's default.
    pub(super) fn resolve(asked: Option<Self>, header: &Header) -> Result<Self> {
        if let Task::Classification { .. } = header.task {
            ensure!(
                !matches!(asked, Some(Self::SquaredError | Self::AbsoluteError)),
                "that scoring is for regression; for classes use \"error\", \"log_loss\" or \"brier\""
            );
            return Ok(asked.unwrap_or(Self::Error));
        }
        ensure!(
            !matches!(asked, Some(Self::LogLoss | Self::Brier)),
            "that scoring is for classes; for regression use \"squared_error\" or \"absolute_error\""
        );
        Ok(match (asked, header.criterion) {
            (None | Some(Self::Error), Criterion::AbsoluteError) => Self::AbsoluteError,
            (None | Some(Self::Error), _) => Self::SquaredError,
            (Some(scoring), _) => scoring,
        })
    }

    /// The loss of predicting one number for another.
    #[inline]
    pub(super) fn of_value(self, predicted: f64, actual: f64) -> f64 {
        let distance = (predicted - actual).abs();
        if self == Self::AbsoluteError { distance } else { distance * distance }
    }
}

/// A node's answer in one output, as far as the losses of classes depend on it.
pub(super) struct ClassAnswer {
    label: u32,
    total: f64,
    squared_shares: f64,
}

impl ClassAnswer {
    /// The answer that these class weights give. Shares within `tolerance` are a tie.
    pub fn new(classes: &ClassTally, output: usize, tolerance: f64) -> Self {
        let weights = classes.in_output(output).map(|entry| entry.weight);
        let total: f64 = weights.clone().sum();
        let squared_shares = weights.map(|weight| (weight / total).powi(2)).sum();
        Self { label: classes.majority(output, tolerance * total), total, squared_shares }
    }

    /// The loss of a row of `class`, which has `weight` at the node.
    pub fn loss(&self, scoring: Scoring, class: u32, weight: f64) -> f64 {
        let share = weight / self.total;
        match scoring {
            Scoring::LogLoss => -share.max(f64::EPSILON).ln(),
            // (1 - p)² and the other classes' squares, which keeps its digits where p is near 1.
            Scoring::Brier => (1.0 - share).powi(2) + (self.squared_shares - share * share).max(0.0),
            _ => f64::from(class != self.label),
        }
    }
}
