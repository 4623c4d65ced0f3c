//! A scan behind the trait that Arrow's own writers and query engines take.

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::iterator::{Scan, ScanControl};
use crate::error::{Error, Result};
use crate::source::definition::Source;

/// A [`Scan`] that is Arrow's [`RecordBatchReader`]. An error is an [`ArrowError::ExternalError`] with an [`Error`].
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use rangeio_avro::arrow_array::RecordBatchReader;
/// use rangeio_avro::{Options, Source};
///
/// let source = Source::new(path, &Options::new().columns(["fare"]))?;
/// let batches: Box<dyn RecordBatchReader + Send> = Box::new(source.batch_reader()?);
/// assert_eq!(batches.schema().field(0).name(), "fare");
/// assert_eq!(batches.map(|batch| batch.map(|batch| batch.num_rows())).sum::<Result<usize, _>>()?, 2000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct BatchReader {
    scan: Scan<RecordBatch>,
    schema: SchemaRef,
}

impl Source {
    /// [`Source::scan`] as Arrow's [`RecordBatchReader`]. This reads the headers that the schema comes from.
    pub fn batch_reader(&self) -> Result<BatchReader> {
        let pinned = self.pin_schema()?;
        Ok(BatchReader { schema: pinned.arrow_schema()?, scan: pinned.scan()? })
    }
}

impl BatchReader {
    /// The handle for progress, damage reports and cancelling. Clone it before the reader is given away.
    pub fn control(&self) -> &ScanControl {
        self.scan.control()
    }
}

impl Iterator for BatchReader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.scan.next()?.map_err(ArrowError::from))
    }
}

impl RecordBatchReader for BatchReader {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        Self::ExternalError(Box::new(error))
    }
}
