//! A small node's rows, copied out of each part so that one machine can finish its subtree.

use serde::{Deserialize, Serialize};

use super::Recipe;
use crate::data::{Column, Examples, Rows, Table, Target};
use crate::grow::depth_first;
use crate::grow::path::Paths;
use crate::grow::step::Node;
use crate::tree::Builder;
use crate::{Result, Run};

/// A column's values, in half the space where that loses nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
enum Values {
    Narrow(Vec<f32>),
    Wide(Vec<f64>),
}

pub fn are_narrow(values: &[f64]) -> bool {
    values.iter().fold(true, |all, &value| all & ((f64::from(value as f32) == value) | value.is_nan()))
}

impl Values {
    fn append(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Narrow(own), Self::Narrow(other)) => own.extend(other),
            (Self::Wide(own), Self::Wide(other)) => own.extend(other),
            (Self::Wide(own), Self::Narrow(other)) => own.extend(other.iter().map(|&value| f64::from(value))),
            (Self::Narrow(own), Self::Wide(other)) => {
                *self = Self::Wide(own.iter().map(|&value| f64::from(value)).chain(other.clone()).collect());
            }
        }
    }

    fn column(&self) -> Column<'_> {
        match self {
            Self::Narrow(values) => Column::from(&values[..]),
            Self::Wide(values) => Column::from(&values[..]),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parcel {
    rows: usize,
    columns: Vec<Values>,
    /// One of these two is the target.
    labels: Vec<u32>,
    values: Vec<f64>,
    /// Empty if the table has no weights.
    weights: Vec<f64>,
    /// Empty while every row is whole.
    fractions: Vec<f64>,
}

impl Parcel {
    pub fn of(examples: &Examples<'_>, rows: &Rows) -> Self {
        fn pick<T: Copy>(cells: &[T], rows: &Rows) -> Vec<T> {
            rows.ids.iter().map(|&id| cells[id as usize]).collect()
        }
        let mut cells = Vec::new();
        let copy = |column| {
            examples.table.gather(column, &rows.ids, &mut cells);
            match are_narrow(&cells) {
                true => Values::Narrow(cells.iter().map(|&value| value as f32).collect()),
                false => Values::Wide(cells.clone()),
            }
        };
        let (labels, values) = match examples.target {
            Target::Classes { labels, .. } => (pick(labels, rows), Vec::new()),
            Target::Values { values, .. } => (Vec::new(), pick(values, rows)),
        };
        Self {
            rows: rows.len(),
            columns: (0..examples.table.kinds().len()).map(copy).collect(),
            labels,
            values,
            weights: examples.weights.map_or_else(Vec::new, |weights| pick(weights, rows)),
            fractions: rows.fractions.clone(),
        }
    }

    pub fn append(&mut self, other: &Self) {
        self.columns.iter_mut().zip(&other.columns).for_each(|(own, other)| own.append(other));
        self.labels.extend(&other.labels);
        self.values.extend(&other.values);
        self.weights.extend(&other.weights);
        if !self.fractions.is_empty() || !other.fractions.is_empty() {
            self.fractions.resize(self.rows, 1.0);
            self.fractions.extend(&other.fractions);
            self.fractions.resize(self.rows + other.rows, 1.0);
        }
        self.rows += other.rows;
    }

    /// The subtree of a node at `depth` that holds these rows.
    pub fn grow(self, recipe: &Recipe, depth: usize, run: &Run) -> Result<Builder> {
        let table =
            &Table::new(self.rows, self.columns.iter().map(Values::column).collect(), recipe.kinds.clone())?;
        let weights = Some(&self.weights[..]).filter(|weights| !weights.is_empty());
        let mut plan =
            recipe.plan(&Examples::new(table, recipe.target(&self.labels, &self.values), weights)?)?;
        plan.settings.limits.max_depth = plan.settings.limits.max_depth.map(|most| most - depth);
        let paths = Paths::new(table, &plan, 1, run)?;
        let growth = recipe.growth(table, &plan, &paths, run);
        let rows = Rows { ids: (0..self.rows as u32).collect(), fractions: self.fractions };
        depth_first::grow(&growth, Node::root(rows, &growth))
    }
}
