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

use super::{Criterion, xlogx};

/// The slot of the number of rows.
pub const COUNT: usize = 0;
/// The slot of their weight.
pub const WEIGHT: usize = 1;
/// The first slot of the class weights or of the sums.
pub const SUMS: usize = 2;

/// Adds one tally to another.
#[inline(always)]
pub fn add(tally: &mut [f64], other: &[f64]) {
    for slot in 0..tally.len().min(other.len()) {
        tally[slot] += other[slot];
    }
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
        use $crate::impurity::Criterion::{Gini, SquaredError};
        use $crate::impurity::Shape;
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

    #[inline(always)]
    pub fn has_two_classes(self) -> bool {
        self.has_classes() && self.outputs == 1 && self.width == SUMS + 2
    }

    /// The slot that a single prediction comes from: the first output's sum, or the second class's weight.
    #[inline(always)]
    pub fn predicting_slot(self) -> usize {
        SUMS + usize::from(self.has_classes())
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
        specialised!(self.shape, shape => self.score_as(shape, tally))
    }

    /// The score of the rows of `whole` that are not in `part`.
    #[inline(always)]
    pub fn score_rest(&self, whole: &[f64], part: &[f64]) -> f64 {
        specialised!(self.shape, shape => self.score_rest_as(shape, whole, part))
    }

    /// `shape` is this formula's, perhaps as a constant.
    #[inline(always)]
    pub fn score_as(&self, shape: Shape, tally: &[f64]) -> f64 {
        let tally = &tally[..shape.width];
        self.score_by(
            shape,
            #[inline(always)]
            |slot| tally[slot],
        )
    }

    #[inline(always)]
    pub fn score_rest_as(&self, shape: Shape, whole: &[f64], part: &[f64]) -> f64 {
        let (whole, part) = (&whole[..shape.width], &part[..shape.width]);
        self.score_by(
            shape,
            #[inline(always)]
            |slot| whole[slot] - part[slot],
        )
    }

    #[inline(always)]
    fn score_by(&self, shape: Shape, at: impl Fn(usize) -> f64) -> f64 {
        let (weight, outputs) = (at(WEIGHT), SUMS..SUMS + shape.outputs);
        let score = match shape.criterion {
            Criterion::Gini => {
                sum_over(
                    SUMS..shape.width,
                    #[inline(always)]
                    |slot| at(slot) * (at(slot) - weight),
                ) / weight
            }
            Criterion::Entropy => {
                let classes = sum_over(
                    SUMS..shape.width,
                    #[inline(always)]
                    |slot| xlogx(at(slot), self.tiny),
                );
                classes - shape.outputs as f64 * xlogx(weight, self.tiny)
            }
            Criterion::Poisson => {
                weight * sum_over(outputs, |slot| deviance(at(slot) / weight, self.centre[slot - SUMS]))
            }
            _ => {
                sum_over(
                    outputs,
                    #[inline(always)]
                    |slot| at(slot) * at(slot),
                ) / weight
            }
        };
        if weight > 0.0 { score } else { 0.0 }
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

/// A sum in four strands, so that no addition waits for the one before.
#[inline(always)]
fn sum_over(slots: std::ops::Range<usize>, term: impl Fn(usize) -> f64) -> f64 {
    let (mut strands, mut next) = ([-0.0; 4], slots.start);
    while next + 4 <= slots.end {
        for (offset, strand) in strands.iter_mut().enumerate() {
            *strand += term(next + offset);
        }
        next += 4;
    }
    let mut sum = (strands[0] + strands[2]) + (strands[1] + strands[3]);
    for slot in next..slots.end {
        sum += term(slot);
    }
    sum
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
