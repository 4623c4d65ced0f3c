//! Deduplication, on each backend.

use std::collections::HashMap;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use rangeio::ErrorKind::*;
use rangeio::log::{ID_ATTRIBUTE, Message, SeekTarget};

use crate::bench::*;

on_each_backend!(
    copies_are_dropped_across_partitions_and_restarts,
    a_redelivery_passes_again,
    random_commits_restarts_and_seeks_lose_nothing,
    readers_of_different_partitions_share_their_ids,
    the_window_is_measured_in_publish_times_and_copies_do_not_extend_it,
    processing_time_goes_by_the_readers_clock,
    ids_expire_behind_the_lowest_committed_watermark,
    a_key_the_data_or_another_attribute_can_be_the_id,
    a_missing_id_stops_reading_behind_what_came_before,
    each_subscription_has_its_own_ids,
    a_reader_that_starts_in_another_folder_knows_the_ids,
    an_uncommitted_message_outlives_the_window,
    a_seek_back_behind_expired_ids_loses_nothing,
);

const DEDUPLICATE: (&str, &str) = ("deduplicate", "true");

fn read_and_commit(bench: &Bench, pairs: Pairs) -> Vec<String> {
    let subscriber = bench.subscriber(&[&[DEDUPLICATE], pairs].concat());
    let read = rest_of(&subscriber);
    subscriber.commit().unwrap();
    sorted(texts(&read).into_iter().map(str::to_owned).collect())
}

fn copies_are_dropped_across_partitions_and_restarts(bench: &Bench) {
    bench.create(2).publish(["a", "a", "b", "a", "b"].map(|id| with_id(id, id)));
    assert_eq!(read_and_commit(bench, &[]), ["a", "b"]);
    bench.publish(["b", "c", "a"].map(|id| with_id(id, id)));
    assert_eq!(read_and_commit(bench, &[]), ["c"]);
    assert_eq!(bench.cursors(), bench.heads());
}

fn a_redelivery_passes_again(bench: &Bench) {
    bench.create(1).publish([with_id("a", "a1"), with_id("b", "b1"), with_id("a", "a2"), with_id("c", "c1")]);
    assert_eq!(texts(&bench.read(&[DEDUPLICATE])), ["a1", "b1", "c1"]);
    let subscriber = bench.subscriber(&[DEDUPLICATE]);
    assert_eq!(texts(&rest_of(&subscriber)), ["a1", "b1", "c1"]);
    subscriber.commit().unwrap();
    subscriber.seek(None, SeekTarget::Beginning).unwrap();
    assert_eq!(texts(&rest_of(&subscriber)), ["a1", "b1", "c1"]);
    subscriber.commit_cursors(&[at(0, 1)]).unwrap();
    drop(subscriber);
    assert_eq!(texts(&bench.read(&[DEDUPLICATE])), ["b1", "c1"]);
}

/// A model consumer keeps a message only if its commit covers it. It must end with each id exactly once.
fn random_commits_restarts_and_seeks_lose_nothing(bench: &Bench) {
    let mut random = fastrand::Rng::with_seed(11);
    let mut ids: Vec<u64> = (0..400).cycle().take(1_200).collect();
    random.shuffle(&mut ids);
    bench.create(3).publish(ids.iter().map(|id| with_id(&id.to_string(), &id.to_string())));
    let mut kept = HashMap::new();
    for round in 0..12 {
        let limit = if round == 11 { 10_000 } else { random.usize(1..90) }.to_string();
        let subscriber = bench.subscriber(&[DEDUPLICATE, ("limit", &limit), ("batch_messages", "17")]);
        if random.u8(..4) == 0 {
            subscriber.seek(Some(random.u32(..3)), SeekTarget::Beginning).unwrap();
        }
        let read = rest_of(&subscriber);
        let mut cursors = subscriber.positions();
        cursors
            .iter_mut()
            .filter(|_| round < 11)
            .for_each(|cursor| cursor.offset = random.u64(cursor.offset / 2..=cursor.offset));
        subscriber.commit_cursors(&cursors).unwrap();
        let covered = read.iter().filter(|received| received.offset < cursors[received.partition as usize].offset);
        kept.extend(covered.map(|received| (received.next_cursor(), text(received).parse::<u64>().unwrap())));
    }
    assert_eq!(sorted(kept.into_values().collect()), Vec::from_iter(0..400));
}

fn readers_of_different_partitions_share_their_ids(bench: &Bench) {
    let copy =
        |partition| (0..3_000).map(move |id| with_id(&id.to_string(), &id.to_string()).with_key(key_for(partition)));
    bench.create(2).publish(copy(0).chain(copy(1)));
    assert_eq!(bench.heads(), [3_000, 3_000]);
    let read = std::thread::scope(|scope| {
        let reader = |partition| {
            scope.spawn(move || bench.read(&[DEDUPLICATE, ("partitions", partition), ("batch_messages", "40")]))
        };
        ["0", "1"].map(reader).map(|thread| thread.join().unwrap()).concat()
    });
    assert_eq!(sorted(numbers(&read)), Vec::from_iter(0..3_000));
}

fn the_window_is_measured_in_publish_times_and_copies_do_not_extend_it(bench: &Bench) {
    let publisher = bench.create(1).publisher(&[]);
    for data in ["first", "copy", "late"] {
        publisher.publish(&with_id("a", data)).unwrap();
        publisher.flush().unwrap();
        sleep(Duration::from_millis(20));
    }
    let times: Vec<_> = bench.read(&[]).iter().map(|received| received.publish_time).collect();
    let window = times[2].duration_since(times[0]).unwrap() - Duration::from_millis(5);
    assert_eq!(read_and_commit(bench, &[("window", &window.as_secs_f64().to_string())]), ["first", "late"]);
}

fn processing_time_goes_by_the_readers_clock(bench: &Bench) {
    bench.create(1).publish([with_id("a", "first"), with_id("a", "copy"), with_id("b", "other"), with_id("a", "late")]);
    let processing = ("time_domain", "processing");
    assert_eq!(read_and_commit(bench, &[processing, ("limit", "2")]), ["first", "other"]);
    sleep(Duration::from_millis(20));
    assert_eq!(read_and_commit(bench, &[processing, ("window", "0.01")]), ["late"]);
}

/// `max_ids` makes the number of remembered ids visible.
fn ids_expire_behind_the_lowest_committed_watermark(bench: &Bench) {
    let ten = |round: u32| (0..10).map(move |id| with_id(&format!("{round}-{id}"), "").with_key(key_for(0)));
    let pairs = [DEDUPLICATE, ("window", "0.01"), ("watermark_lag", "0"), ("max_ids", "15"), ("follow", "true")];
    let subscriber = bench.create(2).subscriber(&pairs);
    let pass_the_window = || {
        let then = SystemTime::now() + Duration::from_millis(20);
        eventually("the watermark", || subscriber.watermark() > Some(then));
    };
    bench.publish(ten(0));
    at_least(10, &subscriber);
    pass_the_window();
    subscriber.commit_cursors(&[at(0, 10)]).unwrap();

    bench.publish(ten(1));
    let (early, ending) = until_stopped(&subscriber);
    refused(ending, Limit, "more than 15 ids to remember");
    assert_eq!(early.len(), 5);
    subscriber.commit_cursors(&[at(1, 0)]).unwrap();
    assert_eq!(early.len() + at_least(10 - early.len(), &subscriber).len(), 10);

    for round in 2..5 {
        pass_the_window();
        subscriber.commit().unwrap();
        bench.publish(ten(round));
        assert_eq!(at_least(10, &subscriber).len(), 10);
    }
}

fn a_key_the_data_or_another_attribute_can_be_the_id(bench: &Bench) {
    let message = |key: &str, data: &str, order: &str| Message::new(data).with_key(key).with_attribute("order", order);
    bench.create(1).publish([
        message("k", "x", "1"),
        message("k", "y", "2"),
        message("l", "x", "2"),
        message("l", "z", "3"),
    ]);
    let offsets = |pair| bench.read(&[DEDUPLICATE, pair]).iter().map(|received| received.offset).collect::<Vec<_>>();
    assert_eq!(offsets(("id_source", "key")), [0, 2]);
    assert_eq!(offsets(("id_source", "data")), [0, 1, 3]);
    assert_eq!(offsets(("id_attribute", "order")), [0, 1, 3]);
}

fn a_missing_id_stops_reading_behind_what_came_before(bench: &Bench) {
    let two_ids = with_id("b", "two").with_attribute(ID_ATTRIBUTE, "c");
    bench.create(1).publish([
        with_id("a", "a"),
        Message::new("none"),
        two_ids,
        with_id("a", "copy"),
        with_id("d", "d"),
    ]);
    let subscriber = bench.subscriber(&[DEDUPLICATE]);
    let (before, ending) = until_stopped(&subscriber);
    assert_eq!(texts(&before), ["a"]);
    refused(ending, SchemaMismatch, "offset 1 has no id: it lacks the attribute x-goog-pubsublite-dataflow-uuid");
    refused(subscriber.next(PATIENCE), SchemaMismatch, "on_missing_id=pass");
    subscriber.commit().unwrap();
    subscriber.seek(None, SeekTarget::Offset(2)).unwrap();
    refused(subscriber.next(PATIENCE), SchemaMismatch, "has 2 values, not 1");
    drop(subscriber);
    assert_eq!(texts(&bench.read(&[DEDUPLICATE, ("on_missing_id", "pass")])), ["none", "two", "d"]);
}

fn each_subscription_has_its_own_ids(bench: &Bench) {
    bench.create(1).publish([with_id("a", "first"), with_id("a", "second")]);
    assert_eq!(read_and_commit(bench, &[]), ["first"]);
    let other = format!("{}-other", bench.subscription);
    bench.log.create_subscription(&other, &bench.topic).unwrap();
    let other = bench.log.subscriber(&other, &options(&[DEDUPLICATE, ("from", "1")])).unwrap();
    assert_eq!(texts(&rest_of(&other)), ["second"]);
}

const BRIEFLY: Pairs = &[DEDUPLICATE, ("time_domain", "processing"), ("window", "0.01")];
const FOR_A_DAY: Pairs = &[DEDUPLICATE, ("time_domain", "processing")];

fn an_uncommitted_message_outlives_the_window(bench: &Bench) {
    bench.create(2).publish([with_id("a", "first").with_key(key_for(0))]);
    assert_eq!(texts(&bench.read(BRIEFLY)), ["first"]);
    sleep(Duration::from_millis(20));
    bench.publish([with_id("a", "second").with_key(key_for(1))]);
    assert_eq!(read_and_commit(bench, &[BRIEFLY, &[("partitions", "1")]].concat()), ["second"]);
    assert_eq!(texts(&bench.read(FOR_A_DAY)), ["first"]);
}

fn a_seek_back_behind_expired_ids_loses_nothing(bench: &Bench) {
    bench.create(1).publish([with_id("a", "first")]);
    assert_eq!(read_and_commit(bench, BRIEFLY), ["first"]);
    sleep(Duration::from_millis(20));
    bench.publish([with_id("a", "second")]);
    assert_eq!(texts(&bench.read(BRIEFLY)), ["second"]);
    assert_eq!(texts(&bench.read(&[FOR_A_DAY, &[("from", "beginning")]].concat())), ["first", "second"]);
}

fn a_reader_that_starts_in_another_folder_knows_the_ids(bench: &Bench) {
    bench.create(1);
    for (folder, passed) in [("one", 1), ("other", 0)] {
        bench.publish([with_id("a", folder)]);
        std::fs::create_dir(bench.path(folder)).unwrap();
        let mut command = bench.command("read SUBSCRIPTION --deduplicate --commit");
        assert_eq!(Run::of(command.current_dir(bench.path(folder)), b"").ok().len(), passed);
        assert_eq!(std::fs::read_dir(bench.path(folder)).unwrap().count(), 0);
    }
}

#[cfg(feature = "pubsublite")]
mod first_release_on {
    pub mod lite {
        use crate::bench::*;

        #[test]
        fn ids_in_the_working_directory_move_to_the_users_file() {
            let bench = crate::lite::server::shared().bench();
            bench.create(1).publish([with_id("a", "first")]);
            bench.run("read SUBSCRIPTION --deduplicate --commit --state rangeio-state.db").ok();
            bench.publish([with_id("a", "copy"), with_id("b", "new")]);
            let mut look_from_elsewhere = bench.command("read SUBSCRIPTION --deduplicate");
            Run::of(look_from_elsewhere.current_dir(bench.path("rangeio")), b"").ok();
            assert_eq!(bench.run("read SUBSCRIPTION --deduplicate --commit").ok().len(), 1);
            std::fs::remove_file(bench.path("rangeio-state.db")).unwrap();
            bench.publish([with_id("a", "copy"), with_id("b", "copy")]);
            assert_eq!(bench.run("read SUBSCRIPTION --deduplicate").ok().len(), 0);
        }
    }
}

fn with_a_late_message_in_a_quiet_partition() -> Bench {
    let bench = Bench::embedded();
    bench.create(2);
    for round in 0..12 {
        bench.publish((0..50).map(|id| with_id(&format!("{round}-{id}"), "").with_key(key_for(0))));
        sleep(Duration::from_millis(15));
    }
    bench.publish([with_id("late", "").with_key(key_for(1))]);
    bench
}

#[test]
fn ids_expire_behind_a_late_message_of_a_quiet_partition() {
    // The smaller limit ends each run before the quiet partition has had its turn.
    for (limit, runs) in [("100", 7), ("40", 16)] {
        let bench = with_a_late_message_in_a_quiet_partition();
        let read = |_| {
            let line = "read SUBSCRIPTION --commit --deduplicate --window 10ms --watermark-lag 0 --max-ids 250 --limit";
            bench.run(&format!("{line} {limit}")).ok().len()
        };
        assert_eq!((0..runs).map(read).sum::<usize>(), 601);
    }
}

#[test]
fn an_export_commits_to_make_room_for_ids() {
    let bench = with_a_late_message_in_a_quiet_partition();
    let subscriber = bench.subscriber(&[DEDUPLICATE, ("window", "0.01"), ("max_ids", "250")]);
    assert_eq!(subscriber.export(bench.path("out"), &options(&[])).unwrap().messages, 601);
    drop(subscriber);
    bench.publish([with_id("late", "").with_key(key_for(1))]);
    assert_eq!(read_and_commit(&bench, &[]).len(), 0);
}

#[test]
fn a_copy_commits_to_make_room_for_ids() {
    let (bench, other) = (with_a_late_message_in_a_quiet_partition(), Bench::embedded());
    let subscriber = bench.subscriber(&[DEDUPLICATE, ("window", "0.01"), ("max_ids", "250")]);
    assert_eq!(subscriber.copy_to(&other.create(1).publisher(&[]), &options(&[])).unwrap().written, 601);
}

#[test]
fn the_advice_at_max_ids_is_what_would_help() {
    let bench = Bench::embedded();
    bench.create(1);
    for id in ["a", "b", "c"] {
        bench.publish([with_id(id, id).with_key(key_for(0))]);
        sleep(Duration::from_millis(5));
    }
    let advice = |pairs: Pairs| {
        let subscriber = bench.subscriber(&[&[DEDUPLICATE, ("max_ids", "2"), ("watermark_lag", "0")], pairs].concat());
        let advice = until_stopped(&subscriber).1.err().map(|error| error.to_string());
        subscriber.commit().unwrap();
        advice.unwrap_or_default()
    };
    assert!(advice(&[]).ends_with("raise max_ids, or commit, since ids expire only behind the cursors"));
    let stuck = advice(&[]);
    assert!(stuck.contains("shorten the window") && !stuck.contains("or commit,"), "{stuck}");
    assert_eq!((advice(&[("window", "0.001")]), bench.cursors()), (String::new(), vec![3]));
}
