//! Messages, as in Pub/Sub Lite.

use std::collections::BTreeMap;
use std::time::SystemTime;

use crate::cursor::Cursor;
use crate::ids::{ID_ATTRIBUTE, Id};
use crate::time;
use rangeio_avro::{Error, ErrorKind, Result};

/// What Lite charges for an event time, and for the smallest message.
const EVENT_TIME_BYTES: usize = 12;
const LEAST_CHARGE: usize = 256;

/// What is published.
///
/// ```
/// use std::time::{Duration, SystemTime};
/// use rangeio_log::{Log, Message, Next, Options};
///
/// # let folder = tempfile::tempdir()?;
/// # let log = Log::open(folder.path().join("rangeio.db").to_str().unwrap(), &Options::new())?;
/// # log.create_topic("orders", 1)?;
/// # log.create_subscription("billing", "orders")?;
/// let order = Message::new("two coffees")
///     .with_key("table-7")
///     .with_attribute("waiter", "ann")
///     .with_event_time(SystemTime::now());
/// let publisher = log.publisher("orders", &Options::new())?;
/// publisher.publish(&order)?;
/// publisher.flush()?;
///
/// let next = log.subscriber("billing", &Options::new())?.next(Duration::MAX)?;
/// assert!(matches!(next, Next::Messages(batch) if batch[0].message == order));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Chooses the partition. Empty means none, except in a message that was read from Kafka with an empty key.
    pub key: Vec<u8>,
    /// The payload. `None` is Kafka's null value, which differs from an empty one.
    pub data: Option<Vec<u8>>,
    /// Each name has any number of values, in order.
    pub attributes: BTreeMap<String, Vec<Vec<u8>>>,
    /// A time of the publisher's choice, in the years 1 to 9999.
    pub event_time: Option<SystemTime>,
    pub(crate) empty_key: EmptyKey,
}

/// Kafka tells an empty key from none. Callers cannot, so this makes no difference to equality.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub(crate) struct EmptyKey {
    pub(crate) is_a_key: bool,
}

impl PartialEq for EmptyKey {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// A message with its place in the log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Received {
    /// What was published.
    pub message: Message,
    /// Its partition.
    pub partition: u32,
    /// Its offset there. Offsets rise, and may have gaps.
    pub offset: u64,
    /// When it was published.
    pub publish_time: SystemTime,
}

impl Default for Message {
    /// Its data is empty, not null, which would delete its key from a compacted Kafka topic.
    fn default() -> Self {
        Self::new([])
    }
}

impl Message {
    /// A message with this payload.
    pub fn new(data: impl Into<Vec<u8>>) -> Self {
        Self {
            key: Vec::new(),
            data: Some(data.into()),
            attributes: BTreeMap::new(),
            event_time: None,
            empty_key: EmptyKey::default(),
        }
    }

    /// Sets the key.
    pub fn with_key(self, key: impl Into<Vec<u8>>) -> Self {
        Self { key: key.into(), empty_key: EmptyKey::default(), ..self }
    }

    /// Adds a value to an attribute.
    pub fn with_attribute(mut self, name: &str, value: impl Into<Vec<u8>>) -> Self {
        self.attributes.entry(name.to_owned()).or_default().push(value.into());
        self
    }

    /// Sets the event time.
    pub fn with_event_time(self, time: SystemTime) -> Self {
        Self { event_time: Some(time), ..self }
    }

    pub(crate) fn key_if_any(&self) -> Option<&[u8]> {
        (!self.key.is_empty() || self.empty_key.is_a_key).then_some(&self.key)
    }

    /// Key, data, event time, and each attribute value with its name.
    fn size(&self) -> usize {
        let attribute = |(name, values): (&String, &Vec<Vec<u8>>)| {
            values.iter().map(|value| (name.len() + value.len()).max(1)).sum::<usize>().max(name.len())
        };
        self.key.len()
            + self.data.as_ref().map_or(0, Vec::len)
            + self.attributes.iter().map(attribute).sum::<usize>()
            + self.event_time.map_or(0, |_| EVENT_TIME_BYTES)
    }

    /// What the message counts for in a batch or buffer.
    pub(crate) fn charge(&self) -> usize {
        self.size().max(LEAST_CHARGE)
    }

    pub(crate) fn check(&self, max_bytes: usize) -> Result<()> {
        let size = self.size();
        if size > max_bytes {
            let cause = format!("a message of {size} bytes: the limit is {max_bytes}; raise max_message_bytes");
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        if let Some(name) = self.attributes.keys().find(|name| name.contains('\0')) {
            return Err(Error::argument(format!("the attribute name {name:?} contains a NUL character")));
        }
        if self.event_time.is_some_and(|time| !time::is_in_range(time)) {
            return Err(Error::argument("the event time is outside the years 1 to 9999"));
        }
        Ok(())
    }
}

impl Received {
    /// The cursor to commit once this message and all before it in its partition are dealt with.
    pub fn next_cursor(&self) -> Cursor {
        Cursor { partition: self.partition, offset: self.offset + 1 }
    }
}

/// A message on its way to a backend. It is borrowed, so an added id travels beside it.
#[derive(Clone, Copy)]
pub(crate) struct Outgoing<'a> {
    pub(crate) message: &'a Message,
    /// Replaces the message's own.
    pub(crate) id: Option<Id>,
    pub(crate) partition: u32,
    pub(crate) charge: usize,
}

impl Outgoing<'_> {
    /// Each attribute value with its name. An attribute without values appears once, with `None`.
    pub(crate) fn attribute_values(&self) -> impl Iterator<Item = (&str, Option<&[u8]>)> {
        let own = self.message.attributes.iter().filter(|(name, _)| self.id.is_none() || *name != ID_ATTRIBUTE);
        let values = own.flat_map(|(name, values)| {
            let values = values.iter().map(|value| Some(&value[..])).chain(values.is_empty().then_some(None));
            values.map(move |value| (name.as_str(), value))
        });
        values.chain(self.id.as_ref().map(|id| (ID_ATTRIBUTE, Some(&id[..]))))
    }
}
