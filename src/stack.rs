//! Keeps recursion over deep schemas and data off a small caller's stack.

const HEADROOM: usize = 128 << 10;
const LEVELS_PER_CHECK: usize = 4;
const SEGMENT: usize = 2 << 20;
/// Generous for one level of serde_json or arrow-rs, unoptimised builds included.
const FOREIGN_FRAME: usize = 8 << 10;

/// Runs one step of our own recursion, on a fresh stack if this one is nearly full.
#[inline(never)]
pub(crate) fn guarded<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(HEADROOM, SEGMENT, step)
}

/// [`guarded`] for hot recursion: it looks at the stack only every few levels.
#[inline(always)]
pub(crate) fn guarded_at<T>(depth: usize, step: impl FnOnce() -> T) -> T {
    if depth.is_multiple_of(LEVELS_PER_CHECK) { guarded(step) } else { step() }
}

/// Runs another crate's code, which recurses `levels` deep with no guard of its own.
pub(crate) fn with_room<T>(levels: usize, work: impl FnOnce() -> T) -> T {
    let needed = levels.saturating_mul(FOREIGN_FRAME).saturating_add(HEADROOM / 2);
    stacker::maybe_grow(needed, needed.saturating_add(HEADROOM), work)
}
