//! What the formats that hold columns are written from: files, or a log's messages.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use rangeio_avro::internal::Cells;

use super::settings::Settings;
use super::totals::Totals;
use crate::failure::Failure;

/// Gets each batch with the number of its first rows that are wanted.
pub(crate) type Take<'a, B> = &'a mut dyn FnMut(B, usize) -> Result<(), Failure>;

pub(crate) trait Rows: Sync {
    fn settings(&self) -> &Settings;

    fn threads(&self) -> usize;

    /// Whether each batch must be passed on at once, since the next may be long in coming.
    fn is_live(&self) -> bool {
        false
    }

    fn arrow_schema(&self) -> Result<SchemaRef, Failure>;

    /// `take` gets whole batches, since a slice does not tell its size.
    fn batches(&self, threads: usize, take: Take<'_, RecordBatch>) -> Result<Totals, Failure>;

    fn cell_names(&self) -> Result<Vec<String>, Failure>;

    fn cells(&self, take: Take<'_, Cells>) -> Result<Totals, Failure>;
}
