//! Reads Avro's primitive encodings from bytes that are known to be valid, so no read can fail.

use crate::varint::{self, STOP_BITS};

/// It usually reaches past the record, so that a short integer at the record's end is read as a word too.
#[derive(Clone, Copy)]
pub(super) struct Checked<'a>(&'a [u8]);

impl<'a> Checked<'a> {
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// No branch depends on the length, which is often too irregular to predict.
    #[inline(always)]
    pub(super) fn long(&mut self) -> i64 {
        if let Some(&eight) = self.0.first_chunk() {
            let word = u64::from_le_bytes(eight);
            if let stops @ 1.. = !word & STOP_BITS {
                self.0 = &self.0[stops.trailing_zeros() as usize / 8 + 1..];
                return varint::unzigzag(varint::compact(word & (stops ^ (stops - 1))));
            }
        }
        self.any_long()
    }

    #[inline(always)]
    fn any_long(&mut self) -> i64 {
        let (value, length) = rare_long(self.0);
        self.take(length);
        value
    }

    /// A union's branch or an enum's symbol.
    #[inline(always)]
    pub(super) fn index(&mut self) -> usize {
        if let [byte @ ..0x80, rest @ ..] = self.0 {
            self.0 = rest;
            return usize::from(byte >> 1);
        }
        self.any_long() as usize
    }

    /// A length or a count, still in zigzag form.
    #[inline(always)]
    fn short(&mut self) -> Option<usize> {
        let pair = usize::from(u16::from_le_bytes(*self.0.first_chunk()?));
        if pair & 0x8080 == 0x8080 {
            return None;
        }
        let has_second = pair >> 7 & 1;
        self.0 = &self.0[1 + has_second..];
        Some((pair & 0x7f) | (pair >> 8 << 7 & has_second.wrapping_neg()))
    }

    /// The number of items in the next stretch of an array or map; 0 ends it.
    #[inline(always)]
    pub(super) fn item_count(&mut self) -> u64 {
        let count = self.short().map_or_else(|| self.any_long(), |bits| varint::unzigzag(bits as u64));
        if count < 0 {
            // The stretch's size in bytes, which nothing has checked.
            self.any_long();
        }
        count.unsigned_abs()
    }

    #[inline(always)]
    pub(super) fn take(&mut self, length: usize) -> &'a [u8] {
        self.0.split_off(..length).unwrap_or_else(|| not_valid())
    }

    #[inline(always)]
    pub(super) fn array<const N: usize>(&mut self) -> [u8; N] {
        let (&bytes, rest) = self.0.split_first_chunk().unwrap_or_else(|| not_valid());
        self.0 = rest;
        bytes
    }

    #[inline(always)]
    pub(super) fn bytes(&mut self) -> &'a [u8] {
        let length = match self.short() {
            Some(bits) => bits >> 1,
            None => self.any_long() as usize,
        };
        self.take(length)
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
fn rare_long(bytes: &[u8]) -> (i64, usize) {
    varint::read(bytes).unwrap_or_else(|_| not_valid())
}

#[cold]
fn not_valid() -> ! {
    unreachable!("a record that was checked is not valid")
}
