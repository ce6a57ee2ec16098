//! Class weights of nodes, summed in time and memory that follow the classes present.

use crate::tree::{ClassWeight, Task, Tree};

const ABSENT: u32 = u32::MAX;

/// The weight of each class among some rows.
pub(super) struct ClassTally {
    present: Vec<ClassWeight>,
    /// Where each class stands in `present`.
    places: Vec<u32>,
    /// One past the last class of each output.
    ends: Vec<u32>,
}

impl ClassTally {
    /// An empty tally. After the task's classes it has one more per output, for those unknown to the tree.
    pub fn new(task: &Task) -> Self {
        let ends = Vec::from_iter(task.class_ranges().map(|classes| classes.end as u32));
        let total = ends.last().copied().unwrap_or(0);
        Self { present: Vec::new(), places: vec![ABSENT; total as usize + ends.len()], ends }
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.ends.len()
    }

    /// The class that a label of one output stands for.
    #[inline]
    pub fn class_of(&self, output: usize, label: u32) -> u32 {
        let start = output.checked_sub(1).map_or(0, |before| self.ends[before]);
        if label < self.ends[output] - start { start + label } else { self.unknown() + output as u32 }
    }

    /// The output that a class belongs to.
    #[inline]
    pub fn output_of(&self, class: u32) -> usize {
        match class.checked_sub(self.unknown()) {
            Some(output) => output as usize,
            None => self.ends.partition_point(|&end| end <= class),
        }
    }

    fn unknown(&self) -> u32 {
        (self.places.len() - self.ends.len()) as u32
    }

    /// Starts again with these weights.
    pub fn of(&mut self, weights: impl IntoIterator<Item = ClassWeight>) -> &mut Self {
        for entry in self.present.drain(..) {
            self.places[entry.class as usize] = ABSENT;
        }
        weights.into_iter().for_each(|entry| self.add(entry));
        self
    }

    /// Adds to a class.
    #[inline]
    pub fn add(&mut self, entry: ClassWeight) {
        let place = &mut self.places[entry.class as usize];
        if *place != ABSENT {
            self.present[*place as usize].weight += entry.weight;
        } else if entry.weight > 0.0 {
            *place = self.present.len() as u32;
            self.present.push(entry);
        }
    }

    /// The weight of one class.
    #[inline]
    pub fn weight(&self, class: u32) -> f64 {
        self.present.get(self.places[class as usize] as usize).map_or(0.0, |entry| entry.weight)
    }

    /// The classes that have weight, in no set order.
    pub fn present(&self) -> &[ClassWeight] {
        &self.present
    }

    /// The classes that have weight, rising.
    pub fn sorted(&mut self) -> &[ClassWeight] {
        self.present.sort_unstable_by_key(|entry| entry.class);
        for (place, entry) in self.present.iter().enumerate() {
            self.places[entry.class as usize] = place as u32;
        }
        &self.present
    }

    /// The weight of one output's classes that have any.
    pub fn in_output(&self, output: usize) -> impl Iterator<Item = ClassWeight> + Clone {
        self.present
            .iter()
            .copied()
            .filter(move |entry| self.outputs() == 1 || self.output_of(entry.class) == output)
    }

    /// The first class of an output whose weight is within `slack` of the greatest.
    pub fn majority(&self, output: usize, slack: f64) -> u32 {
        let greatest = self.in_output(output).map(|entry| entry.weight).fold(0.0, f64::max);
        let tied = self.in_output(output).filter(|entry| entry.weight >= greatest - slack);
        tied.map(|entry| entry.class).min().unwrap_or(ABSENT)
    }

    /// The weight among some rows that this tally's majority gets wrong in one output.
    pub fn errors_on(&self, rows: &[ClassWeight], output: usize) -> f64 {
        let label = self.majority(
            output,
            crate::TOLERANCE * self.in_output(output).map(|entry| entry.weight).sum::<f64>(),
        );
        let wrong = rows.iter().filter(|entry| entry.class != label && self.output_of(entry.class) == output);
        wrong.map(|entry| entry.weight).sum()
    }
}

/// Each subtree's class weights, for a caller that visits every node from the last to the root.
pub(super) struct SubtreeClasses<'a> {
    tree: &'a Tree,
    tally: ClassTally,
    /// The weights of the subtrees whose parents are still to come, and where each begins.
    waiting: Vec<ClassWeight>,
    starts: Vec<usize>,
}

impl<'a> SubtreeClasses<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, tally: ClassTally::new(&tree.header().task), waiting: Vec::new(), starts: Vec::new() }
    }

    /// The weights in the next node's subtree, given those that end at the node itself.
    pub fn visit(&mut self, node: usize, ended: &[ClassWeight]) -> &ClassTally {
        let others = self.starts.len() - self.tree.split(node).map_or(0, |split| split.branches as usize);
        let start = self.starts.get(others).copied().unwrap_or(self.waiting.len());
        self.tally.of(self.waiting.drain(start..).chain(ended.iter().copied()));
        self.starts.truncate(others);
        self.starts.push(start);
        self.waiting.extend_from_slice(self.tally.present());
        &self.tally
    }
}

/// For each node, `figure(its class weights, those of the rows that end there)`.
pub(super) fn map_class_weights<T>(tree: &Tree, figure: impl Fn(&ClassTally, &[ClassWeight]) -> T) -> Vec<T> {
    let mut classes = SubtreeClasses::new(tree);
    let mut figures = Vec::from_iter((0..tree.node_count()).rev().map(|node| {
        let ended = tree.ended_in(node..node + 1);
        figure(classes.visit(node, ended), ended)
    }));
    figures.reverse();
    figures
}
