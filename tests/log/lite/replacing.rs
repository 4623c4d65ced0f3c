//! Topics and subscriptions that are deleted and created again.

use rangeio::ErrorKind::*;
use rangeio::log::Subscriber;

use super::server::{order, shared};
use crate::bench::*;

const FOLLOW: Pairs = &[("follow", "true")];
const REPLACED: &str = "is not the one that was read before";

/// The subscription's streams stay down meanwhile, so the reader never sees it missing.
fn replace_unseen(bench: &Bench, partitions: u32, messages: u64) {
    order(bench, "sever SUBSCRIPTION");
    order(bench, "delete-topic TOPIC");
    bench.log.create_topic(&bench.topic, partitions).unwrap();
    bench.publish(numbered(100..100 + messages));
    order(bench, "subscribe SUBSCRIPTION TOPIC");
    order(bench, "join SUBSCRIPTION");
}

/// The look that the subscriber takes in the background may have found the topic missing.
#[track_caller]
fn is_stopped(subscriber: &Subscriber, bench: &Bench) {
    for _ in 0..2 {
        let outcome = std::iter::repeat_with(|| subscriber.next(PATIENCE))
            .find(|outcome| !outcome.as_ref().is_err_and(|error| error.kind() == NotFound));
        refused(outcome.unwrap(), Changed, REPLACED);
    }
    refused(subscriber.commit(), Changed, REPLACED);
    assert!(bench.cursors().iter().all(|&cursor| cursor == 0));
}

/// Without cursors, only its messages tell the topic from another.
fn without_cursors(partitions: u32) -> Bench {
    let bench = shared().bench();
    bench.log.create_topic(&bench.topic, partitions).unwrap();
    order(&bench, "subscribe SUBSCRIPTION TOPIC");
    bench
}

#[test]
fn a_follower_that_was_cut_off_notices_a_new_topic_of_any_size() {
    for (partitions, messages) in [(2, 60), (2, 20), (2, 6), (2, 0), (1, 30)] {
        let bench = without_cursors(2);
        let subscriber = bench.subscriber(FOLLOW);
        bench.publish(numbered(0..20));
        at_least(20, &subscriber);
        replace_unseen(&bench, partitions, messages);
        is_stopped(&subscriber, &bench);
    }
}

#[test]
fn a_subscriber_that_has_read_nothing_notices_too() {
    for expired in [0, 10] {
        let bench = without_cursors(1);
        bench.publish(numbered(0..10));
        bench.trim(at(0, expired));
        let subscriber = bench.subscriber(&[FOLLOW, &[("from", "end")]].concat());
        replace_unseen(&bench, 1, 30);
        is_stopped(&subscriber, &bench);
    }
}

#[test]
fn a_subscriber_that_has_ended_commits_nothing_to_a_new_topic() {
    let bench = without_cursors(1);
    bench.publish(numbered(0..10));
    let subscriber = bench.subscriber(&[]);
    rest_of(&subscriber);
    replace_unseen(&bench, 1, 30);
    refused(subscriber.commit(), Changed, REPLACED);
    assert_eq!(bench.read(&[]).len(), 30);
}

#[test]
fn a_deletion_is_an_error_and_stays_one_when_the_name_comes_back() {
    for deletion in ["delete-topic TOPIC", "delete-subscription SUBSCRIPTION"] {
        let bench = shared().bench();
        bench.create(1).publish(numbered(0..10));
        let subscriber = bench.subscriber(FOLLOW);
        at_least(10, &subscriber);
        order(&bench, deletion);
        refused(subscriber.next(PATIENCE), NotFound, "does not exist");
        bench.create(1).publish(numbered(100..130));
        is_stopped(&subscriber, &bench);
    }
}

#[test]
fn a_new_subscription_is_noticed_by_its_topic_or_its_cursors() {
    let other = shared().bench();
    other.create(1).publish(numbered(100..130));
    let with_cursors = shared().bench();
    with_cursors.create(1);
    for (bench, topic) in [(without_cursors(1), &*other.topic), (with_cursors, "TOPIC")] {
        bench.publish(numbered(0..10));
        let subscriber = bench.subscriber(FOLLOW);
        at_least(10, &subscriber);
        order(&bench, "sever SUBSCRIPTION");
        order(&bench, "delete-subscription SUBSCRIPTION");
        order(&bench, &format!("subscribe SUBSCRIPTION {topic}"));
        order(&bench, "join SUBSCRIPTION");
        is_stopped(&subscriber, &bench);
    }
}

#[test]
fn an_outage_with_expiry_and_falling_times_is_no_replacement() {
    for expired in [0, 10] {
        let bench = shared().bench();
        bench.create(1).publish(numbered(0..5));
        order(&bench, "clock-back TOPIC 0 60000");
        bench.publish(numbered(5..10));
        let subscriber = bench.subscriber(FOLLOW);
        at_least(10, &subscriber);
        let history = subscriber.history();
        order(&bench, "sever SUBSCRIPTION");
        bench.trim(at(0, expired));
        bench.publish(numbered(10..11));
        order(&bench, "join SUBSCRIPTION");
        assert_eq!(numbers(&batch_of(&subscriber)), [10]);
        subscriber.commit().unwrap();
        assert_eq!(bench.subscriber(&[("history", &history)]).positions(), [at(0, 11)]);
    }
}

#[test]
fn a_stored_history_is_refused_by_a_new_topic() {
    for (partitions, messages) in [(2, 60), (2, 0), (1, 30)] {
        let bench = without_cursors(2);
        bench.publish(numbered(0..20));
        let subscriber = bench.subscriber(&[("partitions", "1")]);
        rest_of(&subscriber);
        replace_unseen(&bench, partitions, messages);
        refused(
            bench.log.subscriber(&bench.subscription, &options(&[("history", &subscriber.history())])),
            Changed,
            REPLACED,
        );
    }
}
