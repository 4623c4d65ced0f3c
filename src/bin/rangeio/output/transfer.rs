//! One source on its way to one output.

use std::ops::{Add, ControlFlow};

use arrow_array::RecordBatch;
use indicatif::ProgressBar;
use rangeio::{Scan, Source};

use super::settings::Settings;
use crate::failure::{Failure, Outcome, tell};
use crate::watch::watch;
use crate::words::counted;

pub(crate) struct Transfer<'a> {
    pub(crate) source: &'a Source,
    pub(crate) settings: &'a Settings,
    pub(crate) bar: &'a ProgressBar,
    pub(crate) threads: usize,
    /// How many records are wanted.
    pub(crate) limit: Option<u64>,
}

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

impl Transfer<'_> {
    /// Gives `take` each batch with the number of its first records that are wanted.
    pub(super) fn each<B>(
        &self,
        scan: Scan<B>,
        mut take: impl FnMut(B, usize) -> Result<(), Failure>,
    ) -> Result<Totals, Failure> {
        let (limit, mut rows) = (self.limit.unwrap_or(u64::MAX), 0);
        let watched = watch(scan, self.bar, |batch, control| {
            let before = std::mem::replace(&mut rows, control.records_read().min(limit));
            take(batch, (rows - before) as usize)?;
            Ok(if rows == limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(Totals { rows, damaged_ranges: watched.damaged_ranges, ..Totals::default() })
    }

    /// `take` gets whole batches, since a slice does not tell its size.
    pub(super) fn batches(
        &self,
        threads: usize,
        take: impl FnMut(RecordBatch, usize) -> Result<(), Failure>,
    ) -> Result<Totals, Failure> {
        self.each(self.source.with_threads(threads).scan()?, take)
    }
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
