//! A Lite topic's partitions and offsets.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::watch;
use tokio::time::timeout;

use super::client::Client;
use super::messages::{cursor, offset, system_time, timestamp};
use super::proto::admin_service_client::AdminServiceClient;
use super::proto::topic_stats_service_client::TopicStatsServiceClient;
use super::proto::{
    ComputeHeadCursorRequest, ComputeMessageStatsRequest, ComputeTimeCursorRequest, GetTopicPartitionsRequest,
    TimeTarget, time_target,
};
use super::quota::{Allowance, LOOK_SPACING};
use super::retry::{Reply, is_transient, violation};
use crate::backend::{Bounds, Topic};
use crate::cursor::{MAX_PARTITIONS, check_partitions};
use crate::history::Witness;
use crate::stop::Stop;
use rangeio_avro::Result;
use rangeio_avro::internal::lock;

/// Lite answers for one partition at a time.
const CALLS_AT_ONCE: usize = 16;
const END_OF_9999: Duration = Duration::from_secs(253_402_300_799);
/// Lite restores no backups, so one message that is still held speaks for the whole topic. The newest expire last.
const MOST_WITNESSES: usize = 4;
/// In case statistics round a time otherwise than a delivery does.
const TIME_TOLERANCE: Duration = Duration::from_millis(1);
/// For a subscriber's status, beyond what its looks have seen.
const EXTRA_LOOKS_AT_ONCE: u32 = 20;
const EXTRA_LOOK_SPACING: Duration = Duration::from_secs(2);
const EXTRA_LOOK_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct LiteTopic {
    pub(super) client: Arc<Client>,
    pub(super) path: String,
    /// What is known of each partition that has been asked about.
    pub(super) seen: watch::Sender<Bounds>,
    extra_looks: Arc<Mutex<Allowance>>,
}

impl LiteTopic {
    pub(super) fn new(client: Arc<Client>, path: String) -> Self {
        let extra_looks = Arc::new(Mutex::new(Allowance::new(EXTRA_LOOKS_AT_ONCE, EXTRA_LOOK_SPACING)));
        Self { client, path, seen: watch::Sender::default(), extra_looks }
    }

    /// Asks about each partition, and returns the answers in their order.
    pub(super) fn for_each<P: Send + 'static, T: Send + 'static, F: Future<Output = Reply<T>> + Send + 'static>(
        &self,
        what: &str,
        stop: &dyn Stop,
        partitions: Vec<P>,
        ask: impl Fn(Self, P) -> F,
    ) -> Result<Vec<T>> {
        let calls: Vec<F> = partitions.into_iter().map(|partition| ask(self.clone(), partition)).collect();
        self.client.wait(what, stop, stream::iter(calls).buffered(CALLS_AT_ONCE).try_collect())
    }

    fn finding(&self) -> String {
        format!("find topic {}", self.path)
    }

    pub(super) async fn first_at(&self, partition: u32, time: SystemTime) -> Reply<Option<u64>> {
        let target = Some(TimeTarget { time: Some(time_target::Time::PublishTime(timestamp(time))) });
        let body = ComputeTimeCursorRequest { topic: self.path.clone(), partition: partition.into(), target };
        let send = async |channel, request| TopicStatsServiceClient::new(channel).compute_time_cursor(request).await;
        self.client.call(("topic", &self.path), body, send).await?.cursor.map(|cursor| offset(Some(cursor))).transpose()
    }

    async fn head(&self, partition: u32) -> Reply<u64> {
        let body = ComputeHeadCursorRequest { topic: self.path.clone(), partition: partition.into() };
        let send = async |channel, request| TopicStatsServiceClient::new(channel).compute_head_cursor(request).await;
        offset(self.client.call(("topic", &self.path), body, send).await?.head_cursor)
    }

    async fn held(self, partition: u32) -> Reply<(u32, Range<u64>)> {
        // The head comes first: if no message is found afterwards, none before that head is left.
        let head = self.head(partition).await?;
        let start = if head == 0 { 0 } else { self.first_at(partition, UNIX_EPOCH).await?.unwrap_or(head) };
        let held = start..head.max(start);
        self.seen.send_modify(|seen| note(seen, partition, &held));
        Ok((partition, held))
    }

    /// A message that was delivered shows a head as well. Nothing waits for that.
    pub(super) fn note_head(&self, partition: u32, head: u64) {
        self.seen.send_if_modified(|seen| {
            note(seen, partition, &(0..head));
            false
        });
    }

    async fn count(&self) -> Reply<u32> {
        let body = GetTopicPartitionsRequest { name: self.path.clone() };
        let send = async |channel, request| AdminServiceClient::new(channel).get_topic_partitions(request).await;
        u32::try_from(self.client.call(("name", &self.path), body, send).await?.partition_count)
            .ok()
            .filter(|count| (1..=MAX_PARTITIONS).contains(count))
            .ok_or_else(|| violation("an impossible number of partitions"))
    }

    /// `None` if no message is held there.
    async fn publish_time(&self, partition: u32, offset: u64) -> Reply<Option<SystemTime>> {
        let body = ComputeMessageStatsRequest {
            topic: self.path.clone(),
            partition: partition.into(),
            start_cursor: Some(cursor(offset)),
            end_cursor: Some(cursor(offset.saturating_add(1))),
        };
        let send = async |channel, request| TopicStatsServiceClient::new(channel).compute_message_stats(request).await;
        self.client.call(("topic", &self.path), body, send).await?.minimum_publish_time.map(system_time).transpose()
    }

    /// The last message of the fullest partition that has been seen. If it has expired, any that is found there later
    /// belongs to another topic.
    pub(super) fn find_witness(&self, stop: &dyn Stop) -> Result<Option<(u32, Witness)>> {
        let fullest = self.seen.borrow().clone().into_iter().max_by_key(|(_, held)| (held.end - held.start, held.end));
        let Some((partition, last)) = fullest.and_then(|(partition, held)| Some((partition, held.end.checked_sub(1)?)))
        else {
            return Ok(None);
        };
        let topic = self.clone();
        let time = self.client.wait(&self.finding(), stop, async move { topic.publish_time(partition, last).await })?;
        Ok(Some((partition, Witness::at(last, time.unwrap_or(UNIX_EPOCH)))))
    }

    /// Whether this can be the topic in which the witnesses were seen. Publish times may fall within a partition, so
    /// each is held against its own offset as long as it is there.
    pub(super) async fn bears_out(&self, witnesses: BTreeMap<u32, Witness>) -> Reply<bool> {
        let mut witnesses =
            Vec::from_iter(witnesses.into_iter().map(|(partition, witness)| (partition, witness.parts())));
        witnesses.sort_by_key(|(_, (_, time))| Reverse(*time));
        witnesses.truncate(MOST_WITNESSES);
        for (partition, (offset, time)) in witnesses {
            let Some(later) = time.map(|time| time + TIME_TOLERANCE) else { return Ok(false) };
            match self.publish_time(partition, offset).await {
                Ok(Some(found)) => return Ok(found < later),
                Ok(None) => {}
                Err(failure) if is_transient(&failure) || partition < self.count().await? => return Err(failure),
                Err(_) => return Ok(false),
            }
            if self.head(partition).await? <= offset
                || self.first_at(partition, later).await?.is_some_and(|first| first <= offset)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Answers may arrive out of order, and neither end ever falls.
fn note(seen: &mut Bounds, partition: u32, held: &Range<u64>) {
    let known = seen.entry(partition).or_default();
    *known = known.start.max(held.start)..known.end.max(held.end);
}

impl Topic for LiteTopic {
    fn name(&self) -> &str {
        &self.path
    }

    fn identity(&self, _stop: &dyn Stop) -> Result<String> {
        Ok(self.path.clone())
    }

    fn partitions(&self, stop: &dyn Stop) -> Result<u32> {
        let topic = self.clone();
        self.client.wait(&self.finding(), stop, async move { topic.count().await })
    }

    fn bounds(&self, partitions: &[u32], stop: &dyn Stop) -> Result<Bounds> {
        let bounds = self.for_each(&self.finding(), stop, partitions.to_vec(), Self::held);
        // Counting is an administrative call, and those have a small quota.
        if bounds.as_ref().is_err_and(|error| !error.is_retryable()) {
            check_partitions(partitions, self.partitions(stop)?, &self.path)?;
        }
        Ok(bounds?.into_iter().collect())
    }

    fn recent_bounds(&self, partitions: &[u32], stop: &dyn Stop) -> Result<Bounds> {
        if lock(&self.extra_looks).try_spend(partitions.len() as u32, Instant::now()) {
            let look = |topic: Self, partition| async move {
                timeout(EXTRA_LOOK_TIMEOUT, topic.held(partition)).await.map_or(Ok(()), |held| held.map(drop))
            };
            self.for_each(&self.finding(), stop, partitions.to_vec(), look)?;
        }
        let seen = self.seen.borrow().clone();
        let recent = partitions.iter().map(|partition| Some((*partition, seen.get(partition)?.clone())));
        recent.collect::<Option<_>>().map_or_else(|| self.bounds(partitions, stop), Ok)
    }

    fn look_spacing(&self) -> Duration {
        LOOK_SPACING
    }

    fn recognises(&self, witnesses: &BTreeMap<u32, Witness>, stop: &dyn Stop) -> Result<Option<bool>> {
        let (topic, witnesses) = (self.clone(), witnesses.clone());
        self.client.wait(&self.finding(), stop, async move { topic.bears_out(witnesses).await.map(Some) })
    }

    fn offsets_at(&self, partitions: &[u32], time: SystemTime, stop: &dyn Stop) -> Result<Vec<Option<u64>>> {
        let time = time.clamp(UNIX_EPOCH, UNIX_EPOCH + END_OF_9999);
        self.for_each(&self.finding(), stop, partitions.to_vec(), |topic, partition| async move {
            topic.first_at(partition, time).await
        })
    }
}
