//! The rows at a node: pairs of a row number and the fraction of that row which arrived.

use super::{count_on_right, deal_to_one, part};

/// Some rows of a table.
#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub ids: Vec<u32>,
    /// Empty while every row is whole.
    pub fractions: Vec<f64>,
}

/// A borrowed run of [`Rows`].
#[derive(Debug, Clone, Copy)]
pub struct RowSpan<'a> {
    pub ids: &'a [u32],
    pub fractions: &'a [f64],
}

impl Rows {
    pub fn whole(ids: Vec<u32>) -> Self {
        Self { ids, fractions: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn span(&self) -> RowSpan<'_> {
        RowSpan { ids: &self.ids, fractions: &self.fractions }
    }

    /// Runs for threads to share. Their lengths depend on the rows alone, and so does any sum over them.
    pub fn chunks(&self) -> impl Iterator<Item = RowSpan<'_>> {
        let count = (self.len() >> 15).next_power_of_two().min(64);
        let size = self.len().div_ceil(count).max(1);
        self.ids.chunks(size).enumerate().map(move |(index, ids)| RowSpan {
            ids,
            fractions: self.fractions.get(index * size..index * size + ids.len()).unwrap_or_default(),
        })
    }

    /// Adds `share` of each of some other rows.
    pub fn extend(&mut self, other: RowSpan<'_>, share: f64) {
        if share != 1.0 || !other.fractions.is_empty() || !self.fractions.is_empty() {
            self.fractions.resize(self.len(), 1.0);
            self.fractions.extend((0..other.ids.len()).map(|at| other.fraction(at) * share));
        }
        self.ids.extend_from_slice(other.ids);
    }

    /// Puts the rows in rising order, as reading a sparse column needs.
    pub fn sort(&mut self) {
        let mut order: Vec<u32> = (0..self.len() as u32).collect();
        order.sort_by_key(|&at| self.ids[at as usize]);
        *self = self.span().pick(&order);
    }

    /// Deals its rows to the heaps named by their places, keeping their order. `heaps` start empty.
    #[inline]
    pub fn deal(mut self, places: &[u32], heaps: &mut [Self]) {
        let Some(on_right) = count_on_right(places).filter(|_| self.fractions.is_empty()) else {
            return self.span().deal(places, heaps);
        };
        let sizes = [places.len() - on_right as usize, on_right as usize];
        let smaller = usize::from(sizes[1] < sizes[0]);
        let mut leaving = Vec::with_capacity(sizes[smaller]);
        let (rows, mut places) = (0..self.len(), places.iter());
        let kept =
            part(&mut self.ids, (rows, 0), &mut leaving, |id| (id, places.next() == Some(&(smaller as u32))));
        self.ids.truncate(kept);
        (heaps[smaller].ids, heaps[1 - smaller].ids) = (leaving, self.ids);
    }

    /// The rows of all the parts, in order.
    pub fn concat(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 {
            return parts.swap_remove(0);
        }
        let mut all = Self::whole(Vec::with_capacity(parts.iter().map(Self::len).sum()));
        parts.into_iter().for_each(|part| all.extend(part.span(), 1.0));
        all
    }
}

impl RowSpan<'_> {
    #[inline]
    pub fn fraction(&self, at: usize) -> f64 {
        self.fractions.get(at).copied().unwrap_or(1.0)
    }

    /// The rows at these positions.
    pub fn pick(&self, positions: &[u32]) -> Rows {
        let fraction = |&at: &u32| self.fractions.get(at as usize).copied();
        Rows {
            ids: positions.iter().map(|&at| self.ids[at as usize]).collect(),
            fractions: positions.iter().map_while(fraction).collect(),
        }
    }

    /// Deals each row to the heap named by its place, keeping their order. `heaps` start empty.
    #[inline]
    pub fn deal(&self, places: &[u32], heaps: &mut [Rows]) {
        if heaps.len() <= 5 {
            heaps.iter_mut().zip(0..).for_each(|(heap, place)| *heap = self.with_place(places, place));
        } else {
            for (at, (&id, &place)) in self.ids.iter().zip(places).enumerate() {
                let heap = &mut heaps[place as usize];
                heap.ids.push(id);
                heap.fractions.extend(self.fractions.get(at));
            }
        }
    }

    fn with_place(&self, places: &[u32], wanted: u32) -> Rows {
        fn take<T: Copy>(items: &[T], marks: impl Iterator<Item = bool>, count: usize) -> Vec<T> {
            let mut taken = Vec::new();
            if count > 0 && !items.is_empty() {
                taken.reserve_exact(count + 1);
                deal_to_one(items.iter().copied().zip(marks), &mut taken);
            }
            taken
        }
        let marks = || places.iter().map(|&place| place == wanted);
        let count = marks().map(u32::from).sum::<u32>() as usize;
        Rows { ids: take(self.ids, marks(), count), fractions: take(self.fractions, marks(), count) }
    }
}
