//! Keys go where other clients send them, and an empty one is not a missing one.

use std::collections::BTreeSet;

use rangeio::log::Message;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{Message as _, Offset, TopicPartitionList};

use super::broker::shared;
use super::other::{client, create, produce};
use crate::bench::*;
use crate::copying::copy_line;

#[test]
fn routing_agrees_with_librdkafkas_partitioners() {
    let keys: Vec<String> = (0..200).map(|number| "é".repeat(number % 5) + &number.to_string()).collect();
    let cases: [(Pairs, Pairs); 2] = [(&[], &[("partitioner", "murmur2_random")]), (&[("routing", "crc32")], &[])];
    for (ours, theirs) in cases {
        let bench = shared().bench();
        produce(&client(theirs), bench.create(7), "theirs", keys.iter().map(|key| Some(&key[..])));
        let publisher = bench.publisher(ours);
        keys.iter().for_each(|key| publisher.publish(&Message::new("ours").with_key(&key[..])).unwrap());
        publisher.flush().unwrap();
        let read = bench.read(&[]);
        let routes: BTreeSet<_> = read.iter().map(|read| (&read.message.key, read.partition)).collect();
        assert_eq!((read.len(), routes.len()), (400, 200));
    }
}

#[test]
fn a_copy_without_keys_is_routed_as_on_any_backend() {
    let (from, kafka, embedded) = (Bench::embedded(), shared().bench(), Bench::embedded());
    from.create(1).publish(numbered(0..40));
    let [on_kafka, elsewhere] = [kafka, embedded].map(|to| {
        from.run(&copy_line(to.create(5), "--no-commit")).ok();
        sorted(to.read(&[]).iter().map(|read| (text(read).to_owned(), read.partition)).collect())
    });
    assert_eq!(on_kafka, elsewhere);
}

fn stored_keys(bench: &Bench, count: usize) -> Vec<Option<Vec<u8>>> {
    let (consumer, mut list): (BaseConsumer, _) = (client(&[("group.id", "other")]), TopicPartitionList::new());
    list.add_partition_offset(&bench.topic, 0, Offset::Beginning).unwrap();
    consumer.assign(&list).unwrap();
    (0..count).map(|_| consumer.poll(PATIENCE).unwrap().unwrap().key().map(Vec::from)).collect()
}

#[test]
fn empty_and_null_keys_stay_as_they_are() {
    let [from, copied, published] = [(); 3].map(|()| shared().bench());
    let keys = [Some(""), None, Some("k"), Some(""), None];
    produce(&client(&[]), from.create(1), "data", keys);
    published.create(1).publish(from.read(&[]).into_iter().map(|read| read.message));
    assert_eq!(from.read(&[])[0].message, Message::new("data"));
    from.run(&copy_line(copied.create(1), "--batch-messages 1")).ok();
    for to in [copied, published] {
        assert_eq!(stored_keys(&to, keys.len()), keys.map(|key| key.map(Vec::from)));
    }
}

#[test]
fn a_compacted_topic_takes_copies_of_an_empty_key_in_one_partition() {
    let [from, to] = [(); 2].map(|()| shared().bench());
    produce(&client(&[]), from.create(1), "data", [Some(""); 20]);
    from.run(&copy_line(create(&to, 4, &[("cleanup.policy", "compact")]), "")).ok();
    assert_eq!(sorted(to.heads()), [0, 0, 0, 20]);
}
