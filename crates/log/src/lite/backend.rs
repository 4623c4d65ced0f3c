//! Creates and deletes Lite topics and subscriptions, and opens them for writing and reading.

use std::sync::Arc;

use prost_types::FieldMask;
use tonic::Code;

use super::access::Access;
use super::client::{Client, parent_and_location};
use super::list;
use super::proto::admin_service_client::AdminServiceClient;
use super::proto::subscription::DeliveryConfig;
use super::proto::subscription::delivery_config::DeliveryRequirement;
use super::proto::topic::partition_config::{Capacity, Dimension};
use super::proto::topic::{PartitionConfig, RetentionConfig};
use super::proto::{
    self, CreateSubscriptionRequest, CreateTopicRequest, DeleteSubscriptionRequest, DeleteTopicRequest,
    UpdateTopicRequest,
};
use super::retry::Reply;
use super::sink::LiteSink;
use super::subscription::LiteSubscription;
use super::topic::LiteTopic;
use crate::acks::Acks;
use crate::backend::{Backend, Sink, Subscription, Topic};
use crate::cursor::Cursor;
use crate::listing::ListedTopic;
use crate::name::Name;
use crate::options::ParsedOptions;
use crate::stop::Stop;
use rangeio_avro::{Error, ErrorKind, Result};

/// The least that Lite sells for a partition.
const LEAST_CAPACITY: Capacity = Capacity { publish_mib_per_sec: 4, subscribe_mib_per_sec: 4 };
const LEAST_STORAGE: RetentionConfig = RetentionConfig { per_partition_bytes: 30 << 30, period: None };

pub(crate) struct Lite {
    access: Arc<Access>,
}

impl Lite {
    pub(crate) fn new(server: &str, options: &ParsedOptions) -> Result<Self> {
        Ok(Self { access: Arc::new(Access::new(server, options)?) })
    }

    fn connect(&self, topic: &Name) -> Result<LiteTopic> {
        Ok(LiteTopic::new(Client::for_path(&self.access, topic)?, topic.as_given().to_owned()))
    }
}

impl Backend for Lite {
    fn create_topic(&self, name: &Name, partitions: u32, stop: &dyn Stop) -> Result<u32> {
        let (topic, parent) = (self.connect(name)?, parent_and_location(name)?.0.to_owned());
        let config = PartitionConfig { count: partitions.into(), dimension: Some(Dimension::Capacity(LEAST_CAPACITY)) };
        let new = proto::Topic {
            partition_config: Some(config),
            retention_config: Some(LEAST_STORAGE),
            ..Default::default()
        };
        let body = CreateTopicRequest { parent: parent.clone(), topic: Some(new), topic_id: name.short().to_owned() };
        let client = topic.client.clone();
        topic.client.wait(&format!("create topic {}", topic.path), stop, async move {
            let send = async |channel, request| AdminServiceClient::new(channel).create_topic(request).await;
            unless_it_exists(client.call(("parent", &parent), body, send).await)
        })?;
        topic.partitions(stop)
    }

    fn grow_topic(&self, name: &Name, partitions: u32, stop: &dyn Stop) -> Result<()> {
        let LiteTopic { client, path, .. } = self.connect(name)?;
        let partition_config = Some(PartitionConfig { count: partitions.into(), dimension: None });
        let body = UpdateTopicRequest {
            topic: Some(proto::Topic { name: path.clone(), partition_config, ..Default::default() }),
            update_mask: Some(FieldMask { paths: vec!["partition_config.count".to_owned()] }),
        };
        client.clone().wait(&format!("grow topic {path}"), stop, async move {
            let send = async |channel, request| AdminServiceClient::new(channel).update_topic(request).await;
            client.call(("topic.name", &path), body, send).await.map(drop)
        })
    }

    fn trim(&self, _topic: &Name, _cursors: &[Cursor], _stop: &dyn Stop) -> Result<()> {
        Err(Error::new(ErrorKind::Unsupported, "Pub/Sub Lite deletes messages only by a topic's retention settings"))
    }

    fn delete_topic(&self, topic: &Name, stop: &dyn Stop) -> Result<()> {
        let LiteTopic { client, path, .. } = self.connect(topic)?;
        client.clone().wait(&format!("delete topic {path}"), stop, async move {
            let send = async |channel, request| AdminServiceClient::new(channel).delete_topic(request).await;
            client.call(("name", &path), DeleteTopicRequest { name: path.clone() }, send).await
        })
    }

    fn delete_subscription(&self, subscription: &Name, stop: &dyn Stop) -> Result<()> {
        let (client, path) = (Client::for_path(&self.access, subscription)?, subscription.as_given().to_owned());
        client.clone().wait(&format!("delete subscription {path}"), stop, async move {
            let send = async |channel, request| AdminServiceClient::new(channel).delete_subscription(request).await;
            client.call(("name", &path), DeleteSubscriptionRequest { name: path.clone() }, send).await
        })
    }

    fn list(&self, parent: Option<&str>, stop: &dyn Stop) -> Result<Vec<ListedTopic>> {
        list::topics(&self.access, parent, stop)
    }

    fn passing_subscription(&self, _topic: &Name, _stop: &dyn Stop) -> Result<Arc<dyn Subscription>> {
        Err(Error::new(ErrorKind::Unsupported, "Pub/Sub Lite is read only through a subscription; name one"))
    }

    fn topic(&self, topic: &Name, _stop: &dyn Stop) -> Result<Arc<dyn Topic>> {
        Ok(Arc::new(self.connect(topic)?))
    }

    fn create_subscription(&self, name: &Name, topic: &Name, stop: &dyn Stop) -> Result<()> {
        let (LiteTopic { client, path, .. }, parent) = (self.connect(topic)?, parent_and_location(name)?.0.to_owned());
        let what = format!("create subscription {} to topic {path}", name.as_given());
        let delivery_config =
            Some(DeliveryConfig { delivery_requirement: DeliveryRequirement::DeliverAfterStored.into() });
        let body = CreateSubscriptionRequest {
            parent: parent.clone(),
            subscription: Some(proto::Subscription { topic: path, delivery_config, ..Default::default() }),
            subscription_id: name.short().to_owned(),
            skip_backlog: false,
        };
        client.clone().wait(&what, stop, async move {
            let send = async |channel, request| AdminServiceClient::new(channel).create_subscription(request).await;
            unless_it_exists(client.call(("parent", &parent), body, send).await)
        })
    }

    fn subscription(
        &self,
        subscription: &Name,
        topic: Option<&Name>,
        stop: &dyn Stop,
    ) -> Result<Arc<dyn Subscription>> {
        Ok(Arc::new(LiteSubscription::find(Client::for_path(&self.access, subscription)?, subscription, topic, stop)?))
    }

    fn sink(&self, topic: &Name, options: &ParsedOptions, acks: Arc<Acks>, _stop: &dyn Stop) -> Result<Arc<dyn Sink>> {
        Ok(Arc::new(LiteSink::new(self.connect(topic)?, options, acks)?))
    }
}

fn unless_it_exists<T>(reply: Reply<T>) -> Reply<()> {
    reply.map(drop).or_else(|status| if status.code() == Code::AlreadyExists { Ok(()) } else { Err(status) })
}
