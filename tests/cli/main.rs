//! The `rangeio` command, run as a user runs it.

#![cfg(feature = "cli")]

#[path = "../support/mod.rs"]
mod support;

mod cat;
mod columnar;
mod endings;
mod folder;
mod inspect;
mod schema_files;
