//! Schemas and decoding, through the public API.

#[path = "../support/mod.rs"]
mod support;

mod bad_data;
mod depth;
mod deserializing;
mod differing_files;
mod limits;
mod merging;
mod messages;
mod model;
mod outputs;
mod parsing;
mod projection;
mod random;
mod records;
mod resolution;
mod types;
mod visitors;
mod widening;
mod writing;
mod writing_types;
