//! The output for a writer: checked records in the reader's schema, or whole blocks as they are stored.

use std::ops::Range;
use std::sync::Arc;

use super::output::Output;
use super::{Decoder, RecordOutput, Refusal, Run, Slicer};
use crate::container::split_block;
use crate::error::Result;
use crate::memory::{Budget, Bytes};
use crate::options::Codec;

/// Whether a block of this many bytes, inflated, is worth joining with others into blocks of `block_bytes`.
pub(crate) fn is_tiny(bytes: usize, block_bytes: usize) -> bool {
    bytes < block_bytes.div_ceil(8)
}

/// Consecutive records of one block.
pub(crate) struct Chunk {
    pub(crate) records: u64,
    pub(crate) empty_items: u64,
    /// The bytes are a whole block's payload, and not its records.
    pub(crate) is_compressed: bool,
    bytes: Range<usize>,
}

/// A batch of chunks.
pub struct Chunks {
    chunks: Vec<Chunk>,
    bytes: Vec<u8>,
}

impl Chunks {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Chunk, &[u8])> {
        self.chunks.iter().map(|chunk| (chunk, &self.bytes[chunk.bytes.clone()]))
    }
}

pub(crate) struct ChunkOutput {
    /// The writer's.
    codec: Codec,
    block_bytes: usize,
    records: RecordOutput,
    is_verbatim: bool,
    copies_blocks: bool,
    chunks: Vec<Chunk>,
    /// The blocks whose payloads are still to come, by offset, with the index of the chunk.
    awaited: Vec<(u64, usize)>,
    bytes: Bytes,
    inflated_bytes: usize,
}

impl ChunkOutput {
    pub(crate) fn new(codec: Codec, block_bytes: usize, budget: &Budget) -> Self {
        Self {
            codec,
            block_bytes,
            records: RecordOutput::new(budget),
            is_verbatim: false,
            copies_blocks: false,
            chunks: Vec::new(),
            awaited: Vec::new(),
            bytes: Bytes::new(budget),
            inflated_bytes: 0,
        }
    }

    fn add(&mut self, buffer: &[u8], run: &mut Run) -> Result<(), Refusal> {
        self.records.append(buffer, std::slice::from_mut(run))?;
        let (data, count, empty_items) = (self.records.data(buffer), run.count as usize, run.empty_items);
        self.inflated_bytes += data.len();
        let is_unchanged = run.first == 0 && run.is_last && self.records.is_in_place();
        if self.copies_blocks && is_unchanged && !is_tiny(data.len(), self.block_bytes) {
            self.awaited.push((run.offset, self.chunks.len()));
            self.chunks.push(Chunk { records: run.count, empty_items, is_compressed: true, bytes: 0..0 });
            return Ok(());
        }
        let (base, mut first) = (self.bytes.len(), 0);
        self.bytes.put(data)?;
        // Each part of a large block is charged with all of its empty values, which is on the safe side.
        let is_large = data.len() > 2 * self.block_bytes;
        for last in if is_large { 0..count } else { count - 1..count } {
            let (start, end) = (self.records.record(first).start, self.records.record(last).end);
            if end - start >= self.block_bytes || last + 1 == count {
                let records = (last + 1 - std::mem::replace(&mut first, last + 1)) as u64;
                self.chunks.push(Chunk { records, empty_items, is_compressed: false, bytes: base + start..base + end });
            }
        }
        Ok(())
    }
}

impl Output for ChunkOutput {
    type Batch = Chunks;

    fn prepare(&mut self, decoder: &Arc<Decoder>, path: &str) -> Result<()> {
        self.is_verbatim = decoder.plan.verbatim;
        self.records.prepare(decoder, path)
    }

    fn copies_blocks(&mut self, codec: Codec) -> bool {
        self.copies_blocks = self.is_verbatim && codec == self.codec;
        self.copies_blocks
    }

    fn take_stored(&mut self, offset: u64, block: &[u8]) -> Result<()> {
        if let Some(place) = self.awaited.iter().position(|awaited| awaited.0 == offset) {
            let (start, (_, index)) = (self.bytes.len(), self.awaited.remove(place));
            self.bytes.put(split_block(block)?.1)?;
            self.chunks[index].bytes = start..self.bytes.len();
        }
        Ok(())
    }

    fn slicer(&mut self) -> Option<&mut Slicer> {
        self.records.slicer()
    }

    fn append(&mut self, buffer: &[u8], runs: &mut [Run]) -> Result<(), Refusal> {
        let (chunks, bytes, inflated_bytes) = (self.chunks.len(), self.bytes.len(), self.inflated_bytes);
        runs.iter_mut().try_for_each(|run| self.add(buffer, run)).inspect_err(|_| {
            self.chunks.truncate(chunks);
            self.bytes.truncate(bytes);
            self.awaited.clear();
            self.inflated_bytes = inflated_bytes;
        })
    }

    fn bytes(&self) -> usize {
        self.inflated_bytes
    }

    fn finish(&mut self) -> Result<Chunks> {
        self.inflated_bytes = 0;
        Ok(Chunks { chunks: std::mem::take(&mut self.chunks), bytes: self.bytes.take() })
    }
}
