//! Converts a record to the `apache-avro` crate's values.

use apache_avro::types::Value;
use apache_avro::{BigDecimal, Decimal, Uuid};
use num_bigint::BigInt;

use super::input::Input;
use super::{Content, Datum, decimal};
use crate::error::{Error, Result};
use crate::schema::{Kind, Logical, TimeUnit};
use crate::stack;

pub(crate) fn to_value(datum: &Datum<'_>) -> Result<Value> {
    let value = match datum.content {
        Content::Null => Value::Null,
        Content::Boolean(value) => Value::Boolean(value),
        Content::Whole(value) => whole(value, datum),
        Content::Float(value) => Value::Float(value),
        Content::Double(value) => Value::Double(value),
        Content::Bytes(bytes) => binary(bytes, datum)?,
        Content::Decimal(decimal) => binary(decimal.bytes, datum)?,
        Content::Text(text) if datum.type_.logical == Some(Logical::Uuid) => Value::Uuid(parse_uuid(text)?),
        Content::Text(text) => Value::String(text.to_owned()),
        Content::Symbol(index, symbol) => Value::Enum(index, symbol.to_owned()),
        Content::Children(ref children) => stack::guarded(|| {
            let is_record = matches!(datum.type_.kind, Kind::Record(_));
            let converted = children.iter().map(|child| {
                let named = |error: Error| if is_record { error.in_field(child.key) } else { error };
                Ok((child.key.to_owned(), to_value(child).map_err(named)?))
            });
            match datum.type_.kind {
                Kind::Record(_) => converted.collect::<Result<_>>().map(Value::Record),
                Kind::Map(_) => converted.collect::<Result<_>>().map(Value::Map),
                _ => converted.map(|entry| Ok(entry?.1)).collect::<Result<_>>().map(Value::Array),
            }
        })?,
    };
    Ok(match datum.branch {
        Some(branch) => Value::Union(branch, Box::new(value)),
        None => value,
    })
}

pub(super) fn parse_uuid(text: &str) -> Result<Uuid> {
    text.parse().map_err(|_| Error::unrepresentable(format!("{text:.40?} is not a UUID")))
}

fn whole(value: i64, datum: &Datum<'_>) -> Value {
    use TimeUnit::*;
    match datum.type_.logical {
        Some(Logical::Date) => Value::Date(value as i32),
        Some(Logical::Time(Millis)) => Value::TimeMillis(value as i32),
        Some(Logical::Time(_)) => Value::TimeMicros(value),
        Some(Logical::Timestamp(Millis)) => Value::TimestampMillis(value),
        Some(Logical::Timestamp(Micros)) => Value::TimestampMicros(value),
        Some(Logical::Timestamp(Nanos)) => Value::TimestampNanos(value),
        Some(Logical::LocalTimestamp(Millis)) => Value::LocalTimestampMillis(value),
        Some(Logical::LocalTimestamp(Micros)) => Value::LocalTimestampMicros(value),
        Some(Logical::LocalTimestamp(Nanos)) => Value::LocalTimestampNanos(value),
        _ if matches!(datum.type_.kind, Kind::Int) => Value::Int(value as i32),
        _ => Value::Long(value),
    }
}

fn binary(bytes: &[u8], datum: &Datum<'_>) -> Result<Value> {
    Ok(match (datum.type_.logical, &datum.type_.kind) {
        (Some(Logical::Decimal { .. }), _) => {
            // That crate has no decimal of no bytes.
            Value::Decimal(Decimal::new(if bytes.is_empty() { &[0] } else { bytes }).map_err(Error::internal)?)
        }
        (Some(Logical::BigDecimal), _) => {
            let (unscaled, scale) = decimal::split_big(bytes)?;
            Value::BigDecimal(BigDecimal::new(BigInt::from_signed_bytes_be(unscaled), scale))
        }
        (Some(Logical::Uuid), _) => Value::Uuid(Uuid::from_bytes(Input(bytes).array()?)),
        (Some(Logical::Duration), _) => Value::Duration(Input(bytes).array::<12>()?.into()),
        (_, Kind::Fixed { size, .. }) => Value::Fixed(*size, bytes.to_vec()),
        _ => Value::Bytes(bytes.to_vec()),
    })
}
