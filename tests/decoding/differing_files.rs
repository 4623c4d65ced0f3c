//! One source over files with different schemas.

use rangeio::{ErrorKind, Source};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::outputs::*;
use crate::support::{long, options, sized};

const MERGE: &[(&str, &str)] = &[("merge_schemas", "true")];

/// Each file is its root record's fields, and one record.
fn folder(files: &[(Json, Vec<u8>)], given: &[(&str, &str)]) -> (Source, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    for (index, (fields, data)) in files.iter().enumerate() {
        let bytes = file(&record(&format!("Version{index}"), fields.clone()), std::slice::from_ref(data)).bytes;
        std::fs::write(folder.path().join(format!("{index}.avro")), bytes).unwrap();
    }
    (Source::new(folder.path(), &options(given)).unwrap(), folder)
}

fn gaining_a_field() -> [(Json, Vec<u8>); 2] {
    [(json!([["a", "int"]]), long(1)), (json!([["b", "int"], ["a", "int"]]), longs(&[3, 2]))]
}

#[test]
fn records_follow_each_files_own_schema() {
    let (source, _folder) = folder(&gaining_a_field(), &[]);
    assert_eq!(plain(&source).unwrap(), [json!({"a": 1}), json!({"a": 2, "b": 3})]);
}

#[test]
fn no_column_vanishes_silently_from_arrow() {
    let (source, _folder) = folder(&gaining_a_field(), &[]);
    assert_error(batches(&source), ErrorKind::SchemaMismatch, &["1.avro", "field b", "merge_schemas"]);

    let optional = |fields| json!([["o", ["null", array(record("S", fields))]]]);
    let (source, _folder) = folder(&gaining_a_field().map(|(fields, _)| (optional(fields), long(0))), &[]);
    assert_error(batches(&source), ErrorKind::SchemaMismatch, &["1.avro", "field o.b", "merge_schemas"]);
}

#[test]
fn the_first_files_enum_default_hides_no_symbol() {
    let first = with(enumeration(&["A"]), json!({"default": "A"}));
    let files = [(json!([["e", first]]), long(0)), (json!([["e", enumeration(&["A", "B"])]]), long(1))];
    assert_error(batches(&folder(&files, &[]).0), ErrorKind::SchemaMismatch, &["1.avro", "\"B\""]);
    assert_reads(&folder(&files, MERGE).0, json!([{"e": "A"}, {"e": "B"}]));
}

#[test]
fn columns_or_a_reader_schema_drop_fields_on_purpose() {
    assert_reads(&folder(&gaining_a_field(), &[("columns", "a")]).0, json!([{"a": 1}, {"a": 2}]));
    let reader = with(record("Version0", json!([["b", "long", {"default": 0}]])), json!({"aliases": ["Version1"]}));
    assert_reads(&folder(&gaining_a_field(), &[("schema", &reader.to_string())]).0, json!([{"b": 0}, {"b": 3}]));
}

#[test]
fn merged_fields_keep_their_first_order_and_take_a_default_or_null() {
    let files = [
        (json!([["a", "int"], ["lost", "int"]]), longs(&[1, 2])),
        (json!([["new", "string", {"default": "none"}], ["a", "int"]]), [sized("x"), long(3)].concat()),
    ];
    let (source, _folder) = folder(&files, MERGE);
    assert_eq!(column_names(&source), ["a", "lost", "new"]);
    assert_reads(&source, json!([{"a": 1, "lost": 2, "new": "none"}, {"a": 3, "lost": null, "new": "x"}]));
    let pieces = source.split(1 << 20).unwrap();
    assert_reads(&pieces[1], json!([{"a": 3, "lost": null, "new": "x"}]));
    assert_reads(&folder(&files, &[MERGE[0], ("columns", "new")]).0, json!([{"new": "none"}, {"new": "x"}]));
}

#[test]
fn merged_types_widen() {
    let inner = |name| array(record("S", json!([[name, "int"]])));
    for ((first, one), (second, other), expected) in [
        ((json!("long"), long(1 << 40)), (json!("int"), long(2)), json!([1i64 << 40, 2])),
        ((json!("int"), long(1)), (json!("float"), 0.5f32.to_le_bytes().into()), json!([1.0, 0.5])),
        ((json!("string"), sized("hi")), (json!("bytes"), sized([0xff])), json!(["aGk=", "/w=="])),
        ((json!("null"), vec![]), (json!("int"), long(2)), json!([null, 2])),
        ((json!("int"), long(1)), (json!(["null", "long"]), long(0)), json!([1, null])),
        (
            (inner("x"), longs(&[1, 1, 0])),
            (inner("y"), longs(&[1, 2, 0])),
            json!([[{"x": 1, "y": null}], [{"x": null, "y": 2}]]),
        ),
    ] {
        let (source, _folder) = folder(&[(json!([["f", first]]), one), (json!([["f", second]]), other)], MERGE);
        assert_reads(&source, json!([{"f": expected[0]}, {"f": expected[1]}]));
    }
}

#[test]
fn merging_rounds_no_long() {
    let files = |whole: i64, kind: Json, tag: &[u8]| {
        let other = (json!([["f", "double"]]), 0.5f64.to_le_bytes().into());
        [(json!([["f", kind]]), [tag, &long(whole)].concat()), other]
    };
    for (kind, tag) in [(json!("long"), &[][..]), (json!(["null", "long"]), &[2])] {
        for exact in [0, 1 << 53, -(1 << 53), (1 << 53) + 2, i64::MIN] {
            let (source, _folder) = folder(&files(exact, kind.clone(), tag), MERGE);
            assert_reads(&source, json!([{"f": exact as f64}, {"f": 0.5}]));
        }
        for rounded in [(1 << 53) + 1, -(1 << 53) - 1, i64::MAX] {
            let (source, _folder) = folder(&files(rounded, kind.clone(), tag), MERGE);
            let causes = ["0.avro", "field f", &rounded.to_string(), "reader schema"];
            assert_error(batches(&source), ErrorKind::SchemaMismatch, &causes);
            assert_error(plain(&source), ErrorKind::SchemaMismatch, &causes);
            assert_error(batches(&source.split(1 << 20).unwrap()[0]), ErrorKind::SchemaMismatch, &causes);
        }
    }

    let odd = (1 << 53) + 1;
    let read_as = |kind: Json| {
        let reader = with(record("Version0", json!([["f", kind]])), json!({"aliases": ["Version1"]}));
        plain(&folder(&files(odd, json!("long"), &[]), &[("schema", &reader.to_string())]).0).unwrap()
    };
    assert_eq!(read_as(json!("double")), [json!({"f": odd as f64}), json!({"f": 0.5})]);
    assert_eq!(read_as(json!(["long", "double"])), [json!({"f": odd}), json!({"f": 0.5})]);
}

#[test]
fn merged_unions_collect_their_branches() {
    let files = [(json!([["f", ["int", "string"]]]), longs(&[0, 1])), (json!([["f", "boolean"]]), vec![1])];
    assert_eq!(plain(&folder(&files, MERGE).0).unwrap(), [json!({"f": 1}), json!({"f": true})]);
}

#[test]
fn recursive_schemas_merge() {
    let files = [
        (json!([["next", ["null", "Version0"]]]), longs(&[1, 0])),
        (json!([["n", "int"], ["next", ["null", "Version1"]]]), longs(&[1, 1, 2, 0])),
    ];
    let expected = json!([{"n": null, "next": {"n": null, "next": null}}, {"n": 1, "next": {"n": 2, "next": null}}]);
    assert_reads(&folder(&files, MERGE).0, expected);
}

#[test]
fn a_conflict_names_the_file_the_field_and_both_types() {
    let (source, _folder) = folder(&[(json!([["f", "int"]]), long(1)), (json!([["f", "string"]]), long(0))], MERGE);
    assert_every_output_fails(&source, ErrorKind::SchemaMismatch, &["1.avro", "field f", "has string", "have int"]);
}

fn decimal(precision: u32, scale: u32) -> Json {
    json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
}

#[test]
fn no_file_is_reinterpreted_by_anothers_logical_type() {
    let long_as = |logical: &str| json!({"type": "long", "logicalType": logical});
    for (one, other) in [
        (decimal(9, 2), json!("string")),
        (decimal(9, 2), json!("bytes")),
        (decimal(9, 2), decimal(9, 4)),
        (long_as("timestamp-millis"), json!("long")),
        (long_as("timestamp-millis"), json!("double")),
        (long_as("timestamp-millis"), long_as("local-timestamp-millis")),
        (json!(["null", long_as("timestamp-micros")]), json!(["null", "long"])),
    ] {
        for pair in [[&one, &other], [&other, &one]] {
            let files = pair.map(|type_| (json!([["f", type_]]), vec![0; if *type_ == "double" { 8 } else { 1 }]));
            assert_error(batches(&folder(&files, &[]).0), ErrorKind::SchemaMismatch, &["1.avro", "field f"]);
            assert_error(batches(&folder(&files, MERGE).0), ErrorKind::SchemaMismatch, &["logical_types=ignore"]);
        }
    }
}

#[test]
fn the_first_files_type_rounds_no_later_value() {
    for (first, size, later) in [("float", 4, "int"), ("float", 4, "long"), ("double", 8, "long")] {
        let files = [(json!([["f", first]]), vec![0; size]), (json!([["f", later]]), long(16_777_217))];
        assert_error(batches(&folder(&files, &[]).0), ErrorKind::SchemaMismatch, &["1.avro", "merge_schemas"]);
        assert_reads(&folder(&files, MERGE).0, json!([{"f": 0.0}, {"f": 16_777_217.0}]));
    }
}

#[test]
fn merged_decimals_take_the_larger_precision() {
    let files = [(json!([["f", decimal(2, 1)]]), sized([15])), (json!([["f", decimal(5, 1)]]), sized([0x30, 0x39]))];
    assert_error(batches(&folder(&files, &[]).0), ErrorKind::SchemaMismatch, &["1.avro", "merge_schemas"]);
    let (source, _folder) = folder(&files, MERGE);
    assert_eq!(plain(&source).unwrap(), [json!({"f": "1.5"}), json!({"f": "1234.5"})]);
    assert_eq!(batches(&source).unwrap()[0].column(0).data_type(), &rangeio::arrow_schema::DataType::Decimal128(5, 1));
}
