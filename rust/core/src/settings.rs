//! What a caller can ask of the grower.

use serde::{Deserialize, Serialize};

use crate::impurity::Criterion;

/// How a node's test is chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Algorithm {
    /// The best information gain, with a branch per category.
    Id3,
    /// C4.5 by J48's rules.
    J48,
    /// C4.5 as the textbooks give it: the best gain ratio among tests of at least average gain.
    Textbook,
    /// The best gain ratio.
    GainRatio,
    /// The best fall in impurity, with two branches.
    #[default]
    Cart,
}

/// What becomes of a row whose value is missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    /// It goes down every branch, with its weight divided.
    Fractional,
    /// It goes to the side that scores best. CART only.
    #[default]
    Learned,
    /// It has a branch of its own. Not CART.
    Branch,
    /// Tests on other columns place it. CART only.
    Surrogate,
    /// The training mean or most common value fills in.
    Impute,
    /// It stays at the node.
    Stop,
}

/// How CART divides categories in two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CategoricalSplit {
    /// Any set of values against the others.
    #[default]
    Subset,
    /// One value against the others.
    OneVsRest,
}

/// Which cuts of a column are tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Splitter {
    /// All of them.
    #[default]
    Best,
    /// One, drawn at random.
    Random,
}

/// Which search serves a node. Every choice gives the same tree; tests force each to show it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SearchPath {
    /// Bins for large nodes, sorted lists for small ones.
    #[default]
    Auto,
    /// Bins wherever they can serve, and few of them, so that small tables need refining too.
    Binned,
    /// Plain sorted lists of every column, from the root.
    Sorted,
}

/// When a node stays a leaf. A divided row counts as its fraction; C4.5 counts weights as rows.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The depth of the deepest leaf; the root's is 0.
    pub max_depth: Option<usize>,
    /// Grow the best splits first, up to this many leaves. CART only.
    pub max_leaf_nodes: Option<usize>,
    /// The fewest rows in a node that is split.
    pub min_samples_split: f64,
    /// The fewest rows that two branches must get.
    pub min_samples_leaf: f64,
    /// The least share of the total weight that two branches must get.
    pub min_weight_fraction_leaf: f64,
    /// The least gain of a split.
    pub min_gain: f64,
    /// The least gain of a split, times its node's share of the total weight.
    pub min_impurity_decrease: f64,
    /// The least impurity of a node that is split.
    pub min_impurity: f64,
}

/// Everything that shapes a tree. The default is CART, fully grown.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How tests are chosen.
    pub algorithm: Algorithm,
    /// The impurity. `None` is entropy for ID3 and C4.5, and Gini or squared error for CART.
    pub criterion: Option<Criterion>,
    /// What becomes of missing values.
    pub missing: Missing,
    /// How CART divides categories.
    pub categorical_split: CategoricalSplit,
    /// Which cuts are tried.
    pub splitter: Splitter,
    /// When to stop.
    pub limits: Limits,
    /// How many columns are drawn for each node; more follow if none of them has a test.
    pub max_features: Option<usize>,
    /// Per column: 1 if the prediction may only rise with it, -1 if only fall, else 0. Empty for none.
    pub monotonic: Vec<i8>,
    /// Seeds `max_features` and the random splitter.
    pub seed: u64,
    /// Which search to use.
    pub search_path: SearchPath,
}
