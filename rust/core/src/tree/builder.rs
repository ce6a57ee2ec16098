//! Assembles a tree from its nodes in preorder.

use serde::{Deserialize, Serialize};

use super::{ClassWeight, Header, Node, Split, Summary, Tree};
use crate::Run;

/// A run of nodes in preorder. Runs made apart are joined with [`Builder::concat`].
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Builder {
    /// Until [`Builder::finish`], `end` holds the number of branches and `classes_end` a length.
    nodes: Vec<Node>,
    splits: Vec<Split>,
    class_weights: Vec<ClassWeight>,
    values: Vec<f64>,
}

impl Builder {
    /// Adds the next node. `ended` are the class weights of the rows that go no further, and `values` is
    /// described at [`Tree::values`].
    #[inline]
    pub fn push(&mut self, summary: Summary, split: Option<Split>, ended: &[ClassWeight], values: &[f64]) {
        let branches = split.as_ref().map_or(0, |split| split.branches);
        self.nodes.push(Node { summary, end: branches, splits_before: 0, classes_end: ended.len() });
        self.splits.extend(split);
        self.class_weights.extend(ended.iter().copied());
        self.values.extend(values.iter().copied());
    }

    /// Makes room for a two-way subtree with this many leaves, and a value at each node.
    #[cfg(target_arch = "x86_64")]
    pub(crate) fn reserve(&mut self, leaves: usize) {
        self.nodes.reserve(2 * leaves);
        self.splits.reserve(leaves);
        self.values.reserve(2 * leaves);
    }

    /// How many nodes have been added.
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Joins runs end to end.
    pub fn concat(runs: Vec<Self>) -> Self {
        Self::concat_on(runs, &Run::default())
    }

    /// The same, on several threads.
    pub(crate) fn concat_on(runs: Vec<Self>, run: &Run) -> Self {
        fn join<T>(parts: Vec<Vec<T>>) -> Vec<T> {
            let (length, mut parts) = (parts.iter().map(Vec::len).sum::<usize>(), parts.into_iter());
            let mut all = parts.next().unwrap_or_default();
            all.reserve_exact(length - all.len());
            parts.for_each(|part| all.extend(part));
            all
        }
        let (nodes, splits, class_weights, values) =
            runs.into_iter().map(|run| (run.nodes, run.splits, run.class_weights, run.values)).collect();
        let (splits, (nodes, class_weights, values)) =
            run.join(|| join(splits), || (join(nodes), join(class_weights), join(values)));
        Self { nodes, splits, class_weights, values }
    }

    /// Links the nodes, or gives `None` if they are not exactly one tree.
    pub fn finish(self, header: Header) -> Option<Tree> {
        let Self { mut nodes, splits, class_weights, values } = self;
        let count = u32::try_from(nodes.len()).ok()?;
        let (mut splits_before, mut classes_end) = (splits.len() as u32, class_weights.len());
        // Backwards, a node's subtree is itself and then one finished subtree per branch.
        for id in (0..count).rev() {
            let Node { end: branches, classes_end: own_classes, summary, .. } = nodes[id as usize];
            let end = (0..branches).try_fold(id + 1, |child, _| Some(nodes.get(child as usize)?.end))?;
            splits_before -= u32::from(branches > 0);
            nodes[id as usize] = Node { summary, end, splits_before, classes_end };
            classes_end -= own_classes;
        }
        (nodes.first()?.end == count).then_some(Tree { header, nodes, splits, class_weights, values })
    }
}
