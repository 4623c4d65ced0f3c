//! Records from a reader: as Avro binary, as a value and as JSON.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::call::{ErrorOut, produce, produce_or_end};
use super::error::Status;
use super::reader::{Current, ReaderHandle, state_of};
use super::text::Bytes;
use super::value::ValueHandle;
use rangeio_avro::internal::Datum;
use rangeio_avro::{Error, Result};
use rangeio_avro::{JsonStyle, Record, RecordBlock};

/// Consecutive records of one block. What it points at lives until the reader is freed or reads again:
/// every rangeio_reader_next call is a read.
#[repr(C)]
pub struct Records {
    /// The records back to back, as Avro binary in `schema`. They have been checked.
    pub data: Bytes,
    /// At least 1.
    pub count: usize,
    /// JSON text.
    pub schema: Bytes,
    /// Above 0. While it stays the same in one reader, so does `schema`.
    pub schema_number: u64,
    pub path: Bytes,
    pub block_offset: u64,
    /// The first record's index in the block.
    pub first_index: u64,
}

/// One of the RANGEIO_JSON constants.
pub type JsonForm = i32;
/// Plain JSON: unions as their value, logical types as text, bytes as Base64.
pub const RANGEIO_JSON_PLAIN: JsonForm = 0;
/// Plain JSON, but bytes that are UTF-8 as text.
pub const RANGEIO_JSON_TEXT_BYTES: JsonForm = 1;
/// The JSON encoding of Avro's specification.
pub const RANGEIO_JSON_AVRO: JsonForm = 2;

pub(super) fn style_of(form: JsonForm) -> Result<JsonStyle> {
    match form {
        RANGEIO_JSON_PLAIN => Ok(JsonStyle::Plain),
        RANGEIO_JSON_TEXT_BYTES => Ok(JsonStyle::TextBytes),
        RANGEIO_JSON_AVRO => Ok(JsonStyle::Avro),
        _ => Err(Error::argument(format!("{form} is not a JSON style"))),
    }
}

impl Records {
    fn of(block: &RecordBlock<'_>) -> Self {
        Self {
            data: Bytes::of(block.data()),
            count: block.count(),
            schema: Bytes::of(block.schema()),
            schema_number: block.schema_number(),
            path: Bytes::of(block.path()),
            block_offset: block.block_offset(),
            first_index: block.first_index(),
        }
    }
}

/// The next block's records, or RANGEIO_END. A block above batch_rows or batch_bytes comes in several parts.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_next_block(
    reader: Option<&ReaderHandle>,
    records: Option<&mut MaybeUninit<Records>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(records, error, || Ok(state_of(reader)?.reader_mut().next_block()?.as_ref().map(Records::of)))
}

/// Moves to the next record, or gives RANGEIO_END. `record` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_next_record(
    reader: Option<&ReaderHandle>,
    record: Option<&mut MaybeUninit<Records>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(record.or(Some(&mut MaybeUninit::uninit())), error, || {
        let mut state = state_of(reader)?;
        let next = state.reader_mut().next_record()?.map(|record| Records::of(record.as_block()));
        state.current = next.as_ref().map(|_| Current::default());
        Ok(next)
    })
}

fn with_current<T>(
    reader: Option<&ReaderHandle>,
    work: impl FnOnce(Record<'_>, &mut Current) -> Result<T>,
) -> Result<T> {
    match state_of(reader)?.parts() {
        // SAFETY: `State` has a current record only from a `next_record` that gave one until the next read.
        (reader, Some(current)) => work(unsafe { reader.current_record() }?, current),
        _ => Err(Error::argument("there is no current record: call rangeio_reader_next_record first")),
    }
}

/// The record that rangeio_reader_next_record moved to. It lives until the reader's next read, or its end.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_value(
    reader: Option<&ReaderHandle>,
    value: Option<&mut MaybeUninit<*const ValueHandle<'static>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(value, error, || {
        with_current(reader, |record, current| {
            let value = match &mut current.value {
                Some(value) => value,
                empty => {
                    // SAFETY: it borrows heap memory of the reader, and `State` drops it before the reader changes.
                    let datum = unsafe { std::mem::transmute::<Datum<'_>, Datum<'static>>(record.datum()?) };
                    empty.insert(Box::new(datum))
                }
            };
            Ok(&raw const **value)
        })
    })
}

/// The same record as one line of JSON. The text ends in NUL, and lives until the reader's next read, or its end.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_json(
    reader: Option<&ReaderHandle>,
    style: JsonForm,
    json: Option<&mut MaybeUninit<*const c_char>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(json, error, || {
        let chosen = style_of(style)?;
        with_current(reader, |record, current| {
            let text = match &mut current.json[style as usize] {
                Some(text) => text,
                empty => empty.insert(record.to_json(chosen)? + "\0"),
            };
            Ok(text.as_ptr().cast())
        })
    })
}
