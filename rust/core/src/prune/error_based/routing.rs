//! Sending training rows through one split, with the shares of divided rows worked out afresh.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::draft::{Draft, Part};
use crate::data::Examples;
use crate::grow::{Missing, typical};
use crate::tree::{Grouping, Route, Rule, Split, Test, Tree};

/// Where some rows go from a node.
#[derive(Default)]
pub(super) struct Dealt {
    /// Down each branch.
    pub branches: Vec<Vec<Part>>,
    /// Down branches that were empty, and so are not stored: by category, or `None` for missing values.
    pub fresh: BTreeMap<Option<u32>, Vec<Part>>,
    /// Nowhere.
    pub stopped: Vec<Part>,
}

pub(super) struct Router<'a> {
    examples: &'a Examples<'a>,
    missing: Missing,
    /// What fills each column's gaps under `Missing::Impute`, found when first needed.
    fills: Vec<OnceLock<f64>>,
}

impl<'a> Router<'a> {
    pub fn new(examples: &'a Examples<'a>, missing: Missing) -> Self {
        let columns = if missing == Missing::Impute { examples.table.kinds().len() } else { 0 };
        Self { examples, missing, fills: vec![OnceLock::new(); columns] }
    }

    /// All the rows that have weight, marked as loose if any rearrangement of the tree could divide them.
    pub fn all_rows(&self, tree: &Tree) -> Vec<Part> {
        let Examples { table, .. } = self.examples;
        let part = |row| Part { row: row as u32, is_loose: false, weight: self.examples.weight(row) };
        let mut parts = Vec::from_iter((0..table.rows()).map(part).filter(|part| part.weight > 0.0));
        let mut is_checked = vec![false; table.kinds().len()];
        let mut all_are_loose = false;
        for split in (0..tree.node_count()).filter_map(|node| tree.split(node)) {
            let stops =
                split.gap == Route::Stop && !matches!(self.missing, Missing::Branch | Missing::Impute);
            if !stops && split.gap != Route::Divide {
                continue;
            }
            // A subset test takes a category that it never met for a missing value.
            all_are_loose |= grouping(&split.test) == Some(Grouping::Subset);
            if !std::mem::replace(&mut is_checked[split.test.column as usize], true) {
                let values = self.values(&split.test, &parts);
                parts.iter_mut().zip(values).for_each(|(part, value)| part.is_loose |= value.is_nan());
                // Stopped rows take their node's label, which depends on every row that reaches it.
                all_are_loose |= stops && parts.iter().any(|part| part.is_loose);
            }
        }
        parts.iter_mut().for_each(|part| part.is_loose |= all_are_loose);
        parts
    }

    /// Deals out rows that join the settled ones below an inner node.
    pub fn deal(&self, node: &Draft, split: &Split, parts: &[Part]) -> Dealt {
        let mut dealt = Dealt { branches: vec![Vec::new(); node.children.len()], ..Dealt::default() };
        let (mut unplaced, mut divided) = (Vec::new(), Vec::new());
        let values = self.values(&split.test, parts);
        if let (&Rule::AtMost(threshold), [left, right, ..]) = (&split.test.rule, &mut dealt.branches[..]) {
            // Which side a row takes cannot be foreseen, so it is written to both and one end moves on.
            (*left, *right) = (parts.to_vec(), parts.to_vec());
            let (mut lefts, mut rights) = (0, 0);
            for (&part, value) in parts.iter().zip(values) {
                (left[lefts], right[rights]) = (part, part);
                lefts += usize::from(value <= threshold);
                rights += usize::from(value > threshold);
                if value.is_nan() {
                    unplaced.push(part);
                }
            }
            for (side, count) in [(left, lefts), (right, rights)] {
                side.truncate(count);
                // A deep tree keeps a side waiting at every level.
                if count < parts.len() / 4 {
                    side.shrink_to_fit();
                }
            }
        } else {
            for (&part, value) in parts.iter().zip(values) {
                match split.test.route(value) {
                    Some(Route::Branch(branch)) => dealt.branches[branch as usize].push(part),
                    Some(_) => dealt.fresh.entry(Some(value as u32)).or_default().push(part),
                    None => unplaced.push(part),
                }
            }
        }
        for part in unplaced {
            let list = match split.route(|column| self.examples.table.value(part.row as usize, column)) {
                Route::Branch(branch) => &mut dealt.branches[branch as usize],
                Route::Divide => &mut divided,
                Route::Stop => match self.fill(split) {
                    Some(fill) => dealt.fresh.entry(Some(fill)).or_default(),
                    None if self.missing == Missing::Branch => dealt.fresh.entry(None).or_default(),
                    None => &mut dealt.stopped,
                },
            };
            list.push(part);
        }
        if !divided.is_empty() {
            divide(&divided, node, &mut dealt);
        }
        dealt
    }

    /// The category that fills a gap, if the split has a branch per value but none for that one.
    pub fn fill(&self, split: &Split) -> Option<u32> {
        let (table, column) = (self.examples.table, split.test.column as usize);
        let fill = *self.fills.get(column)?.get_or_init(|| {
            let cells = (0..table.rows()).map(|row| (table.value(row, column), self.examples.weight(row)));
            typical(table.kinds()[column], cells)
        });
        (split.test.route(fill) == Some(Route::Stop)).then_some(fill as u32)
    }

    /// Narrows the room around a threshold to what more training rows leave.
    pub fn narrow(&self, split: &mut Split, parts: &[Part]) {
        let (Rule::AtMost(threshold), Some([below, above])) = (&split.test.rule, &mut split.between) else {
            return;
        };
        for value in self.values(&split.test, parts) {
            if value <= *threshold {
                *below = below.max(value);
            } else {
                *above = above.min(value);
            }
        }
    }

    /// The rows' values in a test's column.
    fn values(&self, test: &Test, parts: &[Part]) -> Vec<f64> {
        let mut values = Vec::new();
        self.examples.table.fetch(
            test.column as usize,
            parts.iter().map(|part| part.row as usize),
            &mut values,
        );
        values
    }
}

fn grouping(test: &Test) -> Option<Grouping> {
    if let Rule::Categories(map) = &test.rule { Some(map.grouping) } else { None }
}

/// Shares rows among the branches in proportion to their known weight.
fn divide(parts: &[Part], node: &Draft, dealt: &mut Dealt) {
    let settled = node.children.iter().map(|child| child.settled_below.weight).chain(std::iter::repeat(0.0));
    let lists = dealt.branches.iter_mut().chain(dealt.fresh.values_mut()).zip(settled);
    let known = Vec::from_iter(lists.map(|(list, settled)| (settled + weight_of(list), list)));
    let total: f64 = known.iter().map(|(weight, _)| weight).sum();
    for (weight, list) in known.into_iter().filter(|(weight, _)| *weight > 0.0) {
        let share = weight / total;
        list.extend(parts.iter().map(|&part| Part { weight: part.weight * share, ..part }));
    }
}

pub(super) fn weight_of(parts: &[Part]) -> f64 {
    parts.iter().map(|part| part.weight).sum()
}
