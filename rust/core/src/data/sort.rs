//! Sorting a column's values into a list of ranked rows.
//!
//! Values are spread evenly over small integer keys between their least and greatest, radix-sorted by key,
//! and the few that share a key are then put right by comparison.

use super::edges::low_bits;
use super::{Entry, Kind, finite_range, part, part_gaps};
use crate::vector::widened;

/// Buffers that one sort leaves for the next.
#[derive(Debug, Default)]
pub struct Sorter {
    spare: Vec<Entry>,
    counts: Vec<[u32; DIGITS]>,
}

/// The most values of a digit.
const DIGITS: usize = 1 << 11;
/// How often a crowded key is spread again. Heavy tails need two or three rounds.
const ROUNDS: u32 = 4;

/// Keys of two digits, spread evenly over a range of values.
#[derive(Clone, Copy)]
struct Spread {
    least: f64,
    scale: f64,
    top: f64,
    /// The bits in a digit.
    digit: u32,
}

impl Spread {
    fn new(count: usize, (least, greatest): (f64, f64)) -> Self {
        let digit = (count.max(2).ilog2() / 2 + 4).clamp(6, DIGITS.ilog2());
        let top = f64::from((1u32 << (2 * digit)) - 1);
        Self { least, scale: top / (greatest - least), top, digit }
    }

    #[inline(always)]
    fn key(&self, value: f64) -> u32 {
        let place = (value - self.least) * self.scale;
        let place = if place > 0.0 { place } else { 0.0 };
        let key = low_bits(if place < self.top { place } else { self.top }) as u32;
        key >> self.digit << 16 | key & ((1 << self.digit) - 1)
    }
}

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
        let spread = Spread::new(
            known,
            widened(
                #[inline(always)]
                || finite_range(values),
            ),
        );
        widened(
            #[inline(always)]
            || {
                for (row, (entry, &value)) in list.iter_mut().zip(values).enumerate() {
                    *entry =
                        Entry { row: 0, rank: if value.is_nan() { Entry::GAP } else { spread.key(value) } }
                            .with_row(row as u32);
                }
            },
        );
        if known < list.len() {
            self.spare.clear();
            self.spare.reserve(list.len() - known);
            part(list, (0..values.len(), 0), &mut self.spare, |entry| (entry, entry.rank == Entry::GAP));
            list[known..].copy_from_slice(&self.spare);
        }
        let list = &mut list[..known];
        self.order(values, list, spread, ROUNDS);
        if kind != Kind::Ordered {
            list.iter_mut().for_each(|entry| entry.rank = values[entry.row as usize] as u32);
        }
    }

    /// Sorts entries whose ranks are the keys of `spread`, and ranks them from 0.
    fn order(&mut self, values: &[f64], list: &mut [Entry], spread: Spread, rounds: u32) {
        let value = |entry: &Entry| values[entry.row as usize];
        if list.len() < Self::FEW || rounds == 0 || !(spread.scale > 0.0 && spread.scale.is_finite()) {
            list.sort_unstable_by(|a, b| value(a).total_cmp(&value(b)));
        } else {
            self.radix_sort(list, spread.digit);
        }
        let mut ranked = 0;
        while let Some(fall) = rank_while_rising(values, list, ranked) {
            let key = spread.key(value(&list[fall]));
            let shares_key = |entry: &&Entry| spread.key(value(entry)) == key;
            ranked = fall - list[..fall].iter().rev().take_while(shares_key).count();
            let end = fall + list[fall..].iter().take_while(shares_key).count();
            match &mut list[ranked..end] {
                [first, second] => std::mem::swap(first, second),
                crowd => {
                    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
                    let range = crowd.iter().map(value).fold((f64::INFINITY, f64::NEG_INFINITY), widen);
                    let spread = Spread::new(crowd.len(), range);
                    crowd.iter_mut().for_each(|entry| entry.rank = spread.key(value(entry)));
                    self.order(values, crowd, spread, rounds - 1);
                }
            }
        }
    }

    /// Sorts by a rank of two digits of `digit` bits, one in each half.
    fn radix_sort(&mut self, list: &mut [Entry], digit: u32) {
        self.counts.resize(2, [0; DIGITS]);
        let [low, high] = &mut self.counts[..] else { unreachable!("there are two digits") };
        [&mut *low, high].into_iter().for_each(|counts| counts[..1 << digit].fill(0));
        let (low_digit, high_digit) =
            (|key: u32| key as usize % DIGITS, |key: u32| (key >> 16) as usize % DIGITS);
        for entry in &*list {
            low[low_digit(entry.rank)] += 1;
            high[high_digit(entry.rank)] += 1;
        }
        low[..1 << digit].iter_mut().zip(high.iter_mut()).fold((0, 0), |starts, (low, high)| {
            (starts.0 + std::mem::replace(low, starts.0), starts.1 + std::mem::replace(high, starts.1))
        });
        if self.spare.len() < list.len() {
            self.spare.resize(list.len(), Entry::default());
        }
        let spare = &mut self.spare[..list.len()];
        scatter(list, spare, low, low_digit);
        scatter(spare, list, high, high_digit);
    }
}

/// Ranks the entries that follow the first `ranked`, up to one whose value falls. Returns its position.
#[inline]
fn rank_while_rising(values: &[f64], list: &mut [Entry], ranked: usize) -> Option<usize> {
    let last = list.get(ranked.saturating_sub(1))?;
    let (mut rank, mut before) = (if ranked == 0 { 0 } else { last.rank }, values[last.row as usize]);
    for (entry, at) in list[ranked..].iter_mut().zip(ranked..) {
        let value = values[entry.row as usize];
        if value < before {
            return Some(at);
        }
        rank += u32::from(value > before);
        (entry.rank, before) = (rank, value);
    }
    None
}

#[inline]
fn scatter(from: &[Entry], to: &mut [Entry], starts: &mut [u32; DIGITS], digit: impl Fn(u32) -> usize) {
    for &entry in from {
        let next = &mut starts[digit(entry.rank)];
        let at = std::mem::replace(next, *next + 1);
        to[at as usize] = entry;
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
