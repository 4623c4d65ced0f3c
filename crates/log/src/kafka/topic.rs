//! A Kafka topic's offsets. Once it has given its identity, it answers for no later topic of its name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use once_cell::sync::OnceCell;
use rdkafka::Offset;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::consumer::{Consumer, offsets_in, partition_list};
use super::identity::Identity;
use super::native;
use super::retrier::code_of;
use super::settings::Settings;
use super::wait::Wait;
use crate::backend::{Bounds, Topic, replaced};
use crate::cursor::check_partitions;
use crate::stop::Stop;
use crate::time;
use rangeio_avro::Result;

/// How long a failed request may be drawn out to see if another topic is its cause.
const BRIEF_LOOK: Duration = Duration::from_millis(250);

type Attempt<T> = std::result::Result<T, Code>;

pub(super) struct KafkaTopic {
    pub(super) consumer: Arc<Consumer>,
    pub(super) name: String,
    pub(super) settings: Settings,
    identity: OnceCell<Identity>,
    /// Has a fetcher's isolation level, which librdkafka fixes for each client.
    isolated: OnceCell<Arc<Consumer>>,
}

impl KafkaTopic {
    /// One that sees the offsets after an open transaction.
    pub(super) fn consumer(settings: &Settings, group: Option<&str>) -> Result<Arc<Consumer>> {
        // A commit waits this long for a coordinator, and closing waits for the commit.
        let defaults = [("session.timeout.ms", "1000".to_owned())];
        Consumer::new(&settings.with("isolation.level", "read_uncommitted"), group, &defaults)
    }

    pub(super) fn new(settings: &Settings, consumer: Arc<Consumer>, name: String) -> Self {
        Self { consumer, name, settings: settings.clone(), identity: OnceCell::new(), isolated: OnceCell::new() }
    }

    /// The identity that the topic had at the first call.
    pub(super) fn identify(&self, stop: &dyn Stop) -> Result<&Identity> {
        self.identity.get_or_try_init(|| {
            self.consumer.request(&self.finding(), stop, |consumer, wait| {
                // With metadata at hand there is nothing to wait for: some brokers have no cluster id.
                consumer.partition_count(&self.name, wait)?;
                let id = native::topic_id(consumer.inner.client(), &self.name, wait)?;
                Ok(Identity::new(
                    &consumer.inner.client().fetch_cluster_id(wait.limit).unwrap_or_default(),
                    &self.name,
                    id,
                ))
            })
        })
    }

    /// A subscription's topic has one from the start.
    pub(super) fn opened_identity(&self) -> Option<&Identity> {
        self.identity.get()
    }

    /// Asks a broker, unless the answer is known.
    pub(super) fn is_replaced(&self, wait: Wait<'_>) -> Attempt<bool> {
        let Some(identity) = self.identity.get() else { return Ok(false) };
        if identity.has_id() && !identity.is_replaced() {
            identity.note_id(native::topic_id(self.consumer.inner.client(), &self.name, wait)?);
        }
        Ok(identity.is_replaced())
    }

    /// Fails if the topic is known to be another.
    pub(super) fn check_not_replaced(&self) -> Result<()> {
        if self.identity.get().is_some_and(Identity::is_replaced) { Err(replaced(&self.name)) } else { Ok(()) }
    }

    /// [`Consumer::request`], whose answer counts only if the topic is the same after it.
    pub(super) fn request<T>(
        &self,
        what: &str,
        stop: &dyn Stop,
        mut attempt: impl FnMut(&Arc<Consumer>, Wait<'_>) -> Attempt<T>,
    ) -> Result<T> {
        let answer = self.consumer.request(what, stop, |consumer, wait| {
            let outcome = attempt(consumer, wait);
            match (self.is_replaced(if outcome.is_ok() { wait } else { wait.at_most(BRIEF_LOOK) }), outcome) {
                (Ok(true), _) => Ok(None),
                (_, Err(code)) | (Err(code), _) => Err(code),
                (Ok(false), Ok(answer)) => Ok(Some(answer)),
            }
        });
        answer?.ok_or_else(|| replaced(&self.name))
    }

    fn finding(&self) -> String {
        format!("find topic {}", self.name)
    }

    /// The answers come in the order of the partitions' numbers.
    fn ask_offsets(
        &self,
        consumer: &Arc<Consumer>,
        partitions: impl Iterator<Item = u32>,
        question: Offset,
        wait: Wait<'_>,
    ) -> Attempt<Vec<Option<u64>>> {
        let questions = partition_list(&self.name, partitions.map(|partition| (partition, question)));
        let consumer = consumer.clone();
        let answers =
            wait.query(move |limit| offsets_in(&consumer.inner.offsets_for_times(questions, limit).map_err(code_of)?));
        // A broker may not have heard of a new partition yet. If the topic has gone, its metadata will say so.
        let answers =
            answers.map_err(|code| if code == Code::UnknownTopicOrPartition { Code::UnknownPartition } else { code });
        Ok(answers?.into_iter().map(|(_, offset)| offset).collect())
    }

    fn isolated(&self) -> Result<&Arc<Consumer>> {
        self.isolated.get_or_try_init(|| Consumer::new(&self.settings, None, &[]))
    }

    /// One attempt at the last stable offsets of partitions, which must be in order.
    pub(super) fn stable_ends(&self, partitions: &[u32], wait: Wait<'_>) -> Attempt<Vec<u64>> {
        let consumer = self.isolated().map_err(|_| Code::Fail)?;
        let ends = self.ask_offsets(consumer, partitions.iter().copied(), Offset::End, wait);
        consumer.take_reports();
        ends?.into_iter().collect::<Option<_>>().ok_or(Code::OffsetNotAvailable)
    }
}

impl Topic for KafkaTopic {
    fn name(&self) -> &str {
        &self.name
    }

    fn identity(&self, stop: &dyn Stop) -> Result<String> {
        Ok(self.identify(stop)?.text.clone())
    }

    fn partitions(&self, stop: &dyn Stop) -> Result<u32> {
        self.request(&self.finding(), stop, |consumer, wait| consumer.partition_count(&self.name, wait))
    }

    fn bounds(&self, partitions: &[u32], stop: &dyn Stop) -> Result<Bounds> {
        check_partitions(partitions, self.partitions(stop)?, &self.name)?;
        let partitions = BTreeSet::from_iter(partitions.iter().copied());
        if partitions.is_empty() {
            return Ok(Bounds::new());
        }
        let before = self.identity.get().map(|identity| (identity, identity.heads()));
        let bounds = self.request(&self.finding(), stop, |consumer, wait| {
            let ask = |question| match self.ask_offsets(consumer, partitions.iter().copied(), question, wait) {
                // Without an identity, nothing else would notice that the topic has gone.
                Err(code @ Code::UnknownPartition) if self.identity.get().is_none() => {
                    consumer.partition_count(&self.name, wait.at_most(BRIEF_LOOK)).and(Err(code))
                }
                answer => answer,
            };
            let (starts, heads) = (ask(Offset::Beginning)?, ask(Offset::End)?);
            let held = |(&partition, (start, head)): (&u32, (Option<u64>, Option<u64>))| {
                Some((partition, start?..head.max(start)?))
            };
            partitions
                .iter()
                .zip(starts.into_iter().zip(heads))
                .map(held)
                .collect::<Option<_>>()
                .ok_or(Code::OffsetNotAvailable)
        })?;
        before.iter().for_each(|(identity, heads)| identity.note_heads(&bounds, heads));
        self.check_not_replaced().map(|()| bounds)
    }

    fn readable_ends(&self, bounds: &Bounds, stop: &dyn Stop) -> Result<BTreeMap<u32, u64>> {
        if bounds.is_empty() {
            return Ok(BTreeMap::new());
        }
        self.isolated()?;
        let partitions = Vec::from_iter(bounds.keys().copied());
        let ends = self.request(&self.finding(), stop, |_, wait| self.stable_ends(&partitions, wait))?;
        Ok(bounds
            .iter()
            .zip(ends)
            .map(|((&partition, held), end)| (partition, end.clamp(held.start, held.end)))
            .collect())
    }

    fn has_ordered_times(&self) -> bool {
        false
    }

    fn offsets_at(&self, partitions: &[u32], time: SystemTime, stop: &dyn Stop) -> Result<Vec<Option<u64>>> {
        let millis = Offset::Offset(time::to_units_up(time, Duration::from_millis(1)));
        self.request(&self.finding(), stop, |consumer, wait| {
            self.ask_offsets(consumer, partitions.iter().copied(), millis, wait)
        })
    }
}
