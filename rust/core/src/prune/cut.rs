//! Turning inner nodes into leaves.

use super::classes::ClassTally;
use crate::tree::{Builder, Tree};

/// The tree with a leaf at each highest inner node for which `is_cut` holds.
pub(super) fn cut(tree: &Tree, is_cut: impl Fn(usize) -> bool) -> Tree {
    let (mut builder, mut tally) = (Builder::default(), ClassTally::new(&tree.header().task));
    let mut node = 0;
    while node < tree.node_count() {
        let split = tree.split(node).filter(|_| !is_cut(node));
        let next = if split.is_some() { node + 1 } else { tree.subtree(node).end };
        let ended = match tree.ended_in(node..next) {
            own if next == node + 1 => own,
            several => tally.of(several.iter().copied()).sorted(),
        };
        builder.push(*tree.summary(node), split.cloned(), ended, tree.values(node));
        node = next;
    }
    builder.finish(tree.header().clone()).expect("cutting a tree leaves a tree")
}

/// Cuts from the leaves upwards, wherever `prefers_leaf(as a leaf, as the subtree now stands)`.
///
/// `figures` gives a node's figure as a leaf, and that of the rows which stop at it. A subtree's is the sum.
pub(super) fn cut_upwards(
    tree: &Tree,
    figures: impl Fn(usize) -> (f64, f64),
    prefers_leaf: impl Fn(f64, f64) -> bool,
) -> Tree {
    let mut standing = vec![(0.0, false); tree.node_count()];
    for node in (0..tree.node_count()).rev() {
        let (leaf, stopped) = figures(node);
        let subtree = tree.children(node).fold(stopped, |sum, child| sum + standing[child].0);
        let is_leaf = tree.split(node).is_none() || prefers_leaf(leaf, subtree);
        standing[node] = (if is_leaf { leaf } else { subtree }, is_leaf);
    }
    cut(tree, |node| standing[node].1)
}
