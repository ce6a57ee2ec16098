//! Growing a tree.

mod settings;

pub use settings::{Algorithm, CategoricalSplit, Limits, Missing, SearchPath, Settings, Splitter};
