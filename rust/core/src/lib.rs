//! Exact, fast decision trees: ID3, C4.5 and CART.

pub mod data;
mod error;
pub mod grow;
pub mod impurity;
pub mod measures;
pub mod predict;
pub mod prune;
mod run;
mod settings;
mod split;
pub mod tree;
mod vector;

pub use error::{Error, Result};
pub use run::Run;

/// Two scores this close, relative to the node's impurity, are a tie.
pub const TOLERANCE: f64 = 1e-10;

/// J48's absolute tolerance, which the `j48` variant of C4.5 keeps.
pub const J48_TOLERANCE: f64 = 1e-6;
