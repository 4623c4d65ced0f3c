//! Reads the next group of blocks of an open file, and decompresses them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::group::{Block, Group, Obstacle};
use crate::container::{Blocks, Header, Inflater, Window, snappy};
use crate::decode::{Decoder, Run, Sliced};
use crate::error::{Error, Result};
use crate::lanes::LANES;
use crate::memory::{Budget, Bytes};
use crate::options::{Codec, OnDamage, ParsedOptions};

/// A group has enough blocks for the kernel's lanes, and stays within the processor's cache if it can.
pub(crate) const GROUP_BLOCKS: usize = LANES;
const MIN_GROUP_BYTES: usize = 128 << 10;
/// Long values gain nothing from lanes, and are decoded so fast that the calls to read each group count.
const LONG_VALUES_GROUP_BYTES: usize = 384 << 10;
const MAX_GROUP_BYTES: usize = 4 << 20;
const MAX_GROUP_BLOCKS: usize = 1024;
pub(super) const FIRST_READ: u64 = 256 << 10;
/// Enough to see the start of the block after a range's end.
const PAST_END: u64 = 64;

/// What is known of a file once its header has been read.
pub(super) struct OpenFile {
    pub(super) header: Header,
    pub(super) codec: Codec,
    pub(super) decoder: Arc<Decoder>,
}

/// Finds the blocks of the file that `window` has open.
pub(crate) fn block_finder<'a>(window: &'a mut Window, header: &Header, options: &ParsedOptions) -> Blocks<'a> {
    Blocks {
        window,
        marker: header.sync_marker(),
        first: header.size(),
        max_block_bytes: options.max_block_bytes,
        skip_damage: options.on_damage == OnDamage::Skip,
    }
}

pub(super) struct Loader {
    /// The file's bytes, as they are stored.
    pub(super) window: Window,
    /// Makes the window hold the whole of the last group, even where that has been decompressed.
    pub(super) keeps_stored_blocks: bool,
    inflater: Inflater,
    inflated: Bytes,
    /// The payloads of a group of snappy blocks, which are decompressed together once all are in the window.
    snappy_payloads: Vec<Range<u64>>,
    /// Where the last group ends in `inflated`. `None` if it is not compressed, and so is decoded in the window.
    inflated_end: Option<usize>,
    read_size: u64,
}

impl Loader {
    pub(super) fn new(budget: &Budget, cancelled: Arc<AtomicBool>) -> Self {
        Self {
            window: Window::new(budget, cancelled),
            keeps_stored_blocks: false,
            inflater: Inflater::default(),
            inflated: Bytes::new(budget),
            snappy_payloads: Vec::new(),
            inflated_end: None,
            read_size: FIRST_READ,
        }
    }

    pub(super) fn finder(&mut self, file: &OpenFile) -> Blocks<'_> {
        block_finder(&mut self.window, &file.header, &file.decoder.options)
    }

    /// The bytes that the last group's runs point into.
    #[inline]
    pub(super) fn buffer(&self) -> &[u8] {
        if self.inflated_end.is_some() { &self.inflated } else { self.window.buffer() }
    }

    /// The same, with at least `padding` bytes after the group, which the kernels may read.
    pub(super) fn padded_buffer(&mut self, padding: usize) -> Result<&[u8]> {
        match self.inflated_end {
            Some(end) => self.inflated.extend_to(end + padding)?,
            None => self.window.pad(padding)?,
        }
        Ok(self.buffer())
    }

    /// The first of the blocks that start in `range`. Their bytes replace those of the previous group.
    pub(super) fn load(&mut self, file: &OpenFile, range: Range<u64>, fills_lanes: bool) -> Group {
        self.inflated.clear();
        let (mut blocks, mut next, mut bytes, mut obstacle) = (Vec::with_capacity(GROUP_BLOCKS), range.start, 0, None);
        while next < range.end.min(self.window.length()) {
            match self.load_block(file, next, &range, bytes) {
                Ok(Some(block)) => {
                    (next, bytes) = (block.end, bytes + block.run.data.len());
                    blocks.push(block);
                }
                Ok(None) => break,
                Err(failed) => {
                    obstacle = Some(failed);
                    break;
                }
            }
            // The window holds the payloads that wait, and damaged ones can be far larger than they state.
            let waiting = if file.codec == Codec::Snappy { (next - range.start) as usize } else { 0 };
            if self.is_full(blocks.len(), bytes.max(waiting), fills_lanes) {
                // Reading little more than a group leaves little to move to the window's front.
                self.read_size = ((next - range.start) / 32 * 33).clamp(FIRST_READ / 4, MAX_GROUP_BYTES as u64);
                break;
            }
        }
        if let Err((index, error)) = self.inflate_snappy(file) {
            (next, obstacle) = (blocks[index].run.offset, Some(Obstacle { error, end: Some(blocks[index].end) }));
            blocks.truncate(index);
        }
        // A block that was short of memory may fit once it has the buffers to itself.
        obstacle.take_if(|failed| !blocks.is_empty() && failed.error.is_out_of_memory());
        self.inflated_end = (file.codec != Codec::Null).then(|| blocks.last().map_or(0, |last| last.run.data.end));
        if self.inflated_end.is_none() {
            // Loading may have moved the window, so only now do file offsets become indices.
            for Block { run, .. } in &mut blocks {
                let base = self.window.index(range.start);
                run.data = base + run.data.start..base + run.data.end;
            }
        }
        Group::new(blocks, next, obstacle)
    }

    fn inflate_snappy(&mut self, file: &OpenFile) -> Result<(), (usize, Error)> {
        let payloads: Vec<_> = self.snappy_payloads.drain(..).map(|payload| self.window.get(payload)).collect();
        snappy::inflate_all(&payloads, &mut self.inflated, file.decoder.options.max_block_bytes)
    }

    fn is_full(&self, blocks: usize, bytes: usize, fills_lanes: bool) -> bool {
        let is_enough = match fills_lanes {
            true => bytes >= MIN_GROUP_BYTES && blocks.is_multiple_of(GROUP_BLOCKS),
            false => bytes >= LONG_VALUES_GROUP_BYTES,
        };
        is_enough || blocks == MAX_GROUP_BLOCKS || bytes >= MAX_GROUP_BYTES.min(self.inflated.budget().limit() / 16)
    }

    /// The block at `offset`, for a group that begins `range` and has `bytes` so far. `None` is the end of the file.
    fn load_block(
        &mut self,
        file: &OpenFile,
        offset: u64,
        range: &Range<u64>,
        bytes: usize,
    ) -> Result<Option<Block>, Obstacle> {
        // After damage the group's blocks are searched and loaded again, and a stream cannot go back.
        let keeps_group =
            matches!(file.codec, Codec::Null | Codec::Snappy) || self.keeps_stored_blocks || self.window.is_stream();
        let keep = if keeps_group { range.start } else { offset };
        let read_size = self.read_size.min(self.inflated.budget().limit() as u64 / 16);
        let ahead = (keep + read_size).max(offset + read_size / 8).min(range.end.saturating_add(PAST_END));
        let loaded = self.finder(file).load(offset, keep, ahead).map_err(|error| Obstacle { error, end: None })?;
        let Some(frame) = loaded else { return Ok(None) };
        let obstacle = |error: Error| Obstacle { error, end: Some(frame.end()) };
        let (payload, limit) = (self.window.get(frame.payload.clone()), file.decoder.options.max_block_bytes);
        let data = match file.codec {
            Codec::Null => (frame.payload.start - range.start) as usize..(frame.payload.end - range.start) as usize,
            Codec::Snappy => bytes..bytes + snappy::stated_size(payload, limit).map_err(obstacle)?,
            codec => {
                self.inflater.inflate(codec, payload, &mut self.inflated, limit).map_err(obstacle)?;
                bytes..self.inflated.len()
            }
        };
        let empty_items = file.decoder.walker().admit(frame.records, data.len()).map_err(obstacle)?;
        self.snappy_payloads.extend((file.codec == Codec::Snappy).then(|| frame.payload.clone()));
        let run =
            Run { offset, data, first: 0, count: frame.records, is_last: true, empty_items, sliced: Sliced::Untried };
        Ok(Some(Block { run, end: frame.end(), is_checked: false }))
    }
}
