//! The kernels' reads of one value, with no bounds check.
//!
//! Every function here needs 20 readable bytes at the position it is given, and a `present` of 0 or 1.

use crate::varint::{self, STOP_BITS, unzigzag};

/// Blocks decoded side by side. They share each dispatch, and their loads do not wait for each other.
pub(crate) const LANES: usize = 4;
/// The most that is read from a value's start when it is copied or checked in one fixed move.
pub(super) const OVERREAD: usize = 64;
/// The most that one operation moves its read pointer with no check: a union's tag and an integer.
pub(super) const UNCHECKED_BYTES: usize = 2 * varint::MAX_BYTES;
/// The largest value of a fixed size that is stepped over with no check.
pub(super) const MAX_SMALL: usize = size_of::<f64>();
const _: () = assert!(varint::MAX_BYTES + MAX_SMALL <= UNCHECKED_BYTES && UNCHECKED_BYTES <= OVERREAD);
/// In an enum's table: the reader has no such symbol.
pub(super) const NO_SYMBOL: u32 = u32::MAX;

/// The input is not valid, or the batch cannot grow.
pub(super) struct Stop;

/// What a column's lengths were lately. It decides speed only.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum LengthHint {
    OneByte = 0,
    Longer = 0x80,
}

/// What some processors do faster. Each method needs the instructions that its implementation uses.
pub(super) trait Processor {
    /// Drops the continuation bits of an integer.
    unsafe fn compact(word: u64) -> u64;

    /// Whether `length` bytes are ASCII. They are at most `OVERREAD`, and that many can be read.
    unsafe fn is_short_ascii(start: *const u8, length: usize) -> bool;
}

pub(super) struct Portable;

impl Processor for Portable {
    #[inline(always)]
    unsafe fn compact(word: u64) -> u64 {
        varint::compact(word)
    }

    #[inline(always)]
    unsafe fn is_short_ascii(start: *const u8, length: usize) -> bool {
        // SAFETY: the caller's promise is the same.
        unsafe { std::slice::from_raw_parts(start, length) }.is_ascii()
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) struct Avx2;

#[cfg(target_arch = "x86_64")]
impl Processor for Avx2 {
    #[inline(always)]
    unsafe fn compact(word: u64) -> u64 {
        // SAFETY: the caller has checked for BMI2.
        unsafe { std::arch::x86_64::_pext_u64(word, !STOP_BITS) }
    }

    #[inline(always)]
    unsafe fn is_short_ascii(start: *const u8, length: usize) -> bool {
        use std::arch::x86_64::{_bzhi_u64, _mm256_loadu_si256, _mm256_movemask_epi8};
        const { assert!(OVERREAD == 64) };
        // SAFETY: the caller has checked for AVX2 and BMI2, and 64 bytes can be read.
        unsafe {
            let low = _mm256_movemask_epi8(_mm256_loadu_si256(start.cast())) as u32;
            let high = _mm256_movemask_epi8(_mm256_loadu_si256(start.add(32).cast())) as u32;
            _bzhi_u64(u64::from(high) << 32 | u64::from(low), length as u32) == 0
        }
    }
}

/// Whether this processor has AVX2, BMI2, and a `pext` that is not microcode (as AMD's was before Zen 3).
#[cfg(target_arch = "x86_64")]
pub(super) fn has_fast_avx2() -> bool {
    use std::arch::x86_64::__cpuid;
    const ZEN_3_FAMILY: u32 = 0x19;
    if cfg!(miri) {
        // Miri has no `cpuid`.
        return cfg!(all(target_feature = "avx2", target_feature = "bmi1", target_feature = "bmi2"));
    }
    static ANSWER: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        #[allow(unused_unsafe, reason = "`__cpuid` is unsafe before Rust 1.94")]
        // SAFETY: every x86-64 processor has the instruction, and these two leaves.
        let (vendor, signature) = unsafe { (__cpuid(0).ebx, __cpuid(1).eax) };
        let is_intel = vendor.to_le_bytes() == *b"Genu";
        let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
        let has_bmi = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
        has_bmi && is_x86_feature_detected!("avx2") && (is_intel || family >= ZEN_3_FAMILY)
    });
    *ANSWER
}

#[cold]
#[inline(always)]
pub(super) fn unlikely() {}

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
#[inline(always)]
pub(super) unsafe fn with_short_length<P: Processor>(
    at: &mut *const u8,
    end: *const u8,
    present: u64,
    hint: LengthHint,
) -> Result<(*const u8, u64), Stop> {
    // SAFETY: by the module's rule.
    unsafe {
        let first = u64::from(at.read()) & present.wrapping_neg();
        if (first | hint as u64) < 0x80 {
            *at = at.add(present as usize);
            return take(at, end, first.rotate_right(1));
        }
        with_length::<P>(at, end, present)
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
    let bits = unsafe { zigzag::<P>(at, present)? };
    if bits >> 32 != 0 { Err(Stop) } else { Ok(unzigzag(bits) as i32) }
}

#[inline(always)]
pub(super) unsafe fn symbol<P: Processor>(at: &mut *const u8, table: &[u32], present: u64) -> Result<u32, Stop> {
    // SAFETY: the caller's promise is the same.
    let index = unsafe { zigzag::<P>(at, present)? }.rotate_right(1);
    let key = usize::try_from(index).ok().and_then(|index| table.get(index)).unwrap_or(&NO_SYMBOL) * present as u32;
    if key == NO_SYMBOL { Err(Stop) } else { Ok(key) }
}
