//! Reads a source on the caller's thread, as Arrow batches or as records.

mod control;
mod cursor;
mod held;
mod iterator;
mod record;
mod sequential;

pub use control::Control;
pub use held::HeldBlock;
pub use iterator::Records;
pub use record::{Record, RecordBlock};
pub use sequential::Reader;
