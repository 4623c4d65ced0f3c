//! Avro messages as rows, and as files in their own schemas. `tests/peers` has those of a schema registry.

use std::fs;
use std::ops::Range;
use std::time::Duration;

use rangeio::ErrorKind::*;
use rangeio::arrow_array::cast::AsArray;
use rangeio::arrow_array::types::Int64Type;
use rangeio::log::{Message, Next, Subscriber};
use rangeio::{JsonStyle, Source};
use serde_json::{Value, json};

use crate::bench::*;
use crate::crashes::kill_within;
use crate::support::{self, Container, json_records, long, sized};

on_each_backend!(
    a_commit_never_passes_a_bad_message,
    tombstones_at_the_start_do_not_fix_the_schema,
    a_killed_export_leaves_each_record_and_tombstone_once
);

const OLD: &str = r#"{"type":"record","name":"Order","doc":"First","fields":[{"name":"id","type":"long"}]}"#;
const NEW: &str =
    r#"{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"city","type":"string"}]}"#;

fn record(schema: &str, id: i64) -> Vec<u8> {
    [long(id), if schema == NEW { sized("Oslo") } else { Vec::new() }].concat()
}

fn payload(schema: &str, id: i64) -> Vec<u8> {
    let fingerprint = apache_avro::Schema::parse_str(schema).unwrap().fingerprint::<apache_avro::rabin::Rabin>();
    [&[0xc3, 0x01], &fingerprint.bytes[..], &record(schema, id)].concat()
}

/// The odd ones have the new schema.
fn order(id: i64) -> Message {
    Message::new(payload([OLD, NEW][id as usize % 2], id)).with_attribute(rangeio::log::ID_ATTRIBUTE, id.to_string())
}

fn save_schemas(bench: &Bench) -> String {
    fs::create_dir_all(bench.path("schemas")).unwrap();
    [("schemas/1.avsc", OLD), ("schemas/2.avsc", NEW)]
        .iter()
        .for_each(|(name, text)| fs::write(bench.path(name), text).unwrap());
    bench.path("schemas").to_str().unwrap().to_owned()
}

fn import(bench: &Bench, schema: &str, ids: Range<i64>) -> Run {
    let records = Vec::from_iter(ids.clone().flat_map(|id| record(schema, id)));
    fs::write(bench.path("a.avro"), Container::new(schema, "null").block(ids.count() as u64, records).bytes).unwrap();
    bench.run("import a.avro TOPIC")
}

fn ids_until_stopped(subscriber: &Subscriber) -> (Vec<i64>, rangeio::Result<()>) {
    let mut ids = Vec::new();
    loop {
        match subscriber.next_batch(PATIENCE) {
            Ok(Next::Messages(batch)) => ids.extend(batch["id"].as_primitive::<Int64Type>().values()),
            ending => return (ids, ending.map(drop)),
        }
    }
}

fn stored(bench: &Bench, name: &str) -> Vec<Value> {
    json_records(&Source::new(bench.path(name), &support::options(&[])).unwrap(), JsonStyle::TextBytes).unwrap()
}

fn a_commit_never_passes_a_bad_message(bench: &Bench) {
    bench.create(1).publish([order(0), order(1), order(0), with_id("x", "text"), order(2), order(1), order(3)]);
    let schemas = save_schemas(bench);
    let pairs = [("decode", "true"), ("writer_schemas", &*schemas), ("deduplicate", "true")];
    let subscriber = bench.subscriber(&pairs);
    assert_eq!(subscriber.arrow_schema(PATIENCE).unwrap().unwrap().fields().len(), 2);
    assert_eq!(subscriber.positions(), [at(0, 0)]);
    for expected in [vec![0, 1], vec![]] {
        let (ids, ending) = ids_until_stopped(&subscriber);
        assert_eq!((ids, refused(ending, Damaged, "partition 0: offset 3: ").offset()), (expected, Some(3)));
        subscriber.commit().unwrap();
        assert!((2..=3).contains(&bench.cursors()[0]));
    }
    drop(subscriber);

    let subscriber = bench.subscriber(&[&pairs[..], &[("on_damage", "skip")]].concat());
    assert_eq!(ids_until_stopped(&subscriber).0, [2, 3]);
    assert!(subscriber.take_damage().unwrap().range == (3..4) && subscriber.take_damage().is_none());
    subscriber.commit().unwrap();
    assert_eq!(bench.cursors(), [7]);
}

#[test]
fn imported_messages_need_no_schema_here_or_in_a_copy() {
    let bench = Bench::embedded();
    import(bench.create(1), OLD, 0..2).ok();
    let running = bench.subscriber(&[("decode", "true"), ("follow", "true")]);
    assert!(matches!(running.next_batch(PATIENCE), Ok(Next::Messages(_))));
    import(&bench, NEW, 2..3).ok();
    refused(running.next_batch(PATIENCE), SchemaMismatch, "offset 2: field city: ");
    drop(running);

    let copy = Bench::embedded();
    bench.run(&format!("copy SUBSCRIPTION {} --to {}", copy.create(1).topic, copy.address)).ok();
    for bench in [&bench, &copy] {
        let lines = bench.run("read --topic TOPIC --decode").ok();
        assert_eq!(
            Value::from_iter(lines.iter().map(|line| line["data"].clone())),
            json!([{"id": 0}, {"id": 1}, {"id": 2, "city": "Oslo"}])
        );
        assert_eq!(bench.run("read --topic TOPIC --decode --format csv").0.stdout, b"id,city\n0,\n1,\n2,Oslo\n");
    }
}

#[test]
fn a_schema_that_a_fingerprint_would_confuse_is_not_imported() {
    let bench = Bench::embedded();
    let [millis, micros] =
        ["millis", "micros"].map(|unit| format!(r#"{{"type":"long","logicalType":"timestamp-{unit}"}}"#));
    import(bench.create(1), &micros, 1..2).ok();
    import(&bench, &millis, 1..2).ends(1, "give the earlier schema as the reader schema");
    fs::write(bench.path("earlier.avsc"), micros).unwrap();
    bench.run("import a.avro TOPIC --schema earlier.avsc").ok();
    let times =
        Vec::from_iter(bench.run("read --topic TOPIC --decode").ok().iter().map(|line| line["data"].to_string()));
    assert!(times.len() == 2 && times[0].contains("00.000001") && times[1].contains("00.001"), "{times:?}");
}

#[test]
fn keys_and_values_stay_together_when_either_is_skipped() {
    let bench = Bench::embedded();
    let (key, bad) = (|id| payload(OLD, id), || Message::new("text"));
    let messages = [
        order(1).with_key(key(10)),
        order(2).with_key("text"),
        bad().with_key(key(30)),
        null_message().with_key(key(40)),
        order(5),
    ];
    bench.create(1).publish(messages);
    save_schemas(&bench);
    let read = "read SUBSCRIPTION --decode --decode-keys --writer-schemas schemas --commit";
    assert_eq!(bench.run(read).ends(1, "offset 1: its key: ").lines()[0]["key"], json!({"id": 10}));
    assert_eq!(bench.cursors(), [1]);
    let skipping = format!("{read} --from beginning --on-damage skip --message-columns offset,key");
    let table =
        bench.run(&format!("{skipping} --format csv --columns id")).ends(3, "offset 2: the message starts with");
    assert_eq!(String::from_utf8_lossy(&table.0.stdout), "id,_offset,_key.id,_key.city\n1,0,10,\n,3,40,\n5,4,,\n");

    fs::write(bench.path("rows.avro"), bench.run(&format!("{skipping} --format avro")).ends(3, "its key").0.stdout)
        .unwrap();
    let keys = Value::from_iter(stored(&bench, "rows.avro").iter().map(|row| json!([row["id"], row["_key"]["id"]])));
    assert_eq!((keys, bench.cursors()), (json!([[1, 10], [null, 40], [5, null]]), vec![5]));
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    let bench = Bench::embedded();
    bench.create(1).run("read SUBSCRIPTION --format table").ends(2, "add --decode");
    bench.run("read SUBSCRIPTION --columns id").ends(2, "does nothing without the option decode");
    bench.run("read SUBSCRIPTION --decode --message-columns key").ends(2, "formats with columns");
    import(&bench, OLD, 0..1).ok();
    bench.run("import a.avro TOPIC --format confluent").ends(1, "needs the option schema_registry");
    bench.run("import a.avro TOPIC --schema-registry http://127.0.0.1:1").ends(1, "without format=confluent");
    refused(bench.subscriber(&[]).next_batch(PATIENCE), InvalidArgument, "set the option decode");
}

#[test]
fn an_export_has_a_file_for_each_schema_and_sets_the_rest_aside() {
    let bench = Bench::embedded();
    bench.create(1).publish((0..100).map(order).chain([
        null_message().with_key("gone"),
        Message::new("text"),
        order(100),
    ]));
    save_schemas(&bench);
    let export = "export SUBSCRIPTION out --decode --writer-schemas schemas";
    bench.run(export).ends(1, "offset 101: ");
    assert_eq!((bench.cursors(), stored(&bench, "out").len()), (vec![101], 100));
    let header = Source::new(bench.path("out/part-0000000001.avro"), &support::options(&[])).unwrap().header().unwrap();
    assert_eq!((header.schema(), stored(&bench, "out/part-0000000002.avro").len()), (OLD, 50));
    assert_eq!(stored(&bench, "out/_tombstones")[0]["key"], "gone");

    let run = bench.run(&format!("{export} --on-damage skip --message-columns offset,key")).ends(3, "offset 101: ");
    assert_eq!(run.lines(), [json!({"files": 2, "messages": 2, "tombstones": 0, "damaged": 1})]);
    assert_eq!(stored(&bench, "out/_damaged")[0]["data"], "text");
    assert_eq!(stored(&bench, "out")[100], json!({"id": 100, "_offset": 102, "_key": ""}));
    bench.run("export SUBSCRIPTION out").ends(1, "messages that are decoded");
}

#[test]
fn an_export_of_very_many_schemas_keeps_few_files_open() {
    let bench = Bench::embedded();
    let schemas = Vec::from_iter((0..300).map(|number| OLD.replace("Order", &format!("Order{number}"))));
    bench.create(1).publish(schemas.iter().zip(0..).map(|(schema, id)| Message::new(payload(schema, id))));
    let mut pairs = Vec::from_iter(schemas.iter().map(|schema| ("writer_schema", &**schema)));
    pairs.push(("decode", "true"));
    assert_eq!(bench.subscriber(&pairs).export(bench.path("out"), &options(&[])).unwrap().files, 300);
    assert_eq!(Vec::from_iter(stored(&bench, "out").iter().map(|row| row["id"].clone())), Vec::from_iter(0..300));
}

fn a_killed_export_leaves_each_record_and_tombstone_once(bench: &Bench) {
    // Lite has no tombstones.
    let is_tombstone = |id: i64| id % 50 == 7 && !bench.is_lite();
    let message = |id: i64| if is_tombstone(id) { null_message().with_key(id.to_string()) } else { order(id) };
    bench.create(3).publish((0..4_000).map(message));
    save_schemas(bench);
    let line = "export SUBSCRIPTION out --decode --writer-schemas schemas --batch-messages 8";
    let (mut random, mut kills) = (fastrand::Rng::with_seed(5), 0);
    let files = || fs::read_dir(bench.path("out")).map_or(0, Iterator::count);
    for run in 0..24 {
        let (before, mut child) = (files(), bench.command(&format!("{line} --file-bytes 2KB")).spawn().unwrap());
        eventually("a file", || run % 3 == 2 || files() > before || child.try_wait().unwrap().is_some());
        kills += u64::from(kill_within(&mut child, 25_000, &mut random));
    }
    assert!(kills > 8);
    bench.run(line).ok();
    let records = stored(bench, "out").into_iter().map(|row| row["id"].as_i64().unwrap());
    let tombstones = if bench.is_lite() { Vec::new() } else { stored(bench, "out/_tombstones") };
    let tombstones = tombstones.into_iter().map(|row| row["key"].as_str().unwrap().parse().unwrap());
    assert_eq!(sorted(records.chain(tombstones).collect()), Vec::from_iter(0..4_000));
    assert_eq!(bench.cursors(), bench.heads());
}

#[test]
fn a_bad_message_does_not_hide_its_replacement() {
    let bench = Bench::embedded();
    let junk = || with_id("1", "junk");
    bench.create(1).publish([junk(), junk(), order(1), order(1), order(2)]);
    let schemas = save_schemas(&bench);
    let pairs = [("decode", "true"), ("writer_schemas", &*schemas), ("deduplicate", "true"), ("on_damage", "skip")];
    let subscriber = bench.subscriber(&pairs);
    assert_eq!(ids_until_stopped(&subscriber).0, [1, 2]);
    let reports = std::iter::from_fn(|| subscriber.take_damage());
    assert_eq!(Vec::from_iter(reports.map(|report| report.range.start)), [0, 1]);
}

fn tombstones_at_the_start_do_not_fix_the_schema(bench: &Bench) {
    if bench.is_lite() {
        return;
    }
    bench.create(1).publish(vec![null_message(); 5]);
    let schemas = save_schemas(bench);
    // Its field id would not merge with the orders', so only a message can tell which schemas count.
    fs::write(bench.path("schemas/other.avsc"), OLD.replace("Order", "Other").replace("long", "string")).unwrap();
    let pairs = [("decode", "true"), ("writer_schemas", &*schemas), ("batch_messages", "2"), ("follow", "true")];
    let subscriber = bench.subscriber(&[&pairs[..], &[("limit", "6")]].concat());
    assert_eq!(subscriber.next_batch(Duration::from_millis(100)).unwrap(), Next::Timeout);
    bench.publish([order(7)]);
    let (ids, ending) = ids_until_stopped(&subscriber);
    assert_eq!((ids.len(), ids.last(), ending.is_ok()), (6, Some(&7), true));
}

#[test]
fn a_topic_without_messages_gives_its_columns_or_an_error() {
    let bench = Bench::embedded();
    bench.create(1);
    fs::write(bench.path("new.avsc"), NEW).unwrap();
    let read = "read --topic TOPIC --decode --writer-schemas new.avsc --format arrow";
    let printed = bench.run(read).0.stdout;
    let stream = arrow_ipc::reader::StreamReader::try_new(&printed[..], None).unwrap();
    assert_eq!((stream.schema().fields().len(), stream.count()), (2, 0));
    bench.run(&format!("{read} --columns nope")).ends(1, "nope");
}

#[test]
fn an_arrow_stream_that_fails_commits_nothing() {
    let bench = Bench::embedded();
    bench.create(1).publish([order(0), order(1), with_id("x", "junk")]);
    save_schemas(&bench);
    bench.run("read SUBSCRIPTION --decode --writer-schemas schemas --format arrow --commit").ends(1, "offset 2");
    assert_eq!(bench.subscriber(&[]).positions(), [at(0, 0)]);
}

#[test]
fn the_advice_for_a_late_record_type_works() {
    let bench = Bench::embedded();
    let other = NEW.replace("Order", "Refund");
    let fingerprint = apache_avro::Schema::parse_str(&other).unwrap().fingerprint::<apache_avro::rabin::Rabin>();
    let refund = Message::new([&[0xc3, 0x01], &fingerprint.bytes[..], &record(NEW, 1)].concat());
    bench.create(1).publish([order(0), refund]);
    fs::write(bench.path("types.avsc"), format!("[{OLD}, {other}]")).unwrap();
    fs::write(bench.path("order.avsc"), OLD).unwrap();
    fs::write(bench.path("refund.avsc"), other).unwrap();
    for given in ["order.avsc --writer-schemas refund.avsc", "types.avsc"] {
        let read = format!("read --topic TOPIC --decode --batch-messages 1 --format csv --writer-schemas {given}");
        bench.run(&read).ends(1, "merge_schemas");
        assert_eq!(bench.run(&format!("{read} --merge-schemas")).0.stdout, b"id,city\n0,\n1,Oslo\n");
    }
}
