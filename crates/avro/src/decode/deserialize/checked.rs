//! Reads Avro's primitive encodings from bytes that are known to be valid, so no read can fail.
//!
//! Integers are read by calls that answer in registers. What is left is small enough that the compiler inlines a
//! field's `Deserialize` into its struct's, and the position does not pass through memory from field to field.

use std::marker::PhantomData;

use crate::varint::{self, STOP_BITS};

/// A slice, held by its two ends so that a read changes only one word.
///
/// It usually reaches past the record, so that a short integer at the record's end is read as a word too.
#[derive(Clone, Copy)]
pub(super) struct Checked<'a> {
    at: *const u8,
    end: *const u8,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Checked<'a> {
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let range = bytes.as_ptr_range();
        Self { at: range.start, end: range.end, bytes: PhantomData }
    }

    #[inline(always)]
    fn rest(self) -> &'a [u8] {
        // SAFETY: `at` only ever moves to the start of a tail of this slice.
        unsafe { std::slice::from_raw_parts(self.at, self.end.offset_from_unsigned(self.at)) }
    }

    #[inline(always)]
    pub(super) fn long(&mut self) -> i64 {
        let value;
        (value, self.at) = self.long_and_tail();
        value
    }

    /// No branch depends on the length, which is often too irregular to predict.
    #[inline(never)]
    fn long_and_tail(self) -> (i64, *const u8) {
        if let Some(&eight) = self.rest().first_chunk() {
            let word = u64::from_le_bytes(eight);
            if let stops @ 1.. = !word & STOP_BITS {
                let value = varint::unzigzag(varint::compact(word & (stops ^ (stops - 1))));
                return (value, self.rest()[stops.trailing_zeros() as usize / 8 + 1..].as_ptr());
            }
        }
        self.any_long_and_tail()
    }

    #[cold]
    #[inline(never)]
    fn any_long_and_tail(self) -> (i64, *const u8) {
        let (value, length) = varint::read(self.rest()).unwrap_or_else(|_| not_valid());
        (value, self.rest()[length..].as_ptr())
    }

    /// Steps over the next byte if it is this one.
    #[inline(always)]
    pub(super) fn take_if(&mut self, byte: u8) -> bool {
        match self.rest() {
            [first, tail @ ..] if *first == byte => {
                self.at = tail.as_ptr();
                true
            }
            _ => false,
        }
    }

    /// A union's branch or an enum's symbol.
    #[inline(always)]
    pub(super) fn index(&mut self) -> usize {
        self.usually_small() as usize
    }

    #[inline(always)]
    fn usually_small(&mut self) -> i64 {
        if let [byte @ ..0x80, tail @ ..] = self.rest() {
            self.at = tail.as_ptr();
            return varint::unzigzag(u64::from(*byte));
        }
        self.long()
    }

    /// The number of items in the next stretch of an array or map; 0 ends it.
    #[inline(always)]
    pub(super) fn item_count(&mut self) -> u64 {
        let count = self.usually_small();
        if count < 0 {
            // The stretch's size in bytes, which nothing has checked.
            self.long();
        }
        count.unsigned_abs()
    }

    #[inline(always)]
    pub(super) fn take(&mut self, length: usize) -> &'a [u8] {
        let (bytes, tail) = self.rest().split_at_checked(length).unwrap_or_else(|| not_valid());
        self.at = tail.as_ptr();
        bytes
    }

    #[inline(always)]
    pub(super) fn array<const N: usize>(&mut self) -> [u8; N] {
        let (&bytes, tail) = self.rest().split_first_chunk().unwrap_or_else(|| not_valid());
        self.at = tail.as_ptr();
        bytes
    }

    #[inline(always)]
    pub(super) fn bytes(&mut self) -> &'a [u8] {
        let (tail, length) = self.tail_and_length();
        // SAFETY: at least that many bytes are left at `tail`.
        unsafe {
            self.at = tail.add(length);
            std::slice::from_raw_parts(tail, length)
        }
    }

    /// What follows a length, and that length, which it has been held against.
    #[inline(never)]
    fn tail_and_length(mut self) -> (*const u8, usize) {
        let length = match self.rest() {
            &[first, second, ..] if first & second < 0x80 => {
                let has_second = usize::from(first >> 7);
                self.take(1 + has_second);
                usize::from(first & 0x7f) >> 1 | usize::from(second) << 6 & has_second.wrapping_neg()
            }
            _ => self.long() as usize,
        };
        if length > self.rest().len() {
            not_valid();
        }
        (self.at, length)
    }

    /// # Safety
    /// The input is at a string or a map's key.
    #[inline(always)]
    pub(super) unsafe fn text(&mut self) -> &'a str {
        let bytes = self.bytes();
        debug_assert!(str::from_utf8(bytes).is_ok());
        // SAFETY: the strings of a valid record are UTF-8.
        unsafe { str::from_utf8_unchecked(bytes) }
    }
}

#[cold]
fn not_valid() -> ! {
    unreachable!("a record that was checked is not valid")
}
