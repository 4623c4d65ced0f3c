//! Arrow into Avro binary.
//!
//! `bind` pairs each array of a batch with its Avro type, which gives a tree of `column`s that write row by row.
//! Where an array holds the very values that Avro stores, its column copies them. Any other goes through `scalar`, the
//! one place that says which value fits which type. `strips` writes runs of plain fields for many rows at once.

mod bind;
mod bytes;
mod column;
mod decimal;
mod derive;
mod json;
mod leaves;
mod scalar;
mod strips;
mod tokens;
mod unions;

pub(crate) use bind::with_rows;
pub(crate) use bytes::Encoded;
pub(crate) use derive::derive_schema;
