//! A record as a typed, read-only value.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::call::{ErrorOut, produce, required};
use super::error::Status;
use super::text::{Bytes, Text, owned};
use rangeio_avro::internal::{BaseType, Content, Datum};
use rangeio_avro::{Error, Result};

/// A record or a part of one, lent by its reader. Any threads may use it at once.
///
/// A union's value has its branch's type. Lookups give NULL for what is not there and accept NULL, so they
/// can be chained and checked once, by the rangeio_value_as call at the end. For an error that names the
/// missing field, use rangeio_value_require.
pub type ValueHandle<'a> = Datum<'a>;

/// One of the RANGEIO_TYPE constants.
pub type ValueType = i32;
/// The type of a NULL pointer.
pub const RANGEIO_TYPE_ABSENT: ValueType = 0;
pub const RANGEIO_TYPE_NULL: ValueType = 1;
pub const RANGEIO_TYPE_BOOLEAN: ValueType = 2;
pub const RANGEIO_TYPE_INT: ValueType = 3;
pub const RANGEIO_TYPE_LONG: ValueType = 4;
pub const RANGEIO_TYPE_FLOAT: ValueType = 5;
pub const RANGEIO_TYPE_DOUBLE: ValueType = 6;
pub const RANGEIO_TYPE_BYTES: ValueType = 7;
pub const RANGEIO_TYPE_STRING: ValueType = 8;
pub const RANGEIO_TYPE_FIXED: ValueType = 9;
pub const RANGEIO_TYPE_ENUM: ValueType = 10;
pub const RANGEIO_TYPE_ARRAY: ValueType = 11;
pub const RANGEIO_TYPE_MAP: ValueType = 12;
pub const RANGEIO_TYPE_RECORD: ValueType = 13;

fn children<'a, 'b>(value: Option<&'b ValueHandle<'a>>) -> &'b [Datum<'a>] {
    match value.map(|value| &value.content) {
        Some(Content::Children(children)) => children,
        _ => &[],
    }
}

fn read<T>(value: Option<&ValueHandle<'_>>, wanted: &str, take: impl FnOnce(&Content<'_>) -> Option<T>) -> Result<T> {
    let datum = required(value, "the value")?;
    take(&datum.content).ok_or_else(|| wrong_type(datum, wanted))
}

fn wrong_type(datum: &Datum<'_>, wanted: &str) -> Error {
    Error::mismatch(format!("the value's type is {}, not {wanted}", datum.keyword())).in_field(datum.key)
}

/// The value's base type.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_type(value: Option<&ValueHandle<'_>>) -> ValueType {
    match value.map(Datum::base_type) {
        None => RANGEIO_TYPE_ABSENT,
        Some(BaseType::Null) => RANGEIO_TYPE_NULL,
        Some(BaseType::Boolean) => RANGEIO_TYPE_BOOLEAN,
        Some(BaseType::Int) => RANGEIO_TYPE_INT,
        Some(BaseType::Long) => RANGEIO_TYPE_LONG,
        Some(BaseType::Float) => RANGEIO_TYPE_FLOAT,
        Some(BaseType::Double) => RANGEIO_TYPE_DOUBLE,
        Some(BaseType::Bytes) => RANGEIO_TYPE_BYTES,
        Some(BaseType::String) => RANGEIO_TYPE_STRING,
        Some(BaseType::Fixed) => RANGEIO_TYPE_FIXED,
        Some(BaseType::Enum) => RANGEIO_TYPE_ENUM,
        Some(BaseType::Array) => RANGEIO_TYPE_ARRAY,
        Some(BaseType::Map) => RANGEIO_TYPE_MAP,
        Some(BaseType::Record) => RANGEIO_TYPE_RECORD,
    }
}

/// The full name of a record, enum or fixed type, or else a word such as "long".
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_type_name(value: Option<&ValueHandle<'_>>) -> Bytes {
    Bytes::of(value.map_or("", Datum::type_name))
}

/// The logical type, such as "timestamp-micros". It is empty if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_logical_type(value: Option<&ValueHandle<'_>>) -> Bytes {
    Bytes::of(value.and_then(Datum::logical_type).unwrap_or_default())
}

/// A decimal's digits after the point, or else 0.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_scale(value: Option<&ValueHandle<'_>>) -> u32 {
    value.and_then(Datum::scale).unwrap_or(0)
}

/// Which branch of its union the value is, or -1 outside a union.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_branch(value: Option<&ValueHandle<'_>>) -> i64 {
    value.and_then(|value| value.branch).map_or(-1, i64::from)
}

/// The value's name in its record or its key in its map. Otherwise it is empty.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_key(value: Option<&ValueHandle<'_>>) -> Bytes {
    Bytes::of(value.map_or("", |value| value.key))
}

/// The number of fields, items or entries of a record, array or map, or else 0.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_count(value: Option<&ValueHandle<'_>>) -> usize {
    children(value).len()
}

/// The field, item or entry at `index`, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_at<'a, 'b>(
    value: Option<&'b ValueHandle<'a>>,
    index: usize,
) -> Option<&'b ValueHandle<'a>> {
    children(value).get(index)
}

/// The field or map entry called `key`, or NULL. Of equal keys in a map, the last counts.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_get<'a, 'b>(
    value: Option<&'b ValueHandle<'a>>,
    key: Text<'_>,
) -> Option<&'b ValueHandle<'a>> {
    let (keyed, key) = (value.filter(|value| value.base_type() != BaseType::Array), key.raw()?.to_bytes());
    children(keyed).iter().rfind(|child| child.key.as_bytes() == key)
}

/// As rangeio_value_get, but a missing field or entry is RANGEIO_INVALID_ARGUMENT. The error names it, and lists
/// those that the value has.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_require<'a, 'b>(
    value: Option<&'b ValueHandle<'a>>,
    key: Text<'_>,
    child: Option<&mut MaybeUninit<&'b ValueHandle<'a>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(child, error, || {
        let (parent, name) = (required(value, "the value")?, required(key.raw(), "the key")?);
        rangeio_value_get(value, key).ok_or_else(|| missing(parent, &name.to_string_lossy()))
    })
}

fn missing(parent: &Datum<'_>, name: &str) -> Error {
    // A map's keys are data, of any number and length.
    const MOST_LISTED: usize = 50;
    let children = children(Some(parent));
    let names: Vec<_> = children.iter().take(MOST_LISTED).map(|child| format!("{:.100}", child.key)).collect();
    let instead = match (parent.base_type(), children.len()) {
        (BaseType::Record | BaseType::Map, 0) => "it is empty".to_owned(),
        (BaseType::Record | BaseType::Map, ..=MOST_LISTED) => format!("it has {}", names.join(", ")),
        (BaseType::Record | BaseType::Map, all) => {
            format!("it has {} and {} more", names.join(", "), all - MOST_LISTED)
        }
        _ => format!("its type is {}", parent.keyword()),
    };
    Error::argument(format!("the value has no field or entry called {name}; {instead}")).in_field(parent.key)
}

/// A boolean.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_as_boolean(
    value: Option<&ValueHandle<'_>>,
    boolean: Option<&mut MaybeUninit<bool>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(boolean, error, || {
        read(value, "boolean", |content| if let &Content::Boolean(boolean) = content { Some(boolean) } else { None })
    })
}

/// An int, a long, or the index of an enum's symbol.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_as_long(
    value: Option<&ValueHandle<'_>>,
    number: Option<&mut MaybeUninit<i64>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(number, error, || {
        read(value, "int, long or enum", |content| match *content {
            Content::Whole(number) => Some(number),
            Content::Symbol(index, _) => Some(index.into()),
            _ => None,
        })
    })
}

/// A float or a double.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_as_double(
    value: Option<&ValueHandle<'_>>,
    number: Option<&mut MaybeUninit<f64>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(number, error, || {
        read(value, "float or double", |content| match *content {
            Content::Float(number) => Some(number.into()),
            Content::Double(number) => Some(number),
            _ => None,
        })
    })
}

/// Bytes, a fixed, or the UTF-8 of a string or an enum's symbol.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_as_bytes(
    value: Option<&ValueHandle<'_>>,
    bytes: Option<&mut MaybeUninit<Bytes>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(bytes, error, || {
        read(value, "bytes, fixed, string or enum", |content| match *content {
            Content::Bytes(bytes) => Some(Bytes::of(bytes)),
            Content::Decimal(decimal) => Some(Bytes::of(decimal.bytes)),
            Content::Text(text) | Content::Symbol(_, text) => Some(Bytes::of(text)),
            _ => None,
        })
    })
}

/// A decimal or big-decimal as exact text with no exponent, such as "-12.50". Free it with rangeio_text_free.
/// One that is longer than max_decimal_digits is RANGEIO_LIMIT, as it is in JSON.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_value_as_decimal(
    value: Option<&ValueHandle<'_>>,
    text: Option<&mut MaybeUninit<*mut c_char>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(text, error, || {
        let datum = required(value, "the value")?;
        let text = datum.decimal_text().ok_or_else(|| wrong_type(datum, "decimal or big-decimal"))?;
        Ok(owned(&text.map_err(|error| error.in_field(datum.key))?))
    })
}
