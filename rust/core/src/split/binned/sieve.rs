//! Finds the rows that are in the wanted bins of some columns of one bundle.
//!
//! Wanted bins mostly lie together, or at the two ends of a column. So one look at a row's eight bins, against
//! a run of bins for each, turns nearly every row away.

use crate::data::{BUNDLE, Bins, deal_to_one};
use crate::vector::fetch_ahead;

pub struct Sieve<'a> {
    codes: &'a [[u8; BUNDLE]],
    /// Each column with its lane, and whether each bin is wanted.
    columns: Vec<(u32, usize, [bool; 256])>,
    /// Per lane, the first and the last step of a run of unwanted bins, which may wrap around.
    firsts: [u8; BUNDLE],
    lasts: [u8; BUNDLE],
}

impl<'a> Sieve<'a> {
    /// `wanted` has at least one bin for each of its columns, and never the bin of the gaps.
    pub fn new(bins: &'a Bins, wanted: &[(u32, Vec<bool>)]) -> Self {
        let codes = &bins.bundles[bins.seats[wanted[0].0 as usize].bundle].codes;
        let mut sieve = Self { codes, columns: Vec::new(), firsts: [0; BUNDLE], lasts: [u8::MAX; BUNDLE] };
        for (column, wanted) in wanted {
            let (lane, mut is_wanted) = (bins.seats[*column as usize].lane, [false; 256]);
            is_wanted[..wanted.len()].copy_from_slice(wanted);
            let own = Vec::from_iter((0..=u8::MAX).filter(|&bin| is_wanted[usize::from(bin)]));
            let runs = own
                .iter()
                .zip(own.iter().cycle().skip(1))
                .map(|(bin, next)| (next.wrapping_sub(bin + 1), bin + 1));
            let (length, first) = runs.max().expect("a bin is wanted");
            (sieve.firsts[lane], sieve.lasts[lane]) = (first, length - 1);
            sieve.columns.push((*column, lane, is_wanted));
        }
        sieve
    }

    /// Each column, with the positions of its wanted rows among `ids`.
    pub fn positions(&self, ids: &[u32]) -> impl Iterator<Item = (u32, Vec<u32>)> {
        let is_caught = |codes: &[u8; BUNDLE]| {
            let excess =
                |lane: usize| codes[lane].wrapping_sub(self.firsts[lane]).saturating_sub(self.lasts[lane]);
            u64::from_ne_bytes(std::array::from_fn(excess)) != 0
        };
        let mut caught = Vec::with_capacity(ids.len() + 1);
        let rows = fetch_ahead(self.codes, ids).enumerate();
        deal_to_one(rows.map(|(position, codes)| ((position as u32, *codes), is_caught(codes))), &mut caught);
        self.columns.iter().map(move |(column, lane, is_wanted)| {
            let mut positions = Vec::with_capacity(caught.len() + 1);
            let judged = caught
                .iter()
                .map(|(position, codes)| (*position, is_wanted[usize::from(codes[lane % BUNDLE])]));
            deal_to_one(judged, &mut positions);
            (*column, positions)
        })
    }
}
