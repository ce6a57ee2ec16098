//! Turns the ticks of dates and durations into the numbers that a tree compares.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use super::Vector;

#[pyfunction]
pub fn place_ticks<'py>(
    ticks: PyReadonlyArray1<'py, i64>,
    step: i64,
    unit: i64,
    origin: i128,
) -> Vector<'py, f64> {
    let (step, unit) = (step.max(1), unit.max(1));
    let (multiple, is_whole) = (i128::from(step / unit), step % unit == 0);
    let place = |&tick: &i64| {
        if tick == i64::MIN {
            return f64::NAN;
        }
        let units = if is_whole {
            i128::from(tick) * multiple
        } else {
            -(-i128::from(tick) * i128::from(step)).div_euclid(i128::from(unit))
        };
        float_at_or_above(units.saturating_sub(origin))
    };
    ticks.as_array().map(place).into_pyarray(ticks.py())
}

/// Rounding up keeps `float <= threshold` true exactly when `count <= threshold` is.
fn float_at_or_above(count: i128) -> f64 {
    if count.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
        return count as i64 as f64;
    }
    let nearest = count as f64;
    if (nearest as i128) < count { nearest.next_up() } else { nearest }
}
