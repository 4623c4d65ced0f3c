//! An Avro container file of messages that is still being written.

use std::fs::File;
use std::path::Path;
use std::time::Instant;

use crate::message::{Message, Received};
use crate::time;
use rangeio_avro::internal::varint;
use rangeio_avro::{Codec, Error, Result, Writer, WriterOptions};

const BLOCK_BYTES: usize = 128 << 10;

pub(super) struct Draft {
    writer: Writer<'static>,
    file: File,
    name: String,
    record: Vec<u8>,
    pub(super) began: Instant,
    pub(super) messages: u64,
    pub(super) bytes: usize,
}

impl Draft {
    pub(super) fn create(path: &Path, codec: Codec) -> Result<Self> {
        let name = path.display().to_string();
        let failed = |error| Error::io(&error).in_file(&name);
        let file = File::create(path).map_err(failed)?;
        let options = WriterOptions::new().schema(include_str!("message.avsc")).codec(codec).block_bytes(BLOCK_BYTES);
        let writer = Writer::new(file.try_clone().map_err(failed)?, &options)?;
        Ok(Self { writer, file, name, record: Vec::new(), began: Instant::now(), messages: 0, bytes: 0 })
    }

    pub(super) fn append(&mut self, received: &Received) -> Result<()> {
        (self.messages, self.bytes) = (self.messages + 1, self.bytes + received.message.charge());
        self.record.clear();
        encode(received, &mut self.record);
        self.writer.write_records(&self.record, 1).map_err(|error| error.in_file(&self.name))
    }

    /// Returns once the whole file is on the disk.
    pub(super) fn finish(self) -> Result<()> {
        let finished = self.writer.finish().and_then(|_| self.file.sync_all().map_err(|error| Error::io(&error)));
        finished.map_err(|error| error.in_file(&self.name))
    }
}

/// By `message.avsc`.
fn encode(received: &Received, out: &mut Vec<u8>) {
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
