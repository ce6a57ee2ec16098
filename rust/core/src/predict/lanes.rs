//! The inner loop: steps many rows at once, without a branch, reading their cells through pointers.
//!
//! One row's step waits on three loads in a chain. Sixteen rows in turn keep the processor busy meanwhile.
//! Bounds checks would double the instructions in a step, so this file does without them.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use super::compact::Compact;
use crate::data::{Cell, Cells};

const LANES: usize = 16;

type Kernel = unsafe fn(&Stepper, usize, &[u32], &mut [u32], usize);

/// Steps rows whose columns all have one number type and one stride.
pub(super) struct Stepper<'a> {
    compact: &'a Compact,
    /// The first cell of each of the compact tree's columns.
    origins: Vec<*const ()>,
    stride: isize,
    rows: usize,
    kernel: Kernel,
    cells: PhantomData<&'a ()>,
}

impl<'a> Stepper<'a> {
    /// Takes the cells of each of the compact tree's columns. Gives `None` if any is lacking or unlike the
    /// others in stride or length.
    pub fn new<T: Cell>(
        compact: &'a Compact,
        column: impl Fn(usize) -> Option<Cells<'a, T>>,
    ) -> Option<Self> {
        let first = (!compact.columns.is_empty()).then(|| column(0))??;
        let (rows, stride) = (first.len(), first.strides()[0]);
        let mut origins = Vec::with_capacity(compact.columns.len());
        for position in 0..compact.columns.len() {
            let cells =
                column(position).filter(|cells| (cells.len(), cells.strides()[0]) == (rows, stride))?;
            origins.push(cells.as_ptr().cast());
        }
        let kernel = if compact.lookups.is_empty() { advance::<T, false> } else { advance::<T, true> };
        Some(Self { compact, origins, stride, rows, kernel, cells: PhantomData })
    }

    /// Whether each column's cells lie next to each other.
    pub fn is_contiguous(&self) -> bool {
        self.stride == 1
    }

    /// Moves each of `slots` on by `steps` steps. Its row is `start` plus the matching entry of `rows`.
    pub fn advance(&self, start: usize, rows: &[u32], slots: &mut [u32], steps: usize) {
        // Signed comparisons vectorise on every processor. A sign bit in either term is out of bounds.
        let all_below = |numbers: &[u32], limit: usize| {
            let last = i32::try_from(limit).unwrap_or(i32::MAX) - 1;
            numbers.iter().fold(0, |signs, &number| signs | number as i32 | last.wrapping_sub(number as i32))
                >= 0
        };
        assert!(rows.len() == slots.len() && all_below(slots, self.compact.slots.len()));
        assert!(all_below(rows, self.rows.saturating_sub(start)));
        // SAFETY: `new` chose the kernel for the cells' type, and the slots and rows were just checked.
        unsafe { (self.kernel)(self, start, rows, slots, steps) }
    }
}

/// # Safety
///
/// The stepper's cells are of type `T`, its tree has lookups if `LOOKUPS`, and every slot and row exists.
unsafe fn advance<T: Cell, const LOOKUPS: bool>(
    stepper: &Stepper,
    start: usize,
    rows: &[u32],
    slots: &mut [u32],
    steps: usize,
) {
    let Compact { slots: all, lookups, offsets, .. } = stepper.compact;
    let (all, lookups, offsets) = (all.as_slice(), lookups.as_slice(), offsets.as_slice());
    let origins = stepper.origins.as_slice();
    let distance = |row: u32| (start + row as usize) as isize * stepper.stride;
    let step = |at: u32, distance: isize| {
        // SAFETY: `at` is a slot, at first by the caller's word and then because every step leads to one.
        // A slot's column is a position in `origins`, and `distance` leads from there to a row that exists.
        let (slot, value) = unsafe {
            let slot = all.get_unchecked(at as usize);
            (slot, origins.get_unchecked(slot.column as usize).cast::<T>().offset(distance).read().number())
        };
        let offset = select_unpredictable(value.is_nan(), slot.gap.into(), u32::from(value > slot.threshold));
        if !LOOKUPS {
            return slot.first + offset;
        }
        // SAFETY: there is a lookup per slot, with `codes + 1` offsets. The float lies in -1..=codes, so it
        // fits an integer, and `min` brings -1 into the table as "any other value".
        unsafe {
            let lookup = lookups.get_unchecked(at as usize);
            let codes = f64::from(lookup.codes);
            let capped = if value < codes { value } else { codes };
            let raised = if capped > -1.0 { capped } else { -1.0 };
            let code = raised.to_int_unchecked::<i32>() as u32 | u32::from(value < 0.0).wrapping_neg();
            slot.first + offset + offsets.get_unchecked((lookup.start + code.min(lookup.codes)) as usize)
        }
    };

    let ((full_rows, last_rows), (full, last)) = (rows.as_chunks::<LANES>(), slots.as_chunks_mut::<LANES>());
    for (rows, slots) in full_rows.iter().zip(full) {
        let (mut lanes, mut distances) = (*slots, [0; LANES]);
        for lane in 0..LANES {
            distances[lane] = distance(rows[lane]);
        }
        for _ in 0..steps {
            for lane in 0..LANES {
                lanes[lane] = step(lanes[lane], distances[lane]);
            }
        }
        *slots = lanes;
    }
    for _ in 0..steps {
        for (slot, &row) in last.iter_mut().zip(last_rows) {
            *slot = step(*slot, distance(row));
        }
    }
}
