//! Deals items two ways without a branch, since a row's side cannot be predicted.

use std::hint::select_unpredictable;
use std::ops::Range;

/// How many of the places are 1, if all the others are 0.
#[inline]
pub fn count_on_right(places: &[u32]) -> Option<u32> {
    let (any, sum) =
        places.iter().fold((0, 0u32), |(any, sum), &place| (any | place, sum.wrapping_add(place)));
    (any < 2).then_some(sum)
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

/// Writes each item to both sides and advances one.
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
