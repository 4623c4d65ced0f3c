//! Messages that a broker refuses, or that are hard to fetch.

use rangeio::ErrorKind::*;
use rangeio::log::Message;

use super::broker::shared;
use super::other::create;
use crate::bench::*;

#[test]
fn nothing_overtakes_a_refused_message_wherever_it_is() {
    let too_large = (("max.message.bytes", "10000"), Message::new([0; 20_000]).with_key("k"), Limit);
    let without_key = (("cleanup.policy", "compact"), Message::new(""), Io);
    for (setting, bad, kind) in [too_large, without_key] {
        let (bench, mut stored) = (shared().bench(), 0);
        create(&bench, 1, &[setting]);
        for before in [0, 0, 1, 30] {
            let publisher = bench.publisher(&[("batch_messages", "1")]);
            let good = |count| numbered(0..count).map(|message| message.with_key("k"));
            drop(publisher.publish_all(&good(before).chain([bad.clone()]).chain(good(20)).collect::<Vec<_>>()));
            refused(publisher.flush(), kind, "cannot publish");
            assert_eq!(publisher.acknowledged(), before);
            drop(publisher);
            stored += before;
            assert_eq!(bench.heads(), [stored]);
        }
    }
}

#[test]
fn a_message_over_100_mb_is_read() {
    let bench = shared().bench();
    let publisher =
        create(&bench, 1, &[("max.message.bytes", "200000000")]).publisher(&[("max_message_bytes", "200MB")]);
    let message = Message::new(vec![7; 101_000_000]);
    publisher.publish(&message).and_then(|()| publisher.flush()).unwrap();
    assert!(bench.read(&[])[0].message == message);
}

#[test]
fn a_message_that_cannot_be_fetched_is_an_error() {
    let bench = shared().bench();
    bench.create(1).publish([Message::new(vec![0; 3_000_000])]);
    let read = |pairs| open(&bench.address, pairs).subscriber(&bench.subscription, &options(&[]))?.next(PATIENCE);
    let small = [("kafka.receive.message.max.bytes", "2000000"), ("kafka.fetch.max.bytes", "1000000")];
    refused(read(&small), Limit, "raise the Kafka setting receive.message.max.bytes");
    // The broker waits for more than there is.
    let slow = [("kafka.fetch.min.bytes", "10000000"), ("kafka.fetch.wait.max.ms", "100000"), ("request_timeout", "2")];
    refused(read(&slow), Io, "partition 0: offset 0 did not arrive in time; raise request_timeout");
}
