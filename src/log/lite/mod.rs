//! The log on Google's Pub/Sub Lite, through its gRPC protocol. Its job is getting data out before the service ends.

mod access;
mod client;
mod feed;
mod messages;
mod publish;
mod retry;
mod sink;
mod subscribe;
mod subscription;
mod topic;

use std::sync::Arc;

use prost_types::FieldMask;
use pubsublite::google::cloud::pubsublite::v1 as proto;
use tonic::Code;

use self::access::Access;
use self::client::{Client, parent_and_location};
use self::proto::admin_service_client::AdminServiceClient;
use self::proto::subscription::DeliveryConfig;
use self::proto::subscription::delivery_config::DeliveryRequirement;
use self::proto::topic::partition_config::{Capacity, Dimension};
use self::proto::topic::{PartitionConfig, RetentionConfig};
use self::proto::{CreateSubscriptionRequest, CreateTopicRequest, UpdateTopicRequest};
use self::retry::Reply;
use self::sink::LiteSink;
use self::subscription::LiteSubscription;
use self::topic::LiteTopic;
use super::acks::Acks;
use super::backend::{Backend, NEVER, Sink, Subscription, Topic};
use super::cursor::Cursor;
use super::name::Name;
use super::options::Values;
use crate::error::{Error, ErrorKind, Result};

/// The least that Lite sells for a partition.
const LEAST_CAPACITY: Capacity = Capacity { publish_mib_per_sec: 4, subscribe_mib_per_sec: 4 };
const LEAST_STORAGE: RetentionConfig = RetentionConfig { per_partition_bytes: 30 << 30, period: None };

pub(super) struct Lite {
    access: Arc<Access>,
}

impl Lite {
    pub(super) fn new(server: &str, options: &Values) -> Result<Self> {
        Ok(Self { access: Arc::new(Access::new(server, options)?) })
    }

    fn connect(&self, topic: &Name) -> Result<LiteTopic> {
        Ok(LiteTopic { client: Client::for_path(&self.access, topic)?, path: topic.as_given().to_owned() })
    }
}

impl Backend for Lite {
    fn create_topic(&self, name: &Name, partitions: u32) -> Result<u32> {
        let (topic, parent) = (self.connect(name)?, parent_and_location(name)?.0.to_owned());
        let config = PartitionConfig { count: partitions.into(), dimension: Some(Dimension::Capacity(LEAST_CAPACITY)) };
        let new = proto::Topic {
            partition_config: Some(config),
            retention_config: Some(LEAST_STORAGE),
            ..Default::default()
        };
        let body = CreateTopicRequest { parent: parent.clone(), topic: Some(new), topic_id: name.short().to_owned() };
        let client = topic.client.clone();
        topic.client.wait(&format!("create topic {}", topic.path), &NEVER, async move {
            let send = async |channel, request| AdminServiceClient::new(channel).create_topic(request).await;
            unless_it_exists(client.call(("parent", &parent), body, send).await)
        })?;
        topic.partitions(&NEVER)
    }

    fn grow_topic(&self, name: &Name, partitions: u32) -> Result<()> {
        let LiteTopic { client, path } = self.connect(name)?;
        let partition_config = Some(PartitionConfig { count: partitions.into(), dimension: None });
        let body = UpdateTopicRequest {
            topic: Some(proto::Topic { name: path.clone(), partition_config, ..Default::default() }),
            update_mask: Some(FieldMask { paths: vec!["partition_config.count".to_owned()] }),
        };
        client.clone().wait(&format!("grow topic {path}"), &NEVER, async move {
            let send = async |channel, request| AdminServiceClient::new(channel).update_topic(request).await;
            client.call(("topic.name", &path), body, send).await.map(drop)
        })
    }

    fn trim(&self, _topic: &Name, _cursors: &[Cursor]) -> Result<()> {
        Err(Error::new(ErrorKind::Unsupported, "Pub/Sub Lite deletes messages only by a topic's retention settings"))
    }

    fn topic(&self, topic: &Name) -> Result<Arc<dyn Topic>> {
        Ok(Arc::new(self.connect(topic)?))
    }

    fn create_subscription(&self, name: &Name, topic: &Name) -> Result<()> {
        let (LiteTopic { client, path }, parent) = (self.connect(topic)?, parent_and_location(name)?.0.to_owned());
        let what = format!("create subscription {} to topic {path}", name.as_given());
        let delivery_config =
            Some(DeliveryConfig { delivery_requirement: DeliveryRequirement::DeliverAfterStored.into() });
        let body = CreateSubscriptionRequest {
            parent: parent.clone(),
            subscription: Some(proto::Subscription { topic: path, delivery_config, ..Default::default() }),
            subscription_id: name.short().to_owned(),
            skip_backlog: false,
        };
        client.clone().wait(&what, &NEVER, async move {
            let send = async |channel, request| AdminServiceClient::new(channel).create_subscription(request).await;
            unless_it_exists(client.call(("parent", &parent), body, send).await)
        })
    }

    fn subscription(&self, subscription: &Name, topic: Option<&Name>) -> Result<Arc<dyn Subscription>> {
        Ok(Arc::new(LiteSubscription::find(Client::for_path(&self.access, subscription)?, subscription, topic)?))
    }

    fn sink(&self, topic: &Name, options: &Values, acks: Arc<Acks>) -> Result<Arc<dyn Sink>> {
        Ok(Arc::new(LiteSink::new(self.connect(topic)?, options, acks)?))
    }
}

fn unless_it_exists<T>(reply: Reply<T>) -> Reply<()> {
    reply.map(drop).or_else(|status| if status.code() == Code::AlreadyExists { Ok(()) } else { Err(status) })
}
