//! The topics of a project's location, and the cursors of their subscriptions.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::access::Access;
use super::client::Client;
use super::proto::admin_service_client::AdminServiceClient;
use super::proto::{ListTopicSubscriptionsRequest, ListTopicsRequest};
use super::retry::Reply;
use super::subscription::LiteSubscription;
use super::topic::LiteTopic;
use crate::backend::{Subscription, Topic};
use crate::listing::{ListedTopic, if_still_there};
use crate::name::Name;
use crate::stop::Stop;
use rangeio_avro::{Error, Result};

pub(super) fn topics(access: &Arc<Access>, parent: Option<&str>, stop: &dyn Stop) -> Result<Vec<ListedTopic>> {
    let parent = parent.unwrap_or_default().trim_end_matches('/').to_owned();
    let refusal = |_| Error::argument("Pub/Sub Lite lists one location: give projects/PROJECT/locations/LOCATION");
    let client = Client::for_path(access, &Name::topic(&format!("{parent}/topics/any")).map_err(refusal)?)?;
    let names = client.wait(&format!("list {parent}"), stop, topic_names(client.clone(), parent.clone()))?;
    names.into_iter().filter_map(|name| if_still_there(topic(&client, name, stop)).transpose()).collect()
}

fn topic(client: &Arc<Client>, name: String, stop: &dyn Stop) -> Result<ListedTopic> {
    let (bounds, mut cursors) = (LiteTopic::new(client.clone(), name.clone()).all_bounds(stop)?, BTreeMap::new());
    let what = format!("list the subscriptions of {name}");
    for path in client.wait(&what, stop, subscription_names(client.clone(), name.clone()))? {
        let subscription = LiteSubscription::find(client.clone(), &Name::subscription(&path)?, None, stop);
        let committed = subscription.and_then(|subscription| subscription.cursors(bounds.len() as u32, stop));
        let Some(committed) = if_still_there(committed)? else { continue };
        let committed = (0..).zip(committed).filter_map(|(partition, offset)| Some((partition, offset?)));
        cursors.insert(path, committed.collect());
    }
    Ok(ListedTopic { name, bounds, bytes: None, cursors })
}

async fn topic_names(client: Arc<Client>, parent: String) -> Reply<Vec<String>> {
    let (mut names, mut body) = (Vec::new(), ListTopicsRequest { parent: parent.clone(), ..Default::default() });
    loop {
        let send = async |channel, request| AdminServiceClient::new(channel).list_topics(request).await;
        let page = client.call(("parent", &parent), body.clone(), send).await?;
        names.extend(page.topics.into_iter().map(|topic| topic.name));
        body.page_token = page.next_page_token;
        if body.page_token.is_empty() {
            return Ok(names);
        }
    }
}

async fn subscription_names(client: Arc<Client>, topic: String) -> Reply<Vec<String>> {
    let (mut names, mut body) =
        (Vec::new(), ListTopicSubscriptionsRequest { name: topic.clone(), ..Default::default() });
    loop {
        let send = async |channel, request| AdminServiceClient::new(channel).list_topic_subscriptions(request).await;
        let page = client.call(("name", &topic), body.clone(), send).await?;
        names.extend(page.subscriptions);
        body.page_token = page.next_page_token;
        if body.page_token.is_empty() {
            return Ok(names);
        }
    }
}
