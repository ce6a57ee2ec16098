//! What a node predicts, and figures for the whole tree.

use super::{ClassWeight, Task, Tree};

/// A subtree with up to this many class weights is summed afresh for each ancestor.
const LARGE_SUBTREE: usize = 256;

impl Tree {
    /// The training weight of each class at a node, written over `weights`, of length [`Task::width`].
    #[inline]
    pub fn class_weights(&self, node: usize, weights: &mut [f64]) {
        weights.fill(0.0);
        for ended in self.ended_in(self.subtree(node)) {
            weights[ended.class as usize] += ended.weight;
        }
    }

    /// The same for several nodes, a row each. A large subtree is summed once, however many of its ancestors
    /// are among them.
    pub fn class_weights_of(&self, nodes: &[usize], rows: &mut [f64]) {
        let Some(width @ 1..) = rows.len().checked_div(nodes.len()) else { return };
        let (mut order, mut sum) = (Vec::from_iter(0..nodes.len()), vec![0.0; width]);
        order.sort_unstable_by_key(|&row| std::cmp::Reverse(nodes[row]));
        // The rows of the large subtrees whose ancestors are still to come, the earliest on top.
        let mut finished: Vec<usize> = Vec::new();
        for row in order {
            let mut rest = self.subtree(nodes[row]);
            let is_large = self.ended_in(rest.clone()).len() > LARGE_SUBTREE;
            let add = |sum: &mut [f64], nodes| {
                self.ended_in(nodes).iter().for_each(|ended| sum[ended.class as usize] += ended.weight)
            };
            sum.fill(0.0);
            while let Some(inner) = finished.pop_if(|inner| nodes[*inner] < rest.end) {
                add(&mut sum, rest.start..nodes[inner]);
                sum.iter_mut().zip(&rows[inner * width..]).for_each(|(sum, weight)| *sum += weight);
                rest.start = self.subtree(nodes[inner]).end;
            }
            add(&mut sum, rest);
            rows[row * width..][..width].copy_from_slice(&sum);
            finished.extend(is_large.then_some(row));
        }
    }

    /// A node's probabilities or values, written over `answer`, of length [`Task::width`].
    #[inline]
    pub fn answer(&self, node: usize, answer: &mut [f64]) {
        self.class_weights(node, answer);
        self.weights_to_answer(node, answer);
    }

    /// The same for several nodes, a row each.
    pub fn answers(&self, nodes: &[usize], rows: &mut [f64]) {
        self.class_weights_of(nodes, rows);
        for (&node, answer) in nodes.iter().zip(rows.chunks_exact_mut(self.header.task.width())) {
            self.weights_to_answer(node, answer);
        }
    }

    #[inline]
    fn weights_to_answer(&self, node: usize, answer: &mut [f64]) {
        match (&self.header.task, self.values(node)) {
            (Task::Regression { .. }, values) => answer.copy_from_slice(values),
            (_, &[second]) if answer.len() == 2 => answer.copy_from_slice(&[1.0 - second, second]),
            (task, _) => {
                for classes in task.class_ranges() {
                    let total: f64 = answer[classes.clone()].iter().sum();
                    answer[classes].iter_mut().for_each(|weight| *weight /= total);
                }
            }
        }
    }

    /// The classes that have weight at a node, rising, at a cost that does not depend on the other classes.
    pub fn sparse_class_weights(&self, node: usize) -> Vec<ClassWeight> {
        let mut entries = self.ended_in(self.subtree(node)).to_vec();
        entries.sort_by_key(|entry| entry.class);
        let merge = |same: &[ClassWeight]| ClassWeight {
            class: same[0].class,
            weight: same.iter().map(|entry| entry.weight).sum(),
        };
        entries.chunk_by(|a, b| a.class == b.class).map(merge).collect()
    }

    /// The same, scaled to each output's probabilities.
    pub(crate) fn sparse_answer(&self, node: usize) -> Vec<ClassWeight> {
        let mut entries = self.sparse_class_weights(node);
        let mut rest = entries.as_mut_slice();
        for classes in self.header.task.class_ranges() {
            let own;
            (own, rest) =
                rest.split_at_mut(rest.partition_point(|entry| (entry.class as usize) < classes.end));
            let total: f64 = own.iter().map(|entry| entry.weight).sum();
            own.iter_mut().for_each(|entry| entry.weight /= total);
        }
        entries
    }

    /// The predicted class, given the probabilities of one output.
    #[inline]
    pub fn likeliest(&self, probabilities: &[f64]) -> u32 {
        let enough = probabilities.iter().copied().fold(0.0, f64::max) - self.header.class_tolerance;
        probabilities.iter().position(|&probability| probability >= enough).unwrap_or(0) as u32
    }

    /// Each node's distance from the root.
    pub fn depths(&self) -> Vec<u32> {
        let mut depths = vec![0; self.node_count()];
        for node in 0..self.node_count() {
            self.children(node).for_each(|child| depths[child] = depths[node] + 1);
        }
        depths
    }

    /// The depth of the deepest leaf.
    pub fn depth(&self) -> usize {
        self.depths().into_iter().max().unwrap_or(0) as usize
    }

    /// Per column, the sum over its tests of the gain times the node's share of the total weight.
    pub fn importances(&self) -> Vec<f64> {
        let mut importances = vec![0.0; self.header.kinds.len()];
        for node in 0..self.node_count() {
            if let Some(split) = self.split(node) {
                let share = self.summary(node).weight / self.summary(0).weight;
                // Rounding can leave a gain of zero just below it.
                importances[split.test.column as usize] += split.gain.max(0.0) * share;
            }
        }
        importances
    }
}
