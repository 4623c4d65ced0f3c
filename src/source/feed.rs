//! Moves one file's blocks through an output, a batch at a time. Readers and scans both build on it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::ahead::ReadAhead;
use super::filler::Filler;
use super::open::check_unchanged;
use super::remote::Planned;
use super::stage::{FIRST_READ, Obstacle, OpenFile, Stage};
use super::{Damage, Resume, Source};
use crate::container::Codec;
use crate::decode::{Decoder, Output};
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::options::OnDamage;
use crate::range::ClaimedBlock;
use crate::storage::FileInfo;

/// How the first block of a range is found.
#[derive(Clone, Copy)]
pub(super) enum Start {
    Search,
    /// Cheap and nearly always right. The caller checks it against the previous piece.
    Guess,
    Exact(Resume),
}

/// The records that one block gave to a batch. An empty block is a part too.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub(super) block: ClaimedBlock,
    pub(super) first: u64,
    pub(super) count: u64,
}

impl Part {
    /// Where to go on once `taken` of the part's records are handed over.
    pub(super) fn after(&self, taken: u64) -> Resume {
        match self.first + taken {
            skip if skip == self.block.records => Resume { offset: self.block.end, skip: 0 },
            skip => Resume { offset: self.block.offset, skip },
        }
    }
}

pub(super) enum Delivery<B> {
    /// There is no batch if every part is empty.
    Records {
        batch: Option<B>,
        bytes: usize,
        parts: Vec<Part>,
    },
    Gap(Damage),
    End,
}

enum State {
    Closed,
    Open(OpenFile),
    /// The header is unreadable, and the file is passed over. The error is kept until it is reported.
    Unreadable(Option<Error>),
}

/// How a feed takes part in what is fetched ahead from object stores.
pub(super) enum Ahead {
    /// It is the only feed, and its progress moves the requests on.
    Leads(Arc<ReadAhead>),
    Shares(Arc<ReadAhead>),
}

pub(super) struct Feed {
    source: Source,
    cancelled: Arc<AtomicBool>,
    ahead: Option<Ahead>,
    stage: Stage,
    /// The file's index in the source.
    index: Option<usize>,
    file: FileInfo,
    state: State,
    /// Records to step over in the first block.
    skip: u64,
    /// The empty blocks that [`Feed::peek`] stepped over.
    peeked_past: Vec<u64>,
    /// Bytes of output for one of input, as last seen.
    growth: f64,
}

impl Feed {
    pub(super) fn new(source: Source, budget: &Budget, cancelled: Arc<AtomicBool>, ahead: Option<Ahead>) -> Self {
        let stage = Stage::new(budget, cancelled.clone());
        let file = FileInfo::new("", 0);
        Self {
            source,
            cancelled,
            ahead,
            stage,
            index: None,
            file,
            state: State::Closed,
            skip: 0,
            peeked_past: Vec::new(),
            growth: 1.0,
        }
    }

    /// Goes to the first block of `range` in the source's file `index`. Nothing is decoded.
    pub(super) fn begin(&mut self, index: usize, range: Range<u64>, start: Start) -> Result<()> {
        self.skip = 0;
        self.stage.seek(range.end);
        if !(matches!(self.state, State::Open(_)) && self.index == Some(index) && !self.stage.window.is_stream()) {
            self.close();
            (self.index, self.file) = (Some(index), self.source.files()?[index].clone());
            self.state = self.open(index, &range).map_err(|error| error.in_file(&self.file.path))?;
        }
        let State::Open(open) = &self.state else { return Ok(()) };
        let first = match start {
            Start::Exact(resume) => {
                self.skip = resume.skip;
                Ok(Some(resume.offset))
            }
            Start::Search => self.stage.blocks(open).first_in(range.clone()),
            Start::Guess => self.stage.blocks(open).guess(range.clone()),
        };
        self.stage.seek(first.map_err(|error| error.in_file(&self.file.path))?.unwrap_or(range.end));
        Ok(())
    }

    fn open(&mut self, index: usize, range: &Range<u64>) -> Result<State> {
        let planned = (self.ahead.as_ref())
            .map(|(Ahead::Leads(ahead) | Ahead::Shares(ahead))| Planned { ahead: ahead.clone(), index });
        if let Some(Ahead::Leads(ahead)) = &self.ahead {
            ahead.advance((index, range.start), range.end);
            self.stage.leads = planned.clone();
        }
        let wanted = range.end.min(FIRST_READ).min(self.source.options().max_memory_bytes as u64 / 16);
        match self.source.open(&self.file, planned, &mut self.stage.window, if range.start == 0 { wanted } else { 0 }) {
            Ok(header) => {
                let codec = Codec::from_name(header.codec())?;
                Ok(State::Open(OpenFile { codec, decoder: self.source.catalog().decoder(header.schema())?, header }))
            }
            // The piece that owns offset 0 reports the whole file.
            Err(error) if self.source.passes_over(&self.file, &error) => {
                Ok(State::Unreadable((range.contains(&0) && self.file.size > 0).then_some(error)))
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn close(&mut self) {
        self.state = State::Closed;
        self.stage.window.detach();
    }

    /// Closes the feed for good, and ends its requests.
    pub(super) fn finish(&mut self) {
        self.close();
        (self.ahead, self.stage.leads) = (None, None);
    }

    /// Reads later files as `source` does.
    pub(super) fn set_source(&mut self, source: Source) {
        self.source = source;
    }

    pub(super) fn position(&self) -> u64 {
        self.stage.position()
    }

    pub(super) fn path(&self) -> &str {
        &self.file.path
    }

    pub(super) fn buffer(&self) -> &[u8] {
        self.stage.buffer()
    }

    /// False if it is too late for that.
    pub(super) fn keep_digests(&mut self) -> bool {
        self.stage.digests.get_or_insert_default();
        self.index.is_none()
    }

    pub(super) fn digest(&self, offset: u64) -> Option<[u8; 32]> {
        self.stage.digests.as_ref()?.get(&offset).copied()
    }

    pub(super) fn decoder(&self) -> Option<&Arc<Decoder>> {
        if let State::Open(open) = &self.state { Some(&open.decoder) } else { None }
    }

    /// The offset of the next thing before `end` that is not an empty block. Nothing is consumed.
    pub(super) fn peek(&mut self, end: u64) -> Option<u64> {
        let State::Open(open) = &self.state else {
            return matches!(self.state, State::Unreadable(Some(_))).then_some(0);
        };
        loop {
            self.stage.fill(open, end);
            match self.stage.staged.front() {
                Some(block) if block.run.offset < end && block.run.count == 0 => {
                    self.peeked_past.push(block.run.offset);
                    self.stage.staged.pop_front();
                }
                None if self.stage.obstacle.is_none() => return None,
                _ => return Some(self.position()).filter(|&offset| offset < end),
            }
        }
    }

    /// The next batch or gap among the blocks that start before `end`. An error concerns [`Feed::position`].
    pub(super) fn next<O: Output>(&mut self, output: &mut O, end: u64) -> Result<Delivery<O::Batch>> {
        let delivery = match &mut self.state {
            State::Closed => Err(Error::internal("no file is open")),
            State::Unreadable(error) => {
                Ok(error.take().map_or(Delivery::End, |error| self.gap(0..self.file.size, error)))
            }
            State::Open(open) => {
                let Self { stage, skip, growth, cancelled, file, .. } = self;
                let prepared = output.prepare(&open.decoder, &file.path);
                let mut filler = Filler::new(open, stage, output, skip, growth);
                prepared.and_then(|()| filler.run(end, cancelled)).and_then(|records| match records {
                    Some(records) => Ok(records),
                    None => self.pass_obstacle(end),
                })
            }
        };
        delivery.map_err(|error| error.in_file(&self.file.path))
    }

    fn pass_obstacle<B>(&mut self, end: u64) -> Result<Delivery<B>> {
        let offset = self.position();
        let (State::Open(open), Some(Obstacle { error, end: block_end })) =
            (&self.state, self.stage.obstacle.take_if(|_| offset < end))
        else {
            return Ok(Delivery::End);
        };
        let error = error.in_block(offset);
        if !error.is_damage() || self.source.options().on_damage == OnDamage::Fail {
            return Err(error);
        }
        let mut blocks = self.stage.blocks(open);
        let resumed = match block_end {
            Some(end) => blocks.resume_within(offset..end)?,
            None => blocks.resume_after(offset)?,
        };
        self.skip = 0;
        Ok(self.gap(offset..resumed, error))
    }

    fn gap<B>(&mut self, range: Range<u64>, error: Error) -> Delivery<B> {
        self.stage.seek(range.end);
        Delivery::Gap(Damage { path: self.file.path.clone(), range, cause: error.in_file(&self.file.path) })
    }

    /// The last checks of a piece: that the file is still the same and, if the piece ends at `seam.start`
    /// and stopped at `seam.end`, that the next piece begins there.
    pub(super) fn check_end(&mut self, seam: Option<Range<u64>>) -> Result<()> {
        let State::Open(open) = &self.state else { return Ok(()) };
        let mut blocks = self.stage.blocks(open);
        let seamless = seam.map_or(Ok(()), |Range { start: end, end: stopped }| {
            let empty_block = self.peeked_past.iter().copied().find(|offset| (end..stopped).contains(offset));
            blocks.check_seam(end, empty_block.unwrap_or(stopped))
        });
        check_unchanged(&self.file, blocks.window).and(seamless).map_err(|error| error.in_file(&self.file.path))
    }
}
