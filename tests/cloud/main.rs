//! Object stores and web servers, against servers on loopback. Every client is given its endpoint and
//! credentials, so that none looks for a metadata service.

#[path = "../support/manual.rs"]
mod manual;
#[path = "../support/mod.rs"]
mod support;

#[allow(dead_code)]
#[path = "../ranges/files.rs"]
mod files;
#[allow(dead_code)]
#[path = "../ranges/read.rs"]
mod read;

mod backends;
mod changes;
mod command;
mod costs;
mod listing;
mod providers;
mod reading;
mod secrets;
mod server;
mod troubles;
mod web;
