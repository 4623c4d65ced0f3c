//! Prints one value that has no parts.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::SignedDuration;
use jiff::civil::{DateTime, datetime};
use jiff::fmt::temporal::DateTimePrinter;

use super::style::JsonStyle;
use crate::decode::decimal;
use crate::decode::input::{Input, not_utf8};
use crate::error::{Error, Result};
use crate::memory::Bytes;
use crate::options::ParsedOptions;
use crate::schema::{Logical, TimeUnit};

const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

pub(super) fn bytes(
    bytes: &[u8],
    logical: Option<Logical>,
    style: JsonStyle,
    options: &ParsedOptions,
    out: &mut Bytes,
) -> Result<()> {
    match (logical, style) {
        (Some(Logical::Decimal { scale, .. }), _) => {
            quoted(out, |out| decimal::write(bytes, scale.into(), options, out))
        }
        (Some(Logical::BigDecimal), _) => {
            let (unscaled, scale) = decimal::split_big(bytes)?;
            quoted(out, |out| decimal::write(unscaled, scale, options, out))
        }
        (Some(Logical::Uuid), _) => {
            let uuid = apache_avro::Uuid::from_bytes(Input(bytes).array()?);
            quoted(out, |out| out.put(uuid.hyphenated().encode_lower(&mut [0; 36]).as_bytes()))
        }
        (Some(Logical::Duration), _) => {
            let [months, days, milliseconds] = duration_parts(bytes)?;
            out.put(format!(r#"{{"months":{months},"days":{days},"milliseconds":{milliseconds}}}"#).as_bytes())
        }
        (_, JsonStyle::Avro) => quoted(out, |out| {
            bytes.chunks(4096).try_for_each(|chunk| {
                let escaped = serde_json::Value::String(chunk.iter().copied().map(char::from).collect()).to_string();
                out.put(&escaped.as_bytes()[1..escaped.len() - 1])
            })
        }),
        _ => match (style == JsonStyle::TextBytes).then(|| simdutf8::basic::from_utf8(bytes)) {
            Some(Ok(_)) => string(bytes, out),
            _ => quoted(out, |out| {
                let start = out.len();
                out.extend_to(start + bytes.len().div_ceil(3) * 4)?;
                BASE64_STANDARD.encode_slice(bytes, &mut out[start..]).map(drop).map_err(Error::internal)
            }),
        },
    }
}

/// Months, days and milliseconds.
pub(in crate::decode) fn duration_parts(bytes: &[u8]) -> Result<[u32; 3]> {
    let mut input = Input(bytes);
    Ok([input.array()?, input.array()?, input.array()?].map(u32::from_le_bytes))
}

#[inline(always)]
fn quoted(out: &mut Bytes, inside: impl FnOnce(&mut Bytes) -> Result<()>) -> Result<()> {
    out.put(b"\"")?;
    inside(out)?;
    out.put(b"\"")
}

/// `text` is UTF-8.
#[inline(always)]
pub(super) fn string(text: &[u8], out: &mut Bytes) -> Result<()> {
    // With no early exit this is vectorised, and most text needs no escape.
    if text.iter().fold(false, |found, &byte| found | (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
        return escaped(text, out);
    }
    quoted(out, |out| out.put(text))
}

#[inline(never)]
fn escaped(text: &[u8], out: &mut Bytes) -> Result<()> {
    let text = simdutf8::basic::from_utf8(text).map_err(|_| not_utf8())?;
    serde_json::to_writer(&mut *out, text).map_err(|_| out.budget().exhausted())
}

#[inline(always)]
pub(super) fn float<F: zmij::Float + Into<f64> + Copy>(value: F, out: &mut Bytes) -> Result<()> {
    match value.into() {
        wide if wide.is_finite() => out.put(zmij::Buffer::new().format_finite(value).as_bytes()),
        f64::INFINITY => out.put(b"\"Infinity\""),
        f64::NEG_INFINITY => out.put(b"\"-Infinity\""),
        _ => out.put(b"\"NaN\""),
    }
}

#[inline(always)]
pub(super) fn whole(value: i64, out: &mut Bytes) -> Result<()> {
    out.put(itoa::Buffer::new().format(value).as_bytes())
}

pub(super) fn temporal(value: i64, logical: Logical, out: &mut Bytes) -> Result<()> {
    let Some((moment, digits)) = moment(value, logical) else { return whole(value, out) };
    let printer = DateTimePrinter::new().precision(Some(digits));
    quoted(out, |out| {
        out.reserve("-009999-12-31T23:59:59.999999999Z".len())?;
        let text: &mut Vec<u8> = out;
        let printed = match logical {
            Logical::Date => printer.print_date(&moment.date(), &mut *text),
            Logical::Time(_) => printer.print_time(&moment.time(), &mut *text),
            _ => printer.print_datetime(&moment, &mut *text),
        };
        text.extend(matches!(logical, Logical::Timestamp(_)).then_some(b'Z'));
        printed.map_err(Error::internal)
    })
}

/// The date and time that `value` stands for, with its digits of a second. `None` if it is out of range.
fn moment(value: i64, logical: Logical) -> Option<(DateTime, u8)> {
    let (since_epoch, digits) = match logical {
        Logical::Date => (SignedDuration::from_secs(value.checked_mul(86_400)?), 0),
        Logical::Time(unit) if !(0..unit.per_day()).contains(&value) => return None,
        Logical::Time(unit) | Logical::Timestamp(unit) | Logical::LocalTimestamp(unit) => match unit {
            TimeUnit::Millis => (SignedDuration::from_millis(value), 3),
            TimeUnit::Micros => (SignedDuration::from_micros(value), 6),
            TimeUnit::Nanos => (SignedDuration::from_nanos(value), 9),
        },
        _ => return None,
    };
    Some((EPOCH.checked_add(since_epoch).ok()?, digits))
}
