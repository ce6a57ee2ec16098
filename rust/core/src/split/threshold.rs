//! The threshold between two neighbouring values.

const POWERS_OF_TEN: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10.0;
        at += 1;
    }
    powers
};

/// The midpoint of `low < high` as a person would write it: 0.4 between 0.1 and 0.7. It is at least `low` and
/// below `high`.
///
/// If both are decimals of at most 15 digits, it is their exact decimal mean; otherwise the binary one.
pub fn midpoint(low: f64, high: f64) -> f64 {
    let middle = decimal_mean(low, high).unwrap_or(low / 2.0 + high / 2.0);
    if low <= middle && middle < high { middle + 0.0 } else { low }
}

fn decimal_mean(low: f64, high: f64) -> Option<f64> {
    /// Adding and removing this rounds a number below 2^51 to a whole one.
    const ROUND: f64 = (3u64 << 51) as f64;
    let largest = low.abs().max(high.abs());
    // These powers, and whole numbers of 15 digits, are exact, so each division below is correctly rounded.
    // The binary exponent tells the most places that fit in 15 digits, or one more.
    let exponent = (largest.to_bits() >> 52) as i32 - 1023;
    let guess = (14 - ((exponent * 1233) >> 12)).clamp(0, 22) as usize;
    let places = guess.checked_sub(usize::from(largest * POWERS_OF_TEN[guess] >= 1e15))?;
    let power = POWERS_OF_TEN[places];
    let digits = |value: f64| Some(value * power + ROUND - ROUND).filter(|digits| digits / power == value);
    Some((digits(low)? + digits(high)?) / (2.0 * power))
}

#[cfg(test)]
mod tests {
    use super::midpoint;

    #[test]
    fn decimals_meet_at_their_decimal_mean() {
        assert_eq!(midpoint(0.1, 0.7), 0.4);
        assert_eq!(midpoint(-0.1, 0.3), 0.1);
        assert_eq!(midpoint(20250315.0, 20250316.0), 20250315.5);
    }

    #[test]
    fn the_threshold_always_parts_the_two_values() {
        let edges =
            [f64::NEG_INFINITY, f64::MIN, -1.0, 0.0, 5e-324, 1.0f64.next_up(), f64::MAX, f64::INFINITY];
        for (at, &low) in edges[..edges.len() - 1].iter().enumerate() {
            for &high in edges[at + 1..].iter().chain(&[low.next_up()]) {
                assert!((low..high).contains(&midpoint(low, high)), "{low} {high}");
            }
        }
    }
}
