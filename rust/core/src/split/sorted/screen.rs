//! A ceiling on the gain of each list of a node, so that only the one or two that could win are searched.
//!
//! It serves squared error and Gini on two classes, by the formula of `kernels::Variance`. Nothing in it
//! branches on the data, so it takes four lists at a time in vector lanes.

use std::arch::x86_64::*;

use super::lists::List;
use crate::data::{Entry, Kind, part_gaps};
use crate::impurity::{Sample, WEIGHT};
use crate::settings::Missing;
use crate::split::Terms;
use crate::split::kernels::Variance;

const LANES: usize = 4;

/// One pass through one list.
#[derive(Debug, Clone, Copy)]
struct Lane {
    /// Which list, and where its entries start.
    list: usize,
    start: usize,
    /// The weight and the sum of the rows judged, and of those that start on the left.
    whole: [f64; 2],
    left: [f64; 2],
    /// How many positions may be cut after.
    cuts: f64,
}

#[derive(Debug, Default)]
pub struct Screen {
    /// Per list.
    pub ceilings: Vec<f64>,
    /// The best ceiling of an ordered column. Unless a constraint forbids it, a cut attains it.
    pub best_cut: f64,
    ordered: Vec<Lane>,
    categorical: Vec<Lane>,
}

impl Screen {
    /// Screens full lists that lie end to end in `entries`.
    #[target_feature(enable = "avx2")]
    pub fn run<'a>(&mut self, terms: &Terms<'_>, entries: &[Entry], lists: impl Iterator<Item = List<'a>>) {
        let (sample, rules) = (terms.sample, terms.rules);
        let whole = [terms.total[WEIGHT], terms.total[sample.formula.shape.predicting_slot()]];
        self.ordered.clear();
        self.categorical.clear();
        self.ceilings.clear();
        for (index, list) in lists.enumerate() {
            self.ceilings.push(f64::NEG_INFINITY);
            let lane = Lane {
                list: index,
                start: index * sample.len,
                whole,
                left: [0.0; 2],
                cuts: (sample.len - 1) as f64,
            };
            if list.is_constant(sample.len) {
            } else if rules.kinds[list.column as usize] != Kind::Ordered {
                self.categorical.push(lane);
            } else if let (known, gaps @ [_, ..]) = part_gaps(list.entries) {
                let add = |[weight, sum]: [f64; 2], entry: &Entry| {
                    let own = sample.size(entry.row as usize).weight;
                    [weight + own, sum + own * sample.values[entry.row as usize]]
                };
                let (left, cuts) = (gaps.iter().fold([0.0; 2], add), (known.len() - 1) as f64);
                if rules.missing == Missing::Learned {
                    self.ordered.extend([lane, Lane { left, cuts, ..lane }]);
                } else {
                    self.ordered.push(Lane { whole: [whole[0] - left[0], whole[1] - left[1]], cuts, ..lane });
                }
            } else {
                self.ordered.push(lane);
            }
        }

        let factor = Variance::factor(sample);
        let least = if sample.weights.is_empty() {
            terms.least.count.max(terms.least.weight)
        } else {
            terms.least.weight
        };
        self.best_cut = f64::NEG_INFINITY;
        for lanes in self.ordered.chunks(LANES) {
            let four = Four::new(lanes, entries, sample);
            let gains = if sample.weights.is_empty() {
                four.best_cut::<false>(least)
            } else {
                four.best_cut::<true>(least)
            };
            for (lane, gain) in lanes.iter().zip(gains) {
                let (ceiling, gain) = (&mut self.ceilings[lane.list], gain * factor);
                *ceiling = if gain > *ceiling { gain } else { *ceiling };
                self.best_cut = if gain > self.best_cut { gain } else { self.best_cut };
            }
        }
        for lanes in self.categorical.chunks(LANES) {
            let four = Four::new(lanes, entries, sample);
            let gains =
                if sample.weights.is_empty() { four.many_way::<false>() } else { four.many_way::<true>() };
            lanes.iter().zip(gains).for_each(|(lane, gain)| self.ceilings[lane.list] = gain * factor);
        }
    }
}

/// Four lanes, the last repeated if there are fewer.
struct Four<'a> {
    lanes: [&'a Lane; LANES],
    lists: [&'a [Entry]; LANES],
    sample: &'a Sample,
}

#[target_feature(enable = "avx2")]
#[inline]
fn vector([a, b, c, d]: [f64; LANES]) -> __m256d {
    let (low, high) = (
        _mm256_blend_pd::<2>(_mm256_set1_pd(a), _mm256_set1_pd(b)),
        _mm256_blend_pd::<8>(_mm256_set1_pd(c), _mm256_set1_pd(d)),
    );
    _mm256_blend_pd::<12>(low, high)
}

#[target_feature(enable = "avx2")]
#[inline]
fn lanes_of(vector: __m256d) -> [f64; LANES] {
    // SAFETY: both are four plain floats.
    unsafe { std::mem::transmute(vector) }
}

impl<'a> Four<'a> {
    #[inline(always)]
    fn new(lanes: &'a [Lane], entries: &'a [Entry], sample: &'a Sample) -> Self {
        let lanes: [&Lane; LANES] = std::array::from_fn(|at| &lanes[at.min(lanes.len() - 1)]);
        assert!(sample.values.len() == sample.len && [0, sample.len].contains(&sample.weights.len()));
        Self { lanes, lists: std::array::from_fn(|at| &entries[lanes[at].start..][..sample.len]), sample }
    }

    #[target_feature(enable = "avx2")]
    #[inline]
    fn each(&self, field: impl Fn(&Lane) -> f64) -> __m256d {
        vector([field(self.lanes[0]), field(self.lanes[1]), field(self.lanes[2]), field(self.lanes[3])])
    }

    #[inline(always)]
    fn entry(&self, lane: usize, at: usize) -> &Entry {
        debug_assert!(at < self.sample.len);
        // SAFETY: every list has an entry per row, and callers stay below the number of rows.
        unsafe { self.lists[lane].get_unchecked(at) }
    }

    /// The weight and the value of the row at a position.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn row<const WEIGHTED: bool>(&self, at: usize) -> (__m256d, __m256d) {
        let of = |by_row: &[f64]| {
            let get = |lane: usize| {
                let row = self.entry(lane, at).row as usize;
                debug_assert!(row < by_row.len());
                // SAFETY: a node's lists hold its row positions, and `new` checked that each has a value.
                unsafe { *by_row.get_unchecked(row) }
            };
            vector([get(0), get(1), get(2), get(3)])
        };
        (if WEIGHTED { of(&self.sample.weights) } else { _mm256_set1_pd(1.0) }, of(&self.sample.values))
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

    /// The best D² / (W·W_l·W_r) among the cuts that leave the weight `least` on each side.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn best_cut<const WEIGHTED: bool>(&self, least: f64) -> [f64; LANES] {
        let (weight, sum, cuts) =
            (self.each(|lane| lane.whole[0]), self.each(|lane| lane.whole[1]), self.each(|lane| lane.cuts));
        let mut left = self.each(|lane| lane.left[0]);
        let mut d =
            _mm256_sub_pd(_mm256_mul_pd(self.each(|lane| lane.left[1]), weight), _mm256_mul_pd(left, sum));
        let (lightest, least, one) =
            (_mm256_mul_pd(weight, _mm256_set1_pd(1e-15)), _mm256_set1_pd(least), _mm256_set1_pd(1.0));
        let (mut best, mut position, mut ranks) = (_mm256_setzero_pd(), _mm256_setzero_pd(), self.ranks(0));
        for at in 0..self.sample.len - 1 {
            let (own, value) = self.row::<WEIGHTED>(at);
            d = _mm256_add_pd(d, _mm256_mul_pd(own, _mm256_sub_pd(_mm256_mul_pd(value, weight), sum)));
            left = _mm256_add_pd(left, own);
            let right = _mm256_sub_pd(weight, left);
            let right = if WEIGHTED { _mm256_max_pd(right, lightest) } else { right };
            let gain = _mm256_div_pd(_mm256_mul_pd(d, d), _mm256_mul_pd(left, right));

            let next = self.ranks(at + 1);
            let is_tied = _mm256_castsi256_pd(_mm256_cmpeq_epi32(ranks, next));
            let is_large = _mm256_cmp_pd::<_CMP_GE_OQ>(_mm256_min_pd(left, right), least);
            let is_allowed = _mm256_and_pd(is_large, _mm256_cmp_pd::<_CMP_LT_OQ>(position, cuts));
            best = _mm256_max_pd(_mm256_and_pd(gain, _mm256_andnot_pd(is_tied, is_allowed)), best);
            (ranks, position) = (next, _mm256_add_pd(position, one));
        }
        lanes_of(_mm256_div_pd(best, _mm256_max_pd(weight, _mm256_set1_pd(f64::MIN_POSITIVE))))
    }

    /// The gain of a branch per value, gaps included, which no test on categories exceeds.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn many_way<const WEIGHTED: bool>(&self) -> [f64; LANES] {
        let mean = _mm256_set1_pd(self.lanes[0].whole[1] / self.lanes[0].whole[0]);
        let [mut gain, mut weight, mut sum] = [_mm256_setzero_pd(); 3];
        let (last, mut ranks) = (self.sample.len - 1, self.ranks(0));
        for at in 0..=last {
            let (own, value) = self.row::<WEIGHTED>(at);
            weight = _mm256_add_pd(weight, own);
            sum = _mm256_add_pd(sum, _mm256_mul_pd(own, _mm256_sub_pd(value, mean)));
            let next =
                if at < last { self.ranks(at + 1) } else { _mm256_xor_si256(ranks, _mm256_set1_epi32(1)) };
            let goes_on = _mm256_castsi256_pd(_mm256_cmpeq_epi32(ranks, next));
            gain = _mm256_add_pd(
                gain,
                _mm256_andnot_pd(goes_on, _mm256_div_pd(_mm256_mul_pd(sum, sum), weight)),
            );
            (weight, sum, ranks) = (_mm256_and_pd(weight, goes_on), _mm256_and_pd(sum, goes_on), next);
        }
        lanes_of(gain)
    }
}
