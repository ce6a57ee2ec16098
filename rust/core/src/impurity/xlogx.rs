//! x·log₂x, the term that entropies are made of.

/// x·log₂x, or 0 where `x` does not exceed `tiny`.
#[inline]
pub fn xlogx(x: f64, tiny: f64) -> f64 {
    if x > tiny { x * x.log2() } else { 0.0 }
}

/// x·log₂x of whole numbers, in fixed point so that a running sum of them never drifts.
#[derive(Debug, Default, Clone)]
pub struct LogTable {
    pub terms: Vec<i64>,
    /// The value of the last bit.
    pub unit: f64,
}

impl LogTable {
    /// The table up to and including `most`.
    pub fn new(most: usize) -> Self {
        let unit = 2f64.powi(xlogx(most.max(2) as f64, 0.0).log2().ceil() as i32 - 61);
        Self { terms: (0..=most).map(|x| (xlogx(x as f64, 0.0) / unit).round() as i64).collect(), unit }
    }
}
