//! The search for large nodes: exact splits at the price of a histogram.
//!
//! 1. **Tally** the node's rows per bin ([`Histogram`]).
//! 2. **Bound.** The best cut between bins is a floor under the best gain. Scores are convex, so a bin's tally
//!    puts a ceiling on any cut inside it. Bins that reach the floor make the [`Shortlist`].
//! 3. **Pick** the few rows in shortlisted bins ([`Picked`]).
//! 4. **Refine:** sort and scan those rows, and take the best of all.
//!
//! Only steps 1 and 3 look at rows, and their results add up over any division of the rows, so they can run
//! on threads or on other machines.

mod bound;
mod histogram;
mod refine;

pub use bound::Shortlist;
pub use histogram::Histogram;
pub use refine::Picked;

use crate::data::{Bins, RowSpan, Table};
use crate::impurity::Answers;
use crate::tree::{Rule, Split};

/// Training rows with their bins.
#[derive(Clone, Copy)]
pub struct Binned<'a> {
    pub table: &'a Table<'a>,
    pub answers: &'a Answers<'a>,
    pub bins: &'a Bins,
}

/// The place of each bin's rows under a split.
pub struct BinPlaces {
    column: usize,
    places: Vec<u32>,
}

/// Marks the bin that a threshold runs through.
const ASK: u32 = u32::MAX;

impl BinPlaces {
    /// `place_of` gives the place of a value in the split's column.
    pub fn new(bins: &Bins, split: &Split, place_of: impl Fn(f64) -> u32) -> Self {
        let column = split.test.column as usize;
        let binning = &bins.binnings[column];
        let mut places: Vec<u32> = (0..binning.known()).map(|bin| place_of(binning.top(bin))).collect();
        if let (Rule::AtMost(_), Some(bin)) = (&split.test.rule, places.iter().position(|&place| place == 1))
            && binning.is_mixed(bin)
        {
            places[bin] = ASK;
        }
        places.resize(binning.known().max(255) + 1, place_of(f64::NAN));
        Self { column, places }
    }

    /// Replaces `places` with those of some rows.
    pub fn of_rows(
        &self,
        data: Binned<'_>,
        rows: RowSpan<'_>,
        place_of: impl Fn(f64) -> u32,
        places: &mut Vec<u32>,
    ) {
        let seat = &data.bins.seats[self.column];
        let (codes, lane) = (&data.bins.bundles[seat.bundle].codes[..], seat.lane % crate::data::BUNDLE);
        let value = |id: u32| data.table.value(id as usize, self.column);
        places.clear();
        if codes.is_empty() {
            let gap = data.bins.binnings[self.column].known() as f64;
            return places.extend(rows.ids.iter().map(|&id| self.places[value(id).min(gap) as usize]));
        }
        let table = &self.places[..256];
        places.extend(rows.ids.iter().map(|&id| table[usize::from(codes[id as usize][lane])]));
        for (places, ids) in places.chunks_mut(16).zip(rows.ids.chunks(16)) {
            if places.iter().fold(false, |any, &place| any | (place == ASK)) {
                places
                    .iter_mut()
                    .zip(ids)
                    .filter(|(place, _)| **place == ASK)
                    .for_each(|(p, &id)| *p = place_of(value(id)));
            }
        }
    }
}
