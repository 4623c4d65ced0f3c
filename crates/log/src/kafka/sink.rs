//! Writes to a Kafka topic with an idempotent producer, which keeps order and sends nothing twice when it retries.

use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant, SystemTime};

use rdkafka::error::KafkaError;
use rdkafka::producer::{BaseRecord, DeliveryResult, Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientContext, Message as _};

use super::consumer::partition_count;
use super::order_guard::OrderGuard;
use super::retrier::{Retrier, code_of};
use super::settings::Settings;
use super::{native, records};
use crate::acks::Acks;
use crate::backend::Sink;
use crate::ids::Id;
use crate::message::{Message, Outgoing};
use crate::options::ParsedOptions;
use crate::stop::Stop;
use crate::worker::Worker;
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, ErrorKind, Result};

/// Room for what Kafka adds to a message: its framing, an id and an event time.
const RECORD_OVERHEAD: usize = 512 << 10;

/// A batch must fit a topic's `max.message.bytes`, which is a little over this by default.
const LARGEST_BATCH: usize = 1_000_000;

/// librdkafka writes any number of headers, but reads only 100,000. Some are left for those that rangeio adds.
const MOST_VALUES: usize = 99_990;

/// A broker hangs up on a larger request, unless its `socket.request.max.bytes` is raised.
const USUAL_LARGEST_REQUEST: usize = 100 << 20;

/// librdkafka heeds a call to hurry only if it is connected just then.
const HURRY_PERIOD: Duration = Duration::from_millis(20);

const LAST_REPORTS: Duration = Duration::from_secs(2);

pub(super) struct KafkaSink {
    releaser: Worker,
    producer: Arc<ThreadedProducer<Reports>>,
}

struct Reports {
    retrier: Retrier,
    acks: Arc<Acks>,
    topic: String,
    traffic: Mutex<Traffic>,
    releaser: OnceLock<Thread>,
}

struct Traffic {
    guard: OrderGuard<Held>,
    /// The partitions and charges of acknowledgements that held messages waited for. The releaser passes them on, so
    /// that it is done hurrying when a flush returns.
    awaited_acks: Vec<(u32, usize)>,
    /// Nothing is sent after it.
    failure: Option<Error>,
}

/// An [`Outgoing`] that owns its message.
struct Held {
    message: Message,
    id: Option<Id>,
    partition: u32,
    charge: usize,
}

impl KafkaSink {
    pub(super) fn new(settings: &Settings, topic: &str, options: &ParsedOptions, acks: Arc<Acks>) -> Result<Self> {
        let is_idempotent = settings.given("enable.idempotence").is_none_or(|value| value.eq_ignore_ascii_case("true"));
        let linger = options.batch_delay.as_millis().min(900_000);
        let defaults = [
            ("enable.idempotence", "true".to_owned()),
            // Without it, messages after a refused one would still be written.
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
        let reports = Reports {
            retrier: Retrier::new(settings),
            acks: acks.clone(),
            topic: topic.to_owned(),
            traffic: Mutex::new(Traffic { guard: OrderGuard::new(options), awaited_acks: Vec::new(), failure: None }),
            releaser: OnceLock::new(),
        };
        let producer: Arc<ThreadedProducer<Reports>> = Arc::new(settings.create(&defaults, reports)?);
        let shared = producer.clone();
        let releaser =
            Worker::start("rangeio-release", move |stop| release(&shared, stop), move |error| drop(acks.fail(error)))?;
        Ok(Self { releaser, producer })
    }
}

/// Sends held messages once the guard lets them go. They have had their `batch_delay`, so they leave at once.
fn release(producer: &ThreadedProducer<Reports>, stop: &dyn Stop) -> Result<()> {
    let reports = producer.context();
    reports.releaser.get_or_init(thread::current);
    while !stop.is_set() {
        let mut traffic = lock(&reports.traffic);
        let sent = traffic.guard.release().into_iter().try_for_each(|Held { message, id, partition, charge }| {
            traffic.send(producer, &Outgoing { message: &message, id, partition, charge })
        });
        let awaited = traffic.awaited_acks.len();
        let is_full = traffic.guard.holds_a_full_batch() && traffic.failure.is_none();
        drop(traffic);
        if is_full || awaited > 0 {
            native::hurry(producer.client());
        }
        reports.pass_on(&mut lock(&reports.traffic), awaited);
        sent.inspect_err(|_| await_reports(producer))?;
        if is_full { thread::park_timeout(HURRY_PERIOD) } else { thread::park() }
    }
    Ok(())
}

/// Lets what the broker has stored be counted before a failure to send is.
fn await_reports(producer: &ThreadedProducer<Reports>) {
    let began = Instant::now();
    while producer.in_flight_count() > 0 && began.elapsed() < LAST_REPORTS {
        thread::sleep(Duration::from_millis(1));
    }
    let reports = producer.context();
    reports.pass_on(&mut lock(&reports.traffic), usize::MAX);
}

impl Traffic {
    fn send(&mut self, producer: &ThreadedProducer<Reports>, outgoing: &Outgoing<'_>) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let (reports, message) = (producer.context(), outgoing.message);
        let record = BaseRecord {
            topic: &reports.topic,
            partition: Some(outgoing.partition as i32),
            payload: message.data.as_deref(),
            key: message.key_if_any(),
            timestamp: None,
            headers: records::headers(outgoing),
            delivery_opaque: outgoing.charge,
        };
        producer.send(record).map_err(|(error, _)| self.failure.insert(reports.explain(error)).clone())
    }
}

impl Sink for KafkaSink {
    fn partitions(&self, stop: &dyn Stop) -> Result<u32> {
        let Reports { retrier, topic, .. } = &**self.producer.context();
        retrier.request(&format!("find topic {topic}"), stop, |wait| {
            let (producer, topic) = (self.producer.clone(), topic.clone());
            wait.query(move |limit| partition_count(producer.client(), &topic, limit))
        })
    }

    fn check(&self, message: &Message) -> Result<()> {
        let values: usize = message.attributes.values().map(|values| values.len().max(1)).sum();
        let refusal = || format!("a message with {values} attribute values: the limit on Kafka is {MOST_VALUES}");
        if values > MOST_VALUES { Err(Error::new(ErrorKind::Limit, refusal())) } else { Ok(()) }
    }

    fn send(&self, outgoing: &Outgoing<'_>) -> Result<()> {
        let (Outgoing { message, id, partition, charge }, now) = (*outgoing, SystemTime::now());
        let mut traffic = lock(&self.producer.context().traffic);
        let was_full = traffic.guard.holds_a_full_batch();
        if traffic.guard.admit(partition, charge, now, || Held { message: message.clone(), id, partition, charge }) {
            let sent = traffic.send(&self.producer, outgoing);
            drop(traffic);
            return sent.inspect_err(|_| await_reports(&self.producer));
        }
        if !was_full && traffic.guard.holds_a_full_batch() {
            self.releaser.wake();
        }
        Ok(())
    }

    fn hurry(&self) {
        native::hurry(self.producer.client());
    }
}

impl Reports {
    fn explain(&self, error: KafkaError) -> Error {
        self.retrier.explain(&format!("publish to topic {}", self.topic), code_of(error))
    }

    fn acknowledge(&self, partition: u32, charge: usize) {
        let now = SystemTime::now();
        let mut traffic = lock(&self.traffic);
        if traffic.guard.acknowledge(partition, charge, now) {
            traffic.awaited_acks.push((partition, charge));
            self.releaser.get().into_iter().for_each(Thread::unpark);
        } else {
            drop(traffic);
            self.acks.acknowledge(partition, 1, charge);
        }
    }

    fn pass_on(&self, traffic: &mut Traffic, most: usize) {
        let oldest = ..most.min(traffic.awaited_acks.len());
        traffic.awaited_acks.drain(oldest).for_each(|(partition, charge)| self.acks.acknowledge(partition, 1, charge));
    }

    fn fail(&self, error: KafkaError, charge: usize) {
        let mut error = self.explain(error);
        if error.is_retryable() && charge >= USUAL_LARGEST_REQUEST {
            error = error.with_advice("for a message this large, raise the brokers' socket.request.max.bytes");
        }
        let mut traffic = lock(&self.traffic);
        // What arrived before the failure is counted before it.
        self.pass_on(&mut traffic, usize::MAX);
        self.acks.fail(traffic.failure.get_or_insert(error).clone());
    }
}

impl ClientContext for Reports {
    fn error(&self, error: KafkaError, reason: &str) {
        self.retrier.error(error, reason);
    }
}

impl ProducerContext for Reports {
    /// The message's charge.
    type DeliveryOpaque = usize;

    fn delivery(&self, outcome: &DeliveryResult<'_>, charge: usize) {
        match outcome {
            Ok(message) => self.acknowledge(message.partition() as u32, charge),
            Err((error, _)) => self.fail(error.clone(), charge),
        }
    }
}
