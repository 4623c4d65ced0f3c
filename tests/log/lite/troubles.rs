//! Broken streams, passing and lasting failures, and flow control.

use std::time::Duration;

use rangeio::ErrorKind::*;
use rangeio::log::Message;

use super::server::{order, shared};
use crate::bench::*;

const PASSING: [&str; 7] =
    ["DEADLINE_EXCEEDED", "ABORTED", "INTERNAL", "UNAVAILABLE", "UNKNOWN", "RESOURCE_EXHAUSTED", "CANCELLED"];

#[test]
fn broken_streams_neither_lose_nor_repeat_nor_reorder() {
    for code in PASSING {
        let bench = shared().bench();
        order(bench.create(2), &format!("cut TOPIC 3 {code}"));
        let publisher = bench.publisher(&[("batch_messages", "50")]);
        (0..2_000).for_each(|number| {
            publisher.publish(&Message::new(number.to_string()).with_key(key_for(number % 2))).unwrap()
        });
        publisher.flush().unwrap();
        let publishing_cuts = order(&bench, "cuts TOPIC");
        let mut read = bench.read(&[]);
        read.sort_by_key(|received| received.partition);
        assert!(numbers(&read).into_iter().eq((0..2_000).step_by(2).chain((1..2_000).step_by(2))), "{code}");
        assert!(order(&bench, "repeats TOPIC") > 0 && order(&bench, "cuts TOPIC") > publishing_cuts);
    }
}

#[test]
fn every_call_is_tried_again() {
    let bench = shared().bench();
    bench.create(1);
    let methods = [
        "Publish",
        "Subscribe",
        "StreamingCommitCursor",
        "ComputeMessageStats",
        "ListPartitionCursors",
        "ComputeHeadCursor",
        "ComputeTimeCursor",
        "GetSubscription",
        "GetTopicPartitions",
    ];
    for (round, code) in (0..).zip(PASSING) {
        methods.iter().for_each(|method| _ = order(&bench, &format!("fail TOPIC {method} {code} 2")));
        bench.publish(numbered(round..round + 1));
        let subscriber = bench.subscriber(&[]);
        assert_eq!(numbers(&rest_of(&subscriber)), [round]);
        subscriber.commit().unwrap();
    }
}

#[test]
fn a_refusal_is_not_tried_again_and_loses_nothing() {
    let bench = shared().bench();
    bench.create(1).publish(numbered(0..3));
    let (publisher, subscriber) = (bench.publisher(&[]), bench.subscriber(&[]));
    order(&bench, "sever SUBSCRIPTION");
    order(&bench, "join SUBSCRIPTION");
    ["Publish", "Subscribe", "StreamingCommitCursor"]
        .iter()
        .for_each(|method| _ = order(&bench, &format!("fail TOPIC {method} PERMISSION_DENIED 1")));
    publisher.publish(&Message::new("3")).unwrap();
    let reading = subscriber.next(PATIENCE).map(drop);
    assert_eq!(numbers(&rest_of(&subscriber)), [0, 1, 2]);
    for outcome in [publisher.flush(), reading, subscriber.commit()] {
        assert!(!refused(outcome, Io, "PermissionDenied").is_retryable());
    }
    subscriber.commit().unwrap();
    assert_eq!(bench.cursors(), [3]);
}

#[test]
fn lasting_trouble_is_an_error_within_the_timeout() {
    let bench = shared().bench();
    bench.create(1).publish(numbered(0..1));
    let hasty = open(&bench.address, &[("request_timeout", "2")]);
    let publisher = hasty.publisher(&bench.topic, &options(&[])).unwrap();
    let subscriber = hasty.subscriber(&bench.subscription, &options(&[])).unwrap();
    order(&bench, "stall TOPIC true");
    order(&bench, "sever SUBSCRIPTION");
    publisher.publish(&Message::new("")).unwrap();
    assert!(refused(publisher.flush(), Io, "the server was silent").is_retryable());
    assert!(refused(subscriber.next(PATIENCE), Io, "kept failing until the timeout").is_retryable());

    let absent = open(&format!("pubsublite://127.0.0.1:{}", free_port()), &[("request_timeout", "0.2")]);
    assert!(refused(absent.status(&bench.subscription, None), Io, "Connection refused").is_retryable());
}

#[test]
fn a_silent_stream_is_replaced() {
    let bench = shared().bench();
    let publisher =
        open(&bench.create(1).address, &[("request_timeout", "4")]).publisher(&bench.topic, &options(&[])).unwrap();
    order(&bench, "stall TOPIC true");
    publisher.publish(&Message::new("patient")).unwrap();
    eventually("the stream", || order(&bench, "open TOPIC") == 1);
    order(&bench, "stall TOPIC false");
    publisher.flush().unwrap();
    assert_eq!(texts(&bench.read(&[])), ["patient"]);
}

#[test]
fn batches_keep_to_lites_limits_whatever_the_options() {
    let bench = shared().bench();
    let publisher =
        bench.create(1).publisher(&[("batch_messages", "9999"), ("batch_bytes", "1GB"), ("batch_delay", "900")]);
    numbered(0..2_500)
        .chain((0..9).map(|_| Message::new(vec![0; 1 << 20])))
        .for_each(|message| publisher.publish(&message).unwrap());
    publisher.flush().unwrap();
    assert_eq!(bench.heads(), [2_509]);
}

#[test]
fn tokens_hold_the_server_back_and_streams_end_with_their_owners() {
    let bench = shared().bench();
    bench.create(1).publish((0..200).map(|_| Message::new(vec![0; 100_000])));
    let subscriber = bench.subscriber(&[("buffer_bytes", "5000000"), ("batch_messages", "1"), ("follow", "true")]);
    batch_of(&subscriber);
    eventually("the buffer to fill", || order(&bench, "delivered TOPIC") > 4_800_000);
    std::thread::sleep(Duration::from_millis(200));
    assert!(order(&bench, "delivered TOPIC") <= 5_000_000);
    assert_eq!(at_least(199, &subscriber).len(), 199);
    drop(subscriber);
    eventually("the streams to close", || order(&bench, "open TOPIC") == 0);
}

#[test]
fn commits_between_batches_fetch_nothing_twice() {
    let bench = shared().bench();
    bench.create(1).publish((0..200).map(|number| Message::new("0".repeat(99_997) + &format!("{number:03}"))));
    let (subscriber, mut read) = (bench.subscriber(&[("buffer_bytes", "1"), ("batch_messages", "3")]), Vec::new());
    while read.len() < 200 {
        read.extend(numbers(&batch_of(&subscriber)));
        subscriber.commit().unwrap();
    }
    assert_eq!((read, bench.cursors()), (Vec::from_iter(0..200), vec![200]));
    assert!(order(&bench, "delivered TOPIC") < 201 * 100_000);
}

#[test]
fn a_gap_is_no_loss() {
    let bench = shared().bench();
    bench.create(1).publish(numbered(0..1));
    let subscriber = bench.subscriber(&[("follow", "true")]);
    batch_of(&subscriber);
    order(&bench, "gap TOPIC 0 5");
    bench.publish(numbered(1..2));
    assert_eq!(batch_of(&subscriber)[0].offset, 6);
}

#[test]
fn a_second_reader_displaces_the_first_with_an_error() {
    let bench = shared().bench();
    bench.create(1).publish(numbered(0..1));
    let first = bench.subscriber(&[("follow", "true")]);
    batch_of(&first);
    let _second = bench.subscriber(&[]);
    refused(first.next(PATIENCE), Busy, "another reader has taken the partition");
}

#[cfg(feature = "kafka")]
#[test]
fn a_killed_copy_to_a_broker_is_run_again() {
    crate::copying::check_killed_copy(&shared().bench(), &crate::kafka::broker::shared().bench());
}
