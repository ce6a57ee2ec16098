//! What the tree keeps of a node's rows: their size, impurity and answer, in the caller's units.

use super::Plan;
use super::step::UNBOUNDED;
use crate::Run;
use crate::data::{RowSpan, Sorter};
use crate::impurity::{COUNT, Formula, Ranking, SUMS, Sample, Shape, Size, WEIGHT, of_classes};
use crate::split::Terms;
use crate::tree::{ClassWeight, Criterion, Summary};

/// A node's rows, weighed. Its buffers serve node after node.
#[derive(Debug)]
pub struct Weighing {
    pub sample: Sample,
    pub total: Vec<f64>,
    pub mass: f64,
    /// The grower's weight for one unit of the sample's.
    pub unit: f64,
    /// One per output, for absolute error.
    pub rankings: Vec<Ranking>,
    /// The class in each slot of the tally.
    classes: Vec<u32>,
    slots: Vec<u32>,
    sorter: Sorter,
}

impl Weighing {
    pub fn new(plan: &Plan<'_>) -> Self {
        let formula = &plan.answers.formula;
        Self {
            sample: Sample::new(formula.clone()),
            total: Vec::new(),
            mass: 0.0,
            unit: 1.0,
            rankings: Vec::new(),
            classes: Vec::new(),
            slots: vec![0; formula.shape.width - SUMS],
            sorter: Sorter::default(),
        }
    }

    /// Weighs some rows, of which there is at least one.
    #[inline]
    pub fn of_rows(&mut self, plan: &Plan<'_>, rows: RowSpan<'_>) {
        self.sample.fit(&plan.answers, rows, &mut self.classes, &mut self.slots);
        self.unit = self.sample.amplify();
        let shape = self.sample.formula.shape;
        self.total.clear();
        self.total.resize(shape.width, 0.0);
        self.sample.add_rows(0..self.sample.len, &mut self.total);
        if shape.criterion == Criterion::AbsoluteError {
            let rank = |output| Ranking::new(&plan.answers, rows.ids, &self.sample, output, &mut self.sorter);
            self.rankings = (0..shape.outputs).map(rank).collect();
            self.mass = self.rankings.iter().map(|ranking| ranking.mass).sum();
        } else {
            self.mass = self.sample.formula.mass(&self.total);
        }
    }

    /// Takes the tally of a node's rows, with a slot for every class, in place of the rows.
    pub fn of_tally(&mut self, formula: &Formula, total: Vec<f64>) {
        self.classes.clear();
        self.classes.extend(0..self.slots.len() as u32);
        (self.mass, self.unit) = (formula.mass(&total), 1.0);
        (self.sample, self.total) = (Sample::new(formula.clone()), total);
    }

    /// The terms of a search among these rows that no limit binds.
    #[inline]
    pub fn terms<'a>(&'a self, plan: &'a Plan<'_>, run: &'a Run) -> Terms<'a> {
        Terms {
            rules: &plan.rules,
            formula: &self.sample.formula,
            total: &self.total,
            mass: self.mass,
            ceiling: self.mass,
            weight_unit: self.unit,
            least: Size { count: f64::NEG_INFINITY, weight: f64::NEG_INFINITY },
            bounds: UNBOUNDED,
            sample: &self.sample,
            rankings: &self.rankings,
            seed: 0,
            run,
        }
    }

    #[inline]
    pub fn summary(&self, plan: &Plan<'_>) -> Summary {
        Summary {
            rows: self.total[COUNT],
            weight: plan.callers_weight(self.total[WEIGHT] * self.unit),
            impurity: match self.sample.formula.shape {
                Shape { criterion: Criterion::Entropy, outputs: 1, .. } => {
                    of_classes(Criterion::Entropy, self.total[SUMS..].iter().copied())
                }
                _ => self.mass / self.total[WEIGHT] * plan.impurity_unit,
            },
        }
    }

    /// The mean or median of an output, or the share of the second class, in the grower's units.
    #[inline]
    pub fn prediction(&self, output: usize) -> f64 {
        let formula = &self.sample.formula;
        if formula.shape.has_classes() {
            let slot = self.classes.iter().position(|&class| class == 1);
            slot.map_or(0.0, |slot| (self.total[SUMS + slot] / self.total[WEIGHT]).min(1.0))
        } else {
            self.rankings
                .get(output)
                .map_or_else(|| formula.mean(&self.total, output), |ranking| ranking.median)
        }
    }

    /// Replaces `values` with what [`crate::tree::Tree::values`] holds for the node.
    #[inline]
    pub fn values(&self, plan: &Plan<'_>, bounds: (f64, f64), values: &mut Vec<f64>) {
        let shape = self.sample.formula.shape;
        let count =
            if shape.has_classes() { usize::from(!plan.rules.monotonic.is_empty()) } else { shape.outputs };
        values.clear();
        values
            .extend((0..count).map(|output| {
                self.prediction(output).max(bounds.0).min(bounds.1) / plan.answers.value_scale
            }));
    }

    /// Replaces `weights` with the class weights, if there are classes.
    #[inline]
    pub fn class_weights(&self, plan: &Plan<'_>, weights: &mut Vec<ClassWeight>) {
        weights.clear();
        if self.sample.formula.shape.has_classes() {
            let pairs = self.classes.iter().zip(&self.total[SUMS..]).filter(|(_, weight)| **weight > 0.0);
            weights.extend(pairs.map(|(&class, weight)| ClassWeight {
                class,
                weight: plan.callers_weight(weight * self.unit),
            }));
        }
    }
}
