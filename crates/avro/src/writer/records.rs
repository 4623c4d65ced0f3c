//! The writer: it takes records in any of three forms, and fills blocks with them.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;

use super::file::{Destination, Files};
use super::packing::Packer;
use crate::container::{Inflater, header_bytes, split_block};
use crate::decode::{Chunks, Decoder, is_tiny};
use crate::encode::{Encoded, derive_schema, with_rows};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Budget, Bytes};
use crate::options::{Codec, ParsedOptions, WriterOptions};
use crate::schema::{ChosenBy, Schema, resolve};
use crate::stack;
use crate::storage::Draft;

/// A tenth of what readers take in a block by default.
const MAX_EMPTY_ITEMS: u64 = 1_000_000;

/// Writes an Avro container file from Arrow batches, encoded records or whole blocks, in any mixture.
///
/// After an error it gives only that error. The file is whole only once [`Writer::finish`] has succeeded.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// # let folder = tempfile::tempdir()?;
/// # let copy = folder.path().join("fares.avro");
/// use rangeio_avro::{Codec, Options, Source, Writer, WriterOptions};
///
/// let source = Source::new(path, &Options::new().columns(["id", "fare"]))?;
/// let mut writer = Writer::create(copy, &WriterOptions::new().codec(Codec::Zstandard))?;
/// for batch in source.scan()? {
///     writer.write_batch(&batch?)?;
/// }
/// assert_eq!(writer.finish()?.records, 2000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Writer<'a> {
    packer: Packer<'a>,
    codec: Codec,
    block_bytes: usize,
    metadata: BTreeMap<String, Vec<u8>>,
    /// The schema, with what checks records against it. `None` until the first batch, if it is derived.
    decoder: Option<Arc<Decoder>>,
    inflater: Inflater,
    /// The block that is being filled, and its number of records.
    open: Encoded,
    open_records: u64,
    records: u64,
    failure: Option<Error>,
}

/// What a [`Writer`] has written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// How many records.
    pub records: u64,
    /// The size of the file.
    pub bytes: u64,
}

impl Writer<'static> {
    /// Writes to a path or to an object store's URL. The file appears, or is replaced, when the writer finishes.
    pub fn create(location: impl AsRef<Path>, options: &WriterOptions) -> Result<Self> {
        options.checked()?;
        Self::to(Draft::with_access(location.as_ref(), options.access())?, options)
    }
}

impl<'a> Writer<'a> {
    /// Writes to `output`. Until the writer finishes, what is there reads as a truncated file.
    pub fn new(output: impl Write + Send + 'a, options: &WriterOptions) -> Result<Self> {
        Self::to(Box::new(output) as Box<dyn Write + Send + 'a>, options)
    }

    #[doc(hidden)]
    pub fn to(destination: impl Destination + 'a, options: &WriterOptions) -> Result<Self> {
        let (parsed, metadata) = options.checked()?;
        let mut writer = Self {
            packer: Packer::new(parsed.codec, parsed.threads, Files::new(Box::new(destination))),
            codec: parsed.codec,
            block_bytes: parsed.block_bytes,
            metadata: metadata.clone(),
            decoder: None,
            inflater: Inflater::default(),
            open: Encoded::default(),
            open_records: 0,
            records: 0,
            failure: None,
        };
        parsed
            .schema
            .iter()
            .try_for_each(|text| writer.guarded(|writer| writer.take_schema(text, options.inherits_schema)))?;
        Ok(writer)
    }

    /// Writes the batch's rows. Columns are matched to the schema's fields by name.
    ///
    /// Without the option `schema`, the first batch decides it, even one with no rows.
    pub fn write_batch(&mut self, batch: &RecordBatch) -> Result<()> {
        self.guarded(|writer| {
            if writer.decoder.is_none() {
                writer.take_schema(&derive_schema(batch.schema_ref().fields(), &ParsedOptions::default())?, false)?;
            }
            let decoder = writer.decoder()?;
            let schema = &*decoder.plan.writer;
            let empty_weight = schema[schema.root].empty_weight;
            with_rows(batch, schema, &decoder.options, |rows| {
                (0..batch.num_rows()).try_for_each(|row| {
                    let is_readable = |open: &Encoded| open.empty_items <= decoder.options.max_empty_items as u64;
                    let written = rows.write(row, &mut writer.open);
                    let written = written.and_then(|()| is_readable(&writer.open).then_some(()).ok_or_else(too_empty));
                    written.map_err(|error| error.in_record(writer.records))?;
                    writer.added(1, empty_weight)
                })
            })
        })
    }

    /// Writes `count` records that lie back to back in `data`, as Avro binary in the writer's schema. They are checked.
    pub fn write_records(&mut self, data: &[u8], count: u64) -> Result<()> {
        self.guarded(|writer| writer.check_and_add(data, count))
    }

    /// Copies a block of another file that has the same schema and codec, from its record count to its sync marker.
    /// `Source::blocks` says where a file's blocks are.
    ///
    /// The block is checked. It is not compressed again, unless it is so small that it is joined with others.
    pub fn write_block(&mut self, block: &[u8]) -> Result<()> {
        self.guarded(|writer| {
            let ((count, payload), decoder) = (split_block(block)?, writer.decoder()?);
            let mut data = Bytes::new(&Budget::new(decoder.options.max_memory_bytes));
            writer.inflater.inflate(writer.codec, payload, &mut data, decoder.options.max_block_bytes)?;
            if is_tiny(data.len(), writer.block_bytes) {
                return writer.check_and_add(&data, count);
            }
            decoder.check_records(&data, count, |_, _| Ok(()))?;
            writer.copy(count, payload)
        })
    }

    /// For the command: what a scan has checked, in the writer's schema and for its codec.
    #[doc(hidden)]
    pub fn write_chunks(&mut self, chunks: &Chunks) -> Result<()> {
        self.guarded(|writer| {
            chunks.iter().try_for_each(|(chunk, bytes)| match chunk.is_compressed {
                true => writer.copy(chunk.records, bytes),
                false => writer.add(bytes, chunk.records, chunk.empty_items),
            })
        })
    }

    /// For the log's export: one record that a decoder has checked against the writer's schema.
    #[doc(hidden)]
    pub fn write_checked(&mut self, record: &[u8], empty_items: u64) -> Result<()> {
        self.guarded(|writer| writer.add(record, 1, empty_items))
    }

    /// Ends the file, and flushes the output. A writer that is dropped instead leaves no whole file.
    pub fn finish(mut self) -> Result<Written> {
        self.guarded(|writer| {
            writer.decoder()?;
            writer.end_block(true)?;
            writer.packer.end()?;
            Ok(Written { records: writer.records, bytes: writer.packer.files.bytes })
        })
    }

    /// For the C API: makes the writer fail, because what it was to write cannot be had.
    #[doc(hidden)]
    pub fn fail(&mut self, error: Error) -> Error {
        self.failure.get_or_insert(error).clone()
    }

    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.failure.clone().map_or(Ok(()), Err)?;
        // If a call finds this, the one before it panicked inside a record.
        self.failure = Some(Error::internal("an earlier call panicked"));
        let result = stack::or_error(|| work(self));
        self.failure = result.as_ref().err().cloned();
        result
    }

    fn take_schema(&mut self, text: &str, is_inherited: bool) -> Result<()> {
        let limits = Arc::<ParsedOptions>::default();
        let schema = Arc::new(Schema::parse(text, &limits)?);
        let portable = if is_inherited {
            text.to_owned()
        } else {
            schema.check_portable().map(|()| schema.portable_text(text, &limits))?
        };
        self.packer.files.header = header_bytes(&portable, self.codec, &self.metadata);
        self.decoder =
            Some(Arc::new(Decoder::new(resolve(schema.clone(), schema, ChosenBy::Caller, &limits)?, limits)));
        Ok(())
    }

    fn decoder(&self) -> Result<Arc<Decoder>> {
        let unknown = || Error::argument("the writer has no schema yet: set the option schema, or write a batch first");
        self.decoder.clone().ok_or_else(unknown)
    }

    fn check_and_add(&mut self, data: &[u8], count: u64) -> Result<()> {
        self.decoder()?.check_records(data, count, |record, empty_items| self.add(record, 1, empty_items))
    }

    fn add(&mut self, data: &[u8], records: u64, empty_items: u64) -> Result<()> {
        let has_enough = self.open.data.len() >= self.block_bytes / 2;
        if (has_enough && self.open.data.len() + data.len() > self.block_bytes) || empty_items > MAX_EMPTY_ITEMS {
            self.end_block(false)?;
        }
        self.open.raw(data)?;
        self.added(records, empty_items)
    }

    /// Counts records that were put into the open block.
    #[inline]
    fn added(&mut self, records: u64, empty_items: u64) -> Result<()> {
        (self.records, self.open_records) = (self.records + records, self.open_records + records);
        self.open.empty_items = self.open.empty_items.saturating_add(empty_items);
        let is_full = self.open.data.len() >= self.block_bytes || self.open.empty_items >= MAX_EMPTY_ITEMS;
        if is_full { self.end_block(false) } else { Ok(()) }
    }

    fn copy(&mut self, records: u64, payload: &[u8]) -> Result<()> {
        self.end_block(false)?;
        self.records += records;
        self.packer.copy(records, payload)
    }

    fn end_block(&mut self, is_last: bool) -> Result<()> {
        if let records @ 1.. = std::mem::take(&mut self.open_records) {
            self.packer.compress(records, &mut self.open.data, is_last)?;
            self.open.data.clear();
            self.open.empty_items = 0;
        }
        Ok(())
    }
}

#[cold]
fn too_empty() -> Error {
    Error::new(ErrorKind::Unrepresentable, "the record has more values that take no bytes than readers accept")
}
