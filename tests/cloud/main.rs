//! Object stores and web servers, against servers on loopback. Every client is given its endpoint and
//! credentials, so that none looks for a metadata service.

#[path = "../support/manual.rs"]
mod manual;
#[path = "../../crates/avro/tests/support/mod.rs"]
mod support;

#[allow(dead_code)]
#[path = "../../crates/avro/tests/ranges/files.rs"]
mod files;
#[path = "../../crates/avro/tests/ranges/globs.rs"]
mod globs;
#[allow(dead_code)]
#[path = "../../crates/avro/tests/ranges/read.rs"]
mod read;

mod backends;
mod changes;
mod command;
mod costs;
mod listing;
mod pages;
mod profiles;
mod providers;
mod ranges;
mod reading;
mod secrets;
mod server;
mod troubles;
mod web;
mod writing;
