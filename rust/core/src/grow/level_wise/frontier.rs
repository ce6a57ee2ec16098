//! The top of the tree while it grows: what is known of each node, and what to ask next.

use std::collections::BTreeMap;

use super::batch::{Job, Outcome, is_leaf, terms};
use super::census::Census;
use super::part::Fork;
use super::piece::{Piece, last_contest};
use super::report::Question;
use super::schedule::Waiting;
use super::{Batch, Capacity, Conclusion, Description, Order, Pass, Recipe};
use crate::error::ensure;
use crate::grow::Settings;
use crate::grow::step::Growth;
use crate::impurity::WEIGHT;
use crate::split::{Candidate, GapSide};
use crate::tree::{Builder, Split, Tree};
use crate::{Error, Result, Run};

#[derive(Debug, Default)]
struct Node {
    parent: usize,
    depth: usize,
    /// Kept from its weighing until it is recorded.
    census: Option<Census>,
    /// The tests that could win so far, and how many pieces are yet to add theirs.
    records: Vec<Candidate>,
    pieces_out: usize,
    fork: Option<Fork>,
    /// The node as the tree will hold it, followed by its subtree if it was gathered.
    finished: Builder,
}

/// A tree that is growing level by level.
#[derive(Debug)]
pub struct Frontier {
    recipe: Recipe,
    capacity: Capacity,
    nodes: Vec<Node>,
    waiting: Waiting,
    finished_weight: f64,
}

impl Frontier {
    /// Checks the settings, and starts at the root.
    pub fn new(table: Description<'_>, settings: &Settings, capacity: Capacity) -> Result<Self> {
        ensure!(capacity.parts > 0 && capacity.threads > 0, "growing needs a part and a thread");
        let recipe = Recipe::new(table, settings, capacity.tally_bytes)?;
        recipe.judge(&Run::default(), |_| Ok(()))?;
        let (nodes, waiting) = (vec![Node::default()], Waiting::default());
        let mut frontier = Self { recipe, capacity, nodes, waiting, finished_weight: 0.0 };
        frontier.ask(0, Question::Mixed, 0);
        frontier.ask(0, Question::Weigh, 0);
        Ok(frontier)
    }

    /// What the parts are to be binned by.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The share of the table's weight that is in finished subtrees.
    pub fn progress(&self) -> f64 {
        if self.finished_weight > 0.0 { self.finished_weight / self.recipe.root_weight } else { 0.0 }
    }

    /// The next pass, or `None` if the tree is complete. The last one's conclusions must have been taken in.
    pub fn next_pass(&mut self) -> Option<Pass> {
        let (tallies, mut batches) = self.waiting.take(&self.capacity);
        let has_tallies = !tallies.is_empty();
        if has_tallies {
            batches.insert(0, tallies);
        }
        let depth = batches.iter().flatten().map(|job| job.depth).min()?;
        let (mut forks, mut questions) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for (batch, jobs) in batches.iter().enumerate() {
            for (at, job) in jobs.iter().enumerate() {
                questions.entry(job.node).or_default().push((job.question.clone(), batch, at));
                let mut node = job.node;
                while node > 0 && !forks.contains_key(&self.nodes[node].parent) {
                    node = self.nodes[node].parent;
                    forks.extend(self.nodes[node].fork.clone().map(|fork| (node, fork)));
                }
            }
        }
        // Parts have their bins already.
        let mut recipe = self.recipe.clone();
        recipe.binnings.clear();
        let order = Order { recipe, forks, questions, batches: batches.iter().map(Vec::len).collect() };
        let batches = batches.into_iter().map(|jobs| Batch { recipe: self.recipe.clone(), jobs }).collect();
        Some(Pass { order, batches, has_tallies, depth })
    }

    /// Takes in the conclusion of one batch.
    pub fn take_in(&mut self, conclusion: Conclusion) -> Result<()> {
        self.recipe.clone().judge(&Run::default(), |growth| {
            conclusion.0.into_iter().try_for_each(|(node, outcome)| self.advance(node, outcome, growth))
        })
    }

    /// The tree, once no pass is left.
    pub fn finish(&mut self) -> Result<Tree> {
        let (mut runs, mut stack) = (Vec::new(), vec![0]);
        while let Some(node) = stack.pop() {
            let Node { finished, fork, .. } = &mut self.nodes[node];
            runs.push(std::mem::take(finished));
            stack.extend(fork.iter().flat_map(|fork| [fork.left + 1, fork.left]));
        }
        let header = self.recipe.judge(&Run::default(), |growth| Ok(growth.plan.header()))?;
        let tree = Builder::concat(runs).finish(header);
        tree.ok_or_else(|| {
            Error::Invalid(format!("the tree is unfinished, or has more than {} nodes", u32::MAX))
        })
    }

    fn ask(&mut self, node: usize, question: Question, bytes: usize) {
        self.waiting.push(Job { node, depth: self.nodes[node].depth, question, piece: None, bytes });
    }

    fn advance(&mut self, node: usize, outcome: Outcome, growth: &Growth<'_>) -> Result<()> {
        match outcome {
            Outcome::Mixed(binnings) => self.recipe.binnings = binnings,
            Outcome::Weighed(census) => self.weighed(node, census, growth),
            Outcome::Bounded(census, records, pieces) => {
                (self.nodes[node].census, self.nodes[node].records) = (Some(census), records);
                pieces.iter().for_each(|piece| self.ask_for_rows(node, piece));
                self.decide(node, growth)?;
            }
            Outcome::Refined(records) => {
                self.nodes[node].records.extend(records);
                self.nodes[node].pieces_out -= 1;
                self.decide(node, growth)?;
            }
            Outcome::Sides(sides) => self.open_children(node, sides),
            Outcome::Grown(subtree) => {
                self.nodes[node].finished = subtree;
                self.finished_weight +=
                    self.nodes[node].census.take().map_or(0.0, |census| census.total[WEIGHT]);
            }
        }
        Ok(())
    }

    fn weighed(&mut self, node: usize, census: Census, growth: &Growth<'_>) {
        if node == 0 {
            self.recipe.root_weight = census.total[WEIGHT];
            self.recipe.meets_two_classes = census.classes_met() == 2;
        }
        let depth = self.nodes[node].depth;
        if is_leaf(&census, depth, growth) {
            return self.record(node, &census, None, growth);
        }
        if self.capacity.gathers(&self.recipe, census.rows as f64, depth) {
            self.ask(node, Question::Gather, census.rows * self.recipe.row_bytes);
        } else {
            let question = Question::Tally { formula: census.formula.clone(), is_centred: true };
            self.ask(node, question, self.recipe.histogram_bytes());
        }
        self.nodes[node].census = Some(census);
    }

    fn ask_for_rows(&mut self, node: usize, column: &Piece) {
        let (binning, depth) = (&self.recipe.binnings[column.column as usize], self.nodes[node].depth);
        for (piece, bytes) in column.cut_up(binning, self.capacity.batch_bytes) {
            let wanted = (piece.column, piece.wanted(binning));
            let question = Question::Pick { formula: piece.formula.clone(), wanted };
            let bytes = bytes + size_of_val(&piece.tallies[..]);
            self.waiting.push(Job { node, depth, question, piece: Some(piece), bytes });
            self.nodes[node].pieces_out += 1;
        }
    }

    /// Gives a node its split or makes it a leaf, if all its pieces are in.
    fn decide(&mut self, node: usize, growth: &Growth<'_>) -> Result<()> {
        let Node { pieces_out: 0, census: Some(census), records, .. } = &mut self.nodes[node] else {
            return Ok(());
        };
        let (census, weighing) = (census.clone(), census.weighing(growth.plan));
        let terms = &terms(growth, &weighing);
        let Some(winner) = growth.choose(&mut last_contest(std::mem::take(records), terms), terms) else {
            self.record(node, &census, None, growth);
            return Ok(());
        };
        let divides = winner.side == GapSide::Apart;
        let sides = [winner.left_weight, census.total[WEIGHT] - winner.left_weight];
        let (split, _) = growth.make_split(winner, terms, None, &mut Vec::new())?;
        self.record(node, &census, Some(split.clone()), growth);
        self.nodes[node].fork = Some(Fork { split: split.clone(), left: 0, sides });
        if divides {
            // A light side is lost in a difference of weights, so the parts add up each.
            self.ask(node, Question::Sides(split), 0);
        } else {
            self.open_children(node, sides);
        }
        Ok(())
    }

    /// A child that looks large is tallied while it is weighed, which saves a pass.
    fn open_children(&mut self, parent: usize, sides: [f64; 2]) {
        let left = self.nodes.len();
        let Node { depth, census, fork: Some(fork), .. } = &mut self.nodes[parent] else { return };
        let (depth, Some(census)) = (*depth + 1, census.take()) else { return };
        (fork.left, fork.sides) = (left, sides);
        for (node, weight) in (left..).zip(sides) {
            self.nodes.push(Node { parent, depth, ..Node::default() });
            let rows = census.rows as f64 * weight / (sides[0] + sides[1]);
            if self.recipe.settings.limits.max_depth == Some(depth)
                || self.capacity.gathers(&self.recipe, rows, depth)
            {
                self.ask(node, Question::Weigh, size_of_val(&census.total[..]));
            } else {
                let question = Question::Tally { formula: census.formula.clone(), is_centred: false };
                self.ask(node, question, self.recipe.histogram_bytes());
            }
        }
    }

    fn record(&mut self, node: usize, census: &Census, split: Option<Split>, growth: &Growth<'_>) {
        let (weighing, mut ended, mut values) = (census.weighing(growth.plan), Vec::new(), Vec::new());
        weighing.values(growth.plan, (f64::NEG_INFINITY, f64::INFINITY), &mut values);
        if split.is_none() {
            weighing.class_weights(growth.plan, &mut ended);
            self.finished_weight += census.total[WEIGHT];
            self.nodes[node].census = None;
        }
        self.nodes[node].finished.push(weighing.summary(growth.plan), split, &ended, &values);
    }
}
