//! Decides, for one reader, which blocks are its own while its range shrinks.

use std::ops::Range;

use super::UNBOUNDED;
use crate::error::{Error, Result};

/// How far a reader has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// From 0 to 1. `None` while reading a range that ends at [`UNBOUNDED`].
    pub fraction_consumed: Option<f64>,
    /// Blocks finished. `None` for a reader of several files.
    pub split_points_consumed: Option<u64>,
    /// Blocks left, the current one included. Known only in the last block and at the end.
    pub split_points_remaining: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ClaimedBlock {
    pub(crate) offset: u64,
    /// Just past the block's closing marker.
    pub(crate) end: u64,
    pub(crate) records: u64,
}

#[derive(Debug)]
pub(crate) struct Tracker {
    range: Range<u64>,
    /// Splits measure from the first block, while progress measures from the range's start.
    origin: u64,
    current: Option<ClaimedBlock>,
    split_points: u64,
    done: bool,
}

impl Tracker {
    pub(crate) fn new(range: Range<u64>) -> Self {
        Self { origin: range.start, range, current: None, split_points: 0, done: false }
    }

    pub(crate) fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// Claims a block if the range still owns it. Claiming the current block again changes nothing.
    pub(crate) fn claim(&mut self, block: ClaimedBlock) -> bool {
        if block.offset >= self.range.end {
            return false;
        }
        match self.current.replace(block) {
            Some(previous) if previous.offset == block.offset => return true,
            Some(_) => {}
            None => self.origin = block.offset,
        }
        self.split_points += u64::from(block.records > 0);
        true
    }

    /// Fixes the end for good, so that the seam can be checked there.
    pub(crate) fn finish(&mut self) {
        self.done = true;
    }

    /// `returned` counts the records handed over from the current block.
    pub(crate) fn progress(&self, returned: u64) -> Progress {
        let (fraction_consumed, consumed, split_points_remaining) = match self.current {
            _ if self.done => (Some(1.0), self.split_points, Some(0)),
            None => (Some(0.0), 0, None),
            Some(block) => (
                (self.range.end != UNBOUNDED).then(|| self.fraction(block, returned)),
                self.split_points - u64::from(block.records > 0),
                (block.end >= self.range.end).then_some(1),
            ),
        };
        Progress { fraction_consumed, split_points_consumed: Some(consumed), split_points_remaining }
    }

    fn fraction(&self, block: ClaimedBlock, returned: u64) -> f64 {
        let at = |offset: u64| (offset - self.range.start) as f64 / (self.range.end - self.range.start) as f64;
        let within = if block.records == 0 { 1.0 } else { returned as f64 / block.records as f64 };
        (at(block.offset) + within * (at(block.end) - at(block.offset))).min(1.0)
    }

    /// Gives up the range from `fraction` on, and returns what was given up.
    pub(crate) fn split_at_fraction(&mut self, fraction: f64) -> Result<Option<Range<u64>>> {
        if self.range.end == UNBOUNDED {
            return Ok(None);
        }
        let offset = (self.origin as f64 + fraction * (self.range.end - self.origin) as f64).floor() as i64;
        match u64::try_from(offset) {
            Ok(offset) => self.split_at_offset(offset),
            Err(_) => Err(self.outside(offset)),
        }
    }

    /// Keeps `fraction` of what is left, and returns the rest.
    pub(crate) fn split_remainder(&mut self, fraction: f64, returned: u64) -> Result<Option<Range<u64>>> {
        if !(0.0..=1.0).contains(&fraction) {
            return Err(Error::argument(format!("a fraction of the remainder is from 0 to 1, not {fraction}")));
        }
        match self.progress(returned).fraction_consumed {
            Some(consumed) => self.split_at_fraction((consumed + (1.0 - consumed) * fraction).min(1.0)),
            None => Ok(None),
        }
    }

    pub(crate) fn split_at_offset(&mut self, offset: u64) -> Result<Option<Range<u64>>> {
        if offset < self.range.start || offset > self.range.end {
            return Err(self.outside(offset));
        }
        let unclaimed = self.current.is_some_and(|block| block.offset < offset);
        if self.done || !unclaimed || offset == self.range.end {
            return Ok(None);
        }
        Ok(Some(offset..std::mem::replace(&mut self.range.end, offset)))
    }

    /// Ends the range where the caller's own tracker did. Unlike a split, this works before the first block.
    pub(crate) fn end_at(&mut self, offset: u64) -> Result<()> {
        if offset < self.range.start || offset > self.range.end {
            return Err(self.outside(offset));
        }
        if let Some(block) = self.current.filter(|block| offset <= block.offset) {
            return Err(Error::argument(format!("cannot end at {offset}: the block at {} was read", block.offset)));
        }
        self.range.end = offset;
        Ok(())
    }

    fn outside(&self, offset: impl std::fmt::Display) -> Error {
        Error::argument(format!("offset {offset} is outside the range [{}, {})", self.range.start, self.range.end))
    }
}
