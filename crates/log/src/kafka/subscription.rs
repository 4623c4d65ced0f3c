//! A consumer group as a subscription to a Kafka topic.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rdkafka::Offset;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::consumer::{Consumer, offsets_in, partition_list};
use super::fetcher::KafkaFetcher;
use super::native;
use super::retrier::code_of;
use super::settings::Settings;
use super::topic::KafkaTopic;
use super::wait::Wait;
use crate::backend::{Fetcher, Subscription, Topic, no_subscription};
use crate::cursor::Cursor;
use crate::options::ParsedOptions;
use crate::stop::Stop;
use rangeio_avro::{Error, ErrorKind, Result};

pub(super) struct KafkaSubscription {
    topic: Arc<KafkaTopic>,
    group: String,
}

impl KafkaSubscription {
    pub(super) fn find(settings: &Settings, group: &str, topic: Option<&str>, stop: &dyn Stop) -> Result<Self> {
        let consumer = KafkaTopic::consumer(settings, Some(group))?;
        let name = topic.map_or_else(|| topic_of(&consumer, group, stop), |topic| Ok(topic.to_owned()))?;
        let topic = KafkaTopic::new(settings, consumer, name);
        topic.identify(stop)?;
        Ok(Self { topic: Arc::new(topic), group: group.to_owned() })
    }

    /// Each try is sent only if `may_send` agrees just before.
    fn store(
        &self,
        what: &str,
        offsets: BTreeMap<u32, Offset>,
        stop: &dyn Stop,
        mut may_send: impl FnMut(Wait<'_>) -> std::result::Result<bool, Code>,
    ) -> Result<()> {
        let (client, list) = (self.topic.consumer.inner.client(), partition_list(&self.topic.name, offsets));
        // One at a time: an attempt that was given up could still land, and undo a later commit.
        let mut unanswered = None;
        self.topic.consumer.request(what, stop, |_, wait| {
            let commit = match unanswered.take() {
                Some(commit) => commit,
                // SAFETY: `self` keeps the client alive for longer than this function keeps the commit.
                None if may_send(wait)? => unsafe { native::Commit::send(client, &list) }?,
                None => return Ok(()),
            };
            wait.poll(|step| commit.answer(step)).unwrap_or_else(|| {
                unanswered = Some(commit);
                Err(Code::OperationTimedOut)
            })
        })
    }
}

fn topic_of(consumer: &Arc<Consumer>, group: &str, stop: &dyn Stop) -> Result<String> {
    let cursors = consumer.request(&format!("find subscription {group}"), stop, |consumer, wait| {
        native::cursors_of_group(consumer.inner.client(), group, wait)
    })?;
    match &Vec::from_iter(BTreeSet::from_iter(cursors.into_iter().map(|(topic, _)| topic)))[..] {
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
        &*self.topic
    }

    fn cursors(&self, partitions: u32, stop: &dyn Stop) -> Result<Vec<Option<u64>>> {
        self.topic.request(&format!("read the cursors of {}", self.group), stop, |consumer, wait| {
            let list = partition_list(&self.topic.name, (0..partitions).map(|partition| (partition, Offset::Invalid)));
            let consumer = consumer.clone();
            let committed =
                wait.query(move |limit| offsets_in(&consumer.inner.committed_offsets(list, limit).map_err(code_of)?))?;
            Ok(committed.into_iter().map(|(_, offset)| offset).collect())
        })
    }

    fn commit(&self, cursors: &[Cursor], stop: &dyn Stop) -> Result<()> {
        if cursors.is_empty() {
            return Ok(());
        }
        let what = format!("commit for {} to topic {}", self.group, self.topic.name);
        let offsets = cursors.iter().map(|at| (at.partition, Offset::Offset(at.offset as i64))).collect();
        self.store(&what, offsets, stop, |wait| Ok(!self.topic.is_replaced(wait)?))?;
        self.topic.check_not_replaced()?;
        // A commit names its topic only by name, so another may have come while it was on its way. Going back to
        // the start skips nothing there.
        self.topic.request(&what, stop, |_, _| Ok(())).or_else(|error| {
            if error.kind() == ErrorKind::Changed {
                let starts = cursors.iter().map(|at| (at.partition, Offset::Offset(0))).collect();
                self.store(&what, starts, stop, |_| Ok(true))?;
            }
            Err(error)
        })
    }

    fn fetcher(&self, options: &ParsedOptions, _stop: &dyn Stop) -> Result<Box<dyn Fetcher>> {
        Ok(Box::new(KafkaFetcher::new(self.topic.clone(), &self.group, options)?))
    }
}
