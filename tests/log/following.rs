//! Subscribers that follow: waiting, watermarks, new partitions and stopping, on each backend.

use std::time::{Duration, SystemTime};

use rangeio::ErrorKind::Cancelled;
use rangeio::log::{Next, SeekTarget};

use crate::bench::*;

on_each_backend!(
    new_messages_arrive,
    the_watermark_waits_for_unread_messages_and_advances_when_idle,
    new_partitions_are_picked_up_by_both_sides,
    a_drain_ends_a_waiting_read,
    a_cancel_fails_a_waiting_read_and_leaves_commits_working,
    a_seek_reaches_a_waiting_read,
    a_waiting_read_does_not_hold_up_another_threads_timeout,
);

const FOLLOW: Pairs = &[("follow", "true"), ("watermark_lag", "0.1")];

fn new_messages_arrive(bench: &Bench) {
    let subscriber = bench.create(2).subscriber(FOLLOW);
    for round in 0..3 {
        assert_eq!(subscriber.next(Duration::from_millis(20)).unwrap(), Next::Timeout);
        bench.publish(numbered(round..round + 1));
        assert_eq!(numbers(&batch_of(&subscriber)), [round]);
    }
}

fn the_watermark_waits_for_unread_messages_and_advances_when_idle(bench: &Bench) {
    bench.create(2).publish(numbered(0..2).map(|message| message.with_key(key_for(0))));
    let subscriber = bench.subscriber(&[FOLLOW, &[("batch_messages", "1")]].concat());
    assert_eq!(subscriber.watermark(), None);
    let first = batch_of(&subscriber).remove(0);
    eventually("the empty partition", || subscriber.watermark() >= Some(first.publish_time));
    std::thread::sleep(Duration::from_millis(300));
    assert_eq!(subscriber.watermark(), Some(first.publish_time));

    batch_of(&subscriber);
    let (caught_up, mut last) = (SystemTime::now(), None);
    eventually("the idle partitions", || {
        let watermark = subscriber.watermark();
        assert!(std::mem::replace(&mut last, watermark) <= watermark && watermark <= Some(SystemTime::now()));
        watermark > Some(caught_up)
    });
    subscriber.seek(None, SeekTarget::Beginning).unwrap();
    assert_eq!(subscriber.watermark(), None);
}

fn new_partitions_are_picked_up_by_both_sides(bench: &Bench) {
    let subscriber = bench.create(1).subscriber(FOLLOW);
    let publisher = bench.publisher(&[("partition_refresh", "0.02")]);
    let mut sent = 0;
    bench.log.grow_topic(&bench.topic, 3).unwrap();
    eventually("the publisher", || {
        numbered(sent..sent + 3).for_each(|message| publisher.publish(&message).unwrap());
        publisher.flush().unwrap();
        sent += 3;
        bench.heads().iter().all(|&head| head > 0)
    });
    assert_eq!(sorted(numbers(&at_least(sent as usize, &subscriber))), Vec::from_iter(0..sent));
    subscriber.commit().unwrap();
    assert_eq!(bench.cursors(), bench.heads());
}

/// The outcome of a read that waits for ever, while `interrupt` runs.
fn interrupted(subscriber: &rangeio::log::Subscriber, interrupt: impl FnOnce()) -> rangeio::Result<Next> {
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| subscriber.next(Duration::MAX));
        std::thread::sleep(Duration::from_millis(20));
        interrupt();
        waiting.join().unwrap()
    })
}

fn a_drain_ends_a_waiting_read(bench: &Bench) {
    bench.create(1).publish(numbered(0..3));
    let subscriber = bench.subscriber(FOLLOW);
    at_least(3, &subscriber);
    assert_eq!(interrupted(&subscriber, || subscriber.drain()).unwrap(), Next::End);
    bench.publish(numbered(3..5));
    assert_eq!(subscriber.next(PATIENCE).unwrap(), Next::End);
    subscriber.commit().unwrap();
    assert_eq!(bench.cursors(), [3]);
}

fn a_cancel_fails_a_waiting_read_and_leaves_commits_working(bench: &Bench) {
    bench.create(1).publish(numbered(0..3));
    let subscriber = bench.subscriber(FOLLOW);
    at_least(3, &subscriber);
    refused(interrupted(&subscriber, || subscriber.cancel()), Cancelled, "cancelled");
    subscriber.commit().unwrap();
    assert_eq!(bench.cursors(), [3]);
}

fn a_seek_reaches_a_waiting_read(bench: &Bench) {
    bench.create(1).publish(numbered(0..3));
    let subscriber = bench.subscriber(FOLLOW);
    at_least(3, &subscriber);
    let next = interrupted(&subscriber, || subscriber.seek(None, SeekTarget::Offset(2)).unwrap()).unwrap();
    assert!(matches!(&next, Next::Messages(batch) if numbers(batch) == [2]), "{next:?}");
}

fn a_waiting_read_does_not_hold_up_another_threads_timeout(bench: &Bench) {
    let subscriber = bench.create(1).subscriber(FOLLOW);
    let read_beside = || {
        (0..20).for_each(|_| assert_eq!(subscriber.next(Duration::from_millis(2)).unwrap(), Next::Timeout));
        subscriber.drain();
    };
    assert_eq!(interrupted(&subscriber, read_beside).unwrap(), Next::End);
}
