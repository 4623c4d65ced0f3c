//! Builds small files, and reads each output in a form that can be compared.

use apache_avro::BigDecimal;
use apache_avro::types::Value;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, RecordBatch, StructArray};
use arrow_schema::{DataType, Field};
use base64::prelude::{BASE64_STANDARD, Engine};
use rangeio_avro::{Error, ErrorKind, JsonStyle, Result, Source};
use serde_json::{Value as Json, json};

use crate::model::expected::{double, single};
use crate::support::{Container, json_records, long};

/// A record type. A field is its name and type or, with a third part, has those attributes too.
pub fn record(name: &str, fields: Json) -> Json {
    let field = |parts: &Json| {
        let mut field = parts[2].clone();
        (field["name"], field["type"]) = (parts[0].clone(), parts[1].clone());
        field
    };
    json!({"type": "record", "name": name, "fields": fields.as_array().unwrap().iter().map(field).collect::<Json>()})
}

pub fn array(items: impl Into<Json>) -> Json {
    json!({"type": "array", "items": items.into()})
}

/// A file of one block.
pub fn file(schema: &Json, records: &[Vec<u8>]) -> Container {
    Container::new(&schema.to_string(), "null").block(records.len() as u64, records.concat())
}

pub fn batches(source: &Source) -> Result<Vec<RecordBatch>> {
    let batches = source.scan()?.collect::<Result<Vec<_>>>()?;
    for batch in &batches {
        assert_eq!(batch.schema(), source.arrow_schema()?);
        batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
    }
    Ok(batches)
}

/// The Arrow output, an object for each row.
pub fn rows(source: &Source) -> Result<Vec<Json>> {
    Ok(batches(source)?.into_iter().flat_map(rows_of).collect())
}

pub fn rows_of(batch: RecordBatch) -> impl Iterator<Item = Json> {
    let array = StructArray::from(batch);
    let field = Field::new("", array.data_type().clone(), false);
    (0..array.len()).map(move |row| cell(&field, &array, row))
}

/// Times as their numbers, decimals as text, bytes as Base64, and JSON columns parsed.
fn cell(field: &Field, array: &dyn Array, row: usize) -> Json {
    if array.is_null(row) {
        assert!(field.is_nullable(), "{field} has a null");
        return Json::Null;
    }
    let decimal =
        |unscaled: String, scale: i8| json!(BigDecimal::new(unscaled.parse().unwrap(), scale.into()).to_plain_string());
    match field.data_type() {
        DataType::Null => Json::Null,
        DataType::Boolean => json!(array.as_boolean().value(row)),
        DataType::Int32 | DataType::Date32 | DataType::Time32(_) => json!(array.to_data().buffer::<i32>(0)[row]),
        DataType::Int64 | DataType::Time64(_) | DataType::Timestamp(..) => json!(array.to_data().buffer::<i64>(0)[row]),
        DataType::Float32 => single(array.as_primitive::<Float32Type>().value(row)),
        DataType::Float64 => double(array.as_primitive::<Float64Type>().value(row)),
        DataType::Utf8 if field.extension_type_name() == Some("arrow.json") => {
            serde_json::from_str(array.as_string::<i32>().value(row)).unwrap()
        }
        DataType::Utf8 => json!(array.as_string::<i32>().value(row)),
        DataType::Binary => json!(BASE64_STANDARD.encode(array.as_binary::<i32>().value(row))),
        DataType::FixedSizeBinary(_) => json!(BASE64_STANDARD.encode(array.as_fixed_size_binary().value(row))),
        DataType::Decimal128(_, scale) => {
            decimal(array.as_primitive::<Decimal128Type>().value(row).to_string(), *scale)
        }
        DataType::Decimal256(_, scale) => {
            decimal(array.as_primitive::<Decimal256Type>().value(row).to_string(), *scale)
        }
        DataType::Interval(_) => {
            let value = array.as_primitive::<IntervalMonthDayNanoType>().value(row);
            json!({"months": value.months, "days": value.days, "milliseconds": value.nanoseconds / 1_000_000})
        }
        DataType::Dictionary(..) => {
            let dictionary = array.as_dictionary::<Int32Type>();
            json!(dictionary.values().as_string::<i32>().value(dictionary.key(row).unwrap()))
        }
        DataType::List(item) => {
            let items = array.as_list::<i32>().value(row);
            (0..items.len()).map(|index| cell(item, &items, index)).collect()
        }
        DataType::Map(..) => {
            let entries = array.as_map().value(row);
            let key = |index| entries.column(0).as_string::<i32>().value(index);
            (0..entries.len()).map(|index| (key(index), cell(&entries.fields()[1], entries.column(1), index))).collect()
        }
        DataType::Struct(fields) => {
            let children = fields.iter().zip(array.as_struct().columns());
            children.map(|(field, child)| (field.name(), cell(field, child, row))).collect()
        }
        other => unreachable!("{other}"),
    }
}

pub fn plain(source: &Source) -> Result<Vec<Json>> {
    json_records(source, JsonStyle::Plain)
}

pub fn values(source: &Source) -> Result<Vec<Value>> {
    source.reader()?.values().collect()
}

/// The record blocks' data, joined.
pub fn binary(source: &Source) -> Result<Vec<u8>> {
    let (mut reader, mut data) = (source.reader()?, Vec::new());
    while let Some(block) = reader.next_block()? {
        data.extend(block.data());
    }
    Ok(data)
}

/// For records that Arrow and plain JSON show alike.
#[track_caller]
pub fn assert_reads(source: &Source, expected: Json) {
    assert_eq!(json!(plain(source).unwrap()), expected, "as JSON");
    let is_bare = !source.avro_schema().unwrap().starts_with(r#"{"type":"record""#);
    let unwrapped = |row: Json| if is_bare && row.as_object().unwrap().len() == 1 { row["value"].clone() } else { row };
    assert_eq!(rows(source).unwrap().into_iter().map(unwrapped).collect::<Json>(), expected, "as Arrow");
    assert_eq!(values(source).unwrap().len(), expected.as_array().unwrap().len());
}

#[track_caller]
pub fn assert_error<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) -> Error {
    let Err(error) = result else { panic!("no error that says {words:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}: does not say {words:?}");
    error
}

#[track_caller]
pub fn assert_every_output_fails(source: &Source, kind: ErrorKind, words: &[&str]) {
    assert_error(batches(source), kind, words);
    assert_error(plain(source), kind, words);
    assert_error(binary(source), kind, words);
    assert_error(values(source), kind, words);
}

/// A file of one block, read with the schema `reader`.
pub fn read_as(writer: &Json, records: &[Vec<u8>], reader: &Json) -> Source {
    file(writer, records).source(&[("schema", &reader.to_string())])
}

pub fn longs(values: &[i64]) -> Vec<u8> {
    values.iter().copied().flat_map(long).collect()
}

pub fn map(values: impl Into<Json>) -> Json {
    json!({"type": "map", "values": values.into()})
}

pub fn enumeration(symbols: &[&str]) -> Json {
    json!({"type": "enum", "name": "E", "symbols": symbols})
}

pub fn fixed(size: usize) -> Json {
    json!({"type": "fixed", "name": "F", "size": size})
}

/// `base` with more attributes.
pub fn with(base: impl Into<Json>, attributes: Json) -> Json {
    let base = base.into();
    let mut type_ = if base.is_object() { base } else { json!({"type": base}) };
    type_.as_object_mut().unwrap().extend(attributes.as_object().unwrap().clone());
    type_
}

pub fn logical(base: impl Into<Json>, name: &str) -> Json {
    with(base, json!({"logicalType": name}))
}

pub fn decimal(base: impl Into<Json>, precision: u32, scale: u32) -> Json {
    with(base, json!({"logicalType": "decimal", "precision": precision, "scale": scale}))
}

pub fn column_names(source: &Source) -> Vec<String> {
    source.arrow_schema().unwrap().fields().iter().map(|field| field.name().clone()).collect()
}
