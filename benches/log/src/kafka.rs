//! Plain `rdkafka`, with rangeio's guarantees and tuning.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rangeio::log::ID_ATTRIBUTE;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::message::{Header, Headers, OwnedHeaders};
use rdkafka::producer::{BaseRecord, DeliveryResult, Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, ClientContext, Message, Offset, TopicPartitionList};

use crate::{COMMIT_EVERY, FIXED_ID, PARTITIONS, Result, Run, Timed, data, key};

const TIMEOUT: Duration = Duration::from_secs(120);

fn config(run: &Run) -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", run.address.trim_start_matches("kafka://")).set("socket.nagle.disable", "true");
    config
}

#[derive(Default)]
struct AcknowledgedBytes(AtomicU64);

impl ClientContext for AcknowledgedBytes {}

impl ProducerContext for AcknowledgedBytes {
    type DeliveryOpaque = ();

    fn delivery(&self, outcome: &DeliveryResult<'_>, (): ()) {
        self.0.fetch_add(outcome.as_ref().map_or(0, |message| message.payload_len() as u64), Relaxed);
    }
}

pub fn write(run: &Run) -> Result<Timed> {
    let producer: ThreadedProducer<AcknowledgedBytes> = config(run)
        .set("enable.idempotence", "true")
        .set("enable.gapless.guarantee", "true")
        .set("linger.ms", "50")
        .set("batch.num.messages", "1000")
        .set("queue.buffering.max.kbytes", "65536")
        .create_with_context(AcknowledgedBytes::default())?;
    producer.client().fetch_metadata(Some(&run.topic), TIMEOUT)?;
    let (data, began) = (data(), Instant::now());
    for number in 0..run.messages {
        let (key, id) = (key(number), Header { key: ID_ATTRIBUTE, value: Some(FIXED_ID) });
        let mut record = BaseRecord::to(&run.topic).key(&key).payload(&data).headers(OwnedHeaders::new().insert(id));
        while let Err((error, returned)) = producer.send(record) {
            if error.rdkafka_error_code() != Some(RDKafkaErrorCode::QueueFull) {
                return Err(error.into());
            }
            std::thread::sleep(Duration::from_millis(1));
            record = returned;
        }
    }
    // The crate's flush looks only every 100 ms.
    while producer.in_flight_count() > 0 {
        drop(producer.flush(Duration::from_millis(1)));
    }
    let time = began.elapsed();
    let acknowledged = producer.context().clone();
    drop(producer);
    Ok((time, acknowledged.0.load(Relaxed)))
}

pub fn read(run: &Run) -> Result<Timed> {
    let consumer: BaseConsumer = config(run)
        .set("group.id", &run.subscription)
        .set("enable.auto.commit", "false")
        .set("isolation.level", "read_committed")
        .set("check.crcs", "true")
        .set("fetch.queue.backoff.ms", "5")
        .set("fetch.wait.max.ms", "100")
        .create()?;
    let mut partitions = TopicPartitionList::new();
    partitions.add_partition_range(&run.topic, 0, PARTITIONS as i32 - 1);
    consumer.committed_offsets(partitions.clone(), TIMEOUT)?;
    // A subscriber knows its leaders and offsets once it is open. Without them, librdkafka first rests for a second.
    for partition in 0..PARTITIONS as i32 {
        let (oldest, _) = consumer.fetch_watermarks(&run.topic, partition, TIMEOUT)?;
        partitions.set_partition_offset(&run.topic, partition, Offset::Offset(oldest))?;
    }
    let (mut bytes, began) = (0, Instant::now());
    consumer.assign(&partitions)?;
    for count in 1..=run.messages {
        let message = consumer.poll(TIMEOUT).ok_or("messages are missing")??;
        message.headers().and_then(|headers| headers.try_get(0)).ok_or("an id is missing")?;
        bytes += message.payload_len() as u64;
        if count % COMMIT_EVERY == 0 || count == run.messages {
            consumer.commit_consumer_state(CommitMode::Sync)?;
        }
    }
    Ok((began.elapsed(), bytes))
}
