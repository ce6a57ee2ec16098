//! Sorting a column's values into a list of ranked rows.
//!
//! Values are spread evenly over small integer keys between their least and greatest, radix-sorted by key,
//! and the few that share a key are then put right by comparison.

use super::Kind;
use super::edges::low_bits;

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

/// Buffers that one sort leaves for the next.
#[derive(Debug, Default)]
pub struct Sorter {
    spare: Vec<Entry>,
    counts: Vec<u32>,
}

/// How often a crowded key is spread again. Heavy tails need two or three rounds.
const ROUNDS: u32 = 4;

impl Sorter {
    /// Fewer values than this are sorted by comparison.
    pub const FEW: usize = 48;

    /// Fills `list`, which is as long as `values`, with their positions in rising order of value.
    pub fn sort(&mut self, values: &[f64], kind: Kind, list: &mut [Entry]) {
        if let Kind::Categorical(count @ ..256) = kind {
            let gap = f64::from(count);
            return sort_bins(
                values,
                |&code| low_bits(if code < gap { code } else { gap }) as u8,
                count as usize,
                list,
            );
        }
        let known = values.iter().filter(|value| !value.is_nan()).count();
        if known == values.len() {
            list.iter_mut().zip(0..).for_each(|(entry, row)| entry.row = row);
        } else {
            let (mut next_known, mut next_gap) = (0, known);
            for (value, row) in values.iter().zip(0..) {
                let is_gap = value.is_nan();
                list[if is_gap { next_gap } else { next_known }] = Entry { row, rank: Entry::GAP };
                next_gap += usize::from(is_gap);
                next_known += usize::from(!is_gap);
            }
        }
        let list = &mut list[..known];
        self.order(values, list, finite_range(values), ROUNDS);
        let (mut rank, mut before) = (0, f64::NEG_INFINITY);
        for entry in list {
            let value = values[entry.row as usize];
            rank += u32::from(value > before);
            entry.rank = if kind == Kind::Ordered { rank } else { value as u32 };
            before = value;
        }
    }

    fn order(&mut self, values: &[f64], list: &mut [Entry], (least, greatest): (f64, f64), rounds: u32) {
        let value = |entry: &Entry| values[entry.row as usize];
        let digit = (list.len().max(2).ilog2() / 2 + 3).clamp(6, 11);
        let top = f64::from((1u32 << (2 * digit)) - 1);
        let scale = top / (greatest - least);
        if list.len() < Self::FEW || rounds == 0 || !(scale > 0.0 && scale.is_finite()) {
            return list.sort_unstable_by(|a, b| value(a).total_cmp(&value(b)));
        }
        let key = |entry: &Entry| low_bits(((value(entry) - least) * scale).clamp(0.0, top)) as u32;
        self.radix_sort(list, digit, key);

        let mut at = 1;
        while let Some(fall) = list[at - 1..].windows(2).position(|pair| value(&pair[0]) > value(&pair[1])) {
            at += fall;
            let key = list[at].rank;
            let start = at - list[..at].iter().rev().take_while(|entry| entry.rank == key).count();
            at += list[at..].iter().take_while(|entry| entry.rank == key).count();
            match &mut list[start..at] {
                [first, second] => std::mem::swap(first, second),
                crowd => {
                    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
                    let range = crowd.iter().map(value).fold((f64::INFINITY, f64::NEG_INFINITY), widen);
                    self.order(values, crowd, range, rounds - 1);
                }
            }
        }
    }

    /// Sorts by a key of two digits of `digit` bits, which it leaves in `rank`.
    fn radix_sort(&mut self, list: &mut [Entry], digit: u32, key: impl Fn(&Entry) -> u32) {
        let mask = (1usize << digit) - 1;
        self.counts.clear();
        self.counts.resize(2 << digit, 0);
        let (low, high) = self.counts.split_at_mut(1 << digit);
        for entry in list.iter_mut() {
            entry.rank = key(entry);
            low[entry.rank as usize & mask] += 1;
            high[(entry.rank >> digit) as usize] += 1;
        }
        if self.spare.len() < list.len() {
            self.spare.resize(list.len(), Entry::default());
        }
        let spare = &mut self.spare[..list.len()];
        scatter(list, spare, low, |key| key as usize & mask);
        scatter(spare, list, high, |key| (key >> digit) as usize);
    }
}

#[inline]
fn scatter(from: &[Entry], to: &mut [Entry], counts: &mut [u32], digit: impl Fn(u32) -> usize) {
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &entry in from {
        let next = &mut counts[digit(entry.rank)];
        to[*next as usize] = entry;
        *next += 1;
    }
}

/// Fills `list` with the rows in order of their one-byte bins, which become their ranks.
#[inline]
pub fn sort_bins<T>(codes: &[T], bin_of: impl Fn(&T) -> u8, gap_bin: usize, list: &mut [Entry]) {
    let bin_of = |code: &T| usize::from(bin_of(code));
    // Each half of the rows has its own counters, so that a run of one value is not one chain of updates.
    let (first, second) = codes.split_at(codes.len() / 2);
    let mut next = [[0u32; 2]; 256];
    for (at, codes) in second.iter().enumerate() {
        first.get(at).into_iter().for_each(|codes| next[bin_of(codes)][0] += 1);
        next[bin_of(codes)][1] += 1;
    }
    let counts = next[..=gap_bin.min(255)].as_flattened_mut();
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut put = |row: usize, bin: usize, half: usize| {
        let rank = if bin == gap_bin { Entry::GAP } else { bin as u32 };
        list[next[bin][half] as usize] = Entry { row: row as u32, rank };
        next[bin][half] += 1;
    };
    for (at, codes) in second.iter().enumerate() {
        first.get(at).into_iter().for_each(|codes| put(at, bin_of(codes), 0));
        put(first.len() + at, bin_of(codes), 1);
    }
}

/// The values that are not missing, in rising order.
pub fn sorted_known(values: &[f64]) -> Vec<f64> {
    let mut list = vec![Entry::default(); values.len()];
    Sorter::default().sort(values, Kind::Ordered, &mut list);
    part_gaps(&list).0.iter().map(|entry| values[entry.row as usize]).collect()
}

/// The least and greatest of the finite values.
pub fn finite_range(values: &[f64]) -> (f64, f64) {
    const LANES: usize = 8;
    let (mut least, mut greatest) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
    let mut widen = |values: &[f64]| {
        for ((least, greatest), &value) in least.iter_mut().zip(&mut greatest).zip(values) {
            // Infinity times zero is NaN, which fails both comparisons.
            let value = value * 0.0 + value;
            *least = if value < *least { value } else { *least };
            *greatest = if value > *greatest { value } else { *greatest };
        }
    };
    let (chunks, rest) = values.as_chunks::<LANES>();
    chunks.iter().for_each(|chunk| widen(chunk));
    widen(rest);
    (least.into_iter().fold(f64::INFINITY, f64::min), greatest.into_iter().fold(f64::NEG_INFINITY, f64::max))
}
