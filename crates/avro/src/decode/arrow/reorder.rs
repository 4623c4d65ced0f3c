//! Puts the items of lists into the order of their rows, when the rows were not decoded in that order.

use std::mem::MaybeUninit;

use super::columns::{Columns, Fill};
use crate::decode::Refusal;
use crate::decode::frames::Frames;
use crate::lanes::LANES;

/// This many places are written for any list, so that its length seldom decides a branch.
const BURST: usize = 8;

#[derive(Default)]
pub(super) struct Reorder {
    /// By scope: where each new row belongs, in the order of decoding, which is one lane after another.
    places: Vec<Vec<u32>>,
    /// For each list of a column: the place of its first item.
    firsts: Vec<u32>,
}

impl Reorder {
    /// What [`Columns::gather`] does.
    ///
    /// # Safety
    /// The kernel has decoded the shares of `frames` one after another, with all lanes.
    pub(super) unsafe fn gather(&mut self, columns: &mut Columns, frames: &Frames) -> Result<(), Refusal> {
        let program = columns.program.clone();
        self.places.resize(program.layout.scopes, Vec::new());
        self.places[0].clear();
        for (lane, share) in (0..LANES).flat_map(|lane| frames.shares().map(move |share| (lane, share))) {
            self.places[0].extend(share.of_lane(lane, LANES).iter().map(|frame| frame.row as u32));
        }
        columns.count_new_rows(0)?;
        for (scope, &lengths) in (1..).zip(&program.layout.list_lengths) {
            let Fill { kept, used } = columns.count_new_rows(scope)?;
            if program.scopes[scope].slots.is_empty() {
                continue;
            }
            let parent = program.layout.slots[lengths as usize].scope as usize;
            let lists = columns.scopes[parent];
            // SAFETY: the parent's scope comes earlier, so all of its rows are in place.
            let lengths = unsafe { &columns.buffers[lengths as usize].values(lists.used)[lists.kept..] };
            self.place_items(parent, scope, lengths, used - kept);
            for &id in &program.scopes[scope].slots {
                let (id, kind) = (id as usize, program.layout.slots[id as usize].kind);
                // Spans last for one append, and have no other use for their buffer.
                let (before, width) = (if kind.is_of_span() { 0 } else { kept }, kind.width());
                let to = columns.buffers[id].reserve((before + used - kept) * width)?.wrapping_add(before * width);
                let (from, mut places) = (columns.row_zeros[id].replace(to), &self.places[scope][..]);
                for rows in columns.new_rows[scope].in_order() {
                    let (own, rest) = places.split_at(rows.len());
                    // SAFETY: these rows are staged, and the places are the reserved rows, each once.
                    unsafe { scatter(width, from.add(rows.start * width), own, to) };
                    places = rest;
                }
            }
            columns.new_rows[scope].join();
        }
        Ok(())
    }

    fn place_items(&mut self, parent: usize, scope: usize, lengths: &[u32], items: usize) {
        let (mut places, mut total) = (std::mem::take(&mut self.places[scope]), 0);
        self.firsts.clear();
        self.firsts.extend(lengths.iter().map(|&length| {
            total += length as usize;
            (total - length as usize) as u32
        }));
        assert!(total == items);
        places.resize(items + BURST, 0);
        let mut placed = 0;
        for &list in &self.places[parent] {
            let (first, length) = (self.firsts[list as usize], lengths[list as usize] as usize);
            let burst: [u32; BURST] = std::array::from_fn(|index| first + index as u32);
            places[placed..placed + BURST].copy_from_slice(&burst);
            if length > BURST {
                places[placed..placed + length].iter_mut().zip(first..).for_each(|(place, row)| *place = row);
            }
            placed += length;
        }
        assert!(placed == items);
        places.truncate(items);
        self.places[scope] = places;
    }
}

/// Moves consecutive values, which need not be initialised, to their places.
unsafe fn scatter(width: usize, from: *const u8, places: &[u32], to: *mut u8) {
    unsafe fn each<T>(from: *const MaybeUninit<T>, places: &[u32], to: *mut MaybeUninit<T>) {
        for (index, &place) in places.iter().enumerate() {
            // SAFETY: the caller's promise is the same, and buffers are aligned for any value.
            unsafe { to.add(place as usize).write(from.add(index).read()) };
        }
    }
    // SAFETY: the caller's promise is the same.
    unsafe {
        match width {
            1 => each::<u8>(from.cast(), places, to.cast()),
            4 => each::<u32>(from.cast(), places, to.cast()),
            8 => each::<u64>(from.cast(), places, to.cast()),
            _ => unreachable!("the kernel writes no values of {width} bytes"),
        }
    }
}
