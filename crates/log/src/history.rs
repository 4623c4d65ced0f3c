//! What a reader remembers of a topic, so that it can recognise it later. `replacement` makes the comparison.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::event::Event;
use crate::message::Received;
use crate::time;

/// Callers store its text, so members may only be added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct History {
    pub(crate) identity: String,
    /// By partition. A backup has its topic's identity, and Lite has none but the name.
    pub(crate) witnesses: BTreeMap<u32, Witness>,
}

/// A message that was read: its offset, and its publish time in seconds and nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Witness(u64, i64, u32);

impl Witness {
    pub(crate) fn of(received: &Received) -> Self {
        Self::at(received.offset, received.publish_time)
    }

    pub(crate) fn at(offset: u64, publish_time: SystemTime) -> Self {
        let (seconds, nanos) = time::to_parts(publish_time);
        Self(offset, seconds, nanos)
    }

    pub(crate) fn parts(self) -> (u64, Option<SystemTime>) {
        (self.0, time::from_parts(self.1, self.2))
    }

    pub(crate) fn last_of_each(events: &[Event]) -> BTreeMap<u32, Self> {
        let runs = events.chunk_by(|one, next| one.cursor().partition == next.cursor().partition);
        let message = |event: &Event| match event {
            Event::Message(received) => Some((received.partition, Self::of(received))),
            Event::Reached(_) => None,
        };
        runs.filter_map(|run| run.iter().rev().find_map(message)).collect()
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for History {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }
}
