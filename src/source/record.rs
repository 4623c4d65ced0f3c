//! Records from a reader: a block at a time as Avro binary, or one by one.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use apache_avro::types::Value;
use serde::de::DeserializeOwned;

use super::reader::{Mode, mixed_outputs};
use super::{Reader, Source};
use crate::decode::{Datum, Decoder, JsonStyle, JsonWriter, Position, RecordOutput, to_value};
use crate::error::{Error, Result};
use crate::memory::{Budget, Bytes};
use crate::schema::Schema;
use crate::stack;

pub(super) struct RecordState {
    output: RecordOutput,
    decoder: Option<Arc<Decoder>>,
    /// Counts the changes of decoder.
    schema_number: u64,
    json: RefCell<Option<JsonWriter>>,
    /// The output's batch: its block, and the index there of its first record.
    offset: u64,
    first: u64,
    count: usize,
    /// How many of the batch's records, and of all records, were handed over.
    taken: usize,
    total_taken: u64,
}

/// Consecutive records of one block, as Avro binary in the reader's schema. They have been checked.
pub struct RecordBlock<'a> {
    data: &'a [u8],
    count: usize,
    position: Position<'a>,
    decoder: &'a Decoder,
    state: &'a RecordState,
    budget: &'a Budget,
}

/// One record, borrowed from its reader.
pub struct Record<'a>(RecordBlock<'a>);

impl Reader {
    /// The next block's records. A block larger than `batch_rows` or `batch_bytes` comes in several parts.
    pub fn next_block(&mut self) -> Result<Option<RecordBlock<'_>>> {
        self.take(usize::MAX)
    }

    /// The next record.
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        Ok(self.take(1)?.map(Record))
    }

    /// The remaining records as values.
    pub fn values(self) -> Records<impl FnMut(&Record<'_>) -> Result<Value>> {
        self.parse(|record| record.to_value())
    }

    /// The remaining records as a type of the caller's.
    pub fn deserialize<T: DeserializeOwned>(self) -> Records<impl FnMut(&Record<'_>) -> Result<T>> {
        self.parse(|record| record.deserialize())
    }

    /// The remaining records, each passed through `parse`.
    pub fn parse<T, E: From<Error>, F: FnMut(&Record<'_>) -> Result<T, E>>(self, parse: F) -> Records<F> {
        Records { reader: Some(self), parse }
    }

    fn take(&mut self, most: usize) -> Result<Option<RecordBlock<'_>>> {
        if let Mode::Undecided = self.mode {
            self.claimer.choose_schema(Source::for_records)?;
            self.mode = Mode::Records(Box::new(RecordState::new(&self.budget)));
            self.claimer.control.shared.records_taken.store(0, Relaxed);
        }
        let Mode::Records(state) = &mut self.mode else { return Err(mixed_outputs()) };
        if state.taken == state.count || self.claimer.control.shared.cancelled.load(Relaxed) {
            let Some(claimed) = self.claimer.next(&mut state.output)? else { return Ok(None) };
            (state.offset, state.first) = (claimed.last.block.offset, claimed.last.first);
            (state.count, state.taken) = (claimed.records as usize, 0);
            if state.decoder.as_ref().map(Arc::as_ptr) != self.claimer.feed.decoder().map(Arc::as_ptr) {
                (state.decoder, state.json) = (self.claimer.feed.decoder().cloned(), RefCell::default());
                state.schema_number += 1;
            }
        }
        let count = most.min(state.count - state.taken);
        state.taken += count;
        state.total_taken += count as u64;
        self.claimer.control.shared.records_taken.store(state.total_taken, Relaxed);
        self.last_taken(count).map(Some)
    }

    /// The last `count` records that were handed over.
    fn last_taken(&self, count: usize) -> Result<RecordBlock<'_>> {
        let Mode::Records(state) = &self.mode else { return Err(mixed_outputs()) };
        let first = state.taken - count;
        let bytes = state.output.record(first).start..state.output.record(state.taken - 1).end;
        Ok(RecordBlock {
            data: &state.output.data(self.claimer.feed.buffer())[bytes],
            count,
            position: Position {
                path: self.claimer.feed.path(),
                offset: state.offset,
                index: state.first + first as u64,
            },
            decoder: state.decoder.as_ref().ok_or_else(|| Error::internal("records without a decoder"))?,
            state,
            budget: &self.budget,
        })
    }

    /// What the last call gave again, if that was a [`Reader::next_record`] that succeeded.
    pub(crate) fn current_record(&self) -> Result<Record<'_>> {
        self.last_taken(1).map(Record)
    }
}

impl RecordState {
    fn new(budget: &Budget) -> Self {
        Self {
            output: RecordOutput::new(budget),
            decoder: None,
            schema_number: 0,
            json: RefCell::default(),
            offset: 0,
            first: 0,
            count: 0,
            taken: 0,
            total_taken: 0,
        }
    }

    /// The offset of the output's block, if some of its records have not been handed over.
    pub(super) fn unfinished_block(&self) -> Option<u64> {
        (self.taken < self.count).then_some(self.offset)
    }
}

impl<'a> RecordBlock<'a> {
    /// The records, back to back.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// How many records there are: at least one.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The schema of the data, as JSON text.
    pub fn schema(&self) -> &'a str {
        self.decoder.plan.reader_json()
    }

    /// The file.
    pub fn path(&self) -> &'a str {
        self.position.path
    }

    /// The block's offset in the file.
    pub fn block_offset(&self) -> u64 {
        self.position.offset
    }

    /// The index in the block of the first record.
    pub fn first_index(&self) -> u64 {
        self.position.index
    }

    pub(crate) fn parsed_schema(&self) -> &Schema {
        &self.decoder.plan.reader
    }

    /// Changes only when the schema may have.
    pub(crate) fn schema_number(&self) -> u64 {
        self.state.schema_number
    }
}

impl<'a> Record<'a> {
    /// The record as Avro binary.
    pub fn data(&self) -> &'a [u8] {
        self.0.data
    }

    /// Its schema, as JSON text.
    pub fn schema(&self) -> &'a str {
        self.0.schema()
    }

    /// Its file.
    pub fn path(&self) -> &'a str {
        self.0.path()
    }

    /// Its block's offset in the file.
    pub fn block_offset(&self) -> u64 {
        self.0.block_offset()
    }

    /// Its index in the block.
    pub fn index(&self) -> u64 {
        self.0.first_index()
    }

    /// The record as JSON text on one line.
    pub fn to_json(&self, style: JsonStyle) -> Result<String> {
        let mut cached = self.0.state.json.borrow_mut();
        let writer = match &mut *cached {
            Some(writer) if writer.style() == style => writer,
            other => other.insert(JsonWriter::new(self.0.decoder, style)?),
        };
        let mut text = Bytes::new(self.0.budget);
        writer.record(self.0.data, self.0.position, &mut text).map_err(|error| self.locate(error))?;
        String::from_utf8(text.take()).map_err(Error::internal)
    }

    /// The record as a value of the `apache-avro` crate.
    pub fn to_value(&self) -> Result<Value> {
        to_value(&self.datum()?).map(|(value, _)| value).map_err(|error| self.locate(error))
    }

    /// The record as a type of the caller's, by the rules of [`apache_avro::from_value`].
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        let (value, levels) = to_value(&self.datum()?).map_err(|error| self.locate(error))?;
        let converted = stack::with_room(levels, move || apache_avro::from_value(&value));
        let type_name = std::any::type_name::<T>();
        converted.map_err(|error| self.locate(Error::mismatch(format!("the record is not a {type_name}: {error}"))))
    }

    pub(crate) fn datum(&self) -> Result<Datum<'a>> {
        Datum::read(self.0.decoder, self.0.data, self.0.budget).map_err(|error| self.locate(error))
    }

    pub(crate) fn as_block(&self) -> &RecordBlock<'a> {
        &self.0
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        error.in_record(self.index()).in_block(self.block_offset()).in_file(self.path())
    }
}

/// An iterator over a reader's records. It ends after an error in reading, and goes on after one in parsing.
pub struct Records<F> {
    reader: Option<Reader>,
    parse: F,
}

impl<T, E: From<Error>, F: FnMut(&Record<'_>) -> Result<T, E>> Iterator for Records<F> {
    type Item = Result<T, E>;

    fn next(&mut self) -> Option<Self::Item> {
        let end = match self.reader.as_mut()?.next_record() {
            Ok(Some(record)) => return Some((self.parse)(&record)),
            end => end.err(),
        };
        self.reader = None;
        end.map(|error| Err(error.into()))
    }
}
