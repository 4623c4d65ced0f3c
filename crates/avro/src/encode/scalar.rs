//! Which value fits which Avro type. A value is written exactly, or not at all.

use apache_avro::Uuid;
use arrow_buffer::i256;
use num_bigint::BigInt;

use super::bytes::Encoded;
use super::column::unfit;
use super::decimal;
use crate::error::{Error, Result};
use crate::options::ParsedOptions;
use crate::schema::{Kind, Logical, Name, Schema, Type, TypeId};

pub(super) const NANOS_PER_DAY: i64 = 86_400_000_000_000;

/// The specification has no type for elapsed time in one unit. arrow-avro marks a long with these.
pub(super) const ELAPSED: [(&str, i64); 4] = [
    ("duration-seconds", 1_000_000_000),
    ("duration-millis", 1_000_000),
    ("duration-micros", 1_000),
    ("duration-nanos", 1),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Clock {
    Date,
    Time,
    Timestamp,
    Elapsed,
}

#[derive(Clone, Copy)]
pub(super) enum Scalar<'a> {
    Boolean(bool),
    Whole(i128),
    Float(f64),
    /// Unscaled, and the scale.
    Decimal(i256, i8),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// In nanoseconds.
    Time(Clock, i128),
    /// Months, days and nanoseconds.
    Interval(i64, i64, i128),
}

/// What a type of dates or times measures, and the nanoseconds in its unit.
pub(super) fn clock_of(type_: &Type) -> Option<(Clock, i64)> {
    Some(match type_.logical {
        Some(Logical::Date) => (Clock::Date, NANOS_PER_DAY),
        Some(Logical::Time(unit)) => (Clock::Time, NANOS_PER_DAY / unit.per_day()),
        Some(Logical::Timestamp(unit) | Logical::LocalTimestamp(unit)) => {
            (Clock::Timestamp, NANOS_PER_DAY / unit.per_day())
        }
        Some(_) => return None,
        None => {
            let (_, named) = type_.properties.iter().find(|(key, _)| key == "logicalType")?;
            (Clock::Elapsed, ELAPSED.iter().find(|(name, _)| *name == named.trim_matches('"'))?.1)
        }
    })
}

/// The error is a mismatch if the type takes no value of this kind.
pub(super) fn write(
    schema: &Schema,
    id: TypeId,
    value: Scalar<'_>,
    limits: &ParsedOptions,
    out: &mut Encoded,
) -> Result<()> {
    let type_ = &schema[id];
    let is_decimal = matches!(type_.logical, Some(Logical::Decimal { .. } | Logical::BigDecimal));
    let is_duration = type_.logical == Some(Logical::Duration);
    let inexact = |what: String| unfit(format!("{} cannot hold {what} exactly", schema.describe(id)));
    match (value, &type_.kind) {
        (Scalar::Boolean(value), Kind::Boolean) => out.raw(&[value.into()]),
        (Scalar::Whole(value), _) if matches!(type_.logical, Some(Logical::Time(unit)) if !(0..unit.per_day().into()).contains(&value)) => {
            Err(outside_the_day())
        }
        (Scalar::Time(Clock::Time, nanos), _)
            if matches!(type_.logical, Some(Logical::Time(_))) && !(0..NANOS_PER_DAY.into()).contains(&nanos) =>
        {
            Err(outside_the_day())
        }
        (Scalar::Whole(value), _) if is_decimal => decimal::write(value.into(), 0, type_, out),
        (Scalar::Whole(value), kind @ (Kind::Int | Kind::Long)) => {
            whole(value, kind, out).ok_or_else(|| inexact(value.to_string()))
        }
        (Scalar::Whole(value), kind @ (Kind::Float | Kind::Double)) => {
            let exact = Some(value as f64).filter(|&near| near as i128 == value);
            exact.and_then(|exact| float(exact, kind, out)).ok_or_else(|| inexact(value.to_string()))
        }
        (Scalar::Float(value), kind @ (Kind::Float | Kind::Double)) => {
            float(value, kind, out).ok_or_else(|| inexact(format!("{value:?}")))
        }
        // pandas turns a column of integers into floats once one is missing.
        (Scalar::Float(value), kind @ (Kind::Int | Kind::Long)) if type_.logical.is_none() => {
            let exact = (value.fract() == 0.0).then_some(value as i128);
            exact.and_then(|exact| whole(exact, kind, out)).ok_or_else(|| inexact(format!("{value:?}")))
        }
        (Scalar::Decimal(unscaled, scale), _) if is_decimal => {
            decimal::write(BigInt::from_signed_bytes_be(&unscaled.to_be_bytes()), scale.into(), type_, out)
        }
        // As DuckDB's sums of integers are.
        (Scalar::Decimal(value, 0), kind @ (Kind::Int | Kind::Long)) if type_.logical.is_none() => {
            value.to_i128().and_then(|value| whole(value, kind, out)).ok_or_else(|| inexact(value.to_string()))
        }
        (Scalar::Time(Clock::Elapsed, nanos), _) if is_duration => {
            let day = i128::from(NANOS_PER_DAY);
            duration(0, (nanos / day) as i64, nanos % day, out)
        }
        (Scalar::Interval(months, days, nanos), _) if is_duration => duration(months, days, nanos, out),
        (Scalar::Time(clock, nanos), kind @ (Kind::Int | Kind::Long)) => {
            let (_, unit) = clock_of(type_).filter(|own| own.0 == clock).ok_or_else(|| other_kind(schema, id))?;
            let exact = (nanos % i128::from(unit) == 0).then(|| nanos / i128::from(unit));
            exact.and_then(|exact| whole(exact, kind, out)).ok_or_else(|| inexact(format!("{nanos} nanoseconds")))
        }
        (Scalar::Text(text), _) if is_decimal => {
            let (unscaled, scale) = decimal::parse(text, limits)?;
            decimal::write(unscaled, scale, type_, out)
        }
        (Scalar::Text(text), kind) if type_.logical == Some(Logical::Uuid) => {
            let uuid = Uuid::try_parse(text).map_err(|_| not_a_uuid(text))?;
            if let Kind::String = kind { out.sized(text.as_bytes()) } else { out.raw(uuid.as_bytes()) }
        }
        (Scalar::Text(text), Kind::String | Kind::Bytes) => out.sized(text.as_bytes()),
        (Scalar::Text(text), Kind::Enum { symbols, name, .. }) => {
            let index = symbols.iter().position(|symbol| symbol == text);
            index.map(|index| out.count(index)).ok_or_else(|| unknown_symbol(text, name))
        }
        (Scalar::Bytes(bytes), _) if is_decimal => decimal::write_stored(bytes, type_, limits, out),
        (Scalar::Bytes(bytes), Kind::Bytes) => out.sized(bytes),
        (Scalar::Bytes(bytes), &Kind::Fixed { size, .. }) if bytes.len() == size => out.raw(bytes),
        (Scalar::Bytes(bytes), Kind::Fixed { .. }) => Err(inexact(format!("{} bytes", bytes.len()))),
        (Scalar::Bytes(bytes), Kind::String) if type_.logical.is_some() => {
            let uuid = Uuid::from_slice(bytes).map_err(|_| inexact(format!("{} bytes", bytes.len())))?;
            out.sized(uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()).as_bytes())
        }
        (Scalar::Bytes(bytes), Kind::String) => match simdutf8::basic::from_utf8(bytes) {
            Ok(_) => out.sized(bytes),
            Err(_) => Err(unfit("the bytes are not UTF-8, and their Avro type is string")),
        },
        _ => Err(other_kind(schema, id)),
    }
}

fn whole(value: i128, kind: &Kind, out: &mut Encoded) -> Option<()> {
    let value = i64::try_from(value).ok()?;
    (matches!(kind, Kind::Long) || i32::try_from(value).is_ok()).then(|| out.long(value))
}

fn float(value: f64, kind: &Kind, out: &mut Encoded) -> Option<()> {
    match kind {
        Kind::Double => out.data.extend(value.to_le_bytes()),
        _ if f64::from(value as f32) == value || value.is_nan() => out.data.extend((value as f32).to_le_bytes()),
        _ => return None,
    }
    Some(())
}

fn duration(months: i64, days: i64, nanos: i128, out: &mut Encoded) -> Result<()> {
    let millis = (nanos % 1_000_000 == 0).then_some(nanos / 1_000_000);
    let parts = [Some(months.into()), Some(days.into()), millis].map(|part| u32::try_from(part?).ok());
    let [Some(months), Some(days), Some(millis)] = parts else {
        return Err(unfit(format!(
            "a duration holds months, days and whole milliseconds from 0 to {}, and not {months} months, {days} days \
             and {nanos} nanoseconds",
            u32::MAX
        )));
    };
    out.raw([months, days, millis].map(u32::to_le_bytes).as_flattened())
}

#[cold]
fn outside_the_day() -> Error {
    unfit("the time is negative, or is 24:00 or later")
}

#[cold]
pub(super) fn other_kind(schema: &Schema, id: TypeId) -> Error {
    Error::mismatch(format!("the value is of another kind than {}", schema.describe(id)))
}

#[cold]
pub(super) fn not_a_uuid(text: &str) -> Error {
    unfit(format!("{:?} is not a UUID", shortened(text)))
}

#[cold]
pub(super) fn unknown_symbol(symbol: &str, name: &Name) -> Error {
    unfit(format!("the enum {} has no symbol {:?}", name.full, shortened(symbol)))
}

pub(super) fn shortened(text: &str) -> String {
    format!("{text:.100}")
}
