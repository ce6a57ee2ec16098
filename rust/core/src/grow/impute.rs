//! `Missing::Impute`: the training mean or most common value fills each gap before growing.

use crate::data::{Column, Kind, Sparse, Table, finite_range};
use crate::impurity::Answers;
use crate::{Result, Run, TOLERANCE};

pub struct Filled {
    /// What fills each column's gaps.
    pub fills: Vec<f64>,
    /// The stored cells of each column that had gaps, filled.
    copies: Vec<Option<Vec<f64>>>,
}

impl Filled {
    /// Fills the table from the rising rows `ids`.
    pub fn new(table: &Table<'_>, answers: &Answers<'_>, ids: &[u32], run: &Run) -> Result<Self> {
        let mut weights = vec![0.0; table.rows()];
        ids.iter().for_each(|&id| weights[id as usize] = answers.weight(id));
        let total = weights.iter().fold((0.0, 0.0), |sum, &weight| add(sum, weight, 0.0));
        let columns = run.map(0..table.columns().len(), |column| {
            let (kind, mut cells) = (table.kinds()[column], Vec::new());
            let fill = if let Column::Sparse(sparse) = table.columns()[column] {
                cells.extend(sparse.values.iter().map(|&cell| kind.read(cell)));
                let stored = sparse.rows.iter().map(|&row| weights[row as usize]);
                let has_zeros = stored.clone().filter(|&weight| weight > 0.0).count() < ids.len();
                let (rest, lost) = stored.clone().fold(total, |sum, weight| add(sum, -weight, 0.0));
                let zeros = has_zeros.then_some([(0.0, rest), (0.0, lost)]).into_iter().flatten();
                typical(kind, cells.iter().copied().zip(stored).chain(zeros))
            } else {
                table.read(column, 0..table.rows(), &mut cells);
                typical(kind, cells.iter().copied().zip(weights.iter().copied()))
            };
            let has_gaps = cells.iter().any(|cell| cell.is_nan());
            (
                fill,
                has_gaps
                    .then(|| cells.into_iter().map(|cell| if cell.is_nan() { fill } else { cell }).collect()),
            )
        })?;
        let (fills, copies) = columns.into_iter().unzip();
        Ok(Self { fills, copies })
    }

    /// The table without gaps.
    pub fn table<'a>(&'a self, original: &Table<'a>) -> Result<Table<'a>> {
        let column = |(&column, copy): (&Column<'a>, &'a Option<Vec<f64>>)| match (column, copy) {
            (_, None) => column,
            (Column::Sparse(sparse), Some(values)) => Column::Sparse(Sparse { values, ..sparse }),
            (_, Some(values)) => Column::from(&values[..]),
        };
        let columns = original.columns().iter().zip(&self.copies).map(column).collect();
        Table::new(original.rows(), columns, original.kinds().to_vec())
    }
}

/// The mean of the finite values, or the first of the heaviest categories, from pairs of value and weight.
pub fn typical(kind: Kind, cells: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (values, weights): (Vec<f64>, Vec<f64>) =
        cells.filter(|(value, weight)| value.is_finite() && *weight != 0.0).unzip();
    let total: f64 = weights.iter().sum();
    match kind {
        _ if values.is_empty() => 0.0,
        Kind::Ordered => {
            let (least, greatest) = finite_range(&values);
            mean(&values, &weights).clamp(least, greatest)
        }
        Kind::Categorical(count) => {
            let mut by_code = vec![0.0; count as usize];
            values.iter().zip(&weights).for_each(|(&code, weight)| by_code[code as usize] += weight);
            let heaviest = by_code.iter().copied().fold(0.0, f64::max);
            by_code.iter().position(|&weight| weight >= heaviest - TOLERANCE * total).unwrap_or(0) as f64
        }
    }
}

/// The mean, correctly rounded: one that equals a value on paper must do so here, or a cut would part them.
fn mean(values: &[f64], weights: &[f64]) -> f64 {
    let (mut sum, mut weight) = ((0.0, 0.0), (0.0, 0.0));
    for (&value, &row_weight) in values.iter().zip(weights) {
        sum = add(sum, value * row_weight, value.mul_add(row_weight, -value * row_weight));
        weight = add(weight, row_weight, 0.0);
    }
    let rough = (sum.0 + sum.1) / weight.0;
    let mean = rough + ((-rough).mul_add(weight.0, sum.0) + sum.1 - rough * weight.1) / weight.0;
    if mean.is_finite() { mean } else { values.iter().zip(weights).map(|(v, w)| v * (w / weight.0)).sum() }
}

/// Adds to a sum that is kept as a pair: its rounded value, and what rounding has taken from it.
fn add((sum, lost): (f64, f64), term: f64, term_lost: f64) -> (f64, f64) {
    let next = sum + term;
    let taken = next - sum;
    (next, lost + term_lost + (sum - (next - taken)) + (term - taken))
}
