//! Lets the thread that made a small batch be the one that frees it.
//!
//! Each column is several allocations. A caller that freed them would take the lock of the maker's heap for each, and
//! with small files the two threads would spend much of their time waiting for it.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};

use crate::decode::{Cells, Chunks};

/// A larger batch takes so long to decode that freeing it does not count.
const MAX_BATCH_BYTES: usize = 512 << 10;
/// A caller may keep its batches for good.
const MAX_BATCHES: usize = 16;

/// A batch that goes from one of a scan's threads to the caller.
pub(super) trait Lent: Send {
    fn arrays(&self) -> &[ArrayRef] {
        &[]
    }
}

impl Lent for () {}

impl Lent for Vec<u8> {}

impl Lent for Cells {}

impl Lent for Chunks {}

impl Lent for RecordBatch {
    fn arrays(&self) -> &[ArrayRef] {
        self.columns()
    }
}

/// Holds on to the columns of a thread's latest batches, so that the caller's are not the last references.
#[derive(Default)]
pub(super) struct Lender(VecDeque<Vec<ArrayRef>>);

impl Lender {
    pub(super) fn lend(&mut self, batch: &impl Lent, bytes: usize) {
        self.free_returned();
        if bytes <= MAX_BATCH_BYTES && !batch.arrays().is_empty() {
            self.0.truncate(MAX_BATCHES - 1);
            self.0.push_front(batch.arrays().to_vec());
        }
    }

    /// Columns are released in order, so a batch is back once its last one is.
    pub(super) fn free_returned(&mut self) {
        self.0.retain(|columns| columns.last().is_some_and(|column| Arc::strong_count(column) > 1));
    }
}
