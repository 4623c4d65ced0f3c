//! Avro files into the log.

use std::collections::HashSet;
use std::fs;
use std::ops::Range;

use apache_avro::rabin::Rabin;
use rangeio::ErrorKind::*;
use rangeio::Source;
use rangeio::log::{ID_ATTRIBUTE, Received};

use crate::bench::*;
use crate::support::{self, Container, long, sized};

on_each_backend!(a_second_import_is_all_duplicates);

const SCHEMA: &str = r#"{"type":"record","name":"Row","fields":[{"name":"id","type":"long"},
    {"name":"user","type":["null",{"type":"record","name":"User","fields":[{"name":"name","type":"string"}]}]}]}"#;

fn row(id: u64) -> Vec<u8> {
    [long(id as i64), if id.is_multiple_of(3) { long(0) } else { [long(1), sized(format!("u{}", id % 3))].concat() }]
        .concat()
}

/// In blocks of ten.
pub fn rows(ids: Range<u64>) -> Container {
    ids.collect::<Vec<_>>().chunks(10).fold(Container::new(SCHEMA, "deflate"), |file, ids| {
        file.block(ids.len() as u64, ids.iter().flat_map(|&id| row(id)).collect::<Vec<_>>())
    })
}

fn source(bench: &Bench, name: &str) -> Source {
    Source::new(bench.path(name), &rangeio::Options::new()).unwrap()
}

fn import(bench: &Bench, source: &Source, pairs: Pairs) -> rangeio::Result<u64> {
    bench.publisher(&[]).import(&mut source.reader()?, &options(pairs))
}

fn unique(bench: &Bench) -> Vec<Received> {
    bench.read(&[("deduplicate", "true")])
}

fn a_second_import_is_all_duplicates(bench: &Bench) {
    fs::write(bench.create(3).path("a.avro"), rows(0..95).bytes).unwrap();
    assert_eq!(import(bench, &source(bench, "a.avro"), &[]).unwrap(), 95);
    let once = bench.heads();
    assert_eq!(import(bench, &source(bench, "a.avro"), &[]).unwrap(), 95);
    assert_eq!(bench.heads(), once.iter().map(|head| 2 * head).collect::<Vec<_>>());
    let payloads = unique(bench).into_iter().map(|received| received.message.data.unwrap()[10..].to_vec());
    assert_eq!(sorted(payloads.collect()), sorted((0..95).map(row).collect()));
}

#[test]
fn ids_ignore_spelling_ranges_and_times_of_change() {
    let bench = Bench::embedded();
    fs::create_dir(bench.create(2).path("in")).unwrap();
    fs::write(bench.path("in/a.avro"), rows(0..95).bytes).unwrap();
    std::os::unix::fs::symlink("in", bench.path("link")).unwrap();
    for name in ["in", "in/../in/a.avro", "link/*.avro"] {
        import(&bench, &source(&bench, name), &[]).unwrap();
        fs::write(bench.path("in/a.avro"), rows(0..95).bytes).unwrap();
    }
    let small_batches = support::options(&[("batch_rows", "3"), ("min_bundle_size", "1")]);
    for piece in Source::new(bench.path("in"), &small_batches).unwrap().split(100).unwrap() {
        import(&bench, &piece, &[]).unwrap();
    }
    assert_eq!((bench.read(&[]).len(), unique(&bench).len()), (4 * 95, 95));
}

#[test]
fn ids_differ_for_equal_records_other_files_and_new_contents() {
    let bench = Bench::embedded();
    let twice = |id| Container::new(SCHEMA, "null").block(2, row(id).repeat(2)).block(2, row(id).repeat(2)).bytes;
    bench.create(1);
    for (name, id) in [("a.avro", 1), ("b.avro", 1), ("a.avro", 4)] {
        fs::write(bench.path(name), twice(id)).unwrap();
        import(&bench, &source(&bench, name), &[]).unwrap();
    }
    assert_eq!(unique(&bench).len(), 12);
}

/// A later release must derive the same ids, or an import that spans an upgrade would be seen twice.
#[test]
fn ids_are_derived_as_documented() {
    use base64::Engine;
    use sha2::{Digest, Sha256};

    let (bench, file) = (Bench::embedded(), rows(0..12));
    fs::write(bench.create(1).path("a.avro"), &file.bytes).unwrap();
    import(&bench, &source(&bench, "a.avro"), &[]).unwrap();
    let (block, location) = (file.blocks[1], bench.path("a.avro").canonicalize().unwrap());
    let parts =
        [Sha256::digest(location.to_str().unwrap()), Sha256::digest(&file.bytes[block.offset as usize..])].concat();
    let mut id = Sha256::digest([&parts[..], &block.offset.to_be_bytes(), &1u64.to_be_bytes()].concat());
    (id[6], id[8]) = (id[6] & 0x0f | 0x80, id[8] & 0x3f | 0x80);
    let expected = base64::engine::general_purpose::STANDARD.encode(&id[..16]);
    assert_eq!(bench.read(&[])[11].message.attributes[ID_ATTRIBUTE], [expected.as_bytes()]);
}

#[test]
fn the_payload_is_the_single_object_encoding_of_each_files_schema() {
    let bench = Bench::embedded();
    let nested = r#"{"type":"record","name":"N","namespace":"a.b","doc":"left out","fields":[
        {"name":"e","type":{"type":"enum","name":"E","symbols":["X","Y"]},"default":"X"},
        {"name":"f","type":{"type":"fixed","name":"c.F","size":1}},
        {"name":"m","type":{"type":"map","values":{"type":"array","items":["null","N","E","c.F"]}}}]}"#;
    let files = [(SCHEMA, row(1)), (nested, vec![2, 7, 0]), (r#""int""#, long(5))];
    fs::create_dir(bench.create(1).path("in")).unwrap();
    for (number, (schema, record)) in files.iter().enumerate() {
        fs::write(bench.path(&format!("in/{number}.avro")), Container::new(schema, "null").block(1, &record[..]).bytes)
            .unwrap();
    }
    import(&bench, &source(&bench, "in"), &[]).unwrap();
    let expected = files.map(|(schema, record)| {
        Some(
            [vec![0xc3, 0x01], apache_avro::Schema::parse_str(schema).unwrap().fingerprint::<Rabin>().bytes, record]
                .concat(),
        )
    });
    assert_eq!(bench.read(&[]).into_iter().map(|received| received.message.data).collect::<Vec<_>>(), expected);
}

#[test]
fn a_projection_has_the_fingerprint_of_its_printed_schema() {
    let schema = r#"{"type":"record","name":"Trip","fields":[{"name":"pickup","type":{"type":"record","name":"Place",
        "fields":[{"name":"zone","type":"int"},{"name":"lat","type":"long"}]}},{"name":"dropoff","type":"Place"}]}"#;
    let bench = Bench::embedded();
    bench.create(1);
    let expected = ["pickup.zone,dropoff.lat", "pickup.zone,dropoff.zone", "pickup.zone,dropoff"].map(|columns| {
        fs::write(bench.path("a.avro"), Container::new(schema, "null").block(1, [2, 4, 6, 8]).bytes).unwrap();
        let source = Source::new(bench.path("a.avro"), &crate::support::options(&[("columns", columns)])).unwrap();
        import(&bench, &source, &[]).unwrap();
        apache_avro::Schema::parse_str(&source.avro_schema().unwrap()).unwrap().fingerprint::<Rabin>().bytes
    });
    let stamped = bench.read(&[]).into_iter().map(|received| received.message.data.unwrap()[2..10].to_vec());
    assert_eq!(Vec::from_iter(stamped), expected);
}

#[test]
fn a_field_becomes_the_key_and_json_the_payload() {
    let bench = Bench::embedded();
    fs::write(bench.create(1).path("a.avro"), rows(0..3).bytes).unwrap();
    let file = source(&bench, "a.avro");
    import(&bench, &file, &[("key", "user.name"), ("format", "json")]).unwrap();
    import(&bench, &file, &[("key", "id")]).unwrap();
    let read = bench.read(&[]);
    let keys: Vec<_> = read.iter().map(|received| str::from_utf8(&received.message.key).unwrap()).collect();
    assert_eq!(keys, ["", "u1", "u2", "0", "1", "2"]);
    assert_eq!(texts(&read[..2]), [r#"{"id":0,"user":null}"#, r#"{"id":1,"user":{"name":"u1"}}"#]);
    assert_eq!(read.iter().map(|received| &received.message.attributes).collect::<HashSet<_>>().len(), 3);

    refused(
        import(&bench, &file, &[("key", "ID")]),
        SchemaMismatch,
        r#"no field "ID" for the key; the fields are id, user"#,
    );
    refused(
        import(&bench, &file, &[("key", "user")]),
        SchemaMismatch,
        "record 1: the key \"user\" must be a single value",
    );
}

#[test]
fn what_cannot_have_stable_ids_or_fit_is_refused() {
    let (bench, file) = (Bench::embedded(), rows(0..20));
    let pipe =
        Source::from_stream("input", std::io::Cursor::new(file.bytes.clone()), &rangeio::Options::new()).unwrap();
    refused(import(bench.create(1), &pipe, &[]), InvalidArgument, "a pipe cannot be imported");
    bench.pipe(&file.bytes, "import - TOPIC").ends(1, "a pipe cannot be imported");

    fs::write(bench.path("a.avro"), &file.bytes).unwrap();
    let mut reader = source(&bench, "a.avro").reader().unwrap();
    reader.next_record().unwrap();
    refused(bench.publisher(&[]).import(&mut reader, &options(&[])), InvalidArgument, "has not been read from");
    bench.run("import rangeio.db TOPIC").ends(1, "not an Avro");
    bench.run("import a.avro TOPIC --max-message-bytes 5").ends(1, "record 0: a message of 12 bytes");
    assert_eq!(bench.heads(), [0]);
}

#[test]
fn damage_stops_an_import_or_is_skipped_and_reported() {
    let (bench, mut file) = (Bench::embedded(), rows(0..30));
    file.bytes[file.blocks[1].offset as usize + 2] = 0xff;
    fs::write(bench.create(1).path("a.avro"), &file.bytes).unwrap();
    bench.run("import a.avro TOPIC").ends(1, &format!("block at offset {}", file.blocks[1].offset));
    assert_eq!(bench.run("import a.avro TOPIC --on-damage skip").ends(3, "a.avro").lines()[0]["messages"], 20);
    assert_eq!(unique(&bench).len(), 20);
}
