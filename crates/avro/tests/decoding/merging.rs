//! Merging with aliases, columns and defaults, and the merged schema as a reader schema.

use rangeio_avro::{ErrorKind, Source};
use serde_json::{Value as Json, json};

use crate::differing_files::{MERGE, folder};
use crate::outputs::*;
use crate::support::{long, options, sized};

/// Also from a descriptor, and with the printed schema in place of merging.
#[track_caller]
fn assert_merges(files: &[(Json, Vec<u8>)], columns: Option<&str>, expected: Json) {
    let given = Vec::from_iter(MERGE.iter().copied().chain(columns.map(|columns| ("columns", columns))));
    let (source, folder) = folder(files, &given);
    let described = Source::from_descriptor(&source.pin_schema().unwrap().descriptor().unwrap()).unwrap();
    let printed = Source::new(folder.path(), &options(&[("schema", &source.avro_schema().unwrap())])).unwrap();
    let columns = source.arrow_schema().unwrap();
    for source in [source, described, printed] {
        assert_eq!(source.arrow_schema().unwrap(), columns);
        assert_eq!(json!(plain(&source).unwrap()), expected);
        assert_eq!(rows(&source).unwrap().len(), files.len());
    }
}

#[test]
fn a_renamed_field_is_one_column_in_any_order_of_files() {
    let versions =
        [json!(["a", "int"]), json!(["b", "int", {"aliases": ["a"]}]), json!(["c", "long", {"aliases": ["b"]}])];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let files = order.map(|version| (json!([versions[version]]), long(version as i64)));
        for columns in [None, Some("c")] {
            assert_merges(&files, columns, order.iter().map(|version| json!({"c": version})).collect());
        }
    }
}

#[test]
fn fields_that_one_file_has_side_by_side_stay_apart() {
    let files =
        [(json!([["a", "int"]]), long(1)), (json!([["b", "int", {"aliases": ["a"]}], ["a", "int"]]), longs(&[2, 3]))];
    assert_merges(&files, None, json!([{"a": 1, "b": null}, {"a": 3, "b": 2}]));
    assert_merges(&files, Some("b"), json!([{"b": null}, {"b": 2}]));
}

#[test]
fn renamed_and_moved_branches_are_one_branch() {
    let named = |name: &str, aliases: Json| with(record(name, json!([["id", "long"]])), json!({"aliases": aliases}));
    let unions = [
        json!([named("a.Old", json!([])), named("a.Moved", json!([]))]),
        json!([named("b.Moved", json!([])), named("a.New", json!(["Old"]))]),
    ];
    let files = unions.map(|union| (json!([["f", union]]), longs(&[0, 1])));
    let expected = json!([{"f": {"a.New": {"id": 1}, "a.Moved": null}}, {"f": {"a.New": null, "a.Moved": {"id": 1}}}]);
    assert_eq!(json!(rows(&folder(&files, MERGE).0).unwrap()), expected);
}

#[test]
fn two_shapes_of_one_type_keep_its_name() {
    let union = |field: &str| json!([record("C", json!([[field, "int"]])), "string"]);
    let files = [
        (json!([["a", union("x")], ["b", ["C", "string"]]]), longs(&[0, 1, 0, 2])),
        (json!([["a", union("y")]]), longs(&[0, 3])),
    ];
    let expected = json!([{"a": {"x": 1, "y": null}, "b": {"x": 2}}, {"a": {"x": null, "y": 3}, "b": null}]);
    assert_merges(&files, None, expected);
}

#[test]
fn columns_that_are_not_read_cannot_conflict() {
    let fields =
        |odd: &str| json!([["z", odd], ["in", ["null", array(record("S", json!([["x", "int"], ["y", odd]])))]]]);
    let files = ["int", "string"].map(|odd| (fields(odd), longs(&[0, 1, 1, 5, 0, 0])));
    assert_merges(&files, Some("in.x"), json!([{"in": [{"x": 5}]}, {"in": [{"x": 5}]}]));
    assert_merges(&files, Some(""), json!([{}, {}]));
    let fails = |columns, words| {
        assert_error(batches(&folder(&files, &[MERGE[0], ("columns", columns)]).0), ErrorKind::SchemaMismatch, words)
    };
    fails("in", &["1.avro", "field in.y", "cannot merge"]);
    fails("typo", &["typo", "z, in"]);
}

#[test]
fn named_types_of_several_names_merge() {
    let named = |type_: Json, name: &str| with(type_, json!({"name": name}));
    let files = [("E", "F", "A"), ("Other", "Another", "B")].map(|(e, f, symbol)| {
        (json!([["e", ["null", named(enumeration(&[symbol]), e)]], ["f", named(fixed(1), f)]]), longs(&[1, 0, 0]))
    });
    assert_merges(&files, None, json!([{"e": "A", "f": "AA=="}, {"e": "B", "f": "AA=="}]));
}

#[test]
fn a_default_stays_the_same_value() {
    let inner = |field: Json| record("S", json!([field]));
    let instant = |unit: &str| logical("long", &format!("timestamp-{unit}"));
    for (own, default, other, data, expected) in [
        (json!("string"), json!("é€"), json!("bytes"), sized("é€"), json!("w6nigqw=")),
        (json!(["string", "null"]), json!("é"), json!("bytes"), sized("é"), json!("w6k=")),
        (map(array("string")), json!({"k": []}), map(array("bytes")), longs(&[1, 0, 0, 0]), Json::Null),
        (array("string"), json!(["é"]), array("bytes"), [long(1), sized("é"), long(0)].concat(), json!(["w6k="])),
        (decimal("bytes", 4, 1), json!("\u{fb}"), decimal(fixed(2), 4, 2), vec![0xff, 0xce], json!("-0.50")),
        (decimal(fixed(1), 2, 1), json!("\u{fb}"), decimal(fixed(2), 4, 1), vec![0xff, 0xfb], json!("-0.5")),
        (instant("millis"), json!(1), instant("micros"), long(1000), json!("1970-01-01T00:00:00.001000Z")),
        (
            inner(json!(["old", "string", {"default": "é"}])),
            json!({}),
            inner(json!(["new", "bytes", {"aliases": ["old"]}])),
            sized("é"),
            json!({"new": "w6k="}),
        ),
    ] {
        let is_as_stored = !expected.is_null();
        let files = [(json!([["f", other]]), data), (json!([["g", "null"]]), Vec::new())];
        let (source, folder) = folder(&files, MERGE);
        let first = file(&record("R", json!([["f", own, {"default": default}]])), &[]);
        std::fs::write(folder.path().join("+first.avro"), first.bytes).unwrap();
        let read = Vec::from_iter(plain(&source).unwrap().into_iter().map(|row| row["f"].clone()));
        assert_eq!(read[1], if is_as_stored { expected } else { default });
        assert!(!is_as_stored || read[0] == read[1], "{read:?}");
    }
}

#[test]
fn a_default_that_the_merged_type_cannot_hold_is_an_error() {
    let files = [
        (json!([["f", logical("long", "timestamp-millis"), {"default": 253402300799000i64}]]), long(0)),
        (json!([["f", logical("long", "timestamp-nanos")]]), long(0)),
        (json!([["g", "int"]]), long(0)),
    ];
    assert_eq!(plain(&folder(&files[..2], MERGE).0).unwrap().len(), 2);
    assert_every_output_fails(&folder(&files, MERGE).0, ErrorKind::SchemaMismatch, &["0.avro", "field f", "default"]);
}

#[test]
fn more_schemas_than_wait_at_once_merge_alike() {
    let columns =
        |file: usize| Vec::from_iter((file * 500..file * 500 + 25_000).map(|n| json!([format!("c{n}"), "int"])));
    let files = Vec::from_iter((0..10).map(|file| (json!(columns(file)), vec![0; 25_000])));
    let schema = folder(&files, MERGE).0.arrow_schema().unwrap();
    let expected = (0..29_500).map(|n| (format!("c{n}"), !(4500..25_000).contains(&n)));
    assert!(schema.fields().iter().map(|field| (field.name().clone(), field.is_nullable())).eq(expected));
}
