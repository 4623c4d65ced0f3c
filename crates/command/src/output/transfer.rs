//! One source on its way to one output.

use std::ops::ControlFlow;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use indicatif::ProgressBar;
use rangeio_avro::internal::Cells;
use rangeio_avro::{Scan, Source};

use super::rows::{Rows, Take};
use super::settings::Settings;
use super::totals::Totals;
use crate::failure::Failure;
use crate::watch::watch;

pub(crate) struct Transfer<'a> {
    pub(crate) source: &'a Source,
    pub(crate) settings: &'a Settings,
    pub(crate) bar: &'a ProgressBar,
    pub(crate) threads: usize,
    /// How many records are wanted.
    pub(crate) limit: Option<u64>,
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
}

impl Rows for Transfer<'_> {
    fn settings(&self) -> &Settings {
        self.settings
    }

    fn threads(&self) -> usize {
        self.threads
    }

    fn arrow_schema(&self) -> Result<SchemaRef, Failure> {
        Ok(self.source.arrow_schema()?)
    }

    fn batches(&self, threads: usize, take: Take<'_, RecordBatch>) -> Result<Totals, Failure> {
        self.each(self.source.with_threads(threads).scan()?, take)
    }

    fn cell_names(&self) -> Result<Vec<String>, Failure> {
        Ok(self.source.cell_names()?)
    }

    fn cells(&self, take: Take<'_, Cells>) -> Result<Totals, Failure> {
        self.each(self.source.scan_cells(self.settings.style)?, take)
    }
}
