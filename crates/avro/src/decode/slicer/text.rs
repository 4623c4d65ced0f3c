//! Checks one string in place. Most are ASCII, which is told without a call.

use crate::decode::unchecked::OVERREAD;
use crate::processor::Processor;

/// simdutf8 checks anything shorter a byte at a time.
const SHORTEST_VECTOR_CHECK: usize = 64;

/// `length` bytes can be read, and at least `OVERREAD`.
#[inline(always)]
pub(super) unsafe fn is_utf8<P: Processor>(start: *const u8, length: usize) -> bool {
    // SAFETY: the caller's promise is the same.
    unsafe { is_ascii::<P>(start, length) || validate(std::slice::from_raw_parts(start, length)) }
}

#[inline(always)]
unsafe fn is_ascii<P: Processor>(start: *const u8, length: usize) -> bool {
    // SAFETY: a short string has its `OVERREAD`. A long one's steps lie inside it, the last one overlapping.
    unsafe {
        if length <= OVERREAD {
            return P::is_short_ascii(start, length);
        }
        let last = length - OVERREAD;
        for at in (0..last).step_by(OVERREAD) {
            if !P::is_short_ascii(start.add(at), OVERREAD) {
                return false;
            }
        }
        P::is_short_ascii(start.add(last), OVERREAD)
    }
}

#[inline(never)]
fn validate(bytes: &[u8]) -> bool {
    if bytes.len() >= SHORTEST_VECTOR_CHECK {
        return simdutf8::basic::from_utf8(bytes).is_ok();
    }
    // A NUL is valid, and completes no character.
    let mut padded = [0; SHORTEST_VECTOR_CHECK];
    padded[..bytes.len()].copy_from_slice(bytes);
    simdutf8::basic::from_utf8(&padded).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::processor::with_build;

    fn agrees_with_std<P: Processor>() {
        // Miri is thousands of times slower.
        for length in (0..200).step_by(if cfg!(miri) { 65 } else { 1 }) {
            for at in (0..=length).rev().step_by(if cfg!(miri) { 32 } else { 1 }) {
                for odd in ["é".as_bytes(), "🙂".as_bytes(), b"\x80", b"\xed\xa0\x80"] {
                    // Near the end it is cut, and its rest lies just outside the string.
                    let mut bytes = vec![b'a'; length + OVERREAD];
                    bytes[at..][..odd.len()].copy_from_slice(odd);
                    // SAFETY: `bytes` reaches `OVERREAD` past the string.
                    let verdict = unsafe { is_utf8::<P>(bytes.as_ptr(), length) };
                    assert_eq!(verdict, str::from_utf8(&bytes[..length]).is_ok(), "{odd:x?} at {at} of {length}");
                }
            }
        }
    }

    #[test]
    fn a_character_or_a_bad_byte_is_seen_at_every_place_of_every_length() {
        for portable in [true, false] {
            with_build!(portable, Build => agrees_with_std::<Build>());
        }
    }
}
