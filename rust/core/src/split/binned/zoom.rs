//! A second, finer round of tallying and bounding, for when a column's picked rows are too many to sort.
//!
//! The gain is flat near its peak, so dozens of bins reach the floor there. Few of the finer ones do.

use std::ops::Range;

use super::Picked;
use super::bound::mark_ordered;
use crate::data::{Binning, Edges, deal_to_one, finite_range};
use crate::impurity::specialised;
use crate::split::Terms;
use crate::vector::widened;

/// The most finer bins, and how many picked rows pay for each slot of their tallies.
const MOST_BINS: usize = 4096;
const ROWS_PER_SLOT: usize = 4;
/// Zooming pays for this many finer bins, if each picked bin is cut into this many.
const LEAST_BINS: usize = 128;
const LEAST_CUTS: usize = 8;

/// A column whose picked bins have been cut finer, and bounded again.
pub struct Zoomed {
    pub binning: Binning,
    pub tallies: Vec<f64>,
    pub marks: Vec<bool>,
    /// The rows of the mixed bins that are still marked.
    pub picked: Picked,
}

/// Neighbouring picked bins, cut anew into bins of equal width.
struct Ruler {
    /// Where the new bins stand in the column.
    bins: Range<usize>,
    /// Where it starts, and the top of the last bin that it replaces.
    least: f64,
    top: f64,
    scale: f64,
}

impl Ruler {
    fn new(bins: Range<usize>, (least, top): (f64, f64), greatest: f64) -> Self {
        Self { scale: bins.len() as f64 / (top.min(greatest) - least).abs(), bins, least, top }
    }

    /// Never falls as the value rises, even where the scale is 0 or infinite, since NaN is cast to 0.
    #[inline(always)]
    fn bin(&self, value: f64) -> usize {
        self.bins.start + (((value - self.least) * self.scale) as u32 as usize).min(self.bins.len() - 1)
    }
}

/// Narrows the marks that `floor` gave a column, or returns `None` if that would not pay.
pub fn zoom(
    terms: &Terms<'_>,
    (column, binning): (u32, &Binning),
    (coarse, gaps): (&[f64], &[f64]),
    (coarse_marks, floor): (&[bool], f64),
    Picked { values, sample, .. }: &Picked,
) -> Option<Zoomed> {
    let (width, is_picked) = (gaps.len(), |bin: &usize| coarse_marks[*bin] && binning.is_mixed(*bin));
    let affordable = (values.len() / (ROWS_PER_SLOT * width)).min(MOST_BINS);
    let count = || (0..binning.known()).filter(is_picked).count();
    let cuts = (affordable >= LEAST_BINS).then(|| affordable / count()).filter(|&cuts| cuts >= LEAST_CUTS)?;
    let (least, greatest) = widened(
        #[inline(always)]
        || finite_range(values),
    );

    let (mut tops, mut mixed, mut was_marked) = (Vec::new(), Vec::new(), Vec::new());
    let (mut tallies, mut rulers) = (Vec::new(), Vec::new());
    for run in Vec::from_iter(0..binning.known()).chunk_by(|a, b| is_picked(a) && is_picked(b)) {
        let (first, top) = (run[0], binning.top(run[run.len() - 1]));
        if is_picked(&first) {
            let (bins, below) = (tops.len()..tops.len() + cuts * run.len(), first.checked_sub(1));
            tops.resize(bins.end, f64::NEG_INFINITY);
            tallies.resize(bins.end * width, 0.0);
            rulers.push(Ruler::new(
                bins,
                (below.map_or(least, |bin| binning.top(bin).max(least)), top),
                greatest,
            ));
        } else {
            tops.push(top);
            tallies.extend_from_slice(&coarse[first * width..][..width]);
        }
        mixed.resize(tops.len(), binning.is_mixed(first));
        was_marked.resize(tops.len(), coarse_marks[first]);
    }

    let bin_of = |&value: &f64| rulers[rulers.partition_point(|ruler| ruler.top < value)].bin(value) as u16;
    let bins = Vec::from_iter(values.iter().map(bin_of));
    // A new bin's top is the greatest value in it. That of an empty one is never looked at.
    specialised!(sample.formula.shape, shape => for (row, (&bin, &value)) in bins.iter().zip(values).enumerate() {
        let bin = usize::from(bin);
        tops[bin] = if value > tops[bin] { value } else { tops[bin] };
        sample.add_row(shape, row, &mut tallies[bin * shape.width..][..shape.width]);
    });

    let binning = Binning::Ranges { edges: Edges { tops, repeats: false }, mixed };
    let mut marks = mark_ordered(terms, (column, &binning), (&tallies, gaps), floor);
    marks.iter_mut().zip(was_marked).for_each(|(mark, was_marked)| *mark &= was_marked);
    let mut kept = Vec::with_capacity(bins.len() + 1);
    deal_to_one(bins.iter().zip(0..).map(|(&bin, row)| (row, marks[usize::from(bin)])), &mut kept);
    let values = kept.iter().map(|&row| values[row as usize]).collect();
    Some(Zoomed { binning, tallies, marks, picked: Picked { column, values, sample: sample.select(&kept) } })
}
