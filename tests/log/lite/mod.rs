//! What is particular to Pub/Sub Lite. The server is the one in `tests/lite`.

mod access;
mod google;
pub mod server;
mod troubles;
