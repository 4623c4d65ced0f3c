//! A partitioned log: write, read, add ids to and deduplicate messages, in a local file, on Kafka or on
//! Pub/Sub Lite.
//!
//! ```
//! use std::time::Duration;
//! use rangeio::log::{Log, Message, Next, Options};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("rangeio.db");
//! # let path = path.to_str().unwrap();
//! let log = Log::open(path, &Options::new())?;
//! log.create_topic("orders", 4)?;
//! log.create_subscription("billing", "orders")?;
//!
//! let publisher = log.publisher("orders", &Options::new().with("add_uuids", "true")?)?;
//! publisher.publish(&Message::new("two coffees").with_key("table-7"))?;
//! publisher.flush()?;
//!
//! let subscriber = log.subscriber("billing", &Options::new().with("deduplicate", "true")?)?;
//! while let Next::Messages(batch) = subscriber.next(Duration::MAX)? {
//!     assert_eq!(batch[0].message.key, b"table-7");
//!     subscriber.commit()?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod acks;
mod address;
mod backend;
mod batch;
mod copy;
mod cursor;
mod database;
mod dedupe;
mod embedded;
mod export;
mod ids;
mod import;
mod intake;
#[cfg(feature = "kafka")]
mod kafka;
mod lanes;
#[cfg(feature = "pubsublite")]
mod lite;
mod message;
mod monitor;
mod name;
mod options;
mod publisher;
mod routing;
mod subscriber;
pub(crate) mod time;
mod worker;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub use batch::MessageBatch;
pub use copy::Copied;
pub use cursor::{Cursor, PartitionStatus, SeekTarget};
pub use export::Exported;
pub use ids::ID_ATTRIBUTE;
pub use message::{Message, Received};
pub use options::Options;
pub use publisher::Publisher;
pub use subscriber::{Next, Subscriber};

use self::backend::{Backend, NEVER, Subscription, Topic};
use self::cursor::partitions_of;
use self::database::Database;
use self::name::Name;
use self::options::{BATCHING, CONNECTING, DEDUPLICATING, LITE, READING, WRITING};
use crate::error::{Error, Result};

const DEFAULT_STATE: &str = "rangeio-state.db";
const MAX_CREATED_PARTITIONS: u32 = 10_000;

/// A log of topics, each with numbered partitions, and of subscriptions, each with a cursor per partition.
///
/// It is cheap to clone. Its publishers and subscribers may outlive it.
#[derive(Clone)]
pub struct Log {
    backend: Arc<dyn Backend>,
    /// Where seen ids are kept.
    state: Database,
}

impl Log {
    /// The log in a file, at `kafka://HOST:PORT[,HOST:PORT...]` or at `pubsublite://[HOST:PORT]`.
    /// Nothing is touched until it is needed.
    pub fn open(address: &str, options: &Options) -> Result<Self> {
        let values = options.values_for("a log", &[CONNECTING, LITE])?;
        let backend = address::backend_at(address, options, values)?;
        let state = values.state.clone().map(Into::into).or_else(|| backend.file());
        Ok(Self { backend, state: Database::at(&state.unwrap_or(DEFAULT_STATE.into()), values.request_timeout)? })
    }

    /// Creates a topic, and an embedded log's file with it. One that exists must have this many partitions.
    pub fn create_topic(&self, topic: &str, partitions: u32) -> Result<()> {
        match self.backend.create_topic(&Name::topic(topic)?, creatable(partitions)?)? {
            found if found == partitions => Ok(()),
            found => Err(Error::argument(format!("topic {topic} exists with {found} partitions, not {partitions}"))),
        }
    }

    /// Raises a topic's number of partitions. Keys then move, so their old and new messages have no order.
    pub fn grow_topic(&self, topic: &str, partitions: u32) -> Result<()> {
        let name = Name::topic(topic)?;
        match self.backend.topic(&name)?.partitions(&NEVER)? {
            found if found <= partitions => self.backend.grow_topic(&name, creatable(partitions)?),
            found => Err(Error::argument(format!("topic {topic} has {found} partitions, and cannot shrink"))),
        }
    }

    /// Deletes the messages before each cursor, read or not.
    pub fn trim(&self, topic: &str, cursors: &[Cursor]) -> Result<()> {
        let name = Name::topic(topic)?;
        check_cursors(&*self.backend.topic(&name)?, cursors, |held| 0..held.end)?;
        self.backend.trim(&name, cursors)
    }

    /// Deletes the messages that all of these subscriptions have committed. With none, it deletes nothing.
    pub fn trim_read_by(&self, topic: &str, subscriptions: &[impl AsRef<str>]) -> Result<()> {
        let mut lowest = BTreeMap::new();
        for subscription in subscriptions {
            for status in self.status(subscription.as_ref(), Some(topic))? {
                let offset = lowest.entry(status.partition).or_insert(status.head);
                *offset = status.cursor.min(*offset);
            }
        }
        self.trim(topic, &Vec::from_iter(lowest.into_iter().map(|(partition, offset)| Cursor { partition, offset })))
    }

    /// Creates a subscription at the topic's oldest messages. Cursors that exist stay as they are.
    pub fn create_subscription(&self, subscription: &str, topic: &str) -> Result<()> {
        self.backend.create_subscription(&Name::subscription(subscription)?, &Name::topic(topic)?)?;
        let subscription = self.subscription(subscription, Some(topic))?;
        let bounds = subscription.topic().all_bounds()?;
        let committed = subscription.cursors(bounds.len() as u32, &NEVER)?;
        let missing = bounds.into_iter().filter(|(partition, _)| committed[*partition as usize].is_none());
        subscription
            .commit(&missing.map(|(partition, held)| Cursor { partition, offset: held.start }).collect::<Vec<_>>())
    }

    /// Each partition's committed cursor, head and backlog. `topic` is needed if the subscription has no cursor yet.
    pub fn status(&self, subscription: &str, topic: Option<&str>) -> Result<Vec<PartitionStatus>> {
        let subscription = self.subscription(subscription, topic)?;
        let bounds = subscription.topic().all_bounds()?;
        let committed = subscription.cursors(bounds.len() as u32, &NEVER)?;
        let status = |((partition, held), committed): ((u32, Range<u64>), Option<u64>)| {
            PartitionStatus::new(Cursor { partition, offset: committed.unwrap_or(held.start) }, &held)
        };
        Ok(bounds.into_iter().zip(committed).map(status).collect())
    }

    /// Moves a subscription's cursors, forwards or back, without a subscriber.
    pub fn commit(&self, subscription: &str, topic: Option<&str>, cursors: &[Cursor]) -> Result<()> {
        let subscription = self.subscription(subscription, topic)?;
        check_cursors(subscription.topic(), cursors, Range::clone)?;
        dedupe::sync_if_present(&self.state)?;
        subscription.commit(cursors)
    }

    /// A publisher to a topic that exists.
    pub fn publisher(&self, topic: &str, options: &Options) -> Result<Publisher> {
        Publisher::new(&*self.backend, &Name::topic(topic)?, options.values_for("a publisher", &[BATCHING, WRITING])?)
    }

    /// A subscriber that starts at the subscription's committed cursors.
    pub fn subscriber(&self, subscription: &str, options: &Options) -> Result<Subscriber> {
        let options = options.values_for("a subscriber", &[BATCHING, READING, DEDUPLICATING])?;
        let found = self.subscription(subscription, options.topic.as_deref())?;
        Subscriber::new(Name::subscription(subscription)?, found, &self.state, options)
    }

    fn subscription(&self, subscription: &str, topic: Option<&str>) -> Result<Arc<dyn Subscription>> {
        self.backend.subscription(&Name::subscription(subscription)?, topic.map(Name::topic).transpose()?.as_ref())
    }
}

fn creatable(partitions: u32) -> Result<u32> {
    let refusal = || Error::argument(format!("a topic has 1 to {MAX_CREATED_PARTITIONS} partitions, not {partitions}"));
    Some(partitions).filter(|count| (1..=MAX_CREATED_PARTITIONS).contains(count)).ok_or_else(refusal)
}

fn check_cursors(topic: &dyn Topic, cursors: &[Cursor], allowed: fn(&Range<u64>) -> Range<u64>) -> Result<()> {
    let bounds = topic.bounds(&partitions_of(cursors), &NEVER)?;
    cursors.iter().try_for_each(|cursor| cursor.check_within(&allowed(&bounds[&cursor.partition])))
}
