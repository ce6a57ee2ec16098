//! `max_features`: draws a node's columns without replacement, at a cost per column drawn.

use crate::random::Random;

#[derive(Debug, Default)]
pub struct Draw {
    /// All the columns: first those drawn, and in order once the swaps are undone.
    deck: Vec<u32>,
    swaps: Vec<usize>,
    hand: Vec<u32>,
}

impl Draw {
    /// Returns every column to the deck.
    pub fn reset(&mut self, columns: &[u32]) {
        if self.deck.is_empty() {
            self.deck.extend_from_slice(columns);
        }
        while let Some(other) = self.swaps.pop() {
            self.deck.swap(self.swaps.len(), other);
        }
    }

    /// Up to `count` more columns, rising; `None` once the deck is used up.
    pub fn deal(&mut self, count: usize, random: &mut Random) -> Option<&[u32]> {
        self.hand.clear();
        for next in (self.swaps.len()..self.deck.len()).take(count) {
            let other = next + random.below(self.deck.len() - next);
            self.deck.swap(next, other);
            self.swaps.push(other);
            self.hand.push(self.deck[next]);
        }
        self.hand.sort_unstable();
        (!self.hand.is_empty()).then_some(&self.hand)
    }
}
