//! One of the blocks that are decoded side by side.

/// Where a lane's next value is, the row that it goes to, and how many rows the lane has to decode.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub(super) at: *const u8,
    pub(super) row: usize,
    pub(super) rows: usize,
}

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
pub(super) use each_lane;
