//! The answer at each slot where a row can end, in memory that does not grow as nodes × classes.

use std::sync::OnceLock;

use super::compact::{Compact, State};
use crate::tree::{ClassWeight, Task, Tree};

/// Answers are stored in full if they are this short, or if all of them together have this many numbers.
const SHORT: usize = 16;
const FEW: usize = 1 << 20;

#[derive(Debug)]
pub(super) enum Answers {
    /// A whole answer per slot.
    Dense(Vec<f64>),
    /// Only the classes that have weight, found when a row first ends at the slot.
    Sparse(Vec<OnceLock<Vec<ClassWeight>>>),
}

/// Each slot where a row can end, and its node.
fn endings(compact: &Compact) -> impl Iterator<Item = (usize, usize)> {
    let ends = |&slot: &usize| compact.slots[slot].state == State::Ends;
    (0..compact.slots.len()).filter(ends).map(|slot| (slot, compact.nodes[slot] as usize))
}

impl Answers {
    pub fn new(tree: &Tree, compact: &Compact) -> Self {
        let (task, slots) = (&tree.header().task, compact.slots.len());
        let width = task.width();
        if matches!(task, Task::Classification { .. }) && width > SHORT && slots * width > FEW {
            return Self::Sparse(vec![OnceLock::new(); slots]);
        }
        let mut all = vec![0.0; slots * width];
        endings(compact).for_each(|(slot, node)| tree.answer(node, &mut all[slot * width..][..width]));
        Self::Dense(all)
    }

    /// Adds a share of a slot's answer to `sum`.
    #[inline]
    pub fn add(&self, tree: &Tree, compact: &Compact, slot: usize, share: f64, sum: &mut [f64]) {
        match self {
            Self::Dense(all) => {
                let answer = &all[slot * sum.len()..][..sum.len()];
                sum.iter_mut().zip(answer).for_each(|(sum, number)| *sum += share * number);
            }
            Self::Sparse(all) => {
                for entry in all[slot].get_or_init(|| tree.sparse_answer(compact.nodes[slot] as usize)) {
                    sum[entry.class as usize] += share * entry.weight;
                }
            }
        }
    }

    /// The predicted class of each output, for each slot.
    pub fn classes(&self, tree: &Tree, compact: &Compact) -> Vec<u32> {
        let task = &tree.header().task;
        let (outputs, width) = (task.outputs(), task.width());
        let mut predicted = vec![0; compact.slots.len() * outputs];
        for (slot, node) in endings(compact) {
            let each = predicted[slot * outputs..].iter_mut().zip(task.class_ranges());
            if let Self::Dense(all) = self {
                each.for_each(|(class, range)| {
                    *class = range.start as u32 + tree.likeliest(&all[slot * width..][range])
                });
                continue;
            }
            let entries = tree.sparse_answer(node);
            let probabilities: Vec<f64> = entries.iter().map(|entry| entry.weight).collect();
            let place = |class: usize| entries.partition_point(|entry| (entry.class as usize) < class);
            for (class, range) in each {
                let own = place(range.start)..place(range.end);
                *class = entries[own.start + tree.likeliest(&probabilities[own]) as usize].class;
            }
        }
        predicted
    }
}
