//! librdkafka as another application uses it: for topics, transactions and records that rangeio does not make.

use futures_executor::block_on;
use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::config::FromClientConfig;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

use super::broker::shared;
use crate::bench::*;

pub fn client<T: FromClientConfig>(settings: Pairs) -> T {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", format!("127.0.0.1:{}", shared().port));
    settings.iter().fold(&mut config, |config, (name, value)| config.set(*name, *value)).create().unwrap()
}

/// [`Bench::create`], with settings for the topic.
pub fn create<'a>(bench: &'a Bench, partitions: u32, settings: Pairs) -> &'a Bench {
    let new = NewTopic::new(&bench.topic, partitions as i32, TopicReplication::Fixed(1));
    let new = settings.iter().fold(new, |new, (name, value)| new.set(name, value));
    block_on(client::<AdminClient<_>>(&[]).create_topics([&new], &AdminOptions::new())).unwrap().remove(0).unwrap();
    bench.create(partitions)
}

/// Deletes the topic, and creates another of its name.
pub fn replace(bench: &Bench, partitions: u32) {
    let deleted = block_on(client::<AdminClient<_>>(&[]).delete_topics(&[&bench.topic], &AdminOptions::new()));
    deleted.unwrap().remove(0).unwrap();
    eventually("the deletion", || bench.log.publisher(&bench.topic, &options(&[])).is_err());
    bench.log.create_topic(&bench.topic, partitions).unwrap();
}

pub fn produce<'a>(
    producer: &BaseProducer,
    bench: &Bench,
    data: &str,
    keys: impl IntoIterator<Item = Option<&'a str>>,
) {
    for key in keys {
        producer.send(BaseRecord { key, ..BaseRecord::to(&bench.topic).payload(data) }).unwrap();
    }
    producer.flush(PATIENCE).unwrap();
}

/// A producer with one message in a transaction that is still open.
pub fn open_transaction(bench: &Bench) -> BaseProducer {
    let producer: BaseProducer = client(&[("transactional.id", &bench.topic), ("transaction.timeout.ms", "600000")]);
    producer.init_transactions(PATIENCE).unwrap();
    producer.begin_transaction().unwrap();
    produce(&producer, bench, "pending", [None]);
    producer
}
