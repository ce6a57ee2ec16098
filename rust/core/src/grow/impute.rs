//! `Missing::Impute`: the training mean or most common value fills each gap before growing.

use crate::data::{Column, Kind, Sparse, Table, finite_range};
use crate::impurity::Answers;
use crate::{Result, Run, TOLERANCE};

/// Terms this much smaller than a sum can be added up with no care for their rounding.
const NEGLIGIBLE: f64 = 1e-9;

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
        let total = weights.iter().fold((0.0, 0.0), |sum, &weight| add(sum, weight));
        let columns = run.map(0..table.columns().len(), |column| {
            let (kind, mut cells) = (table.kinds()[column], Vec::new());
            let fill = if let Column::Sparse(sparse) = table.columns()[column] {
                cells.extend(sparse.values.iter().map(|&cell| kind.read(cell)));
                let stored = sparse.rows.iter().map(|&row| weights[row as usize]);
                let has_zeros = stored.clone().filter(|&weight| weight > 0.0).count() < ids.len();
                let (rest, lost) = stored.clone().fold(total, |sum, weight| add(sum, -weight));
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
    let weight = sum_exactly(weights.to_vec());
    let mean_in = |unit: f64| {
        let products = values.iter().zip(weights).map(|(value, &weight)| (value * unit, weight));
        let mut terms = Vec::from_iter(products.clone().map(|(value, weight)| value * weight));
        let rounded_off = products.map(|(value, weight)| value.mul_add(weight, -value * weight));
        terms.extend(rounded_off.filter(|&term| term != 0.0));
        let sum = sum_exactly(terms);
        let rough = sum.0 / weight.0;
        (rough + ((-rough).mul_add(weight.0, sum.0) + sum.1 - rough * weight.1) / weight.0) / unit
    };
    // A power of two scales without rounding, and this one leaves no sum room to overflow.
    let plain = mean_in(1.0);
    if plain.is_finite() { plain } else { mean_in((-weight.0.log2().ceil().max(0.0) - 1.0).exp2()) }
}

/// A sum as its rounded value and the rest, however much its terms cancel.
fn sum_exactly(mut terms: Vec<f64>) -> (f64, f64) {
    // Each pass leaves the terms' total unchanged, and more of it in the sum.
    loop {
        let (mut sum, mut rest, mut size) = (0.0, 0.0, 0.0);
        for term in &mut terms {
            (sum, *term) = add((sum, 0.0), *term);
            (rest, size) = (rest + *term, size + term.abs());
        }
        if size <= sum.abs() * NEGLIGIBLE || size.is_nan() {
            return add((sum, 0.0), rest);
        }
        terms.push(sum);
    }
}

/// Adds to a sum that is kept as a pair: its rounded value, and what rounding has taken from it.
fn add((sum, lost): (f64, f64), term: f64) -> (f64, f64) {
    let next = sum + term;
    let taken = next - sum;
    (next, lost + (sum - (next - taken)) + (term - taken))
}
