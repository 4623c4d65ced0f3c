//! The log on Kafka, through librdkafka.

mod backend;
mod consumer;
mod fetcher;
mod identity;
mod list;
mod native;
mod order_guard;
mod quarantine;
mod records;
mod retrier;
mod settings;
mod sink;
mod stall;
mod subscription;
mod topic;
mod wait;

pub(crate) use self::backend::Kafka;
