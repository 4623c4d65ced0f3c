//! What a log holds, for people. It is no part of the API.

use std::collections::BTreeMap;
use std::ops::Range;

use rangeio_avro::{Error, Result};

/// A topic, and the subscriptions that have a cursor in it.
pub struct ListedTopic {
    /// As the log's other calls take it.
    pub name: String,
    /// By partition, the offsets that it holds.
    pub bounds: BTreeMap<u32, Range<u64>>,
    /// The size of its messages, if the backend tells.
    pub bytes: Option<u64>,
    /// By subscription and partition.
    pub cursors: BTreeMap<String, BTreeMap<u32, u64>>,
}

impl ListedTopic {
    /// How many of the offsets that it holds are at or after these cursors. With none, that is all.
    pub fn offsets_from(&self, cursors: &BTreeMap<u32, u64>) -> u64 {
        let left = |(partition, held): (&u32, &Range<u64>)| {
            held.end.saturating_sub(cursors.get(partition).map_or(held.start, |&cursor| cursor.max(held.start)))
        };
        self.bounds.iter().map(left).sum()
    }
}

pub(crate) fn refuse_parent(parent: Option<&str>) -> Result<()> {
    parent.map_or(Ok(()), |_| Err(Error::argument("only Pub/Sub Lite lists a project's location; leave it out")))
}

/// `None` for what has been deleted since its name was listed.
#[cfg(any(feature = "kafka", feature = "pubsublite"))]
pub(crate) fn if_still_there<T>(outcome: rangeio_avro::Result<T>) -> rangeio_avro::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == rangeio_avro::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
