//! Random choices. Each node seeds its own from its path, so they do not depend on the order of work.

/// The SplitMix64 generator.
#[derive(Debug, Clone, Copy)]
pub struct Random(u64);

impl Random {
    /// The numbers of a seed, which are the same on every platform and in every release.
    pub fn plain(seed: u64) -> Self {
        Self(seed)
    }

    /// One of the independent streams of a seed.
    #[inline]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(Self(seed).next() ^ stream.wrapping_mul(0xD6E8_FEB8_6659_FD93))
    }

    #[inline]
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    /// A number from 0 up to but not including `count`.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.next()) * count as u128) >> 64) as usize
    }
}
