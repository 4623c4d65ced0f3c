//! A Lite subscription's path and topic, and the single calls about it.

use std::collections::BTreeMap;

use super::client::Client;
use super::messages::offset;
use super::proto::admin_service_client::AdminServiceClient;
use super::proto::cursor_service_client::CursorServiceClient;
use super::proto::{GetSubscriptionRequest, ListPartitionCursorsRequest};
use super::retry::Reply;
use super::topic::LiteTopic;

/// By partition, for those that have one.
pub(super) type Cursors = BTreeMap<i64, u64>;

#[derive(Clone)]
pub(super) struct Route {
    pub(super) topic: LiteTopic,
    pub(super) path: String,
}

impl Route {
    pub(super) async fn topic_of(client: &Client, path: &str) -> Reply<String> {
        let send = async |channel, request| AdminServiceClient::new(channel).get_subscription(request).await;
        Ok(client.call(("name", path), GetSubscriptionRequest { name: path.to_owned() }, send).await?.topic)
    }

    pub(super) async fn cursors(&self) -> Reply<Cursors> {
        let (mut cursors, mut page_token) = (Cursors::new(), String::new());
        loop {
            let body = ListPartitionCursorsRequest { parent: self.path.clone(), page_size: 0, page_token };
            let send = async |channel, request| CursorServiceClient::new(channel).list_partition_cursors(request).await;
            let page = self.topic.client.call(("parent", &self.path), body, send).await?;
            for listed in page.partition_cursors {
                cursors.insert(listed.partition, offset(listed.cursor)?);
            }
            page_token = page.next_page_token;
            if page_token.is_empty() {
                return Ok(cursors);
            }
        }
    }
}
