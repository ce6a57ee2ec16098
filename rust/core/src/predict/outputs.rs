//! The three things that can be written for a row: its answer, its classes, and its node.

use super::answers::Answers;
use super::compact::{Compact, State};
use crate::TOLERANCE;
use crate::tree::Tree;

/// Turns the slots where a row ends into its row of the output.
pub(super) trait Output: Sync {
    type Item: Send;

    /// How many items a row has, and how many numbers its tally has while it is divided.
    fn widths(&self) -> (usize, usize);

    /// Writes a row for each slot. What is written for a row that stalled does not matter.
    fn write_whole(&self, slots: &[u32], out: &mut [Self::Item]);

    /// Adds a part of a divided row to its tally, which starts as zeros.
    fn add_part(&self, slot: usize, share: f64, tally: &mut [f64]);

    /// Writes a divided row from its tally.
    fn write_divided(&self, tally: &[f64], out: &mut [Self::Item]);
}

/// Probabilities or values.
#[derive(Clone, Copy)]
pub(super) struct Numbers<'a> {
    pub tree: &'a Tree,
    pub compact: &'a Compact,
    pub answers: &'a Answers,
}

/// Copies rows whose length is known when compiling, which saves a call for each.
fn copy_rows<const WIDTH: usize>(all: &[f64], slots: &[u32], out: &mut [f64]) {
    let all = all.as_chunks::<WIDTH>().0;
    out.as_chunks_mut().0.iter_mut().zip(slots).for_each(|(out, &slot)| *out = all[slot as usize]);
}

impl Output for Numbers<'_> {
    type Item = f64;

    fn widths(&self) -> (usize, usize) {
        let width = self.tree.header().task.width();
        (width, width)
    }

    fn write_whole(&self, slots: &[u32], out: &mut [f64]) {
        let width = out.len() / slots.len();
        match (self.answers, width) {
            (Answers::Dense(all), 1) => copy_rows::<1>(all, slots, out),
            (Answers::Dense(all), 2) => copy_rows::<2>(all, slots, out),
            (Answers::Dense(all), 3) => copy_rows::<3>(all, slots, out),
            (Answers::Dense(all), _) => {
                for (out, &slot) in out.chunks_exact_mut(width).zip(slots) {
                    out.copy_from_slice(&all[slot as usize * width..][..width]);
                }
            }
            (Answers::Sparse(_), _) => {
                for (out, &slot) in out.chunks_exact_mut(width).zip(slots) {
                    out.fill(0.0);
                    if self.compact.slots[slot as usize].state == State::Ends {
                        self.add_part(slot as usize, 1.0, out);
                    }
                }
            }
        }
    }

    #[inline]
    fn add_part(&self, slot: usize, share: f64, tally: &mut [f64]) {
        self.answers.add(self.tree, self.compact, slot, share, tally);
    }

    fn write_divided(&self, tally: &[f64], out: &mut [f64]) {
        out.copy_from_slice(tally);
    }
}

/// The label of the predicted class of each output.
pub(super) struct Labels<'a, T> {
    pub probabilities: Numbers<'a>,
    /// Per slot and output.
    pub classes: &'a [u32],
    /// Per class.
    pub labels: &'a [T],
}

impl<T: Copy + Send + Sync> Output for Labels<'_, T> {
    type Item = T;

    fn widths(&self) -> (usize, usize) {
        (self.probabilities.tree.header().task.outputs(), self.labels.len())
    }

    fn write_whole(&self, slots: &[u32], out: &mut [T]) {
        let label = |at: usize| self.labels[self.classes[at] as usize];
        match out.len() / slots.len() {
            1 => out.iter_mut().zip(slots).for_each(|(out, &slot)| *out = label(slot as usize)),
            outputs => {
                for (out, &slot) in out.chunks_exact_mut(outputs).zip(slots) {
                    out.iter_mut().zip(slot as usize * outputs..).for_each(|(out, at)| *out = label(at));
                }
            }
        }
    }

    #[inline]
    fn add_part(&self, slot: usize, share: f64, tally: &mut [f64]) {
        self.probabilities.add_part(slot, share, tally);
    }

    fn write_divided(&self, tally: &[f64], out: &mut [T]) {
        let tree = self.probabilities.tree;
        for (out, classes) in out.iter_mut().zip(tree.header().task.class_ranges()) {
            *out = self.labels[classes.start + tree.likeliest(&tally[classes]) as usize];
        }
    }
}

/// The node of a row's heaviest part; of equal parts, the first in preorder.
pub(super) struct Heaviest<'a> {
    /// Per slot.
    pub nodes: &'a [u32],
}

impl Output for Heaviest<'_> {
    type Item = isize;

    /// The tally is the best share so far, and its node.
    fn widths(&self) -> (usize, usize) {
        (1, 2)
    }

    fn write_whole(&self, slots: &[u32], out: &mut [isize]) {
        out.iter_mut().zip(slots).for_each(|(out, &slot)| *out = self.nodes[slot as usize] as isize);
    }

    #[inline]
    fn add_part(&self, slot: usize, share: f64, tally: &mut [f64]) {
        let node = f64::from(self.nodes[slot]);
        let margin = if node < tally[1] { -TOLERANCE } else { TOLERANCE };
        if share > tally[0] * (1.0 + margin) {
            tally.copy_from_slice(&[share, node]);
        }
    }

    fn write_divided(&self, tally: &[f64], out: &mut [isize]) {
        out[0] = tally[1] as isize;
    }
}
