//! Puts finished row groups into one Parquet file after another.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory};
use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
use parquet::basic::{Compression, Type as PhysicalType};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::SchemaDescriptor;
use rangeio_avro::Codec;
use rangeio_avro::internal::Destination;

use super::stand_ins::{View, storable_batch};
use super::wide_decimals;
use crate::failure::Failure;
use crate::output::parts::Parts;

/// With more, a column's share of a row group is small: one page, and no larger than an empty dictionary of numbers.
const MANY_COLUMNS: usize = 1000;
/// Roughly what the footer and the indexes have for each column, and again for each of its chunks.
const FOOTER_BYTES_PER_ENTRY: usize = 300;

pub(super) struct Files<'a, 'p> {
    /// `None` only after a failure.
    open: Option<SerializedFileWriter<&'a mut Parts<'p>>>,
    pub(super) factory: ArrowRowGroupWriterFactory,
    pub(super) columns: usize,
    file_size: u64,
}

impl<'a, 'p> Files<'a, 'p> {
    pub(super) fn new(parts: &'a mut Parts<'p>, schema: &SchemaRef, codec: Option<Codec>) -> Result<Self, Failure> {
        if schema.fields().is_empty() {
            return Err(Failure::Failed("Parquet cannot hold rows that have no columns".into()));
        }
        let empty = RecordBatch::new_empty(schema.clone());
        let (read, written) = (storable_batch(&empty, View::Read)?, storable_batch(&empty, View::Written)?);
        let root = ArrowSchemaConverter::new().convert(read.schema_ref())?.root_schema_ptr();
        let (stored, file_size) = (SchemaDescriptor::new(wide_decimals::padded(&root)), parts.file_size);
        let mut properties = properties(&stored, codec);
        add_encoded_arrow_schema_to_metadata(read.schema_ref(), &mut properties);
        let file = SerializedFileWriter::new(parts, stored.root_schema_ptr(), Arc::new(properties))?;
        let factory = ArrowRowGroupWriterFactory::try_new(&file, written.schema())?;
        Ok(Self { open: Some(file), factory, columns: stored.num_columns(), file_size })
    }

    pub(super) fn add(&mut self, chunks: Vec<ArrowColumnChunk>) -> Result<(), Failure> {
        let Some(mut file) = self.open.take() else { return Ok(()) };
        let (groups, bytes) = (file.flushed_row_groups().len(), chunks.iter().map(|chunk| chunk.close().bytes_written));
        let footer = (groups + 2) * self.columns * FOOTER_BYTES_PER_ENTRY;
        if groups > 0 && (file.bytes_written() + footer) as u64 + bytes.sum::<u64>() > self.file_size {
            let (schema, properties) = (file.schema_descr().root_schema_ptr(), file.properties().clone());
            file = SerializedFileWriter::new(end(file)?, schema, properties)?;
        }
        let mut row_group = self.open.insert(file).next_row_group()?;
        for mut chunk in chunks {
            let written = chunk.close_mut();
            // The bounds leave NaN out, and DuckDB answers filters from them as if it were not there.
            if written.metadata.statistics().and_then(|statistics| statistics.nan_count_opt()) > Some(0) {
                written.metadata = written.metadata.clone().into_builder().clear_statistics().build()?;
                written.column_index = None;
            }
            chunk.append_to_row_group(&mut row_group)?;
        }
        Ok(row_group.close().map(drop)?)
    }

    pub(super) fn finish(self) -> Result<(), Failure> {
        self.open.map(end).transpose().map(drop)
    }
}

fn end<'a, 'p>(mut file: SerializedFileWriter<&'a mut Parts<'p>>) -> Result<&'a mut Parts<'p>, Failure> {
    // Taking the output back would lose the kind of an error, and a closed pipe is none.
    file.flush()?;
    let parts = file.into_inner()?;
    parts.end_file()?;
    Ok(parts)
}

fn properties(schema: &SchemaDescriptor, codec: Option<Codec>) -> WriterProperties {
    let compression = match codec {
        Some(Codec::Snappy) => Compression::SNAPPY,
        Some(Codec::Zstandard) => Compression::ZSTD(Default::default()),
        Some(Codec::Deflate) => Compression::GZIP(Default::default()),
        _ => Compression::UNCOMPRESSED,
    };
    let mut properties = WriterProperties::builder().set_compression(compression);
    if schema.num_columns() > MANY_COLUMNS {
        properties = properties.set_statistics_enabled(EnabledStatistics::Chunk).set_offset_index_disabled(true);
        for column in schema.columns().iter().filter(|column| column.physical_type() != PhysicalType::BYTE_ARRAY) {
            properties = properties.set_column_dictionary_enabled(column.path().clone(), false);
        }
    }
    properties.build()
}
