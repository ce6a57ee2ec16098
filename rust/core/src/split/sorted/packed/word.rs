//! A list entry in 32 bits, which brings its row's target along so that a scan looks nothing up.

use bytemuck::{Pod, Zeroable};

use crate::data::Ranked;

/// From the top: 10 bits of rank, 10 of row number, and 12 of the target, rounded to a level.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Word(i32);

impl Word {
    pub const ROW_SHIFT: i32 = 12;
    const RANK_SHIFT: i32 = 22;
    /// The highest level, and the mask of its bits.
    pub const TOP_LEVEL: i32 = (1 << Self::ROW_SHIFT) - 1;
    /// The mask of all but the rank.
    pub const BELOW_RANK: i32 = (1 << Self::RANK_SHIFT) - 1;
    /// How many ranks and row numbers there are.
    pub const ROWS: usize = 1 << (Self::RANK_SHIFT - Self::ROW_SHIFT);
    /// The rank of a missing value.
    pub const GAP: usize = Self::ROWS - 1;

    /// A word that has yet to be given its rank.
    #[inline(always)]
    pub fn new(row: usize, level: i32) -> Self {
        Self((row as i32) << Self::ROW_SHIFT | level)
    }

    /// Ranks count up from the lowest signed number, since vectors compare signed numbers.
    #[inline(always)]
    pub fn with_rank(self, rank: usize) -> Self {
        Self(self.0 & Self::BELOW_RANK | ((rank as i32) << Self::RANK_SHIFT ^ i32::MIN))
    }

    #[inline(always)]
    pub fn rank(self) -> usize {
        ((self.0 ^ i32::MIN) as u32 >> Self::RANK_SHIFT) as usize
    }

    #[inline(always)]
    pub fn row(self) -> usize {
        (self.0 >> Self::ROW_SHIFT) as usize % Self::ROWS
    }

    #[inline(always)]
    pub fn level(self) -> i32 {
        self.0 & Self::TOP_LEVEL
    }
}

impl Ranked for Word {
    #[inline(always)]
    fn is_below(self, other: Self) -> bool {
        self.0 | Self::BELOW_RANK < other.0
    }
}

/// Divides a list into its known and its missing rows.
#[inline]
pub fn part_gaps(list: &[Word]) -> (&[Word], &[Word]) {
    list.split_at(list.len() - list.iter().rev().take_while(|word| word.rank() == Word::GAP).count())
}
