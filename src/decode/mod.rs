//! Follows a plan over a block's bytes, into Arrow columns, Avro binary, JSON or values.

mod arrow;
mod cursor;
mod datum;
mod decimal;
mod input;
mod json;
mod lines;
mod records;
mod sink;
mod slicer;
mod value;
mod walk;

use std::ops::Range;
use std::sync::Arc;

use once_cell::sync::OnceCell;

pub(crate) use self::arrow::{ArrowOutput, arrow_schema};
pub(crate) use cursor::LANES;
pub(crate) use datum::{Content, Datum};
pub use json::JsonStyle;
pub(crate) use json::{JsonWriter, Position};
pub(crate) use lines::JsonLines;
pub(crate) use records::{CheckOutput, RecordOutput};
pub(crate) use slicer::{Sliced, Slicer};
pub(crate) use value::to_value;
pub(crate) use walk::Walker;

use crate::error::{Error, Result};
use crate::options::Values;
use crate::schema::Plan;

pub(crate) const POSITION_COLUMNS: [&str; 3] = ["_file", "_block_offset", "_record_index"];

/// A plan, with what is compiled from it on first use.
pub(crate) struct Decoder {
    pub(crate) plan: Plan,
    pub(crate) options: Arc<Values>,
    program: OnceCell<Arc<arrow::Program>>,
    slicer: OnceCell<Option<slicer::Program>>,
}

impl Decoder {
    pub(crate) fn new(plan: Plan, options: Arc<Values>) -> Self {
        Self { plan, options, program: OnceCell::new(), slicer: OnceCell::new() }
    }

    fn program(&self) -> Result<Arc<arrow::Program>> {
        self.program.get_or_try_init(|| arrow::Program::compile(&self.plan, &self.options).map(Arc::new)).cloned()
    }

    fn slicer(&self) -> Option<&slicer::Program> {
        self.slicer.get_or_init(|| slicer::Program::compile(&self.plan, &self.options)).as_ref()
    }

    pub(crate) fn walker(&self) -> Walker<'_> {
        Walker::new(&self.plan, &self.options)
    }
}

/// Consecutive records of one block.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    /// The block's offset in its file.
    pub(crate) offset: u64,
    /// From the first record to the block's end. Decoding moves the start past the last record.
    pub(crate) data: Range<usize>,
    /// The first record's index in the block.
    pub(crate) first: u64,
    pub(crate) count: u64,
    /// The run holds the block's last record, so no byte may be left.
    pub(crate) is_last: bool,
    /// Values that take no bytes, met so far in the block.
    pub(crate) empty_items: u64,
    pub(crate) sliced: Sliced,
}

/// Why an output took none of the records it was offered.
pub(crate) enum Refusal {
    /// They would pass the batch's size. One record in an empty batch is never refused for this.
    Full,
    Failed(Error),
}

impl Refusal {
    fn map(self, change: impl FnOnce(Error) -> Error) -> Self {
        match self {
            Self::Full => Self::Full,
            Self::Failed(error) => Self::Failed(change(error)),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Collects records into batches.
pub(crate) trait Output {
    type Batch;

    /// Whether a batch ends with its first run.
    const ONE_RUN: bool = false;

    /// Starts on a file, between batches.
    fn prepare(&mut self, decoder: &Arc<Decoder>, path: &str) -> Result<()>;

    /// How many bytes the buffer must have past the last run's end.
    fn padding(&self) -> usize {
        0
    }

    /// If there is one, it is given each staged group before any of its records are appended.
    fn slicer(&mut self) -> Option<&mut Slicer> {
        None
    }

    /// Adds every record of `runs` to the batch, or none.
    fn append(&mut self, buffer: &[u8], runs: &mut [Run]) -> Result<(), Refusal>;

    /// The size of the batch so far.
    fn bytes(&self) -> usize;

    /// Hands over the batch and starts the next.
    fn finish(&mut self) -> Result<Self::Batch>;
}

fn unprepared() -> Error {
    Error::internal("an output was used before it was prepared")
}

/// Refuses a schema that already has a column named like a position column.
fn check_position_names<'a>(mut columns: impl Iterator<Item = &'a str>) -> Result<()> {
    match columns.find(|name| POSITION_COLUMNS.contains(name)) {
        Some(name) => Err(Error::mismatch(format!("position_columns cannot add {name}: the schema has that column"))),
        None => Ok(()),
    }
}

fn too_expansive(options: &Values) -> Error {
    Error::limit("a record grows too much when decoded", "max_expansion_bytes", options.max_expansion_bytes)
}
