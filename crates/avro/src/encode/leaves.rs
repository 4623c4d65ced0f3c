//! Columns of values that have no parts.

use std::collections::HashMap;

use apache_avro::Uuid;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_buffer::{ArrowNativeType, ScalarBuffer, i256};
use arrow_schema::{DataType, IntervalUnit, TimeUnit};

use super::column::{Values, mismatch};
use super::scalar::{self, Clock, NANOS_PER_DAY, Scalar, clock_of, not_a_uuid, unknown_symbol};
use super::{decimal, json};
use crate::error::{ErrorKind, Result};
use crate::options::ParsedOptions;
use crate::schema::{Kind, Logical, Schema, Type, TypeId};

type Read<'a, T> = Box<dyn Fn(usize) -> T + 'a>;

pub(super) fn bind<'a>(
    schema: &'a Schema,
    id: TypeId,
    array: &'a dyn Array,
    limits: &'a ParsedOptions,
) -> Result<Values<'a>> {
    if let Some(values) = as_stored(&schema[id], array).or_else(|| of_text(schema, id, array, limits)) {
        return Ok(values);
    }
    let (read, sample) = scalars(array).ok_or_else(|| mismatch(array.data_type(), schema, id))?;
    // Whether a type takes values of this kind does not depend on the value.
    match scalar::write(schema, id, sample, limits, &mut Default::default()) {
        Err(error) if error.kind() == ErrorKind::SchemaMismatch => Err(mismatch(array.data_type(), schema, id)),
        _ => Ok(Values::by(move |row, out| scalar::write(schema, id, read(row), limits, out))),
    }
}

/// The quick ways, for arrays whose values need no conversion.
fn as_stored<'a>(type_: &'a Type, array: &'a dyn Array) -> Option<Values<'a>> {
    let data_type = array.data_type();
    let is_plain = matches!(data_type, DataType::Int32 | DataType::Int64);
    let has_same_unit = is_plain || arrow_clock(data_type).is_some_and(|clock| Some(clock) == clock_of(type_));
    Some(match (&type_.kind, type_.logical, data_type) {
        // Producers do not keep to the day: DuckDB has 24:00.
        (_, Some(Logical::Time(_)), _) => return None,
        (Kind::Int | Kind::Long, ..) if has_same_unit && data_type.primitive_width() == Some(4) => {
            Values::Int(natives(array))
        }
        (Kind::Long, ..) if has_same_unit => Values::Long(natives(array)),
        (Kind::Boolean, _, DataType::Boolean) => Values::Boolean(array.as_boolean().values().clone()),
        (Kind::Float, _, DataType::Float32) => Values::Float(array.as_primitive::<Float32Type>().values()),
        (Kind::Double, _, DataType::Float64) => Values::Double(array.as_primitive::<Float64Type>().values()),
        (Kind::String | Kind::Bytes, None, DataType::Utf8) => sized(array.as_string::<i32>()),
        (Kind::Bytes, None, DataType::Binary) => sized(array.as_binary::<i32>()),
        (Kind::String | Kind::Bytes, None, DataType::LargeUtf8) => large(array.as_string::<i64>()),
        (Kind::Bytes, None, DataType::LargeBinary) => large(array.as_binary::<i64>()),
        (Kind::String | Kind::Bytes, None, DataType::Utf8View) => {
            let views = array.as_string_view();
            Values::by(move |row, out| out.sized(views.value(row).as_bytes()))
        }
        (Kind::String, Some(Logical::Uuid), DataType::FixedSizeBinary(16)) => {
            let (uuids, _) = array.as_fixed_size_binary().value_data().as_chunks();
            Values::by(move |row, out| {
                let mut text = [0; 36];
                Uuid::from_bytes(uuids[row]).hyphenated().encode_lower(&mut text);
                out.count(text.len());
                out.start_of::<36>(&text, text.len())
            })
        }
        (kind, Some(Logical::Decimal { precision: precision @ ..=38, scale }), &DataType::Decimal128(_, places))
            if i64::from(places) == i64::from(scale) =>
        {
            let (values, bound) = (array.as_primitive::<Decimal128Type>().values(), 10u128.pow(precision));
            Values::by(move |row, out| match values[row] {
                value if value.unsigned_abs() < bound => decimal::write_small(value, kind, out),
                _ => Err(decimal::too_many_digits(precision)),
            })
        }
        _ => return None,
    })
}

fn natives<T: ArrowNativeType>(array: &dyn Array) -> ScalarBuffer<T> {
    let data = array.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

fn sized<T: ByteArrayType<Offset = i32>>(array: &arrow_array::GenericByteArray<T>) -> Values<'_> {
    Values::Sized(array.value_offsets(), array.value_data())
}

fn large<T: ByteArrayType<Offset = i64>>(array: &arrow_array::GenericByteArray<T>) -> Values<'_> {
    Values::LargeSized(array.value_offsets(), array.value_data())
}

/// Text that stands for a symbol, a UUID, or a record inside itself.
fn of_text<'a>(schema: &'a Schema, id: TypeId, array: &'a dyn Array, limits: &'a ParsedOptions) -> Option<Values<'a>> {
    let text = texts(array)?;
    Some(match (&schema[id].kind, schema[id].logical) {
        (Kind::Enum { symbols, name, .. }, _) => {
            let indices: HashMap<&str, usize> = symbols.iter().map(String::as_str).zip(0..).collect();
            let index = move |symbol| indices.get(symbol).copied().ok_or_else(|| unknown_symbol(symbol, name));
            Values::by(move |row, out| index(text(row)).map(|index| out.count(index)))
        }
        (Kind::String, Some(Logical::Uuid)) => Values::by(move |row, out| {
            let text = text(row);
            Uuid::try_parse(text).map_err(|_| not_a_uuid(text)).and_then(|_| out.sized(text.as_bytes()))
        }),
        (Kind::Record(_), _) => Values::by(move |row, out| json::write(schema, id, text(row), limits, out)),
        _ => return None,
    })
}

fn texts<'a>(array: &'a dyn Array) -> Option<Read<'a, &'a str>> {
    Some(match array.data_type() {
        DataType::Utf8 => reading(array.as_string::<i32>(), |array, row| array.value(row)),
        DataType::LargeUtf8 => reading(array.as_string::<i64>(), |array, row| array.value(row)),
        DataType::Utf8View => reading(array.as_string_view(), |array, row| array.value(row)),
        _ => return None,
    })
}

fn reading<'a, A, T>(array: &'a A, read: impl Fn(&'a A, usize) -> T + 'a) -> Read<'a, T> {
    Box::new(move |row| read(array, row))
}

/// What an Arrow type of dates or times measures, and the nanoseconds in its unit.
fn arrow_clock(data_type: &DataType) -> Option<(Clock, i64)> {
    let nanos = |unit: &TimeUnit| match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    };
    Some(match data_type {
        DataType::Date32 => (Clock::Date, NANOS_PER_DAY),
        DataType::Date64 => (Clock::Date, nanos(&TimeUnit::Millisecond)),
        DataType::Time32(unit) | DataType::Time64(unit) => (Clock::Time, nanos(unit)),
        DataType::Timestamp(unit, _) => (Clock::Timestamp, nanos(unit)),
        DataType::Duration(unit) => (Clock::Elapsed, nanos(unit)),
        _ => return None,
    })
}

/// How to read the array's values, and one of their kind.
fn scalars<'a>(array: &'a dyn Array) -> Option<(Read<'a, Scalar<'a>>, Scalar<'a>)> {
    type Found<'a> = (Read<'a, Scalar<'a>>, Scalar<'a>);
    fn each<'a, T: ArrowPrimitiveType>(array: &'a dyn Array, make: impl Fn(T::Native) -> Scalar<'a> + 'a) -> Found<'a> {
        let (values, sample) = (array.as_primitive::<T>().values(), make(T::default_value()));
        (Box::new(move |row| make(values[row])), sample)
    }
    fn bytes<'a, A>(array: &'a A, read: fn(&'a A, usize) -> &'a [u8]) -> Found<'a> {
        (reading(array, move |array, row| Scalar::Bytes(read(array, row))), Scalar::Bytes(&[]))
    }
    if let Some(text) = texts(array) {
        return Some((Box::new(move |row| Scalar::Text(text(row))), Scalar::Text("")));
    }
    if let Some((clock, unit)) = arrow_clock(array.data_type()) {
        let time = move |value: i64| Scalar::Time(clock, i128::from(value) * i128::from(unit));
        let values = match array.data_type().primitive_width() {
            Some(4) => natives::<i32>(array).iter().map(|&value| i64::from(value)).collect(),
            _ => natives::<i64>(array),
        };
        return Some((Box::new(move |row| time(values[row])), time(0)));
    }
    let whole = |value: i128| Scalar::Whole(value);
    let decimal = |scale: i8| move |value: i128| Scalar::Decimal(i256::from_i128(value), scale);
    Some(match *array.data_type() {
        DataType::Boolean => {
            (reading(array.as_boolean(), |array, row| Scalar::Boolean(array.value(row))), Scalar::Boolean(false))
        }
        DataType::Int8 => each::<Int8Type>(array, move |value| whole(value.into())),
        DataType::Int16 => each::<Int16Type>(array, move |value| whole(value.into())),
        DataType::Int32 => each::<Int32Type>(array, move |value| whole(value.into())),
        DataType::Int64 => each::<Int64Type>(array, move |value| whole(value.into())),
        DataType::UInt8 => each::<UInt8Type>(array, move |value| whole(value.into())),
        DataType::UInt16 => each::<UInt16Type>(array, move |value| whole(value.into())),
        DataType::UInt32 => each::<UInt32Type>(array, move |value| whole(value.into())),
        DataType::UInt64 => each::<UInt64Type>(array, move |value| whole(value.into())),
        DataType::Float16 => each::<Float16Type>(array, |value| Scalar::Float(value.into())),
        DataType::Float32 => each::<Float32Type>(array, |value| Scalar::Float(value.into())),
        DataType::Float64 => each::<Float64Type>(array, Scalar::Float),
        DataType::Decimal32(_, scale) => each::<Decimal32Type>(array, move |value| decimal(scale)(value.into())),
        DataType::Decimal64(_, scale) => each::<Decimal64Type>(array, move |value| decimal(scale)(value.into())),
        DataType::Decimal128(_, scale) => each::<Decimal128Type>(array, decimal(scale)),
        DataType::Decimal256(_, scale) => each::<Decimal256Type>(array, move |value| Scalar::Decimal(value, scale)),
        DataType::Binary => bytes(array.as_binary::<i32>(), |array, row| array.value(row)),
        DataType::LargeBinary => bytes(array.as_binary::<i64>(), |array, row| array.value(row)),
        DataType::BinaryView => bytes(array.as_binary_view(), |array, row| array.value(row)),
        DataType::FixedSizeBinary(_) => bytes(array.as_fixed_size_binary(), |array, row| array.value(row)),
        DataType::Interval(IntervalUnit::YearMonth) => {
            each::<IntervalYearMonthType>(array, |months| Scalar::Interval(months.into(), 0, 0))
        }
        DataType::Interval(IntervalUnit::DayTime) => each::<IntervalDayTimeType>(array, |span| {
            Scalar::Interval(0, span.days.into(), i128::from(span.milliseconds) * 1_000_000)
        }),
        DataType::Interval(IntervalUnit::MonthDayNano) => each::<IntervalMonthDayNanoType>(array, |span| {
            Scalar::Interval(span.months.into(), span.days.into(), span.nanoseconds.into())
        }),
        _ => return None,
    })
}
