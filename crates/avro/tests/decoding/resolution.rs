//! Each rule of reading with a reader schema, and each way it fails.

use rangeio_avro::{ErrorKind, JsonStyle};
use serde_json::{Value as Json, json};

use crate::outputs::*;
use crate::support::{json_records, long, sized};

#[test]
fn numbers_are_promoted() {
    let odd = (1 << 24) + 1;
    for (from, data, to, expected) in [
        ("int", long(-7), "long", json!(-7)),
        ("int", long(odd), "float", json!(16777216.0)),
        ("int", long(odd), "double", json!(16777217.0)),
        ("long", long(-3), "float", json!(-3.0)),
        ("long", long(1 << 40), "double", json!(1099511627776.0)),
        ("float", 0.1f32.to_le_bytes().into(), "double", json!(f64::from(0.1f32))),
    ] {
        assert_reads(&read_as(&json!(from), &[data], &json!(to)), json!([expected]));
    }
}

#[test]
fn strings_and_bytes_are_read_as_each_other() {
    assert_reads(&read_as(&json!("string"), &[sized("hi")], &json!("bytes")), json!(["aGk="]));
    assert_reads(&read_as(&json!("bytes"), &[sized("é")], &json!("string")), json!(["é"]));
    let not_text = read_as(&json!("bytes"), &[sized([0xff])], &json!("string"));
    assert_every_output_fails(&not_text, ErrorKind::Damaged, &["UTF-8"]);
}

#[test]
fn fields_match_by_name_and_then_by_alias() {
    let writer = record("R", json!([["a", "int"], ["dropped", array("string")], ["b", "int"], ["old", "int"]]));
    let reader =
        record("R", json!([["new", "int", {"aliases": ["a", "old"]}], ["b", "int"], ["a", "int", {"aliases": ["b"]}]]));
    let source = read_as(&writer, &[[longs(&[1, 1]), sized("x"), longs(&[0, 2, 3])].concat()], &reader);
    assert_reads(&source, json!([{"new": 3, "b": 2, "a": 1}]));
    assert_eq!(binary(&source).unwrap(), longs(&[3, 2, 1]));
}

#[test]
fn named_types_match_without_their_namespace_or_by_alias() {
    let named = |name: &str, aliases: Json| with(enumeration(&["A"]), json!({"name": name, "aliases": aliases}));
    let writer = named("old.E", json!([]));
    for reader in [named("new.E", json!([])), named("old.S", json!(["E"])), named("new.S", json!(["old.E"]))] {
        assert_reads(&read_as(&writer, &[long(0)], &reader), json!(["A"]));
        assert_reads(&read_as(&writer, &[long(0)], &json!(["null", reader])), json!(["A"]));
    }
    for renamed in [named("S", json!([])), json!(["null", named("S", json!([]))])] {
        let source = read_as(&writer, &[long(0)], &renamed);
        assert_every_output_fails(&source, ErrorKind::SchemaMismatch, &["enum old.E", "enum S", "alias"]);
    }
}

#[test]
fn a_records_name_counts_only_where_it_chooses_a_branch() {
    let named = |name| record(name, json!([["id", "long"]]));
    let read = |writer: Json, data: &[i64], reader: Json| {
        let [writer, reader] = [("W", writer), ("R", reader)].map(|(name, type_)| record(name, json!([["f", type_]])));
        read_as(&writer, &[longs(data)], &reader)
    };
    for source in [
        read(named("A"), &[7], named("B")),
        read(named("A"), &[7], json!(["null", named("B")])),
        read(json!(["null", named("A")]), &[1, 7], named("B")),
        read(json!(["null", "string", named("A")]), &[2, 7], json!([named("B"), "string"])),
    ] {
        assert_eq!(plain(&source).unwrap(), [json!({"f": {"id": 7}})]);
    }
    for source in [
        read(named("Deleted"), &[7], json!([named("A"), named("B")])),
        read(named("deleted.Event"), &[7], json!([named("created.Event"), named("updated.Event")])),
        read(json!([named("A"), named("Deleted")]), &[1, 7], named("A")),
        read(json!([named("A"), named("Deleted")]), &[1, 7], json!([named("A"), named("B")])),
        read(json!([named("A"), named("Deleted")]), &[1, 7], json!(["null", named("B")])),
        read(json!([named("a.Deleted"), named("b.Deleted")]), &[1, 7], json!([named("a.Deleted"), "int"])),
    ] {
        assert_every_output_fails(&source, ErrorKind::SchemaMismatch, &["field f", "cannot be read as"]);
    }
}

#[test]
fn an_alias_takes_the_same_field_whatever_the_columns() {
    let reader = record("R", json!([["a", "int", {"aliases": ["b"], "default": 0}], ["b", "int"]])).to_string();
    let file = file(&record("R", json!([["b", "int"]])), &[long(1)]);
    assert_reads(&file.source(&[("schema", &reader)]), json!([{"a": 0, "b": 1}]));
    assert_reads(&file.source(&[("schema", &reader), ("columns", "a")]), json!([{"a": 0}]));
}

#[test]
fn defaults_of_every_type_fill_missing_fields() {
    let inner = record("Inner", json!([["given", "int"], ["own", "string", {"default": "own"}]]));
    for (type_, default, expected) in [
        (json!("null"), json!(null), json!(null)),
        (json!("boolean"), json!(true), json!(true)),
        (json!("int"), json!(-5), json!(-5)),
        (json!("long"), json!(i64::MAX), json!(i64::MAX)),
        (json!("float"), json!(1), json!(1.0)),
        (json!("double"), json!("NaN"), json!("NaN")),
        (json!("string"), json!("é"), json!("é")),
        (json!("bytes"), json!("\u{ff}\0"), json!("/wA=")),
        (fixed(2), json!("\u{ff}\0"), json!("/wA=")),
        (decimal("bytes", 4, 2), json!("\u{ff}"), json!("-0.01")),
        (enumeration(&["A", "B"]), json!("B"), json!("B")),
        (array("int"), json!([1, 2]), json!([1, 2])),
        (map(array("null")), json!({"k": [null]}), json!({"k": [null]})),
        (inner, json!({"given": 1}), json!({"given": 1, "own": "own"})),
        (json!(["null", "int"]), json!(null), json!(null)),
        (json!(["null", "int"]), json!(3), json!(3)),
    ] {
        let reader = record("R", json!([["added", type_, {"default": default}], ["a", "int"]]));
        let source = read_as(&record("R", json!([["a", "int"]])), &[long(1), long(2)], &reader);
        assert_reads(&source, json!([{"added": expected, "a": 1}, {"added": expected, "a": 2}]));
    }
}

#[test]
fn a_default_is_checked_only_when_it_is_needed() {
    let reader = record("R", json!([["a", "int", {"default": "seven"}]]));
    assert_reads(&read_as(&reader, &[long(1)], &reader), json!([{"a": 1}]));
    let source = read_as(&record("R", json!([["b", "int"]])), &[long(1)], &reader);
    assert_every_output_fails(&source, ErrorKind::SchemaMismatch, &["field a", "\"seven\"", "int"]);
}

#[test]
fn enum_symbols_match_by_name_or_take_the_default() {
    let reader = with(enumeration(&["C", "Other", "A"]), json!({"default": "Other"}));
    let source = read_as(&enumeration(&["A", "B", "C"]), &[long(0), long(1), long(2)], &reader);
    assert_reads(&source, json!(["A", "Other", "C"]));
}

#[test]
fn a_reader_union_prefers_the_exact_type_to_a_promotion() {
    let chosen = |reader: Json| json_records(&read_as(&json!("int"), &[long(1)], &reader), JsonStyle::Avro).unwrap();
    assert_eq!(chosen(json!(["double", "long", "int"])), [json!({"int": 1})]);
    assert_eq!(chosen(json!(["string", "double", "long"])), [json!({"double": 1.0})]);
}

#[test]
fn rules_apply_through_recursion() {
    let writer = record("L", json!([["n", "int"], ["gone", "string"], ["next", ["null", "L"]]]));
    let reader = record("L", json!([["next", ["L", "null"]], ["tag", "string", {"default": "t"}], ["n", "double"]]));
    let data = [long(1), sized("x"), longs(&[1, 2]), sized("y"), long(0)].concat();
    let expected = json!([{"n": 1.0, "tag": "t", "next": {"n": 2.0, "tag": "t", "next": null}}]);
    assert_reads(&read_as(&writer, &[data], &reader), expected);
}

#[test]
fn a_mismatch_that_every_record_has_fails_up_front_with_the_path_and_both_types() {
    let wrap = |type_: &Json| record("R", json!([["outer", array(record("S", json!([["inner", type_]])))]]));
    for (writer, reader, words) in [
        (json!("long"), json!("int"), ["has long", "as int"]),
        (json!("double"), json!("float"), ["has double", "as float"]),
        (json!("string"), json!(["null", "int"]), ["has string", "as [null, int]"]),
        (json!(["null", "string"]), json!("int"), ["has string", "as int"]),
        (array("int"), map("int"), ["has array", "as map"]),
        (fixed(2), fixed(3), ["2 bytes", "3 bytes"]),
        (enumeration(&["A"]), enumeration(&["B"]), ["enum E", "no symbol"]),
        (decimal("bytes", 4, 2), decimal("bytes", 4, 1), ["scale 2", "scale 1"]),
        (logical("long", "timestamp-micros"), logical("long", "timestamp-millis"), ["-micros", "-millis"]),
        (decimal("bytes", 5, 2), decimal("bytes", 4, 2), ["precision 5", "precision 4"]),
        (json!(["null", "long"]), json!(["null", "int"]), ["has long", "as int"]),
        (json!(["string", "double"]), json!(["string", "float"]), ["has double", "as float"]),
        (json!(["null", "string"]), json!(["null", "int"]), ["has string", "as [null, int]"]),
        (json!(["null", decimal("bytes", 4, 2)]), json!(["null", decimal("bytes", 4, 1)]), ["scale 2", "scale 1"]),
        (json!(["int", decimal(fixed(2), 4, 2)]), json!(["int", decimal("bytes", 4, 1)]), ["scale 2", "scale 1"]),
        (
            json!([logical("long", "time-micros"), "null"]),
            json!([logical("int", "time-millis"), "null"]),
            ["-mic", "-mil"],
        ),
    ] {
        // The array is empty, so no value has the type.
        let source = read_as(&wrap(&writer), &[long(0)], &wrap(&reader));
        assert_every_output_fails(&source, ErrorKind::SchemaMismatch, &["field outer.inner", words[0], words[1]]);
    }
    let source = read_as(&record("R", json!([["a", "int"]])), &[long(0)], &record("R", json!([["b", "int"]])));
    assert_every_output_fails(&source, ErrorKind::SchemaMismatch, &["field b", "no default"]);
}

#[test]
fn a_mismatch_that_depends_on_the_data_fails_only_on_its_record() {
    for (writer, reader, good, shown, bad, cause) in [
        (json!(["null", "int"]), json!("long"), longs(&[1, 5]), json!(5), long(0), "has null"),
        (json!(["int", "string"]), json!(["null", "int"]), longs(&[0, 5]), json!(5), longs(&[1, 0]), "has string"),
        (enumeration(&["A", "B"]), enumeration(&["A"]), long(0), json!("A"), long(1), "\"B\""),
    ] {
        let [writer, reader] = [writer, reader].map(|type_| record("R", json!([["f", type_]])));
        assert_reads(&read_as(&writer, std::slice::from_ref(&good), &reader), json!([{"f": shown}]));

        let source = read_as(&writer, &[good.clone(), good.clone(), bad, good], &reader);
        assert_every_output_fails(&source, ErrorKind::SchemaMismatch, &["record 2", "field f", cause]);
        assert_eq!(source.reader().unwrap().values().take_while(Result::is_ok).count(), 2);
        assert_eq!(source.scan().unwrap().map_while(Result::ok).map(|batch| batch.num_rows()).sum::<usize>(), 2);
    }
}

#[test]
fn the_reader_decides_the_logical_type() {
    let date = logical("int", "date");
    assert_eq!(plain(&read_as(&json!("int"), &[long(1)], &date)).unwrap(), [json!("1970-01-02")]);
    assert_reads(&read_as(&date, &[long(1)], &json!("long")), json!([1]));
}
