//! Reads a source on the caller's thread, claiming each block just before it is handed over.

use std::sync::atomic::Ordering::Relaxed;

use arrow_array::RecordBatch;

use super::ahead::{ReadAhead, Wanted};
use super::feed::{Ahead, Delivery, Feed, Part, Start};
use super::record::RecordState;
use super::{Control, Source};
use crate::decode::{ArrowOutput, Output};
use crate::error::{Error, Result};
use crate::memory::Budget;

/// Reads a source from front to back. It starts no thread, except those that all requests to object stores share.
///
/// A reader gives Arrow batches or records, whichever is asked for first. After an error it gives only that
/// error. Its [`Control`] splits or cancels it from other threads.
pub struct Reader {
    pub(super) claimer: Claimer,
    pub(super) budget: Budget,
    pub(super) mode: Mode,
}

pub(super) enum Mode {
    Undecided,
    Batches(Box<ArrowOutput>),
    Records(Box<RecordState>),
}

pub(super) struct Claimer {
    pub(super) control: Control,
    pub(super) feed: Feed,
    state: State,
}

#[derive(Clone)]
enum State {
    /// The ledger's file is not open yet.
    Before,
    Reading,
    /// The file's range has ended, and this is the first block that it does not own.
    Stopped(u64),
    Done,
    Failed(Error),
    /// A call began and did not return, so a panic left the feed in doubt.
    Interrupted,
}

/// A batch, of which the first `records` were claimed.
pub(super) struct Claimed<B> {
    pub(super) batch: B,
    pub(super) records: u64,
    pub(super) last: Part,
}

impl Source {
    /// A reader of the source. This matches the files, and opens none.
    pub fn reader(&self) -> Result<Reader> {
        let (control, budget) = (Control::new(self)?, Budget::new(self.options().max_memory_bytes));
        let ahead = ReadAhead::new(self, Wanted::Records, 1)?;
        ahead.iter().try_for_each(|ahead| ahead.draw_on(&budget))?;
        let feed = Feed::new(self.clone(), &budget, control.shared.cancelled.clone(), ahead.map(Ahead::Leads));
        Ok(Reader { claimer: Claimer { control, feed, state: State::Before }, budget, mode: Mode::Undecided })
    }
}

impl Reader {
    /// The handle for splits, progress, checkpoints, damage reports and cancelling. Clone it for another thread.
    pub fn control(&self) -> &Control {
        &self.claimer.control
    }

    /// The next Arrow batch. It has at least one row, and all its rows are from one file.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if let Mode::Undecided = self.mode {
            self.claimer.choose_schema(Source::for_batches)?;
            self.mode = Mode::Batches(Box::new(ArrowOutput::new(&self.budget)));
        }
        let Mode::Batches(output) = &mut self.mode else { return Err(mixed_outputs()) };
        Ok(self.claimer.next(&mut **output)?.map(|Claimed { batch, records, .. }| match records as usize {
            all if all == batch.num_rows() => batch,
            owned => crate::stack::with_room(self.claimer.depth(), || batch.slice(0, owned)),
        }))
    }

    /// The offset of the block that the next read starts in, without claiming it. `None` at the end.
    ///
    /// With [`Reader::end_at`], this lets a caller's own tracker decide which blocks are read.
    pub fn next_offset(&mut self) -> Result<Option<u64>> {
        self.claimer.control.ledger().source.only_file("the next offset")?;
        let unfinished = if let Mode::Records(records) = &self.mode { records.unfinished_block() } else { None };
        self.claimer.guarded(|claimer, state| match state {
            // Looking further would replace the bytes that the block's other records are read from.
            _ if unfinished.is_some() => Ok(unfinished),
            State::Before | State::Reading => {
                if let State::Before = state {
                    *state = claimer.begin()?;
                }
                let end = claimer.control.ledger().tracker.range().end;
                Ok(claimer.feed.peek(end))
            }
            _ => Ok(None),
        })
    }

    /// Ends the range at `offset`, which must be past every block read. Read on to the end, which checks the seam.
    pub fn end_at(&mut self, offset: u64) -> Result<()> {
        self.claimer.control.ledger().source.only_file("an end offset")?;
        let mut ledger = self.claimer.control.ledger();
        if matches!(self.claimer.state, State::Done) && offset != ledger.tracker.range().end {
            return Err(Error::argument("the reader has finished, so its end cannot move"));
        }
        ledger.tracker.end_at(offset)
    }
}

pub(super) fn mixed_outputs() -> Error {
    Error::argument("a reader gives either Arrow batches or records; open a checkpoint of it to change")
}

impl Claimer {
    pub(super) fn choose_schema(&mut self, choose: fn(&Source) -> Result<Source>) -> Result<()> {
        self.guarded(|claimer, _| {
            let unchosen = claimer.control.ledger().source.clone();
            let source = choose(&unchosen)?;
            claimer.feed.set_source(source.clone());
            claimer.control.ledger().source = source;
            Ok(())
        })
    }

    fn depth(&self) -> usize {
        self.feed.decoder().map_or(0, |decoder| decoder.options.max_schema_depth)
    }

    /// Runs `work` unless the reader has failed, and keeps any error for all later calls.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self, &mut State) -> Result<T>) -> Result<T> {
        let mut state = std::mem::replace(&mut self.state, State::Interrupted);
        let result = match &state {
            State::Failed(error) => Err(error.clone()),
            State::Interrupted => Err(Error::internal("an earlier call panicked")),
            State::Done => work(self, &mut state),
            _ if self.control.shared.cancelled.load(Relaxed) => Err(Error::cancelled()),
            _ => work(self, &mut state),
        };
        self.state = result.as_ref().map_or_else(|error| State::Failed(error.clone()), |_| state);
        if matches!(self.state, State::Failed(_) | State::Done) {
            self.feed.finish();
        }
        result
    }

    pub(super) fn next<O: Output>(&mut self, output: &mut O) -> Result<Option<Claimed<O::Batch>>> {
        self.guarded(|claimer, state| {
            loop {
                match *state {
                    State::Before => *state = claimer.begin()?,
                    State::Reading => {
                        if let Some(claimed) = claimer.advance(output, state)? {
                            return Ok(Some(claimed));
                        }
                    }
                    State::Stopped(stopped) => *state = claimer.finish_file(stopped)?,
                    _ => return Ok(None),
                }
            }
        })
    }

    fn begin(&mut self) -> Result<State> {
        let ledger = self.control.ledger();
        let (source, index, range) = (ledger.source.clone(), ledger.file, ledger.tracker.range());
        drop(ledger);
        if index >= source.files()?.len() {
            return Ok(State::Done);
        }
        self.feed.begin(index, range, source.resume.filter(|_| index == 0).map_or(Start::Search, Start::Exact))?;
        Ok(State::Reading)
    }

    /// Decodes without the lock, and then claims under it. A split in between only makes some work needless.
    fn advance<O: Output>(&mut self, output: &mut O, state: &mut State) -> Result<Option<Claimed<O::Batch>>> {
        let end = self.control.ledger().tracker.range().end;
        let delivery = self.feed.next(output, end);
        let mut ledger = self.control.ledger();
        let mut claimed = None;
        let stopped = match delivery {
            Ok(Delivery::Records { batch, parts, .. }) => {
                let last = parts.last().copied();
                let (records, refused) = ledger.claim(parts);
                claimed = batch.zip(last).filter(|_| records > 0).map(|(batch, last)| Claimed { batch, records, last });
                refused
            }
            Ok(Delivery::Gap(damage)) => Some(damage.range.start).filter(|_| !ledger.claim_gap(damage)),
            Ok(Delivery::End) => Some(self.feed.position()),
            Err(error) => Some(error.offset().filter(|&offset| offset >= ledger.tracker.range().end).ok_or(error)?),
        };
        *state = stopped.map_or(State::Reading, State::Stopped);
        Ok(claimed)
    }

    fn finish_file(&mut self, stopped: u64) -> Result<State> {
        let mut ledger = self.control.ledger();
        ledger.tracker.finish();
        let (source, next, end) = (ledger.source.clone(), ledger.file + 1, ledger.tracker.range().end);
        drop(ledger);
        self.feed.check_end(Some(end..stopped))?;
        self.feed.close();
        let Some(file) = source.files()?.get(next) else { return Ok(State::Done) };
        self.control.ledger().begin_file(next, file);
        Ok(State::Before)
    }
}
