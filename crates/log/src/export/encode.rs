//! Messages, and parts of them, as Avro binary.

use crate::message::{Message, Received};
use crate::options::MessageColumn;
use crate::time;
use rangeio_avro::internal::varint;

pub(super) const MESSAGE_SCHEMA: &str = include_str!("message.avsc");

/// By [`MESSAGE_SCHEMA`].
pub(super) fn message(received: &Received, out: &mut Vec<u8>) {
    let Received { message: Message { key, data, attributes, event_time, .. }, partition, offset, publish_time } =
        received;
    sized(key, out);
    optional(data.as_deref(), sized, out);
    sequence(attributes.iter(), out, |(name, values), out| {
        sized(name.as_bytes(), out);
        sequence(values.iter(), out, |value, out| sized(value, out));
    });
    optional(event_time.map(time::to_micros), varint::write, out);
    for number in [i64::from(*partition), *offset as i64, time::to_micros(*publish_time)] {
        varint::write(number, out);
    }
}

/// The type of the field that [`column`] writes.
pub(super) fn type_of(column: MessageColumn) -> &'static str {
    match column {
        MessageColumn::Key => r#""bytes""#,
        MessageColumn::Partition => r#""int""#,
        MessageColumn::Offset => r#""long""#,
        MessageColumn::PublishTime => r#"{"type": "long", "logicalType": "timestamp-micros"}"#,
    }
}

pub(super) fn column(column: MessageColumn, received: &Received, out: &mut Vec<u8>) {
    match column {
        MessageColumn::Key => sized(&received.message.key, out),
        MessageColumn::Partition => varint::write(received.partition.into(), out),
        MessageColumn::Offset => varint::write(received.offset as i64, out),
        MessageColumn::PublishTime => varint::write(time::to_micros(received.publish_time), out),
    }
}

fn sized(bytes: &[u8], out: &mut Vec<u8>) {
    varint::write(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}

fn optional<T>(value: Option<T>, write: impl FnOnce(T, &mut Vec<u8>), out: &mut Vec<u8>) {
    varint::write(value.is_some().into(), out);
    if let Some(value) = value {
        write(value, out);
    }
}

fn sequence<T>(items: impl ExactSizeIterator<Item = T>, out: &mut Vec<u8>, mut write: impl FnMut(T, &mut Vec<u8>)) {
    if items.len() > 0 {
        varint::write(items.len() as i64, out);
    }
    items.for_each(|item| write(item, out));
    out.push(0);
}
