//! The pessimistic estimate of a leaf's errors: the top of a confidence interval around its training errors.

use crate::J48_TOLERANCE;
use crate::prune::classes::ClassTally;
use crate::tree::ClassWeight;

/// A smaller tree wins even if its estimate is this much higher.
pub(super) const SLACK: f64 = 0.1;

/// Whether a smaller tree with one estimate should replace a tree with another.
pub(super) fn is_good_enough(smaller: f64, other: f64) -> bool {
    smaller - (other + SLACK) < J48_TOLERANCE
}

pub(super) struct Estimator {
    confidence: f64,
    /// The normal quantile at 1 - confidence.
    z: f64,
    pub rows_per_weight: f64,
}

impl Estimator {
    pub fn new(confidence: f64, rows_per_weight: f64) -> Self {
        // J48 holds the confidence in 32 bits.
        let confidence = f64::from(confidence as f32);
        let upper_tail = |z: f64| 0.5 * libm::erfc(z / std::f64::consts::SQRT_2);
        let (mut low, mut high) = (0.0, 16.0);
        for _ in 0..56 {
            let middle = (low + high) / 2.0;
            *if upper_tail(middle) > confidence { &mut low } else { &mut high } = middle;
        }
        Self { confidence, z: low, rows_per_weight }
    }

    /// The estimate for rows that get the answer of a node with these `classes`; the mean over outputs.
    pub fn of(&self, rows: &[ClassWeight], classes: &ClassTally) -> f64 {
        let (outputs, scale) = (classes.outputs(), self.rows_per_weight);
        let count = scale * rows.iter().map(|entry| entry.weight).sum::<f64>() / outputs as f64;
        if count < J48_TOLERANCE {
            return 0.0;
        }
        let errors = |output| self.errors(count, scale * classes.errors_on(rows, output));
        (0..outputs).map(errors).sum::<f64>() / outputs as f64
    }

    /// The estimate for `count` rows of which `errors` are misclassified.
    fn errors(&self, count: f64, errors: f64) -> f64 {
        if self.confidence > 0.5 {
            errors
        } else if errors < 1.0 {
            // The normal approximation fails here, but the bound for no errors is exact.
            let flawless = count * (1.0 - self.confidence.powf(1.0 / count));
            (1.0 - errors) * flawless + errors * self.wilson(count, 1.0)
        } else {
            self.wilson(count, errors)
        }
    }

    /// Wilson's upper bound, with half an error added for continuity.
    fn wilson(&self, count: f64, errors: f64) -> f64 {
        if errors + 0.5 >= count {
            return count.max(errors);
        }
        let (rate, pull) = ((errors + 0.5) / count, self.z * self.z / count);
        let spread = self.z * ((rate * (1.0 - rate) + pull / 4.0) / count).sqrt();
        count * (rate + pull / 2.0 + spread) / (1.0 + pull)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn estimates_are_those_of_j48() {
        let estimator = Estimator::new(0.25, 1.0);
        assert!((estimator.z - 0.674_489_750_2).abs() < 1e-10);
        for (count, errors, expected) in [(6.0, 0.0, 1.237797), (5.0, 0.5, 1.730521), (14.0, 5.0, 6.761120)] {
            assert!((estimator.errors(count, errors) - expected).abs() < 1e-6);
        }
    }

    #[test]
    fn above_half_confidence_the_estimate_is_the_training_errors() {
        assert_eq!(Estimator::new(0.75, 1.0).errors(14.0, 5.0), 5.0);
    }
}
