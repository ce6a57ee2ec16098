//! All that tells one algorithm from another.

use super::{Algorithm, Missing, Settings, c45, cart, id3};
use crate::split::{Candidate, Contest, Judging, Terms};
use crate::tree::{Criterion, Grouping};

/// An algorithm's choices among the parts.
#[derive(Debug, Clone, Copy)]
pub struct Policy {
    pub name: &'static str,
    /// The criteria that it can use, its default first.
    pub criteria: &'static [Criterion],
    /// The missing-value strategies that it can use.
    pub strategies: &'static [Missing],
    pub grouping: Grouping,
    pub judging: Judging,
    /// Whether a row counts as its weight towards the size limits.
    pub weights_are_counts: bool,
    /// Picks the test from what the search found, or none.
    pub choose: fn(&mut Contest, &Terms<'_>, &Ballot<'_>) -> Option<Candidate>,
}

/// What a choice may depend on, besides the node.
pub struct Ballot<'a> {
    pub settings: &'a Settings,
    /// `min_gain` as mass at this node.
    pub least_gain: f64,
    /// See [`c45::TrainingSet`].
    pub many_valued: &'a [u32],
}

impl Policy {
    /// `classes` is `None` for regression.
    pub fn of(settings: &Settings, classes: Option<usize>) -> Self {
        match settings.algorithm {
            Algorithm::Id3 => id3::policy(),
            Algorithm::J48 | Algorithm::Textbook | Algorithm::GainRatio => {
                c45::policy(settings.algorithm, classes)
            }
            Algorithm::Cart => cart::policy(settings.categorical_split, classes.is_some()),
        }
    }
}

impl Ballot<'_> {
    /// Whether a test gains at least `min_gain`.
    #[inline]
    pub fn is_enough(&self, candidate: &Candidate, terms: &Terms<'_>) -> bool {
        candidate.gain >= self.least_gain - terms.tolerance() || self.least_gain == 0.0
    }
}
