//! Publishers, on each backend.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rangeio::ErrorKind::*;
use rangeio::log::{ID_ATTRIBUTE, Message};

use crate::bench::*;

on_each_backend!(
    every_part_of_a_message_comes_back,
    keys_go_where_lite_sends_them,
    messages_without_keys_take_turns,
    each_threads_messages_keep_their_order,
    a_flush_does_not_wait_for_the_batch_delay,
    batches_leave_when_full_or_late,
    a_small_buffer_holds_the_publisher_back,
    uuids_have_beams_form_and_replace_old_ones,
    a_refused_message_leaves_the_publisher_usable,
    dropping_flushes_and_cancelling_is_final,
    topics_are_created_once_and_only_grow,
    a_missing_topic_is_named_and_not_created,
);

fn every_part_of_a_message_comes_back(bench: &Bench) {
    let mut null = null_message().with_key("gone");
    null.attributes.insert("no values".into(), vec![]);
    if bench.is_lite() {
        refused(bench.create(1).publisher(&[]).publish(&null), Unrepresentable, "no null data");
        null.data = Some(Vec::new());
    }
    let sent = vec![
        Message::new([0, 255, 128]).with_key([255, 0]).with_attribute("é", [200]).with_attribute("", "nameless"),
        Message::new("").with_attribute("tag", "b").with_attribute("tag", "").with_attribute("tag", "a"),
        null,
        Message::new("first").with_event_time(UNIX_EPOCH - Duration::from_secs(62_135_596_800)),
        Message::new("before 1970").with_event_time(UNIX_EPOCH - Duration::from_nanos(1)),
        Message::new("1970").with_event_time(UNIX_EPOCH),
        Message::new("last").with_event_time(UNIX_EPOCH + Duration::new(253_402_300_799, 999_999_999)),
        Message::new(vec![7; 3_670_016]),
    ];
    let began = SystemTime::now() - Duration::from_millis(1);
    bench.create(1).publish(sent.clone());
    let read = bench.read(&[]);
    assert!(read.iter().map(|received| &received.message).eq(&sent));
    assert!(read.iter().map(|received| (received.partition, received.offset)).eq((0..8).map(|offset| (0, offset))));
    assert!(read.iter().all(|received| (began..=SystemTime::now()).contains(&received.publish_time)));
}

fn keys_go_where_lite_sends_them(bench: &Bench) {
    let expected = [("x", 16), ("a", 22), ("order-1", 25), ("user-42", 26)];
    let routing: Pairs = if bench.address.starts_with("kafka://") { &[("routing", "sha256")] } else { &[] };
    bench.create(29).publisher(routing).publish_all(&expected.map(|(key, _)| Message::new(key).with_key(key))).unwrap();
    let read = bench.read(&[]);
    let found: BTreeMap<_, _> = read.iter().map(|received| (text(received), received.partition)).collect();
    assert_eq!(found, expected.into());
}

fn messages_without_keys_take_turns(bench: &Bench) {
    bench.create(3).publish(numbered(0..30));
    assert_eq!(bench.heads(), [10, 10, 10]);
}

fn each_threads_messages_keep_their_order(bench: &Bench) {
    let publisher = bench.create(3).publisher(&[("batch_messages", "70"), ("buffer_bytes", "100KB")]);
    std::thread::scope(|scope| {
        for key in ["a", "b", "c", "d"] {
            let publisher = &publisher;
            scope.spawn(move || {
                numbered(0..2_000).for_each(|message| publisher.publish(&message.with_key(key)).unwrap());
                publisher.flush().unwrap();
            });
        }
    });
    assert_eq!(publisher.acknowledged(), 8_000);
    let read = bench.read(&[]);
    for key in ["a", "b", "c", "d"] {
        let own: Vec<_> = read.iter().filter(|received| received.message.key == key.as_bytes()).cloned().collect();
        assert!(numbers(&own).into_iter().eq(0..2_000));
    }
}

fn a_flush_does_not_wait_for_the_batch_delay(bench: &Bench) {
    let publisher = bench.create(2).publisher(&[("batch_delay", "900")]);
    for round in 1..=3 {
        publisher.publish_all(&numbered(0..4).collect::<Vec<_>>()).unwrap();
        assert_eq!(publisher.acknowledged(), 4 * (round - 1));
        publisher.flush().unwrap();
        assert_eq!(bench.heads(), [2 * round, 2 * round]);
    }
}

fn batches_leave_when_full_or_late(bench: &Bench) {
    bench.create(1);
    let never = ("batch_delay", "900");
    for pairs in [&[never, ("batch_messages", "5")][..], &[never, ("batch_bytes", "4KB")], &[("batch_delay", "0.01")]] {
        let publisher = bench.publisher(pairs);
        (0..5).for_each(|_| publisher.publish(&Message::new([0; 1_000])).unwrap());
        eventually(pairs, || publisher.acknowledged() > 0);
    }
}

fn a_small_buffer_holds_the_publisher_back(bench: &Bench) {
    let publisher = bench.create(2).publisher(&[("buffer_bytes", "10000"), ("batch_delay", "900")]);
    for sent in 1..=100 {
        publisher.publish(&Message::new([0; 1_000])).unwrap();
        assert!(sent - publisher.acknowledged() <= 10);
    }
    publisher.publish(&Message::new([0; 50_000])).unwrap();
    assert!(publisher.acknowledged() >= 100);
}

fn uuids_have_beams_form_and_replace_old_ones(bench: &Bench) {
    let publisher = bench.create(1).publisher(&[("add_uuids", "true")]);
    let message = with_id("old", "").with_attribute(ID_ATTRIBUTE, "older").with_attribute("z", "kept");
    (0..600).for_each(|_| publisher.publish(&message).unwrap());
    publisher.flush().unwrap();
    let mut ids = HashSet::new();
    for received in bench.read(&[]) {
        let [id] = &received.message.attributes["x-goog-pubsublite-dataflow-uuid"][..] else { panic!("{received:?}") };
        let bytes = STANDARD.decode(id).unwrap();
        assert_eq!((id.len(), bytes.len(), bytes[6] >> 4, bytes[8] >> 6), (24, 16, 4, 2));
        assert_eq!(received.message.attributes["z"], [b"kept"]);
        ids.insert(bytes);
    }
    assert_eq!(ids.len(), 600);
}

fn a_refused_message_leaves_the_publisher_usable(bench: &Bench) {
    let publisher = bench.create(1).publisher(&[]);
    publisher.publish(&Message::new("before")).unwrap();
    let large = Message::new(vec![0; 3_670_016]).with_key("k");
    refused(publisher.publish(&large), Limit, "3670017 bytes: the limit is 3670016; raise max_message_bytes");
    refused(publisher.publish_all(&[Message::new("never"), large]), Limit, "record 1: a message of");
    refused(publisher.publish(&Message::new("").with_attribute("a\0b", "")), InvalidArgument, "NUL");
    let late = UNIX_EPOCH + Duration::from_secs(253_402_300_800);
    refused(publisher.publish(&Message::new("").with_event_time(late)), InvalidArgument, "years 1 to 9999");
    publisher.publish(&Message::new("after")).unwrap();
    publisher.flush().unwrap();
    assert_eq!(texts(&bench.read(&[])), ["before", "after"]);
}

fn dropping_flushes_and_cancelling_is_final(bench: &Bench) {
    bench.create(1).publisher(&[("batch_delay", "900")]).publish(&Message::new("dropped")).unwrap();
    assert_eq!(bench.heads(), [1]);
    let publisher = bench.publisher(&[("batch_delay", "900")]);
    publisher.publish(&Message::new("in doubt")).unwrap();
    publisher.cancel();
    refused(publisher.flush(), Cancelled, "cancelled");
    refused(publisher.publish(&Message::new("late")), Cancelled, "cancelled");
}

fn topics_are_created_once_and_only_grow(bench: &Bench) {
    let Bench { log, topic, .. } = bench.create(2);
    bench.publish(numbered(0..2));
    log.create_topic(topic, 2).unwrap();
    refused(log.create_topic(topic, 3), InvalidArgument, "exists with 2 partitions, not 3");
    refused(log.create_topic("none", 0), InvalidArgument, "1 to 10000 partitions");
    refused(log.grow_topic(topic, 1), InvalidArgument, "cannot shrink");
    (0..2).for_each(|_| log.grow_topic(topic, 3).unwrap());
    assert_eq!(bench.heads(), [1, 1, 0]);
}

fn a_missing_topic_is_named_and_not_created(bench: &Bench) {
    let Bench { log, topic, subscription, .. } = bench.create(1);
    let (absent, new) = (&format!("{topic}-absent"), &format!("{subscription}-new"));
    for _ in 0..2 {
        refused(log.publisher(absent, &options(&[])), NotFound, absent);
        refused(log.subscriber(new, &options(&[("topic", absent)])), NotFound, "does not exist");
        refused(log.create_subscription(new, absent), NotFound, absent);
        refused(log.grow_topic(absent, 2), NotFound, "does not exist");
        refused(log.trim(absent, &[at(0, 0)]), NotFound, "does not exist");
    }
    refused(log.subscriber(new, &options(&[])), NotFound, &format!("subscription {new}"));
}
