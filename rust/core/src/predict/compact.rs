//! The tree as an array of 16-byte slots, with nothing in them that a step does not need.
//!
//! A node's children lie side by side, followed by a slot for the rows that stop at it and one for the rows
//! that stall there, if it has such rows. So every step is an addition. A slot where a row halts leads to
//! itself, and a row can take too many steps without harm.

use crate::data::Kind;
use crate::tree::{Grouping, Route, Rule, Split, Tree};

/// What a row does at a slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// It takes another step.
    Moves,
    /// It has its answer.
    Ends,
    /// It needs more than a step: to be divided, or to be placed by the tree itself.
    Stalls,
}

/// A node, or the place for the rows that go no further than one.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(16))]
pub(super) struct Slot {
    /// A greater value adds 1 to `first`.
    pub threshold: f64,
    /// The slot of branch 0.
    pub first: u32,
    /// A position in [`Compact::columns`].
    pub column: u16,
    /// What a missing value adds to `first`.
    pub gap: u8,
    pub state: State,
}

/// Where a slot's entries lie in [`Compact::offsets`]: one for each code, then one for any other value.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Lookup {
    pub start: u32,
    pub codes: u32,
}

/// What becomes of a row at a slot where it stalls.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Fork {
    /// The slot of branch 0.
    pub first: u32,
    /// The number of branches if the row is sure to be divided; 0 if the tree must be asked.
    pub divides: u32,
}

/// Tests on categories get a lookup table, from the root down, until this many entries are spent. After that
/// they get one only if it is about as small as the test.
const SPARE_OFFSETS: usize = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct Compact {
    /// Every step from a slot leads to a slot. Slot 0 is the root.
    pub slots: Vec<Slot>,
    /// The node that each slot belongs to.
    pub nodes: Vec<u32>,
    /// The columns that the slots read.
    pub columns: Vec<u32>,
    /// Per slot, or empty if no test needs one.
    pub lookups: Vec<Lookup>,
    /// What each category adds to a slot's `first`. Entry 0 is 0, and serves the slots that have no table.
    pub offsets: Vec<u32>,
    /// Per slot, or empty if no row can stall.
    pub forks: Vec<Fork>,
    /// Per slot, its part of a row that its parent divides; empty if no row can stall.
    pub parts: Vec<f64>,
    /// How many steps most rows take.
    pub usual_depth: usize,
    /// How many steps are enough for any row.
    pub depth: usize,
}

impl Compact {
    pub fn new(tree: &Tree) -> Self {
        let mut compact = Self { offsets: vec![0], ..Self::default() };
        let mut positions = vec![None; tree.header().kinds.len()];
        compact.push(tree, 0, None);
        // Level by level, so that the slots which every row visits share cache lines.
        let mut level = 0..1;
        while !level.is_empty() {
            let mut moving = 0.0;
            for slot in level.clone() {
                let node = compact.nodes[slot] as usize;
                if let (State::Moves, Some(split)) = (compact.slots[slot].state, tree.split(node)) {
                    let column = compact.position(split.test.column, &mut positions);
                    compact.link(tree, slot, split, column);
                    moving += tree.summary(node).weight;
                }
            }
            compact.usual_depth += usize::from(moving > 0.6 * tree.summary(0).weight);
            compact.depth += usize::from(moving > 0.0);
            level = level.end..compact.slots.len();
        }
        compact.complete(tree);
        compact
    }

    /// Whether any row can stall.
    pub fn stalls(&self) -> bool {
        !self.forks.is_empty()
    }

    /// Adds a slot that leads to itself: a node's own, or with `state`, one for rows that halt at the node.
    fn push(&mut self, tree: &Tree, node: usize, state: Option<State>) {
        let own = if tree.split(node).is_some() { State::Moves } else { State::Ends };
        let (first, state) = (self.slots.len() as u32, state.unwrap_or(own));
        self.slots.push(Slot { threshold: f64::INFINITY, first, column: 0, gap: 0, state });
        self.nodes.push(node as u32);
    }

    /// A column's position in `columns`, or `None` once there are more than a slot can name.
    fn position(&mut self, column: u32, positions: &mut [Option<u16>]) -> Option<u16> {
        let position = &mut positions[column as usize];
        if position.is_none() {
            *position = Some(u16::try_from(self.columns.len()).ok()?);
            self.columns.push(column);
        }
        *position
    }

    /// Adds the slots that follow an inner node's, and makes its own lead to them.
    fn link(&mut self, tree: &Tree, slot: usize, split: &Split, column: Option<u16>) {
        let (node, first) = (self.nodes[slot] as usize, self.slots.len() as u32);
        let kind = tree.header().kinds[split.test.column as usize];
        let (listed, per_value) = match &split.test.rule {
            Rule::Categories(map) => (map.branches.len(), map.grouping == Grouping::PerValue),
            _ => (0, false),
        };
        let steps = column.is_some()
            && match kind {
                Kind::Ordered => split.branches <= 3,
                Kind::Categorical(codes) => {
                    let spare = SPARE_OFFSETS.saturating_sub(self.offsets.len());
                    codes as usize <= spare.max(16 + 4 * listed)
                }
            };
        let asks = !steps || !split.surrogates.is_empty();
        let stops = per_value || split.gap == Route::Stop;

        tree.children(node).for_each(|child| self.push(tree, child, None));
        // The inner loop's safety rests on this and on the assertion below.
        assert!(split.branches >= 2 && self.slots.len() as u32 == first + split.branches, "malformed split");
        if stops {
            self.push(tree, node, Some(State::Ends));
        }
        if asks || split.gap == Route::Divide {
            self.push(tree, node, Some(State::Stalls));
            self.forks.resize(self.slots.len() - 1, Fork::default());
            self.forks.push(Fork { first, divides: if asks { 0 } else { split.branches } });
        }

        let stall = split.branches + u32::from(stops);
        let offset = |value: f64| match split.test.route(value).or((!asks).then_some(split.gap)) {
            Some(Route::Branch(branch)) => {
                assert!(branch < split.branches, "a split leads to a branch that it does not have");
                branch
            }
            Some(Route::Stop) => split.branches,
            Some(Route::Divide) | None => stall,
        };
        let own = &mut self.slots[slot];
        (own.first, own.column) = (first, column.unwrap_or(0));
        match kind {
            _ if !steps => own.first += stall,
            Kind::Ordered => {
                own.gap = offset(f64::NAN) as u8;
                if let Rule::AtMost(threshold) = split.test.rule {
                    own.threshold = threshold;
                }
            }
            Kind::Categorical(codes) => {
                self.lookups.resize(slot, Lookup::default());
                self.lookups.push(Lookup { start: self.offsets.len() as u32, codes });
                self.offsets.extend((0..codes).map(f64::from).chain([f64::NAN]).map(offset));
            }
        }
    }

    /// Gives the arrays that are in use an entry for every slot.
    fn complete(&mut self, tree: &Tree) {
        let count = self.slots.len();
        assert!(count.max(self.offsets.len()) <= u32::MAX as usize, "the tree is too large to number");
        if !self.lookups.is_empty() {
            self.lookups.resize(count, Lookup::default());
        }
        if self.stalls() {
            self.forks.resize(count, Fork::default());
            self.parts = vec![0.0; count];
            for slot in (0..count).filter(|&slot| self.slots[slot].state == State::Stalls) {
                let parts = &mut self.parts[self.forks[slot].first as usize..];
                parts
                    .iter_mut()
                    .zip(tree.shares(self.nodes[slot] as usize))
                    .for_each(|(to, from)| *to = from.1);
            }
        }
    }
}
