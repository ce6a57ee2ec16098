//! The exact weakest-link sequence, in O(n log n).
//!
//! As alpha rises, a subtree loses its splits in groups, or links. A split outlasts every link below it that
//! is weaker than itself, and falls together with the others. So, from the leaves upwards, each split takes
//! in the strongest links below it for as long as they are stronger than what it has become. Every link is
//! made once and taken in at most once.

use serde::{Deserialize, Serialize};

use super::links::{Heap, Link, Links};
use crate::error::ensure;
use crate::prune::cut::cut;
use crate::prune::losses::Loss;
use crate::prune::{Losses, Scoring};
use crate::tree::{Criterion, Task, Tree};
use crate::{Result, TOLERANCE};

/// What a tree costs, per unit of training weight.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cost {
    /// The impurity that the tree was grown by.
    Impurity,
    /// The share misclassified. For regression it is the impurity.
    #[default]
    Error,
    /// Entropy, in bits.
    Entropy,
}

impl Cost {
    /// The training losses, and what to divide them by.
    fn losses(self, tree: &Tree) -> Result<(Losses, f64)> {
        let weight = tree.summary(0).weight;
        let has_classes = matches!(tree.header().task, Task::Classification { .. });
        ensure!(
            has_classes || self != Self::Entropy,
            "cost=\"entropy\" is for classes; for regression use \"impurity\""
        );
        Ok(match self {
            Self::Error if has_classes => (Losses::of_training_classes(tree, Scoring::Error), weight),
            Self::Entropy if tree.header().criterion != Criterion::Entropy => {
                (Losses::of_training_classes(tree, Scoring::LogLoss), weight * std::f64::consts::LN_2)
            }
            _ => (Losses::of_impurity(tree), weight),
        })
    }
}

/// The alpha at which each split of a tree falls.
#[derive(Debug, Clone)]
pub struct WeakestLinks<'a> {
    pub(super) tree: &'a Tree,
    /// Never above the parent's, and 0 at a leaf.
    falls_at: Vec<f64>,
    costs: Losses,
    unit: f64,
}

/// Whether a split that falls at one alpha has fallen at another. Rounding must not part equal links.
fn has_fallen(falls_at: f64, alpha: f64) -> bool {
    falls_at <= alpha * (1.0 + TOLERANCE)
}

impl<'a> WeakestLinks<'a> {
    /// Finds the sequence.
    pub fn new(tree: &'a Tree, cost: Cost) -> Result<Self> {
        let (costs, unit) = cost.losses(tree)?;
        let (mut links, mut falls_at) = (Links::default(), vec![0.0; tree.node_count()]);
        let mut heaps: Vec<Heap> = vec![None; tree.node_count()];
        for node in (0..tree.node_count()).rev() {
            let Some(split) = tree.split(node) else { continue };
            let mut heap = tree.children(node).fold(None, |heap, child| links.merge(heap, heaps[child]));
            let saving = costs.as_leaf(node).sum - costs.as_split(tree, node).sum;
            let is_rounding = saving.abs() <= TOLERANCE * costs.as_leaf(node).sum;
            let saving = if is_rounding { 0.0 } else { saving };
            let mut link = Link { saving, leaves: f64::from(split.branches - 1) };
            while let Some(below) = links.take_above(&mut heap, link.strength()) {
                link = Link { saving: link.saving + below.saving, leaves: link.leaves + below.leaves };
            }
            heaps[node] = links.put_on(heap, link);
            falls_at[node] = f64::max(link.strength() / unit, 0.0);
        }
        for node in 0..tree.node_count() {
            tree.children(node).for_each(|child| falls_at[child] = falls_at[child].min(falls_at[node]));
        }
        Ok(Self { tree, falls_at, costs, unit })
    }

    /// The smallest subtree that minimises cost + `alpha` × leaves.
    pub fn prune(&self, alpha: f64) -> Tree {
        cut(self.tree, |node| has_fallen(self.falls_at[node], alpha))
    }

    /// 0 and then, strictly rising, each alpha at which the subtree shrinks. The last leaves the root.
    pub fn alphas(&self) -> Vec<f64> {
        let mut alphas =
            Vec::from_iter(self.falls_at.iter().copied().filter(|&alpha| alpha > 0.0).chain([0.0]));
        alphas.sort_unstable_by(f64::total_cmp);
        alphas.dedup_by(|next, kept| has_fallen(*next, *kept));
        alphas
    }

    /// The cost of the subtree at each of some rising alphas.
    pub fn costs(&self, alphas: &[f64]) -> Vec<f64> {
        self.losses(&self.costs, alphas).iter().map(|loss| loss.sum.max(0.0) / self.unit).collect()
    }

    /// The leaves of the subtree at each of some rising alphas.
    pub fn leaves(&self, alphas: &[f64]) -> Vec<usize> {
        let lost = self.trace(0, |node| self.tree.children(node).count() - 1).at(alphas);
        lost.iter().map(|lost| self.tree.leaf_count() - lost).collect()
    }

    /// What some rows lose on the subtree at each of some rising alphas.
    pub(super) fn losses(&self, losses: &Losses, alphas: &[f64]) -> Vec<Loss> {
        self.curve(losses).at(alphas)
    }

    /// The same at any alpha, in a form that outlives the tree.
    pub(super) fn curve(&self, losses: &Losses) -> Curve<Loss> {
        let ended =
            |node| if self.tree.split(node).is_some() { losses.stopped(node) } else { losses.as_leaf(node) };
        let unpruned = (0..self.tree.node_count()).fold(Loss::default(), |sum, node| sum + ended(node));
        self.trace(unpruned, |node| losses.as_leaf(node) - losses.as_split(self.tree, node))
    }

    fn trace<T>(&self, start: T, change: impl Fn(usize) -> T) -> Curve<T> {
        let splits = (0..self.tree.node_count()).filter(|&node| self.tree.split(node).is_some());
        Curve { start, changes: splits.map(|node| (self.falls_at[node], change(node))).collect() }
    }
}

/// A figure of the whole tree, and how it changes at the alpha where each split falls.
pub(super) struct Curve<T> {
    start: T,
    changes: Vec<(f64, T)>,
}

impl<T: Copy + Default + std::ops::AddAssign> Curve<T> {
    /// The figure at each of some rising alphas, in one pass for all.
    pub fn at(&self, alphas: &[f64]) -> Vec<T> {
        let mut sums = vec![T::default(); alphas.len() + 1];
        for &(falls_at, change) in &self.changes {
            sums[alphas.partition_point(|&alpha| !has_fallen(falls_at, alpha))] += change;
        }
        sums.pop();
        let mut running = self.start;
        for sum in &mut sums {
            running += *sum;
            *sum = running;
        }
        sums
    }
}
