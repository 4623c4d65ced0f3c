//! Messages as plain structs, in both directions.

use std::mem::MaybeUninit;
use std::time::SystemTime;

use crate::ffi::call::{array, free, items, start_of};
use crate::ffi::text::Bytes;
use rangeio_avro::{Error, Result};
use rangeio_log::{Message, MessageBatch, Received, time};

/// Seconds since 1970 in UTC, and the nanoseconds after them: 0 to 999,999,999.
#[derive(Default)]
#[repr(C)]
pub struct TimeFields {
    pub seconds: i64,
    pub nanos: u32,
}

/// A name in UTF-8, with any number of values in order.
#[repr(C)]
pub struct AttributeFields {
    pub name: Bytes,
    pub values: *const Bytes,
    pub value_count: usize,
}

/// What is published. All zeros is an empty message. A pointer may be NULL if its size or count is 0.
#[repr(C)]
pub struct MessageFields {
    /// Chooses the partition. Empty means none.
    pub key: Bytes,
    pub data: Bytes,
    /// Received attributes are sorted by name. Published ones that share a name are joined.
    pub attributes: *const AttributeFields,
    pub attribute_count: usize,
    /// In the years 1 to 9999. It counts only with `has_event_time`.
    pub event_time: TimeFields,
    pub has_event_time: bool,
    /// The data is Kafka's null value, which differs from an empty one.
    pub is_data_null: bool,
}

/// A message with its place in the log.
#[repr(C)]
pub struct ReceivedFields {
    pub message: MessageFields,
    pub partition: u32,
    /// Offsets rise within a partition, and may have gaps.
    pub offset: u64,
    pub publish_time: TimeFields,
}

/// Messages that were read together. It never changes, and may outlive its subscriber.
pub struct BatchHandle {
    fields: Vec<ReceivedFields>,
    // Each of these is pointed into by the one above it.
    _attributes: Vec<AttributeFields>,
    _values: Vec<Bytes>,
    _messages: MessageBatch,
}

impl From<SystemTime> for TimeFields {
    fn from(time: SystemTime) -> Self {
        let (seconds, nanos) = time::to_parts(time);
        Self { seconds, nanos }
    }
}

impl MessageFields {
    /// # Safety
    /// Each pointer must be null or point at as many items as is stated beside it.
    pub(super) unsafe fn to_message(&self) -> Result<Message> {
        // SAFETY: passed on to the caller.
        let bytes = |bytes: &Bytes, name: &str| unsafe { array(bytes.data, bytes.size, name) }.map(<[u8]>::to_vec);
        if self.is_data_null && self.data.size > 0 {
            return Err(Error::argument("the message has data, though is_data_null is set"));
        }
        let bad_time =
            || Error::argument("the event time is outside the years 1 to 9999, or has a billion nanoseconds");
        let event_time = || time::from_parts(self.event_time.seconds, self.event_time.nanos).ok_or_else(bad_time);
        let mut message = Message::default();
        message.key = bytes(&self.key, "the key")?;
        message.data = (!self.is_data_null).then(|| bytes(&self.data, "the data")).transpose()?;
        message.event_time = self.has_event_time.then(event_time).transpose()?;
        // SAFETY: passed on to the caller.
        for attribute in unsafe { array(self.attributes, self.attribute_count, "the list of attributes") }? {
            let name = String::from_utf8(bytes(&attribute.name, "an attribute's name")?);
            let values =
                message.attributes.entry(name.map_err(|_| Error::argument("an attribute's name is not UTF-8"))?);
            let values = values.or_default();
            // SAFETY: passed on to the caller.
            for value in unsafe { array(attribute.values, attribute.value_count, "an attribute's list of values") }? {
                values.push(bytes(value, "an attribute's value")?);
            }
        }
        Ok(message)
    }
}

impl BatchHandle {
    pub(super) fn of(messages: MessageBatch) -> Box<Self> {
        let all_attributes = || messages.iter().flat_map(|received| &received.message.attributes);
        let values: Vec<Bytes> = all_attributes().flat_map(|(_, values)| values).map(Bytes::of).collect();

        let mut unused = &values[..];
        let attribute = |(name, own): (&String, &Vec<Vec<u8>>)| {
            let values = start_of(unused.split_off(..own.len()).unwrap_or_default());
            AttributeFields { name: Bytes::of(name), values, value_count: own.len() }
        };
        let attributes: Vec<AttributeFields> = all_attributes().map(attribute).collect();

        let mut unused = &attributes[..];
        let fields = messages.iter().map(|Received { message, partition, offset, publish_time, .. }| ReceivedFields {
            message: MessageFields {
                key: Bytes::of(&message.key),
                data: Bytes::of(message.data.as_deref().unwrap_or_default()),
                attributes: start_of(unused.split_off(..message.attributes.len()).unwrap_or_default()),
                attribute_count: message.attributes.len(),
                event_time: message.event_time.map(Into::into).unwrap_or_default(),
                has_event_time: message.event_time.is_some(),
                is_data_null: message.data.is_none(),
            },
            partition: *partition,
            offset: *offset,
            publish_time: (*publish_time).into(),
        });
        Box::new(Self { fields: fields.collect(), _attributes: attributes, _values: values, _messages: messages })
    }
}

/// The messages, which live as long as the batch. Their number is stored in `count`.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_message_batch_items(
    batch: Option<&BatchHandle>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const ReceivedFields {
    items(batch.map(|batch| &batch.fields[..]), count)
}

/// Frees a batch.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_message_batch_free(batch: Option<Box<BatchHandle>>) {
    free(batch);
}
