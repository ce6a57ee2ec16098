//! The rows at a node: pairs of a row number and the fraction of that row which arrived.

use std::hint::select_unpredictable;
use std::ops::Range;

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
        let (any, on_right) =
            places.iter().fold((0, 0u32), |(any, sum), &place| (any | place, sum.wrapping_add(place)));
        if any > 1 || !self.fractions.is_empty() {
            return self.span().deal(places, heaps);
        }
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

/// Passes a range of `items` through `judge`, and without a branch either adds each to `leaving`, which has room
/// for them, or moves it down to follow the first `kept`. Returns how many are kept now.
#[inline(always)]
pub fn part<T: Copy>(
    items: &mut [T],
    (range, kept): (Range<usize>, usize),
    leaving: &mut Vec<T>,
    mut judge: impl FnMut(T) -> (T, bool),
) -> usize {
    assert!(kept <= range.start && range.end <= items.len());
    let (items, room) = (items.as_mut_ptr(), leaving.spare_capacity_mut().as_mut_ptr_range());
    // SAFETY: `stay` never passes the item being read, and `leave` is checked against the end of its room
    // before it is written to. Each advances only past a slot that it has just filled.
    unsafe {
        let (mut stay, mut leave, end) = (items.add(kept), room.start.cast::<T>(), room.end.cast::<T>());
        for at in range {
            let (item, leaves) = judge(items.add(at).read());
            let (slot, next) =
                (select_unpredictable(leaves, leave, stay), leave.wrapping_add(usize::from(leaves)));
            assert!(next <= end);
            slot.write(item);
            (stay, leave) = (stay.add(usize::from(!leaves)), next);
        }
        leaving.set_len(leaving.len() + leave.offset_from_unsigned(room.start.cast()));
        stay.offset_from_unsigned(items)
    }
}

/// Writes each item to both sides and advances one, since a branch on the side could not be predicted.
/// Each side has room for one more than it will get.
#[inline(always)]
pub fn deal_in_two<T: Copy>(items: impl Iterator<Item = (T, bool)>, [left, right]: [&mut Vec<T>; 2]) {
    let (left_room, right_room) = (left.spare_capacity_mut(), right.spare_capacity_mut());
    let (mut to_left, mut to_right) = (0, 0);
    for (item, goes_right) in items {
        left_room[to_left].write(item);
        right_room[to_right].write(item);
        to_left += usize::from(!goes_right);
        to_right += usize::from(goes_right);
    }
    // SAFETY: each side's count advanced only past a slot that had just been written.
    unsafe {
        left.set_len(left.len() + to_left);
        right.set_len(right.len() + to_right);
    }
}

/// Adds the items that are marked, without a branch. `taken` has room for one more than it will get.
#[inline(always)]
pub fn deal_to_one<T: Copy>(items: impl Iterator<Item = (T, bool)>, taken: &mut Vec<T>) {
    let (room, mut count) = (taken.spare_capacity_mut(), 0);
    for (item, is_taken) in items {
        room[count].write(item);
        count += usize::from(is_taken);
    }
    // SAFETY: the count advanced only past a slot that had just been written.
    unsafe { taken.set_len(taken.len() + count) }
}
