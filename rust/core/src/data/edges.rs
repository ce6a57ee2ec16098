//! The edges that give each value of an ordered column its one-byte bin.
//!
//! Edges come from a sample. A poor sample costs time, never exactness: any rising edges will do.

use serde::{Deserialize, Serialize};

use super::bins::BLOCK;

/// The most bins of known values; one more byte value is left for the missing ones.
pub const MAX_BINS: usize = 255;
/// The cells of the grid that gives a search its starting bin.
const GRID: usize = 4096;

/// Bin `b` holds the values above `tops[b - 1]`, up to and including `tops[b]`. The last top is infinite.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Edges {
    pub tops: Vec<f64>,
    /// Whether the sample repeats itself enough that some bins may hold a single value.
    pub repeats: bool,
}

impl Edges {
    /// A bin per value of a sorted sample if at most `most` will do, else that many of about equal shares.
    pub fn from_sample(sorted: &[f64], most: usize) -> Self {
        let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        // Values met once suggest others that were not met, which must be kept out of a common value's bin.
        let has_rare = runs.iter().any(|run| run.len() == 1);
        let tops_for = |quota: usize| {
            let (mut tops, mut held) = (Vec::new(), 0);
            for run in &runs {
                let below = run[0].next_down();
                if has_rare && run.len() >= quota.max(sorted.len() / 64).max(2) && tops.last() < Some(&below)
                {
                    tops.push(below);
                }
                held += run.len();
                if held >= quota && tops.last() < Some(&run[0]) {
                    tops.push(run[0]);
                    held = 0;
                }
            }
            if tops.last() != Some(&f64::INFINITY) {
                tops.push(f64::INFINITY);
            }
            tops
        };
        let first = if runs.len() < most { 1 } else { sorted.len().div_ceil(most - 1) };
        let mut quotas = std::iter::successors(Some(first), |quota| Some(quota + quota / 4 + 1));
        let tops = quotas.find_map(|quota| Some(tops_for(quota)).filter(|tops| tops.len() <= most));
        let repeats = runs.len() < most || runs.iter().any(|run| run.len() >= first.max(2));
        Self { tops: tops.unwrap_or_default(), repeats }
    }
}

/// A small number that is not negative, rounded, in the low bits. Unlike a cast, this vectorises.
#[inline(always)]
pub fn low_bits(number: f64) -> u64 {
    (number + (1u64 << 52) as f64).to_bits()
}

/// Cells that widen with the distance from a centre, as floats do, so that heavy tails crowd none of them.
#[derive(Debug, Clone, Copy)]
struct Grid {
    centre: f64,
    /// The distance at which the cells end, and that up to which they are even.
    far: f64,
    near: f64,
    shift: u32,
}

impl Grid {
    /// `octaves` is how often the cells double in width.
    fn new(centre: f64, (least, greatest): (f64, f64), octaves: i32) -> Self {
        let far = (centre - least).max(greatest - centre).clamp(1e-200, 1e300);
        let near = far / 2f64.powi(octaves);
        let span = (far + near).to_bits() - near.to_bits();
        Self { centre, far, near, shift: span.ilog2() + 1 - (GRID / 2).ilog2() }
    }

    /// Never falls as the value rises.
    #[inline(always)]
    fn cell(self, value: f64) -> u64 {
        let distance = (value - self.centre).abs();
        let distance = if distance < self.far { distance } else { self.far };
        let outward = ((distance + self.near).to_bits() - self.near.to_bits()) >> self.shift;
        (GRID as u64 / 2 + outward) ^ if value < self.centre { GRID as u64 - 1 } else { 0 }
    }

    /// The halving steps that its most crowded cell needs.
    fn steps(self, tops: &[f64]) -> u32 {
        tops.chunk_by(|&a, &b| self.cell(a) == self.cell(b))
            .map(|crowd| crowd.len().ilog2() + 1)
            .max()
            .unwrap_or(0)
    }
}

/// Finds bins quickly: a grid cell names the first bin it meets, and a halving step or two do the rest.
pub struct Finder {
    tops: Box<[f64; 512]>,
    first_bins: Box<[u8; GRID]>,
    grid: Grid,
    steps: u32,
    gap_bin: u8,
}

impl Finder {
    pub fn new(edges: &Edges) -> Self {
        let inner = &edges.tops[..edges.tops.len() - 1];
        let finite =
            inner.strip_prefix(&[f64::NEG_INFINITY]).filter(|rest| !rest.is_empty()).unwrap_or(inner);
        let at = |index: usize| finite.get(index).map_or(0.0, |top| top.clamp(f64::MIN, f64::MAX));
        let (range, middle) = ((at(0), at(finite.len().saturating_sub(1))), at(finite.len() / 2));
        let mut grid = Grid::new(middle, range, 1);
        let mut steps = grid.steps(inner);
        for (centre, octaves) in [(middle, 7), (range.0, 7), (middle, 15), (range.0, 15), (range.0, 31)] {
            let other = Grid::new(centre, range, octaves);
            if steps > 1 && other.steps(inner) < steps {
                (grid, steps) = (other, other.steps(inner));
            }
        }
        let (mut tops, mut first_bins) =
            (Box::new([f64::INFINITY; 512]), Box::new([inner.len() as u8; GRID]));
        tops[..inner.len()].copy_from_slice(inner);
        inner.iter().enumerate().fold(0, |start, (bin, &top)| {
            let end = grid.cell(top) as usize + 1;
            first_bins[start..end].fill(bin as u8);
            end
        });
        Self { tops, first_bins, grid, steps, gap_bin: edges.tops.len() as u8 }
    }

    /// Writes the bin of each of at most [`BLOCK`] values. Separate loops let the arithmetic vectorise.
    #[inline(always)]
    pub fn find(&self, values: &[f64], bins: &mut [u8]) {
        let mut cells = [0u64; BLOCK];
        for (cell, &value) in cells.iter_mut().zip(values) {
            *cell = self.grid.cell(value);
        }
        match self.steps {
            0 | 1 => self.halve::<1>(values, &cells, bins),
            2 => self.halve::<2>(values, &cells, bins),
            3 | 4 => self.halve::<4>(values, &cells, bins),
            _ => self.halve::<8>(values, &cells, bins),
        }
        let has_gaps = values.iter().fold(false, |any, value| any | value.is_nan());
        if has_gaps {
            for (bin, value) in bins.iter_mut().zip(values) {
                *bin = if value.is_nan() { self.gap_bin } else { *bin };
            }
        }
    }

    #[inline(always)]
    fn halve<const STEPS: u32>(&self, values: &[f64], cells: &[u64], bins: &mut [u8]) {
        let (tops, first_bins) = (&*self.tops, &*self.first_bins);
        for ((bin, &value), &cell) in bins.iter_mut().zip(values).zip(cells) {
            let mut found = usize::from(first_bins[cell as usize % GRID]);
            for step in (0..STEPS).rev() {
                found += usize::from(value > tops[found + (1 << step) - 1]) << step;
            }
            *bin = found as u8;
        }
    }

    /// Marks the bins that got a value other than their top.
    #[inline]
    pub fn mark_mixed(&self, values: &[f64], bins: &[u8], mixed: &mut [bool; 256]) {
        // Marks soon stop changing, so look for a new one without a branch first.
        let is_news = |mixed: &[bool; 256], bin: u8, value: f64| {
            !mixed[usize::from(bin)] & (value < self.tops[usize::from(bin)])
        };
        if bins.iter().zip(values).fold(0u8, |any, (&bin, &value)| any | u8::from(is_news(mixed, bin, value)))
            != 0
        {
            bins.iter()
                .zip(values)
                .for_each(|(&bin, &value)| mixed[usize::from(bin)] |= is_news(mixed, bin, value));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Edges, Finder, MAX_BINS};

    #[test]
    fn every_value_gets_the_first_bin_whose_top_it_does_not_exceed() {
        let extremes = [f64::NEG_INFINITY, f64::MIN, -1.0, -0.0, 0.0, 5e-324, 1.0, f64::MAX, f64::INFINITY];
        let shaped = |shape: fn(f64) -> f64| (0..2000).map(|at| shape(f64::from(at))).collect::<Vec<_>>();
        let mut samples = vec![shaped(|x| x), shaped(|x| (x / 9.0).exp()), shaped(|x| (x - 900.0).powi(7))];
        samples.extend([shaped(|x| 1e9 + (x / 300.0).floor()), shaped(|x| x * 1e-310), vec![]]);
        samples.extend((0..extremes.len()).flat_map(|at| [extremes[at..].to_vec(), extremes[..at].to_vec()]));
        for sample in samples {
            let edges = Edges::from_sample(&sample, MAX_BINS);
            let finder = Finder::new(&edges);
            for value in sample.iter().chain(&extremes).flat_map(|&x| [x.next_down(), x, x.next_up()]) {
                let mut bins = [0; 2];
                finder.find(&[value, f64::NAN], &mut bins);
                assert_eq!(
                    bins.map(usize::from),
                    [edges.tops.partition_point(|&top| top < value), edges.tops.len()]
                );
            }
        }
    }
}
