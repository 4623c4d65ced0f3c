//! Follows a plan over a block's bytes, into Arrow columns, Avro binary, JSON, values or serde types.
//!
//! `walk` does that in safe code, and defines what is valid. `program` compiles a plan for the two kernels, `arrow`
//! and `slicer`, which do the same work faster. docs/internals/kernels.md follows an example through them.

mod arrow;
mod cells;
mod chunks;
#[cfg(any(test, debug_assertions, feature = "fuzzing"))]
mod compare;
mod datum;
mod decimal;
mod decoder;
mod deserialize;
#[cfg(test)]
mod example;
mod frames;
mod input;
mod json;
mod lines;
mod output;
mod positions;
mod program;
mod records;
mod refusal;
mod run;
mod sink;
mod slicer;
mod unchecked;
mod value;
mod walk;

pub(crate) use self::arrow::{ArrowOutput, MessageColumns, arrow_schema};
pub use cells::{CellKind, Cells};
pub(crate) use cells::{CellOutput, CellWriter, Rows, cell_names};
pub use chunks::Chunks;
pub(crate) use chunks::{ChunkOutput, is_tiny};
#[cfg(any(debug_assertions, feature = "fuzzing"))]
pub use compare::{Accepted, Comparison};
pub use datum::{BaseType, Content, Datum};
pub(crate) use decimal::split_big;
pub(crate) use decoder::Decoder;
pub(crate) use deserialize::{Table, deserialize};
pub(crate) use frames::Frames;
pub use json::JsonStyle;
pub(crate) use json::{JsonWriter, Position};
pub(crate) use lines::JsonLines;
pub(crate) use output::Output;
pub(crate) use positions::POSITION_COLUMNS;
pub(crate) use records::{CheckOutput, RecordOutput};
pub(crate) use refusal::Refusal;
pub(crate) use run::{Run, Sliced};
pub(crate) use slicer::Slicer;
pub(crate) use value::to_value;
pub(crate) use walk::Walker;
