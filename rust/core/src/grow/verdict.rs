//! Turns the winning test into the tree's split: its threshold, its branches, and where gaps will go.

use super::Missing;
use super::step::Growth;
use crate::impurity::WEIGHT;
use crate::split::sorted::{Lists, Source, find_surrogates};
use crate::split::{Candidate, Cut, GapSide, Terms, midpoint};
use crate::tree::{Grouping, Route, Rule, Split, Test};
use crate::{Result, TOLERANCE};

impl Growth<'_> {
    /// The split, and the position of its cut if it came from the node's sorted `lists`.
    #[inline]
    pub fn make_split(
        &self,
        winner: Candidate,
        terms: &Terms<'_>,
        lists: Option<(Source<'_>, &Lists)>,
        places: &mut Vec<u32>,
    ) -> Result<(Split, Option<u32>)> {
        let Candidate { column, cut, side, gain, left_weight } = winner;
        let (weight, mut position, mut branches) = (terms.total[WEIGHT], None, 2);
        let between = match (&cut, lists) {
            (&Cut::After(at), Some((source, lists))) => {
                position = Some(at);
                Some(lists.values_at(source, column, at).into())
            }
            (&Cut::Between(low, high), _) => Some([low, high]),
            _ => None,
        };
        let rule = match cut {
            Cut::After(_) | Cut::Between(..) => {
                let [low, high] = between.expect("only the sorted search names a cut by its position");
                Rule::AtMost(self.threshold(column, low, high))
            }
            Cut::At(threshold) => Rule::AtMost(threshold),
            Cut::Known => Rule::Known,
            Cut::Categories(map) => {
                if map.grouping == Grouping::PerValue {
                    branches = map.branches.len() as u32;
                }
                Rule::Categories(map)
            }
        };
        let test = Test { column, rule };
        let heavier = Route::Branch(u32::from(left_weight <= weight - left_weight + TOLERANCE * weight));
        let gap = match (terms.rules.missing, side) {
            (_, GapSide::Left) => Route::Branch(0),
            (_, GapSide::Right) => Route::Branch(1),
            (Missing::Learned, _) => heavier,
            (Missing::Fractional, _) => Route::Divide,
            (Missing::Impute, _) => test.route(self.fills[column as usize]).unwrap_or(heavier),
            (Missing::Branch, GapSide::Apart) => {
                branches += 1;
                Route::Branch(branches - 1)
            }
            (Missing::Branch | Missing::Stop | Missing::Surrogate, _) => Route::Stop,
        };
        let gain = gain.max(0.0) / weight * self.plan.impurity_unit;
        let mut split = Split {
            test,
            branches,
            surrogates: Box::default(),
            gap,
            gain,
            between: between.map(|ends| ends.map(|end| end + 0.0)),
        };
        if let (Missing::Surrogate, Some((source, lists))) = (terms.rules.missing, lists) {
            self.place_by_lists(&split, position, (source.ids, lists), places);
            let (surrogates, majority) = find_surrogates(terms, (source, lists), column, places)?;
            (split.surrogates, split.gap) = (surrogates, Route::Branch(majority));
        }
        Ok((split, position))
    }

    #[inline]
    fn threshold(&self, column: u32, low: f64, high: f64) -> f64 {
        self.training_set.as_ref().map_or_else(|| midpoint(low, high), |set| set.threshold(column, low, high))
    }
}
