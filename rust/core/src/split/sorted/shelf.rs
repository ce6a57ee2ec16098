//! Sorted lists end to end, and their parting in place.

use crate::data::{Entry, Kind, part};
use crate::split::Rules;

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

    /// Replaces the lists with one that is full.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub(super) fn hold_only(&mut self, column: u32, entries: impl Iterator<Item = Entry>) -> List<'_> {
        self.heads.clear();
        self.entries.clear();
        self.entries.extend(entries);
        self.close_list(column, None);
        List { column, entries: &self.entries, zero: None }
    }
}
