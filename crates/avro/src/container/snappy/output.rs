//! The stretch of memory that one block is decompressed into.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use crate::lanes::move_fixed;

/// What one fixed move copies.
pub(super) const MOVE: usize = 32;

/// `start <= at <= end`, and the bytes from `start` to `at` are the block's. Those after `at` may be anything.
pub(super) struct Output<'a> {
    start: *mut u8,
    pub(super) at: *mut u8,
    end: *mut u8,
    room: PhantomData<&'a mut [MaybeUninit<u8>]>,
}

impl<'a> Output<'a> {
    pub(super) fn new(room: &'a mut [MaybeUninit<u8>]) -> Self {
        let range = room.as_mut_ptr_range();
        Self { start: range.start.cast(), at: range.start.cast(), end: range.end.cast(), room: PhantomData }
    }

    #[inline(always)]
    pub(super) fn free(&self) -> usize {
        self.end.addr() - self.at.addr()
    }

    #[inline(always)]
    fn written(&self) -> usize {
        self.at.addr() - self.start.addr()
    }

    /// The place `distance` before `place`, if it is not before the start.
    #[inline(always)]
    pub(super) fn before(&self, place: *mut u8, distance: usize) -> Option<*const u8> {
        // Signed, so that one comparison also covers a place before address zero.
        let is_inside = place.addr() as i64 - distance as i64 >= self.start.addr() as i64;
        is_inside.then_some(place.wrapping_sub(distance))
    }

    #[inline(always)]
    pub(super) fn put(&mut self, bytes: &[u8]) -> Option<()> {
        // SAFETY: there is room, and the room is borrowed exclusively, so `bytes` is elsewhere.
        (bytes.len() <= self.free()).then(|| unsafe {
            self.at.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            self.at = self.at.add(bytes.len());
        })
    }

    /// Appends `length` bytes, each equal to the one `distance` before it.
    #[inline(always)]
    pub(super) fn repeat(&mut self, distance: usize, length: usize) -> Option<()> {
        if distance == 0 || distance > self.written() || length > self.free() {
            return None;
        }
        // SAFETY: the checks above, and the one for the excess of a fixed move.
        unsafe {
            if self.free() - length < MOVE {
                (0..length).for_each(|index| self.at.add(index).write(self.at.sub(distance).add(index).read()));
            } else {
                repeat(self.at, distance, length);
            }
            self.at = self.at.add(length);
        }
        Some(())
    }
}

/// Writes `length` bytes, each equal to the one `distance` before it. That is not zero, and as many bytes are written
/// before `to`. There is room for `MOVE` more than `length`.
#[inline(always)]
pub(super) unsafe fn repeat(mut to: *mut u8, mut distance: usize, length: usize) {
    // SAFETY: each move starts before `end`, and makes as many bytes right as `to` then advances.
    unsafe {
        let end = to.add(length);
        if distance == 1 {
            let run = [to.sub(1).read(); MOVE];
            while to < end {
                to.cast::<[u8; MOVE]>().write(run);
                to = to.add(MOVE);
            }
        }
        while to < end {
            move_fixed::<MOVE>(to.sub(distance), to);
            // A pattern that is shorter than a move doubles each time.
            (to, distance) = if distance < MOVE { (to.add(distance), 2 * distance) } else { (to.add(MOVE), distance) };
        }
    }
}
