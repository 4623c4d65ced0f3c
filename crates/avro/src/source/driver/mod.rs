//! Takes a source's decoded batches in order, and claims each one before the caller gets it.

mod claims;
mod run;
mod tally;

pub(super) use claims::Claims;
pub(super) use run::{Claimed, Driver};
pub(super) use tally::Tally;
