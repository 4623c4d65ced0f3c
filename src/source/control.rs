//! What other threads can do to a reader, and the ledger of claimed blocks that makes it safe.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use super::feed::Part;
use super::{Damage, Resume, Source, lock};
use crate::error::{Error, Result};
use crate::range::{ClaimedBlock, Progress, Tracker};
use crate::storage::{FileInfo, UNKNOWN_SIZE};

/// Splits, watches or cancels a [`Reader`](super::Reader) from any thread. No call waits for I/O.
///
/// A split that succeeds returns the rest of the range as a new source, and the reader stops short of it.
/// A refusal is `Ok(None)` and changes nothing. Splits are refused before the first record, after the last,
/// at or before the current block, and by a reader of several files or of a pipe.
#[derive(Clone)]
pub struct Control {
    pub(super) shared: Arc<Shared>,
    records_taken: Option<u64>,
}

pub(super) struct Shared {
    ledger: Mutex<Ledger>,
    pub(super) cancelled: Arc<AtomicBool>,
    /// The records that the caller has seen. It lags behind the ledger while a block is read one by one.
    pub(super) records_taken: AtomicU64,
    files: usize,
    is_splittable: bool,
}

pub(super) struct Ledger {
    pub(super) source: Source,
    pub(super) file: usize,
    pub(super) tracker: Tracker,
    /// The blocks of the last batch.
    parts: Vec<Part>,
    handed_over: u64,
    /// Where to go on in the current file, after all that was handed over.
    resume: Option<Resume>,
    damage: Vec<Damage>,
}

impl Ledger {
    pub(super) fn begin_file(&mut self, index: usize, file: &FileInfo) {
        (self.file, self.tracker, self.resume) = (index, Tracker::new(self.source.extent(index, file)), None);
        self.parts.clear();
    }

    /// Claims the parts that the range still owns. Returns their records, and the first block that it does not own.
    pub(super) fn claim(&mut self, mut parts: Vec<Part>) -> (u64, Option<u64>) {
        let owned = parts.iter().take_while(|part| self.tracker.claim(part.block)).count();
        let refused = parts.drain(owned..).next().map(|part| part.block.offset);
        let records = parts.iter().map(|part| part.count).sum();
        if let Some(last) = parts.last() {
            self.resume = Some(last.after(last.count));
            self.handed_over += records;
            self.parts = parts;
        }
        (records, refused)
    }

    pub(super) fn claim_gap(&mut self, damage: Damage) -> bool {
        let Range { start: offset, end } = damage.range;
        let is_owned = self.tracker.claim(ClaimedBlock { offset, end, records: 0 });
        if is_owned {
            self.resume = Some(Resume { offset: end, skip: 0 });
            self.parts.clear();
            self.damage.push(damage);
        }
        is_owned
    }

    /// The records of the current block that the caller has seen.
    fn taken_from_block(&self, records_taken: u64) -> u64 {
        let handed_over = self.parts.last().map_or(0, |part| part.first + part.count);
        handed_over.saturating_sub(self.handed_over.saturating_sub(records_taken))
    }

    fn resume_after(&self, records_taken: u64) -> Result<Option<Resume>> {
        let mut unseen = self.handed_over.saturating_sub(records_taken);
        if unseen == 0 {
            return Ok(self.resume);
        }
        for part in self.parts.iter().rev() {
            match unseen.checked_sub(part.count) {
                Some(earlier @ 1..) => unseen = earlier,
                _ => return Ok(Some(part.after(part.count - unseen))),
            }
        }
        Err(Error::argument(format!("record {records_taken} is before the last batch, so it has no checkpoint")))
    }
}

impl Control {
    pub(super) fn new(source: &Source) -> Result<Self> {
        let files = source.files()?;
        let ledger = Ledger {
            source: source.clone(),
            file: 0,
            tracker: Tracker::new(files.first().map_or(0..0, |file| source.extent(0, file))),
            parts: Vec::new(),
            handed_over: 0,
            resume: source.resume,
            damage: Vec::new(),
        };
        let shared = Shared {
            ledger: Mutex::new(ledger),
            cancelled: Arc::default(),
            records_taken: AtomicU64::new(u64::MAX),
            files: files.len(),
            is_splittable: matches!(files, [file] if file.size != UNKNOWN_SIZE),
        };
        Ok(Self { shared: Arc::new(shared), records_taken: None })
    }

    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.shared.ledger)
    }

    fn records_taken(&self) -> u64 {
        self.records_taken.unwrap_or_else(|| self.shared.records_taken.load(Relaxed))
    }

    /// For a caller who works through a batch or block itself: progress, checkpoints and splits of the
    /// remainder then count only the first `records` of the whole read as consumed.
    pub fn with_records_taken(&self, records: u64) -> Self {
        Self { shared: self.shared.clone(), records_taken: Some(records) }
    }

    /// How far the reader has come.
    pub fn progress(&self) -> Progress {
        let ledger = self.ledger();
        let own = ledger.tracker.progress(ledger.taken_from_block(self.records_taken()));
        match self.shared.files {
            1 => own,
            files => Progress {
                fraction_consumed: Some(match files {
                    0 => 0.0,
                    _ => (ledger.file as f64 + own.fraction_consumed.unwrap_or(0.0)) / files as f64,
                }),
                split_points_consumed: None,
                split_points_remaining: None,
            },
        }
    }

    /// Splits at `fraction` of the way from the first block to the range's end, as Beam's `splitAtFraction` does.
    pub fn split_at_fraction(&self, fraction: f64) -> Result<Option<Source>> {
        self.split(|ledger| ledger.tracker.split_at_fraction(fraction))
    }

    /// Keeps `fraction` of what is not read yet, and splits off the rest.
    pub fn split_remainder(&self, fraction: f64) -> Result<Option<Source>> {
        self.split(|ledger| ledger.tracker.split_remainder(fraction, ledger.taken_from_block(self.records_taken())))
    }

    /// Splits off the blocks that start at or after `offset`.
    pub fn split_at_offset(&self, offset: u64) -> Result<Option<Source>> {
        self.split(|ledger| ledger.tracker.split_at_offset(offset))
    }

    fn split(&self, cut: impl FnOnce(&mut Ledger) -> Result<Option<Range<u64>>>) -> Result<Option<Source>> {
        if !self.shared.is_splittable {
            return Ok(None);
        }
        let mut ledger = self.ledger();
        Ok(cut(&mut ledger)?.map(|rest| Source { range: Some(rest), resume: None, ..ledger.source.clone() }))
    }

    /// What the reader reads: its source, less what was split off.
    pub fn source(&self) -> Source {
        let ledger = self.ledger();
        let range = if self.shared.is_splittable { Some(ledger.tracker.range()) } else { ledger.source.range() };
        Source { range, ..ledger.source.clone() }
    }

    /// A source of every record that has not been handed over. Store its [`Source::descriptor`] to resume later.
    pub fn checkpoint(&self) -> Result<Source> {
        let ledger = self.ledger();
        ledger.source.rest(ledger.file, ledger.tracker.range(), ledger.resume_after(self.records_taken())?)
    }

    /// The bytes lost so far under `on_damage=skip`, in file order.
    pub fn damage(&self) -> Vec<Damage> {
        self.damage_from(0, usize::MAX)
    }

    pub(crate) fn damage_from(&self, first: usize, count: usize) -> Vec<Damage> {
        self.ledger().damage.iter().skip(first).take(count).cloned().collect()
    }

    /// Makes the running read, or the next one, fail as cancelled. A call into the storage is not interrupted.
    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Relaxed);
    }
}
