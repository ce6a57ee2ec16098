//! CART: the two-way test that lowers impurity most, even if by nothing.

use super::policy::{Ballot, Policy};
use super::{CategoricalSplit, Missing};
use crate::split::{Candidate, Contest, Judging, Terms};
use crate::tree::Criterion::{AbsoluteError, Entropy, Gini, Poisson, SquaredError};
use crate::tree::Grouping;

pub fn policy(categorical_split: CategoricalSplit, has_classes: bool) -> Policy {
    Policy {
        name: "CART",
        criteria: if has_classes { &[Gini, Entropy] } else { &[SquaredError, AbsoluteError, Poisson] },
        strategies: &[
            Missing::Learned,
            Missing::Fractional,
            Missing::Surrogate,
            Missing::Impute,
            Missing::Stop,
        ],
        grouping: match categorical_split {
            CategoricalSplit::Subset => Grouping::Subset,
            CategoricalSplit::OneVsRest => Grouping::OneVsRest,
        },
        judging: Judging::Overall,
        weights_are_counts: false,
        choose: best_gain,
    }
}

fn best_gain(contest: &mut Contest, terms: &Terms<'_>, ballot: &Ballot<'_>) -> Option<Candidate> {
    contest.take_winner().filter(|winner| ballot.is_enough(winner, terms))
}
