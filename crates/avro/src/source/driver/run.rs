//! The loop behind every reader and scan, and the owner of its read-ahead.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

use super::claims::Claims;
use super::tally::Tally;
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::source::definition::Source;
use crate::source::file::{Assignment, Decoded, Event, FileRange, Part, RangeDecoder};
use crate::source::remote::{Prefetched, ReadAhead, Wanted};
use crate::stack;
use crate::sync::lock;

pub(crate) struct Driver {
    pub(crate) claims: Arc<Mutex<Claims>>,
    pub(crate) tally: Arc<Tally>,
    read_ahead: Option<ReadAhead>,
    phase: Phase,
    health: Health,
}

#[derive(PartialEq)]
enum Phase {
    BeforeFile,
    InFile,
    Done,
}

enum Health {
    Sound,
    /// If a call finds this, the one before it panicked, and left the decoder in doubt.
    InCall,
    Failed(Error),
}

/// A batch, of which the first `records` were claimed. A split took the others.
pub(crate) struct Claimed<B> {
    pub(crate) batch: B,
    pub(crate) records: u64,
    pub(crate) last: Part,
}

impl Driver {
    /// For a read on this many `threads`. It matches the files, and opens none.
    pub(crate) fn new(source: &Source, threads: usize) -> Result<Self> {
        let tally = Arc::<Tally>::default();
        Ok(Self {
            claims: Arc::new(Mutex::new(Claims::new(source, tally.clone())?)),
            tally,
            read_ahead: source.files.read_ahead(Wanted::Blocks(source.range()), threads)?,
            phase: Phase::BeforeFile,
            health: Health::Sound,
        })
    }

    pub(crate) fn claims(&self) -> MutexGuard<'_, Claims> {
        lock(&self.claims)
    }

    pub(crate) fn prefetched(&self) -> Option<&Prefetched> {
        self.read_ahead.as_ref().map(ReadAhead::prefetched)
    }

    /// A decoder for the caller's thread, and the memory that it shares with the read-ahead and an output.
    pub(crate) fn sole_decoder(&self) -> Result<(RangeDecoder, Budget)> {
        let source = self.claims().source.clone();
        let budget = Budget::new(source.options().max_memory_bytes);
        self.read_ahead.iter().try_for_each(|read_ahead| read_ahead.draw_on(&budget))?;
        Ok((RangeDecoder::new(&source.files, self.prefetched(), &budget, &self.tally.cancelled), budget))
    }

    pub(crate) fn end_read_ahead(&mut self) {
        self.read_ahead = None;
    }

    pub(crate) fn is_done(&self) -> bool {
        self.phase == Phase::Done
    }

    /// The next batch with records. `decode` gives the next event of the range that the driver assigns it.
    ///
    /// Decoding holds no lock, and claiming does. So a split in between only makes some work needless.
    pub(crate) fn next<B>(&mut self, mut decode: impl FnMut(&Self) -> Result<Event<B>>) -> Result<Option<Claimed<B>>> {
        self.guarded(|driver| {
            while driver.enter_file() {
                match decode(driver)? {
                    Event::Began(_) => {}
                    Event::Records(Decoded { batch, parts, .. }) => {
                        let claimed = driver.claims().claim_records(parts);
                        if let Some((batch, (records @ 1.., last))) = batch.zip(claimed) {
                            return Ok(Some(Claimed { batch, records, last }));
                        }
                    }
                    Event::Gap(damage) => driver.claims().claim_gap(damage),
                    Event::Ended(_) => {
                        let has_next = driver.claims().next_file();
                        driver.phase = if has_next { Phase::BeforeFile } else { Phase::Done };
                    }
                }
            }
            Ok(None)
        })
    }

    /// False if no file is left.
    pub(crate) fn enter_file(&mut self) -> bool {
        if self.phase == Phase::BeforeFile && self.claims().files.is_empty() {
            self.phase = Phase::Done;
        } else if self.phase == Phase::BeforeFile {
            let start = self.claims().tracker.range().start;
            self.release_before(start);
            self.phase = Phase::InFile;
        }
        self.phase == Phase::InFile
    }

    /// Runs `work` unless the read has failed or is cancelled, and keeps any error for all later calls.
    pub(crate) fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = match std::mem::replace(&mut self.health, Health::InCall) {
            Health::Failed(error) => Err(error),
            Health::InCall => Err(Error::internal("an earlier call panicked")),
            Health::Sound if !self.is_done() && self.tally.cancelled.load(Relaxed) => Err(Error::cancelled()),
            Health::Sound => stack::or_error(|| work(self)),
        };
        self.health = result.as_ref().map_or_else(|error| Health::Failed(error.clone()), |_| Health::Sound);
        result
    }
}

/// A driver assigns what is unclaimed of its current file.
impl Assignment for Driver {
    fn range(&self) -> (Cow<'_, Source>, FileRange) {
        let claims = self.claims();
        (Cow::Owned(claims.source.clone()), claims.rest_of_file())
    }

    fn end(&self) -> u64 {
        self.claims().tracker.range().end
    }

    fn release_before(&self, offset: u64) {
        if let Some(read_ahead) = &self.read_ahead {
            let file = self.claims().file;
            read_ahead.advance((file, offset), self.end());
        }
    }

    fn finish(&self, stopped: u64) -> Option<Range<u64>> {
        Some(self.claims().finish_file(stopped))
    }
}
