//! Measures batches, so that they can be cut by size.

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;

/// The rows of a batch that are still to be written.
pub(super) struct Slices {
    batch: RecordBatch,
    rows: std::ops::Range<usize>,
    /// On average. It is at least 1.
    pub(super) row_bytes: usize,
}

impl Slices {
    /// Of the first `rows` of a batch that is no slice itself.
    pub(super) fn new(batch: RecordBatch, rows: usize) -> Self {
        let bytes = batch.columns().iter().map(|column| data_bytes(column)).sum::<usize>();
        Self { row_bytes: bytes.div_ceil(batch.num_rows().max(1)).max(1), batch, rows: 0..rows }
    }

    pub(super) fn rows_left(&self) -> usize {
        self.rows.len()
    }

    /// The next rows: at least one, and otherwise at most `most`.
    pub(super) fn take(&mut self, most: usize) -> RecordBatch {
        let slice = self.batch.slice(self.rows.start, most.clamp(1, self.rows.len()));
        self.rows.start += slice.num_rows();
        slice
    }
}

/// What a reader needs for the values. Every value counts, even a null.
fn data_bytes(array: &dyn Array) -> usize {
    let offsets = array.len() * size_of::<i32>();
    match array.data_type() {
        DataType::Struct(_) => array.as_struct().columns().iter().map(|column| data_bytes(column)).sum(),
        DataType::List(_) => offsets + data_bytes(array.as_list::<i32>().values()),
        DataType::Map(..) => offsets + data_bytes(array.as_map().entries()),
        DataType::Utf8 => offsets + array.as_string::<i32>().values().len(),
        DataType::Binary => offsets + array.as_binary::<i32>().values().len(),
        DataType::FixedSizeBinary(size) => array.len() * *size as usize,
        // An enum, which readers keep as keys.
        DataType::Dictionary(..) => offsets,
        other => array.len() * other.primitive_width().unwrap_or(1),
    }
}
