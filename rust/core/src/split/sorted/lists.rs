//! A node's sorted lists: one for each column that is not yet known to be constant.

use super::Source;
use crate::data::{BUNDLE, Column, Entry, Kind, Sorter, part, part_gaps, sort_bins};
use crate::split::Rules;
use crate::tree::{Grouping, Rule, Split};
use crate::{Result, Run};

/// Threads share a node with at least this many entries.
pub(super) const SHARED_ENTRIES: usize = 48_000;

/// One column's rows in order of value, the missing ones last.
#[derive(Debug, Clone, Copy)]
pub struct List<'a> {
    pub column: u32,
    pub entries: &'a [Entry],
    /// A sparse column leaves out its zeros, whose rank this is.
    pub zero: Option<u32>,
}

impl<'a> List<'a> {
    /// Whether all of the node's `rows` have the same value, or none.
    #[inline]
    pub fn is_constant(&self, rows: usize) -> bool {
        match self.entries {
            [] => true,
            [first, ..] => self.entries.len() == rows && first.rank == self.entries[rows - 1].rank,
        }
    }

    /// Whether it is an ordered column with every row listed and known.
    #[inline]
    pub fn is_full_and_ordered(&self, rules: &Rules) -> bool {
        let has_gaps = self.entries.last().is_some_and(|last| last.rank == Entry::GAP);
        self.zero.is_none() && !has_gaps && rules.kinds[self.column as usize] == Kind::Ordered
    }

    /// The entries of all the node's `rows`, with any zeros written out in `buffer`.
    pub fn in_full(&self, rows: usize, buffer: &'a mut Vec<Entry>) -> &'a [Entry] {
        let Some(rank) = self.zero else { return self.entries };
        let mut is_listed = vec![false; rows];
        self.entries.iter().for_each(|entry| is_listed[entry.row as usize] = true);
        let (below, above) = self.entries.split_at(self.entries.partition_point(|entry| entry.rank < rank));
        buffer.clear();
        buffer.extend_from_slice(below);
        buffer
            .extend((0..rows as u32).filter(|&row| !is_listed[row as usize]).map(|row| Entry { row, rank }));
        buffer.extend_from_slice(above);
        buffer
    }
}

#[derive(Debug, Clone, Copy)]
struct Head {
    column: u32,
    /// The rank of zero in a sparse column, else [`Entry::GAP`].
    zero: u32,
    end: usize,
}

/// Lists of rising columns, end to end: what one thread works through.
#[derive(Debug, Default)]
pub struct Shelf {
    heads: Vec<Head>,
    pub(super) entries: Vec<Entry>,
}

impl Shelf {
    #[inline]
    pub(super) fn with_capacity(lists: usize, entries: usize) -> Self {
        Self { heads: Vec::with_capacity(lists), entries: Vec::with_capacity(entries) }
    }

    #[inline]
    fn list(&self, head: &Head, start: usize) -> List<'_> {
        let zero = (head.zero != Entry::GAP).then_some(head.zero);
        List { column: head.column, entries: &self.entries[start..head.end], zero }
    }

    #[inline]
    pub fn lists(&self) -> impl ExactSizeIterator<Item = List<'_>> {
        let mut start = 0;
        self.heads.iter().map(move |head| self.list(head, std::mem::replace(&mut start, head.end)))
    }

    #[inline]
    pub fn find(&self, column: u32) -> Option<List<'_>> {
        // Until a column is dropped, a shelf of them all needs no search.
        let guess =
            self.heads.get(column as usize).filter(|head| head.column == column).map(|_| column as usize);
        Some(
            self.list_at(
                guess.or_else(|| self.heads.binary_search_by_key(&column, |head| head.column).ok())?,
            ),
        )
    }

    #[inline]
    pub fn list_at(&self, at: usize) -> List<'_> {
        self.list(&self.heads[at], at.checked_sub(1).map_or(0, |before| self.heads[before].end))
    }

    /// Whether every list has all of the node's `rows`.
    #[inline]
    pub fn is_full(&self, rows: usize) -> bool {
        self.entries.len() == self.heads.len() * rows
    }

    /// The column of each list.
    #[inline]
    pub fn columns(&self) -> impl ExactSizeIterator<Item = u32> {
        self.heads.iter().map(|head| head.column)
    }

    /// Parts full lists between two sets of rows, keeps those of the first, and returns the entries of the
    /// second. `judge` renumbers an entry and says whether it is of the second. Constant lists are dropped.
    #[inline]
    pub(super) fn part_full(
        &mut self,
        sizes: [usize; 2],
        judge: impl Fn(Entry) -> (Entry, bool),
    ) -> Vec<Entry> {
        let (rows, mut leaving) = (sizes[0] + sizes[1], Vec::with_capacity(self.heads.len() * sizes[1]));
        let (mut start, mut kept, mut lists) = (0, 0, 0);
        // Neighbouring lists are parted as one, so a tiny node does not pay for a loop per column.
        for at in 0..self.heads.len() {
            let head = self.heads[at];
            if self.entries[head.end - rows].rank == self.entries[head.end - 1].rank {
                kept = part(&mut self.entries, (start..head.end - rows, kept), &mut leaving, &judge);
                start = head.end;
            } else {
                self.heads[lists] = Head { end: (lists + 1) * sizes[0], ..head };
                lists += 1;
            }
        }
        let rest = start..self.entries.len();
        kept = part(&mut self.entries, (rest, kept), &mut leaving, &judge);
        self.keep(lists, kept);
        leaving
    }

    /// Other full lists of the same columns, with this many rows.
    #[inline]
    pub(super) fn with_entries(&self, entries: Vec<Entry>, rows: usize) -> Self {
        let heads = self.heads.iter().enumerate().map(|(at, &head)| Head { end: (at + 1) * rows, ..head });
        Self { heads: heads.collect(), entries }
    }

    /// The same parting for lists of any length, which returns the second set's shelf.
    #[inline]
    pub(super) fn part_each(&mut self, sizes: [usize; 2], judge: impl Fn(Entry) -> (Entry, bool)) -> Self {
        let (rows, mut other) = (sizes[0] + sizes[1], Self::default());
        other.entries.reserve(self.entries.len() / rows * sizes[1]);
        let (mut start, mut kept, mut lists) = (0, 0, 0);
        for at in 0..self.heads.len() {
            let (head, before) = (self.heads[at], kept);
            let list = self.list(&head, start);
            let (range, zero) = (std::mem::replace(&mut start, head.end)..head.end, list.zero);
            if !list.is_constant(rows) {
                other.entries.reserve(range.len().min(sizes[1]));
                kept = part(&mut self.entries, (range, kept), &mut other.entries, &judge);
                other.close_list(head.column, zero);
                self.heads[lists] = Head { end: kept, ..head };
                lists += usize::from(kept > before);
            }
        }
        self.keep(lists, kept);
        other
    }

    #[inline]
    fn keep(&mut self, lists: usize, entries: usize) {
        self.heads.truncate(lists);
        self.entries.truncate(entries);
        if self.entries.capacity() > SHARED_ENTRIES.max(2 * entries) {
            self.entries.shrink_to_fit();
        }
    }

    /// Makes a list of the entries added since the last one, if there are any.
    #[inline]
    pub(super) fn close_list(&mut self, column: u32, zero: Option<u32>) {
        if self.entries.len() > self.heads.last().map_or(0, |head| head.end) {
            self.heads.push(Head { column, zero: zero.unwrap_or(Entry::GAP), end: self.entries.len() });
        }
    }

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
        shelf.heads.clear();
        shelf.entries.clear();
        shelf.entries.extend(entries);
        shelf.close_list(column, None);
        List { column, entries: &shelf.entries, zero: None }
    }

    /// Sorts the rising `columns`.
    pub fn sort(source: Source<'_>, columns: &[u32], run: &Run) -> Result<Self> {
        let entries: usize = columns.iter().map(|&column| entries_in(source, column)).sum();
        if run.threads() == 1 || entries < SHARED_ENTRIES {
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
