//! A tree whose subtrees can be moved, and given more rows, while it is pruned.

use std::mem::take;

use crate::tree::{Builder, ClassWeight, Header, Route, Rule, Split, Summary, Tree};

/// A row, or the part of it that reaches a node.
#[derive(Debug, Clone, Copy)]
pub(super) struct Part {
    pub row: u32,
    /// A loose row may be divided or stopped somewhere, so what becomes of it depends on the other rows and
    /// it is sent afresh every time. Any other row reaches one leaf, whole, and settles there.
    pub is_loose: bool,
    pub weight: f64,
}

/// A node, which owns its subtree.
#[derive(Default)]
pub(super) struct Draft {
    pub split: Option<Split>,
    pub children: Vec<Draft>,
    pub summary: Summary,
    /// The class weights of all the rows that end here.
    pub ended: Vec<ClassWeight>,
    /// The rows that have settled here, and their class weights.
    pub settled: Vec<Part>,
    pub settled_classes: Vec<ClassWeight>,
    /// The count and weight of the settled rows in the subtree.
    pub settled_below: Summary,
    /// The subtree's estimated errors, once it has been pruned.
    pub estimate: Option<f64>,
}

impl Draft {
    /// The tree's splits and class weights, holding no rows yet.
    pub fn of(tree: &Tree) -> Self {
        let mut finished = Vec::new();
        for node in (0..tree.node_count()).rev() {
            let mut draft = Self::default();
            (draft.split, draft.ended) = (tree.split(node).cloned(), tree.ended_in(node..node + 1).to_vec());
            draft.children = finished.drain(finished.len() - tree.children(node).count()..).rev().collect();
            finished.push(draft);
        }
        finished.swap_remove(0)
    }

    pub fn to_tree(&self, header: &Header) -> Tree {
        let mut builder = Builder::default();
        self.preorder().for_each(|node| builder.push(node.summary, node.split.clone(), &node.ended, &[]));
        builder.finish(header.clone()).expect("every split of a draft has its children")
    }

    /// The nodes of the subtree.
    pub fn preorder(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || waiting.pop().inspect(|node| waiting.extend(node.children.iter().rev())))
    }

    /// Adds a split's branch for a category that it did not list, or with `None` for missing values.
    /// Returns its number. Categories stay in order, and missing values last.
    pub fn add_branch(split: &mut Split, code: Option<u32>) -> usize {
        let mut branch = split.branches;
        split.branches += 1;
        if let (Some(code), Rule::Categories(map)) = (code, &mut split.test.rule) {
            let at = map.branches.partition_point(|pair| pair.0 < code);
            branch = at as u32;
            let gap = if let Route::Branch(gap) = &mut split.gap { Some(gap) } else { None };
            let numbers = map.branches.iter_mut().map(|pair| &mut pair.1).chain(gap);
            numbers.for_each(|number| *number += u32::from(*number >= branch));
            map.branches.insert(at, (code, branch));
        } else {
            split.gap = Route::Branch(branch);
        }
        branch as usize
    }
}

impl Drop for Draft {
    /// The compiler's own drop would recurse, and a deep tree would overflow the stack.
    fn drop(&mut self) {
        let mut waiting = take(&mut self.children);
        while let Some(mut node) = waiting.pop() {
            waiting.append(&mut node.children);
        }
    }
}
