//! Writes to a Kafka topic with an idempotent producer, which keeps order and sends nothing twice when it retries.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rdkafka::error::KafkaError;
use rdkafka::producer::{BaseRecord, DeliveryResult, Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientContext, Message};

use super::consumer::partition_count;
use super::patience::{Patience, code_of};
use super::settings::Settings;
use super::{RECORD_OVERHEAD, native, records};
use crate::error::{Error, ErrorKind, Result};
use crate::log::acks::Acks;
use crate::log::backend::Sink;
use crate::log::message::Outgoing;
use crate::log::options::Values;

/// A batch must fit a topic's `max.message.bytes`, which is a little over this by default.
const LARGEST_BATCH: usize = 1_000_000;

/// librdkafka writes any number of headers, but reads only 100,000. Some are left for those that rangeio adds.
const MOST_VALUES: usize = 99_990;

pub(super) struct KafkaSink {
    producer: ThreadedProducer<Reports>,
}

struct Reports {
    patience: Patience,
    acks: Arc<Acks>,
    topic: String,
}

impl KafkaSink {
    pub(super) fn new(settings: &Settings, topic: &str, options: &Values, acks: Arc<Acks>) -> Result<Self> {
        let is_idempotent = settings.given("enable.idempotence").is_none_or(|value| value.eq_ignore_ascii_case("true"));
        let linger = options.batch_delay.as_millis().min(900_000);
        let defaults = [
            ("enable.idempotence", "true".to_owned()),
            // Without it, messages behind a refused one would still be written.
            ("enable.gapless.guarantee", is_idempotent.to_string()),
            ("linger.ms", linger.to_string()),
            ("message.timeout.ms", (linger + 2 * settings.timeout.as_millis() + 1).min(i32::MAX as u128).to_string()),
            ("batch.num.messages", options.batch_messages.min(1_000_000).to_string()),
            ("batch.size", options.batch_bytes.min(LARGEST_BATCH).to_string()),
            ("message.max.bytes", (options.max_message_bytes + RECORD_OVERHEAD).to_string()),
            // The publisher applies back-pressure itself.
            ("queue.buffering.max.messages", i32::MAX.to_string()),
            ("queue.buffering.max.kbytes", i32::MAX.to_string()),
        ];
        let reports = Reports { patience: Patience::new(settings), acks, topic: topic.to_owned() };
        Ok(Self { producer: settings.create(&defaults, reports)? })
    }
}

impl Sink for KafkaSink {
    fn partitions(&self, stop: &AtomicBool) -> Result<u32> {
        let Reports { patience, topic, .. } = &**self.producer.context();
        patience
            .request(&format!("find topic {topic}"), stop, |wait| partition_count(self.producer.client(), topic, wait))
    }

    fn check(&self, message: &crate::log::Message) -> Result<()> {
        let values: usize = message.attributes.values().map(|values| values.len().max(1)).sum();
        let refusal = || format!("a message with {values} attribute values: the limit on Kafka is {MOST_VALUES}");
        if values > MOST_VALUES { Err(Error::new(ErrorKind::Limit, refusal())) } else { Ok(()) }
    }

    fn send(&self, outgoing: &Outgoing<'_>) -> Result<()> {
        let (reports, message) = (self.producer.context(), outgoing.message);
        let record = BaseRecord {
            topic: &reports.topic,
            partition: Some(outgoing.partition as i32),
            payload: message.data.as_deref(),
            key: Some(&message.key[..]).filter(|key| !key.is_empty()),
            timestamp: None,
            headers: records::headers(outgoing),
            delivery_opaque: outgoing.charge,
        };
        self.producer.send(record).map_err(|(error, _)| reports.explain(error))
    }

    fn hurry(&self) {
        native::hurry(self.producer.client());
    }
}

impl Reports {
    fn explain(&self, error: KafkaError) -> Error {
        self.patience.explain(&format!("publish to topic {}", self.topic), code_of(error))
    }
}

impl ClientContext for Reports {
    fn error(&self, error: KafkaError, reason: &str) {
        self.patience.error(error, reason);
    }
}

impl ProducerContext for Reports {
    /// The message's charge.
    type DeliveryOpaque = usize;

    fn delivery(&self, outcome: &DeliveryResult<'_>, charge: usize) {
        match outcome {
            Ok(message) => self.acks.acknowledge(message.partition() as u32, 1, charge),
            Err((error, _)) => drop(self.acks.fail(self.explain(error.clone()))),
        }
    }
}
