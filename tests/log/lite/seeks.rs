//! An administrator's seeks, and the commits that must not undo them.

use std::time::Duration;

use rangeio::ErrorKind::*;
use rangeio::log::{Next, SeekTarget, Subscriber};

use super::server::{order, shared};
use crate::bench::*;

const FOLLOW: Pairs = &[("follow", "true"), ("batch_messages", "1")];
/// Behind and ahead of a subscriber that has read 10 of 20 messages.
const TARGETS: [u64; 2] = [5, 15];

fn halfway(pairs: Pairs) -> (Bench, Subscriber) {
    let bench = shared().bench();
    bench.create(1).publish(numbered(0..20));
    let subscriber = bench.subscriber(&[pairs, &[("batch_messages", "1")]].concat());
    at_least(10, &subscriber);
    (bench, subscriber)
}

#[test]
fn an_administrators_seek_is_followed_and_no_earlier_commit_undoes_it() {
    let bench = shared().bench();
    bench.create(2).publish(numbered(0..20).map(|message| message.with_key(key_for(0))));
    bench.publish(numbered(100..103).map(|message| message.with_key(key_for(1))));
    let subscriber = bench.subscriber(FOLLOW);
    at_least(23, &subscriber);
    let before = subscriber.positions();
    order(&bench, "seek SUBSCRIPTION 0 5");
    subscriber.commit().unwrap();
    assert_eq!(numbers(&batch_of(&subscriber)), [5]);
    subscriber.commit_cursors(&before).unwrap();
    assert_eq!(bench.cursors(), [5, 3]);
    assert_eq!(numbers(&at_least(14, &subscriber)), Vec::from_iter(6..20));
    assert_eq!(subscriber.next(Duration::from_millis(50)).unwrap(), Next::Timeout);
    subscriber.commit().unwrap();
    assert_eq!(bench.cursors(), [20, 3]);
    drop(subscriber);

    // One that is ordered while nobody reads.
    order(&bench, "seek SUBSCRIPTION 1 1");
    assert_eq!(numbers(&bench.read(&[])), [101, 102]);
}

#[test]
fn a_commit_of_what_was_read_before_a_seek_is_left_out_once_the_seek_is_followed() {
    for target in TARGETS {
        let (bench, subscriber) = halfway(FOLLOW);
        order(&bench, &format!("seek SUBSCRIPTION 0 {target}"));
        subscriber.commit().unwrap();
        assert_eq!(numbers(&batch_of(&subscriber)), [target]);
        for older in [10, 3] {
            subscriber.commit_cursors(&[at(0, older)]).unwrap();
            assert_eq!(bench.cursors(), [target], "after a commit of {older}");
        }
        subscriber.commit().unwrap();
        assert_eq!(bench.cursors(), [target + 1]);
    }
}

#[test]
fn a_commit_is_left_out_if_the_server_has_carried_out_a_seek_that_the_subscriber_has_not_heard_of() {
    for target in TARGETS {
        let (bench, subscriber) = halfway(FOLLOW);
        order(&bench, &format!("seek-at-once SUBSCRIPTION 0 {target}"));
        subscriber.commit().unwrap();
        assert_eq!(bench.cursors(), [target]);
        assert_eq!(numbers(&batch_of(&subscriber)), [target]);
    }
}

#[test]
fn a_commit_does_not_undo_a_seek_that_a_newer_reader_has_carried_out() {
    for (target, has_ended) in [(5, false), (15, false), (5, true)] {
        let (bench, older) = halfway(&[]);
        if has_ended {
            rest_of(&older);
        }
        order(&bench, &format!("seek SUBSCRIPTION 0 {target}"));
        let newer = bench.subscriber(FOLLOW);
        older.commit().unwrap();
        assert_eq!((bench.cursors(), numbers(&batch_of(&newer))), (vec![target], vec![target]));
    }
}

#[test]
fn a_displaced_reader_cannot_commit_even_if_it_had_ended() {
    let bench = shared().bench();
    bench.create(2).publish(numbered(0..20));
    let older = bench.subscriber(&[]);
    rest_of(&older);
    let newer = bench.subscriber(&[FOLLOW, &[("partitions", "1")]].concat());
    order(&bench, "seek SUBSCRIPTION 1 4");
    eventually("the seek", || newer.next(Duration::ZERO).is_ok() && bench.cursors()[1] == 4);
    (0..2).for_each(|_| drop(refused(older.commit(), Busy, "in partition 1: another reader has taken the partition")));
    assert_eq!(bench.cursors(), [10, 4]);
    batch_of(&newer);
}

#[test]
fn a_reader_that_was_cut_off_during_a_seek_cannot_commit() {
    for target in TARGETS {
        let (bench, older) = halfway(FOLLOW);
        order(&bench, "sever SUBSCRIPTION");
        order(&bench, &format!("seek-at-once SUBSCRIPTION 0 {target}"));
        order(&bench, "join SUBSCRIPTION");
        refused(older.commit(), Changed, &format!("is at {target}, where this subscriber did not leave it"));
        assert_eq!(bench.cursors(), [target]);
        assert_eq!(numbers(&bench.read(&[]))[0], target);
    }
}

#[test]
fn a_seek_to_the_end_is_followed_once() {
    let (bench, subscriber) = halfway(&[]);
    order(&bench, "seek SUBSCRIPTION 0 20");
    subscriber.commit().unwrap();
    assert_eq!((rest_of(&subscriber), bench.cursors()), (vec![], vec![20]));
    subscriber.seek(None, SeekTarget::Offset(18)).unwrap();
    subscriber.commit().unwrap();
    assert_eq!((numbers(&rest_of(&subscriber)), bench.cursors()), (vec![18, 19], vec![18]));
}

#[test]
fn a_seek_that_waits_through_an_outage_is_followed() {
    let (bench, subscriber) = halfway(FOLLOW);
    for command in ["sever SUBSCRIPTION", "seek SUBSCRIPTION 0 0", "join SUBSCRIPTION"] {
        order(&bench, command);
    }
    subscriber.commit().unwrap();
    assert_eq!((numbers(&batch_of(&subscriber)), bench.cursors()), (vec![0], vec![0]));
}
