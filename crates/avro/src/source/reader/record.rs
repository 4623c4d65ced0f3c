//! Records that are borrowed from a reader: a block of them as Avro binary, or one in any form.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use apache_avro::types::Value;
use serde::Deserialize;

use crate::decode::{Datum, Decoder, JsonStyle, JsonWriter, Position, Table, deserialize, to_value};
use crate::error::{Error, Result};
use crate::memory::{Budget, Bytes};
use crate::stack;

/// Growing costs a longer text little, and one huge record must not make the next one reserve as much.
const MAX_JSON_GUESS: usize = 4 << 10;

/// What consecutive records share, until a file with another schema begins.
pub(super) struct RecordSchema {
    pub(super) decoder: Arc<Decoder>,
    /// Counts the reader's changes of schema, from 1.
    pub(super) number: u64,
    json: RefCell<Option<JsonWriter>>,
    /// The length of the last record's JSON, from which the next one's is guessed.
    json_bytes: Cell<usize>,
    table: OnceCell<Table>,
}

impl RecordSchema {
    pub(super) fn new(decoder: Arc<Decoder>, number: u64) -> Self {
        Self { decoder, number, json: RefCell::default(), json_bytes: Cell::new(0), table: OnceCell::new() }
    }
}

/// Consecutive records of one block, as Avro binary in the reader's schema. They have been checked.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use rangeio_avro::{Options, Source};
///
/// let mut reader = Source::new(path, &Options::new().columns(["fare"]))?.reader()?;
/// while let Some(block) = reader.next_block()? {
///     // Each record is now one double, for a decoder of your own.
///     assert_eq!(block.data().len(), 8 * block.count());
/// }
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
pub struct RecordBlock<'a> {
    pub(super) data: &'a [u8],
    /// `data`, and the batch's later records.
    pub(super) onward: &'a [u8],
    pub(super) count: usize,
    pub(super) position: Position<'a>,
    pub(super) schema: &'a RecordSchema,
    pub(super) budget: &'a Budget,
}

/// One record, borrowed from its reader.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use rangeio_avro::{JsonStyle, Options, Source};
///
/// let mut reader = Source::new(path, &Options::new().columns(["fare"]))?.reader()?;
/// while let Some(record) = reader.next_record()? {
///     assert!(record.to_json(JsonStyle::Plain)?.starts_with(r#"{"fare":"#));
/// }
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
pub struct Record<'a>(pub(super) RecordBlock<'a>);

impl<'a> RecordBlock<'a> {
    /// The records, back to back.
    #[inline]
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// How many records there are: at least one.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// The schema of the data, as JSON text.
    #[inline]
    pub fn schema(&self) -> &'a str {
        self.schema.decoder.plan.reader_json()
    }

    /// The file.
    #[inline]
    pub fn path(&self) -> &'a str {
        self.position.path
    }

    /// The block's offset in the file.
    #[inline]
    pub fn block_offset(&self) -> u64 {
        self.position.offset
    }

    /// The index in the block of the first record.
    #[inline]
    pub fn first_index(&self) -> u64 {
        self.position.index
    }

    #[doc(hidden)]
    pub fn schema_fingerprint(&self) -> [u8; 8] {
        self.schema.decoder.plan.reader.fingerprint()
    }

    /// Changes only when the schema may have.
    #[doc(hidden)]
    #[inline]
    pub fn schema_number(&self) -> u64 {
        self.schema.number
    }
}

impl<'a> Record<'a> {
    /// The record as Avro binary.
    #[inline]
    pub fn data(&self) -> &'a [u8] {
        self.0.data
    }

    /// Its schema, as JSON text.
    #[inline]
    pub fn schema(&self) -> &'a str {
        self.0.schema()
    }

    /// Its file.
    #[inline]
    pub fn path(&self) -> &'a str {
        self.0.path()
    }

    /// Its block's offset in the file.
    #[inline]
    pub fn block_offset(&self) -> u64 {
        self.0.block_offset()
    }

    /// Its index in the block.
    #[inline]
    pub fn index(&self) -> u64 {
        self.0.first_index()
    }

    /// The record as JSON text on one line.
    pub fn to_json(&self, style: JsonStyle) -> Result<String> {
        let mut cached = self.0.schema.json.borrow_mut();
        let writer = match &mut *cached {
            Some(writer) if writer.style() == style => writer,
            other => other.insert(stack::or_error(|| JsonWriter::new(&self.0.schema.decoder, style))?),
        };
        let mut text = Bytes::new(self.0.budget);
        // Without the room, the text grows as it is written.
        drop(text.reserve((self.0.schema.json_bytes.get() / 8 * 9).min(MAX_JSON_GUESS)));
        stack::or_error(|| writer.record(self.0.data, self.0.position, &mut text))
            .map_err(|error| self.locate(error))?;
        self.0.schema.json_bytes.set(text.len());
        String::from_utf8(text.take()).map_err(Error::internal)
    }

    /// The record as a value of the `apache-avro` crate.
    pub fn to_value(&self) -> Result<Value> {
        stack::or_error(|| to_value(&self.datum()?)).map_err(|error| self.locate(error))
    }

    /// The record as a type of the caller's, by the rules of [`apache_avro::from_value`], though no value is built.
    /// The type may borrow strings and bytes until the reader's next read.
    ///
    /// ```
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
    /// use rangeio_avro::{Options, Source};
    ///
    /// #[derive(serde::Deserialize)]
    /// struct Trip<'a> {
    ///     zone: &'a str,
    /// }
    ///
    /// let mut reader = Source::new(path, &Options::new())?.reader()?;
    /// while let Some(record) = reader.next_record()? {
    ///     let trip: Trip = record.deserialize()?;
    ///     assert!(!trip.zone.is_empty());
    /// }
    /// # Ok::<(), rangeio_avro::Error>(())
    /// ```
    #[inline]
    pub fn deserialize<T: Deserialize<'a>>(&self) -> Result<T> {
        let RecordBlock { onward, schema: RecordSchema { decoder, table, .. }, budget, .. } = self.0;
        let table = table.get_or_init(|| Table::new(&decoder.plan.reader, &decoder.options, budget));
        // SAFETY: a `RecordOutput` holds only records that the slicer or the walker has checked in the reader's schema,
        // and defaults that were encoded from JSON. Both check each string and key that they keep.
        unsafe { deserialize(table, onward, |error| self.locate(error)) }
    }

    #[doc(hidden)]
    #[inline]
    pub fn datum(&self) -> Result<Datum<'a>> {
        Datum::read(&self.0.schema.decoder, self.0.data, self.0.budget).map_err(|error| self.locate(error))
    }

    #[doc(hidden)]
    #[inline]
    pub fn as_block(&self) -> &RecordBlock<'a> {
        &self.0
    }

    #[doc(hidden)]
    pub fn locate(&self, error: Error) -> Error {
        error.in_record(self.index()).in_block(self.block_offset()).in_file(self.path())
    }
}
