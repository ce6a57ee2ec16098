//! The first half of the step that grows a node: weigh its rows, and search for its split.

use std::sync::Arc;

use super::Plan;
use super::c45::TrainingSet;
use super::draw::Draw;
use super::path::Paths;
use super::policy::Ballot;
use super::record::Weighing;
use crate::data::{Bins, RowSpan, Rows, Table, Target};
use crate::impurity::{COUNT, Formula, SUMS, Size, WEIGHT};
use crate::random::Random;
use crate::split::binned::{Binned, Histogram};
use crate::split::sorted::{Lists, Moves, Source};
use crate::split::{Candidate, Contest, Scratch, Terms};
use crate::tree::{Builder, ClassWeight, Split, Summary};
use crate::{Result, Run, TOLERANCE};

/// The growing of one tree.
pub struct Growth<'a> {
    pub table: &'a Table<'a>,
    pub plan: &'a Plan<'a>,
    pub paths: &'a Paths,
    /// What was imputed in each column, if anything.
    pub fills: &'a [f64],
    pub root_weight: f64,
    /// For J48 alone.
    pub training_set: Option<TrainingSet<'a>>,
    pub run: &'a Run,
}

/// The bounds of a node that no monotonic constraint narrows.
pub const UNBOUNDED: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

/// A node that is yet to be grown.
#[derive(Debug)]
pub struct Node {
    pub rows: Rows,
    pub depth: u32,
    pub seed: u64,
    /// The range that monotonic constraints leave to its predictions.
    pub bounds: (f64, f64),
    /// Its part of the tree, for showing progress.
    pub share: f32,
    pub index: Index,
}

/// What a node is searched through.
#[derive(Debug)]
pub enum Index {
    /// Nothing: it is known to be a leaf.
    Leaf,
    /// To be built from its rows.
    Pending,
    /// The same, once it has taken this share of its parent's divided rows. A many-way split would otherwise
    /// hold a copy of those for every branch at once.
    Owed(Arc<Rows>, f64),
    Binned(Box<Histogram>),
    Sorted(Lists),
}

impl Node {
    pub fn root(rows: Rows, growth: &Growth<'_>) -> Self {
        let index = growth.first_index(&rows, 0);

        Self { rows, depth: 0, seed: growth.plan.settings.seed, bounds: UNBOUNDED, share: 1.0, index }
    }
}

/// The split that a node is to have.
#[derive(Debug)]
pub struct Decision {
    pub summary: Summary,
    pub split: Split,
    /// Where its cut lies in the node's sorted list, if it was found there.
    pub position: Option<u32>,
}

/// One thread's buffers.
#[derive(Debug)]
pub struct Worker {
    pub weighing: Weighing,
    /// The values of the node last searched or recorded.
    pub values: Vec<f64>,
    /// The class weights that ended at the node last routed or recorded.
    pub ended: Vec<ClassWeight>,
    pub places: Vec<u32>,
    pub heaps: Vec<Rows>,
    pub moves: Moves,
    pub scratch: Scratch,
    pub contest: Contest,
    draw: Draw,
}

impl Worker {
    pub fn new(plan: &Plan<'_>) -> Self {
        let (values, ended, places, heaps, moves, scratch, contest, draw) = Default::default();
        Self { weighing: Weighing::new(plan), values, ended, places, heaps, moves, scratch, contest, draw }
    }
}

impl<'a> Growth<'a> {
    #[inline]
    pub fn first_index(&self, rows: &Rows, depth: u32) -> Index {
        if self.must_be_leaf(rows.span(), depth) { Index::Leaf } else { Index::Pending }
    }

    /// The stopping rules that need no more than a glance at the rows.
    #[inline]
    pub fn must_be_leaf(&self, rows: RowSpan<'_>, depth: u32) -> bool {
        let answers = &self.plan.answers;
        let size = || match answers.weights_are_counts || self.plan.repeats_rows || !rows.fractions.is_empty()
        {
            true => answers.size(rows),
            false => Size { count: rows.ids.len() as f64, weight: f64::INFINITY },
        };
        rows.ids.len() == 1
            || self.plan.settings.limits.max_depth == Some(depth as usize)
            || answers.is_pure(rows.ids)
            || self.is_too_small(size())
    }

    #[inline]
    pub fn is_too_small(&self, size: Size) -> bool {
        let (plan, limits) = (self.plan, &self.plan.settings.limits);
        let rows_held = if plan.repeats_rows { size.weight * plan.weight_unit } else { size.count };
        rows_held < plan.rules.slacken(1.0)
            || size.count < plan.rules.slacken(limits.min_samples_split.max(2.0 * limits.min_samples_leaf))
    }

    /// Adds a node to the tree as a leaf.
    #[inline]
    pub fn add_leaf(&self, rows: RowSpan<'_>, bounds: (f64, f64), worker: &mut Worker, nodes: &mut Builder) {
        // Half of a full regression tree's nodes are these.
        if let (&[id], [], Target::Values { values, outputs }) =
            (rows.ids, rows.fractions, self.plan.answers.target)
            && self.plan.rules.monotonic.is_empty()
        {
            let summary = Summary {
                rows: 1.0,
                weight: self.plan.callers_weight(self.plan.answers.weight(id)),
                impurity: 0.0,
            };
            return nodes.push(summary, None, &[], &values[id as usize * outputs..][..outputs]);
        }
        let weighing = &mut worker.weighing;
        weighing.of_rows(self.plan, rows);
        weighing.values(self.plan, bounds, &mut worker.values);
        weighing.class_weights(self.plan, &mut worker.ended);
        nodes.push(self.summary(rows, weighing), None, &worker.ended, &worker.values);
    }

    #[inline]
    fn summary(&self, rows: RowSpan<'_>, weighing: &Weighing) -> Summary {
        let mut summary = weighing.summary(self.plan);
        if self.plan.answers.weights_are_counts && self.plan.answers.weights.is_some() {
            summary.rows = (0..rows.ids.len()).map(|at| rows.fraction(at)).sum();
        }
        summary
    }

    pub fn binned(&self, bins: &'a Bins) -> Binned<'a> {
        Binned { table: self.table, answers: &self.plan.answers, bins }
    }

    #[inline]
    pub fn source<'s>(&'s self, ids: &'s [u32]) -> Source<'s> {
        Source { table: self.table, ids, bins: self.paths.bins.as_ref() }
    }

    /// Finds a node's split, if it is to have one.
    #[inline]
    pub fn search(&self, node: &mut Node, worker: &mut Worker) -> Result<Option<Decision>> {
        if let Index::Owed(divided, share) = &node.index {
            self.run.check()?;
            node.rows.extend(divided.span(), *share);
            if self.table.is_sparse() {
                node.rows.sort();
            }
            node.index = self.first_index(&node.rows, node.depth);
        }
        if matches!(node.index, Index::Leaf) {
            return Ok(None);
        }
        self.weigh(node, &mut worker.weighing)?;
        let Worker { weighing, scratch, contest, draw, places, values, .. } = worker;
        if self.is_pure_enough(weighing) {
            return Ok(None);
        }
        let terms = &self.terms(weighing, node.bounds, node.seed);
        let mut search_among = |columns: Option<&[u32]>, contest: &mut Contest| {
            contest.reset(terms);
            self.offer_tests(terms, (&node.rows, &mut node.index), columns, scratch, contest)
        };
        match self.plan.columns_drawn() {
            None => search_among(None, contest)?,
            Some(mut count) => {
                let random = &mut Random::new(node.seed, u64::from(u32::MAX));
                draw.reset(&self.plan.columns);
                while let Some(columns) = draw.deal(std::mem::replace(&mut count, 1), random) {
                    search_among(Some(columns), contest)?;
                    if contest.has_test() {
                        break;
                    }
                }
            }
        }
        let Some(winner) = self.choose(contest, terms) else { return Ok(None) };
        let lists = if let Index::Sorted(lists) = &node.index {
            Some((self.source(&node.rows.ids), lists))
        } else {
            None
        };
        let (split, position) = self.make_split(winner, terms, lists, places)?;
        weighing.values(self.plan, node.bounds, values);
        Ok(Some(Decision { summary: self.summary(node.rows.span(), weighing), split, position }))
    }

    /// Weighs a node, from its histogram if it is to be searched through one.
    #[inline]
    fn weigh(&self, node: &mut Node, weighing: &mut Weighing) -> Result<()> {
        let bins = match node.index {
            Index::Binned(_) => self.paths.bins.as_ref(),
            Index::Pending => self.paths.bins_for(self.plan, node.rows.len(), node.depth),
            _ => None,
        };
        let Some(bins) = bins else {
            weighing.of_rows(self.plan, node.rows.span());
            return Ok(());
        };
        if let Index::Binned(histogram) = &node.index {
            weighing.of_tally(&histogram.formula, histogram.total(bins));
            if histogram.is_precise(&weighing.total, self.plan.answers.weights.is_some()) {
                return Ok(());
            }
        }
        let histogram =
            Histogram::tally(self.binned(bins), &node.rows, &self.centred_on(&node.rows)?, self.run)?;
        weighing.of_tally(&histogram.formula, histogram.total(bins));
        node.index = Index::Binned(Box::new(histogram));
        Ok(())
    }

    /// The formula with a slot for every class, or centred on the mean of these rows.
    fn centred_on(&self, rows: &Rows) -> Result<Formula> {
        let mut formula = self.plan.answers.formula.clone();
        if !formula.shape.has_classes() {
            let chunks = self.run.map(rows.chunks(), |chunk| {
                let mut weighing = Weighing::new(self.plan);
                weighing.of_rows(self.plan, chunk);
                (weighing.total[WEIGHT], weighing.sample.formula.centre)
            })?;
            let weight: f64 = chunks.iter().map(|chunk| chunk.0).sum();
            let mean = |(output, first): (usize, &f64)| {
                first
                    + chunks
                        .iter()
                        .map(|(part, centre)| part / weight * (centre[output] - first))
                        .sum::<f64>()
            };
            formula.centre = chunks[0].1.iter().enumerate().map(mean).collect();
        }
        Ok(formula)
    }

    #[inline]
    pub fn is_pure_enough(&self, weighing: &Weighing) -> bool {
        let least = self.plan.settings.limits.min_impurity;
        let errors = || weighing.total[WEIGHT] - weighing.total[SUMS..].iter().copied().fold(0.0, f64::max);
        (least > 0.0 && weighing.summary(self.plan).impurity < least * (1.0 - TOLERANCE))
            || (self.plan.idle_errors > 0.0 && errors() <= self.plan.idle_errors)
    }

    #[inline]
    pub fn terms<'t>(&'t self, weighing: &'t Weighing, bounds: (f64, f64), seed: u64) -> Terms<'t> {
        let (rules, limits) = (&self.plan.rules, &self.plan.settings.limits);
        let least_weight = limits.min_weight_fraction_leaf * self.root_weight / weighing.unit;
        let least = Size {
            count: rules.slacken_within(limits.min_samples_leaf, weighing.total[COUNT]),
            weight: rules.slacken_within(least_weight, weighing.total[WEIGHT]),
        };
        Terms { least, bounds, seed, ..weighing.terms(self.plan, self.run) }
    }

    /// The policy's choice among the tests found, if it gains enough.
    #[inline]
    pub fn choose(&self, contest: &mut Contest, terms: &Terms<'_>) -> Option<Candidate> {
        let (plan, limits) = (self.plan, &self.plan.settings.limits);
        let as_mass =
            |limit: f64, weight: f64| if limit > 0.0 { limit * weight / plan.impurity_unit } else { 0.0 };
        let least_gain = as_mass(limits.min_gain, terms.total[WEIGHT]);
        let many_valued = self.training_set.as_ref().map_or(&[][..], |set| &set.many_valued);
        let ballot = Ballot { settings: &plan.settings, least_gain, many_valued };
        let least_decrease = as_mass(limits.min_impurity_decrease, self.root_weight / terms.weight_unit);
        (plan.policy.choose)(contest, terms, &ballot)
            .filter(|w| w.gain.max(0.0) >= least_decrease - terms.tolerance())
    }
}
