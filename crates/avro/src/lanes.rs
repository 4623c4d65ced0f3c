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

#[cold]
#[inline(always)]
pub(crate) fn unlikely() {}
