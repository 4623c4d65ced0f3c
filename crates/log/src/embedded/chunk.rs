//! The body of a chunk: messages back to back.
//!
//! Numbers are Avro longs. A byte string is its length and its bytes, or -1 if it is absent. A message is:
//! its key; its data; its event time as nanoseconds and then seconds since 1970, or -1; pairs of an attribute's
//! name and one value, which is absent if it has none; and an absent name.

use crate::batch::Spares;
use crate::message::{Message, Outgoing};
use crate::time;
use rangeio_avro::internal::varint;

const ABSENT: i64 = -1;

pub(super) fn append(outgoing: &Outgoing<'_>, body: &mut Vec<u8>) {
    let message = outgoing.message;
    put(Some(&message.key), body);
    put(message.data.as_deref(), body);
    match message.event_time.map(time::to_parts) {
        Some((seconds, nanos)) => [nanos.into(), seconds].into_iter().for_each(|part| varint::write(part, body)),
        None => varint::write(ABSENT, body),
    }
    for (name, value) in outgoing.attribute_values() {
        put(Some(name.as_bytes()), body);
        put(value, body);
    }
    put(None, body);
}

fn put(bytes: Option<&[u8]>, body: &mut Vec<u8>) {
    varint::write(bytes.map_or(ABSENT, |bytes| bytes.len() as i64), body);
    body.extend_from_slice(bytes.unwrap_or_default());
}

/// What is left of a body. Its methods give `None` where it is malformed.
pub(super) struct Body<'a>(pub(super) &'a [u8]);

impl<'a> Body<'a> {
    pub(super) fn message(&mut self, spares: &mut Spares) -> Option<Message> {
        let mut draft = spares.draft(self.bytes()??, self.bytes()?);
        let event_time = match self.number()? {
            ABSENT => None,
            nanos => Some(time::from_parts(self.number()?, nanos.try_into().ok()?)?),
        };
        while let Some(name) = self.bytes()? {
            draft.add_attribute_value(str::from_utf8(name).ok()?, self.bytes()?);
        }
        Some(Message { event_time, ..draft.finish() })
    }

    fn number(&mut self) -> Option<i64> {
        let (number, length) = varint::read(self.0).ok()?;
        self.0 = &self.0[length..];
        Some(number)
    }

    fn bytes(&mut self) -> Option<Option<&'a [u8]>> {
        match self.number()? {
            ABSENT => Some(None),
            length => self.0.split_off(..usize::try_from(length).ok()?).map(Some),
        }
    }
}
