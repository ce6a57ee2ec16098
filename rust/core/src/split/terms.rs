//! What makes a test allowed, and how tests are compared: for a whole tree, and at one node.

use crate::data::Kind;
use crate::impurity::{Formula, LogTable, Ranking, Sample, Size};
use crate::settings::{Missing, Splitter};
use crate::tree::Grouping;
use crate::{J48_TOLERANCE, Run, TOLERANCE};

/// A limit on a branch is lowered by at most this many tolerances of itself.
const MOST_SLACK: f64 = 1e7;

/// What the search reports.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Judging {
    /// The one test of the best gain.
    Overall,
    /// Each column's test of the best gain.
    PerColumn,
    /// The same, by J48's tolerances and its least side of a cut, which depends on the number of classes.
    J48 { classes: f64 },
}

/// What holds at every node of a tree.
#[derive(Debug, Clone)]
pub struct Rules {
    pub kinds: Vec<Kind>,
    pub judging: Judging,
    pub splitter: Splitter,
    pub missing: Missing,
    /// The form of tests on categories.
    pub grouping: Grouping,
    /// Whether one order of the categories holds their best subset: two classes, or squared error.
    pub one_order_suffices: bool,
    pub min_samples_leaf: f64,
    /// Per column, or empty.
    pub monotonic: Vec<i8>,
    /// Empty unless the criterion is entropy.
    pub logs: LogTable,
}

impl Rules {
    /// A limit, lowered by what rounding may take from a sum that reaches it.
    #[inline]
    pub fn slacken(&self, limit: f64) -> f64 {
        match self.judging {
            _ if limit == 0.0 => f64::NEG_INFINITY,
            Judging::J48 { .. } => limit - J48_TOLERANCE,
            _ => limit * (1.0 - TOLERANCE),
        }
    }

    /// The same for a branch, which may be measured as a node's `whole` less the rest, and so share its rounding.
    #[inline]
    pub fn slacken_within(&self, limit: f64, whole: f64) -> f64 {
        if limit == 0.0 || matches!(self.judging, Judging::J48 { .. }) {
            return self.slacken(limit);
        }
        limit * (1.0 - TOLERANCE * (whole / limit).clamp(1.0, MOST_SLACK))
    }

    /// 1 or -1 where the prediction may only rise or fall with a column, else 0.
    #[inline]
    pub fn direction(&self, column: usize) -> i8 {
        self.monotonic.get(column).copied().unwrap_or(0)
    }
}

/// What holds at one node.
#[derive(Debug, Clone, Copy)]
pub struct Terms<'a> {
    pub rules: &'a Rules,
    pub formula: &'a Formula,
    /// The tally of the node's rows.
    pub total: &'a [f64],
    pub mass: f64,
    /// No test gains more.
    pub ceiling: f64,
    /// The grower's weight for one unit of these tallies.
    pub weight_unit: f64,
    /// The least that a branch must hold, slackened.
    pub least: Size,
    /// The range that monotonic constraints leave to predictions here.
    pub bounds: (f64, f64),
    /// The rows by position, and for absolute error their rankings. The binned search has neither.
    pub sample: &'a Sample,
    pub rankings: &'a [Ranking],
    /// Seeds the random splitter.
    pub seed: u64,
    pub run: &'a Run,
}

impl Terms<'_> {
    /// Gains this close are a tie.
    #[inline]
    pub fn tolerance(&self) -> f64 {
        TOLERANCE * self.mass
    }

    /// The least on each side of a cut through an ordered column, among rows of this weight.
    #[inline]
    pub fn least_side(&self, judged: f64) -> Size {
        let Judging::J48 { classes } = self.rules.judging else { return self.least };
        let tenth = 0.1 * judged / classes;
        if tenth - self.rules.min_samples_leaf < J48_TOLERANCE {
            return self.least;
        }
        Size { count: self.rules.slacken(tenth.min(25.0)), ..self.least }
    }
}
