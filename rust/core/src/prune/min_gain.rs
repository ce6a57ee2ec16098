//! Merging the leaves of weak splits.

use super::cut::cut;
use crate::TOLERANCE;
use crate::tree::Tree;

/// From the leaves upwards, merges sibling leaves whose split gains less than `threshold`.
pub fn min_gain(tree: &Tree, threshold: f64) -> Tree {
    let mut is_leaf = vec![true; tree.node_count()];
    for node in (0..tree.node_count()).rev() {
        if let Some(split) = tree.split(node) {
            let weak = split.gain < threshold - TOLERANCE * tree.summary(node).impurity;
            is_leaf[node] = weak && tree.children(node).all(|child| is_leaf[child]);
        }
    }
    cut(tree, |node| is_leaf[node])
}
