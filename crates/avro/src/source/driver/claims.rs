//! Which blocks a read has claimed. Splits change this under the same lock, so each block has one owner.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::tally::Tally;
use crate::error::{Error, Result};
use crate::range::{ClaimedBlock, Tracker};
use crate::source::damage::Damage;
use crate::source::definition::{Resume, Source};
use crate::source::file::{FileRange, Part};
use crate::storage::FileInfo;
use crate::sync::lock;

pub(crate) struct Claims {
    pub(crate) source: Source,
    pub(crate) files: Arc<[FileInfo]>,
    /// The index of the file that is being read, and the tracker of its range.
    pub(crate) file: usize,
    pub(crate) tracker: Tracker,
    /// Where to go on in that file, after all that was claimed.
    resume: Option<Resume>,
    /// The first block that was decoded and then found to be split off.
    refused: Option<u64>,
    last_batch: Vec<Part>,
    tally: Arc<Tally>,
}

impl Claims {
    pub(super) fn new(source: &Source, tally: Arc<Tally>) -> Result<Self> {
        let files = source.files.matched()?.files.clone();
        Ok(Self {
            source: source.clone(),
            file: 0,
            tracker: Tracker::new(files.first().map_or(0..0, |file| source.share(0, file))),
            files,
            resume: source.resume,
            refused: None,
            last_batch: Vec::new(),
            tally,
        })
    }

    /// What is unclaimed of the current file.
    pub(super) fn rest_of_file(&self) -> FileRange {
        let whole = FileRange::new(self.file, &self.files[self.file], self.tracker.range());
        match self.resume {
            Some(resume) => whole.resumed_at(resume),
            None => whole,
        }
    }

    /// False, and no change, after the last file.
    pub(super) fn next_file(&mut self) -> bool {
        let Some(file) = self.files.get(self.file + 1) else { return false };
        self.file += 1;
        self.tracker = Tracker::new(self.source.share(self.file, file));
        (self.resume, self.refused, self.last_batch) = (None, None, Vec::new());
        true
    }

    fn claim(&mut self, block: ClaimedBlock) -> bool {
        let is_owned = self.tracker.claim(block);
        if !is_owned {
            self.refused.get_or_insert(block.offset);
        }
        is_owned
    }

    /// Claims the parts that the range still owns. Returns their number of records, and the last of them.
    pub(super) fn claim_records(&mut self, mut parts: Vec<Part>) -> Option<(u64, Part)> {
        parts.truncate(parts.iter().take_while(|part| self.claim(part.block)).count());
        let (last, records) = (*parts.last()?, parts.iter().map(|part| part.count).sum());
        let finished = parts.iter().filter(|part| part.ends_block());
        self.tally.bytes.fetch_add(finished.map(|part| part.block.end - part.block.offset).sum(), Relaxed);
        self.tally.records.fetch_add(records, Relaxed);
        (self.resume, self.last_batch) = (Some(last.after(last.count)), parts);
        Some((records, last))
    }

    pub(super) fn claim_gap(&mut self, damage: Damage) {
        let Range { start: offset, end } = damage.range;
        if self.claim(ClaimedBlock { offset, end, records: 0 }) {
            (self.resume, self.last_batch) = (Some(Resume { offset: end, skip: 0 }), Vec::new());
            self.tally.bytes.fetch_add(end - offset, Relaxed);
            lock(&self.tally.damage).push(damage);
        }
    }

    /// Refuses further splits, and returns the seam: from the range's end to the first block that was not claimed.
    pub(super) fn finish_file(&mut self, stopped: u64) -> Range<u64> {
        self.tracker.finish();
        self.tracker.range().end..self.refused.unwrap_or(stopped)
    }

    /// How many claimed records the caller has not seen, having taken `records_taken` in all.
    fn unseen(&self, records_taken: u64) -> u64 {
        self.tally.records.load(Relaxed).saturating_sub(records_taken)
    }

    /// The records of the current block that the caller has seen.
    pub(crate) fn taken_from_block(&self, records_taken: u64) -> u64 {
        let claimed = self.last_batch.last().map_or(0, |part| part.first + part.count);
        claimed.saturating_sub(self.unseen(records_taken))
    }

    /// A source of every record that the caller has not seen.
    pub(crate) fn checkpoint(&self, records_taken: u64) -> Result<Source> {
        self.source.rest(self.file, self.tracker.range(), self.resume_after(records_taken)?)
    }

    fn resume_after(&self, records_taken: u64) -> Result<Option<Resume>> {
        let mut unseen = self.unseen(records_taken);
        if unseen == 0 {
            return Ok(self.resume);
        }
        for part in self.last_batch.iter().rev() {
            match unseen.checked_sub(part.count) {
                Some(earlier @ 1..) => unseen = earlier,
                _ => return Ok(Some(part.after(part.count - unseen))),
            }
        }
        Err(Error::argument(format!("record {records_taken} is before the last batch, so it has no checkpoint")))
    }
}
