//! A reused buffer that holds one stretch of an open file.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Budget, Bytes};
use crate::storage::{StorageFile, UNKNOWN_SIZE};

const STREAM_STEP: usize = 1 << 20;

pub(crate) struct Window {
    file: Option<Box<dyn StorageFile>>,
    length: u64,
    is_stream: bool,
    /// Its length only grows, so that it is zeroed once. `held` says how much of it is the file's.
    buffer: Bytes,
    held: Range<u64>,
    cancelled: Arc<AtomicBool>,
}

impl Window {
    pub(crate) fn new(budget: &Budget, cancelled: Arc<AtomicBool>) -> Self {
        Self { file: None, length: 0, is_stream: false, buffer: Bytes::new(budget), held: 0..0, cancelled }
    }

    pub(crate) fn attach(&mut self, file: Box<dyn StorageFile>, length: u64) {
        self.file = Some(file);
        self.length = length;
        self.is_stream = length == UNKNOWN_SIZE;
        self.held = 0..0;
    }

    pub(crate) fn cancelled(&self) -> Arc<AtomicBool> {
        self.cancelled.clone()
    }

    pub(crate) fn detach(&mut self) -> Option<Box<dyn StorageFile>> {
        self.file.take()
    }

    pub(crate) fn file(&mut self) -> Result<&mut dyn StorageFile> {
        let file = self.file.as_mut().ok_or_else(|| Error::internal("no file is open"))?;
        Ok(file.as_mut())
    }

    /// A stream's length is known once a load has met its end.
    pub(crate) fn length(&self) -> u64 {
        self.length
    }

    pub(crate) fn is_stream(&self) -> bool {
        self.is_stream
    }

    /// Holds `needed`, as far as the file goes. If that takes a read, it asks for all up to `ahead`.
    #[inline]
    pub(crate) fn load(&mut self, needed: Range<u64>, ahead: u64) -> Result<()> {
        let needed = needed.start.min(self.length)..needed.end.min(self.length);
        if self.holds(&needed) { Ok(()) } else { self.refill(needed, ahead) }
    }

    fn holds(&self, range: &Range<u64>) -> bool {
        self.held.start <= range.start && range.end <= self.held.end
    }

    fn refill(&mut self, needed: Range<u64>, ahead: u64) -> Result<()> {
        if !self.held.contains(&needed.start) {
            self.held.end = needed.start;
        } else if needed.start > self.held.start {
            let kept = self.index(needed.start)..self.index(self.held.end);
            self.buffer.copy_within(kept, 0);
        }
        self.held.start = needed.start;
        let wanted = self.index(ahead.clamp(needed.end, self.length));
        while self.held.end < needed.end {
            let held = self.index(self.held.end);
            // Nothing vouches for a size stated in a stream, so the buffer grows only as bytes arrive.
            let free = held..if self.is_stream { wanted.min(held + STREAM_STEP) } else { wanted };
            self.buffer.extend_to(free.end)?;
            match read(&mut self.file, &self.cancelled, &mut self.buffer[free], self.held.end)? {
                0 if self.is_stream => {
                    self.length = self.held.end;
                    break;
                }
                0 => return Err(shrunk()),
                count => self.held.end += count as u64,
            }
        }
        Ok(())
    }

    /// Fills `out` from `offset` without giving up what is held.
    pub(crate) fn peek(&mut self, mut offset: u64, mut out: &mut [u8]) -> Result<()> {
        let range = offset..offset + out.len() as u64;
        if self.holds(&range) {
            out.copy_from_slice(self.get(range));
            return Ok(());
        }
        while !out.is_empty() {
            let count = read(&mut self.file, &self.cancelled, out, offset)?;
            if count == 0 {
                return Err(shrunk());
            }
            offset += count as u64;
            out = &mut out[count..];
        }
        Ok(())
    }

    /// Where a held offset is in [`Window::buffer`].
    pub(crate) fn index(&self, offset: u64) -> usize {
        usize::try_from(offset - self.held.start).unwrap_or(usize::MAX)
    }

    /// The held part of `range`, whose start was loaded.
    pub(crate) fn get(&self, range: Range<u64>) -> &[u8] {
        &self.buffer[self.index(range.start.min(self.held.end))..self.index(range.end.min(self.held.end))]
    }

    /// Makes the buffer run at least `padding` bytes past what is held.
    pub(crate) fn pad(&mut self, padding: usize) -> Result<()> {
        self.buffer.extend_to(self.index(self.held.end) + padding)
    }

    pub(crate) fn buffer(&self) -> &[u8] {
        &self.buffer
    }
}

fn read(file: &mut Option<Box<dyn StorageFile>>, cancelled: &AtomicBool, out: &mut [u8], offset: u64) -> Result<usize> {
    let file = file.as_mut().ok_or_else(|| Error::internal("no file is open"))?;
    loop {
        if cancelled.load(Relaxed) {
            return Err(Error::cancelled());
        }
        match file.read_at(out, offset) {
            Ok(count) if count <= out.len() => return Ok(count),
            Ok(_) => return Err(Error::new(ErrorKind::Io, "the storage returned more bytes than were asked for")),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(Error::io(&error)),
        }
    }
}

fn shrunk() -> Error {
    Error::new(ErrorKind::Changed, "the file changed while it was read: it ends before its listed size")
}
