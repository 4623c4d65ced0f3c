//! Avro's primitive encodings, and the buffer that they go to.

use crate::error::{Error, ErrorKind, Result};
use crate::varint::{self, STOP_BITS};

/// Java holds a block in one array, and that is what readers take by default.
const MAX_BYTES: usize = 1 << 30;
const SHORT: usize = 32;
/// The marks of all bytes before the one with this index.
const MORE_FOLLOW: [u64; 8] = {
    let (mut marks, mut last) = ([0; 8], 0);
    while last < 8 {
        marks[last] = STOP_BITS & ((1 << (8 * last)) - 1);
        last += 1;
    }
    marks
};

/// Records, back to back.
#[derive(Default)]
pub(crate) struct Encoded {
    pub(crate) data: Vec<u8>,
    /// The values among them that take no bytes. Readers limit how many a block has.
    pub(crate) empty_items: u64,
}

impl Encoded {
    /// One move of a fixed size is faster than one of the right size.
    #[inline(always)]
    fn put_first<const N: usize>(&mut self, count: usize, bytes: &[u8; N]) {
        let end = self.data.len() + count;
        self.data.extend_from_slice(bytes);
        self.data.truncate(end);
    }

    #[inline(always)]
    pub(super) fn long(&mut self, value: i64) {
        match long_in_word(value) {
            (word, length, 0) => self.put_first(length, &word),
            _ => varint::write(value, &mut self.data),
        }
    }

    /// A length, a count or an index, which is mostly small.
    #[inline(always)]
    pub(super) fn count(&mut self, count: usize) {
        if count < 64 { self.data.push(count as u8 * 2) } else { self.long(count as i64) }
    }

    /// The first `length` bytes of `onward`, after their length.
    #[inline(always)]
    pub(super) fn sized_start(&mut self, onward: &[u8], length: usize) -> Result<()> {
        self.count(length);
        self.start_of::<SHORT>(onward, length)
    }

    /// The first `length` bytes of `onward`, which are mostly no more than `N`.
    #[inline(always)]
    pub(super) fn start_of<const N: usize>(&mut self, onward: &[u8], length: usize) -> Result<()> {
        match onward.first_chunk::<N>() {
            Some(short) if length <= N => self.put_first(length, short),
            _ => self.raw(&onward[..length])?,
        }
        Ok(())
    }

    pub(super) fn sized(&mut self, bytes: &[u8]) -> Result<()> {
        self.sized_start(bytes, bytes.len())
    }

    #[inline]
    pub(crate) fn raw(&mut self, bytes: &[u8]) -> Result<()> {
        self.reserve(bytes.len())?;
        self.data.extend_from_slice(bytes);
        Ok(())
    }

    /// Views and dictionaries can unfold into any size, so this must come before all that may be long.
    #[inline]
    pub(super) fn reserve(&mut self, bytes: usize) -> Result<()> {
        if self.data.len().saturating_add(bytes) > MAX_BYTES {
            return Err(Error::new(ErrorKind::Unrepresentable, "the record takes its block past 1 GiB"));
        }
        self.data.try_reserve(bytes).map_err(|_| Error::new(ErrorKind::Limit, "the system is out of memory"))
    }
}

/// The first eight bytes of a long's encoding, how many of them it has, and the bits that are left for later bytes.
/// If there are any, only the eighth byte lacks its mark that more follow.
#[inline(always)]
pub(super) fn long_in_word(value: i64) -> ([u8; 8], usize, u8) {
    let bits = ((value << 1) ^ (value >> 63)) as u64;
    let halves = (bits & 0x0fff_ffff) | ((bits & 0x00ff_ffff_f000_0000) << 4);
    let fours = (halves & 0x0000_3fff_0000_3fff) | ((halves & 0x0fff_c000_0fff_c000) << 2);
    let spread = (fours & 0x007f_007f_007f_007f) | ((fours & 0x3f80_3f80_3f80_3f80) << 1);
    let last = (spread | 1 | (bits & 0xff00_0000_0000_0000)).ilog2() / 8;
    ((spread | MORE_FOLLOW[last as usize & 7]).to_le_bytes(), last as usize + 1, (bits >> 56) as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_of_every_length_are_written_as_the_plain_loop_writes_them() {
        for value in (0..64).flat_map(|shift| [-2, -1, 0, 1].map(|near| (1i64 << shift).wrapping_add(near))) {
            for value in [value, value.wrapping_neg()] {
                let (mut fast, mut plain) = (Encoded::default(), Vec::new());
                fast.long(value);
                varint::write(value, &mut plain);
                assert_eq!(fast.data, plain, "{value}");
            }
        }
    }
}
