//! An Avro container file of messages that is still being written.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Instant, SystemTime};

use apache_avro::types::Value;
use apache_avro::{Schema, Writer};

use crate::message::{Message, Received};
use crate::options::Codec;
use crate::time;
use rangeio_avro::{Error, ErrorKind, Result};

const BLOCK_BYTES: usize = 128 << 10;

pub(super) struct Draft<'a> {
    writer: Writer<'a, WholeWrites>,
    name: String,
    pub(super) began: Instant,
    pub(super) messages: u64,
    pub(super) bytes: usize,
}

/// `apache-avro` takes a short write for a whole one, which would leave a hole in the file.
struct WholeWrites<W = File>(W);

impl<W: Write> Write for WholeWrites<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(super) fn schema() -> Result<Schema> {
    Schema::parse_str(include_str!("message.avsc")).map_err(Error::internal)
}

impl<'a> Draft<'a> {
    pub(super) fn create(path: &Path, schema: &'a Schema, codec: Codec) -> Result<Self> {
        let name = path.display().to_string();
        let file = WholeWrites(File::create(path).map_err(|error| Error::io(&error).in_file(&name))?);
        let codec = match codec {
            Codec::Null => apache_avro::Codec::Null,
            Codec::Deflate => apache_avro::Codec::Deflate(Default::default()),
            Codec::Snappy => apache_avro::Codec::Snappy,
            Codec::Zstandard => apache_avro::Codec::Zstandard(Default::default()),
        };
        let writer = Writer::builder().schema(schema).writer(file).codec(codec).block_size(BLOCK_BYTES).build();
        Ok(Self { writer: writer.map_err(Error::internal)?, name, began: Instant::now(), messages: 0, bytes: 0 })
    }

    pub(super) fn append(&mut self, received: Received) -> Result<()> {
        (self.messages, self.bytes) = (self.messages + 1, self.bytes + received.message.charge());
        self.writer.unvalidated_append_value(record(received)).map(drop).map_err(|error| failed(&error, &self.name))
    }

    /// Returns once the whole file is on the disk.
    pub(super) fn finish(self) -> Result<()> {
        let WholeWrites(file) = self.writer.into_inner().map_err(|error| failed(&error, &self.name))?;
        file.sync_all().map_err(|error| Error::io(&error).in_file(&self.name))
    }
}

fn failed(error: &apache_avro::Error, name: &str) -> Error {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    Error::new(ErrorKind::Io, causes.last().map(ToString::to_string).unwrap_or_default()).in_file(name)
}

fn record(received: Received) -> Value {
    let Received { message: Message { key, data, attributes, event_time, .. }, partition, offset, publish_time } =
        received;
    let optional = |value: Option<Value>| Value::Union(value.is_some().into(), Box::new(value.unwrap_or(Value::Null)));
    let timestamp = |time: SystemTime| Value::TimestampMicros(time::to_micros(time));
    let attribute = |(name, values): (_, Vec<_>)| (name, Value::Array(values.into_iter().map(Value::Bytes).collect()));
    let fields = [
        ("key", Value::Bytes(key)),
        ("data", optional(data.map(Value::Bytes))),
        ("attributes", Value::Map(attributes.into_iter().map(attribute).collect())),
        ("event_time", optional(event_time.map(timestamp))),
        ("partition", Value::Int(partition as i32)),
        ("offset", Value::Long(offset as i64)),
        ("publish_time", timestamp(publish_time)),
    ];
    Value::Record(fields.map(|(name, value)| (name.to_owned(), value)).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    struct OneByteAtATime(Vec<u8>);

    impl Write for OneByteAtATime {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.write(&bytes[..bytes.len().min(1)])
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn short_writes_leave_no_hole() {
        let mut writer = Writer::new(&Schema::String, WholeWrites(OneByteAtATime(Vec::new()))).unwrap();
        writer.unvalidated_append_value(Value::from("whole")).unwrap();
        let WholeWrites(OneByteAtATime(file)) = writer.into_inner().unwrap();
        let values: Vec<Value> = apache_avro::Reader::new(&file[..]).unwrap().map(|value| value.unwrap()).collect();
        assert_eq!(values, [Value::from("whole")]);
    }
}
