//! The least and the greatest of some floats, in loops that vectorise.

/// The least and greatest of the finite values.
#[inline(always)]
pub fn finite_range(values: &[f64]) -> (f64, f64) {
    range_among(values, f64::is_finite)
}

/// The least and greatest of the values that count, which NaN must not.
#[inline(always)]
pub fn range_among(values: &[f64], counts: impl Fn(f64) -> bool) -> (f64, f64) {
    // Whole numbers that sort as the floats do, since a compiler may reorder their comparisons.
    let flip = |bits: i64| bits ^ ((bits >> 63) as u64 >> 1) as i64;
    let (lowest, highest) = (flip(f64::NEG_INFINITY.to_bits() as i64), flip(f64::INFINITY.to_bits() as i64));
    let (least, greatest) = values.iter().fold((highest, lowest), |(least, greatest), value| {
        let key = flip(value.to_bits() as i64);
        let (low, high) = if counts(*value) { (key, key) } else { (highest, lowest) };
        (least.min(low), greatest.max(high))
    });
    (f64::from_bits(flip(least) as u64), f64::from_bits(flip(greatest) as u64))
}
