//! Loads and inflates the next few blocks of one open file.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use sha2::{Digest, Sha256};

use super::open::blocks;
use super::origin::BlockDigests;
use super::remote::Planned;
use crate::container::{Blocks, Codec, Header, Inflater, Window};
use crate::decode::{Decoder, LANES, Run, Sliced, Slicer};
use crate::error::{Error, Result};
use crate::memory::{Budget, Bytes};

/// A group has enough blocks for the kernel's lanes, and stays within the processor's cache if it can.
pub(super) const GROUP_BLOCKS: usize = LANES;
const MIN_GROUP_BYTES: usize = 128 << 10;
/// Where lanes gain nothing, a group is small enough to stay in the cache while the caller builds objects from it.
const SMALL_GROUP_BYTES: usize = 96 << 10;
const MAX_GROUP_BYTES: usize = 4 << 20;
const MAX_GROUP_BLOCKS: usize = 1024;
pub(super) const FIRST_READ: u64 = 256 << 10;
/// Enough to see the start of the block behind a range's end.
const PAST_END: u64 = 64;

/// What is known of a file once its header has been read.
pub(super) struct OpenFile {
    pub(super) header: Header,
    pub(super) codec: Codec,
    pub(super) decoder: Arc<Decoder>,
}

/// A block's records that have not been handed over.
pub(super) struct Staged {
    pub(super) run: Run,
    /// The next block's offset.
    pub(super) end: u64,
    /// All of the block's records are known to be sound.
    pub(super) is_checked: bool,
}

/// What stands in the way at [`Stage::next`].
pub(super) struct Obstacle {
    pub(super) error: Error,
    /// The block's end, if it frames.
    pub(super) end: Option<u64>,
}

pub(super) struct Stage {
    pub(super) window: Window,
    inflater: Inflater,
    inflated: Bytes,
    /// The blocks are in `window`, since they need no inflating.
    is_stored: bool,
    pub(super) staged: VecDeque<Staged>,
    /// The offset behind the staged blocks.
    pub(super) next: u64,
    pub(super) obstacle: Option<Obstacle>,
    read_size: u64,
    /// Judged by the last group that was sliced.
    needs_lanes: bool,
    /// What is fetched ahead follows this stage, if no other reads from it.
    pub(super) leads: Option<Planned>,
    /// Kept only for an import.
    pub(super) digests: Option<BlockDigests>,
}

impl Stage {
    pub(super) fn new(budget: &Budget, cancelled: Arc<AtomicBool>) -> Self {
        Self {
            window: Window::new(budget, cancelled),
            inflater: Inflater::default(),
            inflated: Bytes::new(budget),
            is_stored: false,
            staged: VecDeque::new(),
            next: 0,
            obstacle: None,
            read_size: FIRST_READ,
            needs_lanes: true,
            leads: None,
            digests: None,
        }
    }

    pub(super) fn blocks(&mut self, file: &OpenFile) -> Blocks<'_> {
        blocks(&mut self.window, &file.header, &file.decoder.options)
    }

    /// Forgets what is staged, and goes on at `offset`.
    pub(super) fn seek(&mut self, offset: u64) {
        self.staged.clear();
        (self.next, self.obstacle) = (offset, None);
    }

    /// The offset of the first block that has records left, or of what comes instead.
    pub(super) fn position(&self) -> u64 {
        self.staged.front().map_or(self.next, |block| block.run.offset)
    }

    /// Turns the first staged block into an obstacle.
    pub(super) fn reject(&mut self, error: Error) {
        let end = self.staged.front().map(|block| block.end);
        self.seek(self.position());
        self.obstacle = Some(Obstacle { error, end });
    }

    /// The bytes that the staged runs point into.
    pub(super) fn buffer(&self) -> &[u8] {
        if self.is_stored { self.window.buffer() } else { &self.inflated }
    }

    pub(super) fn pad(&mut self, padding: usize) -> Result<()> {
        match self.staged.back() {
            Some(last) if !self.is_stored => self.inflated.extend_to(last.run.data.end + padding),
            _ => self.window.pad(padding),
        }
    }

    /// Passes the staged group through `slicer`, unless it has been.
    pub(super) fn slice(&mut self, slicer: &mut Slicer, decoder: &Decoder) -> Result<()> {
        if self.staged.front().is_some_and(|block| matches!(block.run.sliced, Sliced::Untried)) {
            self.pad(Slicer::padding(decoder))?;
            let buffer = if self.is_stored { self.window.buffer() } else { &self.inflated };
            let mut runs: Vec<_> = self.staged.iter_mut().map(|block| &mut block.run).collect();
            slicer.slice(decoder, buffer, &mut runs);
            self.needs_lanes = Slicer::needs_lanes(decoder, runs[0]);
            self.staged.iter_mut().for_each(|block| block.is_checked |= matches!(block.run.sliced, Sliced::At(_)));
        }
        Ok(())
    }

    /// If nothing is staged, stages a group of the blocks that start before `end`.
    pub(super) fn fill(&mut self, file: &OpenFile, end: u64) {
        if !self.staged.is_empty() || self.obstacle.is_some() {
            return;
        }
        if let Some(Planned { ahead, index }) = &self.leads {
            ahead.advance((*index, self.next), end);
        }
        self.is_stored = file.codec == Codec::Null;
        self.inflated.clear();
        self.digests.iter_mut().for_each(BlockDigests::clear);
        let (start, mut bytes) = (self.next, 0);
        while self.next < end.min(self.window.length()) {
            match self.add(file, start, end) {
                Ok(size) => bytes += size,
                // It may fit once it has the buffers to itself.
                Err(obstacle) if obstacle.error.is_out_of_memory() && !self.staged.is_empty() => break,
                Err(obstacle) => {
                    self.obstacle = Some(obstacle);
                    break;
                }
            }
            let count = self.staged.len();
            let is_complete = match self.needs_lanes {
                true => bytes >= MIN_GROUP_BYTES && count.is_multiple_of(GROUP_BLOCKS),
                false => bytes >= SMALL_GROUP_BYTES,
            };
            if is_complete
                || count == MAX_GROUP_BLOCKS
                || bytes >= MAX_GROUP_BYTES.min(self.inflated.budget().limit() / 16)
            {
                // Reading little more than a group leaves little to move to the window's front.
                self.read_size = ((self.next - start) / 32 * 33).clamp(FIRST_READ / 4, MAX_GROUP_BYTES as u64);
                break;
            }
        }
        if self.is_stored {
            // Loading may have moved the window, so only now do file offsets become indices.
            for Staged { run, .. } in &mut self.staged {
                run.data = self.window.index(start) + run.data.start..self.window.index(start) + run.data.end;
            }
        }
    }

    /// Stages the block at `next`, and returns its size.
    fn add(&mut self, file: &OpenFile, group_start: u64, end: u64) -> Result<usize, Obstacle> {
        let offset = self.next;
        // After damage the group's blocks are searched and loaded again, and a stream cannot go back.
        let keep = if self.is_stored || self.window.is_stream() { group_start } else { offset };
        let read_size = self.read_size.min(self.inflated.budget().limit() as u64 / 16);
        let ahead = (keep + read_size).max(offset + read_size / 8).min(end.saturating_add(PAST_END));
        let loaded = self.blocks(file).load(offset, keep, ahead).map_err(|error| Obstacle { error, end: None })?;
        let Some(frame) = loaded else { return Ok(0) };
        let obstacle = |error: Error| Obstacle { error, end: Some(frame.end()) };
        let data = if self.is_stored {
            (frame.payload.start - group_start) as usize..(frame.payload.end - group_start) as usize
        } else {
            let (start, limit) = (self.inflated.len(), file.decoder.options.max_block_bytes);
            self.inflater
                .inflate(file.codec, self.window.get(frame.payload.clone()), &mut self.inflated, limit)
                .map_err(obstacle)?;
            start..self.inflated.len()
        };
        if let Some(digests) = &mut self.digests {
            digests.insert(offset, Sha256::digest(self.window.get(offset..frame.end())).into());
        }
        let size = data.len();
        let empty_items = file.decoder.walker().admit(frame.records, size).map_err(obstacle)?;
        let run =
            Run { offset, data, first: 0, count: frame.records, is_last: true, empty_items, sliced: Sliced::Untried };
        self.staged.push_back(Staged { run, end: frame.end(), is_checked: false });
        self.next = frame.end();
        Ok(size)
    }
}
