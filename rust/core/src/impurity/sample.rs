//! The targets and weights of a node's rows, copied side by side and ready to be tallied.

use serde::{Deserialize, Serialize};

use super::tally::deviance;
use super::{COUNT, Criterion, Formula, SUMS, Shape, Size, WEIGHT};
use crate::data::{Entry, RowSpan, Target};
use crate::vector::fetch_ahead;

/// A weight this far below the largest needs a scale of its own.
pub const FAINT_WEIGHT: f64 = 1e-20;

/// The training targets and weights, in units that keep their squares far from overflow.
#[derive(Debug, Clone)]
pub struct Answers<'a> {
    pub target: Target<'a>,
    /// `None` where all are equal.
    pub weights: Option<&'a [f64]>,
    /// What values are multiplied by: a power of two.
    pub value_scale: f64,
    /// What weights are multiplied by.
    pub weight_scale: f64,
    /// C4.5 counts a row as its weight.
    pub weights_are_counts: bool,
    /// The formula with a slot for every class, and no centre yet.
    pub formula: Formula,
}

impl Answers<'_> {
    /// The weight of a whole row.
    #[inline]
    pub fn weight(&self, id: u32) -> f64 {
        self.weights.map_or(1.0, |weights| weights[id as usize] * self.weight_scale)
    }

    /// The weight of each of some rows. None underflows to zero, however often it was divided.
    #[inline]
    fn weights_of(&self, rows: RowSpan<'_>) -> impl Iterator<Item = f64> {
        rows.ids.iter().enumerate().map(move |(at, &id)| (self.weight(id) * rows.fraction(at)).max(1e-300))
    }

    /// The count and weight of some rows.
    #[inline]
    pub fn size(&self, rows: RowSpan<'_>) -> Size {
        let count =
            if rows.fractions.is_empty() { rows.ids.len() as f64 } else { rows.fractions.iter().sum() };
        let weight = if self.weights.is_some() { self.weights_of(rows).sum() } else { count };
        Size { count: if self.weights_are_counts { weight } else { count }, weight }
    }

    /// Whether the rows all have the same target.
    #[inline]
    pub fn is_pure(&self, ids: &[u32]) -> bool {
        fn all_equal<T: PartialEq>(cells: &[T], width: usize, ids: &[u32]) -> bool {
            let cell = |id: u32, output| &cells[id as usize * width + output];
            (0..width).all(|output| ids.iter().skip(1).all(|&id| cell(id, output) == cell(ids[0], output)))
        }
        match self.target {
            Target::Classes { labels, counts } => all_equal(labels, counts.len(), ids),
            Target::Values { values, outputs } => all_equal(values, outputs, ids),
        }
    }
}

/// Some rows, by position.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sample {
    pub formula: Formula,
    pub len: usize,
    /// Per row and output, the class's slot after [`SUMS`].
    pub labels: Vec<u32>,
    /// Per row and output, the distance from the centre. With two classes, the label.
    pub values: Vec<f64>,
    /// Empty if all are 1.
    pub weights: Vec<f64>,
    /// Empty if all are 1.
    pub counts: Vec<f64>,
}

impl Sample {
    pub fn new(formula: Formula) -> Self {
        Self { formula, len: 0, labels: vec![], values: vec![], weights: vec![], counts: vec![] }
    }

    /// The rows, for tallies of a given formula.
    pub fn of(answers: &Answers<'_>, rows: RowSpan<'_>, formula: &Formula) -> Self {
        let mut sample = Self::new(formula.clone());
        sample.load(answers, rows);
        sample.measure_from_centre();
        sample
    }

    /// Takes these rows, with class numbers for slots and values not yet centred.
    #[inline]
    fn load(&mut self, answers: &Answers<'_>, rows: RowSpan<'_>) {
        self.len = rows.ids.len();
        self.labels.clear();
        self.values.clear();
        self.weights.clear();
        self.counts.clear();
        let ids = rows.ids.iter().map(|&id| id as usize);
        match answers.target {
            Target::Classes { labels, counts: [_] } => self.labels.extend(fetch_ahead(labels, rows.ids)),
            Target::Classes { labels, counts } => ids.for_each(|id| {
                labels[id * counts.len()..].iter().zip(counts).fold(0, |first, (label, count)| {
                    self.labels.push(first + label);
                    first + count
                });
            }),
            Target::Values { values, outputs: 1 } => {
                self.values.extend(fetch_ahead(values, rows.ids).map(|value| value * answers.value_scale))
            }
            Target::Values { values, outputs } => {
                let cells = ids.flat_map(|id| &values[id * outputs..][..outputs]);
                self.values.extend(cells.map(|value| value * answers.value_scale));
            }
        }
        if answers.weights.is_some() || !rows.fractions.is_empty() {
            self.weights.extend(answers.weights_of(rows));
            self.counts.extend_from_slice(if answers.weights_are_counts {
                &self.weights
            } else {
                rows.fractions
            });
        }
    }

    #[inline]
    fn measure_from_centre(&mut self) {
        match self.formula.centre[..] {
            [centre] => self.values.iter_mut().for_each(|value| *value -= centre),
            ref centres => {
                self.values.iter_mut().zip(centres.iter().cycle()).for_each(|(v, centre)| *v -= centre)
            }
        }
    }

    /// Takes these rows under a formula of their own, centred on their mean or with slots only for the classes
    /// that they have, which it lists in `classes`. `slots` is scratch with a zero per class.
    #[inline]
    pub fn fit(
        &mut self,
        answers: &Answers<'_>,
        rows: RowSpan<'_>,
        classes: &mut Vec<u32>,
        slots: &mut [u32],
    ) {
        self.load(answers, rows);
        let Shape { criterion, outputs, .. } = self.formula.shape;
        classes.clear();
        self.formula.centre.clear();
        if self.formula.shape.has_classes() {
            if let (1, [_, _]) = (outputs, &*slots) {
                let seconds = self.labels.iter().sum::<u32>() as usize;
                classes.extend([0, 1].into_iter().filter(|&class| seconds != [self.len, 0][class as usize]));
            } else if slots.len() <= self.labels.len() {
                self.labels.iter().for_each(|&class| slots[class as usize] = 1);
                classes.extend((0..slots.len() as u32).filter(|&class| slots[class as usize] == 1));
            } else {
                classes.extend(
                    self.labels
                        .iter()
                        .filter(|&&class| std::mem::replace(&mut slots[class as usize], 1) == 0),
                );
                classes.sort_unstable();
            }
            if classes.len() < slots.len() {
                classes.iter().zip(0..).for_each(|(&class, slot)| slots[class as usize] = slot);
                self.labels.iter_mut().for_each(|label| *label = slots[*label as usize]);
            }
            classes.iter().for_each(|&class| slots[class as usize] = 0);
            self.formula.shape = Shape::new(criterion, outputs, classes.len());
            self.spell_out_two_classes();
        } else if outputs == 1 && self.weights.is_empty() {
            let first = self.values[0];
            let centre = first + self.values.iter().map(|value| value - first).sum::<f64>() / self.len as f64;
            self.formula.centre.push(centre);
            self.measure_from_centre();
        } else {
            for output in 0..outputs {
                // Measured from the first value, equal values have exactly that mean.
                let first = self.values[output];
                let offsets = self.values[output..].iter().step_by(outputs).map(|value| value - first);
                let mean = match &self.weights[..] {
                    [] => offsets.sum::<f64>() / self.len as f64,
                    weights => {
                        offsets.zip(weights).map(|(v, w)| v * w).sum::<f64>() / weights.iter().sum::<f64>()
                    }
                };
                self.formula.centre.push(first + mean);
            }
            self.measure_from_centre();
        }
    }

    /// Scales weights that are all faint up to about 1, since gains are compared through their fourth powers.
    /// Returns the old weight of a new unit.
    #[inline]
    pub fn amplify(&mut self) -> f64 {
        if self.weights.is_empty() || self.weights.iter().any(|&weight| weight > FAINT_WEIGHT) {
            return 1.0;
        }
        let unit = self.weights.iter().copied().fold(0.0, f64::max).log2().round().exp2();
        self.weights.iter_mut().for_each(|weight| *weight /= unit);
        unit
    }

    /// Two classes can be scanned by the variance of the label: Gini is twice that, and it bounds entropy.
    pub fn spell_out_two_classes(&mut self) {
        if self.formula.shape.has_two_classes() {
            self.values.extend(self.labels.iter().map(|&label| f64::from(label as i32)));
        }
    }

    /// Adds the rows of another sample of the same formula.
    pub fn append(&mut self, other: &Self) {
        for (own, others) in [(&mut self.weights, &other.weights), (&mut self.counts, &other.counts)] {
            if !own.is_empty() || !others.is_empty() {
                own.resize(self.len, 1.0);
                own.extend_from_slice(others);
                own.resize(self.len + other.len, 1.0);
            }
        }
        self.labels.extend_from_slice(&other.labels);
        self.values.extend_from_slice(&other.values);
        self.len += other.len;
    }

    /// The rows at these positions.
    pub fn select(&self, positions: &[u32]) -> Self {
        fn of<T: Copy>(cells: &[T], rows: usize, positions: &[u32]) -> Vec<T> {
            let width = cells.len() / rows.max(1);
            positions.iter().flat_map(|&at| &cells[at as usize * width..][..width]).copied().collect()
        }
        let [values, weights, counts] =
            [&self.values, &self.weights, &self.counts].map(|cells| of(cells, self.len, positions));
        let labels = of(&self.labels, self.len, positions);
        Self { formula: self.formula.clone(), len: positions.len(), labels, values, weights, counts }
    }

    #[inline(always)]
    pub fn size(&self, row: usize) -> Size {
        let or_one = |all: &[f64]| all.get(row).copied().unwrap_or(1.0);
        Size { count: or_one(&self.counts), weight: or_one(&self.weights) }
    }

    /// Adds one row to a tally. `shape` is the formula's, perhaps as a constant.
    #[inline(always)]
    pub fn add_row(&self, shape: Shape, row: usize, tally: &mut [f64]) {
        let Size { count, weight } = self.size(row);
        tally[COUNT] += count;
        tally[WEIGHT] += weight;
        for output in 0..shape.outputs {
            let cell = row * shape.outputs + output;
            if shape.has_classes() {
                tally[SUMS + self.labels[cell] as usize] += weight;
                continue;
            }
            let value = self.values[cell];
            tally[SUMS + output] += weight * value;
            if shape.criterion == Criterion::Poisson {
                let centre = self.formula.centre[output];
                tally[SUMS + shape.outputs] += weight * deviance(value, centre);
                tally[SUMS + shape.outputs + 1 + output] += f64::from(u8::from(value > -centre));
            } else {
                tally[SUMS + shape.outputs] += weight * value * value;
            }
        }
    }

    /// The tally of one row, where there are two classes.
    #[inline(always)]
    pub fn two_class_tally(&self, row: usize) -> [f64; 4] {
        let (Size { count, weight }, second) = (self.size(row), f64::from(self.labels[row] as i32));
        [count, weight, weight - weight * second, weight * second]
    }

    /// The tally of one row, where there is one value and its loss is squared.
    #[inline(always)]
    pub fn value_tally(&self, row: usize) -> [f64; 4] {
        let (Size { count, weight }, value) = (self.size(row), self.values[row]);
        [count, weight, weight * value, weight * value * value]
    }

    /// Adds some rows of a sorted list to a tally.
    #[inline]
    pub fn add_entries(&self, entries: &[Entry], tally: &mut [f64]) {
        match entries {
            [only] => self.add_row(self.formula.shape, only.row as usize, tally),
            _ => self.add_rows(entries.iter().map(|entry| entry.row as usize), tally),
        }
    }

    /// Adds some rows to a tally.
    #[inline]
    pub fn add_rows(&self, rows: impl ExactSizeIterator<Item = usize>, tally: &mut [f64]) {
        let shape = self.formula.shape;
        let size = rows.len() as f64;
        if shape.outputs > 1 || shape.criterion == Criterion::Poisson {
            rows.for_each(|row| self.add_row(shape, row, tally));
        } else if !shape.has_classes() && self.weights.is_empty() {
            let add = |(sum, squares): (f64, f64), value: f64| (sum + value, squares + value * value);
            let (sum, squares) = rows.map(|row| self.values[row]).fold((0.0, 0.0), add);
            super::add(tally, &[size, size, sum, squares]);
        } else if !shape.has_classes() {
            let mut sums = [0.0; 4];
            rows.for_each(|row| self.add_row(Shape::new(Criterion::SquaredError, 1, 0), row, &mut sums));
            super::add(tally, &sums);
        } else if !self.weights.is_empty() && shape.has_two_classes() {
            let mut sums = [0.0; 4];
            rows.for_each(|row| super::add(&mut sums, &self.two_class_tally(row)));
            super::add(tally, &sums);
        } else if !self.weights.is_empty() {
            let mut sum = Size::default();
            for row in rows {
                sum = sum.plus(self.size(row));
                tally[SUMS + self.labels[row] as usize] += self.weights[row];
            }
            super::add(tally, &[sum.count, sum.weight]);
        } else if shape.has_two_classes() {
            let second = f64::from(rows.map(|row| self.labels[row]).sum::<u32>());
            super::add(tally, &[size, size, size - second, second]);
        } else {
            rows.for_each(|row| tally[SUMS + self.labels[row] as usize] += 1.0);
            super::add(tally, &[size, size]);
        }
    }
}
