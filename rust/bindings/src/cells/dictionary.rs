//! Numbers byte strings in order of first appearance.

use std::hash::Hash;

use foldhash::HashMap;

/// The code of each key met so far.
pub struct Numbering<K>(HashMap<K, i32>);

impl<K> Default for Numbering<K> {
    fn default() -> Self {
        // A sparse table finds nearly every key at the first try, so that the branch is predicted.
        Self(HashMap::with_capacity_and_hasher(200, Default::default()))
    }
}

impl<K: Hash + Eq + Copy> Numbering<K> {
    /// The key's code, which `next` supplies if the key is new.
    #[inline(always)]
    pub fn code(&mut self, key: K, next: impl FnOnce() -> i32) -> i32 {
        match self.0.get(&key) {
            Some(&code) => code,
            None => self.add(key, next()),
        }
    }

    #[cold]
    fn add(&mut self, key: K, code: i32) -> i32 {
        self.0.insert(key, code);
        code
    }
}

/// A shorter string is padded to this size and keyed by value, so that no branch depends on its length.
const PADDED: usize = 32;

/// The `PADDED` bytes from `PADDED - n` on are a mask that keeps the first `n`.
const MASKS: [[u8; PADDED]; 2] = [[u8::MAX; PADDED], [0; PADDED]];

/// The distinct strings met so far.
#[derive(Default)]
pub struct Dictionary<'a> {
    short: Numbering<(u128, u128)>,
    long: Numbering<&'a [u8]>,
    /// The string of each code.
    pub distinct: Vec<&'a [u8]>,
}

impl<'a> Dictionary<'a> {
    /// The code of the first `length` bytes of `buffer`. Bytes after them let it be loaded in one piece.
    #[inline(always)]
    pub fn code(&mut self, buffer: &'a [u8], length: usize) -> i32 {
        let next = || {
            self.distinct.push(&buffer[..length]);
            self.distinct.len() as i32 - 1
        };
        if length >= PADDED {
            return self.long.code(&buffer[..length], next);
        }
        let (low, high) = if buffer.len() >= PADDED { halves(buffer) } else { halves(&padded(buffer)) };
        let mask = halves(&MASKS.as_flattened()[PADDED - length..]);
        self.short.code((low & mask.0, high & mask.1 | (length as u128) << 120), next)
    }
}

#[inline(always)]
fn halves(bytes: &[u8]) -> (u128, u128) {
    let halves = bytes[..PADDED].as_chunks().0;
    (u128::from_le_bytes(halves[0]), u128::from_le_bytes(halves[1]))
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; PADDED] {
    let mut padded = [0; PADDED];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}
