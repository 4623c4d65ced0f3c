//! A Kafka topic's offsets, and a consumer group as a subscription to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use std::time::{Duration, SystemTime};

use rdkafka::Offset;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::RDKafkaErrorCode as Code;

use super::consumer::{Consumer, offsets_in, partition_count, partition_list};
use super::feed::KafkaFeed;
use super::native;
use super::patience::{Patience, code_of};
use super::settings::Settings;
use crate::error::{Error, Result};
use crate::log::backend::{Bounds, Feed, NEVER, Subscription, Topic, no_subscription};
use crate::log::cursor::{Cursor, check_partitions};
use crate::log::options::Values;
use crate::log::time;

pub(super) struct KafkaTopic {
    pub(super) consumer: Consumer,
    pub(super) name: String,
}

pub(super) struct KafkaSubscription {
    topic: KafkaTopic,
    group: String,
    settings: Settings,
}

impl KafkaTopic {
    fn finding(&self) -> String {
        format!("find topic {}", self.name)
    }

    /// The answers come in the order of the partitions' numbers.
    fn ask_offsets(
        &self,
        consumer: &BaseConsumer<Patience>,
        partitions: impl Iterator<Item = u32>,
        question: Offset,
        wait: Duration,
    ) -> std::result::Result<Vec<Option<u64>>, Code> {
        let questions = partition_list(&self.name, partitions.map(|partition| (partition, question)));
        let answers = consumer.offsets_for_times(questions, wait).map_err(code_of).and_then(|list| offsets_in(&list));
        // A broker may not have heard of a new partition yet. If the topic has gone, its metadata will say so.
        let answers =
            answers.map_err(|code| if code == Code::UnknownTopicOrPartition { Code::UnknownPartition } else { code });
        Ok(answers?.into_iter().map(|(_, offset)| offset).collect())
    }
}

impl Topic for KafkaTopic {
    fn name(&self) -> &str {
        &self.name
    }

    fn identity(&self) -> Result<String> {
        self.consumer.request(&self.finding(), &NEVER, |consumer, wait| {
            let topic = native::topic_id(consumer.client(), &self.name, wait)?;
            // With metadata at hand there is nothing to wait for: some brokers have no cluster id.
            partition_count(consumer.client(), &self.name, wait)?;
            let cluster = consumer.client().fetch_cluster_id(wait).unwrap_or_default();
            Ok(format!("{cluster}/{}/{topic}", self.name))
        })
    }

    fn partitions(&self, stop: &AtomicBool) -> Result<u32> {
        self.consumer
            .request(&self.finding(), stop, |consumer, wait| partition_count(consumer.client(), &self.name, wait))
    }

    fn bounds(&self, partitions: &[u32], stop: &AtomicBool) -> Result<Bounds> {
        check_partitions(partitions, self.partitions(stop)?, &self.name)?;
        let partitions = BTreeSet::from_iter(partitions.iter().copied());
        if partitions.is_empty() {
            return Ok(Bounds::new());
        }
        self.consumer.request(&self.finding(), stop, |consumer, wait| {
            let starts = self.ask_offsets(consumer, partitions.iter().copied(), Offset::Beginning, wait)?;
            let heads = self.ask_offsets(consumer, partitions.iter().copied(), Offset::End, wait)?;
            let held = |(&partition, (start, head)): (&u32, (Option<u64>, Option<u64>))| {
                Some((partition, start?..head.max(start)?))
            };
            partitions
                .iter()
                .zip(starts.into_iter().zip(heads))
                .map(held)
                .collect::<Option<_>>()
                .ok_or(Code::OffsetNotAvailable)
        })
    }

    fn offsets_at(&self, partitions: &[u32], time: SystemTime) -> Result<Vec<Option<u64>>> {
        let millis = Offset::Offset(time::to_units_up(time, Duration::from_millis(1)));
        self.consumer.request(&self.finding(), &NEVER, |consumer, wait| {
            self.ask_offsets(consumer, partitions.iter().copied(), millis, wait)
        })
    }
}

impl KafkaSubscription {
    pub(super) fn find(settings: &Settings, group: &str, topic: Option<&str>) -> Result<Self> {
        // A commit waits this long for a coordinator, and closing waits for the commit.
        let consumer = Consumer::new(settings, Some(group), &[("session.timeout.ms", "1000".to_owned())])?;
        let name = topic.map_or_else(|| topic_of(&consumer, group), |topic| Ok(topic.to_owned()))?;
        Ok(Self { topic: KafkaTopic { consumer, name }, group: group.to_owned(), settings: settings.clone() })
    }
}

fn topic_of(consumer: &Consumer, group: &str) -> Result<String> {
    let topics = consumer.request(&format!("find subscription {group}"), &NEVER, |consumer, wait| {
        native::topics_of_group(consumer.client(), group, wait)
    })?;
    match &Vec::from_iter(BTreeSet::from_iter(topics))[..] {
        [] => Err(no_subscription(group)),
        [topic] => Ok(topic.clone()),
        several => Err(Error::argument(format!(
            "subscription {group} has cursors in {}; name the topic",
            several.join(" and ")
        ))),
    }
}

impl Subscription for KafkaSubscription {
    fn topic(&self) -> &dyn Topic {
        &self.topic
    }

    fn cursors(&self, partitions: u32, stop: &AtomicBool) -> Result<Vec<Option<u64>>> {
        self.topic.consumer.request(&format!("read the cursors of {}", self.group), stop, |consumer, wait| {
            let list = partition_list(&self.topic.name, (0..partitions).map(|partition| (partition, Offset::Invalid)));
            let committed = offsets_in(&consumer.committed_offsets(list, wait).map_err(code_of)?)?;
            Ok(committed.into_iter().map(|(_, offset)| offset).collect())
        })
    }

    fn commit(&self, cursors: &[Cursor]) -> Result<()> {
        if cursors.is_empty() {
            return Ok(());
        }
        let last: BTreeMap<u32, Offset> =
            cursors.iter().map(|at| (at.partition, Offset::Offset(at.offset as i64))).collect();
        let what = format!("commit for {} to topic {}", self.group, self.topic.name);
        let (client, list) = (self.topic.consumer.inner.client(), partition_list(&self.topic.name, last));
        // One at a time: an attempt that was given up could still land, and undo a later commit.
        let mut unanswered = None;
        self.topic.consumer.request(&what, &NEVER, |_, wait| {
            let commit = unanswered.take().map_or_else(|| native::Commit::send(client, &list), Ok)?;
            commit.answer(wait).unwrap_or_else(|| {
                unanswered = Some(commit);
                Err(Code::OperationTimedOut)
            })
        })
    }

    fn feed(&self, options: &Values) -> Result<Box<dyn Feed>> {
        Ok(Box::new(KafkaFeed::new(&self.settings, &self.group, &self.topic.name, options)?))
    }
}
