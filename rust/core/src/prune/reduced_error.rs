//! Reduced-error pruning.

use super::cut::cut_upwards;
use super::losses::{Losses, is_lower};
use crate::tree::Tree;

/// From the leaves upwards, keeps a subtree only if it loses strictly less than a leaf on validation rows.
pub fn reduced_error(tree: &Tree, validation: &Losses) -> Tree {
    let figures = |node| (validation.as_leaf(node).sum, validation.stopped(node).sum);
    cut_upwards(tree, figures, |leaf, subtree| !is_lower(subtree, leaf))
}
