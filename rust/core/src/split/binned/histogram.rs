//! A tally for every bin of every column.

use serde::{Deserialize, Serialize};

use super::Binned;
use crate::data::{BUNDLE, Bins, Bundle, RowSpan, Rows};
use crate::impurity::{COUNT, Formula, SUMS, Sample, WEIGHT, add, specialised};
use crate::vector::{fetch_ahead, widened};
use crate::{Result, Run};

/// Tallies are trusted while the node's mass is at least this share of the largest sums that went into them,
/// which keeps their rounding errors well inside the tie tolerance.
const TRUSTED_SHARE: f64 = 1e-3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Histogram {
    pub formula: Formula,
    /// Per bundle, its bins' tallies end to end.
    bundles: Vec<Vec<f64>>,
    /// The weight and the loss of the largest node that this one was subtracted from.
    inherited: (f64, f64),
}

impl Histogram {
    /// Tallies a node's rows.
    pub fn tally(data: Binned<'_>, rows: &Rows, formula: &Formula, run: &Run) -> Result<Self> {
        let tally_chunk = |chunk: RowSpan<'_>| {
            let sample = Sample::of(data.answers, chunk, formula);
            run.map(&data.bins.bundles, |bundle| {
                let mut tallies = Vec::new();
                tally_bundle(data, (bundle, bundle.columns.len()), (chunk.ids, &sample), &mut tallies);
                tallies
            })
        };
        let chunks: Vec<RowSpan<'_>> =
            if rows.len() == 0 { vec![rows.span()] } else { rows.chunks().collect() };
        let mut sum = Self { formula: formula.clone(), bundles: Vec::new(), inherited: (0.0, 0.0) };
        // A few chunks per thread at a time bound the memory; they are added in order whatever their number.
        for wave in chunks.chunks(4 * run.threads()) {
            let mut parts =
                run.map(wave.iter().copied(), tally_chunk)?.into_iter().collect::<Result<Vec<_>>>()?;
            if sum.bundles.is_empty() {
                sum.bundles = parts.remove(0);
            }
            if !parts.is_empty() {
                let add_parts =
                    |(at, own): (usize, &mut Vec<f64>)| parts.iter().for_each(|part| add(own, &part[at]));
                run.map(sum.bundles.iter_mut().enumerate(), add_parts)?;
            }
        }
        Ok(sum)
    }

    /// Adds the tallies of other rows.
    pub fn add(&mut self, other: &Self) {
        self.bundles.iter_mut().zip(&other.bundles).for_each(|(own, other)| add(own, other));
    }

    /// Takes away the tallies of some of its rows. Counts must be exact, for they tell which bins are empty.
    pub fn subtract(&mut self, bins: &Bins, other: &Self, run: &Run) -> Result<()> {
        let (total, shape) = (self.total(bins), self.formula.shape);
        self.inherited = (self.inherited.0.max(total[WEIGHT]), self.inherited.1.max(shape.loss(&total)));
        let subtract = |(own, other): (&mut Vec<f64>, &Vec<f64>)| {
            widened(
                #[inline(always)]
                || {
                    specialised!(shape, shape => {
                        for (own, other) in own.chunks_exact_mut(shape.width).zip(other.chunks_exact(shape.width)) {
                            let is_emptied = own[COUNT] == other[COUNT];
                            for (own, other) in own.iter_mut().zip(other) {
                                let is_residue = is_emptied | (shape.has_classes() & (*own - other <= 1e-11 * *own));
                                *own = if is_residue { 0.0 } else { *own - other };
                            }
                        }
                    })
                },
            );
        };
        run.map(self.bundles.iter_mut().zip(&other.bundles), subtract).map(drop)
    }

    /// The tallies of a column's bins end to end, and the tally of its missing values.
    #[inline]
    pub fn column(&self, bins: &Bins, column: usize) -> (&[f64], &[f64]) {
        let (seat, width) = (&bins.seats[column], self.formula.shape.width);
        self.bundles[seat.bundle][seat.bins.start * width..seat.bins.end * width]
            .split_at((seat.bins.len() - 1) * width)
    }

    /// The tally of all its rows.
    pub fn total(&self, bins: &Bins) -> Vec<f64> {
        let (known, gaps) = self.column(bins, 0);
        let mut total = gaps.to_vec();
        known.chunks_exact(gaps.len()).for_each(|tally| add(&mut total, tally));
        total
    }

    /// Whether gains computed from it are still accurate: not lost beside an outlier that has left, an
    /// ancestor's weight or a distant centre.
    pub fn is_precise(&self, total: &[f64], is_weighted: bool) -> bool {
        let (mass, shape) = (self.formula.mass(total), self.formula.shape);
        let weight = if is_weighted { self.inherited.0 } else { 0.0 };
        if shape.has_classes() {
            mass >= TRUSTED_SHARE * weight
        } else {
            mass > TRUSTED_SHARE * self.inherited.1.max(shape.loss(total))
                && total[WEIGHT] >= TRUSTED_SHARE * weight
        }
    }
}

/// Replaces `tallies` with those of some rows in the bins of a bundle's first `lanes` columns.
pub fn tally_bundle(
    data: Binned<'_>,
    (bundle, lanes): (&Bundle, usize),
    (ids, sample): (&[u32], &Sample),
    tallies: &mut Vec<f64>,
) {
    let shape = sample.formula.shape;
    let seats = || bundle.columns[..lanes].iter().map(|&column| &data.bins.seats[column].bins);
    tallies.clear();
    tallies.resize(seats().next_back().map_or(0, |bins| bins.end) * shape.width, 0.0);
    if bundle.codes.is_empty() {
        let (mut codes, gap) = (Vec::new(), (tallies.len() / shape.width - 1) as f64);
        data.table.gather(bundle.columns[0], ids, &mut codes);
        specialised!(shape, shape => for (row, code) in codes.iter().enumerate() {
            sample.add_row(shape, row, &mut tallies[code.min(gap) as usize * shape.width..][..shape.width]);
        });
        return;
    }
    let mut firsts = [0; BUNDLE];
    firsts.iter_mut().zip(seats()).for_each(|(first, bins)| *first = bins.start);
    let job = Job { codes: &bundle.codes, ids, sample, firsts };
    macro_rules! with_lanes {
        ($($lanes:literal)+) => {
            match lanes {
                $($lanes => widened(#[inline(always)] || job.tally::<$lanes>(tallies)),)+
                _ => widened(#[inline(always)] || job.tally::<BUNDLE>(tallies)),
            }
        };
    }
    with_lanes!(1 2 3 4 5 6 7);
}

/// Some rows of one bundle.
struct Job<'a> {
    codes: &'a [[u8; BUNDLE]],
    ids: &'a [u32],
    sample: &'a Sample,
    /// The first bin of each lane.
    firsts: [usize; BUNDLE],
}

impl Job<'_> {
    #[inline(always)]
    fn bins<const LANES: usize>(&self) -> impl Iterator<Item = [usize; LANES]> {
        let firsts = self.firsts;
        fetch_ahead(self.codes, self.ids).map(
            #[inline(always)]
            move |codes| {
                let mut bins = [0; LANES];
                for lane in 0..LANES {
                    bins[lane] = firsts[lane] + usize::from(codes[lane]);
                }
                bins
            },
        )
    }

    #[inline(always)]
    fn tally<const LANES: usize>(&self, tallies: &mut [f64]) {
        let (sample, shape) = (self.sample, self.sample.formula.shape);
        let is_single_class = shape.has_classes() && shape.outputs == 1;
        // Turning the counters into tallies takes a step per slot.
        if is_single_class && sample.weights.is_empty() && self.ids.len() * LANES > tallies.len() {
            self.count_classes::<LANES>(tallies);
        } else if shape.has_two_classes() {
            self.add_four::<LANES>(
                tallies,
                #[inline(always)]
                |row| sample.two_class_tally(row),
            );
        } else if is_single_class {
            for (row, bins) in self.bins::<LANES>().enumerate() {
                let (size, slot) = (sample.size(row), SUMS + sample.labels[row] as usize);
                for bin in bins {
                    let tally = &mut tallies[bin * shape.width..];
                    add(&mut tally[..SUMS], &[size.count, size.weight]);
                    tally[slot] += size.weight;
                }
            }
        } else if !shape.has_classes() && shape.width == 4 {
            self.add_four::<LANES>(
                tallies,
                #[inline(always)]
                |row| sample.value_tally(row),
            );
        } else {
            let mut own = vec![0.0; shape.width];
            for (row, bins) in self.bins::<LANES>().enumerate() {
                own.fill(0.0);
                sample.add_row(shape, row, &mut own);
                bins.into_iter().for_each(|bin| add(&mut tallies[bin * shape.width..], &own));
            }
        }
    }

    /// Unweighted classes need one small counter per cell, and so far less cache.
    #[inline(always)]
    fn count_classes<const LANES: usize>(&self, tallies: &mut [f64]) {
        let width = self.sample.formula.shape.width;
        let bins = tallies.len() / width;
        let mut counts = vec![0u32; bins * (width - SUMS)];
        for (own, &label) in self.bins::<LANES>().zip(&self.sample.labels) {
            let counts = &mut counts[label as usize * bins..];
            for bin in own {
                counts[bin] += 1;
            }
        }
        for (bin, tally) in tallies.chunks_exact_mut(width).enumerate() {
            let mut rows = 0;
            for (slot, count) in tally[SUMS..].iter_mut().zip(counts[bin..].iter().step_by(bins)) {
                *slot = f64::from(*count);
                rows += count;
            }
            tally[..SUMS].fill(f64::from(rows));
        }
    }

    #[inline(always)]
    fn add_four<const LANES: usize>(&self, tallies: &mut [f64], tally_of: impl Fn(usize) -> [f64; 4]) {
        let tallies = tallies.as_chunks_mut::<4>().0;
        for (row, bins) in self.bins::<LANES>().enumerate() {
            let own = tally_of(row);
            for bin in bins {
                let [count, weight, first, second] = tallies[bin];
                tallies[bin] = [count + own[0], weight + own[1], first + own[2], second + own[3]];
            }
        }
    }
}
