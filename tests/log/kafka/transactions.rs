//! Another producer's transactions, which hold readers back and leave offsets without messages.

use std::time::{Duration, SystemTime};

use rangeio::log::{Next, SeekTarget};
use rdkafka::producer::Producer;

use super::broker::shared;
use super::other::open_transaction;
use crate::bench::*;

#[test]
fn an_open_transaction_hides_no_backlog_and_ends_a_read() {
    let bench = shared().bench();
    bench.create(1).publish(numbered(0..2));
    let transaction = open_transaction(&bench);
    bench.publish(numbered(2..100));
    let status = &bench.log.status(&bench.subscription, None).unwrap()[0];
    assert_eq!((status.head, status.backlog), (101, 101));
    assert_eq!(numbers(&bench.read(&[])), [0, 1]);

    bench.log.commit(&bench.subscription, None, &[at(0, 51)]).unwrap();
    assert_eq!((bench.read(&[]), bench.cursors()), (vec![], vec![51]));
    transaction.abort_transaction(PATIENCE).unwrap();
    eventually("the transaction's end", || numbers(&bench.read(&[])) == Vec::from_iter(50..100));
}

#[test]
fn a_time_is_found_behind_an_open_transaction() {
    let bench = shared().bench();
    let _transaction = open_transaction(bench.create(1));
    let time = SystemTime::now() + Duration::from_millis(1);
    eventually("a later millisecond", || SystemTime::now() > time + Duration::from_millis(1));
    bench.publish(numbered(0..3));
    let subscriber = bench.subscriber(&[]);
    subscriber.seek(None, SeekTarget::Time(time)).unwrap();
    assert_eq!(subscriber.positions(), [at(0, 1)]);
}

#[test]
fn the_watermark_waits_for_a_transaction_and_then_passes_its_marker() {
    for commits in [true, false] {
        let bench = shared().bench();
        let transaction = open_transaction(bench.create(1));
        let opened = SystemTime::now();
        let follower = bench.subscriber(&[("follow", "true"), ("watermark_lag", "0")]);
        assert_eq!(follower.next(Duration::from_millis(300)).unwrap(), Next::Timeout);
        assert!(follower.watermark() < Some(opened));

        if commits { transaction.commit_transaction(PATIENCE) } else { transaction.abort_transaction(PATIENCE) }
            .unwrap();
        let (ended, mut read) = (SystemTime::now(), 0);
        eventually("the watermark", || {
            if let Next::Messages(batch) = follower.next(Duration::from_millis(20)).unwrap() {
                read += batch.len();
            }
            // The broker writes the marker after it has answered.
            follower.watermark() > Some(ended) && follower.positions() == [at(0, 2)]
        });
        assert_eq!(read, usize::from(commits));
    }
}
