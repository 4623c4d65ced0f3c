//! Guards that fail when something released changes. Their lists and files are only ever added to.

#![cfg(feature = "cli")]

mod listings;
mod rust_api;
mod stored;
