//! Reads one range after another: opens the file, finds the first block, decodes, and checks the end.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::assignment::{Assignment, FileRange, Start};
use super::block_decoder::BlockDecoder;
use super::event::Event;
use super::loader::{FIRST_READ, OpenFile};
use crate::container::Header;
use crate::decode::{Decoder, Output};
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::options::Codec;
use crate::source::catalog::Catalog;
use crate::source::damage::Damage;
use crate::source::definition::{Resume, Source};
use crate::source::fileset::FileSet;
use crate::source::remote::Prefetched;
use crate::storage::FileInfo;

enum State {
    Closed,
    /// With the file's index in the source.
    Open(usize, OpenFile),
    /// The header is unreadable, and the file is passed over. The error is kept until it is reported.
    Unreadable(Option<Error>),
}

pub(crate) struct RangeDecoder {
    files: FileSet,
    prefetched: Option<Prefetched>,
    file: FileInfo,
    state: State,
    /// What the last file's decoder came from, and that file once it is closed. The next one often has its schema.
    catalog: Option<Arc<Catalog>>,
    closed: Option<OpenFile>,
    /// False between ranges. The file stays open, since the next range may be in it too.
    is_in_range: bool,
    block_decoder: BlockDecoder,
    /// The empty blocks that [`RangeDecoder::peek`] stepped over. Nobody has claimed them.
    peeked_past: Vec<u64>,
}

impl RangeDecoder {
    pub(crate) fn new(
        files: &FileSet,
        prefetched: Option<&Prefetched>,
        budget: &Budget,
        cancelled: &Arc<AtomicBool>,
    ) -> Self {
        Self {
            files: files.clone(),
            prefetched: prefetched.cloned(),
            file: FileInfo::new("", 0),
            state: State::Closed,
            catalog: None,
            closed: None,
            is_in_range: false,
            block_decoder: BlockDecoder::new(budget, cancelled.clone()),
            peeked_past: Vec::new(),
        }
    }

    /// The next event of the assigned range. After [`Event::Ended`], the next call begins whatever is assigned then.
    pub(crate) fn next<O: Output>(&mut self, output: &mut O, assignment: &dyn Assignment) -> Result<Event<O::Batch>> {
        let event = match self.is_in_range {
            false => self.begin(assignment).map(Event::Began),
            true => match self.decode(output, assignment) {
                Ok(Some(event)) => Ok(event),
                // A split may have given the failing block to another reader meanwhile.
                Err(error) if error.offset().is_none_or(|offset| offset < assignment.end()) => Err(error),
                Ok(None) | Err(_) => self.finish(assignment).map(Event::Ended),
            },
        };
        event.map_err(|error| error.in_file(&self.file.path))
    }

    /// The offset of the range's next block with records, or of its next gap. Nothing is decoded.
    pub(crate) fn peek(&mut self, assignment: &dyn Assignment) -> Result<Option<u64>> {
        if !self.is_in_range {
            self.begin(assignment).map_err(|error| error.in_file(&self.file.path))?;
        }
        Ok(match &self.state {
            State::Open(_, open) => self.block_decoder.peek(open, assignment, &mut self.peeked_past),
            state => matches!(state, State::Unreadable(Some(_))).then_some(0),
        })
    }

    /// Where the next block ends. `None` leaves it to decoding to find what is wrong with it.
    pub(crate) fn next_block_end(&mut self) -> Option<u64> {
        let State::Open(_, open) = &self.state else { return None };
        let offset = self.block_decoder.position();
        self.block_decoder.loader.finder(open).end_of(offset)
    }

    /// Gives up the range before its end.
    pub(crate) fn leave_range(&mut self) {
        self.is_in_range = false;
    }

    pub(crate) fn close(&mut self) {
        if let State::Open(_, open) = std::mem::replace(&mut self.state, State::Closed) {
            self.closed = Some(open);
        }
        self.block_decoder.loader.window.detach();
    }

    /// Returns the offset of the range's first block.
    fn begin(&mut self, assignment: &dyn Assignment) -> Result<u64> {
        let (source, FileRange { file: index, bytes, start, share_end }) = assignment.range();
        // A file's first range says where the next one must begin, even if it owns no block itself.
        let searched = bytes.start..if matches!(start, Start::Guess) { bytes.end } else { share_end };
        if !matches!(self.state, State::Open(open, _) if open == index) {
            self.close();
            let earlier = std::mem::replace(&mut self.file, source.files()?[index].clone());
            let folders = |file: &FileInfo| file.path.rsplit_once('/').map(|(folders, _)| folders.to_owned());
            self.closed.take_if(|_| source.options().partition_columns && folders(&earlier) != folders(&self.file));
            self.state = self.open(&source, index, &searched)?;
        }
        let at = |found: Option<u64>| Resume { offset: found.unwrap_or(searched.end), skip: 0 };
        let loader = &mut self.block_decoder.loader;
        let first = match (&self.state, start) {
            (State::Open(..), Start::Exact(resume)) => resume,
            (State::Open(_, open), Start::Search) => at(loader.finder(open).first_in(searched.clone())?),
            (State::Open(_, open), Start::Guess) => at(loader.finder(open).guess(searched.clone())?),
            _ => at(None),
        };
        self.block_decoder.seek(first);
        self.is_in_range = true;
        Ok(self.block_decoder.position())
    }

    fn open(&mut self, source: &Source, index: usize, bytes: &Range<u64>) -> Result<State> {
        let prefetched = self.prefetched.clone().map(|prefetched| (prefetched, index));
        // A range at the file's start gets its first blocks in the same read as the header.
        let first_read = bytes.end.min(FIRST_READ).min(source.options().max_memory_bytes as u64 / 16);
        let ahead = if bytes.start == 0 { first_read } else { 0 };
        match self.files.opener().open(&self.file, prefetched, &mut self.block_decoder.loader.window, ahead) {
            Ok(header) => {
                let (codec, decoder) =
                    (Codec::from_name(header.codec())?, self.decoder_for(&header, source.catalog())?);
                Ok(State::Open(index, OpenFile { header, codec, decoder }))
            }
            // The range that owns offset 0 reports the whole file.
            Err(error) if self.files.passes_over(&self.file, &error) => {
                Ok(State::Unreadable(bytes.contains(&0).then_some(error)))
            }
            Err(error) => Err(error),
        }
    }

    /// Threads that asked the catalog for every small file would wait for each other.
    fn decoder_for(&mut self, header: &Header, catalog: &Arc<Catalog>) -> Result<Arc<Decoder>> {
        if !self.catalog.as_ref().is_some_and(|last| Arc::ptr_eq(last, catalog)) {
            (self.catalog, self.closed) = (Some(catalog.clone()), None);
        }
        match self.closed.take() {
            Some(closed) if closed.header.schema() == header.schema() => Ok(closed.decoder),
            _ => catalog.decoder(header.schema(), &self.files, &self.file.path),
        }
    }

    /// Records or a gap. `None` if the range has no more.
    fn decode<O: Output>(&mut self, output: &mut O, assignment: &dyn Assignment) -> Result<Option<Event<O::Batch>>> {
        let path = &self.file.path;
        let lost = match &mut self.state {
            State::Open(_, open) => {
                output.prepare(&open.decoder, path)?;
                if let Some(decoded) = self.block_decoder.next_batch(open, output, assignment)? {
                    return Ok(Some(Event::Records(decoded)));
                }
                self.block_decoder.pass_obstacle(open, assignment.end())?
            }
            State::Unreadable(error) => error.take().map(|error| (0..self.file.size, error)),
            State::Closed => return Err(Error::internal("no file is open")),
        };
        Ok(lost.map(|(range, cause)| Event::Gap(Damage { path: path.clone(), range, cause: cause.in_file(path) })))
    }

    /// Checks that the file is still the same, and that the next piece begins where this range stopped.
    fn finish(&mut self, assignment: &dyn Assignment) -> Result<u64> {
        self.is_in_range = false;
        let stopped = self.block_decoder.position();
        let seam = assignment.finish(stopped);
        let State::Open(_, open) = &self.state else { return Ok(stopped) };
        let mut finder = self.block_decoder.loader.finder(open);
        let seamless = seam.as_ref().map_or(Ok(()), |seam| {
            let empty_block = self.peeked_past.iter().copied().find(|offset| seam.contains(offset));
            finder.check_seam(seam.start, empty_block.unwrap_or(seam.end))
        });
        self.files.opener().check_unchanged(&self.file, finder.window).and(seamless)?;
        if seam.is_some() {
            self.close();
        }
        Ok(stopped)
    }

    #[inline]
    pub(crate) fn path(&self) -> &str {
        &self.file.path
    }

    pub(crate) fn decoder(&self) -> Option<&Arc<Decoder>> {
        if let State::Open(_, open) = &self.state { Some(&open.decoder) } else { None }
    }

    /// The bytes that the last batch was decoded from.
    #[inline]
    pub(crate) fn buffer(&self) -> &[u8] {
        self.block_decoder.loader.buffer()
    }

    /// Makes [`RangeDecoder::stored`] work. False if a file has been opened already.
    pub(crate) fn keep_stored_blocks(&mut self) -> bool {
        self.block_decoder.loader.keeps_stored_blocks = true;
        matches!(self.state, State::Closed)
    }

    /// The file's own bytes of the block that the last batch ended in.
    pub(crate) fn stored(&self, block: Range<u64>) -> Option<&[u8]> {
        self.block_decoder.loader.keeps_stored_blocks.then(|| self.block_decoder.loader.window.get(block))
    }
}
