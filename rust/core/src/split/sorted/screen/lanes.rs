//! The screen's AVX2 loops: the formulas of `variance` and `kernels`, on four lists at once.
//!
//! Lanes are filled by broadcasting loads and blends, since gather instructions measured slower than scalar loads.

use std::arch::x86_64::*;

use crate::data::Entry;
use crate::impurity::Sample;
use crate::tree::Criterion;

pub const LANES: usize = 4;

/// Rows of weight 1, all of them judged.
pub const EVEN: u8 = 0;
/// Rows of weight 1, of which each lane may leave some out.
pub const UNEVEN: u8 = 1;
/// Any rows.
pub const WEIGHTED: u8 = 2;

/// One pass through one full list.
#[derive(Debug, Clone, Copy)]
pub struct Lane {
    pub list: u32,
    /// How many rows at the end of the list are not judged.
    pub left_out: u32,
    /// Where its entries begin in [`Node::lists`].
    pub start: usize,
}

/// What the lanes of a node share.
pub struct Node<'a> {
    /// Full lists end to end, numbered on through both slices.
    pub lists: [&'a [Entry]; 2],
    pub sample: &'a Sample,
    /// The weight and the sum of all the rows.
    pub whole: [f64; 2],
    /// The least weight of a side.
    pub least: f64,
    /// See [`scales`].
    pub scales: &'a [f64],
}

/// Gives each cut among even rows one over the product of its sides' weights, or NaN if one is too light.
#[inline(always)]
pub fn scales(least: f64, cuts: &mut [f64]) {
    let last = cuts.len() as i32;
    for (at, scale) in cuts.iter_mut().enumerate() {
        let (left, right) = (f64::from(at as i32 + 1), f64::from(last - at as i32));
        *scale = 1.0 / if (left >= least) & (right >= least) { left * right } else { f64::NAN };
    }
}

/// Four lanes of one kind, the last repeated if there are fewer.
pub struct Four<'a, const KIND: u8> {
    node: &'a Node<'a>,
    lists: [&'a [Entry]; LANES],
    /// How many rows each judges, their weight and their sum.
    judged: [usize; LANES],
    weight: Floats,
    sum: Floats,
}

/// Four floats, with arithmetic.
#[derive(Clone, Copy)]
pub struct Floats(__m256d);

macro_rules! operators {
    ($($name:ident $method:ident $intrinsic:ident),+) => {$(
        impl std::ops::$name for Floats {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: only functions that require AVX2 make `Floats`.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    )+};
}
operators!(Add add _mm256_add_pd, Sub sub _mm256_sub_pd, Mul mul _mm256_mul_pd, Div div _mm256_div_pd, BitAnd bitand _mm256_and_pd, BitOr bitor _mm256_or_pd);

#[target_feature(enable = "avx2")]
#[inline]
fn all(value: f64) -> Floats {
    Floats(_mm256_set1_pd(value))
}

#[target_feature(enable = "avx2")]
#[inline]
fn each(of: impl Fn(usize) -> f64) -> Floats {
    let (low, high) =
        (_mm256_blend_pd::<2>(all(of(0)).0, all(of(1)).0), _mm256_blend_pd::<8>(all(of(2)).0, all(of(3)).0));
    Floats(_mm256_blend_pd::<12>(low, high))
}

impl Floats {
    /// Takes `other` where `self` is NaN.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn max(self, other: Self) -> Self {
        Self(_mm256_max_pd(self.0, other.0))
    }

    /// Zero in the lanes where `mask` is set.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn unless(self, mask: Self) -> Self {
        Self(_mm256_andnot_pd(mask.0, self.0))
    }

    fn lanes(self) -> [f64; LANES] {
        // SAFETY: both are four plain floats.
        unsafe { std::mem::transmute(self.0) }
    }
}

impl<'a, const KIND: u8> Four<'a, KIND> {
    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn new(node: &'a Node<'a>, lanes: &[Lane]) -> Self {
        let (sample, lane) = (node.sample, |at: usize| &lanes[at.min(lanes.len() - 1)]);
        let list = |at: usize| match lane(at).start.checked_sub(node.lists[0].len()) {
            None => &node.lists[0][lane(at).start..][..sample.len],
            Some(start) => &node.lists[1][start..][..sample.len],
        };
        let lists = [list(0), list(1), list(2), list(3)];
        let (mut judged, mut wholes) = ([sample.len; LANES], [node.whole; LANES]);
        for at in (0..LANES).filter(|_| KIND != EVEN) {
            judged[at] -= lane(at).left_out as usize;
            let [weight, sum] = lists[at][judged[at]..].iter().fold([0.0; 2], |[weight, sum], entry| {
                let own = sample.size(entry.row as usize).weight;
                [weight + own, sum + own * sample.values.get(entry.row as usize).unwrap_or(&0.0)]
            });
            wholes[at] = [node.whole[0] - weight, node.whole[1] - sum];
        }
        Self { node, lists, judged, weight: each(|at| wholes[at][0]), sum: each(|at| wholes[at][1]) }
    }

    #[inline(always)]
    fn rows(&self) -> usize {
        self.node.sample.len
    }

    #[inline(always)]
    fn entry(&self, lane: usize, at: usize) -> &Entry {
        debug_assert!(at < self.rows());
        // SAFETY: every list has an entry per row, and callers stay below the number of rows.
        unsafe { self.lists[lane].get_unchecked(at) }
    }

    /// The cell of the row at a position, from a slice with one per row.
    #[inline(always)]
    fn cell<T: Copy>(&self, by_row: &[T], lane: usize, at: usize) -> T {
        let row = self.entry(lane, at).row as usize;
        debug_assert!(row < by_row.len());
        // SAFETY: a node's lists hold positions among its rows, and callers cut `by_row` to that many.
        unsafe { *by_row.get_unchecked(row) }
    }

    /// The sample's weights, if they matter.
    #[inline(always)]
    fn weights(&self) -> &[f64] {
        if KIND == WEIGHTED { &self.node.sample.weights[..self.rows()] } else { &[] }
    }

    /// The ranks at a position, each filling its lane twice.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn ranks(&self, at: usize) -> __m256i {
        let all = |lane: usize| _mm256_set1_epi32(self.entry(lane, at).rank as i32);
        _mm256_blend_epi32::<0xF0>(
            _mm256_blend_epi32::<0x0C>(all(0), all(1)),
            _mm256_blend_epi32::<0xC0>(all(2), all(3)),
        )
    }

    /// The best gain among the allowed cuts. `step` moves the row at a position, given its weight and those of
    /// the sides before and after, and returns the gain times the product of the sides' weights afterwards.
    ///
    /// A cut is ruled out by setting all its bits, which makes a NaN.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn best(&self, mut step: impl FnMut(usize, Floats, [Floats; 2], [Floats; 2]) -> Floats) -> Floats {
        let (weight, weights, least) = (self.weight, self.weights(), all(self.node.least));
        let scales = if KIND == EVEN { &self.node.scales[..self.rows() - 1] } else { &[] };
        let (mut best, mut ranks) = (all(f64::NEG_INFINITY), self.ranks(0));
        let (mut left, mut right, mut to_go) =
            (all(0.0), weight, each(|lane| self.judged[lane] as u32 as f64));
        #[expect(clippy::needless_range_loop, reason = "only even lanes have scales")]
        for at in 0..self.rows() - 1 {
            let own = if KIND == WEIGHTED { each(|lane| self.cell(weights, lane, at)) } else { all(1.0) };
            let before = [left, right];
            (left, to_go) = (left + own, to_go - all(1.0));
            right = if KIND == WEIGHTED { (weight - left).max(weight * all(1e-15)) } else { weight - left };
            let scaled = step(at, own, before, [left, right]);
            let gain = if KIND == EVEN {
                scaled * all(scales[at])
            } else {
                let is_light = Floats(_mm256_cmp_pd::<_CMP_LT_OQ>(_mm256_min_pd(left.0, right.0), least.0));
                let is_past = Floats(_mm256_cmp_pd::<_CMP_LT_OQ>(to_go.0, all(1.0).0));
                (scaled / (left * right)) | (is_light | is_past)
            };
            let next = self.ranks(at + 1);
            best = (gain | Floats(_mm256_castsi256_pd(_mm256_cmpeq_epi32(ranks, next)))).max(best);
            ranks = next;
        }
        best
    }

    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn best_by_variance(&self) -> Floats {
        let (values, mut d) = (&self.node.sample.values[..self.rows()], all(0.0));
        let best = self.best(|at, own, _, _| {
            d = d + own * (each(|lane| self.cell(values, lane, at)) * self.weight - self.sum);
            d * d
        });
        best / self.weight.max(all(f64::MIN_POSITIVE))
    }

    /// Ceilings under the node's criterion, from those in the squared error of the sample's values.
    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn in_mass(&self, gains: Floats) -> [f64; LANES] {
        let (formula, mean) = (&self.node.sample.formula, || self.sum / self.weight);
        let over = |variance: Floats| gains / variance.max(all(f64::MIN_POSITIVE)) * all(1.0 + 1e-6);
        match formula.shape.criterion {
            Criterion::Gini => gains + gains,
            Criterion::Entropy => over(mean() * (all(1.0) - mean()) * all(std::f64::consts::LN_2)),
            Criterion::Poisson => over(all(formula.centre[0]) + mean()),
            _ => gains,
        }
        .lanes()
    }

    /// `classes` are the node's class weights. `pairs` is scratch for each lane's, on the left and the right.
    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn best_by_gini(&self, classes: &[f64], pairs: &mut Vec<[f64; 2]>) -> [f64; LANES] {
        let (sample, weights, weight) = (self.node.sample, self.weights(), self.weight);
        let labels = &sample.labels[..self.rows()];
        pairs.clear();
        pairs.extend(classes.iter().flat_map(|&class| [[0.0, class]; LANES]));
        let pairs = pairs.as_chunks_mut::<LANES>().0;
        for lane in (0..LANES).filter(|_| KIND != EVEN) {
            for row in self.lists[lane][self.judged[lane]..].iter().map(|entry| entry.row as usize) {
                pairs[labels[row] as usize][lane][1] -= sample.size(row).weight;
            }
        }
        let [mut left_pairs, mut right_pairs] = [all(0.0); 2];
        for class in pairs.iter() {
            let held = each(|lane| class[lane][1]);
            right_pairs = right_pairs + held * (weight - held);
        }
        let mass = right_pairs / weight.max(all(f64::MIN_POSITIVE));
        // It only falls, so with weights it starts lower by more than rounding could add.
        right_pairs = right_pairs - all(if KIND == WEIGHTED { 1e-14 } else { 0.0 }) * weight * weight;
        let best = self.best(|at, own, before, [left, right]| {
            let mut take = |lane: usize| {
                let own = if KIND == WEIGHTED { self.cell(weights, lane, at) } else { 1.0 };
                let pair = &mut pairs[self.cell(labels, lane, at) as usize][lane];
                let held = _mm_set_pd(pair[1], pair[0]);
                let moved = _mm_add_pd(held, _mm_set_pd(-own, own));
                *pair = [_mm_cvtsd_f64(moved), _mm_cvtsd_f64(_mm_unpackhi_pd(moved, moved))];
                held
            };
            let (even, odd) = (_mm256_set_m128d(take(2), take(0)), _mm256_set_m128d(take(3), take(1)));
            let (same_left, same_right) =
                (Floats(_mm256_unpacklo_pd(even, odd)), Floats(_mm256_unpackhi_pd(even, odd)));
            left_pairs = left_pairs + (own + own) * (before[0] - same_left);
            right_pairs = right_pairs - (own + own) * (before[1] - same_right);
            mass * (left * right) - (left_pairs * right + right_pairs * left)
        });
        best.lanes()
    }

    /// The gain in squared error of a branch per value, gaps included, which no test on categories exceeds.
    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn many_way(&self) -> Floats {
        let (values, weights) = (&self.node.sample.values[..self.rows()], self.weights());
        let mean = self.sum / self.weight;
        let [mut gain, mut weight, mut sum] = [all(0.0); 3];
        let (last, mut ranks) = (self.rows() - 1, self.ranks(0));
        for at in 0..self.rows() {
            let own = if KIND == WEIGHTED { each(|lane| self.cell(weights, lane, at)) } else { all(1.0) };
            weight = weight + own;
            sum = sum + own * (each(|lane| self.cell(values, lane, at)) - mean);
            let next =
                if at < last { self.ranks(at + 1) } else { _mm256_xor_si256(ranks, _mm256_set1_epi32(1)) };
            let goes_on = Floats(_mm256_castsi256_pd(_mm256_cmpeq_epi32(ranks, next)));
            gain = gain + (sum * sum / weight).unless(goes_on);
            (weight, sum, ranks) = (weight & goes_on, sum & goes_on, next);
        }
        gain
    }
}
