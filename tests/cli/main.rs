//! The `rangeio` command, run as a user runs it.

#![cfg(feature = "cli")]

#[path = "../../crates/avro/tests/support/mod.rs"]
mod support;

mod cat;
mod columnar;
mod convert;
mod destinations;
mod endings;
mod folder;
mod formats;
mod info;
mod inspect;
mod limits;
mod parquet_layout;
mod schema_files;
mod texts;
