//! Messages as Kafka records: a header for each attribute value, and one for the event time.

use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use prost::Message as _;
use prost_types::Timestamp;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::message::{Header, OwnedHeaders};

use super::native::Record;
use crate::batch::Spares;
use crate::message::{Message, Outgoing, Received};
use crate::time;

/// Google's clients carry event time under this name, as a `Timestamp` in Base64.
const EVENT_TIME: &str = "x-goog-pubsublite-event-time-timestamp-proto";

pub(super) fn headers(outgoing: &Outgoing<'_>) -> Option<OwnedHeaders> {
    let event_time = outgoing.message.event_time.map(|time| {
        let (seconds, nanos) = time::to_parts(time);
        STANDARD.encode(Timestamp { seconds, nanos: nanos as i32 }.encode_to_vec())
    });
    let all = outgoing.attribute_values().chain(event_time.iter().map(|text| (EVENT_TIME, Some(text.as_bytes()))));
    all.fold(None, |headers, (key, value)| {
        Some(headers.unwrap_or_else(|| OwnedHeaders::new_with_capacity(2)).insert(Header { key, value }))
    })
}

pub(super) fn received(record: &Record<'_>, spares: &mut Spares) -> Result<Received, Code> {
    let mut draft = spares.draft(record.key().unwrap_or_default(), record.value());
    record.for_each_header(|name, value| draft.add_attribute_value(name, value))?;
    let mut message = draft.finish();
    message.empty_key.is_a_key = record.key().is_some_and(<[u8]>::is_empty);
    message.event_time = take_event_time(&mut message);
    let ((partition, offset), publish_time) =
        (record.place(), time::from_micros(record.millis().saturating_mul(1_000)));
    Ok(Received { message, partition: partition as u32, offset: offset as u64, publish_time })
}

/// A value that is no time stays an attribute.
fn take_event_time(message: &mut Message) -> Option<SystemTime> {
    let values = message.attributes.get_mut(EVENT_TIME)?;
    let Timestamp { seconds, nanos } = Timestamp::decode(&STANDARD.decode(values.last()?).ok()?[..]).ok()?;
    let time = time::from_parts(seconds, nanos.try_into().ok()?)?;
    values.pop();
    if values.is_empty() {
        message.attributes.remove(EVENT_TIME);
    }
    Some(time)
}
