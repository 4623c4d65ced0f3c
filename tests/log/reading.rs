//! Subscribers that end at the head: cursors, batches and seeks, on each backend.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rangeio::ErrorKind::*;
use rangeio::log::{Message, Next, SeekTarget};

use crate::bench::*;

on_each_backend!(
    only_a_commit_moves_the_cursors,
    a_partial_commit_brings_the_rest_again,
    a_commit_needs_no_subscriber,
    reading_ends_at_the_head_that_it_began_with,
    an_empty_topic_ends_at_once,
    chosen_partitions_are_read_side_by_side,
    batches_and_the_limit_are_kept,
    seeks_go_back_and_forth,
    a_seek_finds_a_time,
    random_seeks_never_skip_or_repeat,
    a_cursor_out_of_range_is_an_error_until_a_seek,
    subscriptions_are_independent_and_start_with_a_commit,
);

fn only_a_commit_moves_the_cursors(bench: &Bench) {
    bench.create(2).publish(numbered(0..10));
    assert_eq!(bench.read(&[]).len(), 10);
    assert_eq!(bench.cursors(), [0, 0]);

    let subscriber = bench.subscriber(&[]);
    assert_eq!(subscriber.status().unwrap().iter().map(|status| status.backlog).collect::<Vec<_>>(), [5, 5]);
    assert_eq!(sorted(numbers(&rest_of(&subscriber))), Vec::from_iter(0..10));
    assert_eq!(subscriber.positions(), [at(0, 5), at(1, 5)]);
    assert!(subscriber.status().unwrap().iter().all(|status| status.backlog == 0));
    assert!(bench.log.status(&bench.subscription, None).unwrap().iter().all(|status| status.backlog == 5));
    subscriber.commit().unwrap();
    drop(subscriber);

    bench.create(2).publish(numbered(10..12));
    assert_eq!(sorted(numbers(&bench.read(&[]))), [10, 11]);
}

fn a_partial_commit_brings_the_rest_again(bench: &Bench) {
    bench.create(1).publish(numbered(0..10));
    let subscriber = bench.subscriber(&[("limit", "8")]);
    let read = rest_of(&subscriber);
    refused(subscriber.commit_cursors(&[at(0, 9)]), InvalidArgument, "reading has come only to 8");
    refused(subscriber.commit_cursors(&[at(0, 8), at(1, 0)]), InvalidArgument, "does not read partition 1");
    subscriber.commit_cursors(&[]).unwrap();
    assert_eq!(bench.cursors(), [0]);
    subscriber.commit_cursors(&read[..6].iter().map(|received| received.next_cursor()).collect::<Vec<_>>()).unwrap();
    drop(subscriber);
    assert_eq!(numbers(&bench.read(&[])), [6, 7, 8, 9]);
}

fn a_commit_needs_no_subscriber(bench: &Bench) {
    bench.create(2).publish(numbered(0..10));
    let commit = |cursors: &[_]| bench.log.commit(&bench.subscription, None, cursors);
    commit(&[at(0, 5), at(1, 3)]).unwrap();
    commit(&[at(1, 2)]).unwrap();
    refused(commit(&[at(0, 1), at(1, 6)]), OutOfRange, "partition 1: offset 6 is past the head, which is 5");
    refused(commit(&[at(2, 0)]), NotFound, "no partition 2");
    assert_eq!(bench.cursors(), [5, 2]);
    assert_eq!(bench.read(&[]).len(), 3);
}

fn reading_ends_at_the_head_that_it_began_with(bench: &Bench) {
    bench.create(2).publish(numbered(0..6));
    let subscriber = bench.subscriber(&[]);
    bench.publish(numbered(6..5_000));
    assert_eq!(sorted(numbers(&rest_of(&subscriber))), Vec::from_iter(0..6));
    assert_eq!(subscriber.next(Duration::ZERO).unwrap(), Next::End);
    subscriber.commit().unwrap();
    assert_eq!(bench.cursors(), [3, 3]);
}

fn an_empty_topic_ends_at_once(bench: &Bench) {
    assert_eq!(bench.create(3).subscriber(&[]).next(Duration::ZERO).unwrap(), Next::End);
}

fn chosen_partitions_are_read_side_by_side(bench: &Bench) {
    bench.create(4).publish(numbered(0..40));
    let (some, other) = (bench.subscriber(&[("partitions", "0, 2-3")]), bench.subscriber(&[("partitions", "1")]));
    assert_eq!(rest_of(&some).iter().filter(|received| received.partition != 1).count(), 30);
    assert_eq!(rest_of(&other).iter().map(|received| received.partition).collect::<Vec<_>>(), [1; 10]);
    other.commit().unwrap();
    assert_eq!(bench.cursors(), [0, 10, 0, 0]);
    refused(other.seek(Some(0), SeekTarget::End), InvalidArgument, "does not read partition 0");
    refused(bench.log.subscriber(&bench.subscription, &options(&[("partitions", "4")])), NotFound, "no partition 4");
}

fn batches_and_the_limit_are_kept(bench: &Bench) {
    bench.create(1).publish((0..100).map(|_| Message::new([0; 1_000])));
    let cases: [(Pairs, _, _); 4] = [
        (&[("batch_messages", "7")], 7, 100),
        (&[("batch_bytes", "3000")], 3, 100),
        (&[("batch_bytes", "1"), ("buffer_bytes", "1")], 1, 100),
        (&[("limit", "42")], 42, 42),
    ];
    for (pairs, largest, total) in cases {
        let (subscriber, mut sizes) = (bench.subscriber(pairs), Vec::new());
        while let Next::Messages(batch) = subscriber.next(PATIENCE).unwrap() {
            sizes.push(batch.len());
        }
        assert!(sizes.iter().all(|size| (1..=largest).contains(size)), "{pairs:?}: {sizes:?}");
        assert_eq!((sizes.iter().sum::<usize>(), subscriber.positions()), (total, vec![at(0, total as u64)]));
    }
}

fn seeks_go_back_and_forth(bench: &Bench) {
    bench.create(2).publish(numbered(0..20));
    let subscriber = bench.subscriber(&[]);
    subscriber.seek(None, SeekTarget::End).unwrap();
    assert_eq!(rest_of(&subscriber), []);
    subscriber.seek(Some(1), SeekTarget::Offset(7)).unwrap();
    assert_eq!(
        rest_of(&subscriber).iter().map(|read| (read.partition, read.offset)).collect::<Vec<_>>(),
        [(1, 7), (1, 8), (1, 9)]
    );
    refused(subscriber.seek(None, SeekTarget::Offset(11)), OutOfRange, "past the head");
    assert_eq!(subscriber.positions(), [at(0, 10), at(1, 10)]);
    subscriber.seek(None, SeekTarget::Beginning).unwrap();
    assert_eq!((rest_of(&subscriber).len(), bench.cursors()), (20, vec![0, 0]));
    subscriber.commit().unwrap();
    drop(subscriber);
    assert_eq!(
        ["beginning", "8", "end"].map(|from| bench.read(&[("from", from), ("partitions", "0-1")]).len()),
        [20, 4, 0]
    );
    refused(
        bench.log.subscriber(&bench.subscription, &options(&[("from", "8")])),
        InvalidArgument,
        "also give the option partitions",
    );
}

fn a_seek_finds_a_time(bench: &Bench) {
    bench.create(2).publish(numbered(0..4));
    std::thread::sleep(Duration::from_millis(3));
    let between = SystemTime::now();
    std::thread::sleep(Duration::from_millis(3));
    bench.publish(numbered(4..7).map(|message| message.with_key(key_for(1))));
    let subscriber = bench.subscriber(&[]);
    let after = |time| {
        subscriber.seek(None, SeekTarget::Time(time)).unwrap();
        rest_of(&subscriber)
    };
    let later = after(between);
    assert_eq!(numbers(&later), [4, 5, 6]);
    assert_eq!(after(later[0].publish_time), later);
    assert_eq!(after(later[2].publish_time + Duration::from_nanos(1)), []);
    assert_eq!(after(UNIX_EPOCH - Duration::from_secs(1)).len(), 7);
    drop(subscriber);
    assert_eq!(
        ["1950-01-01T00:00:00Z", "9000-01-01 00:00:00+02:00"].map(|from| bench.read(&[("from", from)]).len()),
        [7, 0]
    );
}

fn random_seeks_never_skip_or_repeat(bench: &Bench) {
    bench.create(2).publish(numbered(0..6_000));
    let subscriber = bench.subscriber(&[("batch_messages", "50"), ("follow", "true")]);
    let (mut random, mut expected) = (fastrand::Rng::with_seed(3), [0, 0]);
    for _ in 0..25 {
        let (partition, offset) = (random.u32(0..2), random.u64(0..2_500));
        subscriber.seek(Some(partition), SeekTarget::Offset(offset)).unwrap();
        expected[partition as usize] = offset;
        for received in at_least(random.usize(0..200), &subscriber) {
            assert_eq!(received.offset, expected[received.partition as usize]);
            expected[received.partition as usize] += 1;
        }
    }
}

fn a_cursor_out_of_range_is_an_error_until_a_seek(bench: &Bench) {
    bench.create(1).publish(numbered(0..10));
    let opened_before = bench.subscriber(&[]);
    bench.trim(at(0, 4));
    refused(opened_before.next(PATIENCE), OutOfRange, "partition 0");
    drop(opened_before);

    let subscriber = bench.subscriber(&[]);
    (0..2).for_each(|_| drop(refused(subscriber.next(PATIENCE), OutOfRange, "offsets 0 to 3 have been deleted")));
    let status = bench.log.status(&bench.subscription, None).unwrap()[0];
    assert_eq!((status.start, status.cursor, status.head), (4, 0, 10));
    subscriber.seek(None, SeekTarget::Beginning).unwrap();
    assert_eq!(numbers(&rest_of(&subscriber)), [4, 5, 6, 7, 8, 9]);

    refused(bench.log.trim(&bench.topic, &[at(0, 11)]), OutOfRange, "past the head");
    bench.trim(at(0, 2));
    assert_eq!(bench.log.status(&bench.subscription, None).unwrap()[0].start, 4);
}

fn subscriptions_are_independent_and_start_with_a_commit(bench: &Bench) {
    bench.create(1).publish(numbered(0..3));
    let other = format!("{}-other", bench.subscription);
    if bench.is_lite() {
        // Lite cannot read for a subscription that does not exist.
        return drop(refused(
            bench.log.subscriber(&other, &options(&[("topic", &bench.topic)])),
            NotFound,
            "does not exist",
        ));
    }
    let subscriber = bench.log.subscriber(&other, &options(&[("topic", &bench.topic)])).unwrap();
    assert_eq!(rest_of(&subscriber).len(), 3);
    refused(bench.log.status(&other, None), NotFound, "does not exist");
    subscriber.commit().unwrap();
    assert_eq!(bench.log.status(&other, None).unwrap()[0].backlog, 0);
    assert_eq!(bench.read(&[]).len(), 3);
}
