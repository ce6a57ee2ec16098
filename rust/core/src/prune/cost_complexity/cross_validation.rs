//! Choosing a subtree by cross-validation.
//!
//! Each fold grows a tree on the bins of the whole table, and sends its held-out rows down it once. The
//! losses at the nodes then give the loss at every alpha.

use super::{Choice, PruningTable, WeakestLinks};
use crate::data::Examples;
use crate::error::ensure;
use crate::grow::{Grower, Settings};
use crate::prune::hold_out::{grow_collapsed, shuffled};
use crate::prune::losses::Loss;
use crate::prune::{Losses, Scoring};
use crate::tree::Tree;
use crate::{Result, Run};

/// Folds with this many rows between them may all be under way together.
const SMALL_FOLDS_ROWS: usize = 100_000;

/// Which rows each fold grows on, and which it holds out.
#[derive(Debug, Clone, Copy)]
pub enum Folds<'a> {
    /// Shuffled, and stratified by the first output's classes. With too few rows, each is a fold.
    Shuffled {
        /// How many, at least 2.
        count: usize,
        /// Fixes the shuffle.
        seed: u64,
    },
    /// Training rows and held-out rows. A row that is repeated weighs that many times as much.
    Given(&'a [(Vec<u32>, Vec<u32>)]),
}

/// Grows a tree on all the examples, and prunes it to the subtree that cross-validation chooses.
pub fn cross_validate(
    examples: &Examples,
    settings: &Settings,
    choice: &Choice,
    folds: Folds,
    run: &Run,
) -> Result<(Tree, PruningTable)> {
    let plan = Plan::new(examples, folds)?;
    let grower = Grower::new(examples, settings, run)?;
    let tree = grow_collapsed(&grower, settings, None, run)?;
    let scoring = Some(Scoring::resolve(choice.scoring, tree.header())?);
    let links = WeakestLinks::new(&tree, choice.cost)?;
    let alphas = links.alphas();
    // A subtree is best over a range of alphas, and the geometric middle of that range stands for it.
    let middles = alphas.windows(2).map(|range| range[0].sqrt() * range[1].sqrt());
    let middles = Vec::from_iter(middles.chain([f64::INFINITY]));

    let score = |fold| -> Result<_> {
        let (train, test) = plan.rows(examples, fold);
        ensure!(!train.is_empty(), "fold {fold} has no training rows with any weight");
        let tree = if train.is_sorted_by(|a, b| a < b) {
            grow_collapsed(&grower, settings, Some(&train), run)?
        } else {
            grow_on_repeats(examples, settings, &train, run)?
        };
        let losses = Losses::measure(&tree, examples, Some(&test), scoring, run)?;
        Ok((WeakestLinks::new(&tree, choice.cost)?.losses(&losses, &middles), losses.weights))
    };
    let (mut losses, mut weights) = (vec![Loss::default(); alphas.len()], Loss::default());
    // A thread that waits inside one fold would start another, so large ones are offered a few at a time.
    let at_once = run.threads().max(SMALL_FOLDS_ROWS / examples.table.rows());
    for first in (0..plan.count()).step_by(at_once) {
        for fold in run.map(first..plan.count().min(first + at_once), score)? {
            let (fold_losses, fold_weights) = fold?;
            losses.iter_mut().zip(fold_losses).for_each(|(sum, loss)| *sum += loss);
            weights += fold_weights;
        }
    }
    ensure!(weights.sum > 0.0 || alphas.len() == 1, "the folds hold out no rows with any weight");
    choice.decide(&links, alphas, &losses, weights, Some(examples), run)
}

fn grow_on_repeats(examples: &Examples, settings: &Settings, rows: &[u32], run: &Run) -> Result<Tree> {
    let mut weights = vec![0.0; examples.table.rows()];
    rows.iter().for_each(|&row| weights[row as usize] += examples.weight(row as usize));
    let repeated = Examples::new(examples.table, examples.target, Some(&weights))?;
    grow_collapsed(&Grower::new(&repeated, settings, run)?, settings, None, run)
}

/// Checked folds, whose rows are listed only when they are needed.
enum Plan<'a> {
    Dealt { count: usize, fold_of: Vec<u32> },
    Given(&'a [(Vec<u32>, Vec<u32>)]),
}

impl<'a> Plan<'a> {
    fn new(examples: &Examples, folds: Folds<'a>) -> Result<Self> {
        let rows = examples.table.rows();
        match folds {
            Folds::Shuffled { count, seed } => {
                ensure!(count >= 2, "cross-validation needs at least 2 folds");
                let (order, mut fold_of) = (shuffled(examples, seed), vec![0; rows]);
                for (&row, fold) in order.iter().zip((0..count).cycle()) {
                    fold_of[row as usize] = fold as u32;
                }
                Ok(Self::Dealt { count: if order.len() > 1 { count.min(order.len()) } else { 0 }, fold_of })
            }
            Folds::Given(pairs) => {
                ensure!(!pairs.is_empty(), "cv gave no folds; a generator of folds serves only one fit");
                let mut named = pairs.iter().flat_map(|(train, test)| train.iter().chain(test));
                ensure!(
                    named.all(|&row| (row as usize) < rows),
                    "a fold names a row beyond the table's {rows}"
                );
                Ok(Self::Given(pairs))
            }
        }
    }

    fn count(&self) -> usize {
        match self {
            Self::Dealt { count, .. } => *count,
            Self::Given(pairs) => pairs.len(),
        }
    }

    /// A fold's training rows, rising, and its held-out rows.
    fn rows(&self, examples: &Examples, fold: usize) -> (Vec<u32>, Vec<u32>) {
        let (mut train, test): (Vec<u32>, Vec<u32>) = match self {
            Self::Dealt { fold_of, .. } => {
                (0..fold_of.len() as u32).partition(|&row| fold_of[row as usize] != fold as u32)
            }
            Self::Given(pairs) => pairs[fold].clone(),
        };
        train.retain(|&row| examples.weight(row as usize) > 0.0);
        train.sort_unstable();
        (train, test)
    }
}
