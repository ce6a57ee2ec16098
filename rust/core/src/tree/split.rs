//! The test at an inner node, and where it sends a row.

use serde::{Deserialize, Serialize};

/// A question about one column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// The column asked about.
    pub column: u32,
    /// How its value picks a branch.
    pub rule: Rule,
}

/// How a known value picks a branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Rule {
    /// Branch 0 up to and including the threshold, branch 1 above it.
    AtMost(f64),
    /// "Missing or not": every known value takes branch 0.
    Known,
    /// By category.
    Categories(Box<CategoryMap>),
}

/// The branch of each category that the node met in training.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CategoryMap {
    /// The form of the test, which says what becomes of the categories not listed.
    pub grouping: Grouping,
    /// `(code, branch)`, with strictly rising codes.
    pub branches: Vec<(u32, u32)>,
}

/// The forms of a test on categories.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    /// A branch per listed value. Another value gets the node's own answer, so no branch is empty.
    PerValue,
    /// Two sets of values. Another value counts as missing.
    Subset,
    /// One listed value takes branch 0, and every other value branch 1.
    OneVsRest,
}

/// Where a row goes from a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Route {
    /// Whole, down this branch.
    Branch(u32),
    /// Down every branch, divided in proportion to the children's weights.
    Divide,
    /// Nowhere: it gets the node's own answer.
    Stop,
}

/// A stand-in for a two-way test whose column is missing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Surrogate {
    /// A threshold or a subset test on another column.
    pub test: Test,
    /// Whether its branch 0 leads to the node's branch 1, and the other way round.
    pub reversed: bool,
    /// The share of the training weight that it sends the same way as the node's test.
    pub agreement: f64,
}

/// Everything that makes a node an inner node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Split {
    /// The question.
    pub test: Test,
    /// The number of children, at least 2.
    pub branches: u32,
    /// Asked in order when the test cannot place a row.
    pub surrogates: Box<[Surrogate]>,
    /// Where a row goes that no test could place.
    pub gap: Route,
    /// The fall in impurity that chose the test, times the known share, per unit of the node's weight.
    pub gain: f64,
    /// The node's training values on either side of a threshold, if known: how far a picture may round it.
    pub between: Option<[f64; 2]>,
}

impl CategoryMap {
    /// Where a category that is not listed goes, or `None` if it counts as missing.
    #[inline]
    pub fn unlisted(&self) -> Option<Route> {
        match self.grouping {
            Grouping::PerValue => Some(Route::Stop),
            Grouping::Subset => None,
            Grouping::OneVsRest => Some(Route::Branch(1)),
        }
    }
}

impl Test {
    /// Where a value goes, or `None` if it is or counts as missing.
    #[inline]
    pub fn route(&self, value: f64) -> Option<Route> {
        if value.is_nan() {
            return None;
        }
        match &self.rule {
            Rule::AtMost(threshold) => Some(Route::Branch(u32::from(value > *threshold))),
            Rule::Known => Some(Route::Branch(0)),
            Rule::Categories(map) => {
                let at = map.branches.binary_search_by_key(&(value as u32), |pair| pair.0);
                at.map_or(map.unlisted(), |at| Some(Route::Branch(map.branches[at].1)))
            }
        }
    }
}

impl Split {
    /// Where a row goes, given its value in any column.
    #[inline]
    pub fn route(&self, value_in: impl Fn(usize) -> f64) -> Route {
        let by_surrogate =
            |surrogate: &Surrogate| match surrogate.test.route(value_in(surrogate.test.column as usize))? {
                Route::Branch(branch) => Some(Route::Branch(branch ^ u32::from(surrogate.reversed))),
                _ => None,
            };
        self.test
            .route(value_in(self.test.column as usize))
            .or_else(|| self.surrogates.iter().find_map(by_surrogate))
            .unwrap_or(self.gap)
    }
}
