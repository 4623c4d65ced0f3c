//! Cuts row groups by the data that they hold.
//!
//! The encoded size says little: repetitive text shrinks to nothing, and its reader must still hold all of it.

use crate::limits::memory_limit;

const MAX_ROWS: usize = 1 << 20;
const USUAL_BYTES: usize = 128 << 20;
/// Each column of each group costs a footer entry, so wide rows get larger groups.
const BYTES_PER_COLUMN: usize = 32 << 10;
/// Well under the 2 GiB that pyarrow can read of a nested column.
const MAX_BYTES: usize = 1 << 30;

pub(super) struct RowGroups {
    max_rows: usize,
    pub(super) max_bytes: usize,
    rows: usize,
    bytes: usize,
}

impl RowGroups {
    pub(super) fn new(columns: usize, asked_rows: Option<usize>, file_size: u64) -> Self {
        // Files end between groups, so a file that is to be nearly full needs a few.
        let usual = columns.saturating_mul(BYTES_PER_COLUMN).max(USUAL_BYTES).min((file_size / 2) as usize);
        let wanted = if asked_rows.is_some() { MAX_BYTES } else { usual.min(MAX_BYTES) };
        // A group is in memory until it is written.
        Self { max_rows: asked_rows.unwrap_or(MAX_ROWS), max_bytes: wanted.min(memory_limit() / 8), rows: 0, bytes: 0 }
    }

    /// How many more rows of this size the open group takes. An empty one takes a row of any size.
    pub(super) fn room(&self, row_bytes: usize) -> usize {
        let fitting = (self.max_rows - self.rows).min(self.max_bytes.saturating_sub(self.bytes) / row_bytes);
        fitting.max((self.rows == 0).into())
    }

    pub(super) fn add(&mut self, rows: usize, row_bytes: usize) {
        (self.rows, self.bytes) = (self.rows + rows, self.bytes + rows * row_bytes);
    }

    pub(super) fn start_next(&mut self) {
        (self.rows, self.bytes) = (0, 0);
    }
}
