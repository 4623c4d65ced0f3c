//! What is particular to Pub/Sub Lite. The server is the one in `tests/lite`.

mod access;
mod expiry;
mod google;
mod moving;
mod quotas;
mod replacing;
mod seeks;
pub mod server;
mod troubles;
