//! Pruning: functions from a tree to a smaller one, a file per method.
//!
//! Most methods compare what a node loses as a leaf with what its subtree loses. [`Losses`] holds those
//! figures, for training or validation rows. They add up over batches of rows, so a choice can be made from
//! rows that are never in one place.

mod classes;
mod collapse;
mod cost_complexity;
mod cut;
mod early_stopping;
mod error_based;
mod hold_out;
mod losses;
mod min_gain;
mod reduced_error;
mod scoring;
#[cfg(test)]
mod tests;

pub use collapse::collapse;
pub use cost_complexity::{Choice, ChoiceRule, Cost, Folds, PruningTable, WeakestLinks, cross_validate};
pub use early_stopping::stop_early;
pub use error_based::{ErrorBased, error_based};
pub use hold_out::grow_holding_out;
pub use losses::Losses;
pub use min_gain::min_gain;
pub use reduced_error::reduced_error;
pub use scoring::Scoring;
