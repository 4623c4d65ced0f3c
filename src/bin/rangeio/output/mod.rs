//! How `cat` and `convert` write records: `settings` say in which `format`, and `transfer` takes them to `parts`.

mod arrow;
mod arrow_stream;
mod avro;
mod csv;
mod format;
mod json;
mod parquet;
mod parts;
mod settings;
mod slices;
mod table;
mod transfer;
mod write;

pub(crate) use format::Format;
pub(crate) use parts::Parts;
pub(crate) use settings::{Defaults, OutputFlags, Settings};
pub(crate) use transfer::{Totals, Transfer};
pub(crate) use write::write;
