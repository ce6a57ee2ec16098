//! A tally for every bin of every column.

use serde::{Deserialize, Serialize};

use super::{Binned, Counts, Job};
use crate::data::{Bins, RowSpan, Rows};
use crate::impurity::{COUNT, Formula, SUMS, Sample, WEIGHT, add, specialised};
use crate::vector::widened;
use crate::{Result, Run};

/// Tallies are trusted while the node's mass is at least this share of the largest sums that went into them,
/// which keeps their rounding errors well inside the tie tolerance.
const TRUSTED_SHARE: f64 = 1e-3;
/// A class with less than this share of those sums may be only what rounding has left of one that is gone.
const RESIDUE_SHARE: f64 = 1e-9;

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
                let (mut tallies, job) =
                    (Vec::new(), Job::new(data, (bundle, bundle.columns.len()), chunk.ids, &sample));
                // Turning counts into tallies takes a step per slot.
                if job.can_count() && chunk.ids.len() * job.lanes > job.bins * formula.shape.width {
                    let counts = &mut Counts::default();
                    job.count(counts);
                    counts.write(0..job.bins, &mut tallies);
                } else {
                    job.tally(&mut tallies);
                }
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
            let may_have_left = |&class: &f64| class > 0.0 && class < RESIDUE_SHARE * weight;
            mass >= TRUSTED_SHARE * weight && !total[SUMS..].iter().any(may_have_left)
        } else {
            mass > TRUSTED_SHARE * self.inherited.1.max(shape.loss(total))
                && total[WEIGHT] >= TRUSTED_SHARE * weight
        }
    }
}
