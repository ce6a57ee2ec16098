//! The search for large nodes: exact splits at the price of a histogram.
//!
//! 1. **Tally** the node's rows per bin ([`Histogram`]).
//! 2. **Bound.** The best cut between bins is a floor under the best gain. Scores are convex, so a bin's tally
//!    puts a ceiling on any cut inside it. Bins that reach the floor make the [`Shortlist`].
//! 3. **Pick** the few rows in shortlisted bins ([`Picked`]).
//! 4. **Refine:** sort and scan those rows, and take the best of all. If they are many, [`zoom`] thins them first.
//!
//! Only steps 1 and 3 look at rows, and their results add up over any division of the rows, so they can run
//! on threads or on other machines.

mod bound;
mod counts;
mod histogram;
mod job;
#[cfg(target_arch = "x86_64")]
mod matching;
mod refine;
mod sieve;
mod zoom;

pub use bound::{Prospect, Shortlist};
pub use counts::Counts;
pub use histogram::Histogram;
pub use job::Job;
pub use refine::{Picked, refine_column};

use crate::data::{BUNDLE, Bins, RowSpan, Rows, Table, count_on_right, deal_in_two};
use crate::impurity::Answers;
use crate::tree::{Rule, Split};
use crate::vector::{fetch_ahead, widened};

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
        let mut places = Vec::new();
        let mut values = Vec::new();
        if codes.is_empty() {
            let gap = data.bins.binnings[self.column].known() as f64;
            data.table.gather(self.column, rows.ids, &mut values);
            places.extend(values.iter().map(|code| self.places[code.min(gap) as u32 as usize]));
        } else {
            let table = &self.places[..256];
            places.extend(fetch_ahead(codes, rows.ids).map(|codes| table[usize::from(codes[lane])]));
        }
        if self.places.contains(&ASK) {
            // Fetched together, the values wait for memory side by side.
            let asking = widened(
                #[inline(always)]
                || positions_of(ASK, &places),
            );
            data.table.gather(self.column, &rows.pick(&asking).ids, &mut values);
            asking.into_iter().zip(values).for_each(|(at, value)| places[at as usize] = place_of(value));
        }
        match count_on_right(&places).filter(|_| rows.fractions.is_empty()) {
            Some(on_right) => {
                let [left, right, ..] = heaps else { unreachable!("a split has two branches") };
                left.ids.reserve_exact(places.len() - on_right as usize + 1);
                right.ids.reserve_exact(on_right as usize + 1);
                deal_in_two(
                    rows.ids.iter().zip(places).map(|(&id, place)| (id, place == 1)),
                    [&mut left.ids, &mut right.ids],
                );
            }
            None => rows.deal(&places, heaps),
        }
    }
}

/// Where a rare place stands.
#[inline(always)]
fn positions_of(wanted: u32, places: &[u32]) -> Vec<u32> {
    let mut positions = Vec::new();
    for (run, first) in places.chunks(64).zip((0..).step_by(64)) {
        let mut found =
            run.iter().zip(0..).fold(0u64, |found, (&place, at)| found | u64::from(place == wanted) << at);
        while found != 0 {
            positions.push(first + found.trailing_zeros());
            found &= found - 1;
        }
    }
    positions
}
