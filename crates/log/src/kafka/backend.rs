//! Creates, grows, trims and deletes Kafka topics, and opens them for writing and reading.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use rdkafka::Offset;
use rdkafka::admin::{AdminClient, AdminOptions, NewPartitions, NewTopic, TopicReplication, TopicResult};
use rdkafka::error::{KafkaResult, RDKafkaErrorCode as Code};

use super::consumer::{offsets_in, partition_list};
use super::list;
use super::retrier::{Retrier, code_of};
use super::settings::Settings;
use super::sink::KafkaSink;
use super::subscription::KafkaSubscription;
use super::topic::KafkaTopic;
use crate::acks::Acks;
use crate::backend::{Backend, Sink, Subscription, Topic, nothing_to_delete};
use crate::cursor::Cursor;
use crate::listing::{ListedTopic, refuse_parent};
use crate::name::Name;
use crate::options::{KafkaSettings, ParsedOptions};
use crate::routing::Routing;
use crate::stop::Stop;
use rangeio_avro::{Error, ErrorKind, Result};

/// Lets a topic that we create take the largest message that a publisher allows by default.
const MAX_MESSAGE_BYTES: &str = "4194304";
const ANSWER_CHECK: Duration = Duration::from_millis(1);
const BROKERS_DEFAULT: TopicReplication<'_> = TopicReplication::Fixed(-1);

pub(crate) struct Kafka {
    settings: Settings,
}

impl Kafka {
    pub(crate) fn new(brokers: &str, given: &KafkaSettings, timeout: Duration) -> Result<Self> {
        Ok(Self { settings: Settings::new(brokers, given, timeout)? })
    }

    fn connect(&self, topic: &Name) -> Result<KafkaTopic> {
        Ok(KafkaTopic::new(&self.settings, KafkaTopic::consumer(&self.settings, None)?, topic.short().to_owned()))
    }

    fn administer(
        &self,
        what: &str,
        stop: &dyn Stop,
        request: impl FnOnce(&AdminClient<Retrier>, &AdminOptions) -> std::result::Result<(), Code>,
    ) -> Result<()> {
        let retrier = Retrier::new(&self.settings);
        let admin = self.settings.create(&[], retrier.clone())?;
        let timeout = Some(self.settings.timeout.clamp(Duration::from_millis(1), Duration::from_secs(3_600)));
        let options = AdminOptions::new().request_timeout(timeout).operation_timeout(timeout);
        request(&admin, &options)
            .map_err(|code| if stop.is_set() { Error::cancelled() } else { retrier.explain(what, code) })
    }
}

impl Backend for Kafka {
    fn create_topic(&self, topic: &Name, partitions: u32, stop: &dyn Stop) -> Result<u32> {
        let topic = self.connect(topic)?;
        match topic.partitions(stop) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            found => return found,
        }
        let new =
            NewTopic::new(&topic.name, partitions as i32, BROKERS_DEFAULT).set("max.message.bytes", MAX_MESSAGE_BYTES);
        self.administer(&format!("create topic {}", topic.name), stop, |admin, options| {
            unless(Code::TopicAlreadyExists, await_answer(admin.create_topics([&new], options), stop))
        })?;
        await_partitions(&topic, 1, stop)
    }

    fn grow_topic(&self, topic: &Name, partitions: u32, stop: &dyn Stop) -> Result<()> {
        let new = NewPartitions::new(topic.short(), partitions as usize);
        self.administer(&format!("grow topic {}", topic.short()), stop, |admin, options| {
            unless(Code::InvalidPartitions, await_answer(admin.create_partitions([&new], options), stop))
        })?;
        await_partitions(&self.connect(topic)?, partitions, stop).map(drop)
    }

    fn trim(&self, topic: &Name, cursors: &[Cursor], stop: &dyn Stop) -> Result<()> {
        if cursors.is_empty() {
            return Ok(());
        }
        let offsets = cursors.iter().map(|cursor| (cursor.partition, Offset::Offset(cursor.offset as i64)));
        self.administer(&format!("trim topic {}", topic.short()), stop, |admin, options| {
            let answers = await_answer(admin.delete_records(&partition_list(topic.short(), offsets), options), stop);
            offsets_in(&answers?).map(drop)
        })
    }

    fn delete_topic(&self, topic: &Name, stop: &dyn Stop) -> Result<()> {
        self.administer(&format!("delete topic {}", topic.short()), stop, |admin, options| {
            unless(Code::UnknownTopicOrPartition, await_answer(admin.delete_topics(&[topic.short()], options), stop))
        })
    }

    fn delete_subscription(&self, subscription: &Name, stop: &dyn Stop) -> Result<()> {
        let (group, mut was_there) = (subscription.short(), true);
        self.administer(&format!("delete subscription {group}"), stop, |admin, options| {
            let answers = await_answer(admin.delete_groups(&[group], options), stop)?;
            was_there = answers.iter().all(|answer| answer.is_ok());
            unless(Code::GroupIdNotFound, Ok(answers))
        })?;
        if was_there { Ok(()) } else { Err(nothing_to_delete(group)) }
    }

    fn list(&self, parent: Option<&str>, stop: &dyn Stop) -> Result<Vec<ListedTopic>> {
        refuse_parent(parent).and_then(|()| list::topics(&self.settings, stop))
    }

    fn topic(&self, topic: &Name, _stop: &dyn Stop) -> Result<Arc<dyn Topic>> {
        Ok(Arc::new(self.connect(topic)?))
    }

    fn subscription(
        &self,
        subscription: &Name,
        topic: Option<&Name>,
        stop: &dyn Stop,
    ) -> Result<Arc<dyn Subscription>> {
        Ok(Arc::new(KafkaSubscription::find(&self.settings, subscription.short(), topic.map(Name::short), stop)?))
    }

    fn sink(&self, topic: &Name, options: &ParsedOptions, acks: Arc<Acks>, _stop: &dyn Stop) -> Result<Arc<dyn Sink>> {
        Ok(Arc::new(KafkaSink::new(&self.settings, topic.short(), options, acks)?))
    }

    fn routing(&self) -> Routing {
        Routing::Murmur2
    }
}

/// The answer to an administrative request, which has a timeout of its own.
fn await_answer<T>(request: impl Future<Output = KafkaResult<T>>, stop: &dyn Stop) -> std::result::Result<T, Code> {
    let mut request = pin!(request);
    loop {
        match request.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(answer) => return answer.map_err(code_of),
            Poll::Pending if stop.is_set() => return Err(Code::OperationTimedOut),
            Poll::Pending => std::thread::sleep(ANSWER_CHECK),
        }
    }
}

/// The answer to a request about one topic. `done` means that it had been carried out before.
fn unless(done: Code, answers: std::result::Result<Vec<TopicResult>, Code>) -> std::result::Result<(), Code> {
    let refusal = answers?.into_iter().find_map(|answer| answer.err().filter(|(_, code)| *code != done));
    refusal.map_or(Ok(()), |(_, code)| Err(code))
}

/// Brokers learn of a change a little after the controller has confirmed it.
fn await_partitions(topic: &KafkaTopic, least: u32, stop: &dyn Stop) -> Result<u32> {
    topic.consumer.request(&format!("find the new partitions of topic {}", topic.name), stop, |consumer, wait| {
        match consumer.partition_count(&topic.name, wait) {
            Ok(count) if count >= least => Ok(()),
            Ok(_) | Err(Code::UnknownTopicOrPartition) => Err(Code::LeaderNotAvailable),
            Err(code) => Err(code),
        }
    })?;
    Ok(topic.all_bounds(stop)?.len() as u32)
}
