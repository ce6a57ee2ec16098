//! The entries of a sorted list.

/// One row of a sorted list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
pub struct Entry {
    /// The row's position among its node's rows.
    pub row: u32,
    /// Rises with the value and is equal where values are. For a category it is the code.
    pub rank: u32,
}

impl Entry {
    /// The rank of a missing value, which sorts last.
    pub const GAP: u32 = u32::MAX;

    /// The same rank for another row. Made as one word, it is stored in one piece.
    #[inline(always)]
    pub fn with_row(self, row: u32) -> Self {
        let word = bytemuck::cast::<Self, u64>(self);
        let rank_only = bytemuck::cast::<Self, u64>(Self { row: 0, rank: u32::MAX });
        bytemuck::cast(word & rank_only | bytemuck::cast::<Self, u64>(Self { row, rank: 0 }))
    }
}

/// An entry of a sorted list, in any form.
pub trait Ranked: Copy {
    /// Whether its rank is below another's.
    fn is_below(self, other: Self) -> bool;
}

impl Ranked for Entry {
    #[inline(always)]
    fn is_below(self, other: Self) -> bool {
        self.rank < other.rank
    }
}

/// Divides a list into its known and its missing rows.
#[inline]
pub fn part_gaps(list: &[Entry]) -> (&[Entry], &[Entry]) {
    match list.last() {
        Some(last) if last.rank == Entry::GAP => {
            list.split_at(list.partition_point(|e| e.rank != Entry::GAP))
        }
        _ => (list, &[]),
    }
}
