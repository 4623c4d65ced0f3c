//! The log on Kafka, through librdkafka.

mod consumer;
mod feed;
mod native;
mod patience;
mod records;
mod settings;
mod sink;
mod subscription;

use std::sync::Arc;
use std::time::Duration;

use futures_executor::block_on;
use rdkafka::Offset;
use rdkafka::admin::{AdminClient, AdminOptions, NewPartitions, NewTopic, TopicReplication, TopicResult};
use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaResult, RDKafkaErrorCode as Code};

use self::consumer::{Consumer, offsets_in, partition_count, partition_list};
use self::patience::{Patience, code_of};
use self::settings::Settings;
use self::sink::KafkaSink;
use self::subscription::{KafkaSubscription, KafkaTopic};
use super::acks::Acks;
use super::backend::{Backend, NEVER, Sink, Subscription, Topic};
use super::cursor::Cursor;
use super::name::Name;
use super::options::{KafkaSettings, Values};
use crate::error::{ErrorKind, Result};

/// Room for what Kafka adds to a message: its framing, an id and an event time.
const RECORD_OVERHEAD: usize = 512 << 10;
/// Lets a topic that we create take the largest message that a publisher allows by default.
const MAX_MESSAGE_BYTES: &str = "4194304";
const BROKERS_DEFAULT: TopicReplication<'_> = TopicReplication::Fixed(-1);

pub(super) struct Kafka {
    settings: Settings,
}

impl Kafka {
    pub(super) fn new(brokers: &str, given: &KafkaSettings, timeout: Duration) -> Result<Self> {
        Ok(Self { settings: Settings::new(brokers, given, timeout)? })
    }

    fn connect(&self, topic: &Name) -> Result<KafkaTopic> {
        Ok(KafkaTopic { consumer: Consumer::new(&self.settings, None, &[])?, name: topic.short().to_owned() })
    }

    fn administer(
        &self,
        what: &str,
        request: impl FnOnce(&AdminClient<Patience>, &AdminOptions) -> std::result::Result<(), Code>,
    ) -> Result<()> {
        let patience = Patience::new(&self.settings);
        let admin = self.settings.create(&[], patience.clone())?;
        let timeout = Some(self.settings.timeout.clamp(Duration::from_millis(1), Duration::from_secs(3_600)));
        let options = AdminOptions::new().request_timeout(timeout).operation_timeout(timeout);
        request(&admin, &options).map_err(|code| patience.explain(what, code))
    }
}

impl Backend for Kafka {
    fn create_topic(&self, topic: &Name, partitions: u32) -> Result<u32> {
        let topic = self.connect(topic)?;
        match topic.partitions(&NEVER) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            found => return found,
        }
        let new =
            NewTopic::new(&topic.name, partitions as i32, BROKERS_DEFAULT).set("max.message.bytes", MAX_MESSAGE_BYTES);
        self.administer(&format!("create topic {}", topic.name), |admin, options| {
            unless(Code::TopicAlreadyExists, block_on(admin.create_topics([&new], options)))
        })?;
        await_partitions(&topic, 1)
    }

    fn grow_topic(&self, topic: &Name, partitions: u32) -> Result<()> {
        let new = NewPartitions::new(topic.short(), partitions as usize);
        self.administer(&format!("grow topic {}", topic.short()), |admin, options| {
            unless(Code::InvalidPartitions, block_on(admin.create_partitions([&new], options)))
        })?;
        await_partitions(&self.connect(topic)?, partitions).map(drop)
    }

    fn trim(&self, topic: &Name, cursors: &[Cursor]) -> Result<()> {
        if cursors.is_empty() {
            return Ok(());
        }
        let offsets = cursors.iter().map(|cursor| (cursor.partition, Offset::Offset(cursor.offset as i64)));
        self.administer(&format!("trim topic {}", topic.short()), |admin, options| {
            let answers = block_on(admin.delete_records(&partition_list(topic.short(), offsets), options));
            offsets_in(&answers.map_err(code_of)?).map(drop)
        })
    }

    fn topic(&self, topic: &Name) -> Result<Arc<dyn Topic>> {
        Ok(Arc::new(self.connect(topic)?))
    }

    fn subscription(&self, subscription: &Name, topic: Option<&Name>) -> Result<Arc<dyn Subscription>> {
        Ok(Arc::new(KafkaSubscription::find(&self.settings, subscription.short(), topic.map(Name::short))?))
    }

    fn sink(&self, topic: &Name, options: &Values, acks: Arc<Acks>) -> Result<Arc<dyn Sink>> {
        Ok(Arc::new(KafkaSink::new(&self.settings, topic.short(), options, acks)?))
    }
}

/// The answer to a request about one topic. `done` means that it had been carried out before.
fn unless(done: Code, answers: KafkaResult<Vec<TopicResult>>) -> std::result::Result<(), Code> {
    let refusal =
        answers.map_err(code_of)?.into_iter().find_map(|answer| answer.err().filter(|(_, code)| *code != done));
    refusal.map_or(Ok(()), |(_, code)| Err(code))
}

/// Brokers learn of a change a little after the controller has confirmed it.
fn await_partitions(topic: &KafkaTopic, least: u32) -> Result<u32> {
    topic.consumer.request(&format!("find the new partitions of topic {}", topic.name), &NEVER, |consumer, wait| {
        match partition_count(consumer.client(), &topic.name, wait) {
            Ok(count) if count >= least => Ok(()),
            Ok(_) | Err(Code::UnknownTopicOrPartition) => Err(Code::LeaderNotAvailable),
            Err(code) => Err(code),
        }
    })?;
    Ok(topic.all_bounds()?.len() as u32)
}
