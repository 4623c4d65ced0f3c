//! Work on several blocks side by side. Within a block each step waits for the one before, but blocks are independent.

use std::mem::MaybeUninit;

/// How many blocks take turns. Their loads do not wait for each other, and they share each dispatch.
pub(crate) const LANES: usize = 4;

/// Runs `$body` for each of `$count` lanes. A loop that the compiler left rolled would keep all pointers in memory.
macro_rules! each_lane {
    ($index:ident < $count:ident => $body:expr) => {{
        each_lane!($index, $count, $body, 0 1 2 3);
    }};
    ($index:ident, $count:ident, $body:expr, $($each:literal)*) => {
        const { assert!($count <= [$($each),*].len()) };
        $(if $each < $count {
            let $index: usize = $each % $count;
            $body;
        })*
    };
}
pub(crate) use each_lane;

/// Moves `BYTES` bytes, which may overlap their copy and need not be initialised.
///
/// A plain copy would be merged with one of any length beside it, and become a call.
#[inline(always)]
pub(crate) unsafe fn move_fixed<const BYTES: usize>(from: *const u8, to: *mut u8) {
    // SAFETY: the caller has that many bytes in both places.
    unsafe { to.cast::<MaybeUninit<[u8; BYTES]>>().write(from.cast::<MaybeUninit<[u8; BYTES]>>().read()) }
}

pub(crate) const PAGE_BYTES: usize = 4096;

/// Asks the cache for up to a page of the bytes at `start`, which may be any address.
#[inline(always)]
pub fn prefetch(_start: *const u8, _bytes: usize) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    for line in (0.._bytes.min(PAGE_BYTES)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(_start.wrapping_add(line).cast()) };
    }
}

#[cold]
#[inline(always)]
pub(crate) fn unlikely() {}
