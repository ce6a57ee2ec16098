//! A table together with what is to be predicted for each row, and the rows' weights.

use super::{Table, Task};
use crate::Result;
use crate::error::ensure;

/// The most classes, over all outputs.
pub const MAX_CLASSES: usize = 1 << 20;

/// What is to be predicted. With several outputs, each row's are side by side.
#[derive(Debug, Clone, Copy)]
pub enum Target<'a> {
    /// A class per row and output.
    Classes {
        /// Class numbers, from 0 within each output.
        labels: &'a [u32],
        /// How many classes each output has.
        counts: &'a [u32],
    },
    /// A finite number per row and output.
    Values {
        /// The numbers.
        values: &'a [f64],
        /// How many there are per row.
        outputs: usize,
    },
}

impl Target<'_> {
    /// The shape of the answers of a tree for this target.
    pub fn task(&self) -> Task {
        match *self {
            Self::Classes { counts, .. } => Task::Classification { classes: counts.to_vec() },
            Self::Values { outputs, .. } => Task::Regression { outputs },
        }
    }
}

/// Rows with known answers, for growing or validating a tree.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Examples<'a> {
    /// The columns.
    pub table: &'a Table<'a>,
    /// The answers.
    pub target: Target<'a>,
    /// Finite and not negative; `None` is all ones. A row of weight 0 takes no part.
    pub weights: Option<&'a [f64]>,
}

impl<'a> Examples<'a> {
    /// Checks that the target and the weights suit the table.
    pub fn new(table: &'a Table<'a>, target: Target<'a>, weights: Option<&'a [f64]>) -> Result<Self> {
        let rows = table.rows();
        ensure!(rows > 0, "the table has no rows");
        let (cells, outputs) = match target {
            Target::Classes { labels, counts } => (labels.len(), counts.len()),
            Target::Values { values, outputs } => (values.len(), outputs),
        };
        ensure!(outputs > 0, "the target has no columns");
        ensure!(cells == rows * outputs, "the table has {rows} rows but the target has {}", cells / outputs);
        match target {
            Target::Classes { labels, counts } => {
                let classes: usize = counts.iter().map(|&count| count as usize).sum();
                ensure!(
                    classes <= MAX_CLASSES,
                    "the target has {classes} classes, and the limit is {MAX_CLASSES}"
                );
                let valid = match *counts {
                    [count] => labels.iter().copied().max() < Some(count),
                    _ => labels.iter().zip(counts.iter().cycle()).all(|(label, count)| label < count),
                };
                ensure!(valid, "the target holds a class number beyond its count of classes");
            }
            Target::Values { values, .. } => {
                let finite = values.iter().fold(true, |finite, value| finite & value.is_finite());
                ensure!(finite, "the target holds NaN or infinity");
            }
        }
        if let Some(weights) = weights {
            ensure!(
                weights.len() == rows,
                "the table has {rows} rows but there are {} weights",
                weights.len()
            );
            if let Some(row) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
                ensure!(false, "weights must be finite and not negative, but row {row} has {}", weights[row]);
            }
            let total: f64 = weights.iter().sum();
            ensure!(total > 0.0, "all weights are zero; at least one must be non-zero");
            ensure!(total.is_finite(), "the sum of the weights overflows");
        }
        Ok(Self { table, target, weights })
    }

    /// The weight of one row.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}
