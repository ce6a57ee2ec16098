//! The AVX2 loops over packed lists, eight words at a time.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::word::Word;

pub const EIGHT: usize = 8;
/// The row numbers whose marks one vector holds.
pub const ROWS_PER_VECTOR: usize = 256;

/// Per row number, a byte whose top bit marks the row.
pub type Marks = [u8; Word::ROWS];

/// For each set of lanes, the shuffle that brings them to the front, in order.
static TO_FRONT: [[u32; EIGHT]; 1 << EIGHT] = {
    let (mut shuffles, mut set) = ([[0; EIGHT]; 1 << EIGHT], 0);
    while set < shuffles.len() {
        let (mut rest, mut at) = (set, 0);
        while rest != 0 {
            shuffles[set][at] = rest.trailing_zeros();
            (rest, at) = (rest & (rest - 1), at + 1);
        }
        set += 1;
    }
    shuffles
};

/// Moves the words of marked rows down within `words`, and copies the others to `others`, keeping their order.
/// Both may be spoilt past what they get. Unless `WIDE`, row numbers are below [`ROWS_PER_VECTOR`].
#[target_feature(enable = "avx2,popcnt")]
#[inline]
pub fn part<const WIDE: bool>(words: &mut [[Word; EIGHT]], others: &mut [[Word; EIGHT]], marks: &Marks) {
    assert!(others.len() >= words.len());
    let marks = marks.as_chunks::<32>().0.as_chunks::<EIGHT>().0;
    let bits = |table: usize| {
        let word = |at: usize| _mm256_movemask_epi8(cast(marks[table][at]));
        _mm256_castsi256_ps(_mm256_setr_epi32(
            word(0),
            word(1),
            word(2),
            word(3),
            word(4),
            word(5),
            word(6),
            word(7),
        ))
    };
    let tables = if WIDE { [bits(0), bits(1), bits(2), bits(3)] } else { [bits(0); 4] };
    let (count, words, others) = (words.len(), words.as_mut_ptr().cast::<__m256i>(), others.as_mut_ptr());
    let (mut stay, mut leave) = (words.cast::<Word>(), others.cast::<Word>());
    for at in 0..count {
        // SAFETY: `at` counts the eights of `words`.
        let eight = unsafe { words.add(at).read_unaligned() };
        let place = _mm256_srli_epi32::<{ Word::ROW_SHIFT + 5 }>(eight);
        let look_up = |table: usize| _mm256_permutevar8x32_ps(tables[table], place);
        let held = if WIDE {
            let is_odd = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(place));
            let pair = |first: usize| _mm256_blendv_ps(look_up(first), look_up(first + 1), is_odd);
            _mm256_blendv_ps(pair(0), pair(2), _mm256_castsi256_ps(_mm256_slli_epi32::<27>(place)))
        } else {
            look_up(0)
        };
        let bit = _mm256_andnot_si256(_mm256_srli_epi32::<{ Word::ROW_SHIFT }>(eight), _mm256_set1_epi32(31));
        let signs = _mm256_castsi256_ps(_mm256_sllv_epi32(_mm256_castps_si256(held), bit));
        let marked = _mm256_movemask_ps(signs) as u8;
        let gather = |set: u8| _mm256_permutevar8x32_epi32(eight, cast(TO_FRONT[usize::from(set)]));
        // SAFETY: neither side advances by more than eight a turn, so each store ends within the first
        // `at + 1` eights of its slice. In `words`, those have been read.
        unsafe {
            stay.cast::<__m256i>().write_unaligned(gather(marked));
            leave.cast::<__m256i>().write_unaligned(gather(!marked));
            let staying = marked.count_ones() as usize;
            (stay, leave) = (stay.add(staying), leave.add(EIGHT - staying));
        }
    }
}

/// Per lane, the greatest (S − expected)² × scale over the cuts between different ranks, or else `best`. S is
/// `start` plus the levels up to the cut. A NaN scale rules a cut out.
///
/// The tables are as long as each other, in whole eights, and `words` is longer.
#[target_feature(enable = "avx2")]
#[inline]
pub fn peak(words: &[Word], start: i32, (expected, scales): (&[f32], &[f32]), mut best: __m256) -> __m256 {
    let (own, next) =
        (words[..scales.len()].as_chunks::<EIGHT>().0, words[1..=scales.len()].as_chunks::<EIGHT>().0);
    let tables = expected[..scales.len()].as_chunks::<EIGHT>().0.iter().zip(scales.as_chunks::<EIGHT>().0);
    let mut before = _mm256_set1_epi32(start);
    for ((&own, &next), (&expected, &scale)) in own.iter().zip(next).zip(tables) {
        let mut sums = _mm256_and_si256(cast(own), _mm256_set1_epi32(Word::TOP_LEVEL));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256::<4>(sums));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256::<8>(sums));
        let halves = _mm256_shuffle_epi32::<0xFF>(sums);
        let swapped = _mm256_permute2x128_si256::<1>(halves, halves);
        sums = _mm256_add_epi32(sums, _mm256_blend_epi32::<0xF0>(_mm256_setzero_si256(), swapped));
        let excess = _mm256_sub_ps(_mm256_cvtepi32_ps(_mm256_add_epi32(sums, before)), cast(expected));
        before = _mm256_add_epi32(before, _mm256_add_epi32(halves, swapped));

        let score = _mm256_mul_ps(_mm256_mul_ps(excess, excess), cast(scale));
        let rises =
            _mm256_cmpgt_epi32(cast(next), _mm256_or_si256(cast(own), _mm256_set1_epi32(Word::BELOW_RANK)));
        best = _mm256_max_ps(_mm256_and_ps(score, _mm256_castsi256_ps(rises)), best);
    }
    best
}

/// The greatest of all the lanes.
#[target_feature(enable = "avx2")]
#[inline]
pub fn greatest(peaks: &[__m256]) -> f32 {
    let mut all = peaks.iter().fold(_mm256_setzero_ps(), |all, &peak| _mm256_max_ps(all, peak));
    all = _mm256_max_ps(all, _mm256_permute2f128_ps::<1>(all, all));
    all = _mm256_max_ps(all, _mm256_permute_ps::<0x4E>(all));
    _mm256_cvtss_f32(_mm256_max_ps(all, _mm256_permute_ps::<0xB1>(all)))
}

/// Whether any lane reaches a floor.
#[target_feature(enable = "avx2")]
#[inline]
pub fn reaches(peak: __m256, floor: f32) -> bool {
    _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_GE_OQ>(peak, _mm256_set1_ps(floor))) != 0
}
