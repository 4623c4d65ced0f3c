//! The Arrow kernel's program.
//!
//! `types` lays a reader schema out as the columns and slots of `layout`, and `compile` turns a plan into the `ops`
//! that fill them. `verify` checks that the two fit.

mod compile;
pub(crate) mod layout;
pub(crate) mod ops;
mod skips;
mod types;
mod verify;

pub(crate) use compile::Program;
pub(crate) use types::with_positions;
