//! Divides a node's lists among its children, keeping their order.

use super::lists::{List, Lists, SHARED_ENTRIES, Shelf};
use crate::data::{Entry, deal_in_two, deal_to_one};
use crate::{Result, Run};

/// Marks a row that a child does not get.
const ELSEWHERE: u32 = u32::MAX;

/// Each row's position in the children. A child holds its own rows in order, and then the divided ones.
#[derive(Debug, Default)]
pub struct Moves {
    /// Each row's position among the rows of the same place.
    positions: Vec<u32>,
    /// How many rows have each place: the branches, then the divided rows, then those that stop.
    counts: Vec<u32>,
    /// The branches whose children need lists.
    wanted: Vec<u32>,
    /// For a two-way division, position × 2 + branch. For a few children, a table of positions for each.
    tables: Vec<u32>,
    /// Whether every list is full and every row goes whole to one of two children.
    is_two_way: bool,
}

impl Moves {
    #[inline]
    pub fn plan(&mut self, lists: &Lists, places: &[u32], branches: u32, wanted: impl Iterator<Item = u32>) {
        self.wanted.clear();
        self.wanted.extend(wanted);
        self.tables.clear();
        self.counts.clear();
        self.counts.resize(branches as usize + 2, 0);
        let are_full = lists.shelves().iter().all(|shelf| shelf.is_full(places.len()));
        self.is_two_way = branches == 2 && are_full && places.iter().fold(0, |any, place| any | place) < 2;
        if self.is_two_way {
            let mut on_right = 0;
            self.tables.extend(places.iter().zip(0..).map(|(&side, row)| {
                let position = std::hint::select_unpredictable(side == 1, on_right, row - on_right);
                on_right += side;
                position << 1 | side
            }));
            (self.counts[0], self.counts[1]) = (places.len() as u32 - on_right, on_right);
        } else if self.wanted.len() <= 3 {
            let divided = places.iter().filter(|&&place| place == branches).count() as u32;
            self.counts[branches as usize] = divided;
            for &branch in &self.wanted {
                let own = places.iter().filter(|&&place| place == branch).count() as u32;
                let (mut next_own, mut next_divided) = (0, own);
                self.tables.extend(places.iter().map(|&place| {
                    let position = if place == branches { next_divided } else { ELSEWHERE };
                    let position = std::hint::select_unpredictable(place == branch, next_own, position);
                    next_own += u32::from(place == branch);
                    next_divided += u32::from(place == branches);
                    position
                }));
                self.counts[branch as usize] = own;
            }
        } else {
            self.positions.clear();
            self.positions.extend(places.iter().map(|&place| {
                self.counts[place as usize] += 1;
                self.counts[place as usize] - 1
            }));
        }
    }

    fn rows_of(&self, branch: u32) -> usize {
        (self.counts[branch as usize] + self.counts[self.counts.len() - 2]) as usize
    }

    /// Gives `receive` a shelf for each wanted child in turn, with its part of this one.
    #[inline]
    fn pour(&self, shelf: &Shelf, places: &[u32], mut receive: impl FnMut(Shelf)) {
        let rows = places.len();
        if self.is_two_way {
            // Full lists divide as one long list, so a tiny node does not pay for a loop per column.
            let sizes = [self.counts[0] as usize, self.counts[1] as usize];
            let [left, right] =
                shelf.divide_full(sizes, |entries, sides| copy_to_two(entries, &self.tables, sides));
            if self.wanted[0] == 0 {
                receive(left);
            }
            if self.wanted[self.wanted.len() - 1] == 1 {
                receive(right);
            }
            return;
        }
        let lists = || shelf.lists().filter(|list| !list.is_constant(rows));
        let (heads, entries) = (shelf.lists().len(), shelf.entries.len());
        // Exact for dense lists, but for the spare entry that branch-free copying writes to.
        let shelf_for =
            |branch| Shelf::with_capacity(heads, entries.div_ceil(rows) * self.rows_of(branch) + 1);
        let room = |list: &List<'_>, branch| list.entries.len().min(self.rows_of(branch)) + 1;

        if self.wanted.len() <= 3 {
            for (&branch, table) in self.wanted.iter().zip(self.tables.chunks(rows)) {
                let mut shelf = shelf_for(branch);
                lists().for_each(|list| {
                    shelf.entries.reserve(room(&list, branch));
                    copy_to_one(list.entries, table, &mut shelf.entries);
                    shelf.close_list(list.column, list.zero);
                });
                receive(shelf);
            }
        } else {
            let mut children: Vec<Option<Shelf>> = self.counts.iter().map(|_| None).collect();
            self.wanted.iter().for_each(|&branch| children[branch as usize] = Some(shelf_for(branch)));
            lists().for_each(|list| self.copy_to_many(list, places, &mut children));
            children.into_iter().flatten().for_each(receive);
        }
    }

    fn copy_to_many(&self, list: List<'_>, places: &[u32], children: &mut [Option<Shelf>]) {
        let divided = self.counts.len() - 2;
        for &Entry { row, rank } in list.entries {
            let (place, position) = (places[row as usize] as usize, self.positions[row as usize]);
            if let Some(child) = &mut children[place] {
                child.entries.push(Entry { row: position, rank });
            } else if place == divided {
                for (child, own) in children.iter_mut().zip(&self.counts) {
                    child
                        .iter_mut()
                        .for_each(|child| child.entries.push(Entry { row: own + position, rank }));
                }
            }
        }
        children.iter_mut().flatten().for_each(|child| child.close_list(list.column, list.zero));
    }
}

#[inline(never)]
fn copy_to_two(entries: &[Entry], table: &[u32], sides: [&mut Vec<Entry>; 2]) {
    let moved = |entry: &Entry| {
        let code = table[entry.row as usize];
        (Entry { row: code >> 1, rank: entry.rank }, code & 1 == 1)
    };
    deal_in_two(entries.iter().map(moved), sides);
}

#[inline]
fn copy_to_one(entries: &[Entry], table: &[u32], child: &mut Vec<Entry>) {
    let moved = |entry: &Entry| {
        let row = table[entry.row as usize];
        (Entry { row, rank: entry.rank }, row != ELSEWHERE)
    };
    deal_to_one(entries.iter().map(moved), child);
}

impl Lists {
    /// Gives `receive` the lists of each child that `moves` wants, in order.
    #[inline]
    pub fn divide(
        self,
        places: &[u32],
        moves: &Moves,
        run: &Run,
        mut receive: impl FnMut(Self),
    ) -> Result<()> {
        match self {
            Self::Many(shelves) => {
                let parts = run.map(shelves, |shelf| {
                    let mut parts = Vec::new();
                    moves.pour(&shelf, places, |part| parts.push(part));
                    parts.into_iter()
                });
                let mut parts = parts?;
                for _ in &moves.wanted {
                    receive(
                        Self::Many(parts.iter_mut().filter_map(Iterator::next).collect()).merged_if_small(),
                    );
                }
            }
            Self::One(shelf) => moves.pour(&shelf, places, |shelf| receive(Self::One(shelf))),
        }
        Ok(())
    }

    fn merged_if_small(self) -> Self {
        let entries: usize = self.shelves().iter().map(|shelf| shelf.entries.len()).sum();
        if entries >= SHARED_ENTRIES {
            return self;
        }
        let mut all = Shelf::with_capacity(0, entries);
        for list in self.shelves().iter().flat_map(Shelf::lists) {
            all.entries.extend_from_slice(list.entries);
            all.close_list(list.column, list.zero);
        }
        Self::One(all)
    }
}
