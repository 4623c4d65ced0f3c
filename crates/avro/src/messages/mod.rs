//! Avro in messages: one record each, whose schema is elsewhere.
//!
//! `framing` reads the mark that a payload starts with, and `writers` finds its schema, in `files` or a `registry`.
//! `common` chooses the stream's reader schema. `batches` and `records` take payloads to the outputs of `decode`.

mod batches;
mod call;
mod common;
mod decoder;
mod files;
mod for_log;
mod framing;
#[cfg_attr(not(feature = "registry"), path = "no_http.rs")]
mod http;
mod known;
mod records;
mod registry;
mod writers;

pub use decoder::Decoder;
pub use files::read_schema;
pub use for_log::{Checked, Framer, Part, RecordSchema, are_confusable};
pub use framing::{Payload, fingerprint_of};
pub use known::Store;
pub use registry::Registry;
