//! The size, purity and tally of a node's rows, in a form that adds up over parts without losing precision.

use serde::{Deserialize, Serialize};

use crate::data::Rows;
use crate::grow::{Plan, Weighing};
use crate::impurity::{Formula, SUMS, Sample, WEIGHT, add};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Census {
    /// How many rows are held, each divided one counting in full.
    pub rows: usize,
    /// With a slot for every class, or centred on the rows' own mean.
    pub formula: Formula,
    pub total: Vec<f64>,
    /// Whether the targets are all the same.
    pub is_pure: bool,
}

impl Census {
    /// The census of one row or more.
    pub fn of(plan: &Plan<'_>, rows: &Rows) -> Self {
        let formula = &plan.answers.formula;
        let (formula, total) = if formula.shape.has_classes() {
            let mut total = vec![0.0; formula.shape.width];
            Sample::of(&plan.answers, rows.span(), formula).add_rows(0..rows.len(), &mut total);
            (formula.clone(), total)
        } else {
            let mut weighing = Weighing::new(plan);
            weighing.of_rows(plan, rows.span());
            (weighing.sample.formula, weighing.total)
        };
        Self { rows: rows.len(), formula, total, is_pure: plan.answers.is_pure(&rows.ids) }
    }

    /// Takes in the census of other rows.
    pub fn add(&mut self, mut other: Self) {
        // Equal values have exactly that centre, so comparing centres compares the values.
        self.is_pure &= other.is_pure && self.formula == other.formula;
        if !self.formula.shape.has_classes() {
            if other.total[WEIGHT] > self.total[WEIGHT] {
                std::mem::swap(&mut self.total, &mut other.total);
                std::mem::swap(&mut self.formula, &mut other.formula);
            }
            let (heavier, lighter) = (self.formula.centre[0], other.formula.centre[0]);
            let share = other.total[WEIGHT] / (self.total[WEIGHT] + other.total[WEIGHT]);
            let centre = heavier + share * (lighter - heavier);
            self.move_centre(centre);
            other.move_centre(centre);
        }
        self.rows += other.rows;
        add(&mut self.total, &other.total);
        self.is_pure &= !self.formula.shape.has_classes() || self.classes_met() == 1;
    }

    /// Σw(y − c + d)² = Σw(y − c)² + 2d·Σw(y − c) + d²·Σw. The middle term is near 0, so nothing cancels.
    fn move_centre(&mut self, centre: f64) {
        let step = std::mem::replace(&mut self.formula.centre[0], centre) - centre;
        self.total[SUMS + 1] += step * (2.0 * self.total[SUMS] + step * self.total[WEIGHT]);
        self.total[SUMS] += step * self.total[WEIGHT];
    }

    pub fn classes_met(&self) -> usize {
        let classes = if self.formula.shape.has_classes() { &self.total[SUMS..] } else { &[] };
        classes.iter().filter(|&&weight| weight > 0.0).count()
    }

    pub fn weighing(&self, plan: &Plan<'_>) -> Weighing {
        let mut weighing = Weighing::new(plan);
        weighing.of_tally(&self.formula, self.total.clone());
        weighing
    }
}
