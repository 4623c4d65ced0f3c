//! A Lite subscription and its cursors.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::client::{Client, parent_and_location};
use super::feed::LiteFeed;
use super::messages::{cursor, offset};
use super::proto::admin_service_client::AdminServiceClient;
use super::proto::cursor_service_client::CursorServiceClient;
use super::proto::{CommitCursorRequest, GetSubscriptionRequest, ListPartitionCursorsRequest};
use super::retry::Retry;
use super::subscribe;
use super::topic::LiteTopic;
use crate::error::{Error, Result};
use crate::log::backend::{Feed, NEVER, Subscription, Topic};
use crate::log::cursor::Cursor;
use crate::log::name::Name;
use crate::log::options::Values;

#[derive(Clone)]
pub(super) struct LiteSubscription {
    pub(super) topic: LiteTopic,
    pub(super) path: String,
}

impl LiteSubscription {
    pub(super) fn find(client: Arc<Client>, subscription: &Name, expected: Option<&Name>) -> Result<Self> {
        let (asker, path) = (client.clone(), subscription.as_given().to_owned());
        let found = client.wait(&format!("find subscription {path}"), &NEVER, async move {
            let send = async |channel, request| AdminServiceClient::new(channel).get_subscription(request).await;
            asker.call(("name", &path), GetSubscriptionRequest { name: path.clone() }, send).await
        })?;
        let (topic, path) = (Name::topic(&found.topic)?, subscription.as_given().to_owned());
        if let Some(expected) = expected {
            // The server names a project by its number, where the caller may have used its id.
            if (topic.short(), parent_and_location(&topic)?.1) != (expected.short(), parent_and_location(expected)?.1) {
                let expected = expected.as_given();
                return Err(Error::argument(format!(
                    "subscription {path} belongs to topic {}, not {expected}",
                    found.topic
                )));
            }
        }
        Ok(Self { topic: LiteTopic { client, path: found.topic }, path })
    }
}

impl Subscription for LiteSubscription {
    fn topic(&self) -> &dyn Topic {
        &self.topic
    }

    fn cursors(&self, partitions: u32, stop: &AtomicBool) -> Result<Vec<Option<u64>>> {
        let Self { topic, path } = self.clone();
        self.topic.client.wait(&format!("read the cursors of {path}"), stop, async move {
            let (mut cursors, mut page_token) = (BTreeMap::new(), String::new());
            loop {
                let body = ListPartitionCursorsRequest { parent: path.clone(), page_size: 0, page_token };
                let send =
                    async |channel, request| CursorServiceClient::new(channel).list_partition_cursors(request).await;
                let page = topic.client.call(("parent", &path), body, send).await?;
                for listed in page.partition_cursors {
                    cursors.insert(listed.partition, offset(listed.cursor)?);
                }
                page_token = page.next_page_token;
                if page_token.is_empty() {
                    return Ok((0..partitions).map(|partition| cursors.remove(&partition.into())).collect());
                }
            }
        })
    }

    fn commit(&self, cursors: &[Cursor]) -> Result<()> {
        let last: BTreeMap<u32, u64> = cursors.iter().map(|cursor| (cursor.partition, cursor.offset)).collect();
        let commit = |topic: LiteTopic, (partition, offset): (u32, u64)| {
            let path = self.path.clone();
            async move {
                let body = CommitCursorRequest {
                    subscription: path.clone(),
                    partition: partition.into(),
                    cursor: Some(cursor(offset)),
                };
                let send = async |channel, request| CursorServiceClient::new(channel).commit_cursor(request).await;
                topic.client.call(("subscription", &path), body, send).await
            }
        };
        self.topic.for_each(&format!("commit for {}", self.path), &NEVER, last.into_iter().collect(), commit).map(drop)
    }

    /// Lite carries out an administrator's seek when a reader asks to start at the committed cursor.
    fn claim(&self, partitions: &[u32]) -> Result<()> {
        let greet = |topic: LiteTopic, partition: u32| {
            let subscription = self.clone();
            async move {
                let mut retry = Retry::new(topic.client.access.timeout);
                while let Err(failure) = subscribe::open(&subscription, partition, None).await {
                    retry.after(failure).await?;
                }
                Ok(())
            }
        };
        self.topic.for_each(&format!("read {}", self.path), &NEVER, partitions.to_vec(), greet).map(drop)
    }

    fn feed(&self, options: &Values) -> Result<Box<dyn Feed>> {
        Ok(Box::new(LiteFeed::new(self.clone(), options.buffer_bytes)))
    }
}
