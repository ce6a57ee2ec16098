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
mod counts;
mod histogram;
mod job;
mod refine;
mod sieve;

pub use bound::{Prospect, Shortlist};
pub use counts::Counts;
pub use histogram::Histogram;
pub use job::Job;
pub use refine::{Picked, refine_column};

use crate::data::{BUNDLE, Bins, RowSpan, Rows, Table, deal_in_two};
use crate::impurity::Answers;
use crate::tree::{Rule, Split};
use crate::vector::fetch_ahead;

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
        let mut places = vec![ASK; binning.known()];
        if let Rule::Categories(map) = &split.test.rule {
            map.branches.iter().for_each(|&(code, branch)| places[code as usize] = branch);
            let unlisted =
                places.iter().position(|&place| place == ASK).map_or(0, |code| place_of(code as f64));
            places.iter_mut().for_each(|place| *place = if *place == ASK { unlisted } else { *place });
        } else {
            places.iter_mut().enumerate().for_each(|(bin, place)| *place = place_of(binning.top(bin)));
        }
        if let (Rule::AtMost(_), Some(bin)) = (&split.test.rule, places.iter().position(|&place| place == 1))
            && binning.is_mixed(bin)
        {
            places[bin] = ASK;
        }
        places.resize(binning.known().max(255) + 1, place_of(f64::NAN));
        Self { column, places }
    }

    /// Deals rows to the heap of their place.
    pub fn deal(
        &self,
        data: Binned<'_>,
        rows: RowSpan<'_>,
        place_of: impl Fn(f64) -> u32,
        heaps: &mut [Rows],
    ) {
        let seat = &data.bins.seats[self.column];
        let (codes, lane) = (&data.bins.bundles[seat.bundle].codes[..], seat.lane % BUNDLE);
        let (table, value) = (&self.places[..256], |id: u32| data.table.value(id as usize, self.column));
        let places = fetch_ahead(codes, rows.ids).zip(rows.ids).map(|(codes, &id)| {
            match table[usize::from(codes[lane])] {
                ASK => (id, ask(&|| place_of(value(id)))),
                place => (id, place),
            }
        });
        if codes.is_empty() {
            let (mut codes, gap) = (Vec::new(), data.bins.binnings[self.column].known() as f64);
            data.table.gather(self.column, rows.ids, &mut codes);
            let places: Vec<u32> =
                codes.iter().map(|code| self.places[code.min(gap) as u32 as usize]).collect();
            rows.deal(&places, heaps);
        } else if let [left, right, _, _] = heaps
            && rows.fractions.is_empty()
            && table.iter().all(|&place| place < 2 || place == ASK)
        {
            (left.ids, right.ids) =
                (Vec::with_capacity(rows.ids.len() + 1), Vec::with_capacity(rows.ids.len() + 1));
            deal_in_two(places.map(|(id, place)| (id, place == 1)), [&mut left.ids, &mut right.ids]);
        } else {
            rows.deal(&places.map(|(_, place)| place).collect::<Vec<u32>>(), heaps);
        }
    }
}

/// Keeps the rare look at the table out of the loop.
#[cold]
#[inline(never)]
fn ask(place: &dyn Fn() -> u32) -> u32 {
    place()
}
