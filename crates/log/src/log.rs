//! A log's topics and subscriptions, and where publishers and subscribers come from.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::address;
use crate::backend::{Backend, Subscription, Topic};
use crate::commits::Commits;
use crate::cursor::{Cursor, PartitionStatus, partitions_of};
use crate::dedupe::StateFile;
use crate::listing::ListedTopic;
use crate::name::Name;
use crate::options::{BATCHING, CONNECTING, DECODING, DEDUPLICATING, LITE, Options, READING, REGISTRY, WRITING};
use crate::publisher::Publisher;
use crate::stop::{CancelCheck, Stop};
use crate::subscriber::Subscriber;
use crate::unsubscribed::{Unsubscribed, needs_subscription};
use rangeio_avro::{Error, ErrorKind, Result};

const SUBSCRIBING: [&str; 5] = [BATCHING, READING, DEDUPLICATING, DECODING, REGISTRY];
const MAX_CREATED_PARTITIONS: u32 = 10_000;

/// A log of topics, each with numbered partitions, and of subscriptions, each with a cursor per partition.
///
/// It is cheap to clone. Its publishers and subscribers may outlive it.
///
/// ```
/// use rangeio_log::{Log, Options};
///
/// let folder = tempfile::tempdir()?;
/// let log = Log::open(&format!("{}/rangeio.db", folder.path().display()), &Options::new())?;
/// log.create_topic("orders", 4)?;
/// log.create_subscription("billing", "orders")?;
///
/// let partitions = log.status("billing", None)?;
/// assert_eq!(partitions.len(), 4);
/// assert!(partitions.iter().all(|partition| partition.backlog == 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Log {
    backend: Arc<dyn Backend>,
    /// Where seen ids are kept.
    state: StateFile,
    commits: Arc<Commits>,
    cancel_check: CancelCheck,
}

impl Log {
    /// The log in a file, at `kafka://HOST:PORT[,HOST:PORT...]` or at `pubsublite://[HOST:PORT]`.
    /// Nothing is touched until it is needed.
    pub fn open(address: &str, options: &Options) -> Result<Self> {
        let options = &options.with_secrets()?;
        let values = options.parsed_for("a log", &[CONNECTING, LITE])?;
        let backend = address::backend_at(address, options, values)?;
        let commits = Arc::new(Commits::new(backend.file().is_none()));
        Ok(Self {
            state: StateFile::choose(backend.file(), values)?,
            backend,
            commits,
            cancel_check: CancelCheck::default(),
        })
    }

    /// A view of the same log whose calls fail as cancelled once `is_cancelled` returns true.
    ///
    /// A call asks the function when it starts and while it waits, always on the calling thread. The function must be
    /// quick, must not use the log, and must keep returning true until the call has returned.
    ///
    /// A cancelled call may or may not have taken effect, and is safe to repeat. Other handles are not affected, and
    /// publishers and subscribers that the view opens do not keep the function.
    ///
    /// ```
    /// use std::time::{Duration, Instant};
    /// use rangeio_log::{Log, Options};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let log = Log::open(folder.path().join("rangeio.db").to_str().unwrap(), &Options::new())?;
    /// # log.create_topic("orders", 1)?;
    /// # log.create_subscription("billing", "orders")?;
    /// let deadline = Instant::now() + Duration::from_secs(60);
    /// let hurried = log.with_cancel(move || Instant::now() >= deadline);
    /// assert_eq!(hurried.partition_count("billing", None)?, 1);
    ///
    /// assert!(log.with_cancel(|| true).grow_topic("orders", 2).is_err());
    /// assert_eq!(log.partition_count("billing", None)?, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_cancel(&self, is_cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { cancel_check: CancelCheck::new(is_cancelled), ..self.clone() }
    }

    /// Creates a topic, and an embedded log's file with it. One that exists must have this many partitions.
    pub fn create_topic(&self, topic: &str, partitions: u32) -> Result<()> {
        let stop = self.begin()?;
        match self.backend.create_topic(&Name::topic(topic)?, creatable(partitions)?, stop)? {
            found if found == partitions => Ok(()),
            found => Err(Error::argument(format!("topic {topic} exists with {found} partitions, not {partitions}"))),
        }
    }

    /// Raises a topic's number of partitions. Keys then move, so their old and new messages have no order.
    pub fn grow_topic(&self, topic: &str, partitions: u32) -> Result<()> {
        let stop = self.begin()?;
        let name = Name::topic(topic)?;
        match self.backend.topic(&name, stop)?.partitions(stop)? {
            found if found <= partitions => self.backend.grow_topic(&name, creatable(partitions)?, stop),
            found => Err(Error::argument(format!("topic {topic} has {found} partitions, and cannot shrink"))),
        }
    }

    /// Deletes the messages before each cursor, read or not.
    pub fn trim(&self, topic: &str, cursors: &[Cursor]) -> Result<()> {
        let stop = self.begin()?;
        let name = Name::topic(topic)?;
        check_cursors(&*self.backend.topic(&name, stop)?, cursors, |held| 0..held.end, stop)?;
        self.backend.trim(&name, cursors, stop)
    }

    /// Deletes the messages that all of these subscriptions have committed. With none, it deletes nothing.
    pub fn trim_read_by(&self, topic: &str, subscriptions: &[impl AsRef<str>]) -> Result<()> {
        let mut lowest = BTreeMap::new();
        for subscription in subscriptions {
            for status in self.status(subscription.as_ref(), Some(topic))? {
                if status.cursor > status.head {
                    let PartitionStatus { partition, cursor, head, .. } = status;
                    let (name, place) = (subscription.as_ref(), format!("offset {cursor} of partition {partition}"));
                    let cause = format!("subscription {name} is at {place}, past the head, which is {head}");
                    let advice =
                        "what it has read is unknown, so nothing was deleted; read it with from=beginning, and commit";
                    return Err(Error::new(ErrorKind::OutOfRange, cause).with_advice(advice));
                }
                let offset = lowest.entry(status.partition).or_insert(status.head);
                *offset = status.cursor.min(*offset);
            }
        }
        self.trim(topic, &Vec::from_iter(lowest.into_iter().map(|(partition, offset)| Cursor { partition, offset })))
    }

    /// Creates a subscription at the topic's oldest messages. Cursors that exist stay as they are.
    pub fn create_subscription(&self, subscription: &str, topic: &str) -> Result<()> {
        let stop = self.begin()?;
        let name = Name::subscription(subscription)?;
        self.backend.create_subscription(&name, &Name::topic(topic)?, stop)?;
        let subscription = self.subscription(subscription, Some(topic), stop)?;
        let bounds = subscription.topic().all_bounds(stop)?;
        let committed = subscription.cursors(bounds.len() as u32, stop)?;
        let missing = bounds.into_iter().filter(|(partition, _)| committed[*partition as usize].is_none());
        let starts = Vec::from_iter(missing.map(|(partition, held)| Cursor { partition, offset: held.start }));
        self.commits.commit(&name, &subscription, &starts, &self.cancel_check)
    }

    /// How many partitions a subscription's topic has. It asks less of a service than [`Log::status`] does.
    pub fn partition_count(&self, subscription: &str, topic: Option<&str>) -> Result<u32> {
        let stop = self.begin()?;
        self.subscription(subscription, topic, stop)?.topic().partitions(stop)
    }

    /// Each partition's committed cursor, head and backlog. `topic` is needed if the subscription has no cursor yet.
    pub fn status(&self, subscription: &str, topic: Option<&str>) -> Result<Vec<PartitionStatus>> {
        let stop = self.begin()?;
        let subscription = self.subscription(subscription, topic, stop)?;
        let bounds = subscription.topic().all_bounds(stop)?;
        let committed = subscription.cursors(bounds.len() as u32, stop)?;
        let status = |((partition, held), committed): ((u32, Range<u64>), Option<u64>)| {
            PartitionStatus::new(Cursor { partition, offset: committed.unwrap_or(held.start) }, &held)
        };
        Ok(bounds.into_iter().zip(committed).map(status).collect())
    }

    /// Moves a subscription's cursors, forwards or back, without a subscriber.
    pub fn commit(&self, subscription: &str, topic: Option<&str>, cursors: &[Cursor]) -> Result<()> {
        let stop = self.begin()?;
        let (name, subscription) = (Name::subscription(subscription)?, self.subscription(subscription, topic, stop)?);
        check_cursors(subscription.topic(), cursors, Range::clone, stop)?;
        self.state.sync_if_present(stop)?;
        self.commits.commit(&name, &subscription, cursors, &self.cancel_check)
    }

    /// A publisher to a topic that exists.
    pub fn publisher(&self, topic: &str, options: &Options) -> Result<Publisher> {
        let stop = self.begin()?;
        Publisher::new(
            &*self.backend,
            &Name::topic(topic)?,
            options.parsed_for("a publisher", &[BATCHING, WRITING])?,
            stop,
        )
    }

    /// A subscriber that starts at the subscription's committed cursors.
    pub fn subscriber(&self, subscription: &str, options: &Options) -> Result<Subscriber> {
        let stop = self.begin()?;
        let values = options.parsed_for("a subscriber", &SUBSCRIBING)?;
        let found = self.subscription(subscription, values.topic.as_deref(), stop)?;
        let (name, commits) = (Name::subscription(subscription)?, self.commits.clone());
        Subscriber::new(name, found, &self.state, commits, (values, options.of_decoder()), stop)
    }

    /// A subscriber without a subscription, to the topic that the options name. It cannot commit.
    #[doc(hidden)]
    pub fn browse(&self, options: &Options) -> Result<Subscriber> {
        let (stop, values) = (self.begin()?, options.parsed_for("a subscriber", &SUBSCRIBING)?);
        let topic = values.topic.as_deref().ok_or_else(|| Error::argument("name a subscription or a topic"))?;
        if values.deduplicate {
            return Err(needs_subscription("deduplicating").with_advice("any new name will do"));
        }
        let found = Arc::new(Unsubscribed(self.backend.passing_subscription(&Name::topic(topic)?, stop)?));
        Subscriber::new(
            Name::passing()?,
            found,
            &self.state,
            self.commits.clone(),
            (values, options.of_decoder()),
            stop,
        )
    }

    /// The topics, by name. Pub/Sub Lite needs the `parent` of their paths.
    #[doc(hidden)]
    pub fn list(&self, parent: Option<&str>) -> Result<Vec<ListedTopic>> {
        let mut topics = self.backend.list(parent, self.begin()?)?;
        topics.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(topics)
    }

    /// Deletes a topic with its messages, its schemas, and the cursors and seen ids of its subscriptions.
    #[doc(hidden)]
    pub fn delete_topic(&self, topic: &str) -> Result<()> {
        let (stop, name) = (self.begin()?, Name::topic(topic)?);
        let identity = self.backend.topic(&name, stop)?.identity(stop)?;
        self.backend.delete_topic(&name, stop)?;
        self.state.forget(&identity, None, stop)
    }

    /// Deletes a subscription's cursors and seen ids.
    #[doc(hidden)]
    pub fn delete_subscription(&self, subscription: &str) -> Result<()> {
        let (stop, name) = (self.begin()?, Name::subscription(subscription)?);
        // It may have no topic any more or, on Kafka, several. Ids that stay behind drop only copies.
        let identity = self.subscription(subscription, None, stop).and_then(|found| found.topic().identity(stop));
        self.backend.delete_subscription(&name, stop)?;
        identity.iter().try_for_each(|identity| self.state.forget(identity, Some(name.short()), stop))
    }

    /// What ends a call's waits. It fails if the call is cancelled already.
    fn begin(&self) -> Result<&dyn Stop> {
        self.cancel_check.check()?;
        Ok(&self.cancel_check)
    }

    fn subscription(&self, subscription: &str, topic: Option<&str>, stop: &dyn Stop) -> Result<Arc<dyn Subscription>> {
        self.backend.subscription(
            &Name::subscription(subscription)?,
            topic.map(Name::topic).transpose()?.as_ref(),
            stop,
        )
    }
}

fn creatable(partitions: u32) -> Result<u32> {
    let refusal = || Error::argument(format!("a topic has 1 to {MAX_CREATED_PARTITIONS} partitions, not {partitions}"));
    Some(partitions).filter(|count| (1..=MAX_CREATED_PARTITIONS).contains(count)).ok_or_else(refusal)
}

fn check_cursors(
    topic: &dyn Topic,
    cursors: &[Cursor],
    allowed: fn(&Range<u64>) -> Range<u64>,
    stop: &dyn Stop,
) -> Result<()> {
    let bounds = topic.bounds(&partitions_of(cursors), stop)?;
    cursors.iter().try_for_each(|cursor| cursor.check_within(&allowed(&bounds[&cursor.partition])))
}
