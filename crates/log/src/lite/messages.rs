//! Messages, cursors and times as Lite's protocol has them.

use std::time::SystemTime;

use prost_types::Timestamp;

use super::proto::{self, AttributeValues, PubSubMessage, SequencedMessage};
use super::retry::{Reply, violation};
use crate::message::{Message, Outgoing, Received};
use crate::time;

pub(super) fn to_proto(outgoing: &Outgoing<'_>) -> PubSubMessage {
    let Message { key, data, event_time, .. } = outgoing.message;
    let (key, data, event_time) = (key.clone(), data.clone().unwrap_or_default(), event_time.map(timestamp));
    let mut message = PubSubMessage { key, data, event_time, ..PubSubMessage::default() };
    for (name, value) in outgoing.attribute_values() {
        message.attributes.entry(name.to_owned()).or_default().values.extend(value.map(<[u8]>::to_vec));
    }
    message
}

pub(super) fn received(sequenced: SequencedMessage, partition: u32) -> Reply<Received> {
    let PubSubMessage { key, data, attributes, event_time } = sequenced.message.unwrap_or_default();
    let attributes = attributes.into_iter().map(|(name, AttributeValues { values })| (name, values)).collect();
    let message = Message {
        key,
        data: Some(data),
        attributes,
        event_time: event_time.map(system_time).transpose()?,
        ..Message::default()
    };
    let publish_time = system_time(sequenced.publish_time.unwrap_or_default())?;
    Ok(Received { message, partition, offset: offset(sequenced.cursor)?, publish_time })
}

/// The protocol may leave out a cursor at 0.
pub(super) fn offset(cursor: Option<proto::Cursor>) -> Reply<u64> {
    cursor.unwrap_or_default().offset.try_into().map_err(|_| violation("a negative offset"))
}

pub(super) fn cursor(offset: u64) -> proto::Cursor {
    proto::Cursor { offset: offset as i64 }
}

pub(super) fn timestamp(time: SystemTime) -> Timestamp {
    let (seconds, nanos) = time::to_parts(time);
    Timestamp { seconds, nanos: nanos as i32 }
}

pub(super) fn system_time(Timestamp { seconds, nanos }: Timestamp) -> Reply<SystemTime> {
    time::from_parts(seconds, nanos as u32).ok_or_else(|| violation("a time outside the years 1 to 9999"))
}
