//! The steps that some processors do faster, and how any processor does them.

use crate::varint;

/// Each method needs the instructions that its implementation uses.
pub(crate) trait Processor {
    /// Compiles `work`, which must be inlined, with this build's instructions.
    unsafe fn run<T>(work: impl FnOnce() -> T) -> T;

    /// Drops the continuation bits of an integer.
    unsafe fn compact(word: u64) -> u64;

    /// The top bit of each of the 64 bytes at `start`.
    unsafe fn top_bits(start: *const u8) -> u64;

    /// Whether `length` bytes are ASCII. They are at most 64, and that many can be read.
    unsafe fn is_short_ascii(start: *const u8, length: usize) -> bool;

    /// A bit for each length that is not zero.
    unsafe fn nonzero(lengths: &[u32; 8]) -> u8;

    /// Writes where each of these values ends, if the first one starts at `start`.
    unsafe fn write_ends(lengths: &[u32], start: u32, ends: *mut u32);
}

pub(crate) struct Portable;

impl Processor for Portable {
    #[inline(never)]
    unsafe fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    unsafe fn compact(word: u64) -> u64 {
        varint::compact(word)
    }

    #[inline(always)]
    unsafe fn top_bits(start: *const u8) -> u64 {
        // SAFETY: the caller's promise is the same.
        let words = unsafe { start.cast::<[[u8; 8]; 8]>().read() };
        u64::from_le_bytes(words.map(|eight| low_bits((u64::from_le_bytes(eight) & varint::STOP_BITS) >> 7)))
    }

    #[inline(always)]
    unsafe fn is_short_ascii(start: *const u8, length: usize) -> bool {
        // SAFETY: the caller's promise is the same.
        unsafe { std::slice::from_raw_parts(start, length) }.is_ascii()
    }

    #[inline(always)]
    unsafe fn nonzero(lengths: &[u32; 8]) -> u8 {
        low_bits(u64::from_le_bytes(lengths.map(|length| u8::from(length != 0))))
    }

    #[inline(always)]
    unsafe fn write_ends(lengths: &[u32], mut start: u32, ends: *mut u32) {
        for (row, length) in lengths.iter().enumerate() {
            start = start.wrapping_add(*length);
            // SAFETY: the caller has room for an end per length.
            unsafe { ends.add(row).write(start) };
        }
    }
}

/// Makes a bit of each of eight bytes, which are 0 or 1. The product gathers them in its top byte.
#[inline(always)]
pub(crate) fn low_bits(bytes: u64) -> u8 {
    (bytes.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}
