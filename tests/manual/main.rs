//! Runs the manual's Rust and shell examples that need no server. Those that do are beside their servers' tests.

#![cfg(feature = "cli")]

#[path = "../support/manual.rs"]
mod manual;
#[path = "../../crates/avro/tests/support/mod.rs"]
mod support;

mod architecture;
mod links;
mod rust;
mod shell;
