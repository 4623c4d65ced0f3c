//! Turns the blocks of an open file into batches, and passes over damaged ones if that is allowed.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::assignment::Assignment;
use super::batch::BatchBuilder;
use super::event::Decoded;
use super::group::{Group, Obstacle};
use super::loader::{Loader, OpenFile};
use crate::decode::{Decoder, Output, Slicer};
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::options::OnDamage;
use crate::source::definition::Resume;

pub(super) struct BlockDecoder {
    pub(super) loader: Loader,
    group: Group,
    /// Records to step over in the first block.
    skip: u64,
    /// These two carry what the data has shown so far to the next batch and group.
    growth: f64,
    fills_lanes: bool,
    cancelled: Arc<AtomicBool>,
}

impl BlockDecoder {
    pub(super) fn new(budget: &Budget, cancelled: Arc<AtomicBool>) -> Self {
        let loader = Loader::new(budget, cancelled.clone());
        Self { loader, group: Group::empty_at(0), skip: 0, growth: 1.0, fills_lanes: true, cancelled }
    }

    pub(super) fn seek(&mut self, Resume { offset, skip }: Resume) {
        (self.group, self.skip) = (Group::empty_at(offset), skip);
    }

    /// The offset of the block that decoding goes on in.
    pub(super) fn position(&self) -> u64 {
        self.group.position()
    }

    fn load_if_used_up(&mut self, file: &OpenFile, assignment: &dyn Assignment, end: u64) {
        if self.group.is_used_up() {
            assignment.release_before(self.position());
            self.group = self.loader.load(file, self.position()..end, self.fills_lanes);
        }
    }

    /// `None` at the end, or at a block that cannot be read: see [`BlockDecoder::pass_obstacle`].
    pub(super) fn next_batch<O: Output>(
        &mut self,
        file: &OpenFile,
        output: &mut O,
        assignment: &dyn Assignment,
    ) -> Result<Option<Decoded<O::Batch>>> {
        let copies_blocks = output.copies_blocks(file.codec);
        let (mut batch, end) = (BatchBuilder::new(output, &file.decoder.options, self.growth), assignment.end());
        batch.keeps_blocks_whole = copies_blocks;
        self.loader.keeps_stored_blocks |= copies_blocks;
        while !batch.is_full() {
            self.load_if_used_up(file, assignment, end);
            if self.cancelled.load(Relaxed) {
                self.group.reject(Error::cancelled());
            }
            if self.group.runs(end).next().is_none() {
                break;
            }
            // The records before a bad block are handed over first, so its error waits in the group.
            let known = batch.parts().len();
            if let Err(error) = self.decode_some(&mut batch, &file.decoder, end) {
                self.group.reject(error);
            }
            for index in (known..batch.parts().len()).filter(|_| copies_blocks) {
                let block = batch.parts()[index].block;
                batch.output.take_stored(block.offset, self.loader.window.get(block.offset..block.end))?;
            }
        }
        self.growth = batch.growth;
        batch.finish()
    }

    /// Moves records from the front of the group into the batch. An error concerns the first block.
    fn decode_some<O: Output>(&mut self, batch: &mut BatchBuilder<'_, O>, decoder: &Decoder, end: u64) -> Result<()> {
        if self.skip > 0 {
            self.group.skip_records(self.skip, decoder, self.loader.buffer())?;
            self.skip = 0;
        }
        if let Some(part) = self.group.take_empty_block(end) {
            batch.add(part);
            return Ok(());
        }
        if let Some(slicer) = batch.output.slicer().filter(|_| !self.group.is_sliced()) {
            self.fills_lanes = self.group.slice(slicer, decoder, self.loader.padded_buffer(Slicer::padding(decoder))?);
        }
        let mut runs = batch.choose(self.group.runs(end));
        // A block is skipped whole, so a part of one may be handed over only if its rest is sound.
        let may_skip = decoder.options.on_damage == OnDamage::Skip;
        match &runs[..] {
            [] => return Ok(()),
            [only] if may_skip && !only.is_last => self.group.check_first_block(decoder, self.loader.buffer())?,
            // The partial block is left until it is first, where it can be checked.
            [.., last] if may_skip && !last.is_last => drop(runs.pop()),
            _ => {}
        }
        let buffer = self.loader.padded_buffer(batch.output.padding())?;
        for run in batch.decode(buffer, runs)? {
            batch.add(self.group.take(run));
        }
        Ok(())
    }

    /// If a block before `end` cannot be read: its error or, where it may be skipped, the bytes lost and why.
    pub(super) fn pass_obstacle(&mut self, file: &OpenFile, end: u64) -> Result<Option<(Range<u64>, Error)>> {
        let Some(Obstacle { error, end: block_end }) = self.group.take_obstacle(end) else { return Ok(None) };
        let offset = self.position();
        let error = error.in_block(offset);
        if !error.is_damage() || file.decoder.options.on_damage == OnDamage::Fail {
            return Err(error);
        }
        let resumed = match block_end {
            Some(block_end) => self.loader.finder(file).resume_within(offset..block_end)?,
            None => self.loader.finder(file).resume_after(offset)?,
        };
        self.seek(Resume { offset: resumed, skip: 0 });
        Ok(Some((offset..resumed, error)))
    }

    /// The offset of the next thing in the range that is not an empty block. Those are added to `empty_blocks`.
    pub(super) fn peek(
        &mut self,
        file: &OpenFile,
        assignment: &dyn Assignment,
        empty_blocks: &mut Vec<u64>,
    ) -> Option<u64> {
        let end = assignment.end();
        loop {
            self.load_if_used_up(file, assignment, end);
            match self.group.take_empty_block(end) {
                Some(part) => empty_blocks.push(part.block.offset),
                None => return Some(self.position()).filter(|&offset| offset < end && !self.group.is_used_up()),
            }
        }
    }
}
