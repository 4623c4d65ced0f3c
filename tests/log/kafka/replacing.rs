//! A topic that is deleted and created again under a running reader.

use std::time::Duration;

use rangeio::ErrorKind::*;
use rangeio::log::{Next, SeekTarget};

use super::broker::shared;
use super::other::replace;
use crate::bench::*;

const WORDS: &str = "is not the one that was read before";

#[test]
fn nothing_of_the_new_topic_is_read_or_committed() {
    let bench = shared().bench();
    bench.create(1).publish(numbered(0..10));
    let [follower, unstarted] = [(); 2].map(|()| bench.subscriber(&[("follow", "true")]));
    assert_eq!(at_least(10, &follower).len(), 10);
    replace(&bench, 1);
    bench.publish(numbered(100..130));
    for subscriber in [follower, unstarted] {
        eventually("the new topic to be noticed", || match subscriber.next(Duration::from_millis(50)) {
            Ok(Next::Timeout) => false,
            Ok(next) => panic!("{next:?}"),
            // What was met between the deletion and the creation comes first.
            Err(error) => error.kind() == Changed,
        });
        refused(subscriber.next(PATIENCE), Changed, WORDS);
        refused(subscriber.commit(), Changed, WORDS);
        refused(subscriber.status(), Changed, WORDS);
        refused(subscriber.seek(None, SeekTarget::Beginning), Changed, WORDS);
    }
    assert_eq!(numbers(&bench.read(&[("topic", &bench.topic)])), Vec::from_iter(100..130));
}

#[test]
fn a_commit_alone_notices() {
    let bench = shared().bench();
    bench.create(1).publish(numbered(0..10));
    let subscriber = bench.subscriber(&[]);
    rest_of(&subscriber);
    replace(&bench, 1);
    bench.publish(numbered(100..130));
    refused(subscriber.commit(), Changed, WORDS);
    assert_eq!(bench.log.status(&bench.subscription, Some(&bench.topic)).unwrap()[0].backlog, 30);
}

#[test]
fn an_idle_follower_notices_an_empty_topic_with_fewer_partitions() {
    let bench = shared().bench();
    let follower = bench.create(3).subscriber(&[("follow", "true")]);
    replace(&bench, 1);
    eventually("the new topic to be noticed", || follower.next(PATIENCE).unwrap_err().kind() == Changed);
}
