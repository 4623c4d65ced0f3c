//! Drops messages whose id was seen elsewhere in the log. The message that an id was first seen in always passes,
//! so a redelivery never becomes a loss.

mod deduplicator;
mod gaps;
mod index;
mod progress;
mod seen_id;
mod state;
mod store;
mod writeback;

pub(crate) use self::deduplicator::Deduplicator;
pub(crate) use self::state::StateFile;
