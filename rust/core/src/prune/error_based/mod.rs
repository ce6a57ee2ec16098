//! C4.5's error-based pruning, by J48's rules.

mod draft;
mod estimate;
mod raising;
mod routing;

use estimate::{Estimator, is_good_enough};

use super::classes::map_class_weights;
use super::cut::cut_upwards;
use crate::data::Examples;
use crate::error::ensure;
use crate::grow::{Algorithm, Settings};
use crate::tree::{Task, Tree};
use crate::{Error, Result, Run, TOLERANCE};

/// The parameters of error-based pruning.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ErrorBased {
    /// Between 0 and 1; lower prunes more.
    pub confidence: f64,
    /// Whether a node's heaviest branch may take its place.
    pub subtree_raising: bool,
}

impl Default for ErrorBased {
    fn default() -> Self {
        Self { confidence: 0.25, subtree_raising: true }
    }
}

/// Prunes a classifier wherever that does not raise a pessimistic estimate of its errors.
///
/// `settings` and `training` are what the tree was grown from. Only subtree raising needs the rows.
pub fn error_based(
    tree: &Tree,
    settings: &Settings,
    training: Option<&Examples>,
    method: ErrorBased,
    run: &Run,
) -> Result<Tree> {
    ensure!(
        matches!(tree.header().task, Task::Classification { .. }),
        "error-based pruning is for classes; for regression use \"cv\", \"cv_1se\", \"reduced_error\" or \
         \"early_stopping\""
    );
    ensure!(0.0 < method.confidence && method.confidence < 1.0, "confidence must lie between 0 and 1");
    let estimator = Estimator::new(method.confidence, rows_per_weight(tree, settings, training));
    if !method.subtree_raising {
        let estimates = map_class_weights(tree, |classes, ended| {
            (estimator.of(classes.present(), classes), estimator.of(ended, classes))
        });
        return Ok(cut_upwards(tree, |node| estimates[node], is_good_enough));
    }
    ensure!(
        tree.values(0).is_empty(),
        "subtree raising would break the monotonic constraints; use ErrorBased(subtree_raising=False)"
    );
    let needs_rows = "subtree raising needs the training rows: pass them as X and y, or use \
                      ErrorBased(subtree_raising=False)";
    let training = training.ok_or_else(|| Error::Invalid(needs_rows.into()))?;
    raising::prune(tree, training, settings.missing, &estimator, run)
}

/// The estimate reads weights as counts. C4.5's always are; otherwise only whole numbers are, and any
/// others are scaled to average 1. Without the rows, the total weight has to tell which they were.
fn rows_per_weight(tree: &Tree, settings: &Settings, training: Option<&Examples>) -> f64 {
    let root = tree.summary(0);
    let is_whole = |weight: f64| (weight - weight.round()).abs() <= TOLERANCE * weight;
    let are_counts = match (settings.algorithm, training) {
        (Algorithm::J48 | Algorithm::Textbook | Algorithm::GainRatio, _) => true,
        (_, Some(examples)) => examples.weights.unwrap_or_default().iter().all(|&weight| is_whole(weight)),
        (_, None) => is_whole(root.weight) && root.weight >= root.rows,
    };
    if are_counts { 1.0 } else { root.rows / root.weight }
}
