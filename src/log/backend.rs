//! What a backend provides. Routing, ids, deduplication, back-pressure and watermarks are built on top.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, SystemTime};

use super::acks::Acks;
use super::batch::Spares;
use super::cursor::Cursor;
use super::message::{Message, Outgoing, Received};
use super::name::Name;
use super::options::Values;
use crate::error::{Error, ErrorKind, Result};

/// For calls that only their timeout ends.
pub(super) static NEVER: AtomicBool = AtomicBool::new(false);

/// The offsets that partitions hold.
pub(super) type Bounds = BTreeMap<u32, Range<u64>>;

pub(super) trait Backend: Send + Sync {
    /// Does nothing to a topic that exists. Returns how many partitions it has.
    fn create_topic(&self, topic: &Name, partitions: u32) -> Result<u32>;

    /// Does nothing to a topic that is large enough.
    fn grow_topic(&self, topic: &Name, partitions: u32) -> Result<()>;

    /// Deletes the messages before cursors that are within their partitions.
    fn trim(&self, topic: &Name, cursors: &[Cursor]) -> Result<()>;

    fn topic(&self, topic: &Name) -> Result<Arc<dyn Topic>>;

    /// Needed only where the first commit does not create a subscription.
    fn create_subscription(&self, _subscription: &Name, _topic: &Name) -> Result<()> {
        Ok(())
    }

    fn subscription(&self, subscription: &Name, topic: Option<&Name>) -> Result<Arc<dyn Subscription>>;

    fn sink(&self, topic: &Name, options: &Values, acks: Arc<Acks>) -> Result<Arc<dyn Sink>>;

    /// The log's own file, if it has one that can hold seen ids.
    fn file(&self) -> Option<PathBuf> {
        None
    }
}

pub(super) trait Topic: Send + Sync {
    fn name(&self) -> &str;

    /// Differs between topics of one name, in other logs or at other times.
    fn identity(&self) -> Result<String>;

    fn partitions(&self, stop: &AtomicBool) -> Result<u32>;

    /// Fails if one of the partitions does not exist.
    fn bounds(&self, partitions: &[u32], stop: &AtomicBool) -> Result<Bounds>;

    fn all_bounds(&self) -> Result<Bounds> {
        self.bounds(&Vec::from_iter(0..self.partitions(&NEVER)?), &NEVER)
    }

    /// For each partition, the first message published at or after `time`, if there is one.
    fn offsets_at(&self, partitions: &[u32], time: SystemTime) -> Result<Vec<Option<u64>>>;
}

pub(super) trait Subscription: Send + Sync {
    fn topic(&self) -> &dyn Topic;

    /// The committed cursors of the first `partitions` partitions.
    fn cursors(&self, partitions: u32, stop: &AtomicBool) -> Result<Vec<Option<u64>>>;

    /// Returns once the cursors are durable.
    fn commit(&self, cursors: &[Cursor]) -> Result<()>;

    /// Becomes the partitions' reader: keeps others off, or takes over a seek that an administrator has ordered.
    fn claim(&self, _partitions: &[u32]) -> Result<()> {
        Ok(())
    }

    fn feed(&self, options: &Values) -> Result<Box<dyn Feed>>;
}

/// Sends messages in order per partition, and reports their fate to its [`Acks`]. Dropping it abandons the rest.
pub(super) trait Sink: Send + Sync {
    fn partitions(&self, stop: &AtomicBool) -> Result<u32>;

    /// Refuses a message that the backend cannot hold as it is.
    fn check(&self, _message: &Message) -> Result<()> {
        Ok(())
    }

    fn send(&self, message: &Outgoing<'_>) -> Result<()>;

    /// Someone is waiting, so batches should leave as they are.
    fn hurry(&self);
}

pub(super) trait Feed: Send {
    /// Reads these partitions from these cursors on, and no others. Whatever was fetched ahead is dropped.
    fn assign(&mut self, cursors: &[Cursor]) -> Result<()>;

    /// No more of this partition is wanted until the next assignment.
    fn pause(&mut self, partition: u32) -> Result<()>;

    fn next(&mut self, wait: Duration, spares: &mut Spares) -> Result<Option<Event>>;

    /// Partitions whose cursors an administrator has moved since the last assignment.
    fn moved(&self) -> Vec<u32> {
        Vec::new()
    }
}

pub(super) enum Event {
    Message(Received),
    /// No message is left before this cursor, though the last one may have been further back.
    #[cfg_attr(not(feature = "kafka"), allow(dead_code))]
    Reached(Cursor),
}

pub(super) fn no_topic(topic: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("topic {topic} does not exist"))
}

pub(super) fn no_subscription(subscription: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("subscription {subscription} does not exist; name its topic to start it"))
}
