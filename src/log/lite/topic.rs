//! A Lite topic's partitions and offsets.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::client::Client;
use super::messages::{offset, timestamp};
use super::proto::admin_service_client::AdminServiceClient;
use super::proto::topic_stats_service_client::TopicStatsServiceClient;
use super::proto::{
    ComputeHeadCursorRequest, ComputeTimeCursorRequest, GetTopicPartitionsRequest, TimeTarget, time_target,
};
use super::retry::{Reply, violation};
use crate::error::Result;
use crate::log::backend::{Bounds, NEVER, Topic};
use crate::log::cursor::{MAX_PARTITIONS, check_partitions};

/// Lite answers for one partition at a time.
const CALLS_AT_ONCE: usize = 16;
const END_OF_9999: Duration = Duration::from_secs(253_402_300_799);

#[derive(Clone)]
pub(super) struct LiteTopic {
    pub(super) client: Arc<Client>,
    pub(super) path: String,
}

impl LiteTopic {
    /// Asks about each partition, and returns the answers in their order.
    pub(super) fn for_each<P: Send + 'static, T: Send + 'static, F: Future<Output = Reply<T>> + Send + 'static>(
        &self,
        what: &str,
        stop: &AtomicBool,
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

    async fn held(self, partition: u32) -> Reply<(u32, Range<u64>)> {
        let body = ComputeHeadCursorRequest { topic: self.path.clone(), partition: partition.into() };
        let send = async |channel, request| TopicStatsServiceClient::new(channel).compute_head_cursor(request).await;
        // The head comes first: if no message is found afterwards, none before that head is left.
        let head = offset(self.client.call(("topic", &self.path), body, send).await?.head_cursor)?;
        let start = self.first_at(partition, UNIX_EPOCH).await?.unwrap_or(head);
        Ok((partition, start..head.max(start)))
    }
}

impl Topic for LiteTopic {
    fn name(&self) -> &str {
        &self.path
    }

    fn identity(&self) -> Result<String> {
        Ok(self.path.clone())
    }

    fn partitions(&self, stop: &AtomicBool) -> Result<u32> {
        let Self { client, path } = self.clone();
        self.client.wait(&self.finding(), stop, async move {
            let send = async |channel, request| AdminServiceClient::new(channel).get_topic_partitions(request).await;
            let count = client
                .call(("name", &path), GetTopicPartitionsRequest { name: path.clone() }, send)
                .await?
                .partition_count;
            u32::try_from(count)
                .ok()
                .filter(|count| (1..=MAX_PARTITIONS).contains(count))
                .ok_or_else(|| violation("an impossible number of partitions"))
        })
    }

    fn bounds(&self, partitions: &[u32], stop: &AtomicBool) -> Result<Bounds> {
        let bounds = self.for_each(&self.finding(), stop, partitions.to_vec(), Self::held);
        // Counting is an administrative call, and those have a small quota.
        if bounds.as_ref().is_err_and(|error| !error.is_retryable()) {
            check_partitions(partitions, self.partitions(stop)?, &self.path)?;
        }
        Ok(bounds?.into_iter().collect())
    }

    fn offsets_at(&self, partitions: &[u32], time: SystemTime) -> Result<Vec<Option<u64>>> {
        let time = time.clamp(UNIX_EPOCH, UNIX_EPOCH + END_OF_9999);
        self.for_each(&self.finding(), &NEVER, partitions.to_vec(), |topic, partition| async move {
            topic.first_at(partition, time).await
        })
    }
}
