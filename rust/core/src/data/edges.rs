//! The edges that give each value of an ordered column its one-byte bin.
//!
//! Edges come from a sample. A poor sample costs time, never exactness: any rising edges will do.

use serde::{Deserialize, Serialize};

use super::bins::BLOCK;

/// The most bins of known values; one more byte value is left for the missing ones.
pub const MAX_BINS: usize = 255;
/// The cells of the even grid that gives a search its starting bin.
const GRID: usize = 2048;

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

/// Finds bins quickly: a grid cell names the first bin it meets, and a few halving steps do the rest.
pub struct Finder {
    tops: Box<[f64; 512]>,
    first_bins: Box<[u8; GRID]>,
    origin: f64,
    scale: f64,
    /// The halving steps that the most crowded cell needs.
    steps: u32,
    gap_bin: u8,
}

impl Finder {
    pub fn new(edges: &Edges) -> Self {
        let (origin, end) = super::finite_range(&edges.tops);
        let mut finder = Self {
            tops: Box::new([f64::INFINITY; 512]),
            first_bins: Box::new([0; GRID]),
            origin,
            scale: (GRID - 1) as f64 / (end - origin),
            steps: 0,
            gap_bin: edges.tops.len() as u8,
        };
        finder.tops[..edges.tops.len()].copy_from_slice(&edges.tops);
        if !finder.scale.is_normal() {
            (finder.origin, finder.scale) = (0.0, 1.0);
        }
        let mut crowds = [0u8; GRID];
        for &top in edges.tops.iter().filter(|&&top| top < f64::INFINITY) {
            crowds[finder.cell(top)] += 1;
        }
        finder.steps =
            crowds.iter().fold(0, |all, crowd| all | crowd).checked_ilog2().map_or(0, |log| log + 1);
        finder.first_bins.iter_mut().zip(crowds).fold(0, |before, (first, crowd)| {
            *first = before;
            before + crowd
        });
        finder
    }

    /// Never falls as the value rises.
    #[inline(always)]
    fn cell(&self, value: f64) -> usize {
        let place = (value - self.origin) * self.scale;
        let place = if place > 0.0 { place } else { 0.0 };
        let place = if place < (GRID - 1) as f64 { place } else { (GRID - 1) as f64 };
        low_bits(place) as usize % GRID
    }

    /// Writes the bin of each of at most [`BLOCK`] values. Separate loops let the arithmetic vectorise.
    #[inline(always)]
    pub fn find(&self, values: &[f64], bins: &mut [u8]) {
        let (tops, first_bins) = (&*self.tops, &*self.first_bins);
        let mut cells = [0u64; BLOCK];
        for (cell, &value) in cells.iter_mut().zip(values) {
            *cell = self.cell(value) as u64;
        }
        if self.steps <= 1 {
            for ((bin, &value), &cell) in bins.iter_mut().zip(values).zip(&cells) {
                let first = first_bins[cell as usize % GRID];
                *bin = first + u8::from(value > tops[usize::from(first)]);
            }
        } else {
            bins.iter_mut().zip(&cells).for_each(|(bin, &cell)| *bin = first_bins[cell as usize % GRID]);
            for stride in (0..self.steps).rev().map(|step| 1u8 << step) {
                let tops = &tops[usize::from(stride - 1)..][..256];
                for (bin, &value) in bins.iter_mut().zip(values) {
                    *bin += std::hint::select_unpredictable(value > tops[usize::from(*bin)], stride, 0);
                }
            }
        }
        let has_gaps = values.iter().fold(false, |any, value| any | value.is_nan());
        if has_gaps {
            for (bin, value) in bins.iter_mut().zip(values) {
                *bin = if value.is_nan() { self.gap_bin } else { *bin };
            }
        }
    }

    /// Marks the bins that got a value other than their top.
    #[inline]
    pub fn mark_mixed(&self, values: &[f64], bins: &[u8], mixed: &mut [bool; 256]) {
        for (&bin, &value) in bins.iter().zip(values) {
            if (value < self.tops[usize::from(bin)]) & !mixed[usize::from(bin)] {
                mixed[usize::from(bin)] = true;
            }
        }
    }
}
