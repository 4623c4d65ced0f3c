//! Cuts row groups by the data that they hold.
//!
//! The encoded size says little: repetitive text shrinks to nothing, and its reader must still hold all of it.

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;

use crate::limits::memory_limit;

const MAX_ROWS: usize = 1 << 20;
const USUAL_BYTES: usize = 128 << 20;
/// Each column of each group costs a footer entry, so wide rows get larger groups.
const BYTES_PER_COLUMN: usize = 32 << 10;
/// Well under the 2 GiB that pyarrow can read of a nested column.
const MAX_BYTES: usize = 1 << 30;

pub(super) struct RowGroups {
    limit: usize,
    held: usize,
}

impl RowGroups {
    pub(super) fn new(columns: usize) -> Self {
        let wanted = columns.saturating_mul(BYTES_PER_COLUMN).clamp(USUAL_BYTES, MAX_BYTES);
        // A group is in memory until it is written.
        Self { limit: wanted.min(memory_limit() / 8), held: 0 }
    }

    /// Counts `batch`, and says whether the open group of `rows` must end before it.
    pub(super) fn starts_with(&mut self, batch: &RecordBatch, rows: usize) -> bool {
        let bytes = batch.columns().iter().map(|column| data_bytes(column)).sum::<usize>();
        let is_full = self.held + bytes > self.limit || rows + batch.num_rows() > MAX_ROWS;
        self.held = bytes + if is_full { 0 } else { self.held };
        is_full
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
