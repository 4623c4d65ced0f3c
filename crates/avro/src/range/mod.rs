//! Byte ranges: cutting them ahead of time, and claiming and splitting them during a read.
//!
//! The arithmetic is Apache Beam's, so that a source behaves the same inside a pipeline.

mod tracker;

use std::ops::Range;

pub use tracker::Progress;
pub(crate) use tracker::{ClaimedBlock, Tracker};

/// The end of a range that runs to the end of its file, however long that is.
pub const UNBOUNDED: u64 = i64::MAX as u64;

/// What a source owns of its file `index`. Its range, if it has one, concerns only the first.
pub(crate) fn share(range: Option<&Range<u64>>, index: usize, file_size: u64) -> Range<u64> {
    if index > 0 {
        return 0..file_size;
    }
    range.map_or(0..file_size, Range::clone)
}

/// Cuts `range` into pieces of about `desired` bytes, none smaller than `minimum`.
pub(crate) fn split(range: Range<u64>, desired: u64, minimum: u64) -> impl Iterator<Item = Range<u64>> {
    let step = desired.max(minimum).max(1);
    let mut position = range.start;
    std::iter::from_fn(move || {
        let start = position;
        position = next_cut(start..range.end, step, minimum);
        (start < range.end).then_some(start..position)
    })
}

/// The end of the first piece of `range`. A small tail joins the piece before it.
pub(crate) fn next_cut(range: Range<u64>, step: u64, minimum: u64) -> u64 {
    let cut = range.start.saturating_add(step).min(range.end);
    if range.end - cut < (step / 4).max(minimum) { range.end } else { cut }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cuts(length: u64, desired: u64, minimum: u64) -> Vec<u64> {
        split(0..length, desired, minimum).map(|piece| piece.end).collect()
    }

    #[test]
    fn cuts_where_beam_cuts() {
        assert_eq!(cuts(1000, 300, 0), [300, 600, 900, 1000]);
        assert_eq!(cuts(1000, 450, 0), [450, 1000]);
        assert_eq!(cuts(1000, 100, 300), [300, 600, 1000]);
    }

    #[test]
    fn extreme_sizes_neither_overflow_nor_stall() {
        assert_eq!(split(5..1000, u64::MAX, 0).collect::<Vec<_>>(), vec![5..1000]);
        assert_eq!(cuts(3, 0, 0), [1, 2, 3]);
        assert!(cuts(0, 10, 0).is_empty());
    }
}
