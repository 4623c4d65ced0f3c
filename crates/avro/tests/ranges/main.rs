//! Ranges, sources, scans and damage, through the Rust API.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod checkpoints;
mod descriptors;
mod dynamic_splits;
mod files;
mod globs;
mod inspection;
mod invariance;
mod limits;
mod matching;
mod own_tracker;
mod partitions;
mod pipes;
mod progress;
mod promise;
mod read;
mod replacing;
mod scans;
mod shelf;
mod skipping;
mod static_splits;
mod typed_options;
