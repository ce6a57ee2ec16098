//! Choosing one subtree of the weakest-link sequence by its loss on validation rows.

use serde::{Deserialize, Serialize};

use super::{Cost, WeakestLinks};
use crate::data::Examples;
use crate::prune::losses::{Loss, is_lower};
use crate::prune::{Losses, Scoring};
use crate::tree::{Criterion, Task, Tree};
use crate::{Result, Run};

/// Which subtree wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub enum ChoiceRule {
    /// The smallest with the least validation error.
    #[default]
    #[serde(rename = "min")]
    Min,
    /// The smallest within one standard error of that one.
    #[serde(rename = "1se")]
    OneStandardError,
}

/// How a subtree is chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Choice {
    /// What orders the subtrees.
    pub cost: Cost,
    /// What judges them. `None` is the error that suits the tree.
    pub scoring: Option<Scoring>,
    /// Which wins.
    pub rule: ChoiceRule,
}

/// The weakest-link sequence, from the largest subtree to the root. Errors are mean losses.
#[derive(Debug, Clone, PartialEq)]
pub struct PruningTable {
    /// The least alpha that gives each subtree.
    pub alpha: Vec<f64>,
    /// Its leaves.
    pub leaves: Vec<usize>,
    /// Its error on the training rows.
    pub training_error: Vec<f64>,
    /// Its error on the validation rows.
    pub validation_error: Vec<f64>,
    /// The standard error of that.
    pub standard_error: Vec<f64>,
    /// The subtree that won.
    pub chosen: usize,
}

impl Choice {
    /// Chooses by validation losses, which were measured with this scoring.
    ///
    /// Without `training`, the training error of a regression is NaN unless it is scored by its criterion.
    pub fn choose(
        &self,
        tree: &Tree,
        validation: &Losses,
        training: Option<&Examples>,
        run: &Run,
    ) -> Result<(Tree, PruningTable)> {
        let links = WeakestLinks::new(tree, self.cost)?;
        let alphas = links.alphas();
        let losses = links.losses(validation, &alphas);
        self.decide(&links, alphas, &losses, validation.weights, training, run)
    }

    /// Chooses by the loss of each subtree on rows of these `weights`.
    pub(super) fn decide(
        &self,
        links: &WeakestLinks,
        alpha: Vec<f64>,
        losses: &[Loss],
        weights: Loss,
        training: Option<&Examples>,
        run: &Run,
    ) -> Result<(Tree, PruningTable)> {
        // Kish's effective number of rows does not depend on the scale of the weights.
        let rows = (weights.sum / links.tree.summary(0).weight).powi(2) / weights.squares;
        let validation_error = Vec::from_iter(losses.iter().map(|loss| loss.sum.max(0.0) / weights.sum));
        let standard_error = Vec::from_iter(
            losses
                .iter()
                .zip(&validation_error)
                .map(|(loss, mean)| ((loss.squares / weights.sum - mean * mean).max(0.0) / rows).sqrt()),
        );
        let last_within =
            |limit| validation_error.iter().rposition(|&error| !is_lower(limit, error)).unwrap_or(0);
        let least = validation_error.iter().copied().fold(f64::INFINITY, f64::min);
        let chosen = match self.rule {
            ChoiceRule::Min => last_within(least),
            ChoiceRule::OneStandardError => last_within(least + standard_error[last_within(least)].max(0.0)),
        };
        let training_error = match self.training_losses(links.tree, training, run)? {
            Some(losses) => {
                let weight = links.tree.summary(0).weight;
                links.losses(&losses, &alpha).iter().map(|loss| loss.sum.max(0.0) / weight).collect()
            }
            None => vec![f64::NAN; alpha.len()],
        };
        let (tree, leaves) = (links.prune(alpha[chosen]), links.leaves(&alpha));
        Ok((tree, PruningTable { alpha, leaves, training_error, validation_error, standard_error, chosen }))
    }

    fn training_losses(&self, tree: &Tree, training: Option<&Examples>, run: &Run) -> Result<Option<Losses>> {
        let header = tree.header();
        let scoring = Scoring::resolve(self.scoring, header)?;
        Ok(match (&header.task, training, header.criterion, scoring) {
            (Task::Classification { .. }, ..) => Some(Losses::of_training_classes(tree, scoring)),
            (_, Some(examples), ..) => Some(Losses::measure(tree, examples, None, Some(scoring), run)?),
            (.., Criterion::SquaredError, Scoring::SquaredError)
            | (.., Criterion::AbsoluteError, Scoring::AbsoluteError) => Some(Losses::of_impurity(tree)),
            _ => None,
        })
    }
}
