//! The fitted model: one flat n-ary tree for every algorithm. It knows nothing of growing.
//!
//! Nodes are numbered in preorder, so a subtree is a range of numbers and no walk needs recursion.
//! A class weight is stored only at the node where its rows end, and an inner node's are the sum over its
//! range. Memory therefore follows the rows, never nodes × classes.

mod answers;
mod builder;
mod saved;
mod split;
mod walk;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use builder::Builder;
pub use saved::FORMAT_VERSION;
pub use split::{CategoryMap, Grouping, Route, Rule, Split, Surrogate, Test};
pub use walk::Visit;

use crate::data::Kind;
pub use crate::data::Task;
pub use crate::impurity::Criterion;

/// What holds for a whole tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    /// The kind of each column.
    pub kinds: Vec<Kind>,
    /// What it predicts.
    pub task: Task,
    /// What its impurities measure.
    pub criterion: Criterion,
    /// The predicted class is the first whose probability is this close to the highest.
    pub class_tolerance: f64,
}

/// The training rows that reached a node.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Summary {
    /// How many, a divided row counting as its fraction.
    pub rows: f64,
    /// Their weight, which is positive.
    pub weight: f64,
    /// Their impurity.
    pub impurity: f64,
}

/// The weight of one class among some rows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ClassWeight {
    /// The class, numbered on through all the outputs.
    pub class: u32,
    /// Positive.
    pub weight: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Node {
    summary: Summary,
    /// One past the last node of the subtree.
    end: u32,
    /// How many nodes before this one are inner nodes.
    splits_before: u32,
    /// Where the node's own class weights end.
    classes_end: usize,
}

/// A decision tree. Node 0 is the root.
#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    header: Header,
    nodes: Vec<Node>,
    splits: Vec<Split>,
    class_weights: Vec<ClassWeight>,
    values: Vec<f64>,
}

impl Tree {
    /// What holds for the whole tree.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of leaves.
    pub fn leaf_count(&self) -> usize {
        self.nodes.len() - self.splits.len()
    }

    /// A node and all its descendants.
    #[inline]
    pub fn subtree(&self, node: usize) -> Range<usize> {
        node..self.nodes[node].end as usize
    }

    /// A node's children, in the order of its branches.
    #[inline]
    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> + Clone {
        let end = self.subtree(node).end;
        let inside = move |child: usize| (child < end).then_some(child);
        std::iter::successors(inside(node + 1), move |&child| inside(self.subtree(child).end))
    }

    /// A node's split, or `None` at a leaf.
    #[inline]
    pub fn split(&self, node: usize) -> Option<&Split> {
        (self.subtree(node).len() > 1).then(|| &self.splits[self.nodes[node].splits_before as usize])
    }

    /// The training rows that reached a node.
    #[inline]
    pub fn summary(&self, node: usize) -> &Summary {
        &self.nodes[node].summary
    }

    /// The class weights of the training rows that ended in a range of nodes. Classes rise within a node.
    #[inline]
    pub fn ended_in(&self, nodes: Range<usize>) -> &[ClassWeight] {
        let start_of = |node: usize| node.checked_sub(1).map_or(0, |before| self.nodes[before].classes_end);
        &self.class_weights[start_of(nodes.start)..start_of(nodes.end)]
    }

    /// A node's prediction for each output of a regression. For classes it is empty, except under monotonic
    /// constraints: there it is the clipped probability of the second class, and overrides the class weights.
    #[inline]
    pub fn values(&self, node: usize) -> &[f64] {
        let width = self.values.len() / self.nodes.len();
        &self.values[node * width..][..width]
    }
}
