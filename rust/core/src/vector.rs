//! Vector instructions, chosen at run time. They change how long a fit takes and never its result.
//!
//! Setting the environment variable `SAPWOOD_PORTABLE` turns them off, so that tests can show it.

/// Whether AVX2 may be used.
#[cfg(target_arch = "x86_64")]
#[inline]
pub fn has_avx2() -> bool {
    static FOUND: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("popcnt")
            && std::env::var_os("SAPWOOD_PORTABLE").is_none()
    });
    *FOUND
}

/// Runs `work` compiled for the widest vectors that the processor has. It must be `#[inline(always)]`.
#[inline]
pub fn widened<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor was just found to have AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// How many rows ahead a loop over scattered rows asks for their memory.
const AHEAD: usize = 96;

/// The cells of some rows, each asked for early: in a large table they lie too far apart for the processor to
/// foresee.
#[inline(always)]
pub fn fetch_ahead<'a, T>(cells: &'a [T], ids: &'a [u32]) -> impl ExactSizeIterator<Item = &'a T> {
    ids.iter().enumerate().map(
        #[inline(always)]
        move |(at, &id)| {
            #[cfg(target_arch = "x86_64")]
            if let Some(&later) = ids.get(at + AHEAD) {
                use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
                // SAFETY: every x86-64 processor has the instruction, and it is only a hint, harmless at any address.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(cells.as_ptr().wrapping_add(later as usize).cast()) };
            }
            #[cfg(not(target_arch = "x86_64"))]
            let _ = (at, AHEAD);
            &cells[id as usize]
        },
    )
}
