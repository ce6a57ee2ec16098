//! Pre-pruning on validation rows.
//!
//! A split depends only on the rows that reach its node, so cutting the grown tree from the root downwards
//! leaves the tree that stopping during growth would.

use super::cut::cut;
use super::losses::{Losses, is_lower};
use crate::tree::Tree;

/// Keeps a split only if its children, taken as leaves, lose strictly less than its node on validation rows.
pub fn stop_early(tree: &Tree, validation: &Losses) -> Tree {
    cut(tree, |node| !is_lower(validation.as_split(tree, node).sum, validation.as_leaf(node).sum))
}
