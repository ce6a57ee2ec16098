//! What some rows lose at each node of a tree.
//!
//! A divided row is charged at each node by its share there, and each output by an equal share. Every
//! figure is therefore a plain sum, over the tree and over batches of rows.

use std::ops::{Add, AddAssign, Sub};

use super::classes::{ClassTally, SubtreeClasses};
use super::scoring::{ClassAnswer, Scoring};
use crate::data::{Examples, Target};
use crate::error::ensure;
use crate::tree::{ClassWeight, Criterion, Route, Task, Tree, Visit};
use crate::{Result, Run, TOLERANCE};

/// The fewest rows in a batch. Batches do not depend on the threads, so neither do the sums.
const BATCH_ROWS: usize = 16_384;

/// Whether one loss is below another by more than rounding.
pub(super) fn is_lower(loss: f64, other: f64) -> bool {
    loss < other * (1.0 - TOLERANCE)
}

/// Weighted sums of some rows' losses, and of their squares.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Loss {
    pub sum: f64,
    pub squares: f64,
}

impl Loss {
    fn of(loss: f64, weight: f64) -> Self {
        Self { sum: weight * loss, squares: weight * loss * loss }
    }
}

impl Add for Loss {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, squares: self.squares + other.squares }
    }
}

impl Sub for Loss {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { sum: self.sum - other.sum, squares: self.squares - other.squares }
    }
}

impl AddAssign for Loss {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// What some rows lose at each node of one tree.
#[derive(Debug, Clone, PartialEq)]
pub struct Losses {
    /// Per node, under its own answer: the rows that reach it, and those that go no further.
    nodes: Vec<[Loss; 2]>,
    /// The rows' weights, and the squares of their shares of the tree's weight, which cannot overflow as theirs can.
    pub(super) weights: Loss,
}

impl Losses {
    fn zero(tree: &Tree) -> Self {
        Self { nodes: vec![Default::default(); tree.node_count()], weights: Loss::default() }
    }

    /// The losses of the given rows, or of all. `scoring` defaults to the error that suits the tree.
    ///
    /// The examples may have more classes than the tree; those are never predicted.
    pub fn measure(
        tree: &Tree,
        examples: &Examples,
        rows: Option<&[u32]>,
        scoring: Option<Scoring>,
        run: &Run,
    ) -> Result<Self> {
        let scoring = Scoring::resolve(scoring, tree.header())?;
        let suits = match (&tree.header().task, examples.target.task()) {
            (Task::Classification { classes }, Task::Classification { classes: given }) => {
                classes.len() == given.len()
            }
            (task, given) => *task == given,
        };
        ensure!(suits, "the validation target does not have the outputs that the tree predicts");
        ensure!(
            examples.table.kinds() == tree.header().kinds,
            "the validation rows do not have the columns that the tree was grown on"
        );
        let (count, size) =
            (rows.map_or(examples.table.rows(), <[u32]>::len), BATCH_ROWS.max(tree.node_count()));
        let batches = run.map((0..count).step_by(size), |start| {
            let batch = (start..count.min(start + size)).map(|at| rows.map_or(at, |rows| rows[at] as usize));
            Self::of_batch(tree, examples, batch.take_while(|_| run.check().is_ok()), scoring)
        })?;
        run.check()?;
        Ok(batches.into_iter().reduce(Add::add).unwrap_or_else(|| Self::zero(tree)))
    }

    fn of_batch(
        tree: &Tree,
        examples: &Examples,
        rows: impl Iterator<Item = usize>,
        scoring: Scoring,
    ) -> Self {
        let mut losses = Self::zero(tree);
        let numbering = ClassTally::new(&tree.header().task);
        let mut ended = vec![Vec::new(); if numbering.outputs() > 0 { tree.node_count() } else { 0 }];
        for row in rows.filter(|&row| examples.weight(row) > 0.0) {
            let weight = examples.weight(row);
            losses.weights += Loss { sum: weight, squares: (weight / tree.summary(0).weight).powi(2) };
            for Visit { node, share, ends } in tree.walk(|column| examples.table.value(row, column)) {
                match examples.target {
                    Target::Classes { labels, counts } if ends => {
                        for (output, &label) in
                            labels[row * counts.len()..][..counts.len()].iter().enumerate()
                        {
                            add_class(&mut ended[node], numbering.class_of(output, label), weight * share);
                        }
                    }
                    Target::Classes { .. } => {}
                    Target::Values { values, outputs } => {
                        for (&predicted, &actual) in tree.values(node).iter().zip(&values[row * outputs..]) {
                            let loss = Loss::of(
                                scoring.of_value(predicted, actual),
                                weight * share / outputs as f64,
                            );
                            losses.nodes[node][..=usize::from(ends)].iter_mut().for_each(|sum| *sum += loss);
                        }
                    }
                }
            }
        }
        if !ended.is_empty() {
            losses.charge_classes(tree, Some(&ended), scoring);
        }
        losses
    }

    /// Charges each node for the class weights that end in its subtree: those given per node, or the tree's own.
    fn charge_classes(&mut self, tree: &Tree, given: Option<&[Vec<ClassWeight>]>, scoring: Scoring) {
        let (mut trained, mut charged) = (SubtreeClasses::new(tree), SubtreeClasses::new(tree));
        let (mut clipped, mut answers) = (ClassTally::new(&tree.header().task), Vec::new());
        for node in (0..tree.node_count()).rev() {
            let own = tree.ended_in(node..node + 1);
            let mut classes = trained.visit(node, own);
            let (reached, ended) = match given {
                Some(given) => (charged.visit(node, &given[node]).present(), &given[node][..]),
                None => (classes.present(), own),
            };
            if reached.is_empty() {
                continue;
            }
            if let [second] = *tree.values(node) {
                let shares = [(0, 1.0 - second), (1, second)];
                classes = clipped.of(shares.map(|(class, weight)| ClassWeight { class, weight }));
            }
            let (outputs, tolerance) = (classes.outputs(), tree.header().class_tolerance);
            answers.clear();
            answers.extend((0..outputs).map(|output| ClassAnswer::new(classes, output, tolerance)));
            self.nodes[node] = [reached, ended].map(|rows| {
                rows.iter().fold(Loss::default(), |sum, &ClassWeight { class, weight }| {
                    let loss = answers[classes.output_of(class)].loss(scoring, class, classes.weight(class));
                    sum + Loss::of(loss, weight / outputs as f64)
                })
            });
        }
    }

    /// The losses of a classifier's training rows, which the tree's class weights give.
    pub(super) fn of_training_classes(tree: &Tree, scoring: Scoring) -> Self {
        let mut losses = Self::zero(tree);
        losses.charge_classes(tree, None, scoring);
        losses
    }

    /// Weight times impurity, which is the training loss under the tree's own criterion.
    pub(super) fn of_impurity(tree: &Tree) -> Self {
        let mass = |node| tree.summary(node).weight * tree.summary(node).impurity;
        let mut losses = Self::zero(tree);
        let mut of_classes = None;
        for (node, [reached, stopped]) in losses.nodes.iter_mut().enumerate() {
            reached.sum = mass(node);
            let Some(split) = tree.split(node).filter(|split| split.gap == Route::Stop) else { continue };
            let weight = tree.summary(node).weight;
            let passed: f64 = tree.children(node).map(|child| tree.summary(child).weight).sum();
            if !is_lower(passed, weight) {
                continue;
            }
            // What the rows that went on would lose under this node's answer leaves what the others do.
            let rest = |distance: fn(f64, f64) -> f64| {
                tree.children(node).fold(mass(node), |rest, child| {
                    let pairs = tree.values(child).iter().zip(tree.values(node));
                    let shift = pairs.map(|(&own, &parent)| distance(own, parent)).sum::<f64>();
                    rest - mass(child) - tree.summary(child).weight * shift / tree.values(node).len() as f64
                })
            };
            let mut charged = |scoring| {
                of_classes.get_or_insert_with(|| Self::of_training_classes(tree, scoring)).stopped(node).sum
            };
            stopped.sum = match tree.header().criterion {
                Criterion::Gini => charged(Scoring::Brier),
                Criterion::Entropy => charged(Scoring::LogLoss) / std::f64::consts::LN_2,
                Criterion::SquaredError => rest(|own, parent| (own - parent).powi(2)),
                Criterion::Poisson => {
                    rest(|own, parent| parent - own + if own > 0.0 { own * (own / parent).ln() } else { 0.0 })
                }
                // Medians have no such identity, so the split is credited with its gain.
                Criterion::AbsoluteError => rest(|_, _| 0.0) - split.gain * weight,
            }
            .max(0.0);
        }
        losses
    }

    /// What the rows that reach a node lose under its answer.
    pub(super) fn as_leaf(&self, node: usize) -> Loss {
        self.nodes[node][0]
    }

    /// What the rows that stop at an inner node lose.
    pub(super) fn stopped(&self, node: usize) -> Loss {
        self.nodes[node][1]
    }

    /// What the rows that reach an inner node lose if its children are leaves.
    pub(super) fn as_split(&self, tree: &Tree, node: usize) -> Loss {
        tree.children(node).fold(self.stopped(node), |sum, child| sum + self.as_leaf(child))
    }

    /// All the figures in a row. Adding two such rows gives the losses of both batches.
    pub fn to_vec(&self) -> Vec<f64> {
        let losses = self.nodes.iter().flatten().chain([&self.weights]);
        losses.flat_map(|loss| [loss.sum, loss.squares]).collect()
    }

    /// Reads what [`Losses::to_vec`] gave for this tree.
    pub fn from_slice(tree: &Tree, figures: &[f64]) -> Result<Self> {
        ensure!(figures.len() == 4 * tree.node_count() + 2, "these losses were measured on another tree");
        let loss = |[sum, squares]: [f64; 2]| Loss { sum, squares };
        let (nodes, rest) = figures.as_chunks().0.as_chunks::<2>();
        Ok(Self { nodes: nodes.iter().map(|node| node.map(loss)).collect(), weights: loss(rest[0]) })
    }
}

impl Add for Losses {
    type Output = Self;

    /// The losses of two batches of rows on the same tree.
    fn add(mut self, other: Self) -> Self {
        for (sum, loss) in self.nodes.iter_mut().flatten().zip(other.nodes.into_iter().flatten()) {
            *sum += loss;
        }
        self.weights += other.weights;
        self
    }
}

fn add_class(rising: &mut Vec<ClassWeight>, class: u32, weight: f64) {
    match rising.binary_search_by_key(&class, |entry| entry.class) {
        Ok(at) => rising[at].weight += weight,
        Err(at) => rising.insert(at, ClassWeight { class, weight }),
    }
}
