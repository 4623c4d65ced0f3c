//! What a decoder is asked to read.

use std::borrow::Cow;
use std::ops::Range;

use crate::source::definition::{Resume, Source};
use crate::storage::FileInfo;

/// How the first block of a range is found.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    Search,
    /// Cheap and nearly always right. The caller checks it against where the previous range ended.
    Guess,
    Exact(Resume),
}

/// The blocks that start in `bytes` of one of a source's files.
#[derive(Clone)]
pub(crate) struct FileRange {
    /// The file's index in the source.
    pub(crate) file: usize,
    pub(crate) bytes: Range<u64>,
    pub(crate) start: Start,
    /// Where the source's share of the file ends.
    pub(crate) share_end: u64,
}

impl FileRange {
    /// All of `share`, which is what a source owns of its file `index`.
    pub(crate) fn new(index: usize, file: &FileInfo, share: Range<u64>) -> Self {
        let share_end = share.end.min(file.size).max(share.start);
        Self { file: index, bytes: share.start..share_end, start: Start::Search, share_end }
    }

    /// From `resume` to the end of the source's share.
    pub(crate) fn resumed_at(self, resume: Resume) -> Self {
        Self { bytes: resume.offset.min(self.share_end)..self.share_end, start: Start::Exact(resume), ..self }
    }

    pub(crate) fn is_last_of_share(&self) -> bool {
        self.bytes.end == self.share_end
    }
}

/// Tells a decoder its range, whose end may move while it reads.
pub(crate) trait Assignment {
    /// Asked once, as the range begins.
    fn range(&self) -> (Cow<'_, Source>, FileRange);

    /// No block that starts at or after this offset is wanted.
    fn end(&self) -> u64;

    /// The decoder needs no byte before `offset` again.
    fn release_before(&self, offset: u64);

    /// No block is left, and the next one would be at `stopped`. The end must not move after this.
    ///
    /// At the end of the source's share of the file, this returns the seam: from that end to the first block that was
    /// not taken. The decoder then checks the seam, and closes the file.
    fn finish(&self, stopped: u64) -> Option<Range<u64>>;
}
