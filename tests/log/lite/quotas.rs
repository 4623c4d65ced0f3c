//! Google's quotas, on topics of 100 partitions.

use std::time::{Duration, Instant, SystemTime};

use rangeio::ErrorKind::Limit;
use rangeio::log::{Message, Next, Subscriber};

use super::server::{order, shared};
use crate::bench::*;
use crate::copying::copy_line;

/// The server allows half of what Google does.
fn large() -> Bench {
    let bench = shared().bench();
    bench.create(100).publish(numbered(0..1_000));
    order(&bench, "quota TOPIC 300");
    bench
}

/// No more calls than it takes to begin, and then two a second: 120 a minute, at any speed of the machine.
#[track_caller]
fn check_calls(bench: &Bench, since: Instant, to_begin: [u64; 3]) {
    let calls = ["HEAD", "STATS", "READ"].map(|kind| order(bench, &format!("calls TOPIC {kind}")));
    let paced = 2 * (since.elapsed().as_secs() + 1);
    assert!(calls.iter().zip(to_begin).all(|(&calls, first)| calls <= first + paced), "{calls:?}, {paced} paced");
    assert_eq!((order(bench, "calls TOPIC WRITE"), order(bench, "refusals TOPIC")), (0, 0));
}

#[test]
fn each_command_asks_about_a_partition_once() {
    let (bench, to) = (large(), Bench::embedded());
    let (copy, export) = (copy_line(to.create(1), ""), "export SUBSCRIPTION folder --deduplicate --on-missing-id pass");
    for line in ["status SUBSCRIPTION", "read SUBSCRIPTION", export, export, &copy, "read SUBSCRIPTION --commit"] {
        order(&bench, "quota TOPIC 300");
        bench.publish((0..100).map(|number| with_id(&format!("{:?}{number}", SystemTime::now()), "")));
        let began = Instant::now();
        bench.run(line).ends(0, "");
        check_calls(&bench, began, [105, 110, 10]);
    }
    assert_eq!(bench.cursors(), [16; 100]);
}

#[test]
fn a_following_copy_is_paced_and_commits_only_what_moved() {
    let (bench, to, began) = (large(), Bench::embedded(), Instant::now());
    let subscriber = bench.subscriber(&[("follow", "true"), ("watermark_lag", "0")]);
    let (publisher, before) = (to.create(1).publisher(&[]), order(&bench, "commits TOPIC"));
    std::thread::scope(|scope| {
        scope.spawn(|| subscriber.copy_to(&publisher, &options(&[])).unwrap());
        // The command's progress bar does this.
        let waited = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            eventually("the copy", || {
                subscriber.status().unwrap().iter().all(|status| (status.cursor, status.head) == (10, 10))
            });
        }));
        subscriber.drain();
        waited.unwrap();
    });
    let copied = order(&bench, "commits TOPIC");
    assert!((100..=200).contains(&(copied - before)));
    let looked = order(&bench, "calls TOPIC HEAD");
    eventually("idle looks", || subscriber.commit().is_ok() && order(&bench, "calls TOPIC HEAD") >= looked + 3);
    assert_eq!((order(&bench, "commits TOPIC"), order(&bench, "calls TOPIC STREAM")), (copied, 200));
    check_calls(&bench, began, [100, 101, 3]);
}

#[test]
fn readers_that_share_a_subscription_share_its_calls() {
    let (bench, began) = (large(), Instant::now());
    let split = |first: usize| {
        let count = bench.log.partition_count(&bench.subscription, None).unwrap();
        let partitions = Vec::from_iter((0..count).skip(first).step_by(20).map(|own| own.to_string())).join(",");
        bench.subscriber(&[("follow", "true"), ("partitions", &partitions), ("batch_messages", "10")])
    };
    let splits: Vec<Subscriber> = (0..20).map(split).collect();
    let backlog = |split: &Subscriber| split.status().unwrap().iter().map(|status| status.backlog).sum::<u64>();
    for _ in 0..5 {
        for split in &splits {
            batch_of(split);
            split.commit().unwrap();
        }
    }
    // A split of a Beam read asks once a minute.
    assert_eq!(splits.iter().map(backlog).sum::<u64>(), 0);
    check_calls(&bench, began, [200, 240, 110]);
}

#[test]
fn streams_that_break_together_share_their_checks() {
    let bench = large();
    let subscriber = bench.subscriber(&[("follow", "true")]);
    at_least(1_000, &subscriber);
    order(&bench, "quota TOPIC 300");
    let began = Instant::now();
    order(&bench, "sever SUBSCRIPTION");
    order(&bench, "join SUBSCRIPTION");
    subscriber.commit().unwrap();
    check_calls(&bench, began, [0, 20 + began.elapsed().as_secs(), 40 + 2 * began.elapsed().as_secs()]);
    assert_eq!(bench.cursors(), [10; 100]);
}

#[test]
fn a_watermark_waits_for_a_head_that_is_newer_than_it() {
    let bench = shared().bench();
    let subscriber = bench.create(3).subscriber(&[("follow", "true"), ("watermark_lag", "0")]);
    let opened = SystemTime::now();
    eventually("a turn of each partition", || subscriber.watermark() > Some(opened));
    bench.publish([Message::new("unread")]);
    let published = SystemTime::now();
    order(&bench, "quota TOPIC 300");
    eventually("another", || order(&bench, "calls TOPIC HEAD") >= 4);
    assert!(subscriber.watermark() < Some(published));
    batch_of(&subscriber);
    eventually("the watermark", || subscriber.watermark() > Some(published));
}

#[test]
fn a_call_outlasts_a_quota_that_others_have_spent() {
    let bench = shared().bench();
    bench.create(1).publish(numbered(0..3));
    order(&bench, "quota TOPIC 300");
    order(&bench, "exhaust TOPIC HEAD");
    let hasty = open(&bench.address, &[("request_timeout", "1.5")]);
    std::thread::scope(|scope| {
        let status = scope.spawn(|| hasty.status(&bench.subscription, None));
        eventually("a refusal", || order(&bench, "refusals TOPIC") > 0 || status.is_finished());
        std::thread::sleep(Duration::from_secs(2));
        assert!(order(&bench, "refusals TOPIC") <= 7);
        order(&bench, "next-minute TOPIC");
        assert_eq!(status.join().unwrap().unwrap()[0].backlog, 3);
    });
}

#[test]
fn reading_and_committing_go_on_without_any_quota() {
    let bench = shared().bench();
    let (publisher, subscriber) = (bench.create(1).publisher(&[]), bench.subscriber(&[("follow", "true")]));
    order(&bench, "quota TOPIC 0");
    eventually("a look", || order(&bench, "refusals TOPIC") > 0);
    publisher.publish(&Message::new("0")).unwrap();
    assert_eq!(numbers(&batch_of(&subscriber)), [0]);
    subscriber.commit().unwrap();
    order(&bench, "quota TOPIC 300");
    assert_eq!(bench.cursors(), [1]);
}

#[test]
fn a_quota_that_stays_spent_fails_a_call_but_no_follower() {
    let bench = shared().bench();
    let hasty = open(&bench.create(1).address, &[("request_timeout", "1")]);
    let subscriber = hasty.subscriber(&bench.subscription, &options(&[("follow", "true")])).unwrap();
    order(&bench, "quota TOPIC 0");
    // This look times out before the call does.
    eventually("a look", || order(&bench, "refusals TOPIC") > 2);
    assert!(refused(hasty.status(&bench.subscription, None), Limit, "a quota stayed exhausted").is_retryable());
    assert_eq!(subscriber.next(Duration::from_millis(50)).unwrap(), Next::Timeout);
}
