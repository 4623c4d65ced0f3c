//! The log into Avro files.

use std::fs;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use rangeio::ErrorKind::*;
use rangeio::log::{Exported, Message};
use rangeio::{JsonStyle, Source};
use serde_json::{Value, json};

use crate::bench::*;
use crate::support::json_records;

on_each_backend!(
    files_hold_each_message_once_and_sort_in_order,
    a_file_that_counted_is_completed_and_a_draft_is_discarded,
    a_following_export_closes_files_in_time_and_on_a_drain,
);

const SMALL_FILES: Pairs = &[("file_bytes", "2560")];

pub fn records(folder: &Path) -> Vec<Value> {
    json_records(&Source::new(folder, &rangeio::Options::new()).unwrap(), JsonStyle::TextBytes).unwrap()
}

/// The one number in each record's data.
pub fn exported_numbers(folder: &Path) -> Vec<u64> {
    let digits = |record: &Value| record["data"].as_str().unwrap().trim_matches(|c: char| !c.is_ascii_digit()).parse();
    records(folder).iter().map(|record| digits(record).unwrap()).collect()
}

fn export(bench: &Bench, pairs: Pairs) -> rangeio::Result<Exported> {
    bench.subscriber(&[("batch_messages", "1")]).export(bench.path("out/deep"), &options(pairs))
}

fn names(bench: &Bench) -> Vec<String> {
    let entries = fs::read_dir(bench.path("out/deep")).unwrap();
    sorted(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect())
}

fn files_hold_each_message_once_and_sort_in_order(bench: &Bench) {
    bench.create(1).publish(numbered(0..115));
    let exported = export(bench, SMALL_FILES).unwrap();
    assert_eq!((exported.files, exported.messages, bench.cursors()), (12, 115, vec![115]));
    assert_eq!(export(bench, SMALL_FILES).unwrap(), Exported::default());
    bench.publish(numbered(115..120));
    export(bench, &[]).unwrap();
    assert_eq!(exported_numbers(&bench.path("out/deep")), Vec::from_iter(0..120));
    assert_eq!((names(bench).len(), names(bench).last().unwrap().as_str()), (14, "part-0000000013.avro"));
}

fn a_file_that_counted_is_completed_and_a_draft_is_discarded(bench: &Bench) {
    let folder = bench.create(2).path("out/deep");
    bench.publish(numbered(0..20));
    export(bench, SMALL_FILES).unwrap();
    // As if the last file had got neither its name nor its commit, and another draft had been left.
    fs::rename(folder.join("part-0000000002.avro"), folder.join(".part-0000000002.draft")).unwrap();
    fs::write(folder.join(".part-0000000003.draft"), "Obj").unwrap();
    bench.log.commit(&bench.subscription, None, &[at(0, 0), at(1, 3)]).unwrap();

    assert_eq!(export(bench, SMALL_FILES).unwrap(), Exported::default());
    assert_eq!(names(bench), ["_rangeio-export.json", "part-0000000001.avro", "part-0000000002.avro"]);
    assert_eq!((sorted(exported_numbers(&folder)), bench.cursors()), (Vec::from_iter(0..20), vec![10, 10]));
}

fn a_following_export_closes_files_in_time_and_on_a_drain(bench: &Bench) {
    let folder = bench.create(1).path("out");
    for (delay, total) in [("0.05", 3), ("900", 6)] {
        let subscriber = bench.subscriber(&[("follow", "true")]);
        std::thread::scope(|scope| {
            let exporting = scope.spawn(|| subscriber.export(&folder, &options(&[("file_delay", delay)])).unwrap());
            bench.publish(numbered(total - 3..total));
            eventually("reading", || subscriber.positions() == [at(0, total)]);
            eventually("a commit", || bench.cursors() == [3]);
            subscriber.drain();
            assert_eq!(exporting.join().unwrap().messages, 3);
        });
        assert_eq!((exported_numbers(&folder), bench.cursors()), (Vec::from_iter(0..total), vec![total]));
    }
}

#[test]
fn a_record_has_the_fields_that_read_prints_in_every_codec() {
    for codec in ["null", "deflate", "snappy", "zstandard"] {
        let bench = Bench::embedded();
        let full = Message::new("d").with_key("k").with_attribute("a", "2").with_attribute("a", "1");
        bench.create(1).publish([full.with_event_time(UNIX_EPOCH - Duration::from_micros(1)), null_message()]);
        let mut printed = bench.run("read SUBSCRIPTION --no-commit").ok();
        assert_eq!(
            bench.run(&format!("export SUBSCRIPTION out --codec {codec}")).ok(),
            [json!({"files":1,"messages":2})]
        );
        let file = bench.path("out/part-0000000001.avro");
        assert_eq!(Source::new(&file, &rangeio::Options::new()).unwrap().header().unwrap().codec(), codec);
        let mut stored = records(&file);
        for record in printed.iter_mut().chain(&mut stored) {
            let time: jiff::Timestamp = record["publish_time"].as_str().unwrap().parse().unwrap();
            record["publish_time"] = time.as_microsecond().into();
        }
        assert_eq!(stored, printed);
    }
}

#[test]
fn an_export_stores_what_came_before_a_fault() {
    let bench = Bench::embedded();
    bench.create(1).publish((0..15).map(|id| with_id(&id.to_string(), &id.to_string())).chain(numbered(15..16)));
    let subscriber = bench.subscriber(&[("deduplicate", "true"), ("batch_messages", "1")]);
    refused(subscriber.export(bench.path("out/deep"), &options(SMALL_FILES)), SchemaMismatch, "has no id");
    assert_eq!((bench.cursors(), names(&bench).len()), (vec![15], 3));
    drop(subscriber);
    export(&bench, &[]).unwrap();
    assert_eq!(exported_numbers(&bench.path("out/deep")), Vec::from_iter(0..16));
}

#[test]
fn a_cancelled_export_gives_back_what_it_had_not_stored() {
    let bench = Bench::embedded();
    bench.create(1).publish(numbered(0..15));
    let subscriber = bench.subscriber(&[("follow", "true"), ("batch_messages", "1")]);
    std::thread::scope(|scope| {
        let exporting = scope.spawn(|| subscriber.export(bench.path("out/deep"), &options(SMALL_FILES)));
        eventually("reading", || subscriber.positions() == [at(0, 15)]);
        subscriber.cancel();
        refused(exporting.join().unwrap(), Cancelled, "cancelled");
    });
    subscriber.commit().unwrap();
    assert_eq!((bench.cursors(), names(&bench).len()), (vec![10], 2));
}

#[test]
fn files_may_be_taken_away_without_coming_back() {
    let bench = Bench::embedded();
    bench.create(1).publish(numbered(0..2));
    export(&bench, &[]).unwrap();
    fs::remove_file(bench.path("out/deep/part-0000000001.avro")).unwrap();
    bench.publish(numbered(2..3));
    export(&bench, &[]).unwrap();
    assert_eq!(names(&bench), ["_rangeio-export.json", "part-0000000002.avro"]);
    assert_eq!(exported_numbers(&bench.path("out/deep")), [2]);
}

#[test]
fn a_folder_that_is_someone_elses_is_refused() {
    let (bench, other_log) = (Bench::embedded(), Bench::embedded());
    let (folder, manifest) = (bench.path("out/deep"), bench.path("out/deep/_rangeio-export.json"));
    bench.create(1).publish(numbered(0..2));
    export(&bench, &[]).unwrap();
    let as_subscription = |bench: &Bench, name: &str| {
        bench.log.subscriber(name, &options(&[("topic", &bench.topic)])).unwrap().export(&folder, &options(&[]))
    };
    refused(as_subscription(&bench, "other"), InvalidArgument, "holds an export of subscription reader-");
    refused(as_subscription(other_log.create(1), &bench.subscription), InvalidArgument, "another topic or log");
    refused(bench.subscriber(&[]).export("s3://bucket/out", &options(&[])), Unsupported, "a local folder");

    let held = fs::File::open(&folder).unwrap();
    held.lock().unwrap();
    refused(export(&bench, &[]), Busy, "another export");
    held.unlock().unwrap();

    fs::write(&manifest, r#"{"version":3}"#).unwrap();
    refused(export(&bench, &[]), Unsupported, "format version 3");
    fs::write(&manifest, "{").unwrap();
    refused(export(&bench, &[]), Damaged, "_rangeio-export.json is damaged");
    fs::remove_file(&manifest).unwrap();
    refused(export(&bench, &[]), InvalidArgument, "has part-0000000001.avro but no _rangeio-export.json");
    assert_eq!(exported_numbers(&folder), [0, 1]);
}
