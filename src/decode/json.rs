//! Prints checked Avro binary, already in the reader's schema, as JSON.

use std::io::Write;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::SignedDuration;
use jiff::civil::{DateTime, datetime};
use jiff::fmt::temporal::DateTimePrinter;

use super::input::Input;
use super::{Decoder, POSITION_COLUMNS, check_position_names, decimal, too_expansive};
use crate::error::{Error, Result};
use crate::memory::Bytes;
use crate::options::Values;
use crate::schema::{Kind, Logical, Schema, TimeUnit, Type, TypeId, VALUE_COLUMN};
use crate::stack;

/// `\u0000` is the longest that one byte of a string or of bytes becomes.
const MAX_ESCAPE: usize = 6;
const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

/// How records are written as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JsonStyle {
    /// Unions as their value, logical types as text, bytes as Base64.
    Plain,
    /// The same, but bytes that are UTF-8 are written as text.
    PlainWithTextBytes,
    /// The JSON encoding of Avro's specification.
    Avro,
}

/// Where a record is stored.
#[derive(Clone, Copy)]
pub(crate) struct Position<'a> {
    pub(crate) path: &'a str,
    pub(crate) offset: u64,
    pub(crate) index: u64,
}

pub(crate) struct JsonWriter {
    schema: Arc<Schema>,
    options: Arc<Values>,
    style: JsonStyle,
    /// By type: its field names, symbols or branch names, quoted and with the signs around them.
    names: Vec<Vec<String>>,
}

impl JsonWriter {
    pub(crate) fn new(decoder: &Decoder, style: JsonStyle) -> Result<Self> {
        let schema = decoder.plan.reader.clone();
        if let Some(record) = schema.root_record().filter(|_| decoder.options.position_columns) {
            check_position_names(record.fields.iter().map(|field| &*field.name))?;
        }
        let quoted = |name: &str| serde_json::Value::from(name).to_string();
        let names_of = |type_: &Type| match &type_.kind {
            Kind::Record(record) => {
                let commas = std::iter::once("").chain(std::iter::repeat(","));
                commas.zip(&record.fields).map(|(comma, field)| format!("{comma}{}:", quoted(&field.name))).collect()
            }
            Kind::Enum { symbols, .. } => symbols.iter().map(|symbol| quoted(symbol)).collect(),
            Kind::Union(branches) => branches.iter().map(|&id| format!("{{{}:", quoted(schema[id].label()))).collect(),
            _ => Vec::new(),
        };
        Ok(Self {
            names: schema.types().iter().map(names_of).collect(),
            options: decoder.options.clone(),
            schema,
            style,
        })
    }

    pub(crate) fn style(&self) -> JsonStyle {
        self.style
    }

    /// Writes a whole record, with its position if the options ask for that.
    pub(crate) fn record(&self, bytes: &[u8], position: Position<'_>, out: &mut Bytes) -> Result<()> {
        if !self.options.position_columns {
            return self.value(self.schema.root, bytes, out);
        }
        let comma = if let Some(record) = self.schema.root_record() {
            self.value(self.schema.root, bytes, out)?;
            out.pop();
            if record.fields.is_empty() { "" } else { "," }
        } else {
            out.put(format!("{{\"{VALUE_COLUMN}\":").as_bytes())?;
            self.value(self.schema.root, bytes, out)?;
            ","
        };
        let [file, offset, index] = POSITION_COLUMNS;
        write!(out, "{comma}\"{file}\":").map_err(|_| out.budget().exhausted())?;
        string(position.path, out)?;
        let written = write!(out, ",\"{offset}\":{},\"{index}\":{}}}", position.offset, position.index);
        written.map_err(|_| out.budget().exhausted())
    }

    pub(super) fn value(&self, id: TypeId, bytes: &[u8], out: &mut Bytes) -> Result<()> {
        let ceiling = (out.len() + bytes.len() * MAX_ESCAPE).saturating_add(self.options.max_expansion_bytes);
        Printer { writer: self, input: Input(bytes), out, ceiling }.value(id, 0)
    }
}

struct Printer<'a> {
    writer: &'a JsonWriter,
    input: Input<'a>,
    out: &'a mut Bytes,
    ceiling: usize,
}

impl Printer<'_> {
    fn value(&mut self, id: TypeId, depth: usize) -> Result<()> {
        let type_ = &self.writer.schema[id];
        let names = &self.writer.names[id.index()];
        let is_avro = self.writer.style == JsonStyle::Avro;
        let logical = type_.logical.filter(|_| !is_avro);
        match &type_.kind {
            Kind::Null => self.out.put(b"null"),
            Kind::Boolean => self.out.put(if self.input.boolean()? { b"true" } else { b"false" }),
            Kind::Int | Kind::Long => whole(self.input.long()?, logical, self.out),
            Kind::Float => float(f32::from_le_bytes(self.input.array()?), self.out),
            Kind::Double => float(f64::from_le_bytes(self.input.array()?), self.out),
            Kind::String => string(self.input.text()?, self.out),
            Kind::Bytes => self.input.bytes().and_then(|bytes| self.bytes(bytes, logical)),
            Kind::Fixed { size, .. } => self.input.take(*size).and_then(|bytes| self.bytes(bytes, logical)),
            Kind::Enum { .. } => self.out.put(self.input.choice(names, "enum symbol")?.1.as_bytes()),
            Kind::Union(branches) => {
                let (index, &branch) = self.input.choice(branches, "union branch")?;
                if !is_avro || self.writer.schema[branch].is_null() {
                    return self.value(branch, depth);
                }
                self.out.put(names[index].as_bytes())?;
                self.value(branch, depth)?;
                self.out.put(b"}")
            }
            &Kind::Array(items) => stack::guarded_at(depth + 1, || self.items(items, b"[]", depth + 1)),
            &Kind::Map(values) => stack::guarded_at(depth + 1, || self.items(values, b"{}", depth + 1)),
            Kind::Record(record) => stack::guarded_at(depth + 1, || {
                self.out.put(b"{")?;
                for (field, key) in record.fields.iter().zip(names) {
                    self.out.put(key.as_bytes())?;
                    self.value(field.type_id, depth + 1).map_err(|error| error.in_field(&field.name))?;
                    self.check_growth()?;
                }
                self.out.put(b"}")
            }),
        }
    }

    fn items(&mut self, id: TypeId, &[open, close]: &[u8; 2], depth: usize) -> Result<()> {
        self.out.put(&[open])?;
        let start = self.out.len();
        while let count @ 1.. = self.input.item_count()? {
            for _ in 0..count {
                if self.out.len() > start {
                    self.out.put(b",")?;
                }
                if open == b'{' {
                    string(self.input.text()?, self.out)?;
                    self.out.put(b":")?;
                }
                self.value(id, depth)?;
                self.check_growth()?;
            }
        }
        self.out.put(&[close])
    }

    #[inline]
    fn check_growth(&self) -> Result<()> {
        if self.out.len() > self.ceiling { Err(too_expansive(&self.writer.options)) } else { Ok(()) }
    }

    fn bytes(&mut self, bytes: &[u8], logical: Option<Logical>) -> Result<()> {
        let (out, options) = (&mut *self.out, &*self.writer.options);
        match (logical, self.writer.style) {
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
                    let escaped =
                        serde_json::Value::String(chunk.iter().copied().map(char::from).collect()).to_string();
                    out.put(&escaped.as_bytes()[1..escaped.len() - 1])
                })
            }),
            (_, style) => match (style == JsonStyle::PlainWithTextBytes).then(|| simdutf8::basic::from_utf8(bytes)) {
                Some(Ok(text)) => string(text, out),
                _ => quoted(out, |out| {
                    let start = out.len();
                    out.extend_to(start + bytes.len().div_ceil(3) * 4)?;
                    BASE64_STANDARD.encode_slice(bytes, &mut out[start..]).map(drop).map_err(Error::internal)
                }),
            },
        }
    }
}

/// Months, days and milliseconds.
pub(super) fn duration_parts(bytes: &[u8]) -> Result<[u32; 3]> {
    let mut input = Input(bytes);
    Ok([input.array()?, input.array()?, input.array()?].map(u32::from_le_bytes))
}

fn quoted(out: &mut Bytes, inside: impl FnOnce(&mut Bytes) -> Result<()>) -> Result<()> {
    out.put(b"\"")?;
    inside(out)?;
    out.put(b"\"")
}

fn string(text: &str, out: &mut Bytes) -> Result<()> {
    serde_json::to_writer(&mut *out, text).map_err(|_| out.budget().exhausted())
}

fn float<F: zmij::Float + Into<f64> + Copy>(value: F, out: &mut Bytes) -> Result<()> {
    match value.into() {
        wide if wide.is_finite() => out.put(zmij::Buffer::new().format_finite(value).as_bytes()),
        f64::INFINITY => out.put(b"\"Infinity\""),
        f64::NEG_INFINITY => out.put(b"\"-Infinity\""),
        _ => out.put(b"\"NaN\""),
    }
}

fn whole(value: i64, logical: Option<Logical>, out: &mut Bytes) -> Result<()> {
    let Some((logical, (moment, digits))) = logical.and_then(|logical| Some((logical, moment(value, logical)?))) else {
        return out.put(itoa::Buffer::new().format(value).as_bytes());
    };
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
