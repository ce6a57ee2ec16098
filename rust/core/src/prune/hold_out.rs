//! Growing on some of the rows, and shuffling them to choose which.

use super::{Losses, Scoring, collapse};
use crate::data::{Examples, Target};
use crate::error::ensure;
use crate::grow::{Grower, Settings};
use crate::random::Random;
use crate::tree::Tree;
use crate::{Result, Run};

/// Grows a tree without `fraction` of the rows, shuffled and stratified, and measures their losses on it.
pub fn grow_holding_out(
    examples: &Examples,
    settings: &Settings,
    scoring: Option<Scoring>,
    fraction: f64,
    seed: u64,
    run: &Run,
) -> Result<(Tree, Losses)> {
    ensure!(0.0 < fraction && fraction < 1.0, "validation_fraction must lie between 0 and 1");
    let order = shuffled(examples, seed);
    let held_before = |place: usize| (place as f64 * fraction) as usize;
    let (mut train, mut test) = (Vec::new(), Vec::new());
    for class in order.chunk_by(|&a, &b| stratum(examples, a) == stratum(examples, b)) {
        for &row in class {
            let place = train.len() + test.len();
            // A class that is held out whole could never be predicted.
            let is_held = class.len() > 1 && held_before(place + 1) > test.len();
            if is_held { &mut test } else { &mut train }.push(row);
        }
    }
    ensure!(
        !test.is_empty() && !train.is_empty(),
        "validation_fraction={fraction} of {} sample(s) holds out no row; raise it or give X_val and y_val",
        order.len()
    );
    train.sort_unstable();
    test.sort_unstable();
    let tree = grow_collapsed(&Grower::new(examples, settings, run)?, settings, Some(&train), run)?;
    let losses = Losses::measure(&tree, examples, Some(&test), scoring, run)?;
    Ok((tree, losses))
}

/// The tree that every pruning method starts from.
pub(super) fn grow_collapsed(
    grower: &Grower,
    settings: &Settings,
    rows: Option<&[u32]>,
    run: &Run,
) -> Result<Tree> {
    let tree = grower.grow(rows, run)?;
    Ok(collapse(&tree, settings).unwrap_or(tree))
}

/// The rows that have weight, class by class, and in random order within a class.
///
/// Dealing them out in turn gives every hand its share of each class, however small the class.
pub(super) fn shuffled(examples: &Examples, seed: u64) -> Vec<u32> {
    let mut rows =
        Vec::from_iter((0..examples.table.rows() as u32).filter(|&row| examples.weight(row as usize) > 0.0));
    let mut random = Random::plain(seed);
    for last in (1..rows.len()).rev() {
        rows.swap(last, random.below(last + 1));
    }
    rows.sort_by_key(|&row| stratum(examples, row));
    rows
}

/// A row's class in the first output; a regression has one stratum.
fn stratum(examples: &Examples, row: u32) -> u32 {
    match examples.target {
        Target::Classes { labels, counts } => labels[row as usize * counts.len()],
        Target::Values { .. } => 0,
    }
}
