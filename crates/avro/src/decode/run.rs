//! The unit of decoding: some records of one block.

use std::ops::Range;

/// Consecutive records of one block.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    /// The block's offset in its file.
    pub(crate) offset: u64,
    /// From the first record to the block's end. Decoding moves the start past the last record.
    pub(crate) data: Range<usize>,
    /// The first record's index in the block.
    pub(crate) first: u64,
    pub(crate) count: u64,
    /// The run holds the block's last record, so no byte may be left.
    pub(crate) is_last: bool,
    /// Values that take no bytes, met so far in the block.
    pub(crate) empty_items: u64,
    pub(crate) sliced: Sliced,
}

impl Run {
    /// A buffer of `bytes` bytes that holds one record.
    pub(crate) fn of_message(bytes: usize) -> Self {
        Self { offset: 0, data: 0..bytes, first: 0, count: 1, is_last: true, empty_items: 0, sliced: Sliced::Untried }
    }
}

/// What the slicer made of a block.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Sliced {
    Untried,
    Refused,
    /// The block's start is at this index of the ends, and its records follow.
    At(usize),
}
