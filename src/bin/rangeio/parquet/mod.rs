//! Writes batches as Parquet that DuckDB, pyarrow and polars read right.

mod row_groups;
mod stand_ins;
mod wide_decimals;

use std::io::Write;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves};
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter, add_encoded_arrow_schema_to_metadata};
use parquet::basic::{Compression, Type as PhysicalType};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::SchemaDescriptor;

use self::row_groups::RowGroups;
use self::stand_ins::{View, storable_batch};
use crate::failure::Failure;

/// With more, a column's share of a row group is small: one page, and no larger than an empty dictionary of numbers.
const MANY_COLUMNS: usize = 1000;

pub(crate) struct ParquetWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    factory: ArrowRowGroupWriterFactory,
    /// Those of the row group that is being filled, and its rows.
    columns: Vec<ArrowColumnWriter>,
    rows: usize,
    row_groups: RowGroups,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub(crate) fn new(output: W, schema: &Schema) -> Result<Self, Failure> {
        if schema.fields().is_empty() {
            return Err(Failure::Failed("Parquet cannot hold rows that have no columns".into()));
        }
        let empty = RecordBatch::new_empty(Arc::new(schema.clone()));
        let (read, written) = (storable_batch(&empty, View::Read)?, storable_batch(&empty, View::Written)?);
        let root = ArrowSchemaConverter::new().convert(read.schema_ref())?.root_schema_ptr();
        let stored = SchemaDescriptor::new(wide_decimals::padded(&root));
        let (mut properties, row_groups) = (properties(&stored), RowGroups::new(stored.num_columns()));
        add_encoded_arrow_schema_to_metadata(read.schema_ref(), &mut properties);
        let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
        let writer = ArrowWriter::try_new_with_options(output, written.schema(), options.with_parquet_schema(stored))?;
        let (file, factory) = writer.into_serialized_writer()?;
        Ok(Self { file, factory, columns: Vec::new(), rows: 0, row_groups })
    }

    pub(crate) fn write(&mut self, batch: &RecordBatch) -> Result<(), Failure> {
        let batch = storable_batch(batch, View::Written)?;
        if self.row_groups.starts_with(&batch, self.rows) {
            self.end_row_group()?;
        }
        if self.columns.is_empty() {
            self.columns = self.factory.create_column_writers(self.file.flushed_row_groups().len())?;
        }
        let mut writers = self.columns.iter_mut();
        for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            compute_leaves(field, array)?.iter().zip(&mut writers).try_for_each(|(leaf, writer)| writer.write(leaf))?;
        }
        self.rows += batch.num_rows();
        Ok(())
    }

    fn end_row_group(&mut self) -> Result<(), Failure> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let mut row_group = self.file.next_row_group()?;
        for writer in self.columns.drain(..) {
            let mut chunk = writer.close()?;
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

    pub(crate) fn close(mut self) -> Result<(), Failure> {
        self.end_row_group()?;
        Ok(self.file.close().map(drop)?)
    }
}

fn properties(schema: &SchemaDescriptor) -> WriterProperties {
    // `RowGroups` makes all the cuts.
    let mut properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_max_row_group_row_count(None);
    if schema.num_columns() > MANY_COLUMNS {
        properties = properties.set_statistics_enabled(EnabledStatistics::Chunk).set_offset_index_disabled(true);
        for column in schema.columns().iter().filter(|column| column.physical_type() != PhysicalType::BYTE_ARRAY) {
            properties = properties.set_column_dictionary_enabled(column.path().clone(), false);
        }
    }
    properties.build()
}
