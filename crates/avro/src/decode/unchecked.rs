//! The kernels' reads of one value, with no bounds check.
//!
//! Every function here needs 20 readable bytes at the position it is given, and a `present` of 0 or 1.

use std::cell::Cell;

use crate::lanes::unlikely;
use crate::processor::{Portable, Processor};
use crate::varint::{self, STOP_BITS, unzigzag};

/// The most that is read from a value's start when it is copied or checked in one fixed move.
pub(super) const OVERREAD: usize = 64;
/// The most that one operation moves its read pointer with no check: a union's tag and an integer.
pub(super) const UNCHECKED_BYTES: usize = 2 * varint::MAX_BYTES;
/// The longest value whose length takes one byte. The Arrow kernel steps over that much more with no check.
pub(super) const MAX_SHORT: usize = 63;
/// The largest value of a fixed size that is stepped over with no check.
pub(super) const MAX_SMALL: usize = size_of::<f64>();
const _: () = assert!(varint::MAX_BYTES + MAX_SMALL <= UNCHECKED_BYTES && UNCHECKED_BYTES <= OVERREAD);
/// In an enum's table: the reader has no such symbol.
pub(super) const NO_SYMBOL: u32 = u32::MAX;

/// The input is not valid, or the batch cannot grow.
pub(super) struct Stop;

/// What a column's lengths have been so far. It decides speed only.
#[derive(Clone, Copy)]
pub(super) enum LengthHint {
    OneByte,
    Longer,
}

/// One for a value and zero for null, after stepping over the tag if there is one.
#[inline(always)]
pub(super) unsafe fn presence<const OPTIONAL: bool>(at: &mut *const u8, null_tag: u8) -> Result<u64, Stop> {
    if !OPTIONAL {
        return Ok(1);
    }
    // SAFETY: by the module's rule.
    unsafe {
        let mut present = (u64::from(at.read()) ^ u64::from(null_tag)).rotate_right(1);
        if present > 1 {
            unlikely();
            (present, *at) = padded_tag(*at, null_tag).ok_or(Stop)?;
        }
        *at = at.add(1);
        Ok(present)
    }
}

/// A tag written with more bytes than it needs, and where the last of them is.
#[cold]
#[inline(never)]
unsafe fn padded_tag(mut at: *const u8, null_tag: u8) -> Option<(u64, *const u8)> {
    // SAFETY: by the module's rule; the integer has at least one byte.
    unsafe {
        let present = (zigzag::<Portable>(&mut at, 1).ok()? ^ u64::from(null_tag)).rotate_right(1);
        (present <= 1).then_some((present, at.sub(1)))
    }
}

/// An integer, still in zigzag form. With a `present` of zero it is 0 and nothing is consumed.
#[inline(always)]
pub(super) unsafe fn zigzag<P: Processor>(at: &mut *const u8, present: u64) -> Result<u64, Stop> {
    // SAFETY: by the module's rule.
    unsafe {
        let word = u64::from_le(at.cast::<u64>().read_unaligned()) & present.wrapping_neg();
        let stops = !word & STOP_BITS;
        if stops == 0 {
            unlikely();
            let (ninth, tenth) = (u64::from(at.add(8).read()), u64::from(at.add(9).read()));
            let has_tenth = ninth >> 7;
            let top = tenth & has_tenth.wrapping_neg();
            *at = at.add(9 + has_tenth as usize);
            return if top > 1 { Err(Stop) } else { Ok(P::compact(word) | (ninth & 0x7f) << 56 | top << 63) };
        }
        *at = at.add((u64::from(stops.trailing_zeros() / 8) + present) as usize);
        Ok(P::compact(word & (stops ^ (stops - 1))))
    }
}

/// [`zigzag`] for an integer that nearly always takes one byte. With a branch for that, the next read need not wait.
#[inline(always)]
pub(super) unsafe fn small_zigzag<P: Processor>(at: &mut *const u8) -> Result<u64, Stop> {
    // SAFETY: by the module's rule.
    unsafe {
        let first = u64::from(at.read());
        if first >= 0x80 {
            unlikely();
            return zigzag::<P>(at, 1);
        }
        *at = at.add(1);
        Ok(first)
    }
}

/// Steps over a length and that many bytes, and returns their start and length. They end at or before `end`.
#[inline(always)]
pub(super) unsafe fn with_length<P: Processor>(
    at: &mut *const u8,
    end: *const u8,
    present: u64,
) -> Result<(*const u8, u64), Stop> {
    // SAFETY: by the module's rule.
    let bits = unsafe {
        let pair = u64::from(u16::from_le(at.cast::<u16>().read_unaligned())) & present.wrapping_neg();
        if pair & 0x8080 == 0x8080 {
            unlikely();
            // With the cap, a length stays below 2^63 + 2^61, and adding it to an address cannot wrap.
            zigzag::<P>(at, present)?.min(1 << 62)
        } else {
            let has_second = pair >> 7 & 1;
            *at = at.add((present + has_second) as usize);
            (pair & 0x7f) | (pair >> 8 << 7 & has_second.wrapping_neg())
        }
    };
    // A negative length has its low bit set, so it turns into one that no block has.
    take(at, end, bits.rotate_right(1))
}

/// [`with_length`], and quicker while lengths take one byte. Where they vary, its branch would be mispredicted.
/// So a longer one changes `hint`. A value of up to `MAX_SHORT` bytes is not held against `end`.
#[inline(always)]
pub(super) unsafe fn with_short_length<P: Processor>(
    at: &mut *const u8,
    end: *const u8,
    present: u64,
    hint: &Cell<LengthHint>,
) -> Result<(*const u8, u64), Stop> {
    // SAFETY: by the module's rule, and the padding covers a short value.
    unsafe {
        let first = u64::from(at.read()) & present.wrapping_neg();
        if first & 0x81 != 0 {
            unlikely();
            hint.set(LengthHint::Longer);
            return with_length::<P>(at, end, present);
        }
        let start = at.add(present as usize);
        *at = start.add(first as usize / 2);
        Ok((start, first / 2))
    }
}

/// Steps over `length` bytes, which end at or before `end`.
#[inline(always)]
pub(super) fn take(at: &mut *const u8, end: *const u8, length: u64) -> Result<(*const u8, u64), Stop> {
    let start = *at;
    if (start.addr() as u64).wrapping_add(length) > end.addr() as u64 {
        unlikely();
        return Err(Stop);
    }
    *at = start.wrapping_add(length as usize);
    Ok((start, length))
}

#[inline(always)]
pub(super) unsafe fn little_endian<const BYTES: u64>(at: &mut *const u8, present: u64) -> u64 {
    const { assert!(BYTES <= 8) };
    // SAFETY: the padding covers eight bytes.
    unsafe {
        let bits = u64::from_le(at.cast::<u64>().read_unaligned()).wrapping_mul(present);
        *at = at.add((BYTES * present) as usize);
        bits
    }
}

#[inline(always)]
pub(super) unsafe fn boolean(at: &mut *const u8, present: u64) -> Result<u8, Stop> {
    // SAFETY: the caller's promise is the same.
    let byte = unsafe { little_endian::<1>(at, present) } as u8;
    if byte > 1 { Err(Stop) } else { Ok(byte) }
}

#[inline(always)]
pub(super) unsafe fn int<P: Processor>(at: &mut *const u8, present: u64) -> Result<i32, Stop> {
    // SAFETY: the caller's promise is the same.
    narrow(unsafe { zigzag::<P>(at, present)? })
}

/// An `int` from its zigzag form.
#[inline(always)]
pub(super) fn narrow(bits: u64) -> Result<i32, Stop> {
    if bits >> 32 != 0 { Err(Stop) } else { Ok(unzigzag(bits) as i32) }
}

/// Steps over `count` integers, and gives each to `take` with its index. `OVERREAD` bytes past `end` can be read, and
/// those that one integer needs.
///
/// Their ends are found 64 bytes at a time, so that no integer waits for the one before it.
#[inline(always)]
pub(super) unsafe fn each_integer<P: Processor>(
    at: &mut *const u8,
    end: *const u8,
    count: usize,
    mut take: impl FnMut(usize, u64) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut index = 0;
    while index < count && *at <= end {
        // SAFETY: the 64 bytes start inside the input, and each integer starts within them.
        unsafe {
            let (first, mut last_bytes) = (*at, !P::top_bits(*at));
            if last_bytes == 0 {
                return Err(Stop);
            }
            let found = count.min(index + last_bytes.count_ones() as usize);
            for index in index..found {
                take(index, zigzag::<P>(&mut { *at }, 1)?)?;
                *at = first.add(last_bytes.trailing_zeros() as usize + 1);
                last_bytes &= last_bytes - 1;
            }
            index = found;
        }
    }
    if *at <= end { Ok(()) } else { Err(Stop) }
}

#[inline(always)]
pub(super) unsafe fn symbol<P: Processor>(at: &mut *const u8, table: &[u32], present: u64) -> Result<u32, Stop> {
    // SAFETY: the caller's promise is the same.
    let index = unsafe { zigzag::<P>(at, present)? }.rotate_right(1);
    let key = usize::try_from(index).ok().and_then(|index| table.get(index)).unwrap_or(&NO_SYMBOL) * present as u32;
    if key == NO_SYMBOL { Err(Stop) } else { Ok(key) }
}
