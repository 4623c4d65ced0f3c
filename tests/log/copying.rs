//! Copies from each backend to an embedded log, and the reverse.

use std::time::{Duration, UNIX_EPOCH};

use rangeio::ErrorKind::*;
use rangeio::log::{ID_ATTRIBUTE, Message, Received};
use serde_json::json;

use crate::bench::*;
use crate::crashes::kill_within;

on_each_backend!(a_copy_keeps_every_part_in_both_directions, a_killed_copy_is_run_again);

const PUBLISH_TIME: &str = "x-rangeio-original-publish-time";

pub fn copy_line(to: &Bench, flags: &str) -> String {
    let local = if to.is_lite() { "--plaintext --anonymous" } else { "" };
    format!("copy SUBSCRIPTION {} --to {} {local} {flags}", to.topic, to.address)
}

fn a_copy_keeps_every_part_in_both_directions(bench: &Bench) {
    let (first, last) = (Bench::embedded(), Bench::embedded());
    let full = Message::new([255]).with_key([0, 200]).with_attribute("a", "2").with_attribute("a", "1");
    first.create(1).publish([full.with_event_time(UNIX_EPOCH + Duration::from_nanos(7)), with_id("own", "")]);
    let originals = first.read(&[]);
    assert_eq!(first.run(&copy_line(bench.create(1), "")).ok(), [json!({"read":2,"written":2})]);
    assert_eq!(bench.run(&copy_line(last.create(1), "")).ok(), [json!({"read":2,"written":2})]);
    assert_eq!((first.cursors(), bench.cursors()), (vec![2], vec![2]));

    let (between, copies) = (bench.read(&[("from", "beginning")]), last.read(&[]));
    assert!(between.iter().map(|read| &read.message).eq(copies.iter().map(|read| &read.message)));
    assert_eq!(copies[0].message.attributes[ID_ATTRIBUTE][0].len(), 24);
    for (original, Received { message: mut copy, .. }) in originals.into_iter().zip(copies) {
        let published = String::from_utf8(copy.attributes.remove(PUBLISH_TIME).unwrap().concat()).unwrap();
        let published = published.parse::<jiff::Timestamp>().unwrap().as_duration().unsigned_abs();
        copy.attributes.retain(|name, _| name != ID_ATTRIBUTE || original.message.attributes.contains_key(name));
        assert_eq!((copy, UNIX_EPOCH + published), (original.message, original.publish_time));
    }
}

fn a_killed_copy_is_run_again(bench: &Bench) {
    check_killed_copy(bench, &Bench::embedded());
}

pub fn check_killed_copy(from: &Bench, to: &Bench) {
    // Every seventh has no key.
    let key = |number: u64| "k".repeat(number as usize % 7);
    from.create(3).publish((0..14_000).map(|number| Message::new(number.to_string()).with_key(key(number))));
    let line = copy_line(to.create(2), "--batch-messages 20 --max-message-bytes 1KB");
    let (watcher, mut random, mut kills) = (to.subscriber(&[]), fastrand::Rng::with_seed(6), 0);
    let total = || watcher.status().unwrap().iter().map(|status| status.head).sum::<u64>();
    for _ in 0..6 {
        let (before, mut child) = (total(), from.command(&line).spawn().unwrap());
        eventually("the first messages", || total() > before || child.try_wait().unwrap().is_some());
        kills += u64::from(kill_within(&mut child, 50_000, &mut random));
    }
    drop(watcher);
    assert!(kills > 0);
    from.run(&line).ends(0, "");
    let read = to.read(&[("deduplicate", "true")]);
    assert_eq!((sorted(numbers(&read)), from.cursors()), (Vec::from_iter(0..14_000), from.heads()));
    assert!((1..7).all(|length| numbers(&read).iter().filter(|&number| number % 7 == length).is_sorted()));
}

#[test]
fn from_and_no_commit_are_heeded_and_repeats_share_their_ids() {
    let (from, to) = (Bench::embedded(), Bench::embedded());
    from.create(1).publish(numbered(0..5));
    assert_eq!(from.run(&copy_line(to.create(1), "--no-commit --from 3")).ok()[0]["written"], 2);
    assert_eq!(from.cursors(), [0]);
    assert_eq!(from.run(&copy_line(&to, "")).ok()[0]["written"], 5);
    assert_eq!(from.run(&copy_line(&to, "")).ok()[0]["written"], 0);
    assert_eq!(numbers(&to.read(&[("deduplicate", "true")])), [3, 4, 0, 1, 2]);
}

#[test]
fn copies_from_different_logs_have_different_ids() {
    let to = Bench::embedded();
    to.create(1);
    for from in [Bench::embedded(), Bench::embedded()] {
        from.create(1).publish(numbered(0..2));
        from.run(&copy_line(&to, "")).ok();
    }
    assert_eq!(to.read(&[("deduplicate", "true")]).len(), 4);
}

#[test]
fn a_failed_copy_commits_nothing_that_did_not_arrive() {
    let (from, to) = (Bench::embedded(), Bench::embedded());
    from.create(1).publish([Message::new("a"), Message::new([0; 500]), Message::new("c")]);
    from.log.commit(&from.subscription, None, &[at(0, 3)]).unwrap();
    let subscriber = from.subscriber(&[("from", "beginning")]);
    let publisher = to.create(1).publisher(&[("max_message_bytes", "100")]);
    refused(subscriber.copy_to(&publisher, &options(&[])), Limit, "partition 0: offset 1: a message of 500 bytes");
    assert_eq!((from.cursors(), subscriber.positions()), (vec![0], vec![at(0, 0)]));
    drop((subscriber, publisher));

    from.run(&copy_line(&to, "")).ok();
    assert_eq!(to.read(&[("deduplicate", "true")]).len(), 3);
    from.run(&format!("copy SUBSCRIPTION absent --to {}", to.address)).ends(1, "topic absent does not exist");
}
