//! Reads a whole source in order, on several threads.
//!
//! `queue` cuts files into tasks, the threads of `pool` decode them, and `engine` joins their events again into those
//! that one decoder would have given. `iterator` runs the driver over that.

mod batch_reader;
mod engine;
mod iterator;
mod lender;
mod pool;
mod queue;

pub use batch_reader::BatchReader;
pub use iterator::{Scan, ScanControl};
