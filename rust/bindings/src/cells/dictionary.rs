//! Numbers byte strings in order of first appearance.
//!
//! A column mostly repeats a few short values. So a value is padded to whole words and compared without
//! branching on its length, in a table so empty that the first probe nearly always finds it.

use std::collections::HashMap;

const EMPTY: u32 = u32::MAX;

/// The code of each key met so far, by open addressing.
pub struct Numbering<const WORDS: usize> {
    /// Positions in `entries`. The length is a power of two.
    slots: Vec<u32>,
    entries: Vec<([u64; WORDS], i32)>,
}

impl<const WORDS: usize> Default for Numbering<WORDS> {
    fn default() -> Self {
        Self { slots: vec![EMPTY; 256], entries: Vec::new() }
    }
}

impl<const WORDS: usize> Numbering<WORDS> {
    /// The key's code, which `next` supplies if the key is new.
    #[inline(always)]
    pub fn code(&mut self, key: [u64; WORDS], next: impl FnOnce() -> i32) -> i32 {
        match self.find(key) {
            Ok(code) => code,
            Err(slot) => self.add(slot, key, next()),
        }
    }

    /// The key's code, or the empty slot where it belongs.
    #[inline(always)]
    fn find(&self, key: [u64; WORDS]) -> Result<i32, usize> {
        let mut slot = hash(key);
        loop {
            slot &= self.slots.len() - 1;
            let Some((held, code)) = self.entries.get(self.slots[slot] as usize) else { return Err(slot) };
            if (0..WORDS).fold(0, |differing, at| differing | held[at] ^ key[at]) == 0 {
                return Ok(*code);
            }
            slot += 1;
        }
    }

    #[cold]
    fn add(&mut self, slot: usize, key: [u64; WORDS], code: i32) -> i32 {
        self.slots[slot] = self.entries.len() as u32;
        self.entries.push((key, code));
        // Once the table outgrows the cache, its size costs more than a second probe.
        let slots_per_key = if self.slots.len() < 1 << 16 { 32 } else { 3 };
        if self.entries.len() * slots_per_key > self.slots.len() {
            self.slots = vec![EMPTY; self.slots.len() * 2];
            for at in 0..self.entries.len() {
                if let Err(slot) = self.find(self.entries[at].0) {
                    self.slots[slot] = at as u32;
                }
            }
        }
        code
    }
}

/// Multiplies each word by an odd constant of its own, and folds the high bits onto the low ones.
#[inline(always)]
fn hash<const WORDS: usize>(key: [u64; WORDS]) -> usize {
    const ODD: [u64; 4] =
        [0x9e37_79b9_7f4a_7c15, 0xb7e1_5162_8aed_2a6b, 0x6a09_e667_f3bc_c909, 0xbb67_ae85_84ca_a73b];
    let sum = (0..WORDS).fold(0u128, |sum, at| sum ^ (u128::from(key[at]) * u128::from(ODD[at])));
    let folded = (sum >> 64) as u64 ^ sum as u64;
    (folded ^ folded >> 32) as usize
}

/// The most bytes in a key.
const WIDEST: usize = 32;

/// The `WIDEST` bytes from `WIDEST - n` on are a mask that keeps the first `n`.
static MASKS: [[u8; WIDEST]; 2] = [[u8::MAX; WIDEST], [0; WIDEST]];

/// The distinct strings met so far. One that is shorter than `WORDS` words is padded to them, with its length
/// in the last byte.
#[derive(Default)]
pub struct Dictionary<'a, const WORDS: usize = 4> {
    short: Numbering<WORDS>,
    long: HashMap<&'a [u8], i32, foldhash::fast::RandomState>,
    /// The string of each code.
    pub distinct: Vec<&'a [u8]>,
}

impl<'a, const WORDS: usize> Dictionary<'a, WORDS> {
    /// The code of the first `length` bytes of `buffer`. Bytes after them let it be loaded in one piece.
    #[inline(always)]
    pub fn code(&mut self, buffer: &'a [u8], length: usize) -> i32 {
        let next = || {
            self.distinct.push(&buffer[..length]);
            self.distinct.len() as i32 - 1
        };
        if length >= 8 * WORDS {
            return *self.long.entry(&buffer[..length]).or_insert_with(next);
        }
        let mut key: [u64; WORDS] =
            if buffer.len() >= 8 * WORDS { words(buffer) } else { padded_words(buffer) };
        let mask: [u64; WORDS] = words(&MASKS.as_flattened()[WIDEST - length..]);
        key.iter_mut().zip(mask).for_each(|(word, mask)| *word &= mask);
        key[WORDS - 1] |= (length as u64) << 56;
        self.short.code(key, next)
    }
}

#[inline(always)]
fn words<const WORDS: usize>(bytes: &[u8]) -> [u64; WORDS] {
    let words = bytes[..8 * WORDS].as_chunks().0;
    std::array::from_fn(|at| u64::from_le_bytes(words[at]))
}

/// The words of too few bytes, gathered in registers: a padded copy would stall the loads.
/// Words past the end are left for the mask to clear.
#[inline(always)]
fn padded_words<const WORDS: usize>(bytes: &[u8]) -> [u64; WORDS] {
    let (whole, rest) = bytes.as_chunks();
    let last = match bytes.last_chunk() {
        Some(&end) => u64::from_le_bytes(end) >> 8 >> (56 - 8 * rest.len()),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    std::array::from_fn(|at| whole.get(at).map_or(last, |&word| u64::from_le_bytes(word)))
}
