//! Finds blocks: by following the chain, or by searching for the sync marker.

use std::ops::Range;

use memchr::memmem;

use super::header::MAGIC;
use super::{MARKER_BYTES, Marker, Window};
use crate::error::{Error, Result};
use crate::varint;

const MARKER: u64 = MARKER_BYTES as u64;
/// A block starts with two integers.
const PREFIX: u64 = 2 * varint::MAX_BYTES as u64;
const SEARCH_STEP: u64 = 72 << 10;
const WALK_AHEAD: u64 = 4 << 10;
/// Above this a size is tested against its marker before any memory is spent on it.
const TRUSTED_SIZE: u64 = 1 << 20;

/// Where a block is, and what it says it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockInfo {
    /// The first byte of the block, just after the preceding sync marker.
    pub offset: u64,
    /// The number of records.
    pub records: u64,
    /// The full stored size: count, length, payload and sync marker.
    pub bytes: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub(crate) offset: u64,
    pub(crate) records: u64,
    pub(crate) payload: Range<u64>,
}

impl Frame {
    /// From the first `bytes` of the block at `offset`.
    #[inline]
    fn parse(bytes: &[u8], offset: u64) -> Result<Self> {
        let (records, first) = non_negative(bytes, "record count").map_err(|error| match bytes.starts_with(MAGIC) {
            true => error.with_advice("another Avro file starts here, and container files cannot be joined end to end"),
            false => error,
        })?;
        let (size, second) = non_negative(&bytes[first..], "size")?;
        let start = offset + (first + second) as u64;
        Ok(Self { offset, records, payload: start..start.saturating_add(size).min(u64::MAX - MARKER) })
    }

    /// The offset of the next block.
    pub(crate) fn end(&self) -> u64 {
        self.payload.end + MARKER
    }

    pub(crate) fn info(&self) -> BlockInfo {
        BlockInfo { offset: self.offset, records: self.records, bytes: self.end() - self.offset }
    }
}

/// The number of records and the payload of one whole block.
pub(crate) fn split_block(block: &[u8]) -> Result<(u64, &[u8])> {
    match Frame::parse(block, 0)? {
        frame if frame.end() == block.len() as u64 => {
            Ok((frame.records, &block[frame.payload.start as usize..frame.payload.end as usize]))
        }
        frame => Err(Error::damaged(format!("the block states {} bytes and has {}", frame.end(), block.len()))),
    }
}

/// The blocks of the file that a window has open.
pub(crate) struct Blocks<'a> {
    pub(crate) window: &'a mut Window,
    pub(crate) marker: Marker,
    /// The offset of the first block.
    pub(crate) first: u64,
    pub(crate) max_block_bytes: usize,
    /// Whether walking the chain continues past damage.
    pub(crate) skip_damage: bool,
}

impl Blocks<'_> {
    /// Loads the block at `offset`, keeping all from `keep` on. `None` is the end of the file.
    #[inline]
    pub(crate) fn load(&mut self, offset: u64, keep: u64, ahead: u64) -> Result<Option<Frame>> {
        let Some(frame) = self.prefix(offset, keep, ahead)? else { return Ok(None) };
        let size = frame.payload.end - frame.payload.start;
        let too_large = size > self.max_block_bytes as u64;
        if (too_large || size > TRUSTED_SIZE) && !self.window.is_stream() {
            self.check_marker(&frame)?;
        }
        if too_large {
            return Err(Error::limit(format!("the block has {size} bytes"), "max_block_bytes", self.max_block_bytes));
        }
        self.window.load(keep..frame.end(), ahead.max(frame.end() + PREFIX))?;
        self.check_marker(&frame)?;
        Ok(Some(frame))
    }

    /// Checks that a block frames at `offset`, without reading its payload where that can be avoided.
    /// A stream cannot be read again, so all of it from `keep` on stays loaded.
    pub(crate) fn probe(&mut self, offset: u64, keep: u64) -> Result<Option<Frame>> {
        if self.window.is_stream() {
            return self.load(offset, keep, offset + SEARCH_STEP);
        }
        let frame = self.prefix(offset, offset, offset + WALK_AHEAD)?;
        frame.map(|frame| self.check_marker(&frame).map(|()| frame)).transpose()
    }

    /// Where the block at `offset` ends, if it frames. The window stays where it is.
    pub(crate) fn end_of(&mut self, offset: u64) -> Option<u64> {
        let mut buffer = [0; PREFIX as usize];
        let bytes = &mut buffer[..PREFIX.min(self.window.length().saturating_sub(offset)) as usize];
        let frame = self.window.peek(offset, bytes).and_then(|()| Frame::parse(bytes, offset)).ok()?;
        self.check_marker(&frame).ok().map(|()| frame.end())
    }

    #[inline]
    fn prefix(&mut self, offset: u64, keep: u64, ahead: u64) -> Result<Option<Frame>> {
        self.window.load(keep..offset + PREFIX, ahead)?;
        if offset >= self.window.length() {
            return Ok(None);
        }
        let frame = Frame::parse(self.window.get(offset..offset + PREFIX), offset)?;
        self.check_length(&frame)?;
        Ok(Some(frame))
    }

    #[inline]
    fn check_length(&self, frame: &Frame) -> Result<()> {
        if frame.end() <= self.window.length() {
            return Ok(());
        }
        let (needed, left) = (frame.end() - frame.offset, self.window.length() - frame.offset);
        Err(Error::damaged(format!("the file is truncated: the block needs {needed} bytes and {left} are left")))
    }

    #[inline]
    fn check_marker(&mut self, frame: &Frame) -> Result<()> {
        self.check_length(frame)?;
        let mut found = [0; MARKER_BYTES];
        self.window.peek(frame.payload.end, &mut found)?;
        if found == self.marker {
            return Ok(());
        }
        Err(Error::damaged(format!("the block does not end with the file's sync marker at {}", frame.payload.end)))
    }

    /// The first offset in `range` that directly follows the marker's bytes.
    fn search(&mut self, range: Range<u64>) -> Result<Option<u64>> {
        let mut from = range.start.max(self.first) - MARKER;
        loop {
            let until = (from + SEARCH_STEP).min(range.end.saturating_sub(1)).min(self.window.length());
            if until < from + MARKER {
                return Ok(None);
            }
            self.window.load(from..until, until + PREFIX)?;
            if let Some(index) = memmem::find(self.window.get(from..until), &self.marker) {
                return Ok(Some(from + index as u64 + MARKER));
            }
            from = until - (MARKER - 1);
        }
    }

    /// The offset after the block at `offset`, if one frames there. The file's end counts as one.
    fn step(&mut self, offset: u64, keep: u64) -> Result<Option<u64>> {
        match self.probe(offset, keep) {
            Ok(frame) => Ok(Some(frame.map_or(offset, |frame| frame.end()))),
            Err(error) if error.is_damage() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Tests an offset that the search found. The search may go on from inside its marker.
    fn frames_at(&mut self, offset: u64) -> Result<bool> {
        Ok(self.step(offset, offset - MARKER)?.is_some())
    }

    /// The first offset in `range` that follows a marker and frames a block, or ends the file.
    /// It can be wrong: data may imitate a block, and a damaged block is passed over.
    pub(crate) fn guess(&mut self, mut range: Range<u64>) -> Result<Option<u64>> {
        while let Some(offset) = self.search(range.clone())? {
            if self.frames_at(offset)? {
                return Ok(Some(offset));
            }
            range.start = offset + 1;
        }
        Ok(None)
    }

    /// Where reading goes on after a block at `offset` that does not frame.
    pub(crate) fn resume_after(&mut self, offset: u64) -> Result<u64> {
        // A marker that lost its place still ends 16 bytes or more after the damaged offset.
        Ok(self.guess(offset + MARKER..u64::MAX)?.unwrap_or(self.window.length()))
    }

    /// Where reading goes on after a block that frames and holds bad data.
    ///
    /// A wrong size that happens to reach a later marker hides the blocks in between. Unlike data that
    /// imitates blocks, they form a chain up to that marker.
    pub(crate) fn resume_within(&mut self, block: Range<u64>) -> Result<u64> {
        let mut from = block.start + MARKER;
        while let Some(hidden) = self.guess(from..block.end)? {
            let mut offset = hidden;
            while let Some(next) = self.step(offset, hidden)?.filter(|&next| offset < next && next <= block.end) {
                if next == block.end {
                    return Ok(hidden);
                }
                offset = next;
            }
            from = offset + MARKER;
        }
        Ok(block.end)
    }

    /// The first block at or after `range.start`, or `None` if no marker ends inside the range.
    pub(crate) fn first_in(&mut self, range: Range<u64>) -> Result<Option<u64>> {
        if range.start <= self.first {
            return Ok(Some(self.first));
        }
        if self.window.is_stream() {
            return self.walk_to(range.start).map(Some);
        }
        match self.search(range.clone())? {
            // Marker bytes inside data and a damaged block look alike here. Only the chain can tell.
            Some(offset) if !self.frames_at(offset)? => self.walk_to(range.start).map(Some),
            found => Ok(found),
        }
    }

    /// Follows the chain from the first block to the first one at or after `target`.
    fn walk_to(&mut self, target: u64) -> Result<u64> {
        let mut offset = self.first;
        while offset < target {
            offset = match self.probe(offset, offset) {
                Ok(Some(frame)) => frame.end(),
                Ok(None) => break,
                Err(error) if self.skip_damage && error.is_damage() => self.resume_after(offset)?,
                Err(error) => return Err(error.in_block(offset)),
            };
        }
        Ok(offset)
    }

    /// Fails unless the piece that starts at `end` begins at `stopped`, where this one left off.
    pub(crate) fn check_seam(&mut self, end: u64, stopped: u64) -> Result<()> {
        if end >= self.window.length() || end <= self.first || self.window.is_stream() {
            return Ok(());
        }
        // The next piece takes the first match. One before `stopped` is harmless only if it does not frame.
        let landed = match self.search(end..stopped)? {
            Some(offset) if self.frames_at(offset)? => offset,
            Some(_) => self.walk_to(end)?,
            None => stopped,
        };
        if landed == stopped {
            return Ok(());
        }
        Err(Error::damaged(format!(
            "the file cannot be cut at {end}: a sync marker inside a block's data imitates a block at {landed}, \
             and the next real one is at {stopped}; read this file whole"
        )))
    }
}

#[inline]
fn non_negative(bytes: &[u8], what: &str) -> Result<(u64, usize)> {
    match varint::read(bytes) {
        Ok((value @ 0.., length)) => Ok((value as u64, length)),
        Ok(_) => Err(Error::damaged(format!("the block's {what} is negative"))),
        Err(varint::Invalid::CutOff) => Err(Error::damaged(format!("the file is truncated inside the block's {what}"))),
        Err(varint::Invalid::TooLong) => Err(Error::damaged(format!("the block's {what} is malformed"))),
    }
}
