//! The `columns` and `position_columns` options.

use rangeio_avro::{ErrorKind, Source};
use serde_json::json;

use crate::outputs::*;
use crate::support::{Container, long, options, sized};

fn trips() -> Container {
    let stop = record("Stop", json!([["x", "int"], ["y", "int"]]));
    let schema = record("Trip", json!([["id", "int"], ["from", stop], ["via", array("Stop")], ["a.b,c", "int"]]));
    file(&schema, &[longs(&[1, 2, 3, 1, 4, 5, 0, 6])])
}

#[test]
fn columns_come_in_the_order_given() {
    let source = trips().source(&[("columns", r"a\.b\,c,via.y, id,from.x")]);
    assert_eq!(column_names(&source), ["a.b,c", "via", "id", "from"]);
    assert_reads(&source, json!([{"a.b,c": 6, "via": [{"y": 5}], "id": 1, "from": {"x": 2}}]));
    assert_eq!(binary(&source).unwrap(), longs(&[6, 1, 5, 0, 1, 2]));
}

#[test]
fn a_whole_field_includes_its_parts() {
    assert_reads(&trips().source(&[("columns", "from.y,from")]), json!([{"from": {"x": 2, "y": 3}}]));
}

#[test]
fn no_columns_give_row_counts() {
    assert_reads(&trips().source(&[("columns", "")]), json!([{}]));
    assert_reads(&file(&json!("int"), &[long(1), long(2)]).source(&[("columns", "")]), json!([{}, {}]));
}

#[test]
fn each_branch_of_a_union_keeps_the_fields_it_has() {
    let (a, b) = (record("A", json!([["x", "int"], ["y", "int"]])), record("B", json!([["z", "int"]])));
    let file = file(&record("R", json!([["u", [a, b]]])), &[longs(&[0, 1, 2]), longs(&[1, 3])]);
    assert_eq!(plain(&file.source(&[("columns", "u.y")])).unwrap(), [json!({"u": {"y": 2}}), json!({"u": {}})]);
}

#[test]
fn skipped_fields_are_not_decoded() {
    let schema =
        record("R", json!([["text", "string"], ["flag", "boolean"], ["e", enumeration(&["A"])], ["n", "int"]]));
    let file = file(&schema, &[[sized([0xff]), vec![9], longs(&[5, 1])].concat()]);
    assert_reads(&file.source(&[("columns", "n")]), json!([{"n": 1}]));
}

#[test]
fn an_unknown_column_is_named_with_the_choices() {
    let source = trips().source(&[("columns", "from.z")]);
    assert_every_output_fails(&source, ErrorKind::SchemaMismatch, &["field from", "\"z\"", "x, y"]);
    for malformed in ["a,,b", "a.", "a\\"] {
        assert_error(
            Source::from_bytes([], &options(&[("columns", malformed)])),
            ErrorKind::InvalidArgument,
            &["columns"],
        );
    }
}

#[test]
fn position_columns_locate_each_record() {
    let file = file(&json!("int"), &[long(7), long(8), long(9)]).block(1, long(10));
    let source = file.source(&[("position_columns", "true"), ("batch_rows", "2")]);
    let path = &source.files().unwrap()[0].path;
    let expected = [(7, 0, 0), (8, 0, 1), (9, 0, 2), (10, 1, 0)].map(|(value, block, index)| {
        json!({"value": value, "_file": path, "_block_offset": file.blocks[block].offset, "_record_index": index})
    });
    assert_reads(&source, json!(expected));
    let alone = trips().source(&[("position_columns", "true"), ("columns", "")]);
    assert_eq!(column_names(&alone), ["_file", "_block_offset", "_record_index"]);
    assert_eq!(plain(&alone).unwrap(), rows(&alone).unwrap());
}

#[test]
fn position_columns_replace_no_column() {
    let source = file(&record("R", json!([["_file", "int"]])), &[long(1)]).source(&[("position_columns", "true")]);
    assert_error(batches(&source), ErrorKind::SchemaMismatch, &["position_columns", "_file"]);
    assert_error(plain(&source), ErrorKind::SchemaMismatch, &["position_columns", "_file"]);
}
