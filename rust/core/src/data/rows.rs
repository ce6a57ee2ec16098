//! The rows at a node: pairs of a row number and the fraction of that row which arrived.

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
        let (any, sum) =
            places.iter().fold((0, 0u32), |(any, sum), &place| (any | place, sum.wrapping_add(place)));
        if any > 1 {
            for (at, (&id, &place)) in self.ids.iter().zip(places).enumerate() {
                let heap = &mut heaps[place as usize];
                heap.ids.push(id);
                heap.fractions.extend(self.fractions.get(at));
            }
            return;
        }
        [heaps[0].ids, heaps[1].ids] = deal_in_two(self.ids, places, sum as usize);
        if !self.fractions.is_empty() {
            [heaps[0].fractions, heaps[1].fractions] = deal_in_two(self.fractions, places, sum as usize);
        }
    }
}

/// Writes each item to both sides and advances one, since a branch on the side could not be predicted.
#[inline]
fn deal_in_two<T: Copy + Default>(items: &[T], sides: &[u32], on_right: usize) -> [Vec<T>; 2] {
    let mut left = vec![T::default(); items.len() - on_right + 1];
    let mut right = vec![T::default(); on_right + 1];
    let mut to_right = 0;
    for (at, (&item, &side)) in items.iter().zip(sides).enumerate() {
        left[at - to_right] = item;
        right[to_right] = item;
        to_right += side as usize;
    }
    left.pop();
    right.pop();
    [left, right]
}
