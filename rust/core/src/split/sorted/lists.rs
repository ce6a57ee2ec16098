//! A node's sorted lists: one for each column that is not yet known to be constant.

use super::Source;
use super::shelf::{List, SHARED_ENTRIES, Shelf};
use crate::data::{BUNDLE, Column, Entry, Sorter, part_gaps, sort_bins};
use crate::tree::{Grouping, Rule, Split};
use crate::{Result, Run};

impl Shelf {
    fn sort(source: Source<'_>, columns: &[u32], run: &Run) -> Self {
        let mut shelf =
            Self::with_capacity(columns.len(), columns.iter().map(|&c| entries_in(source, c)).sum());
        let (mut sorter, mut values, mut positions) = (Sorter::default(), Vec::new(), Vec::new());
        let (mut bundle, mut codes) = (usize::MAX, Vec::new());
        for &column in columns.iter().take_while(|_| run.check().is_ok()) {
            let (start, kind) = (shelf.entries.len(), source.table.kinds()[column as usize]);
            if let Some(bins) = source.bins_of(column) {
                let seat = &bins.seats[column as usize];
                if std::mem::replace(&mut bundle, seat.bundle) != seat.bundle {
                    let all = &bins.bundles[bundle].codes[..];
                    codes.clear();
                    codes.extend(source.ids.iter().map(|&id| all[id as usize]));
                }
                shelf.entries.resize(start + codes.len(), Entry::default());
                sort_bins(
                    &codes,
                    |codes| codes[seat.lane % BUNDLE],
                    seat.bins.len() - 1,
                    &mut shelf.entries[start..],
                );
                shelf.close_list(column, None);
                continue;
            }
            let is_sparse = gather(source, column as usize, &mut values, &mut positions);
            shelf.entries.resize(start + values.len(), Entry::default());
            sorter.sort(&values, kind, &mut shelf.entries[start..]);
            let stand_in = |entry: &Entry| entry.row as usize == positions.len();
            let zero = is_sparse.then(|| shelf.entries[start..].iter().position(stand_in)).flatten();
            let zero = zero.map(|at| shelf.entries.remove(start + at).rank);
            if is_sparse {
                shelf.entries[start..].iter_mut().for_each(|entry| entry.row = positions[entry.row as usize]);
            }
            shelf.close_list(column, zero);
        }
        shelf
    }
}

/// The most entries that a column's list can need.
fn entries_in(source: Source<'_>, column: u32) -> usize {
    match source.table.columns()[column as usize] {
        Column::Sparse(sparse) => source.ids.len().min(sparse.rows.len()) + 1,
        _ => source.ids.len(),
    }
}

/// Fetches a column's values and says whether it is sparse. If so, they are only those other than zero, at
/// `positions` among the rows, which must be rising; and then one zero, to be given its rank.
fn gather(source: Source<'_>, column: usize, values: &mut Vec<f64>, positions: &mut Vec<u32>) -> bool {
    let Column::Sparse(sparse) = source.table.columns()[column] else {
        source.table.gather(column, source.ids, values);
        return false;
    };
    values.clear();
    positions.clear();
    let has_all = source.ids.len() == source.table.rows();
    for (&id, &cell) in sparse.rows.iter().zip(sparse.values).filter(|&(_, &cell)| cell != 0.0) {
        if let Ok(position) = if has_all { Ok(id as usize) } else { source.ids.binary_search(&id) } {
            values.push(source.table.kinds()[column].read(cell));
            positions.push(position as u32);
        }
    }
    values.push(0.0);
    true
}

/// Whether threads should share a node that has these entries, and some of the table's rows. Lesser nodes are
/// many enough for each thread to have its own, and there one list's gain spares searching the others.
pub(super) fn is_worth_sharing(entries: usize, (rows, all_rows): (usize, usize), run: &Run) -> bool {
    run.threads() > 1 && entries >= SHARED_ENTRIES && 2 * run.threads() * rows >= all_rows
}

/// A node's lists, on a shelf for each task that may share them.
#[derive(Debug)]
pub enum Lists {
    One(Shelf),
    Many(Vec<Shelf>),
}

impl Default for Lists {
    fn default() -> Self {
        Self::One(Shelf::default())
    }
}

impl Lists {
    /// Replaces them with one full list.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub(super) fn hold_only(&mut self, column: u32, entries: impl Iterator<Item = Entry>) -> List<'_> {
        let Self::One(shelf) = self else { unreachable!("one list needs one shelf") };
        shelf.hold_only(column, entries)
    }

    /// Sorts the rising `columns`.
    pub fn sort(source: Source<'_>, columns: &[u32], run: &Run) -> Result<Self> {
        let entries: usize = columns.iter().map(|&column| entries_in(source, column)).sum();
        if !is_worth_sharing(entries, (source.ids.len(), source.table.rows()), run) {
            let shelf = Shelf::sort(source, columns, run);
            return run.check().map(|()| Self::One(shelf));
        }
        let tasks = columns.chunks(columns.len().div_ceil(8 * run.threads()));
        Ok(Self::Many(run.map(tasks, |columns| Shelf::sort(source, columns, run))?))
    }

    #[inline]
    pub fn shelves(&self) -> &[Shelf] {
        match self {
            Self::One(shelf) => std::slice::from_ref(shelf),
            Self::Many(shelves) => shelves,
        }
    }

    #[inline]
    pub fn find(&self, column: u32) -> Option<List<'_>> {
        self.shelves().iter().find_map(|shelf| shelf.find(column))
    }

    /// The values on either side of a cut that was named by its position.
    #[inline]
    pub fn values_at(&self, source: Source<'_>, column: u32, position: u32) -> (f64, f64) {
        let mut buffer = Vec::new();
        let list = self.find(column).expect("the cut came from these lists");
        let pair = &list.in_full(source.ids.len(), &mut buffer)[position as usize..];
        (source.value(column, &pair[0]), source.value(column, &pair[1]))
    }

    /// Finds each row's place under a split, asking `place_of` about one row of each run that must go the same
    /// way. `position` is that of its cut in the list, if known.
    #[inline]
    pub fn place(
        &self,
        split: &Split,
        position: Option<u32>,
        place_of: impl Fn(u32) -> u32,
        places: &mut [u32],
    ) {
        let Some(list) =
            self.find(split.test.column).filter(|list| position.is_none() || list.zero.is_none())
        else {
            return places.iter_mut().zip(0..).for_each(|(place, row)| *place = place_of(row));
        };
        if list.entries.len() < places.len() {
            places.fill(0);
            list.entries.iter().for_each(|entry| places[entry.row as usize] = 1);
            let a_zero = places.iter().position(|&is_listed| is_listed == 0).unwrap_or_default();
            places.fill(place_of(a_zero as u32));
        }
        let fill = |places: &mut [u32], rows: &[Entry], place| {
            rows.iter().for_each(|entry| places[entry.row as usize] = place)
        };
        let (known, gaps) = part_gaps(list.entries);
        if let Some(position) = position {
            let (left, right) = known.split_at(position as usize + 1);
            fill(places, left, 0);
            fill(places, right, 1);
        } else if let Rule::Categories(map) = &split.test.rule
            && map.grouping != Grouping::OneVsRest
            && list.zero.is_none()
        {
            // The test lists exactly the codes that are here, in the same order.
            let (mut at, mut before) = (0, known[0].rank);
            for entry in known {
                at += usize::from(entry.rank != std::mem::replace(&mut before, entry.rank));
                places[entry.row as usize] = map.branches[at].1;
            }
        } else {
            known.chunk_by(|a, b| a.rank == b.rank).for_each(|run| fill(places, run, place_of(run[0].row)));
        }
        let alike = if split.surrogates.is_empty() { gaps.len().max(1) } else { 1 };
        gaps.chunks(alike).for_each(|run| fill(places, run, place_of(run[0].row)));
    }
}
