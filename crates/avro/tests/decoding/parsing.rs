//! Schema text: what is tolerated, and what is refused.

use rangeio_avro::{ErrorKind, Source};
use serde_json::json;

use crate::outputs::*;
use crate::support::{Container, long, options, sized};

#[test]
fn a_schema_reads_the_same_as_people_save_it() {
    let saved = "\u{feff}// One line\r\n{\"type\": \"record\", /* two\r\nlines */ \"name\": \"R\",\r\n\
        \"fields\": [{\"name\": \"a//b\", \"type\": \"int\"}]} // the end";
    let clean = file(&record("R", json!([["a//b", "int"]])), &[long(1)]);
    for source in [clean.source(&[("schema", saved)]), Container::new(saved, "null").block(1, long(1)).source(&[])] {
        assert_reads(&source, json!([{"a//b": 1}]));
        assert_eq!(source.avro_schema().unwrap(), clean.source(&[]).avro_schema().unwrap());
    }
}

#[test]
fn what_python_writes_beyond_json_is_read() {
    let text = r#"{"type": "record", "name": "R", "doc": "\ud83d \ud83d\ude00 \ude00\ud83d \\ud83d \" NaN", "fields": [
        {"name": "a", "type": "double", "default": NaN}, {"name": "b", "type": ["float", "null"], "default": -Infinity},
        {"name": "NaN", "type": {"type": "array", "items": "double"}, "default": [Infinity]}]}"#;
    let printed = Container::new(text, "null").source(&[]).avro_schema().unwrap();
    let doc = &serde_json::from_str::<serde_json::Value>(&printed).unwrap()["doc"];
    assert_eq!(doc, "\u{fffd} 😀 \u{fffd}\u{fffd} \\ud83d \" NaN");
    let source = file(&record("R", json!([["z", "int"]])), &[long(1)]).source(&[("schema", text)]);
    assert_reads(&source, json!([{"a": "NaN", "b": "-Infinity", "NaN": ["Infinity"]}]));
}

#[test]
fn odd_headers_are_read() {
    let one = || record("S", json!([["n", "int"]]));
    for (fields, expected) in [
        (json!([["1 é-", "int"], ["", enumeration(&["x", "a b"])]]), json!({"1 é-": 1, "": "a b"})),
        (json!([["a", "int", {"default": null}], ["b", {"type": {"type": "int"}}]]), json!({"a": 1, "b": 1})),
        (json!([["a", "S"], ["b", one()]]), json!({"a": {"n": 1}, "b": {"n": 1}})),
        (json!([["a", one()], ["b", one()]]), json!({"a": {"n": 1}, "b": {"n": 1}})),
        (
            json!([["a", with(one(), json!({"type": "error", "namespace": ""}))], ["b", {"type": "S"}]]),
            json!({"a": {"n": 1}, "b": {"n": 1}}),
        ),
    ] {
        let file = file(&record("some space.R", fields), &[longs(&[1, 1])]);
        let printed = file.source(&[]).avro_schema().unwrap();
        assert_reads(&file.source(&[]), json!([expected]));
        assert_reads(&file.source(&[("schema", &printed)]), json!([expected]));
    }
}

#[test]
fn an_unknown_or_invalid_logical_type_is_its_base_type() {
    for (type_, data, expected) in [
        (logical("int", "weekday"), long(1), json!(1)),
        (logical("long", "date"), long(1), json!(1)),
        (logical("bytes", "decimal"), sized([1]), json!("AQ==")),
        (decimal("bytes", 2, 3), sized([1]), json!("AQ==")),
        (decimal(fixed(1), 3, 0), vec![1], json!("AQ==")),
        (logical(fixed(1), "uuid"), vec![1], json!("AQ==")),
        (logical(fixed(1), "duration"), vec![1], json!("AQ==")),
    ] {
        assert_reads(&file(&type_, &[data]).source(&[]), json!([expected]));
    }
}

#[track_caller]
fn assert_invalid(schema: &str, words: &[&str]) {
    assert_error(Source::from_bytes([], &options(&[("schema", schema)])), ErrorKind::InvalidSchema, words);
    let source = Container::new(schema, "null").block(1, long(0)).source(&[]);
    assert_every_output_fails(&source, ErrorKind::InvalidSchema, words);
}

#[test]
fn broken_json_is_located_by_line_and_column() {
    assert_invalid("\u{feff}/* one\r\ntwo */ {\"type\":\r\n  \"int\" oops}", &["line 3 column 9"]);
    assert_invalid("{\"type\": \"int\",\n}", &["line 2 column 1"]);
    assert_invalid("\"int\"\n/ stray", &["line 2 column 1"]);
    assert_invalid("{\"type\":\n\"int", &["line 2 column 4"]);
}

#[test]
fn a_wrong_type_is_located_by_its_field() {
    for (type_, cause) in [
        (json!("integer"), "\"integer\" is not defined"),
        (json!(7), "7 is not a type"),
        (json!({"type": "array"}), "no \"items\""),
        (json!({"type": "enum", "symbols": []}), "no name"),
        (json!(["null", ["int"]]), "contains a union"),
        (enumeration(&["A", "A"]), "\"A\" twice"),
        (with(fixed(0), json!({"size": -1})), "size of F"),
        (record("R", json!([])), "defined twice"),
    ] {
        let schema = record("R", json!([["a", record("S", json!([["b", type_]]))]]));
        assert_invalid(&schema.to_string(), &["field a.b", cause]);
    }
    assert_invalid(&record("R", json!([["a", "int"], ["a", "int"]])).to_string(), &["field a", "two fields"]);
}

#[test]
fn a_printed_schema_tells_a_type_from_its_namesake() {
    let schema = r#"{"type": "record", "name": "n.R", "fields": [
        {"name": "a", "type": {"type": "fixed", "name": "X", "namespace": "", "size": 1}},
        {"name": "b", "type": {"type": "fixed", "name": "X", "size": 2}}, {"name": "c", "type": ".X"}]}"#;
    let file = crate::support::Container::new(schema, "null").block(1, *b"abbc");
    let printed = file.source(&[]).avro_schema().unwrap();
    assert_reads(&file.source(&[("schema", &printed)]), json!([{"a": "YQ==", "b": "YmI=", "c": "Yw=="}]));
}
