//! Choosing a subtree by cross-validation.
//!
//! Each fold grows a tree on the bins of the whole table, and sends its held-out rows down it once. The
//! losses at the nodes then give the loss at every alpha.

use super::weakest_links::Curve;
use super::{Choice, Cost, PruningTable, WeakestLinks};
use crate::data::{Examples, deal_in_two};
use crate::error::ensure;
use crate::grow::{Grower, Settings};
use crate::prune::hold_out::{grow_collapsed, shuffled};
use crate::prune::losses::Loss;
use crate::prune::{Losses, Scoring};
use crate::tree::Tree;
use crate::{Result, Run};

/// How many trees each thread grows before their losses are added up.
const TREES_PER_THREAD: usize = 8;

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
    let trees = plan.count() + 1;
    let mut grower = Grower::for_trees(examples, settings, trees, run)?;
    if choice.cost == Cost::Error {
        grower.seek_only_fewer_errors();
    }
    let scoring = Some(Scoring::resolve(choice.scoring, &grower.header())?);
    let grow_fold = |fold, run: &Run| {
        let (train, test) = plan.rows(examples, fold);
        ensure!(!train.is_empty(), "fold {fold} has no training rows with any weight");
        let tree = if train.is_sorted_by(|a, b| a < b) {
            grow_collapsed(&grower, settings, Some(&train), run)?
        } else {
            grow_on_repeats(examples, settings, &train, run)?
        };
        let losses = Losses::measure(&tree, examples, Some(&test), scoring, run)?;
        let curve = WeakestLinks::new(&tree, choice.cost)?.curve(&losses);
        Ok(Grown::Fold(Fold { curve, held_out: losses.weights, trained_on: tree.summary(0).weight }))
    };
    // A tree to each thread costs least. Only those left over at the end are shared.
    let (alone, unshared) = (run.alone(), trees - trees % run.threads());
    let grow_tree = |at: usize| {
        let run = if at < unshared { &alone } else { run };
        match at.checked_sub(1) {
            None => grow_collapsed(&grower, settings, None, run).map(Grown::Whole),
            Some(fold) => grow_fold(fold, run),
        }
    };
    // A fold's curve is as long as its tree, so only so many are held at once.
    let wave = TREES_PER_THREAD * run.threads();
    let mut grown = run.map(0..trees.min(wave), grow_tree)?;
    let Grown::Whole(tree) = grown.remove(0)? else { unreachable!("the first tree has all the rows") };
    let links = WeakestLinks::new(&tree, choice.cost)?;
    let alphas = links.alphas();
    // A subtree is best over a range of alphas, and the geometric middle of that range stands for it.
    let middles = alphas.windows(2).map(|range| range[0].sqrt() * range[1].sqrt());
    let middles = Vec::from_iter(middles.chain([f64::INFINITY]));

    let (mut losses, mut weights) = (vec![Loss::default(); alphas.len()], Loss::default());
    let later = (wave..trees).step_by(wave).map(|first| run.map(first..trees.min(first + wave), grow_tree));
    for folds in [Ok(grown)].into_iter().chain(later) {
        for fold in folds? {
            let Grown::Fold(Fold { curve, held_out, trained_on }) = fold? else { continue };
            losses.iter_mut().zip(curve.at(&middles)).for_each(|(sum, loss)| *sum += loss);
            let squares = held_out.squares * (trained_on / tree.summary(0).weight).powi(2);
            weights += Loss { squares, ..held_out };
        }
    }
    ensure!(weights.sum > 0.0 || alphas.len() == 1, "the folds hold out no rows with any weight");
    choice.decide(&links, alphas, &losses, weights, Some(examples), run)
}

/// What is kept of a tree.
enum Grown {
    Whole(Tree),
    Fold(Fold),
}

struct Fold {
    /// The loss of the rows held out, and their weights as [`Losses`] has them.
    curve: Curve<Loss>,
    held_out: Loss,
    /// The weight of the other rows.
    trained_on: f64,
}

fn grow_on_repeats(examples: &Examples, settings: &Settings, rows: &[u32], run: &Run) -> Result<Tree> {
    let mut weights = vec![0.0; examples.table.rows()];
    rows.iter().for_each(|&row| weights[row as usize] += examples.weight(row as usize));
    let repeated = Examples::new(examples.table, examples.target, Some(&weights))?;
    grow_collapsed(&Grower::new(&repeated, settings, run)?, settings, None, run)
}

/// The fold of a row that has no weight.
const NO_FOLD: u32 = u32::MAX;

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
                let (order, mut fold_of) = (shuffled(examples, seed), vec![NO_FOLD; rows]);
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
        let (mut train, test) = match self {
            Self::Dealt { count, fold_of } => {
                let (mut train, mut test) = (Vec::with_capacity(fold_of.len() + 1), Vec::new());
                test.reserve(fold_of.len().div_ceil(*count) + 1);
                let rows = fold_of.iter().zip(0..).filter(|(own, _)| **own != NO_FOLD);
                deal_in_two(rows.map(|(&own, row)| (row, own == fold as u32)), [&mut train, &mut test]);
                return (train, test);
            }
            Self::Given(pairs) => pairs[fold].clone(),
        };
        train.retain(|&row| examples.weight(row as usize) > 0.0);
        train.sort_unstable();
        (train, test)
    }
}
