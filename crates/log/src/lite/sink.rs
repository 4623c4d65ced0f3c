//! Writes to a Lite topic, with a stream for each partition that is used.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::client::Task;
use super::messages::to_proto;
use super::publish::{Limits, Outbox, PartitionWriter};
use super::topic::LiteTopic;
use crate::acks::Acks;
use crate::backend::{Sink, Topic};
use crate::ids::random;
use crate::message::{Message, Outgoing};
use crate::options::{LITE_BATCH_BYTES, ParsedOptions};
use crate::stop::Stop;
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, ErrorKind, Result};

const LITE_BATCH_MESSAGES: usize = 1_000;

pub(super) struct LiteSink {
    topic: LiteTopic,
    client_id: [u8; 16],
    limits: Limits,
    acks: Arc<Acks>,
    writers: Mutex<BTreeMap<u32, (Arc<Outbox>, Task)>>,
}

impl LiteSink {
    pub(super) fn new(topic: LiteTopic, options: &ParsedOptions, acks: Arc<Acks>) -> Result<Self> {
        let limits = Limits {
            messages: options.batch_messages.min(LITE_BATCH_MESSAGES),
            bytes: options.batch_bytes.min(LITE_BATCH_BYTES),
            delay: options.batch_delay,
        };
        Ok(Self { topic, client_id: random()?, limits, acks, writers: Mutex::default() })
    }

    fn start(&self, partition: u32) -> (Arc<Outbox>, Task) {
        let (topic, outbox, acks) = (self.topic.clone(), Arc::<Outbox>::default(), self.acks.clone());
        let writer = PartitionWriter { topic, partition, client_id: self.client_id, outbox: outbox.clone(), acks };
        (outbox, self.topic.client.spawn(writer.run()))
    }
}

impl Sink for LiteSink {
    fn partitions(&self, stop: &dyn Stop) -> Result<u32> {
        self.topic.partitions(stop)
    }

    fn check(&self, message: &Message) -> Result<()> {
        let refusal =
            || Error::new(ErrorKind::Unrepresentable, "Pub/Sub Lite has no null data; use empty data instead");
        message.data.as_ref().map(drop).ok_or_else(refusal)
    }

    fn send(&self, outgoing: &Outgoing<'_>) -> Result<()> {
        let (message, mut writers) = (to_proto(outgoing), lock(&self.writers));
        let (outbox, _) = writers.entry(outgoing.partition).or_insert_with(|| self.start(outgoing.partition));
        outbox.add(message, outgoing.charge, self.limits);
        Ok(())
    }

    fn hurry(&self) {
        lock(&self.writers).values().for_each(|(outbox, _)| outbox.hurry());
    }
}
