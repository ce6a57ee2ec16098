//! x·log₂x, the term that entropies are made of.

/// x·log₂x, or 0 where `x` does not exceed `tiny`.
///
/// It has no call and no branch, so a loop over it vectorises, and it gives the same bits on every platform.
#[inline(always)]
pub fn xlogx(x: f64, tiny: f64) -> f64 {
    use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};
    const FRACTION: u64 = (1 << 52) - 1;
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    // x = m·2^e with m in [√½, √2), and ln m = 2(s + s³/3 + s⁵/5 + ...) with s = (m − 1)/(m + 1).
    let bits = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let e = f64::from_bits(TWO_TO_52.to_bits() | bits >> 52) - (TWO_TO_52 + 1023.0);
    let m = f64::from_bits((bits & FRACTION) + FRAC_1_SQRT_2.to_bits());
    let s = (m - 1.0) / (m + 1.0);
    let (s2, s4) = (s * s, (s * s) * (s * s));
    let pair = |first: f64| 2.0 * LOG2_E / first + s2 * (2.0 * LOG2_E / (first + 2.0));
    let series = pair(1.0) + s4 * (pair(5.0) + s4 * (pair(9.0) + s4 * (pair(13.0) + s4 * pair(17.0))));
    std::hint::select_unpredictable(x > tiny, x * (e + s * series), 0.0)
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
        let scale = 2f64.powi(61 - xlogx(most.max(2) as f64, 0.0).log2().ceil() as i32);
        Self {
            terms: (0..=most as u32).map(|x| (xlogx(f64::from(x), 0.0) * scale + 0.5) as i64).collect(),
            unit: 1.0 / scale,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::xlogx;

    #[test]
    fn it_agrees_with_the_standard_logarithm() {
        for x in (-4000..4000).map(|step| 1.0173f64.powi(step)).chain([0.5, 1.0, 2.0]) {
            assert!((xlogx(x, 0.0) - x * x.log2()).abs() <= 1e-15 * (x * x.log2()).abs(), "{x}");
        }
        assert_eq!([xlogx(0.0, 0.0), xlogx(-1e-17, 0.0), xlogx(1e-7, 1e-6)], [0.0; 3]);
    }
}
