//! ID3: the best information gain, a branch per category, and no split without gain.

use super::Missing;
use super::policy::{Ballot, Policy};
use crate::split::{Candidate, Contest, Judging, Terms};
use crate::tree::{Criterion, Grouping};

pub fn policy() -> Policy {
    Policy {
        name: "ID3",
        criteria: &[Criterion::Entropy],
        strategies: &[Missing::Fractional, Missing::Branch, Missing::Impute, Missing::Stop],
        grouping: Grouping::PerValue,
        judging: Judging::Overall,
        weights_are_counts: false,
        choose: best_information_gain,
    }
}

fn best_information_gain(contest: &mut Contest, terms: &Terms<'_>, ballot: &Ballot<'_>) -> Option<Candidate> {
    contest.take_winner().filter(|winner| winner.gain > terms.tolerance() && ballot.is_enough(winner, terms))
}
