//! Counts the rows of a bundle that has few bins, with AVX2.
//!
//! Each byte of a vector stands for a bin, and is compared with the row's code in that bin's column. One
//! comparison so counts a row in all of its columns, where adding to a counter per column would keep the
//! processor waiting on the few counters that the rows share.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::counts::Labelled;
use crate::data::BUNDLE;
use crate::vector::fetch_ahead;

/// The bins in a vector.
const WIDTH: usize = 32;
/// Bins are numbered by signed bytes.
const MOST_VECTORS: usize = 4;
const MOST_CLASSES: usize = 32;
/// A byte can count this many rows.
const BATCH: usize = u8::MAX as usize;

/// Whether this is possible, and quicker than a counter per column.
#[inline]
pub fn serves((classes, bins): (usize, usize), columns: usize) -> bool {
    let most_vectors = if classes == 2 { MOST_VECTORS } else { MOST_VECTORS / 2 };
    classes <= MOST_CLASSES && bins.div_ceil(WIDTH) <= most_vectors.min(columns) && crate::vector::has_avx2()
}

/// Adds the rows to `counters`, which has `bins`, a multiple of eight, for one class after another. `firsts` has
/// each column's first bin.
#[target_feature(enable = "avx2")]
pub fn count(rows: Labelled<'_>, firsts: &[usize], bins: usize, counters: &mut [u32]) {
    let (classes, zero) = (counters.len() / bins, _mm256_setzero_si256());
    let mut sums = [zero; MOST_CLASSES];
    for start in (0..bins).step_by(WIDTH) {
        let (columns, wanted) = describe_bins(start, firsts);
        // A match is -1.
        let matches = |codes: &[u8; BUNDLE]| {
            let spread = _mm256_shuffle_epi8(_mm256_set1_epi64x(i64::from_le_bytes(*codes)), columns);
            _mm256_cmpeq_epi8(spread, wanted)
        };
        for (ids, labels) in rows.ids.chunks(BATCH).zip(rows.labels.chunks(BATCH)) {
            let batch = fetch_ahead(rows.codes, ids).zip(labels);
            if classes == 2 {
                let (mut all, mut second) = (zero, zero);
                for (codes, &label) in batch {
                    let found = matches(codes);
                    all = _mm256_sub_epi8(all, found);
                    second =
                        _mm256_sub_epi8(second, _mm256_sign_epi32(found, _mm256_set1_epi32(label as i32)));
                }
                (sums[0], sums[1]) = (_mm256_sub_epi8(all, second), second);
            } else {
                for (codes, &label) in batch {
                    let own = &mut sums[label as usize % MOST_CLASSES];
                    *own = _mm256_sub_epi8(*own, matches(codes));
                }
            }
            for (own, counters) in sums.iter_mut().zip(counters.chunks_exact_mut(bins)) {
                let eights: [i64; 4] = cast(std::mem::replace(own, zero));
                for (counters, eight) in counters[start..].as_chunks_mut::<8>().0.iter_mut().zip(eights) {
                    let widened = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(eight));
                    *counters = cast(_mm256_add_epi32(cast(*counters), widened));
                }
            }
        }
    }
}

/// The column and the code of each bin from `start` on. Past the last bin are codes that no row has.
#[target_feature(enable = "avx2")]
#[inline]
fn describe_bins(start: usize, firsts: &[usize]) -> (__m256i, __m256i) {
    let places: [u8; WIDTH] = std::array::from_fn(|at| at as u8);
    let bins = _mm256_add_epi8(cast(places), _mm256_set1_epi8(start as i8));
    let (mut columns, mut codes) = (_mm256_setzero_si256(), bins);
    for &first in &firsts[1..] {
        let is_past = _mm256_cmpgt_epi8(bins, _mm256_set1_epi8(first as i8 - 1));
        columns = _mm256_sub_epi8(columns, is_past);
        codes = _mm256_blendv_epi8(codes, _mm256_sub_epi8(bins, _mm256_set1_epi8(first as i8)), is_past);
    }
    (columns, codes)
}
