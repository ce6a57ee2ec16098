//! Divides a node's lists among its children, keeping their order.

use super::lists::{Lists, is_worth_sharing};
use super::shelf::{List, Shelf};
use crate::data::{Entry, count_on_right, deal_to_one};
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
    /// For a two-way division, position × 2 + whether the row leaves. For a few children, a table of positions
    /// for each.
    tables: Vec<u32>,
    /// If every row goes whole to one of two children: the one that takes over its
    /// parent's memory.
    heir: Option<u32>,
}

impl Moves {
    #[inline]
    pub fn plan(&mut self, places: &[u32], branches: u32, wanted: impl Iterator<Item = u32>) {
        self.wanted.clear();
        self.wanted.extend(wanted);
        self.tables.clear();
        self.counts.clear();
        self.counts.resize(branches as usize + 2, 0);
        let all_on_right = count_on_right(places).filter(|_| branches == 2);
        self.heir = all_on_right.map(|on_right| match self.wanted[..] {
            [only] => only,
            _ => u32::from(2 * on_right as usize > places.len()),
        });
        if let (Some(heir), Some(all_on_right)) = (self.heir, all_on_right) {
            let mut on_right = 0;
            self.tables.extend(places.iter().zip(0..).map(|(&side, row)| {
                let position = std::hint::select_unpredictable(side == 1, on_right, row - on_right);
                on_right += side;
                position << 1 | (side ^ heir)
            }));
            (self.counts[0], self.counts[1]) = (places.len() as u32 - all_on_right, all_on_right);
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
    fn pour(&self, mut shelf: Shelf, places: &[u32], mut receive: impl FnMut(Shelf)) {
        let rows = places.len();
        if let Some(heir) = self.heir {
            let sizes = [heir, 1 - heir].map(|branch| self.counts[branch as usize] as usize);
            let Some(other) = self.part_in_two(&mut shelf, sizes) else { return receive(shelf) };
            let (left, right) = if heir == 0 { (shelf, other) } else { (other, shelf) };
            receive(left);
            return receive(right);
        }
        if self.wanted.len() <= 3 {
            for (&branch, table) in self.wanted.iter().zip(self.tables.chunks(rows)) {
                receive(shelf.select(table, self.rows_of(branch)));
            }
        } else {
            let mut children: Vec<Option<Shelf>> = self.counts.iter().map(|_| None).collect();
            self.wanted.iter().for_each(|&branch| {
                children[branch as usize] = Some(shelf.room_for(rows, self.rows_of(branch)))
            });
            let lists = shelf.lists().filter(|list| !list.is_constant(rows));
            lists.for_each(|list| self.copy_to_many(list, places, &mut children));
            children.into_iter().flatten().for_each(receive);
        }
    }

    /// Leaves the heir's lists on the shelf, and returns the other child's if they are wanted.
    #[inline(never)]
    fn part_in_two(&self, shelf: &mut Shelf, sizes: [usize; 2]) -> Option<Shelf> {
        let (table, is_wanted) = (&self.tables[..], self.wanted.len() == 2);
        let judge = |entry: Entry| {
            let code = table[entry.row as usize];
            (entry.with_row(code >> 1), code & 1 == 1)
        };
        if shelf.is_full(table.len()) {
            let leaving = shelf.part_full(sizes, judge);
            is_wanted.then(|| shelf.with_entries(leaving, sizes[1]))
        } else {
            let leaving = shelf.part_each(sizes, judge);
            is_wanted.then_some(leaving)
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

impl Shelf {
    /// An empty shelf for `taken` of this one's `rows`. It is exact for dense lists, but for the spare entry
    /// that branch-free copying writes to.
    fn room_for(&self, rows: usize, taken: usize) -> Self {
        Self::with_capacity(self.columns().len(), self.entries.len().div_ceil(rows) * taken + 1)
    }

    /// The lists of the `taken` rows to which `table` gives a position.
    fn select(&self, table: &[u32], taken: usize) -> Self {
        let moved = |entry: &Entry| {
            let row = table[entry.row as usize];
            (entry.with_row(row), row != ELSEWHERE)
        };
        let mut shelf = self.room_for(table.len(), taken);
        for list in self.lists().filter(|list| !list.is_constant(table.len())) {
            shelf.entries.reserve(list.entries.len().min(taken) + 1);
            deal_to_one(list.entries.iter().map(moved), &mut shelf.entries);
            shelf.close_list(list.column, list.zero);
        }
        shelf
    }
}

impl Lists {
    /// The lists of some of these lists' `rows`, given by rising position.
    pub fn select(&self, rows: usize, taken: &[u32], run: &Run) -> Result<Self> {
        let mut table = vec![ELSEWHERE; rows];
        taken.iter().zip(0..).for_each(|(&row, position)| table[row as usize] = position);
        let mut shelves = run.map(self.shelves(), |shelf| shelf.select(&table, taken.len()))?;
        Ok(if shelves.len() == 1 {
            Self::One(shelves.remove(0))
        } else {
            Self::Many(shelves).merged_if_small((taken.len(), rows), run)
        })
    }

    /// Gives `receive` the lists of each child that `moves` wants, in order. `all_rows` are the table's.
    #[inline]
    pub fn divide(
        self,
        (places, all_rows): (&[u32], usize),
        moves: &Moves,
        run: &Run,
        mut receive: impl FnMut(Self),
    ) -> Result<()> {
        match self {
            Self::Many(shelves) => {
                let parts = run.map(shelves, |shelf| {
                    let mut parts = Vec::new();
                    moves.pour(shelf, places, |part| parts.push(part));
                    parts.into_iter()
                });
                let mut parts = parts?;
                for &branch in &moves.wanted {
                    let lists = Self::Many(parts.iter_mut().filter_map(Iterator::next).collect());
                    receive(lists.merged_if_small((moves.rows_of(branch), all_rows), run));
                }
            }
            Self::One(shelf) => moves.pour(shelf, places, |shelf| receive(Self::One(shelf))),
        }
        Ok(())
    }

    fn merged_if_small(self, rows: (usize, usize), run: &Run) -> Self {
        let entries: usize = self.shelves().iter().map(|shelf| shelf.entries.len()).sum();
        if is_worth_sharing(entries, rows, run) {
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
