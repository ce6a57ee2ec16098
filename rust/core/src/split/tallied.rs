//! The search of columns with few categories, in nodes that are too small for a histogram of every column.
//!
//! Tallying such a column afresh at each node costs less than keeping a sorted list of it. The tallies also
//! give a ceiling, the gain of a branch per value, so that most columns need no further look.

use super::binned::{Binned, tally_bundle};
use super::categories::many_way_ceiling;
use super::{Contest, Judging, Scratch, Terms};
use crate::Result;
use crate::data::{BUNDLE, Bins};

/// The most categories in a column that is tallied.
pub const MOST_CATEGORIES: u32 = 32;
/// Threads share the bundles of a node with at least this many rows.
const SHARED_ROWS: usize = 8_000;

#[derive(Debug, Default)]
pub struct Buffers {
    bundles: Vec<Vec<f64>>,
    ceilings: Vec<f64>,
}

/// Offers the tests of the rising `columns`, which come first in the bundles, among the rows `ids`.
#[inline]
pub fn search(
    terms: &Terms<'_>,
    (data, ids): (Binned<'_>, &[u32]),
    columns: &[u32],
    scratch: &mut Scratch,
    contest: &mut Contest,
) -> Result<()> {
    let is_overall = terms.rules.judging == Judging::Overall;
    if is_overall && !contest.admits(columns[0], terms.ceiling) {
        return Ok(());
    }
    let Scratch { tallied: Buffers { bundles, ceilings }, sides, groups, .. } = scratch;
    bundles.resize_with(columns.len().div_ceil(BUNDLE), Vec::new);
    let jobs = data.bins.bundles.iter().zip(columns.chunks(BUNDLE).map(<[u32]>::len)).zip(&mut *bundles);
    let tally = |(bundle, tallies)| tally_bundle(data, bundle, (ids, terms.sample), tallies);
    if ids.len() < SHARED_ROWS {
        jobs.for_each(tally);
    } else {
        terms.run.map(jobs, tally)?;
    }

    let width = terms.total.len();
    let tallies_of = |column: u32| {
        let seat = &data.bins.seats[column as usize];
        bundles[seat.bundle][seat.bins.start * width..seat.bins.end * width]
            .split_at((seat.bins.len() - 1) * width)
    };
    let mut search = |at: usize, contest: &mut Contest| {
        groups.search_bins(terms, columns[at], tallies_of(columns[at]), sides, contest)
    };
    if is_overall {
        ceilings.clear();
        ceilings.extend(
            columns
                .iter()
                .map(|&column| tallies_of(column))
                .map(|(bins, gaps)| many_way_ceiling(terms, bins, gaps).min(terms.ceiling)),
        );
        contest.sift(ceilings, |at| columns[at], search);
    } else {
        (0..columns.len()).for_each(|at| search(at, contest));
        contest.findings.sort_by_key(|finding| finding.candidate.column);
    }
    terms.run.check()
}

/// Finds the place of each of the rows `ids` under a split of a tallied column, given that of a value.
#[inline]
pub fn place(bins: &Bins, column: usize, ids: &[u32], place_of: impl Fn(f64) -> u32, places: &mut [u32]) {
    const UNKNOWN: u32 = u32::MAX;
    let seat = &bins.seats[column];
    let (codes, gap) = (&bins.bundles[seat.bundle].codes[..], seat.bins.len() - 1);
    let mut by_code = [UNKNOWN; MOST_CATEGORIES as usize + 1];
    for (place, &id) in places.iter_mut().zip(ids) {
        let code = usize::from(codes[id as usize][seat.lane % BUNDLE]);
        if by_code[code] == UNKNOWN {
            by_code[code] = place_of(if code == gap { f64::NAN } else { code as f64 });
        }
        *place = by_code[code];
    }
}
