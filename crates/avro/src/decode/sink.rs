//! Where the walker puts the bytes that it rewrites.

use std::ops::Range;

use crate::error::Result;
use crate::memory::Bytes;

/// `()` keeps nothing, so that only the checks remain.
pub(super) trait Sink {
    fn put(&mut self, bytes: &[u8]) -> Result<()>;
    fn put_long(&mut self, value: i64) -> Result<()>;
    fn len(&self) -> usize;
    /// Replaces everything from `start` on by `fragments` of it.
    fn rearrange(&mut self, start: usize, fragments: &[Range<usize>]) -> Result<()>;
}

impl Sink for () {
    #[inline(always)]
    fn put(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn put_long(&mut self, _: i64) -> Result<()> {
        Ok(())
    }

    fn len(&self) -> usize {
        0
    }

    fn rearrange(&mut self, _: usize, _: &[Range<usize>]) -> Result<()> {
        Ok(())
    }
}

impl Sink for Bytes {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        Bytes::put(self, bytes)
    }

    #[inline(always)]
    fn put_long(&mut self, value: i64) -> Result<()> {
        Bytes::put_long(self, value)
    }

    fn len(&self) -> usize {
        Vec::len(self)
    }

    fn rearrange(&mut self, start: usize, fragments: &[Range<usize>]) -> Result<()> {
        let end = Vec::len(self);
        self.reserve(end - start)?;
        fragments.iter().for_each(|fragment| self.extend_from_within(fragment.clone()));
        self.drain(start..end);
        Ok(())
    }
}
