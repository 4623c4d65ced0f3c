//! What has been written, and what was not written as it was read.

use std::ops::Add;

use crate::failure::{Outcome, tell};
use crate::words::counted;

#[derive(Default)]
pub(crate) struct Totals {
    pub(crate) files: u64,
    pub(crate) rows: u64,
    pub(crate) bytes: u64,
    pub(super) damaged_ranges: usize,
    pub(super) marked_cells: u64,
    /// The keys of header entries that were left out, since the inputs of one file disagree on them.
    pub(super) disputed_keys: Vec<String>,
}

impl Totals {
    /// Says what was written differently than it was read.
    pub(crate) fn report(&mut self) -> Outcome {
        if self.marked_cells > 0 {
            let cells = counted(self.marked_cells, "cell");
            tell(format_args!(
                "put a ' before {cells} that a spreadsheet would run; --exact-text leaves text as it is"
            ));
        }
        self.disputed_keys.sort();
        self.disputed_keys.dedup();
        if !self.disputed_keys.is_empty() {
            let keys = self.disputed_keys.join(", ");
            tell(format_args!("left out header entries on which the files that were joined disagree: {keys}"));
        }
        if self.damaged_ranges == 0 { Outcome::Done } else { Outcome::DamageSkipped }
    }
}

impl Add for Totals {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        (self.files, self.rows, self.bytes) =
            (self.files + other.files, self.rows + other.rows, self.bytes + other.bytes);
        self.damaged_ranges += other.damaged_ranges;
        self.marked_cells += other.marked_cells;
        self.disputed_keys.extend(other.disputed_keys);
        self
    }
}
