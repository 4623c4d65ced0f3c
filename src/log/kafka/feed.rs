//! Reads a Kafka topic's partitions from given offsets.

use std::time::{Duration, Instant};

use rdkafka::Offset;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::consumer::{Consumer, partition_list};
use super::native::{Fetched, Queue};
use super::records;
use super::settings::Settings;
use crate::error::{Error, ErrorKind, Result};
use crate::log::backend::{Event, Feed};
use crate::log::batch::Spares;
use crate::log::cursor::Cursor;
use crate::log::options::Values;

pub(super) struct KafkaFeed {
    /// Declared first, since it must be dropped before the consumer.
    queue: Queue,
    consumer: Consumer,
    topic: String,
}

impl KafkaFeed {
    pub(super) fn new(settings: &Settings, group: &str, topic: &str, options: &Values) -> Result<Self> {
        let defaults = [
            ("enable.partition.eof", "true".to_owned()),
            ("check.crcs", "true".to_owned()),
            ("queued.max.messages.kbytes", (options.buffer_bytes >> 10).clamp(1, 2_097_151).to_string()),
            // librdkafka would rest for a second whenever its queue is full, and be slow to see a seek.
            ("fetch.queue.backoff.ms", "5".to_owned()),
            ("fetch.wait.max.ms", "100".to_owned()),
        ];
        let consumer = Consumer::new(settings, Some(group), &defaults)?;
        // SAFETY: see the order of the fields.
        let queue =
            unsafe { Queue::of_consumer(consumer.inner.client()) }.ok_or_else(|| Error::internal("no queue"))?;
        Ok(Self { queue, consumer, topic: topic.to_owned() })
    }

    fn failed(&self, kind: ErrorKind, cause: String) -> Error {
        self.consumer.patience().error_of(kind, format!("cannot read topic {}: {cause}", self.topic))
    }

    fn refused(&self, error: KafkaError) -> Error {
        self.failed(ErrorKind::Io, error.to_string())
    }

    fn event(&self, fetched: Fetched<'_>, spares: &mut Spares) -> Result<Option<Event>> {
        match fetched {
            Fetched::Record(record) => {
                records::received(&record, spares).map(Event::Message).map(Some).map_err(|code| {
                    let (partition, offset) = record.place();
                    self.failed(
                        ErrorKind::Damaged,
                        format!("partition {partition}: the headers at offset {offset}: {code}"),
                    )
                })
            }
            Fetched::PartitionError { code: Code::PartitionEOF, partition, offset, .. } => {
                Ok(offset.try_into().ok().map(|offset| Event::Reached(Cursor { partition: partition as u32, offset })))
            }
            Fetched::PartitionError { code, partition, reason, .. } => {
                let (kind, advice) = match code {
                    Code::AutoOffsetReset | Code::LogTruncation => (ErrorKind::OutOfRange, "; seek to go on"),
                    Code::UnknownTopicOrPartition | Code::UnknownTopic | Code::UnknownPartition => {
                        (ErrorKind::NotFound, "")
                    }
                    Code::BadMessage | Code::BadCompression | Code::InvalidMessage => (ErrorKind::Damaged, ""),
                    _ => (ErrorKind::Io, ""),
                };
                Err(self.failed(kind, format!("partition {partition}: {reason}{advice}")))
            }
            Fetched::FatalError(reason) => Err(self.failed(ErrorKind::Io, reason)),
            // librdkafka reconnects by itself, and the subscriber's monitor notices if that takes too long.
            Fetched::Other => Ok(None),
        }
    }
}

impl Feed for KafkaFeed {
    fn assign(&mut self, cursors: &[Cursor]) -> Result<()> {
        let offsets = cursors.iter().map(|cursor| (cursor.partition, Offset::Offset(cursor.offset as i64)));
        self.consumer.inner.assign(&partition_list(&self.topic, offsets)).map_err(|error| self.refused(error))
    }

    fn pause(&mut self, partition: u32) -> Result<()> {
        let list = partition_list(&self.topic, [(partition, Offset::Invalid)]);
        self.consumer.inner.incremental_unassign(&list).map_err(|error| self.refused(error))
    }

    fn next(&mut self, wait: Duration, spares: &mut Spares) -> Result<Option<Event>> {
        let deadline = (!wait.is_zero()).then(|| Instant::now() + wait);
        let left = || deadline.map_or(Duration::ZERO, |deadline| deadline.saturating_duration_since(Instant::now()));
        while let Some(mut polled) = self.queue.poll(left()) {
            if let Some(event) = self.event(polled.fetched(), spares)? {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }
}
