//! Reads a Kafka topic's partitions from given offsets.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::Offset;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::consumer::{Consumer, partition_list};
use super::native::{Fetched, Queue};
use super::quarantine::Quarantine;
use super::records;
use super::stall::Stalls;
use super::topic::KafkaTopic;
use crate::backend::Fetcher;
use crate::batch::Spares;
use crate::cursor::Cursor;
use crate::event::Event;
use crate::options::ParsedOptions;
use crate::stop::Stop;
use rangeio_avro::{Error, ErrorKind, Result};

pub(super) struct KafkaFetcher {
    /// These two are declared first, since they must be dropped before the consumer.
    quarantine: Quarantine,
    queue: Queue,
    consumer: Arc<Consumer>,
    topic: Arc<KafkaTopic>,
    /// How far each partition that is wanted has been given.
    positions: BTreeMap<u32, u64>,
    stalls: Stalls,
}

impl KafkaFetcher {
    pub(super) fn new(topic: Arc<KafkaTopic>, group: &str, options: &ParsedOptions) -> Result<Self> {
        // librdkafka fills one half of the buffer while the other is checked and read.
        let half = options.buffer_bytes / 2;
        let defaults = [
            ("enable.partition.eof", "true".to_owned()),
            ("check.crcs", "true".to_owned()),
            ("queued.max.messages.kbytes", (half >> 10).clamp(1, 2_097_151).to_string()),
            // A broker sends the first batch whole, however little is asked for. This is the most that it can.
            ("receive.message.max.bytes", i32::MAX.to_string()),
            // librdkafka would rest for a second whenever its queue is full, and be slow to see a seek.
            ("fetch.queue.backoff.ms", "5".to_owned()),
            ("fetch.wait.max.ms", "100".to_owned()),
        ];
        let consumer = Consumer::new(&topic.settings, Some(group), &defaults)?;
        // SAFETY: see the order of the fields.
        let queue =
            unsafe { Queue::of_consumer(consumer.inner.client()) }.ok_or_else(|| Error::internal("no queue"))?;
        let (quarantine, stalls) = (Quarantine::new(topic.clone(), half), Stalls::new(topic.settings.timeout));
        Ok(Self { quarantine, queue, consumer, topic, positions: BTreeMap::new(), stalls })
    }

    fn failed(&self, kind: ErrorKind, cause: String) -> Error {
        self.consumer.retrier().error_of(kind, format!("cannot read topic {}: {cause}", self.topic.name))
    }

    fn refused(&self, error: KafkaError) -> Error {
        self.failed(ErrorKind::Io, error.to_string())
    }

    fn event(&mut self, fetched: Fetched<'_>, spares: &mut Spares) -> Result<Option<Event>> {
        match fetched {
            Fetched::Record(record) => {
                let (partition, offset) = record.place();
                let Some(position) = self.positions.get_mut(&(partition as u32)) else { return Ok(None) };
                *position = offset as u64 + 1;
                records::received(&record, spares).map(Event::Message).map(Some).map_err(|code| {
                    self.failed(
                        ErrorKind::Damaged,
                        format!("partition {partition}: the headers at offset {offset}: {code}"),
                    )
                })
            }
            Fetched::PartitionError { partition, .. }
                if partition >= 0 && !self.positions.contains_key(&(partition as u32)) =>
            {
                Ok(None)
            }
            // Its offset is after any transaction markers and aborted messages.
            Fetched::PartitionError { code: Code::PartitionEOF, partition, offset, .. } => {
                let reached = offset.try_into().ok().map(|offset| Cursor { partition: partition as u32, offset });
                self.positions.extend(reached.map(|cursor| (cursor.partition, cursor.offset)));
                Ok(reached.map(Event::Reached))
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
            Fetched::FatalError(reason) => Err(self.failed(ErrorKind::Io, self.topic.settings.without_values(&reason))),
            Fetched::AnswerTooLarge => {
                let cause = "a message is too large to fetch; raise the Kafka setting receive.message.max.bytes";
                Err(self.failed(ErrorKind::Limit, cause.to_owned()))
            }
            // librdkafka reconnects by itself, and the subscriber's monitor notices if that takes too long.
            Fetched::Other => Ok(None),
        }
    }
}

impl Fetcher for KafkaFetcher {
    fn assign(&mut self, cursors: &[Cursor]) -> Result<()> {
        self.quarantine.clear();
        self.positions = cursors.iter().map(|cursor| (cursor.partition, cursor.offset)).collect();
        self.stalls = Stalls::new(self.topic.settings.timeout);
        let offsets = cursors.iter().map(|cursor| (cursor.partition, Offset::Offset(cursor.offset as i64)));
        self.consumer.inner.assign(&partition_list(&self.topic.name, offsets)).map_err(|error| self.refused(error))
    }

    fn pause(&mut self, partition: u32) -> Result<()> {
        self.positions.remove(&partition);
        let list = partition_list(&self.topic.name, [(partition, Offset::Invalid)]);
        self.consumer.inner.incremental_unassign(&list).map_err(|error| self.refused(error))
    }

    fn next(&mut self, wait: Duration, spares: &mut Spares, stop: &dyn Stop) -> Result<Option<Event>> {
        let deadline = (!wait.is_zero()).then(|| Instant::now() + wait);
        while let Some(polled) = self.quarantine.next(&self.queue, deadline)? {
            if let Some(event) = self.event(polled.fetched(), spares)? {
                return Ok(Some(event));
            }
        }
        let is_dry = deadline.is_some() && self.quarantine.is_empty();
        is_dry.then(|| self.stalls.find(&self.topic, &self.positions, stop)).flatten().map_or(Ok(None), |partition| {
            let offset = self.positions[&partition];
            let cause = format!("partition {partition}: offset {offset} did not arrive in time; raise request_timeout");
            Err(self.failed(ErrorKind::Io, cause).retryable_if(true))
        })
    }
}
