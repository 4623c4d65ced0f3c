//! Values that the kernel left in the input, and the loops that copy them out.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

use crate::decode::program::arrow::layout::MAX_MOVE;
use crate::lanes::{PAGE_BYTES, move_fixed, prefetch};
use crate::processor::Processor;

/// From this length on, the system's copy is quicker than fixed moves.
const LONG_BYTES: usize = 4 * MAX_MOVE;
static ZEROS: [u8; MAX_MOVE] = [0; MAX_MOVE];

/// Consecutive rows of one column. A row with no value has a length of zero.
#[derive(Clone, Copy)]
pub(super) struct Spans<'a> {
    /// Written wherever the length is not zero. `MAX_MOVE` bytes can be read from anywhere in the value.
    starts: &'a [MaybeUninit<*const u8>],
    pub(super) lengths: &'a [u32],
    /// All of the lengths' bits together, which is less than twice the longest.
    length_bits: u32,
    pub(super) bytes: u64,
    /// The rows whose length is not zero.
    pub(super) filled: usize,
}

impl<'a> Spans<'a> {
    /// # Safety
    /// The kernel wrote these rows, and its input stays in place.
    #[inline(always)]
    pub(super) unsafe fn new(starts: &'a [MaybeUninit<*const u8>], lengths: &'a [u32]) -> Self {
        assert!(starts.len() == lengths.len() && u32::try_from(lengths.len()).is_ok());
        let (mut length_bits, mut bytes, mut empty) = (0, 0u32, 0u32);
        for &length in lengths {
            (length_bits, bytes, empty) =
                (length_bits | length, bytes.wrapping_add(length), empty + u32::from(length == 0));
        }
        let bytes = match length_bits.checked_mul(lengths.len() as u32) {
            Some(_) => bytes.into(),
            None => lengths.iter().copied().map(u64::from).sum(),
        };
        Self { starts, lengths, length_bits, bytes, filled: lengths.len() - empty as usize }
    }

    pub(super) fn get(&self, row: usize) -> &'a [u8] {
        match self.lengths[row] {
            0 => &[],
            // SAFETY: the kernel checked the value against its input.
            length => unsafe { std::slice::from_raw_parts(self.starts[row].assume_init(), length as usize) },
        }
    }

    /// Calls `visit` with the row, start and length of each value that has bytes, in order.
    #[inline(always)]
    pub(super) unsafe fn each_filled<P: Processor>(&self, mut visit: impl FnMut(usize, *const u8, usize)) {
        // SAFETY: each row is below the common length, and has a length that is not zero.
        unsafe {
            let mut row = 0;
            if self.filled == self.lengths.len() {
                for (row, (start, &length)) in self.starts.iter().zip(self.lengths).enumerate() {
                    visit(row, start.assume_init(), length as usize);
                }
                return;
            }
            // A branch for each row would be mispredicted.
            let (whole, rest) = self.lengths.as_chunks::<64>();
            let mut last = [0; 64];
            last[..rest.len()].copy_from_slice(rest);
            for lengths in whole.iter().chain([&last]) {
                let mut filled = 0;
                for (index, eight) in lengths.as_chunks().0.iter().enumerate() {
                    filled |= u64::from(P::nonzero(eight)) << (8 * index);
                }
                while filled != 0 {
                    let index = filled.trailing_zeros() as usize;
                    visit(row + index, self.starts.get_unchecked(row + index).assume_init(), lengths[index] as usize);
                    filled &= filled - 1;
                }
                row += 64;
            }
        }
    }

    /// Copies the values end to end. `out` has room for them and `MAX_MOVE` more.
    #[inline(always)]
    pub(super) unsafe fn copy<P: Processor>(&self, out: *mut u8) {
        // The move should cover nearly all values, so that the branch for the others is predicted.
        let usual = (self.bytes / self.filled.max(1) as u64).saturating_mul(3);
        // SAFETY: the caller's promise is the same.
        unsafe {
            match usual.min(self.length_bits.into()) {
                ..=16 => self.copy_by::<P, 16>(out),
                17..=32 => self.copy_by::<P, 32>(out),
                33..=64 => self.copy_by::<P, 64>(out),
                _ => self.copy_by::<P, MAX_MOVE>(out),
            }
        }
    }

    /// A value is copied by fixed moves, and the next value overwrites the excess.
    #[inline(always)]
    unsafe fn copy_by<P: Processor, const MOVE: usize>(&self, mut out: *mut u8) {
        const { assert!(MOVE <= MAX_MOVE) };
        // SAFETY: both sides have `MAX_MOVE` bytes from anywhere in a value.
        unsafe {
            self.each_filled::<P>(
                #[inline(always)]
                |_, start, length| {
                    if length <= MOVE {
                        move_fixed::<MOVE>(start, out);
                    } else if length < LONG_BYTES {
                        let mut done = 0;
                        while done < length {
                            move_fixed::<MAX_MOVE>(start.add(done), out.add(done));
                            done += MAX_MOVE;
                        }
                    } else {
                        // The processor's own prefetching stops at the end of each page.
                        prefetch(out.wrapping_add(PAGE_BYTES), length);
                        out.copy_from_nonoverlapping(start, length);
                    }
                    out = out.add(length);
                },
            );
        }
    }

    /// Copies `size` bytes for each row, or zeros if it has no such value. `out` has room for `MAX_MOVE` more.
    #[inline(always)]
    pub(super) unsafe fn copy_fixed(&self, size: usize, out: *mut u8) {
        const MOVE: usize = 32;
        let zeros = MaybeUninit::new(ZEROS.as_ptr());
        for (row, (&start, &length)) in self.starts.iter().zip(self.lengths).enumerate() {
            let is_present = length as usize == size && size > 0;
            // SAFETY: both sides have `MAX_MOVE` bytes from a value's start, and the next row overwrites the excess.
            unsafe {
                match out.add(row * size) {
                    value if size <= MOVE => {
                        move_fixed::<MOVE>(select_unpredictable(is_present, start, zeros).assume_init(), value);
                    }
                    value if is_present => value.copy_from_nonoverlapping(start.assume_init(), size),
                    value => value.write_bytes(0, size),
                }
            }
        }
    }
}
