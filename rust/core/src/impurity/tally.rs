//! A tally: the sums over a set of rows from which its impurity follows.
//!
//! It is a slice of floats, so tallies add and subtract slot by slot:
//!
//! | target  | slots                                                                                  |
//! |---------|----------------------------------------------------------------------------------------|
//! | classes | count, weight, the weight of each class                                                |
//! | values  | count, weight, Σw(y − centre) per output, the loss about the centre                    |
//! | Poisson | the same, then per output the number of rows above zero                                |
//!
//! A tally's mass is its loss (0 for classes) less its *score*. Losses add up, so they cancel in a gain:
//! gain = score(left) + score(right) − score(both). Every score is convex in the tally.

use serde::{Deserialize, Serialize};

use super::xlogx;
use crate::tree::Criterion;

/// The slot of the number of rows.
pub const COUNT: usize = 0;
/// The slot of their weight.
pub const WEIGHT: usize = 1;
/// The first slot of the class weights or of the sums.
pub const SUMS: usize = 2;

/// Adds one tally to another.
#[inline(always)]
pub fn add(tally: &mut [f64], other: &[f64]) {
    tally.iter_mut().zip(other).for_each(|(slot, other)| *slot += other);
}

/// How much a set of rows holds.
#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    pub count: f64,
    pub weight: f64,
}

impl Size {
    #[inline(always)]
    pub fn of(tally: &[f64]) -> Self {
        Self { count: tally[COUNT], weight: tally[WEIGHT] }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { count: self.count + other.count, weight: self.weight + other.weight }
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        Self { count: self.count - other.count, weight: self.weight - other.weight }
    }

    #[inline(always)]
    pub fn reaches(self, least: Self) -> bool {
        self.count >= least.count && self.weight >= least.weight
    }
}

/// What a tally's slots mean.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub criterion: Criterion,
    pub outputs: usize,
    pub width: usize,
}

/// Evaluates `$body` with `$shape` bound to a constant in the commonest cases, so that its loops unroll.
macro_rules! specialised {
    ($given:expr, $shape:ident => $body:expr) => {{
        use $crate::impurity::Shape;
        use $crate::tree::Criterion::{Gini, SquaredError};
        match $given {
            Shape { criterion: Gini, outputs: 1, width: 4 } => {
                let $shape = Shape { criterion: Gini, outputs: 1, width: 4 };
                $body
            }
            Shape { criterion: SquaredError, outputs: 1, .. } => {
                let $shape = Shape { criterion: SquaredError, outputs: 1, width: 4 };
                $body
            }
            $shape => $body,
        }
    }};
}
pub(crate) use specialised;

impl Shape {
    /// The shape for this many classes over all outputs, which regression ignores.
    pub fn new(criterion: Criterion, outputs: usize, classes: usize) -> Self {
        let sums = match criterion {
            Criterion::Gini | Criterion::Entropy => classes,
            Criterion::SquaredError | Criterion::AbsoluteError => outputs + 1,
            Criterion::Poisson => 2 * outputs + 1,
        };
        Self { criterion, outputs, width: SUMS + sums }
    }

    #[inline(always)]
    pub fn has_classes(self) -> bool {
        matches!(self.criterion, Criterion::Gini | Criterion::Entropy)
    }

    /// The score that the rows would have if each were alone in a leaf.
    #[inline(always)]
    pub fn loss(self, tally: &[f64]) -> f64 {
        if self.has_classes() { 0.0 } else { tally[SUMS + self.outputs] }
    }
}

/// How to score the tallies of one node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Formula {
    pub shape: Shape,
    /// What values are measured from, per output. Near their mean, squares keep a small step on a large offset.
    pub centre: Vec<f64>,
    /// Entropy ignores a weight up to this.
    pub tiny: f64,
}

impl Formula {
    #[inline(always)]
    pub fn score(&self, tally: &[f64]) -> f64 {
        specialised!(self.shape, shape => self.score_as(shape, tally.iter().copied()))
    }

    /// The score of the rows of `whole` that are not in `part`.
    #[inline(always)]
    pub fn score_rest(&self, whole: &[f64], part: &[f64]) -> f64 {
        specialised!(self.shape, shape => self.score_as(shape, whole.iter().zip(part).map(|(all, some)| all - some)))
    }

    /// The score of a tally given slot by slot. `shape` is this formula's, perhaps as a constant.
    #[inline(always)]
    pub fn score_as(&self, shape: Shape, slots: impl Iterator<Item = f64>) -> f64 {
        let mut slots = slots.take(shape.width);
        let weight = slots.nth(WEIGHT).unwrap_or_default();
        if weight <= 0.0 {
            return 0.0;
        }
        match shape.criterion {
            Criterion::Gini => slots.map(|class| class * (class - weight)).sum::<f64>() / weight,
            Criterion::Entropy => {
                let classes: f64 = slots.map(|class| xlogx(class, self.tiny)).sum();
                classes - shape.outputs as f64 * xlogx(weight, self.tiny)
            }
            Criterion::Poisson => {
                slots.zip(&self.centre).map(|(sum, &centre)| weight * deviance(sum / weight, centre)).sum()
            }
            _ => slots.take(shape.outputs).map(|sum| sum * sum).sum::<f64>() / weight,
        }
    }

    /// Impurity times weight, summed over the outputs. Absolute error has its own: see `Ranking`.
    pub fn mass(&self, tally: &[f64]) -> f64 {
        (self.shape.loss(tally) - self.score(tally)).max(0.0) + 0.0
    }

    /// The mean of an output.
    pub fn mean(&self, tally: &[f64], output: usize) -> f64 {
        self.centre[output] + tally[SUMS + output] / tally[WEIGHT]
    }
}

/// Half the Poisson deviance of `centre + offset` from `centre`.
pub fn deviance(offset: f64, centre: f64) -> f64 {
    let u = offset / centre;
    if centre <= 0.0 || u <= -1.0 {
        centre.max(0.0)
    } else if u.abs() < 1e-3 {
        // The closed form cancels here; this is its series.
        centre * u * u * (1.0 / 2.0 - u * (1.0 / 6.0 - u * (1.0 / 12.0 - u * (1.0 / 20.0 - u / 30.0))))
    } else {
        centre * ((1.0 + u) * u.ln_1p() - u)
    }
}
