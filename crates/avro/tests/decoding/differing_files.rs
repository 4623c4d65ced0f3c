//! One source over files with different schemas.

use rangeio_avro::{ErrorKind, Source};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::outputs::*;
use crate::support::{long, options, sized};

pub const MERGE: &[(&str, &str)] = &[("merge_schemas", "true")];

/// Each file is its root record's fields, and one record.
pub fn folder(files: &[(Json, Vec<u8>)], given: &[(&str, &str)]) -> (Source, TempDir) {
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
    assert_error(batches(&folder(&files, &[]).0), ErrorKind::SchemaMismatch, &["1.avro", "\"B\"", "merge_schemas"]);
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
        (long_as("timestamp-millis"), json!("long")),
        (long_as("timestamp-millis"), json!("double")),
        (long_as("timestamp-millis"), long_as("local-timestamp-millis")),
        (json!(["null", long_as("timestamp-micros")]), json!(["null", "long"])),
    ] {
        for pair in [[&one, &other], [&other, &one]] {
            let files = pair.map(|type_| (json!([["f", type_]]), vec![0; if *type_ == "double" { 8 } else { 1 }]));
            for given in [&[], MERGE] {
                let causes = ["1.avro", "field f", "columns"];
                let error = assert_error(batches(&folder(&files, given).0), ErrorKind::SchemaMismatch, &causes);
                assert!(!["logical_types", "merge_schemas"].iter().any(|vain| error.to_string().contains(vain)));
            }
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
    assert_eq!(
        batches(&source).unwrap()[0].column(0).data_type(),
        &rangeio_avro::arrow_schema::DataType::Decimal128(5, 1)
    );
}

fn event(name: &str) -> Json {
    record(name, json!([["id", "long"]]))
}

#[test]
fn a_branch_that_a_later_file_adds_is_never_taken_for_another() {
    let named = |name: &str| with(enumeration(&["A", "B"]), json!({"name": name}));
    for (first, added, label) in [
        (json!([event("Created"), event("Updated")]), event("Deleted"), "Deleted"),
        (json!([event("Created"), "null"]), event("Deleted"), "Deleted"),
        (json!([event("a.Event"), "string"]), event("b.Event"), "b.Event"),
        (json!([named("Colour"), "string"]), named("Size"), "Size"),
        (json!(["long", "string"]), json!("int"), "int"),
    ] {
        let later = json!([first[0], first[1], added]);
        let files = [(json!([["f", first]]), longs(&[0, 1])), (json!([["f", later]]), longs(&[2, 1]))];
        assert_error(batches(&folder(&files, &[]).0), ErrorKind::SchemaMismatch, &["1.avro", label, "merge_schemas"]);
        let merged = rows(&folder(&files, MERGE).0).unwrap();
        let filled = merged[1]["f"].as_object().unwrap().iter().filter(|(_, value)| !value.is_null());
        assert_eq!(Vec::from_iter(filled.map(|(name, _)| name)), [label]);
    }
    let files = [event("Created"), event("Deleted")].map(|kind| (json!([["f", [kind, "string"]]]), longs(&[0, 1])));
    assert_error(batches(&folder(&files, &[]).0), ErrorKind::SchemaMismatch, &["1.avro", "Deleted"]);
}

#[test]
fn an_optional_record_may_change_its_name() {
    let files = [event("r1"), event("r2")].map(|kind| (json!([["f", ["null", kind]]]), longs(&[1, 7])));
    for given in [&[], MERGE] {
        assert_reads(&folder(&files, given).0, json!([{"f": {"id": 7}}, {"f": {"id": 7}}]));
    }
}

#[test]
fn the_remedies_for_a_conflict_work() {
    let files = [
        (json!([["a", "int"], ["f", "int"]]), longs(&[1, 2])),
        (json!([["a", "int"], ["f", "string"]]), [long(3), sized("x")].concat()),
    ];
    assert_error(batches(&folder(&files, &[]).0), ErrorKind::SchemaMismatch, &["1.avro", "columns", "a union of both"]);
    assert_reads(&folder(&files, &[("columns", "a")]).0, json!([{"a": 1}, {"a": 3}]));
    let reader = record("Any", json!([["f", ["int", "string"]]])).to_string();
    assert_eq!(plain(&folder(&files, &[("schema", &reader)]).0).unwrap(), [json!({"f": 2}), json!({"f": "x"})]);
}

#[test]
fn bytes_are_not_forced_into_the_first_files_strings() {
    let files = [(json!([["f", "string"]]), sized("a")), (json!([["f", "bytes"]]), sized([0xff]))];
    let (source, _folder) = folder(&files, &[("on_damage", "skip"), ("invalid_utf8", "replace")]);
    assert_error(batches(&source), ErrorKind::SchemaMismatch, &["1.avro", "merge_schemas"]);
}

#[test]
fn a_later_files_alias_fills_the_column_of_the_old_name() {
    let files =
        [(json!([["a", "int", {"default": 0}]]), long(1)), (json!([["b", "int", {"aliases": ["a"]}]]), long(2))];
    for given in [&[][..], &[("columns", "a")], &[("columns", "a"), MERGE[0]]] {
        assert_eq!(rows(&folder(&files, given).0).unwrap(), [json!({"a": 1}), json!({"a": 2})]);
    }
}
