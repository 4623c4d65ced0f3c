//! Messages, cursors and whole topics that go away between two reads.

use std::fs;

use rangeio::ErrorKind::*;
use rangeio::log::SeekTarget;

use crate::bench::*;
use crate::exporting::exported_numbers;

on_each_backend!(
    a_copy_passes_if_its_original_went_uncommitted,
    an_export_fails_where_its_cursor_was_moved_past_messages,
    an_export_knows_of_commits_without_a_file,
    an_export_misses_what_was_committed_in_a_new_partition,
    deleted_messages_are_no_backlog,
);

const DEDUPLICATE: (&str, &str) = ("deduplicate", "true");

fn export(bench: &Bench, pairs: Pairs) -> rangeio::Result<u64> {
    Ok(bench.subscriber(pairs).export(bench.path("out"), &options(&[]))?.messages)
}

fn a_copy_passes_if_its_original_went_uncommitted(bench: &Bench) {
    bench.create(1).publish([with_id("a", "first"), with_id("a", "copy"), with_id("a", "third")]);
    assert_eq!(texts(&bench.read(&[DEDUPLICATE])), ["first"]);
    bench.trim(at(0, 1));
    assert_eq!(texts(&bench.read(&[DEDUPLICATE, ("from", "beginning")])), ["copy"]);
}

fn an_export_fails_where_its_cursor_was_moved_past_messages(bench: &Bench) {
    bench.create(1).publish(numbered(0..2));
    export(bench, &[]).unwrap();
    bench.publish(numbered(2..6));
    bench.log.commit(&bench.subscription, None, &[at(0, 4)]).unwrap();
    refused(export(bench, &[]), OutOfRange, "offsets 2 to 3 are in no file");
    export(bench, &[("from", "beginning")]).unwrap();
    assert_eq!(exported_numbers(&bench.path("out")), Vec::from_iter(0..6));

    bench.publish(numbered(6..9));
    assert_eq!(export(bench, &[("from", "end")]).unwrap(), 0);
    bench.publish(numbered(9..10));
    assert_eq!(export(bench, &[]).unwrap(), 1);
}

fn an_export_knows_of_commits_without_a_file(bench: &Bench) {
    bench.create(1);
    for (id, added) in [("1", 1), ("1", 0), ("2", 1)] {
        bench.publish([with_id(id, id)]);
        assert_eq!(export(bench, &[DEDUPLICATE]).unwrap(), added);
        bench.trim(at(0, bench.heads()[0]));
    }
}

fn an_export_misses_what_was_committed_in_a_new_partition(bench: &Bench) {
    bench.create(1).publish(numbered(0..1));
    export(bench, &[]).unwrap();
    bench.log.grow_topic(&bench.topic, 2).unwrap();
    bench.publish(numbered(1..3).map(|message| message.with_key(key_for(1))));
    bench.log.commit(&bench.subscription, None, &[at(1, 2)]).unwrap();
    refused(export(bench, &[]), OutOfRange, "partition 1: offsets 0 to 1 are in no file");
}

#[test]
fn a_folder_of_version_1_gets_what_its_subscription_has_passed() {
    let bench = Bench::embedded();
    bench.create(1).publish(numbered(0..2));
    export(&bench, &[]).unwrap();
    let path = bench.path("out/_rangeio-export.json");
    let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    manifest["version"] = 1.into();
    manifest.as_object_mut().unwrap().remove("witnesses");
    fs::write(path, manifest.to_string()).unwrap();
    bench.publish(numbered(2..5));
    bench.log.commit(&bench.subscription, None, &[at(0, 4)]).unwrap();
    export(&bench, &[]).unwrap();
    assert_eq!(exported_numbers(&bench.path("out")), Vec::from_iter(0..5));
}

fn deleted_messages_are_no_backlog(bench: &Bench) {
    bench.create(1).publish(numbered(0..10));
    bench.trim(at(0, 7));
    let status = bench.log.status(&bench.subscription, None).unwrap()[0];
    assert_eq!((status.cursor, status.start, status.backlog), (0, 7, 3));
}

/// Runs `work`, and then puts the log's file back as it was before.
fn undone(bench: &Bench, work: impl FnOnce()) {
    fs::copy(&bench.address, bench.path("backup")).unwrap();
    work();
    fs::rename(bench.path("backup"), &bench.address).unwrap();
}

#[test]
fn a_restored_log_does_not_pass_for_the_one_that_was_read() {
    for written_since in [0, 3, 10] {
        let bench = Bench::embedded();
        bench.create(1).publish(numbered(0..2));
        let history = |pairs: Pairs| {
            let subscriber = bench.log.subscriber(&bench.subscription, &options(pairs))?;
            rest_of(&subscriber);
            rangeio::Result::Ok(subscriber.history())
        };
        let (before, mut after) = (history(&[]).unwrap(), String::new());
        undone(&bench, || {
            bench.publish(numbered(2..5));
            // It is carried through a subscriber that reads nothing.
            after = history(&[("history", &history(&[]).unwrap()), ("from", "end")]).unwrap();
            export(&bench, &[]).unwrap();
        });
        bench.publish(numbered(100..100 + written_since));
        refused(export(&bench, &[]), Changed, "restored");
        refused(history(&[("history", &after)]), Changed, "restored");
        history(&[("history", &before)]).unwrap();
    }
}

#[test]
fn a_history_is_refused_by_another_topic() {
    let (bench, other) = (Bench::embedded(), Bench::embedded());
    let history = other.create(1).subscriber(&[]).history();
    let opened = bench.create(1).log.subscriber(&bench.subscription, &options(&[("history", &history)]));
    refused(opened, Changed, "created again");
}

#[test]
fn ids_that_are_kept_apart_from_a_restored_log_are_forgotten() {
    let mut bench = Bench::embedded();
    bench.log = open(&bench.address, &[("state", bench.path("ids.db").to_str().unwrap())]);
    undone(bench.create(1), || {
        bench.publish([with_id("a", "lost")]);
        assert_eq!(texts(&bench.read(&[DEDUPLICATE])), ["lost"]);
    });
    bench.publish([with_id("b", "other"), with_id("a", "sent again"), with_id("a", "copy")]);
    for _ in 0..2 {
        assert_eq!(texts(&bench.read(&[DEDUPLICATE])), ["other", "sent again"]);
    }
}

#[test]
fn an_export_goes_on_after_a_seek_past_deleted_messages() {
    let bench = Bench::embedded();
    bench.create(1).publish(numbered(0..1));
    export(&bench, &[]).unwrap();
    bench.publish(numbered(1..4));
    bench.trim(at(0, 3));
    let subscriber = bench.subscriber(&[]);
    refused(subscriber.export(bench.path("out"), &options(&[])), OutOfRange, "offsets 1 to 2 have been deleted");
    subscriber.seek(None, SeekTarget::Beginning).unwrap();
    subscriber.export(bench.path("out"), &options(&[])).unwrap();
    assert_eq!(exported_numbers(&bench.path("out")), [0, 3]);
}

/// What only another client, or the broker itself, can do.
#[cfg(feature = "kafka")]
mod on_kafka {
    use futures_executor::block_on;
    use rangeio::log::Message;
    use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
    use rdkafka::client::DefaultClientContext;
    use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
    use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
    use rdkafka::{ClientConfig, Offset, TopicPartitionList};

    use super::*;
    use crate::kafka::broker::shared;

    fn config(bench: &Bench) -> ClientConfig {
        ClientConfig::new().set("bootstrap.servers", bench.address.trim_start_matches("kafka://")).clone()
    }

    fn admin(bench: &Bench) -> AdminClient<DefaultClientContext> {
        config(bench).create().unwrap()
    }

    #[test]
    fn trim_refuses_a_cursor_past_the_head() {
        let bench = shared().bench();
        bench.create(1).publish(numbered(0..5));
        let mut cursors = TopicPartitionList::new();
        cursors.add_partition_offset(&bench.topic, 0, Offset::Offset(10)).unwrap();
        let other: BaseConsumer = config(&bench).set("group.id", &bench.subscription).create().unwrap();
        other.commit(&cursors, CommitMode::Sync).unwrap();
        bench.run("trim TOPIC --read-by SUBSCRIPTION").ends(1, "past the head");
        assert_eq!(bench.read(&[("from", "beginning")]).len(), 5);
    }

    #[test]
    fn messages_that_expire_with_their_cursor_are_missed() {
        let bench = shared().bench();
        let (named, numbered) = (("topic", &*bench.topic), |id: u32| with_id(&id.to_string(), &id.to_string()));
        bench.create(1).publish([numbered(0)]);
        export(&bench, &[DEDUPLICATE]).unwrap();
        bench.publish((1..4).map(numbered));
        bench.trim(at(0, 3));
        let deleted = block_on(admin(&bench).delete_groups(&[&bench.subscription], &AdminOptions::new()));
        deleted.unwrap().remove(0).unwrap();

        refused(export(&bench, &[named]), OutOfRange, "offsets 1 to 2 are in no file, and they have been deleted");
        refused(bench.subscriber(&[named, DEDUPLICATE]).next(PATIENCE), OutOfRange, "offsets 1 to 2 have been deleted");
        export(&bench, &[named, ("from", "beginning")]).unwrap();
        assert_eq!(exported_numbers(&bench.path("out")), [0, 3]);
    }

    #[test]
    fn ids_expire_though_partitions_are_fetched_one_after_another() {
        let bench = shared().bench();
        let (producer, began): (BaseProducer, i64) = (config(bench.create(4)).create().unwrap(), 1_700_000_000_000);
        for number in 0..=1_500 {
            let (partition, key) = (if number == 1_500 { 3 } else { number % 3 }, number.to_string());
            let record = BaseRecord::<_, ()>::to(&bench.topic).key(&key).partition(partition as i32);
            producer.send(record.timestamp(began + number * 1_000)).unwrap();
        }
        producer.flush(PATIENCE).unwrap();
        let read = bench.run("read SUBSCRIPTION --commit --deduplicate --id-source key --window 10s --max-ids 400");
        assert_eq!(read.ok().len(), 1_501);
    }

    #[test]
    fn the_only_copy_that_compaction_leaves_passes() {
        let bench = shared().bench();
        let compacted = NewTopic::new(&bench.topic, 1, TopicReplication::Fixed(1))
            .set("cleanup.policy", "compact")
            .set("segment.ms", "100")
            .set("min.cleanable.dirty.ratio", "0.01");
        block_on(admin(&bench).create_topics([&compacted], &AdminOptions::new())).unwrap().remove(0).unwrap();
        eventually("the topic", || bench.log.create_subscription(&bench.subscription, &bench.topic).is_ok());
        let balance = || with_id("1", "balance").with_key("account");
        bench.publish([balance()]);
        assert_eq!(texts(&bench.read(&[DEDUPLICATE])), ["balance"]);
        bench.publish([with_id("2", "between").with_key("other"), balance()]);
        eventually("compaction", || {
            std::thread::sleep(std::time::Duration::from_millis(200));
            bench.publish([Message::new("filler").with_key("filler")]);
            bench.read(&[("limit", "1")])[0].offset > 0
        });
        // The run that finds the original gone ends before the copy.
        for expected in ["between", "balance"] {
            let subscriber = bench.subscriber(&[DEDUPLICATE, ("limit", "1")]);
            assert_eq!(texts(&rest_of(&subscriber)), [expected]);
            subscriber.commit().unwrap();
        }
    }
}
