//! Decimals and times that are read in a wider type keep their exact value.

use apache_avro::BigDecimal;
use fastrand::Rng;
use num_bigint::BigInt;
use rangeio_avro::ErrorKind;
use rangeio_avro::arrow_schema::DataType;
use serde_json::{Value as Json, json};

use crate::differing_files::{MERGE, folder};
use crate::outputs::*;
use crate::support::{long, sized};

/// A decimal on bytes, or on a fixed of a random name that has room for it, and the bytes of `value` in it.
fn stored(rng: &mut Rng, precision: u32, scale: u32, value: &BigInt) -> (Json, Vec<u8>) {
    let digits = value.to_signed_bytes_be();
    if rng.bool() {
        return (decimal("bytes", precision, scale), sized(digits));
    }
    let size = precision as usize * 5 / 12 + rng.usize(2..5);
    let padding = vec![if digits[0] < 0x80 { 0 } else { 0xff }; size - digits.len()];
    (
        decimal(with(fixed(size), json!({"name": format!("F{}", rng.u8(..))})), precision, scale),
        [padding, digits].concat(),
    )
}

#[test]
fn a_decimal_keeps_its_value_in_any_wider_one() {
    let mut rng = Rng::with_seed(14);
    for _ in 0..600 {
        let precision = rng.u32(1..80);
        let (scale, shift, extra) = (rng.u32(0..=precision), rng.u32(0..3) * rng.u32(0..12), rng.u32(0..3));
        let digits: String = (0..rng.u32(1..=precision)).map(|_| rng.choice(['0', '1', '5', '9']).unwrap()).collect();
        let value = digits.parse::<BigInt>().unwrap() * rng.choice([-1, 1]).unwrap();
        let wider = &value * BigInt::from(10).pow(shift);
        let (writer, data) = stored(&mut rng, precision, scale, &value);
        let (reader, expected) = stored(&mut rng, precision + shift + extra, scale + shift, &wider);
        let text = BigDecimal::new(wider.to_string().parse().unwrap(), (scale + shift).into()).to_plain_string();

        let source = read_as(&writer, std::slice::from_ref(&data), &reader);
        assert_reads(&source, json!([text]));
        assert_eq!(binary(&source).unwrap(), expected);
        let optional =
            read_as(&json!(["null", writer]), &[long(0), [long(1), data.clone()].concat()], &json!([reader, "null"]));
        assert_reads(&optional, json!([null, text]));

        let mut files = [(json!([["f", reader]]), expected), (json!([["f", writer]]), data)];
        assert_eq!(rows(&folder(&files, &[]).0).unwrap(), [json!({"f": text}), json!({"f": text})]);
        files.reverse();
        assert_reads(&folder(&files, MERGE).0, json!([{"f": text}, {"f": text}]));
    }
}

#[test]
fn merged_decimals_have_room_on_both_sides_of_the_point() {
    let files =
        [(json!([["f", decimal(fixed(1), 2, 0)]]), vec![99]), (json!([["f", decimal(fixed(1), 2, 2)]]), vec![157])];
    assert_error(batches(&folder(&files, &[]).0), ErrorKind::SchemaMismatch, &["1.avro", "merge_schemas"]);
    let (source, _folder) = folder(&files, MERGE);
    assert_reads(&source, json!([{"f": "99.00"}, {"f": "-0.99"}]));
    assert_eq!(source.arrow_schema().unwrap().field(0).data_type(), &DataType::Decimal128(4, 2));
}

#[test]
fn a_decimal_that_does_not_fit_is_an_error() {
    for precision in [4, 38, 39, 76] {
        let largest = BigInt::from(10).pow(precision - 2) - 1;
        let read = |value: BigInt| {
            let (writer, reader) = (decimal("bytes", precision, 0), decimal("bytes", precision, 2));
            read_as(&writer, &[sized(value.to_signed_bytes_be())], &reader)
        };
        assert_reads(&read(-&largest), json!([format!("-{largest}.00")]));
        assert_every_output_fails(&read(largest + 1), ErrorKind::SchemaMismatch, &["record 0", "does not fit"]);
    }
}

#[test]
fn a_time_is_read_in_a_finer_unit() {
    for (from, to, factor) in [
        (logical("int", "time-millis"), logical("long", "time-micros"), 1000),
        (logical("long", "timestamp-millis"), logical("long", "timestamp-micros"), 1000),
        (logical("long", "timestamp-millis"), logical("long", "timestamp-nanos"), 1_000_000),
        (logical("long", "local-timestamp-micros"), logical("long", "local-timestamp-nanos"), 1000),
    ] {
        let (time, finer) = (86_399_999, 86_399_999 * factor);
        let source = read_as(&json!(["null", from]), &[longs(&[1, time])], &json!([to, "null"]));
        assert_eq!(rows(&source).unwrap(), [json!({"value": finer})]);
        assert_eq!(binary(&source).unwrap(), longs(&[0, finer]));

        let mut files = [(json!([["f", to]]), long(finer)), (json!([["f", from]]), long(time))];
        assert_eq!(rows(&folder(&files, &[]).0).unwrap(), [json!({"f": finer}), json!({"f": finer})]);
        files.reverse();
        assert_error(batches(&folder(&files, &[]).0), ErrorKind::SchemaMismatch, &["1.avro", "merge_schemas"]);
        assert_eq!(rows(&folder(&files, MERGE).0).unwrap(), [json!({"f": finer}), json!({"f": finer})]);
    }
}

#[test]
fn a_timestamp_that_does_not_fit_is_an_error() {
    let year_9999 = long(253_402_300_799_000);
    let source = read_as(&logical("long", "timestamp-millis"), &[year_9999], &logical("long", "timestamp-nanos"));
    assert_every_output_fails(&source, ErrorKind::SchemaMismatch, &["253402300799000", "does not fit timestamp-nanos"]);
}
