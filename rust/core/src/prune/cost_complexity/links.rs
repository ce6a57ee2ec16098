//! Heaps of links that merge in amortised O(log n): skew heaps, strongest link first, sharing one array.

/// A connected set of splits that are cut together.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Link {
    /// The cost that they save.
    pub saving: f64,
    /// The leaves that they add.
    pub leaves: f64,
}

impl Link {
    /// The price of a leaf from which they no longer pay.
    pub fn strength(self) -> f64 {
        self.saving / self.leaves
    }
}

/// A heap, named by its top entry.
pub(super) type Heap = Option<u32>;

struct Entry {
    link: Link,
    strength: f64,
    below: [Heap; 2],
}

#[derive(Default)]
pub(super) struct Links {
    entries: Vec<Entry>,
}

impl Links {
    /// Puts a link on top of a heap that holds none stronger.
    pub fn put_on(&mut self, heap: Heap, link: Link) -> Heap {
        self.entries.push(Entry { link, strength: link.strength(), below: [heap, None] });
        Some(self.entries.len() as u32 - 1)
    }

    /// Takes a heap's strongest link, if it is stronger than `strength`.
    pub fn take_above(&mut self, heap: &mut Heap, strength: f64) -> Option<Link> {
        let top = Some(&self.entries[(*heap)? as usize]).filter(|top| top.strength > strength)?;
        let (link, [left, right]) = (top.link, top.below);
        *heap = self.merge(left, right);
        Some(link)
    }

    /// Joins two heaps along their right edges, swapping sides all the way to keep those edges short.
    pub fn merge(&mut self, mut one: Heap, mut other: Heap) -> Heap {
        let (mut merged, mut last) = (None, None::<u32>);
        loop {
            let strength = |at: u32| self.entries[at as usize].strength;
            let (next, rest) = match (one, other) {
                (Some(a), Some(b)) if strength(a) < strength(b) => (other, one),
                (Some(_), _) => (one, other),
                (None, _) => (other, None),
            };
            *last.map_or(&mut merged, |last| &mut self.entries[last as usize].below[0]) = next;
            let (Some(top), Some(_)) = (next, rest) else { return merged };
            let below = &mut self.entries[top as usize].below;
            (one, other, last) = (below[1], rest, next);
            below[1] = below[0];
        }
    }
}
