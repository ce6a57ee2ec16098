//! The screen's AVX2 loops: the formulas of `kernels`, on four lists at once.
//!
//! Lanes are filled by broadcasting loads and blends, since gather instructions measured slower than scalar loads.

use std::arch::x86_64::*;

use crate::data::Entry;
use crate::impurity::Sample;

pub const LANES: usize = 4;

/// One pass through one full list.
#[derive(Debug, Clone, Copy)]
pub struct Lane {
    pub list: usize,
    /// The weight and the sum of the rows judged, and of those that start on the left.
    pub whole: [f64; 2],
    pub left: [f64; 2],
    /// How many positions may be cut after.
    pub cuts: usize,
    /// How many rows at the end of the list are not on the right: they start on the left, or are not judged.
    pub moved: usize,
}

/// Four lanes, the last repeated if there are fewer.
pub struct Four<'a> {
    lanes: [&'a Lane; LANES],
    lists: [&'a [Entry]; LANES],
    sample: &'a Sample,
    /// The least weight of a side.
    least: f64,
}

/// Four floats, with arithmetic.
#[derive(Clone, Copy)]
struct Floats(__m256d);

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
operators!(Add add _mm256_add_pd, Sub sub _mm256_sub_pd, Mul mul _mm256_mul_pd, Div div _mm256_div_pd, BitAnd bitand _mm256_and_pd);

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

impl<'a> Four<'a> {
    /// `entries` are a node's full lists, end to end.
    #[inline(always)]
    pub fn new(lanes: &'a [Lane], entries: &'a [Entry], sample: &'a Sample, least: f64) -> Self {
        let lane = |at: usize| &lanes[at.min(lanes.len() - 1)];
        let list = |at: usize| &entries[lane(at).list * sample.len..][..sample.len];
        Self {
            lanes: [lane(0), lane(1), lane(2), lane(3)],
            lists: [list(0), list(1), list(2), list(3)],
            sample,
            least,
        }
    }

    #[inline(always)]
    fn entry(&self, lane: usize, at: usize) -> &Entry {
        debug_assert!(at < self.sample.len);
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

    /// The sample's weights, if `WEIGHTED`.
    #[inline(always)]
    fn weights<const WEIGHTED: bool>(&self) -> &[f64] {
        if WEIGHTED { &self.sample.weights[..self.sample.len] } else { &[] }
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
    /// the sides before it moves, and returns the gain times the product of the sides' weights afterwards.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn best<const WEIGHTED: bool>(
        &self,
        mut step: impl FnMut(usize, Floats, [Floats; 2], [Floats; 2]) -> Floats,
    ) -> Floats {
        let (weight, cuts) =
            (each(|lane| self.lanes[lane].whole[0]), each(|lane| self.lanes[lane].cuts as u32 as f64));
        let (weights, least, mut left) =
            (self.weights::<WEIGHTED>(), all(self.least), each(|lane| self.lanes[lane].left[0]));
        let (mut best, mut position, mut ranks, mut right) =
            (all(0.0), all(0.0), self.ranks(0), weight - left);
        for at in 0..self.sample.len - 1 {
            let own = if WEIGHTED { each(|lane| self.cell(weights, lane, at)) } else { all(1.0) };
            let before = [left, right];
            left = left + own;
            right = if WEIGHTED { (weight - left).max(weight * all(1e-15)) } else { weight - left };
            let gain = step(at, own, before, [left, right]) / (left * right);

            let next = self.ranks(at + 1);
            let is_tied = Floats(_mm256_castsi256_pd(_mm256_cmpeq_epi32(ranks, next)));
            let is_large = Floats(_mm256_cmp_pd::<_CMP_GE_OQ>(_mm256_min_pd(left.0, right.0), least.0));
            let is_inside = Floats(_mm256_cmp_pd::<_CMP_LT_OQ>(position.0, cuts.0));
            best = (gain & (is_large & is_inside).unless(is_tied)).max(best);
            (ranks, position) = (next, position + all(1.0));
        }
        best
    }

    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn best_by_variance<const WEIGHTED: bool>(&self) -> [f64; LANES] {
        let (weight, sum) = (each(|lane| self.lanes[lane].whole[0]), each(|lane| self.lanes[lane].whole[1]));
        let mut d =
            each(|lane| self.lanes[lane].left[1]) * weight - each(|lane| self.lanes[lane].left[0]) * sum;
        let values = &self.sample.values[..self.sample.len];
        let best = self.best::<WEIGHTED>(|at, own, _, _| {
            d = d + own * (each(|lane| self.cell(values, lane, at)) * weight - sum);
            d * d
        });
        (best / weight.max(all(f64::MIN_POSITIVE))).lanes()
    }

    /// `classes` are the node's class weights. `pairs` is scratch for each lane's, on the left and the right.
    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn best_by_gini<const WEIGHTED: bool>(
        &self,
        classes: &[f64],
        pairs: &mut Vec<[f64; 2]>,
    ) -> [f64; LANES] {
        let (labels, weights) = (&self.sample.labels[..self.sample.len], self.weights::<WEIGHTED>());
        pairs.clear();
        pairs.extend(classes.iter().flat_map(|&class| [[0.0, class]; LANES]));
        let pairs = pairs.as_chunks_mut::<LANES>().0;
        for (index, lane) in self.lanes.iter().enumerate() {
            for entry in &self.lists[index][self.sample.len - lane.moved..] {
                let (own, pair) = (
                    self.sample.size(entry.row as usize).weight,
                    &mut pairs[labels[entry.row as usize] as usize][index],
                );
                *pair = [pair[0] + if lane.left[0] > 0.0 { own } else { 0.0 }, pair[1] - own];
            }
        }
        let (weight, left) = (each(|lane| self.lanes[lane].whole[0]), each(|lane| self.lanes[lane].left[0]));
        let [mut left_pairs, mut right_pairs, mut mass] = [all(0.0); 3];
        for class in pairs.iter() {
            let (on_left, on_right) = (each(|lane| class[lane][0]), each(|lane| class[lane][1]));
            left_pairs = left_pairs + on_left * (left - on_left);
            right_pairs = right_pairs + on_right * (weight - left - on_right);
            mass = mass + (on_left + on_right) * (weight - on_left - on_right);
        }
        mass = mass / weight;
        // It only falls, so with weights it starts lower by more than rounding could add.
        right_pairs = right_pairs - all(if WEIGHTED { 1e-14 } else { 0.0 }) * weight * weight;
        let best = self.best::<WEIGHTED>(|at, own, before, [left, right]| {
            let mut take = |lane: usize| {
                let own = if WEIGHTED { self.cell(weights, lane, at) } else { 1.0 };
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
    pub fn many_way<const WEIGHTED: bool>(&self) -> [f64; LANES] {
        let (values, weights) = (&self.sample.values[..self.sample.len], self.weights::<WEIGHTED>());
        let mean = all(self.lanes[0].whole[1] / self.lanes[0].whole[0]);
        let [mut gain, mut weight, mut sum] = [all(0.0); 3];
        let (last, mut ranks) = (self.sample.len - 1, self.ranks(0));
        for at in 0..=last {
            let own = if WEIGHTED { each(|lane| self.cell(weights, lane, at)) } else { all(1.0) };
            weight = weight + own;
            sum = sum + own * (each(|lane| self.cell(values, lane, at)) - mean);
            let next =
                if at < last { self.ranks(at + 1) } else { _mm256_xor_si256(ranks, _mm256_set1_epi32(1)) };
            let goes_on = Floats(_mm256_castsi256_pd(_mm256_cmpeq_epi32(ranks, next)));
            gain = gain + (sum * sum / weight).unless(goes_on);
            (weight, sum, ranks) = (weight & goes_on, sum & goes_on, next);
        }
        gain.lanes()
    }
}
