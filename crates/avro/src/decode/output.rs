//! What every output offers to the code that fills batches.

use std::sync::Arc;

use super::{Decoder, Refusal, Run, Slicer};
use crate::error::{Error, Result};
use crate::options::Codec;

/// Collects records into batches.
pub(crate) trait Output {
    type Batch;

    /// Whether a batch ends with its first run.
    const ONE_RUN: bool = false;

    /// Starts on a file, between batches.
    fn prepare(&mut self, decoder: &Arc<Decoder>, path: &str) -> Result<()>;

    /// Whether the output wants whole blocks of the prepared file, which has this codec, as they are stored too.
    fn copies_blocks(&mut self, _codec: Codec) -> bool {
        false
    }

    /// If it does, this gives it the block at `offset`, after its records were appended.
    fn take_stored(&mut self, _offset: u64, _block: &[u8]) -> Result<()> {
        Ok(())
    }

    /// How many bytes the buffer must have past the last run's end.
    fn padding(&self) -> usize {
        0
    }

    /// If there is one, it is given each group before any of its records are appended.
    fn slicer(&mut self) -> Option<&mut Slicer> {
        None
    }

    /// Adds every record of `runs` to the batch, or none.
    fn append(&mut self, buffer: &[u8], runs: &mut [Run]) -> Result<(), Refusal>;

    /// The size of the batch so far.
    fn bytes(&self) -> usize;

    /// Hands over the batch and starts the next.
    fn finish(&mut self) -> Result<Self::Batch>;
}

pub(super) fn unprepared() -> Error {
    Error::internal("an output was used before it was prepared")
}
