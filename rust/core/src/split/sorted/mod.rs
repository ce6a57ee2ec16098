//! The search for small nodes: sort once.
//!
//! Each column's rows are sorted once into a list. A split divides every list stably between the children, so
//! a whole subtree grows without sorting again. Rows are renumbered at each node, which keeps what a scan
//! looks up small and close together.

mod divide;
mod lists;
mod surrogate;

pub use divide::Moves;
pub use lists::Lists;
pub use surrogate::find_surrogates;

use self::lists::{List, Shelf};
use super::kernels::Variance;
use super::scan::{Stretch, allowed_cuts, scan_rows, scan_stretches};
use super::sweep::{Gaps, Sweep};
use super::{Contest, GapSide, Judging, Scratch, Terms, random};
use crate::Result;
use crate::data::{Entry, Kind, Table, part_gaps};
use crate::impurity::{COUNT, Size};
use crate::settings::Splitter;

/// A node's rows and the table that they are rows of.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub table: &'a Table<'a>,
    pub ids: &'a [u32],
}

impl Source<'_> {
    #[inline]
    pub fn value(&self, column: u32, entry: &Entry) -> f64 {
        self.table.value(self.ids[entry.row as usize] as usize, column as usize)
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
    let search_shelf = |shelf: &Shelf, scratch: &mut Scratch, contest: &mut Contest| match columns {
        None => search_lists(terms, source, shelf.lists(), scratch, contest),
        Some(columns) => {
            search_lists(terms, source, columns.iter().filter_map(|&c| shelf.find(c)), scratch, contest)
        }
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

#[inline]
fn search_lists<'a>(
    terms: &Terms<'_>,
    source: Source<'_>,
    lists: impl Iterator<Item = List<'a>>,
    scratch: &mut Scratch,
    contest: &mut Contest,
) {
    let (rules, sample) = (terms.rules, terms.sample);
    // Most nodes hold a handful of rows, where setting up a sweep would cost more than the scan.
    let is_simple = rules.judging == Judging::Overall && rules.splitter == Splitter::Best;
    let variance =
        (is_simple && Variance::serves(terms.formula.shape)).then(|| Variance::new(sample, terms.total));
    let mut same_cuts = None;
    for list in lists.filter(|list| !list.is_constant(sample.len)) {
        match &variance {
            Some(variance)
                if list.is_full_and_ordered(rules) && rules.direction(list.column as usize) == 0 =>
            {
                let find_cuts = || allowed_cuts(sample, list.entries, Default::default(), terms.least);
                let cuts = if sample.weights.is_empty() {
                    same_cuts.get_or_insert_with(find_cuts).clone()
                } else {
                    find_cuts()
                };
                variance.scan((list.column, GapSide::Unmet), (0.0, 0.0), list.entries, cuts, contest);
            }
            _ if terms.run.check().is_err() => break,
            _ => {
                search_list(terms, source, list, scratch, contest);
                contest.close_column(terms);
            }
        }
        if contest.is_decided(terms) {
            break;
        }
    }
}

fn search_list(
    terms: &Terms<'_>,
    source: Source<'_>,
    list: List<'_>,
    scratch: &mut Scratch,
    contest: &mut Contest,
) {
    let is_ordered = terms.rules.kinds[list.column as usize] == Kind::Ordered;
    let is_random = terms.rules.splitter == Splitter::Random;
    let lumps_zeros = list.zero.filter(|_| is_ordered && !is_random && terms.rankings.is_empty());
    let entries =
        if lumps_zeros.is_some() { list.entries } else { list.in_full(terms.sample.len, &mut scratch.list) };
    let (known, gaps) = part_gaps(entries);
    let sweep = &mut Sweep::new(terms, list.column, Gaps::Rows(gaps), &mut scratch.sides);
    let value_of = |entry: &Entry| source.value(list.column, entry);

    if let Some(zero) = lumps_zeros {
        let (below, above) = known.split_at(known.partition_point(|entry| entry.rank < zero));
        let mut tallies = vec![0.0; 2 * terms.total.len()];
        let (below_tally, above_tally) = tallies.split_at_mut(terms.total.len());
        terms.sample.add_rows(below.iter().map(|entry| entry.row as usize), below_tally);
        terms.sample.add_rows(above.iter().map(|entry| entry.row as usize), above_tally);
        let rest = |slot: usize| terms.total[slot] - sweep.gaps[slot] - below_tally[slot] - above_tally[slot];
        let zeros: Vec<f64> = (COUNT..terms.total.len()).map(rest).collect();
        let stretches = [
            (!below.is_empty()).then_some(Stretch::Rows(below, below_tally)),
            (entries.len() < terms.sample.len).then_some(Stretch::Value(0.0, &zeros)),
            (!above.is_empty()).then_some(Stretch::Rows(above, above_tally)),
        ];
        scan_stretches(sweep, stretches.iter().flatten(), value_of, contest);
    } else if !is_ordered {
        scratch.groups.load_rows(known, terms.sample);
        scratch.groups.search(known, sweep, contest);
    } else if is_random {
        random::cut_at_random(sweep, known, value_of, contest);
    } else {
        sweep.each_pass(contest, |sweep, contest| {
            let after = if sweep.side == GapSide::Right { Size::of(sweep.gaps) } else { Size::default() };
            scan_rows(sweep, known, after, contest);
        });
    }
}
