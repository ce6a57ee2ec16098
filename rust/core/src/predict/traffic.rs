//! Takes a block of rows to where they halt: some steps for all, then again for those that still move.

use super::compact::{Compact, State};
use super::source::{BLOCK, Block};
use crate::data::Table;
use crate::tree::{Route, Tree};

/// Steps between two looks at which rows have halted. Fewer would waste less but look more often.
const STRIDE: usize = 6;
/// The same for the parts of divided rows, which halt more often.
const PART_STRIDE: usize = 2;

const ALL_ROWS: [u32; BLOCK] = {
    let (mut rows, mut row) = ([0; BLOCK], 0);
    while row < BLOCK {
        rows[row] = row as u32;
        row += 1;
    }
    rows
};

/// The slot where each row of the block ends or stalls.
pub(super) fn halts(compact: &Compact, block: &Block) -> [u32; BLOCK] {
    let (mut halts, mut slots) = ([0; BLOCK], [0; BLOCK]);
    let (mut rows, mut moving, mut steps) = (ALL_ROWS, block.rows.len(), compact.usual_depth);
    if compact.depth <= steps + 2 {
        block.advance(&rows[..moving], &mut halts[..moving], compact.depth);
        return halts;
    }
    let mut left = compact.depth;
    while left > steps && moving > 0 {
        block.advance(&rows[..moving], &mut slots[..moving], steps);
        let mut kept = 0;
        for lane in 0..moving {
            let (row, slot) = (rows[lane], slots[lane]);
            halts[row as usize % BLOCK] = slot;
            (rows[kept % BLOCK], slots[kept % BLOCK]) = (row, slot);
            kept += usize::from(compact.slots[slot as usize].state == State::Moves);
        }
        (moving, left, steps) = (kept, left - steps, STRIDE);
    }
    block.advance(&rows[..moving], &mut slots[..moving], left.min(steps));
    rows[..moving].iter().zip(slots).for_each(|(&row, slot)| halts[row as usize] = slot);
    halts
}

/// A part of a row, at a slot.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Part {
    /// Counted from the block's first.
    pub row: u32,
    pub slot: u32,
    pub share: f64,
}

/// Room for the parts of stalled rows. Its vectors only grow, and what counts of each is kept apart.
#[derive(Debug, Default)]
pub(super) struct Divider {
    rows: Vec<u32>,
    slots: Vec<u32>,
    shares: Vec<f64>,
    moving: usize,
    ended: Vec<Part>,
    stalled: Vec<Part>,
}

impl Divider {
    /// Takes stalled rows on, and gives `end` each part as it ends. The order of a row's parts does not
    /// depend on the other rows, so neither does the rounding of its answer.
    pub fn finish(
        &mut self,
        (tree, compact): (&Tree, &Compact),
        (table, block): (&Table, &Block),
        rows: impl Iterator<Item = Part>,
        mut end: impl FnMut(&[Part]),
    ) {
        let mut stalled = std::mem::take(&mut self.stalled);
        stalled.clear();
        stalled.extend(rows);
        let mut stalls = stalled.len();
        while stalls + self.moving > 0 {
            for part in &stalled[..stalls] {
                self.release(tree, compact, part, |column| {
                    table.value(block.rows.start + part.row as usize, column)
                });
            }
            let count = self.moving;
            block.advance(&self.rows[..count], &mut self.slots[..count], PART_STRIDE);

            for list in [&mut self.ended, &mut stalled] {
                list.resize(count.max(list.len()), Part::default());
            }
            // Each part is written to all three lists and counted in one, which needs no branch.
            let (rows, slots, shares) =
                (&mut self.rows[..count], &mut self.slots[..count], &mut self.shares[..count]);
            let (mut moving, mut ends) = (0, 0);
            stalls = 0;
            for lane in 0..count {
                let part = Part { row: rows[lane], slot: slots[lane], share: shares[lane] };
                (rows[moving], slots[moving], shares[moving]) = (part.row, part.slot, part.share);
                (self.ended[ends], stalled[stalls]) = (part, part);
                let state = compact.slots[part.slot as usize].state;
                moving += usize::from(state == State::Moves);
                ends += usize::from(state == State::Ends);
                stalls += usize::from(state == State::Stalls);
            }
            self.moving = moving;
            end(&self.ended[..ends]);
        }
        self.stalled = stalled;
    }

    /// Sets a stalled part moving again, whole or divided.
    #[inline]
    fn release(&mut self, tree: &Tree, compact: &Compact, part: &Part, value_in: impl Fn(usize) -> f64) {
        let fork = compact.forks[part.slot as usize];
        let mut branches = fork.divides;
        if branches == 0 {
            let split =
                tree.split(compact.nodes[part.slot as usize] as usize).expect("rows stall at a split");
            match split.route(value_in) {
                Route::Branch(branch) => return self.push(part.row, fork.first + branch, part.share),
                Route::Stop => return self.push(part.row, fork.first + split.branches, part.share),
                Route::Divide => branches = split.branches,
            }
        }
        for slot in fork.first..fork.first + branches {
            self.push(part.row, slot, part.share * compact.parts[slot as usize]);
        }
    }

    #[inline(always)]
    fn push(&mut self, row: u32, slot: u32, share: f64) {
        let at = self.moving;
        if at == self.rows.len() {
            self.grow();
        }
        (self.rows[at], self.slots[at], self.shares[at], self.moving) = (row, slot, share, at + 1);
    }

    #[cold]
    fn grow(&mut self) {
        let room = 2 * self.rows.len() + 32;
        self.rows.resize(room, 0);
        self.slots.resize(room, 0);
        self.shares.resize(room, 0.0);
    }
}
