//! What a backend provides. Routing, ids, deduplication, back-pressure and watermarks are built on top.
//!
//! A method that takes a `stop` may wait. Once that is set, it fails as cancelled and leaves its receiver usable.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::acks::Acks;
use crate::batch::Spares;
use crate::cursor::Cursor;
use crate::event::Event;
use crate::history::Witness;
use crate::listing::ListedTopic;
use crate::message::{Message, Outgoing};
use crate::name::Name;
use crate::options::ParsedOptions;
use crate::routing::Routing;
use crate::stop::Stop;
use rangeio_avro::{Error, ErrorKind, Result};

/// The offsets that partitions hold.
pub(crate) type Bounds = BTreeMap<u32, Range<u64>>;

pub(crate) trait Backend: Send + Sync {
    /// Does nothing to a topic that exists. Returns how many partitions it has.
    fn create_topic(&self, topic: &Name, partitions: u32, stop: &dyn Stop) -> Result<u32>;

    /// Does nothing to a topic that is large enough.
    fn grow_topic(&self, topic: &Name, partitions: u32, stop: &dyn Stop) -> Result<()>;

    /// Deletes the messages before cursors that are within their partitions.
    fn trim(&self, topic: &Name, cursors: &[Cursor], stop: &dyn Stop) -> Result<()>;

    /// With its messages, and the cursors in it.
    fn delete_topic(&self, topic: &Name, stop: &dyn Stop) -> Result<()>;

    fn delete_subscription(&self, subscription: &Name, stop: &dyn Stop) -> Result<()>;

    /// `parent` is Pub/Sub Lite's project and location, and is for no other backend.
    fn list(&self, parent: Option<&str>, stop: &dyn Stop) -> Result<Vec<ListedTopic>>;

    fn topic(&self, topic: &Name, stop: &dyn Stop) -> Result<Arc<dyn Topic>>;

    /// Needed only where the first commit does not create a subscription.
    fn create_subscription(&self, _subscription: &Name, _topic: &Name, _stop: &dyn Stop) -> Result<()> {
        Ok(())
    }

    fn subscription(&self, subscription: &Name, topic: Option<&Name>, stop: &dyn Stop)
    -> Result<Arc<dyn Subscription>>;

    /// One that has no cursors, and is never committed.
    fn passing_subscription(&self, topic: &Name, stop: &dyn Stop) -> Result<Arc<dyn Subscription>> {
        self.subscription(&Name::passing()?, Some(topic), stop)
    }

    fn sink(&self, topic: &Name, options: &ParsedOptions, acks: Arc<Acks>, stop: &dyn Stop) -> Result<Arc<dyn Sink>>;

    /// How the backend's other clients choose a key's partition.
    fn routing(&self) -> Routing {
        Routing::Sha256
    }

    /// The log's own file, if it has one that can hold seen ids.
    fn file(&self) -> Option<PathBuf> {
        None
    }
}

pub(crate) trait Topic: Send + Sync {
    fn name(&self) -> &str;

    /// Differs between topics of one name, in other logs or at other times.
    fn identity(&self, stop: &dyn Stop) -> Result<String>;

    fn partitions(&self, stop: &dyn Stop) -> Result<u32>;

    /// Fails if one of the partitions does not exist.
    fn bounds(&self, partitions: &[u32], stop: &dyn Stop) -> Result<Bounds>;

    /// For showing progress. Where asking is rationed, they may be those of the last look.
    fn recent_bounds(&self, partitions: &[u32], stop: &dyn Stop) -> Result<Bounds> {
        self.bounds(partitions, stop)
    }

    /// The least time between background looks at any two partitions, by all of a subscription's readers together.
    fn look_spacing(&self) -> Duration {
        Duration::ZERO
    }

    /// Whether these messages were read from this topic, if the backend has a way of its own to tell.
    fn recognises(&self, _witnesses: &BTreeMap<u32, Witness>, _stop: &dyn Stop) -> Result<Option<bool>> {
        Ok(None)
    }

    fn all_bounds(&self, stop: &dyn Stop) -> Result<Bounds> {
        self.bounds(&Vec::from_iter(0..self.partitions(stop)?), stop)
    }

    /// Where reading these partitions stops for now. An open transaction keeps that before the head.
    fn readable_ends(&self, bounds: &Bounds, _stop: &dyn Stop) -> Result<BTreeMap<u32, u64>> {
        Ok(bounds.iter().map(|(&partition, held)| (partition, held.end)).collect())
    }

    /// Whether publish times never fall within a partition, so that they can tell one history from another.
    fn has_ordered_times(&self) -> bool {
        true
    }

    /// The schemas that imports have stored, oldest first. `None` if the backend keeps none.
    fn schemas(&self, _stop: &dyn Stop) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// For each partition, the first message published at or after `time`, if there is one.
    fn offsets_at(&self, partitions: &[u32], time: SystemTime, stop: &dyn Stop) -> Result<Vec<Option<u64>>>;
}

pub(crate) trait Subscription: Send + Sync {
    fn topic(&self) -> &dyn Topic;

    /// The committed cursors of the first `partitions` partitions.
    fn cursors(&self, partitions: u32, stop: &dyn Stop) -> Result<Vec<Option<u64>>>;

    /// Returns once the cursors are durable. Call it through `Commits`, which never stops a server's commit halfway.
    fn commit(&self, cursors: &[Cursor], stop: &dyn Stop) -> Result<()>;

    /// Becomes the partitions' reader: keeps others off, or takes over a seek that an administrator has ordered.
    fn acquire(&self, _partitions: &[u32], _stop: &dyn Stop) -> Result<()> {
        Ok(())
    }

    /// The subscriber has gone where an administrator put these partitions' cursors.
    fn note_followed(&self, _partitions: &[u32]) {}

    fn fetcher(&self, options: &ParsedOptions, stop: &dyn Stop) -> Result<Box<dyn Fetcher>>;
}

/// Sends messages in order per partition, and reports their fate to its [`Acks`]. Dropping it abandons the rest.
pub(crate) trait Sink: Send + Sync {
    fn partitions(&self, stop: &dyn Stop) -> Result<u32>;

    /// Refuses a message that the backend cannot hold as it is.
    fn check(&self, _message: &Message) -> Result<()> {
        Ok(())
    }

    /// Makes the schema of messages that are about to be sent durable, if the backend keeps schemas.
    fn keep_schema(&self, _schema: &str, _stop: &dyn Stop) -> Result<()> {
        Ok(())
    }

    fn send(&self, message: &Outgoing<'_>) -> Result<()>;

    /// Someone is waiting, so batches should leave as they are.
    fn hurry(&self);
}

pub(crate) trait Fetcher: Send {
    /// Reads these partitions from these cursors on, and no others. Whatever was fetched ahead is dropped.
    fn assign(&mut self, cursors: &[Cursor]) -> Result<()>;

    /// No more of this partition is wanted until the next assignment.
    fn pause(&mut self, partition: u32) -> Result<()>;

    fn next(&mut self, wait: Duration, spares: &mut Spares, stop: &dyn Stop) -> Result<Option<Event>>;

    /// Partitions whose cursors an administrator has moved, until the subscriber has followed.
    fn moved(&self) -> Vec<u32> {
        Vec::new()
    }
}

pub(crate) fn no_topic(topic: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("topic {topic} does not exist"))
}

/// Offsets mean nothing in another topic of the same name.
pub(crate) fn replaced(topic: &str) -> Error {
    let cause = format!("topic {topic} is not the one that was read before: it was created again, or restored");
    Error::new(ErrorKind::Changed, cause)
}

pub(crate) fn no_subscription(subscription: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("subscription {subscription} does not exist; name its topic to start it"))
}

pub(crate) fn nothing_to_delete(subscription: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("subscription {subscription} does not exist"))
}
