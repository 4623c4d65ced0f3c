//! What each Avro type becomes in Arrow and in JSON.

use std::sync::Arc;

use arrow_schema::TimeUnit::*;
use arrow_schema::{DataType, Field, IntervalUnit};
use rangeio_avro::{ErrorKind, JsonStyle};
use serde_json::{Value as Json, json};

use crate::outputs::*;
use crate::support::{json_records, long, sized};

fn column(type_: &Json) -> Field {
    file(&record("R", json!([["f", type_]])), &[]).source(&[]).arrow_schema().unwrap().field(0).clone()
}

#[test]
fn each_type_has_its_arrow_type_and_its_json() {
    let required = |name, data_type| Field::new(name, data_type, false);
    let entries = DataType::Struct(vec![required("key", DataType::Utf8), required("value", DataType::Int32)].into());
    let choice = [("int", DataType::Int32), ("n.S", DataType::Struct(Vec::<Field>::new().into()))];
    let choice = DataType::Struct(choice.into_iter().map(|(name, type_)| Field::new(name, type_, true)).collect());
    let utc = |unit| DataType::Timestamp(unit, Some("UTC".into()));
    let uuid = "00010203-0405-0607-0809-0a0b0c0d0e0f";
    for (type_, data, data_type, expected) in [
        (json!("null"), vec![], DataType::Null, json!(null)),
        (json!("boolean"), vec![1], DataType::Boolean, json!(true)),
        (json!("int"), long(-1), DataType::Int32, json!(-1)),
        (json!("long"), long(i64::MIN), DataType::Int64, json!(i64::MIN)),
        (json!("float"), f32::NAN.to_le_bytes().into(), DataType::Float32, json!("NaN")),
        (json!("double"), f64::NEG_INFINITY.to_le_bytes().into(), DataType::Float64, json!("-Infinity")),
        (json!("string"), sized("\"é\n"), DataType::Utf8, json!("\"é\n")),
        (json!("bytes"), sized([0xff]), DataType::Binary, json!("/w==")),
        (fixed(2), vec![0, 1], DataType::FixedSizeBinary(2), json!("AAE=")),
        (enumeration(&["A"]), long(0), DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into()), json!("A")),
        (array("int"), longs(&[1, 5, 0]), DataType::new_list(DataType::Int32, false), json!([5])),
        (
            map("int"),
            longs(&[1, 0, 5, 0]),
            DataType::Map(Arc::new(required("entries", entries)), false),
            json!({"": 5}),
        ),
        (json!(["int"]), longs(&[0, 5]), DataType::Int32, json!(5)),
        (json!(["int", "null"]), long(1), DataType::Int32, json!(null)),
        (json!(["int", "null", record("n.S", json!([]))]), longs(&[0, 5]), choice, json!(5)),
        (logical("int", "date"), long(-1), DataType::Date32, json!("1969-12-31")),
        (logical("int", "date"), long(i32::MAX.into()), DataType::Date32, json!(i32::MAX)),
        (logical("int", "time-millis"), long(1), DataType::Time32(Millisecond), json!("00:00:00.001")),
        (logical("long", "time-micros"), long(1), DataType::Time64(Microsecond), json!("00:00:00.000001")),
        (logical("long", "timestamp-millis"), long(-1), utc(Millisecond), json!("1969-12-31T23:59:59.999Z")),
        (logical("long", "timestamp-micros"), long(i64::MAX), utc(Microsecond), json!(i64::MAX)),
        (logical("long", "timestamp-nanos"), long(1), utc(Nanosecond), json!("1970-01-01T00:00:00.000000001Z")),
        (
            logical("long", "local-timestamp-millis"),
            long(0),
            DataType::Timestamp(Millisecond, None),
            json!("1970-01-01T00:00:00.000"),
        ),
        (decimal("bytes", 38, 2), sized([0xfb]), DataType::Decimal128(38, 2), json!("-0.05")),
        (decimal(fixed(17), 39, 0), vec![0xff; 17], DataType::Decimal256(39, 0), json!("-1")),
        (decimal("bytes", 77, 1), sized([15]), DataType::Utf8, json!("1.5")),
        (logical("bytes", "big-decimal"), sized([sized([15]), long(-2)].concat()), DataType::Utf8, json!("1500")),
        (logical("string", "uuid"), sized(uuid), DataType::Utf8, json!(uuid)),
        (logical(fixed(16), "uuid"), (0..16).collect(), DataType::FixedSizeBinary(16), json!(uuid)),
        (
            logical(fixed(12), "duration"),
            [1u32, 2, 3].map(u32::to_le_bytes).concat(),
            DataType::Interval(IntervalUnit::MonthDayNano),
            json!({"months": 1, "days": 2, "milliseconds": 3}),
        ),
    ] {
        let source = file(&type_, &[data]).source(&[]);
        let schema = batches(&source).unwrap()[0].schema();
        assert_eq!((schema.field(0).name().as_str(), schema.field(0).data_type()), ("value", &data_type));
        assert_eq!(plain(&source).unwrap(), [expected], "{type_}");
    }
}

#[test]
fn only_a_union_with_null_is_nullable() {
    let nullable = [json!("int"), json!(["int"]), json!(["int", "string"]), json!(["int", "null"])];
    assert_eq!(nullable.map(|type_| column(&type_).is_nullable()), [false, false, false, true]);
}

#[test]
fn extension_types_mark_uuids_and_recursion() {
    assert_eq!(column(&logical(fixed(16), "uuid")).extension_type_name(), Some("arrow.uuid"));
    let recursive = column(&json!(["null", "R"]));
    assert_eq!((recursive.data_type(), recursive.extension_type_name()), (&DataType::Utf8, Some("arrow.json")));
    assert_eq!(recursive.extension_type_metadata(), Some(""));
}

#[test]
fn a_field_property_is_never_arrows_own_metadata() {
    let properties = json!({"ARROW:extension:name": "arrow.bool8", "ARROW:extension:metadata": "x", "_PL_CATEGORICAL2": "x", "doc": "d"});
    let schema = record("R", json!([["a", "long", properties], ["b", logical(fixed(16), "uuid"), properties]]));
    let schema = file(&schema, &[]).source(&[]).arrow_schema().unwrap();
    let [plain, uuid] = [0, 1].map(|index| schema.field(index));
    assert_eq!((plain.metadata().len(), &*plain.metadata()["doc"]), (1, "d"));
    assert_eq!((uuid.extension_type_name(), uuid.extension_type_metadata()), (Some("arrow.uuid"), Some("")));
}

#[test]
fn field_properties_become_metadata() {
    let schema = record("R", json!([["f", with(array("int"), json!({"element-id": 8})), {"field-id": 7, "doc": "d"}]]));
    let field = file(&schema, &[]).source(&[]).arrow_schema().unwrap().field(0).clone();
    assert_eq!([&field.metadata()["field-id"], &field.metadata()["doc"]], ["7", "d"]);
    let DataType::List(item) = field.data_type() else { panic!("{field}") };
    assert_eq!(item.metadata()["field-id"], "8");
}

#[test]
fn the_other_json_styles() {
    let schema = record("R", json!([["u", ["null", "bytes"]], ["b", "bytes"], ["d", logical("int", "date")]]));
    let source = file(&schema, &[[long(1), sized("é"), sized([0xff]), long(1)].concat()]).source(&[]);
    let read = |style| json_records(&source, style).unwrap();
    assert_eq!(read(JsonStyle::Avro), [json!({"u": {"bytes": "\u{c3}\u{a9}"}, "b": "\u{ff}", "d": 1})]);
    assert_eq!(read(JsonStyle::TextBytes), [json!({"u": "é", "b": "/w==", "d": "1970-01-02"})]);
}

#[test]
fn a_value_that_arrow_cannot_hold_names_its_field_and_the_way_out() {
    for (type_, data, stored) in [
        (logical("int", "time-millis"), long(86_400_000), json!(86_400_000)),
        (logical("long", "time-micros"), long(-1), json!(-1)),
        (decimal("bytes", 2, 0), sized([100]), json!("ZA==")),
        (decimal("bytes", 38, 0), sized([1; 18]), json!("AQEB".repeat(6))),
        (decimal("bytes", 39, 0), sized([1; 18]), json!("AQEB".repeat(6))),
        (logical(fixed(12), "duration"), vec![0xff; 12], json!("/".repeat(16))),
        (logical("bytes", "big-decimal"), sized([9]), json!("CQ==")),
    ] {
        let file = file(&record("R", json!([["a", record("S", json!([["b", type_]]))]])), &[data]);
        let words = ["record 0", "field a.b", "logical_types=ignore"];
        assert_error(batches(&file.source(&[])), ErrorKind::Unrepresentable, &words);
        assert_reads(&file.source(&[("logical_types", "ignore")]), json!([{"a": {"b": stored}}]));
    }
}

#[test]
fn json_holds_what_arrow_cannot() {
    let read = |type_: Json, data| plain(&file(&type_, &[data]).source(&[])).unwrap();
    assert_eq!(read(logical("int", "time-millis"), long(86_400_000)), [json!(86_400_000)]);
    assert_eq!(read(decimal("bytes", 2, 1), sized([100])), [json!("10.0")]);
}

#[test]
fn types_with_no_values_read_under_a_null() {
    let schema = record("R", json!([["e", ["null", enumeration(&[])]], ["u", array(json!([]))], ["f", fixed(0)]]));
    assert_reads(&file(&schema, &[longs(&[0, 0])]).source(&[]), json!([{"e": null, "u": [], "f": ""}]));
}
