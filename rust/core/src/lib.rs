//! Exact, fast decision trees: ID3, C4.5 and CART.
//!
//! Borrow your columns as a [`data::Table`], [`grow`] a [`tree::Tree`], [`prune`] it, and [`predict`].
//!
//! ```
//! use sapwood::data::{Column, Examples, Kind, Table, Target};
//! use sapwood::grow::{Settings, grow};
//! use sapwood::{Run, predict::Predictor};
//!
//! let height = [20.0, 35.0, f64::NAN, 80.0, 95.0];
//! let soil = [0u8, 1, 2, 2, 0];
//! let columns = vec![Column::from(&height[..]), Column::from(&soil[..])];
//! let table = Table::new(5, columns, vec![Kind::Ordered, Kind::Categorical(3)])?;
//! let lived = Target::Classes { labels: &[0, 0, 1, 1, 1], counts: &[2] };
//!
//! let run = Run::new(1);
//! let tree = grow(&Examples::new(&table, lived, None)?, &Settings::default(), &run)?;
//! assert_eq!(tree.leaf_count(), 2);
//!
//! let mut predicted = [""; 5];
//! Predictor::from(tree).classify(&table, &["died", "lived"], &run, &mut predicted)?;
//! assert_eq!(predicted, ["died", "died", "lived", "lived", "lived"]);
//! # Ok::<(), sapwood::Error>(())
//! ```

pub mod data;
mod error;
pub mod grow;
pub mod impurity;
pub mod measures;
pub mod predict;
pub mod prune;
mod random;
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
