//! Writes container files.
//!
//! `records` fills blocks, `packing` compresses them in order, and `file` frames them for a destination.

mod file;
mod packing;
mod records;

pub use file::Destination;
pub use records::{Writer, Written};
