//! Hands a claimed batch of records over, all at once or one by one.

use std::ops::Range;
use std::sync::Arc;

use super::record::{RecordBlock, RecordSchema};
use crate::decode::{Decoder, Position, RecordOutput};
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::source::file::{Part, RangeDecoder};

pub(super) struct RecordCursor {
    /// Holds the batch, whose records are all from one block.
    pub(super) output: RecordOutput,
    schema: Option<RecordSchema>,
    budget: Budget,
    /// Where the batch's block is in its file, and the index there of the batch's first record.
    block: Range<u64>,
    first: u64,
    count: usize,
    /// How many of the batch's records, and of all records, were handed over.
    taken: usize,
    total_taken: u64,
}

impl RecordCursor {
    pub(super) fn new(budget: &Budget) -> Self {
        let (output, budget) = (RecordOutput::new(budget), budget.clone());
        Self { output, schema: None, budget, block: 0..0, first: 0, count: 0, taken: 0, total_taken: 0 }
    }

    /// Goes to the start of the output's new batch.
    pub(super) fn start(&mut self, part: Part, decoder: Option<&Arc<Decoder>>) {
        (self.block, self.first) = (part.block.offset..part.block.end, part.first);
        (self.count, self.taken) = (part.count as usize, 0);
        if self.schema.as_ref().map(|schema| Arc::as_ptr(&schema.decoder)) != decoder.map(Arc::as_ptr) {
            let number = self.schema.as_ref().map_or(1, |schema| schema.number + 1);
            self.schema = decoder.map(|decoder| RecordSchema::new(decoder.clone(), number));
        }
    }

    /// Moves past up to `most` records, and returns how many.
    #[inline]
    pub(super) fn take(&mut self, most: usize) -> usize {
        let count = most.min(self.count - self.taken);
        self.taken += count;
        self.total_taken += count as u64;
        count
    }

    /// The last `count` records that were taken. They may still be in the buffer of the `decoder` that made them.
    #[inline(always)]
    pub(super) fn last_taken<'a>(&'a self, count: usize, decoder: &'a RangeDecoder) -> Result<RecordBlock<'a>> {
        let first = self.taken - count;
        let bytes = self.output.record(first).start..self.output.record(self.taken - 1).end;
        let onward = &self.output.data(decoder.buffer())[bytes.start..];
        Ok(RecordBlock {
            data: &onward[..bytes.len()],
            onward,
            count,
            position: Position { path: decoder.path(), offset: self.block.start, index: self.first + first as u64 },
            schema: self.schema.as_ref().ok_or_else(|| Error::internal("records without a schema"))?,
            budget: &self.budget,
        })
    }

    #[inline]
    pub(super) fn total_taken(&self) -> u64 {
        self.total_taken
    }

    pub(super) fn block(&self) -> Range<u64> {
        self.block.clone()
    }

    /// The offset of the batch's block, if some of the batch has not been taken.
    #[inline]
    pub(super) fn unfinished_block(&self) -> Option<u64> {
        (self.taken < self.count).then_some(self.block.start)
    }
}
