//! Cost-complexity pruning: the smallest subtree that minimises cost + alpha × leaves.

mod choice;
mod cross_validation;
mod links;
mod weakest_links;

pub use choice::{Choice, ChoiceRule, PruningTable};
pub use cross_validation::{Folds, cross_validate};
pub use weakest_links::{Cost, WeakestLinks};
