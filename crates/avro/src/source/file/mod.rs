//! Decodes one range of one file. Readers and scans both build on it.
//!
//! `loader` reads a `group` of blocks, `batch` takes records from its front, and `block_decoder` repeats the two until
//! a batch is full. `range_decoder` puts the opening of the file before that, and the check of the seam after it.

mod assignment;
mod batch;
mod block_decoder;
mod event;
mod group;
mod loader;
mod range_decoder;

pub(super) use assignment::{Assignment, FileRange, Start};
pub(super) use event::{Decoded, Event, Part};
pub(super) use loader::{GROUP_BLOCKS, block_finder};
pub(super) use range_decoder::RangeDecoder;
