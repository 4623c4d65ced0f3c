//! How `cat`, `convert` and `log read` write `rows`: `settings` say in which `format`, and `write` takes them to `parts`.

mod arrow;
mod arrow_stream;
mod avro;
mod csv;
mod format;
mod json;
mod parquet;
mod parts;
mod rows;
mod settings;
mod slices;
mod table;
mod totals;
mod transfer;
mod write;

pub(crate) use format::Format;
pub(crate) use parts::Parts;
pub(crate) use rows::{Rows, Take};
pub(crate) use settings::{Defaults, OutputFlags, Settings};
pub(crate) use totals::Totals;
pub(crate) use transfer::Transfer;
pub(crate) use write::{write, write_rows};
