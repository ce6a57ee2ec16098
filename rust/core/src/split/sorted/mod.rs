//! The search for small nodes: sort once.
//!
//! Each column's rows are sorted once into a list. A split divides every list stably between the children, so
//! a whole subtree grows without sorting again. Rows are renumbered at each node, which keeps what a scan
//! looks up small and close together.

mod divide;
mod lists;
#[cfg(target_arch = "x86_64")]
pub mod packed;
#[cfg(target_arch = "x86_64")]
pub(super) mod screen;
mod shelf;
mod surrogate;

pub use divide::Moves;
pub use lists::Lists;
pub use surrogate::find_surrogates;

use self::shelf::{List, Shelf};
use super::categories::Groups;
use super::random_cut::cut_at_random;
use super::scan::{Stretch, allowed_cuts, scan_rows, scan_stretches};
use super::sweep::{Gaps, Sides, Sweep};
use super::variance::Variance;
use super::{Contest, GapSide, Judging, Scratch, Terms};
use crate::Result;
use crate::data::{Bins, Entry, Kind, Table, part_gaps};
use crate::impurity::{COUNT, Size};
use crate::settings::Splitter;

/// A node's rows and the table that they are rows of.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub table: &'a Table<'a>,
    pub ids: &'a [u32],
    /// The table's bins, if it has them.
    pub bins: Option<&'a Bins>,
}

impl<'a> Source<'a> {
    /// The bins, if this column has one per value. Its lists are then ranked by bin.
    #[inline]
    fn bins_of(&self, column: u32) -> Option<&'a Bins> {
        self.bins.filter(|bins| bins.seats[column as usize].is_exact)
    }

    /// The value of a known entry.
    #[inline]
    pub fn value(&self, column: u32, entry: &Entry) -> f64 {
        match self.bins_of(column) {
            Some(bins) => bins.binnings[column as usize].top(entry.rank as usize),
            None => self.table.value(self.ids[entry.row as usize] as usize, column as usize),
        }
    }
}

/// Offers the tests of the rising `columns`, or of all, to the contest.
#[inline]
pub fn search(
    terms: &Terms<'_>,
    (source, lists): (Source<'_>, &Lists),
    columns: Option<&[u32]>,
    scratch: &mut Scratch,
    contest: &mut Contest,
) -> Result<()> {
    let search_shelf = |shelf: &Shelf, scratch: &mut Scratch, contest: &mut Contest| {
        #[cfg(target_arch = "x86_64")]
        if columns.is_none() && screen::search(terms, source, shelf, scratch, contest) {
            return;
        }
        let mut search = |list: List<'_>| {
            if !list.is_constant(terms.sample.len) {
                search_list(
                    terms,
                    source,
                    list,
                    (&mut scratch.sides, &mut scratch.groups, &mut scratch.list),
                    contest,
                );
            }
            contest.is_decided(terms.ceiling) || terms.run.check().is_err()
        };
        match columns {
            None => shelf.lists().any(&mut search),
            Some(columns) => columns.iter().filter_map(|&column| shelf.find(column)).any(&mut search),
        };
    };
    match lists.shelves() {
        [shelf] => search_shelf(shelf, scratch, contest),
        shelves => {
            let contests = terms.run.map(shelves, |shelf| {
                let mut contest = Contest::new(terms);
                search_shelf(shelf, &mut Scratch::default(), &mut contest);
                contest
            })?;
            contests.into_iter().for_each(|later| contest.merge(later));
        }
    }
    terms.run.check()
}

/// Whether the one best cut by variance is all that is asked for.
#[inline]
fn is_simple(terms: &Terms<'_>) -> bool {
    terms.rules.judging == Judging::Overall
        && terms.rules.splitter == Splitter::Best
        && Variance::serves(terms.formula.shape)
}

#[inline]
fn search_list(
    terms: &Terms<'_>,
    source: Source<'_>,
    list: List<'_>,
    scratch: (&mut Sides, &mut Groups, &mut Vec<Entry>),
    contest: &mut Contest,
) {
    // Most nodes hold a handful of rows, where setting up a sweep would cost more than the scan.
    if is_simple(terms)
        && list.is_full_and_ordered(terms.rules)
        && terms.rules.direction(list.column as usize) == 0
    {
        let cuts = allowed_cuts(terms.sample, list.entries, Default::default(), terms.least);
        let test = (list.column, GapSide::Unmet);
        return Variance::new(terms.sample, terms.total).scan(test, (0.0, 0.0), list.entries, cuts, contest);
    }
    sweep_list(terms, source, list, scratch, contest);
    contest.close_column(terms);
}

fn sweep_list(
    terms: &Terms<'_>,
    source: Source<'_>,
    list: List<'_>,
    (sides, groups, buffer): (&mut Sides, &mut Groups, &mut Vec<Entry>),
    contest: &mut Contest,
) {
    let is_ordered = terms.rules.kinds[list.column as usize] == Kind::Ordered;
    let is_random = terms.rules.splitter == Splitter::Random;
    let lumps_zeros = list.zero.filter(|_| is_ordered && !is_random && terms.rankings.is_empty());
    let entries = if lumps_zeros.is_some() { list.entries } else { list.in_full(terms.sample.len, buffer) };
    let (known, gaps) = part_gaps(entries);
    let sweep = &mut Sweep::new(terms, list.column, Gaps::Rows(gaps), sides);
    let value_of = |entry: &Entry| source.value(list.column, entry);

    if let Some(zero) = lumps_zeros {
        let (below, above) = known.split_at(known.partition_point(|entry| entry.rank < zero));
        let mut tallies = vec![0.0; 2 * terms.total.len()];
        let (below_tally, above_tally) = tallies.split_at_mut(terms.total.len());
        terms.sample.add_entries(below, below_tally);
        terms.sample.add_entries(above, above_tally);
        let rest = |slot: usize| terms.total[slot] - sweep.gaps[slot] - below_tally[slot] - above_tally[slot];
        let zeros: Vec<f64> = (COUNT..terms.total.len()).map(rest).collect();
        let stretches = [
            (!below.is_empty()).then_some(Stretch::Rows(below, below_tally)),
            (entries.len() < terms.sample.len).then_some(Stretch::Value(0.0, &zeros)),
            (!above.is_empty()).then_some(Stretch::Rows(above, above_tally)),
        ];
        scan_stretches(sweep, stretches.iter().flatten(), value_of, contest);
    } else if !is_ordered {
        groups.load_rows(known, terms.sample);
        groups.search(known, sweep, contest);
    } else if is_random {
        cut_at_random(sweep, known, value_of, contest);
    } else {
        sweep.each_pass(contest, |sweep, contest| {
            let after = if sweep.side == GapSide::Right { Size::of(sweep.gaps) } else { Size::default() };
            scan_rows(sweep, known, after, contest);
        });
    }
}
