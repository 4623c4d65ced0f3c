//! Which Arrow values the writer takes under a given schema. `tests/peers` has the types of real producers.

use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Field};
use rangeio_avro::{ErrorKind, Result, WriterOptions};
use serde_json::{Value as Json, json};

use crate::outputs::{assert_error, plain, record};
use crate::writing::{source, written};

fn write(columns: Vec<(&str, ArrayRef)>, schema: Option<Json>) -> Result<Vec<Json>> {
    let options = schema.iter().fold(WriterOptions::new(), |options, schema| options.schema(&schema.to_string()));
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    plain(&source(&written(&options, |writer| writer.write_batch(&batch))?))
}

fn as_type(array: impl Array + 'static, type_: Json) -> Result<Json> {
    let rows = write(vec![("column", Arc::new(array))], Some(record("R", json!([["column", type_]]))))?;
    Ok(rows.iter().map(|row| row["column"].clone()).collect())
}

fn logical(base: &str, name: &str) -> Json {
    json!({"type": base, "logicalType": name})
}

fn decimal(precision: u32, scale: u32) -> Json {
    json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
}

fn decimals(values: Vec<i128>, scale: i8) -> Decimal128Array {
    Decimal128Array::from(values).with_precision_and_scale(20, scale).unwrap()
}

fn suit() -> Json {
    json!({"type": "enum", "name": "Suit", "symbols": ["A", "B"]})
}

#[test]
fn a_value_is_converted_where_that_is_exact() {
    let cases = [
        (as_type(Int64Array::from(vec![-7]), json!("int")), json!([-7])),
        (as_type(Int64Array::from(vec![1 << 53]), json!("double")), json!([9007199254740992.0])),
        (as_type(UInt64Array::from(vec![u64::MAX]), decimal(20, 0)), json!(["18446744073709551615"])),
        (as_type(Float64Array::from(vec![0.5]), json!("float")), json!([0.5])),
        (as_type(Float64Array::from(vec![Some(3.0), None]), json!(["long", "null"])), json!([3, null])),
        (as_type(decimals(vec![-12_800, 12_800, 0], 3), decimal(4, 2)), json!(["-12.80", "12.80", "0.00"])),
        (as_type(decimals(vec![-128, 128, -129], 0), decimal(4, 0)), json!(["-128", "128", "-129"])),
        (as_type(StringArray::from(vec!["-0.5"]), decimal(4, 2)), json!(["-0.50"])),
        (as_type(StringArray::from(vec!["B"]), suit()), json!(["B"])),
        (as_type(Date64Array::from(vec![-86_400_000]), logical("int", "date")), json!(["1969-12-31"])),
        (as_type(Time64NanosecondArray::from(vec![2_000_000]), logical("int", "time-millis")), json!(["00:00:00.002"])),
        (
            as_type(TimestampSecondArray::from(vec![1]), logical("long", "timestamp-micros")),
            json!(["1970-01-01T00:00:01.000000Z"]),
        ),
        (as_type(Int64Array::from(vec![1 << 40]), json!(["int", "string", "long"])), json!([1i64 << 40])),
        (as_type(NullArray::new(1), json!(["null", "int"])), json!([null])),
    ];
    for (index, (written, expected)) in cases.into_iter().enumerate() {
        assert_eq!(written.unwrap(), expected, "case {index}");
    }
}

#[test]
fn a_value_that_does_not_fit_is_an_error_that_names_its_row_and_column() {
    let cases = [
        (as_type(Int64Array::from(vec![0, 1 << 31]), json!("int")), "2147483648"),
        (as_type(UInt64Array::from(vec![0, 1 << 63]), json!("long")), "9223372036854775808"),
        (as_type(Int64Array::from(vec![0, (1 << 53) + 1]), json!("double")), "exactly"),
        (as_type(Float64Array::from(vec![0.0, 0.1]), json!("float")), "0.1"),
        (as_type(Float64Array::from(vec![0.0, 1e30]), json!("long")), "1e30"),
        (as_type(Float64Array::from(vec![0.0, f64::NAN]), json!("long")), "NaN"),
        (as_type(Int32Array::from(vec![Some(0), None]), json!("int")), "null"),
        (as_type(decimals(vec![0, 1], 3), decimal(9, 2)), "places"),
        (as_type(decimals(vec![9999, 10_000], 2), decimal(4, 2)), "digits"),
        (as_type(decimals(vec![99, 100], 0), decimal(4, 2)), "digits"),
        (as_type(StringArray::from(vec!["1", "1_0"]), decimal(4, 2)), "not a decimal"),
        (as_type(StringArray::from(vec!["A", "C"]), suit()), "no symbol \"C\""),
        (as_type(StringArray::from(vec![&*"0".repeat(32), "id"]), logical("string", "uuid")), "not a UUID"),
        (as_type(BinaryArray::from(vec![&b"a"[..], b"\xff"]), json!("string")), "UTF-8"),
        (as_type(Time64NanosecondArray::from(vec![0, 1]), logical("long", "time-micros")), "1 nanoseconds"),
        (as_type(Time32MillisecondArray::from(vec![0, 86_400_000]), logical("int", "time-millis")), "24:00"),
        (as_type(Int64Array::from(vec![0, -1]), logical("long", "time-micros")), "negative"),
        (as_type(BinaryArray::from(vec![&b"a"[..], b"abc"]), decimal(4, 2)), "digits"),
        (as_type(TimestampSecondArray::from(vec![0, i64::MAX]), logical("long", "timestamp-millis")), "exactly"),
    ];
    for (written, words) in cases {
        assert_error(written, ErrorKind::Unrepresentable, &["record 1: field column: ", words]);
    }
}

#[test]
fn what_lies_under_a_null_or_is_in_no_row_is_not_checked() {
    let (field, hidden) = (Field::new("big", DataType::UInt64, false), UInt64Array::from(vec![u64::MAX, 1]));
    let nulls = Some(NullBuffer::from(vec![false, true]));
    let outer = StructArray::new(vec![field].into(), vec![Arc::new(hidden)], nulls);
    assert_eq!(write(vec![("a", Arc::new(outer))], None).unwrap(), [json!({"a": null}), json!({"a": {"big": 1}})]);
    let symbols = DictionaryArray::<Int8Type>::new(vec![1, 1].into(), Arc::new(StringArray::from(vec!["C", "B"])));
    assert_eq!(as_type(symbols, suit()).unwrap(), json!(["B", "B"]));
    let runs = RunArray::<Int32Type>::from_iter([Some("A"), Some("A"), None, Some("B")]).slice(1, 3);
    assert_eq!(as_type(runs, json!(["null", suit()])).unwrap(), json!(["A", null, "B"]));
}

#[test]
fn columns_go_to_fields_by_name_and_none_is_dropped() {
    let number = |value: i32| Arc::new(Int32Array::from(vec![value])) as ArrayRef;
    let fields = json!([["a", "int"], ["b", "int", {"aliases": ["old"]}], ["c", "int", {"default": 3}]]);
    let under = |columns| write(columns, Some(record("R", fields.clone())));
    assert_eq!(under(vec![("old", number(2)), ("a", number(1))]).unwrap(), [json!({"a": 1, "b": 2, "c": 3})]);
    let (a, b) = (("a", number(1)), ("b", number(2)));
    assert_error(under(vec![a.clone()]), ErrorKind::SchemaMismatch, &["field b", "no default"]);
    assert_error(under(vec![a.clone(), b, ("d", number(4))]), ErrorKind::SchemaMismatch, &["field d", "no field"]);
    assert_error(under(vec![a.clone(), a]), ErrorKind::SchemaMismatch, &["field a", "two columns"]);
    for type_ in [json!("long"), logical("int", "date"), json!("string")] {
        let written = as_type(TimestampSecondArray::from(vec![0]), type_);
        assert_error(written, ErrorKind::SchemaMismatch, &["field column", "Timestamp"]);
    }
}

#[test]
fn a_name_that_java_would_refuse_is_an_error() {
    let named = |name| write(vec![(name, Arc::new(Int32Array::from(vec![1])))], None);
    for name in ["größe", "名前", "_1", "string"] {
        assert_eq!(named(name).unwrap(), [json!({name: 1})]);
    }
    for name in ["", "1st", "unit price", "a.b", "a-b", "m²", "e\u{301}", "𝐚", "नाम"] {
        assert_error(named(name), ErrorKind::Unrepresentable, &[&format!("{name:?}"), "rename"]);
    }
}
