//! Writes messages to a topic.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::acks::Acks;
use super::backend::{Backend, NEVER, Sink};
use super::ids::{self, Id, RandomIds};
use super::message::{Message, Outgoing};
use super::name::Name;
use super::options::Values;
use super::worker::{Worker, rest};
use crate::error::{Error, Result};
use crate::lock;

/// Writes to one topic, in batches, in order per partition. Any thread may call it.
///
/// A message is safe once [`Publisher::flush`] has returned. After a message is lost, every call fails with
/// the cause. Dropping a publisher flushes it, but only `flush` reports a failure.
pub struct Publisher {
    _refresher: Worker,
    sink: Arc<dyn Sink>,
    acks: Arc<Acks>,
    partitions: Arc<AtomicU32>,
    /// Messages without a key take the partitions in turn.
    turn: AtomicU32,
    ids: Mutex<RandomIds>,
    options: Values,
    pub(super) log_file: Option<PathBuf>,
}

impl Publisher {
    pub(super) fn new(backend: &dyn Backend, topic: &Name, options: &Values) -> Result<Self> {
        let acks = Arc::new(Acks::new(options.buffer_bytes));
        let sink = backend.sink(topic, options, acks.clone())?;
        let partitions = Arc::new(AtomicU32::new(sink.partitions(&NEVER)?));
        let (asked, count, period, failed) =
            (sink.clone(), partitions.clone(), options.partition_refresh, acks.clone());
        let refresher = Worker::start(
            "rangeio-refresh",
            move |stop| {
                while rest(period, stop) {
                    // The old count stays valid, and a lasting fault shows in the messages' own fate.
                    count.fetch_max(asked.partitions(stop).unwrap_or(0), Relaxed);
                }
                Ok(())
            },
            move |error| drop(failed.fail(error)),
        )?;
        let turn = AtomicU32::new(u32::from_ne_bytes(ids::random()?) / 2);
        Ok(Self {
            _refresher: refresher,
            sink,
            acks,
            partitions,
            turn,
            ids: Mutex::default(),
            options: options.clone(),
            log_file: backend.file(),
        })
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
        for message in messages {
            let id = self.options.add_uuids.then(|| lock(&self.ids).next()).transpose()?;
            self.send(message, id, &message.key)?;
        }
        Ok(())
    }

    pub(super) fn check(&self, message: &Message) -> Result<()> {
        message.check(self.options.max_message_bytes)?;
        self.sink.check(message)
    }

    /// For a checked message that may be published again: its copies share an id, and so a partition.
    /// Without `new_id` it keeps its own.
    pub(super) fn publish_repeatably(&self, message: &Message, new_id: Option<Id>) -> Result<()> {
        let own_id = || message.attributes.get(ids::ID_ATTRIBUTE)?.first().map(Vec::as_slice);
        let id = new_id.as_ref().map(Id::as_slice).or_else(own_id).unwrap_or_default();
        self.send(message, new_id, if message.key.is_empty() { id } else { &message.key })
    }

    fn send(&self, message: &Message, id: Option<Id>, routing_key: &[u8]) -> Result<()> {
        let partitions = self.partitions.load(Relaxed);
        let partition = match routing_key {
            [] => self.turn.fetch_add(1, Relaxed) % partitions,
            key => self.options.routing.partition_of(key, partitions),
        };
        let charge = message.charge();
        self.acks.admit(partition, charge, || self.sink.hurry())?;
        self.sink.send(&Outgoing { message, id, partition, charge }).map_err(|error| self.acks.fail(error))
    }

    /// Returns once every message queued before the call has been acknowledged.
    pub fn flush(&self) -> Result<()> {
        self.acks.flush(|| self.sink.hurry())
    }

    /// How many messages have been acknowledged.
    pub fn acknowledged(&self) -> u64 {
        self.acks.acknowledged()
    }

    /// Makes waiting and later calls fail. Messages that were not acknowledged may or may not be in the log.
    pub fn cancel(&self) {
        self.acks.fail(Error::cancelled());
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        drop(self.flush());
    }
}
