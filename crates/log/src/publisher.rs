//! Writes messages to a topic.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::acks::Acks;
use crate::backend::{Backend, Sink};
use crate::ids::{self, Id, RandomIds};
use crate::message::{Message, Outgoing};
use crate::name::Name;
use crate::options::ParsedOptions;
use crate::routing::Routing;
use crate::stop::{CancelCheck, Stop};
use crate::worker::{Worker, rest};
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, ErrorKind, Result};

/// An import or copy that never has to wait asks whether it is cancelled once in this many messages.
const MESSAGES_PER_CANCEL_CHECK: u32 = 256;

/// Writes to one topic, in batches, in order per partition. Any thread may call it.
///
/// A message is safe once [`Publisher::flush`] has returned. After a message is lost, every call fails with
/// the cause. Dropping a publisher flushes it, but only `flush` reports a failure.
///
/// ```
/// use rangeio_log::{Log, Message, Options};
///
/// # let folder = tempfile::tempdir()?;
/// # let log = Log::open(folder.path().join("rangeio.db").to_str().unwrap(), &Options::new())?;
/// # log.create_topic("orders", 1)?;
/// # log.create_subscription("billing", "orders")?;
/// let publisher = log.publisher("orders", &Options::new())?;
/// publisher.publish(&Message::new("two coffees").with_key("table-7"))?;
/// publisher.flush()?;
/// assert_eq!(publisher.acknowledged(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// [`Publisher::import`] publishes the records of Avro files:
///
/// ```
/// use rangeio_avro::Source;
/// use rangeio_log::{Log, Options};
///
/// # let folder = tempfile::tempdir()?;
/// # let log = Log::open(folder.path().join("rangeio.db").to_str().unwrap(), &Options::new())?;
/// # log.create_topic("orders", 1)?;
/// # log.create_subscription("billing", "orders")?;
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// let mut reader = Source::new(path, &rangeio_avro::Options::new())?.reader()?;
/// let records = log.publisher("orders", &Options::new())?.import(&mut reader, &Options::new())?;
/// assert!(records > 0);
/// assert_eq!(log.status("billing", None)?[0].head, records);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Publisher {
    shared: Arc<Shared>,
    pub(crate) cancel_check: CancelCheck,
    /// How many messages imports and copies have published through this handle.
    imported_or_copied: AtomicU32,
}

/// What a publisher and its views have in common.
struct Shared {
    _refresher: Worker,
    topic: Name,
    sink: Arc<dyn Sink>,
    acks: Arc<Acks>,
    partitions: Arc<AtomicU32>,
    /// Messages without a key take the partitions in turn.
    turn: AtomicU32,
    key_routing: Routing,
    ids: Mutex<RandomIds>,
    options: ParsedOptions,
}

impl Publisher {
    pub(crate) fn new(backend: &dyn Backend, topic: &Name, options: &ParsedOptions, stop: &dyn Stop) -> Result<Self> {
        let acks = Arc::new(Acks::new(options.buffer_bytes));
        let sink = backend.sink(topic, options, acks.clone(), stop)?;
        let partitions = Arc::new(AtomicU32::new(sink.partitions(stop)?));
        let (asked, count, period, failed) =
            (sink.clone(), partitions.clone(), options.partition_refresh, acks.clone());
        let refresher = Worker::start(
            "rangeio-refresh",
            move |stop| {
                while rest(period, stop) {
                    // On an error, keep the old count. A lasting fault will fail the sends.
                    count.fetch_max(asked.partitions(stop).unwrap_or(0), Relaxed);
                }
                Ok(())
            },
            move |error| drop(failed.fail(error)),
        )?;
        let turn = AtomicU32::new(u32::from_ne_bytes(ids::random()?) / 2);
        let shared = Shared {
            _refresher: refresher,
            topic: topic.clone(),
            sink,
            acks,
            partitions,
            turn,
            key_routing: options.routing.unwrap_or(backend.routing()),
            ids: Mutex::default(),
            options: options.clone(),
        };
        Ok(Self {
            shared: Arc::new(shared),
            cancel_check: CancelCheck::default(),
            imported_or_copied: AtomicU32::new(0),
        })
    }

    /// A view of the same publisher whose waits fail as cancelled once `is_cancelled` returns true. The publisher
    /// stays usable. See [`Log::with_cancel`](crate::Log::with_cancel) for the rules of the function.
    ///
    /// - A publish or flush asks the function only if it has to wait.
    /// - A publish that the function cancels has queued nothing. One that has queued its first message queues the
    ///   rest too, beyond `buffer_bytes` if need be, and succeeds.
    /// - After a cancelled flush or import, the queued messages are still sent while the publisher is open.
    /// - Only dropping the last of a publisher and its views flushes. If that is a view whose function returns
    ///   true, messages that were not acknowledged are abandoned, and may or may not be in the log.
    pub fn with_cancel(&self, is_cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self {
            shared: self.shared.clone(),
            cancel_check: CancelCheck::new(is_cancelled),
            imported_or_copied: AtomicU32::new(0),
        }
    }

    /// Queues a message, and waits while `buffer_bytes` are unacknowledged.
    ///
    /// A message that is too large or malformed is refused, and the publisher stays usable.
    pub fn publish(&self, message: &Message) -> Result<()> {
        self.publish_all(std::slice::from_ref(message))
    }

    /// Queues messages in order. If one is too large or malformed, none is queued.
    pub fn publish_all(&self, messages: &[Message]) -> Result<()> {
        for (index, message) in messages.iter().enumerate() {
            let located = |error: Error| if messages.len() > 1 { error.in_record(index as u64) } else { error };
            self.check(message).map_err(located)?;
        }
        let mut skips_waiting = false;
        for (index, message) in messages.iter().enumerate() {
            let id = self.shared.options.add_uuids.then(|| lock(&self.shared.ids).next()).transpose()?;
            let outgoing = self.shared.route(message, id, &[]);
            if !skips_waiting {
                match self.wait_for_room(&outgoing) {
                    // The caller could not tell which messages to publish again, so the rest goes without waiting.
                    Err(error) if index > 0 && error.kind() == ErrorKind::Cancelled => skips_waiting = true,
                    outcome => outcome?,
                }
            }
            if skips_waiting {
                self.shared.acks.overfill(outgoing.partition, outgoing.charge)?;
            }
            self.shared.send(&outgoing)?;
        }
        Ok(())
    }

    pub(crate) fn check(&self, message: &Message) -> Result<()> {
        message.check(self.shared.options.max_message_bytes)?;
        self.shared.sink.check(message)
    }

    pub(crate) fn topic(&self) -> &str {
        self.shared.topic.short()
    }

    pub(crate) fn keep_schema(&self, schema: &str) -> Result<()> {
        self.shared.sink.keep_schema(schema, &self.cancel_check)
    }

    /// For a checked message that may be published again: its copies share an id, and so a partition.
    /// Without `new_id` it keeps its own.
    pub(crate) fn publish_with_stable_id(&self, message: &Message, new_id: Option<Id>) -> Result<()> {
        let own_id = || message.attributes.get(ids::ID_ATTRIBUTE)?.first().map(Vec::as_slice);
        let id = new_id.as_ref().map(Id::as_slice).or_else(own_id).unwrap_or_default();
        if self.imported_or_copied.fetch_add(1, Relaxed).is_multiple_of(MESSAGES_PER_CANCEL_CHECK) {
            self.cancel_check.check()?;
        }
        let outgoing = self.shared.route(message, new_id, id);
        self.wait_for_room(&outgoing)?;
        self.shared.send(&outgoing)
    }

    fn wait_for_room(&self, outgoing: &Outgoing<'_>) -> Result<()> {
        self.shared.acks.admit(outgoing.partition, outgoing.charge, &self.cancel_check, || self.shared.sink.hurry())
    }

    /// Returns once every message queued before the call has been acknowledged.
    pub fn flush(&self) -> Result<()> {
        self.shared.flush(&self.cancel_check)
    }

    /// How many messages have been acknowledged.
    pub fn acknowledged(&self) -> u64 {
        self.shared.acks.acknowledged()
    }

    /// Makes waiting and later calls fail. Messages that were not acknowledged may or may not be in the log.
    pub fn cancel(&self) {
        self.shared.acks.fail(Error::cancelled());
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        if Arc::strong_count(&self.shared) == 1 && self.flush().is_err() {
            self.cancel();
        }
    }
}

impl Shared {
    fn route<'a>(&self, message: &'a Message, id: Option<Id>, routing_id: &[u8]) -> Outgoing<'a> {
        let partitions = self.partitions.load(Relaxed);
        let partition = match (message.key_if_any(), routing_id) {
            (Some(key), _) => self.key_routing.partition_of(key, partitions),
            (None, []) => self.turn.fetch_add(1, Relaxed) % partitions,
            // No other client routes ids, and every release must send an id's copies the same way.
            (None, id) => self.options.routing.unwrap_or(Routing::Sha256).partition_of(id, partitions),
        };
        Outgoing { message, id, partition, charge: message.charge() }
    }

    fn send(&self, outgoing: &Outgoing<'_>) -> Result<()> {
        self.sink.send(outgoing).map_err(|error| self.acks.fail(error))
    }

    fn flush(&self, stop: &dyn Stop) -> Result<()> {
        self.acks.flush(stop, || self.sink.hurry())
    }
}

impl Drop for Shared {
    /// Two handles that are dropped at once may each leave the flush to the other.
    fn drop(&mut self) {
        drop(self.flush(&CancelCheck::default()));
    }
}
