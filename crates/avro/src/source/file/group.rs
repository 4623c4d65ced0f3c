//! A few consecutive blocks that were loaded together, less the records that have been decoded.

use std::collections::VecDeque;

use super::event::Part;
use crate::decode::{Decoder, Run, Sliced, Slicer};
use crate::error::{Error, Result};
use crate::range::ClaimedBlock;

pub(super) struct Block {
    /// The records that are left.
    pub(super) run: Run,
    /// The next block's offset.
    pub(super) end: u64,
    /// All of the block's records are known to be sound.
    pub(super) is_checked: bool,
}

/// A block that cannot be read.
pub(super) struct Obstacle {
    pub(super) error: Error,
    /// The block's end, if its length and marker are valid.
    pub(super) end: Option<u64>,
}

/// The blocks' bytes stay in the loader. Methods that need them take them as `buffer`.
pub(super) struct Group {
    blocks: VecDeque<Block>,
    /// The offset after the blocks.
    next: u64,
    /// What stands at `next`.
    obstacle: Option<Obstacle>,
}

impl Group {
    pub(super) fn new(blocks: Vec<Block>, next: u64, obstacle: Option<Obstacle>) -> Self {
        Self { blocks: blocks.into(), next, obstacle }
    }

    pub(super) fn empty_at(offset: u64) -> Self {
        Self::new(Vec::new(), offset, None)
    }

    /// Whether the next group can be loaded.
    pub(super) fn is_used_up(&self) -> bool {
        self.blocks.is_empty() && self.obstacle.is_none()
    }

    /// The offset of the first block that has records left, or of what comes instead.
    pub(super) fn position(&self) -> u64 {
        self.blocks.front().map_or(self.next, |block| block.run.offset)
    }

    /// What is left of each block that starts before `end`.
    pub(super) fn runs(&self, end: u64) -> impl Iterator<Item = &Run> {
        self.blocks.iter().map(|block| &block.run).take_while(move |run| run.offset < end)
    }

    /// Turns the first block into an obstacle, and forgets those after it.
    pub(super) fn reject(&mut self, error: Error) {
        let obstacle = Obstacle { error, end: self.blocks.front().map(|block| block.end) };
        *self = Self::new(Vec::new(), self.position(), Some(obstacle));
    }

    pub(super) fn take_obstacle(&mut self, end: u64) -> Option<Obstacle> {
        self.obstacle.take_if(|_| self.blocks.is_empty() && self.next < end)
    }

    pub(super) fn take_empty_block(&mut self, end: u64) -> Option<Part> {
        let run = self.runs(end).next().filter(|run| run.count == 0)?.clone();
        Some(self.take(run))
    }

    /// Takes a run that has been decoded off the first block.
    pub(super) fn take(&mut self, run: Run) -> Part {
        let Block { run: left, end, .. } = &mut self.blocks[0];
        let block = ClaimedBlock { offset: run.offset, end: *end, records: left.first + left.count };
        let part = Part { block, first: run.first, count: run.count };
        if run.is_last {
            self.blocks.pop_front();
        } else {
            *left = Run { first: run.first + run.count, count: left.count - run.count, is_last: true, ..run };
        }
        part
    }

    /// Steps over the first block's first records, which were handed over before a checkpoint.
    pub(super) fn skip_records(&mut self, count: u64, decoder: &Decoder, buffer: &[u8]) -> Result<()> {
        let whole = &self.blocks[0].run;
        if count >= whole.count {
            return Err(Error::argument(format!("the checkpoint is at record {count} of {}", whole.count)));
        }
        let mut skipped = Run { count, is_last: false, ..whole.clone() };
        decoder.walker().skip_run(buffer, &mut skipped)?;
        self.take(skipped);
        Ok(())
    }

    /// Fails if any record that is left of the first block is damaged.
    pub(super) fn check_first_block(&mut self, decoder: &Decoder, buffer: &[u8]) -> Result<()> {
        let block = &mut self.blocks[0];
        if std::mem::replace(&mut block.is_checked, true) {
            return Ok(());
        }
        match decoder.walker().check_run(buffer, &mut block.run.clone()) {
            Err(error) if error.is_damage() => Err(error),
            _ => Ok(()),
        }
    }

    pub(super) fn is_sliced(&self) -> bool {
        !self.blocks.front().is_some_and(|block| matches!(block.run.sliced, Sliced::Untried))
    }

    /// Finds where the records of all blocks end, and returns whether such records gain from the kernel's lanes.
    pub(super) fn slice(&mut self, slicer: &mut Slicer, decoder: &Decoder, buffer: &[u8]) -> bool {
        slicer.slice(decoder, buffer, &mut self.blocks.iter_mut().map(|block| &mut block.run).collect::<Vec<_>>());
        self.blocks.iter_mut().for_each(|block| block.is_checked |= matches!(block.run.sliced, Sliced::At(_)));
        Slicer::needs_lanes(decoder, &self.blocks[0].run)
    }
}
