//! What each output should make of a value.

use apache_avro::types::Value;
use apache_avro::{BigDecimal, Decimal, Uuid};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::SignedDuration;
use num_bigint::BigInt;
use serde_json::{Value as Json, json};

use super::{Body, Logical, NULL, Schema, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    Avro,
    /// A field's default in a schema.
    Default,
    /// An Arrow value, as `outputs::cell` shows it.
    Arrow,
    /// Plain, for a record inside itself in Arrow, where a union names a branch that is in doubt.
    Exact,
}

pub fn json(schema: &Schema, type_: &Type, value: &Value, style: Style) -> Json {
    Printer { schema, style, enclosing: Vec::new() }.json(type_, value)
}

struct Printer<'a> {
    schema: &'a Schema,
    style: Style,
    enclosing: Vec<&'a str>,
}

impl Printer<'_> {
    fn json(&mut self, type_: &Type, value: &Value) -> Json {
        let schema = self.schema;
        match (type_, value) {
            (Type::Union(branches), Value::Union(index, value)) => self.union(branches, *index as usize, value),
            (Type::Array(type_), Value::Array(items)) => items.iter().map(|item| self.json(type_, item)).collect(),
            (Type::Map(type_), Value::Map(entries)) => {
                entries.iter().map(|(key, value)| (key, self.json(type_, value))).collect()
            }
            (_, Value::Record(values)) => {
                let Some(Body::Record { fields, projected }) = schema.body(type_) else { unreachable!() };
                if self.style == Style::Arrow && !projected && self.enclosing.contains(&schema.label(type_)) {
                    return json(schema, type_, value, Style::Exact);
                }
                self.enclosing.push(schema.label(type_));
                let members =
                    fields.iter().zip(values).map(|(field, (name, value))| (name, self.json(&field.type_, value)));
                let object = members.collect();
                self.enclosing.pop();
                object
            }
            _ => self.logical(type_, value).unwrap_or_else(|| self.scalar(value)),
        }
    }

    fn union(&mut self, branches: &[Type], index: usize, value: &Value) -> Json {
        let (json, schema) = (self.json(&branches[index], value), self.schema);
        let values = || branches.iter().filter(|&branch| *branch != NULL);
        match self.style {
            _ if branches[index] == NULL => json,
            Style::Avro => json!({schema.label(&branches[index]): json}),
            Style::Exact if values().count() > 1 && self.is_in_doubt(branches, index, &json) => {
                json!({schema.label(&branches[index]): json})
            }
            Style::Arrow if values().count() > 1 => {
                let mut children: Json = values().map(|branch| (schema.label(branch), Json::Null)).collect();
                children[schema.label(&branches[index])] = json;
                children
            }
            _ => json,
        }
    }

    fn is_in_doubt(&self, branches: &[Type], index: usize, json: &Json) -> bool {
        let look =
            |type_: &Type| match (self.schema.label(type_), self.schema.logical(type_), self.schema.fields(type_)) {
                (.., Some(fields)) => {
                    let names: std::collections::BTreeSet<_> = fields.iter().map(|field| &field.name).collect();
                    format!("object {names:?}")
                }
                (_, Logical::Named("duration"), _) => "object of a duration".to_owned(),
                ("int" | "long", Logical::None, _) => "whole".to_owned(),
                ("float" | "double", ..) => "fraction".to_owned(),
                (label @ ("null" | "boolean" | "array" | "map"), ..) => label.to_owned(),
                _ => "text".to_owned(),
            };
        let looks: Vec<String> = branches.iter().map(look).collect();
        let are_alike = |a: &String, b: &String| a == b || (a == "map" && b.starts_with("object"));
        let has_twins = (0..looks.len()).any(|a| (0..looks.len()).any(|b| a != b && are_alike(&looks[a], &looks[b])));
        has_twins || (looks[index] == "text" && json.is_number()) || (looks[index] == "fraction" && json.is_string())
    }

    fn scalar(&self, value: &Value) -> Json {
        match value {
            Value::Boolean(value) => json!(value),
            Value::Int(value) => json!(value),
            Value::Long(value) => json!(value),
            Value::Float(value) => single(*value),
            Value::Double(value) => double(*value),
            Value::String(text) | Value::Enum(_, text) => json!(text),
            Value::Bytes(bytes) | Value::Fixed(_, bytes) => match self.style {
                Style::Plain | Style::Arrow | Style::Exact => json!(BASE64_STANDARD.encode(bytes)),
                _ => json!(bytes.iter().copied().map(char::from).collect::<String>()),
            },
            _ => Json::Null,
        }
    }

    /// `None` where the style shows the base type.
    fn logical(&self, type_: &Type, value: &Value) -> Option<Json> {
        let logical =
            Some(self.schema.logical(type_)).filter(|_| !matches!(self.style, Style::Avro | Style::Default))?;
        Some(match (lift(self.schema, type_, value), logical) {
            (Value::Decimal(unscaled), Logical::Decimal { scale, .. }) => {
                json!(BigDecimal::new(unscaled.into(), scale.into()).to_plain_string())
            }
            (Value::BigDecimal(decimal), _) => {
                json!(decimal.with_scale(decimal.fractional_digit_count().max(0)).to_plain_string())
            }
            (Value::Duration(duration), _) => {
                let parts: [u32; 3] = [duration.months().into(), duration.days().into(), duration.millis().into()];
                json!({"months": parts[0], "days": parts[1], "milliseconds": parts[2]})
            }
            _ if self.style == Style::Arrow => return None,
            (Value::Uuid(uuid), _) => json!(uuid.to_string()),
            (_, Logical::Named(name)) => json!(moment(name, self.scalar(value).as_i64()?)?),
            _ => return None,
        })
    }
}

pub fn single(value: f32) -> Json {
    if value.is_finite() {
        serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap()
    } else {
        double(value.into())
    }
}

pub fn double(value: f64) -> Json {
    if value.is_finite() { json!(value) } else { json!(value.to_string().replace("inf", "Infinity")) }
}

/// `None` beyond the year 9999, in either direction.
fn moment(logical: &str, value: i64) -> Option<String> {
    let (since, fraction) = match logical.rsplit('-').next()? {
        "date" => (SignedDuration::from_hours(value * 24), ""),
        "millis" => (SignedDuration::from_millis(value), "%.3f"),
        "micros" => (SignedDuration::from_micros(value), "%.6f"),
        _ => (SignedDuration::from_nanos(value), "%.9f"),
    };
    let moment = jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0).checked_add(since).ok()?;
    let year = if moment.year() < 0 { format!("{:07}", moment.year()) } else { format!("{:04}", moment.year()) };
    let format = match logical.split('-').next()? {
        "date" => format!("{year}-%m-%d"),
        "time" => format!("%T{fraction}"),
        "local" => format!("{year}-%m-%dT%T{fraction}"),
        _ => format!("{year}-%m-%dT%T{fraction}Z"),
    };
    Some(moment.strftime(&format).to_string())
}

/// The value with the logical types that the `apache-avro` crate gives it.
pub fn lift(schema: &Schema, type_: &Type, value: &Value) -> Value {
    match (type_, value) {
        (Type::Union(branches), Value::Union(index, value)) => {
            Value::Union(*index, lift(schema, &branches[*index as usize], value).into())
        }
        (Type::Array(type_), Value::Array(items)) => {
            Value::Array(items.iter().map(|item| lift(schema, type_, item)).collect())
        }
        (Type::Map(type_), Value::Map(entries)) => {
            Value::Map(entries.iter().map(|(key, value)| (key.clone(), lift(schema, type_, value))).collect())
        }
        (_, Value::Record(values)) => {
            let fields = schema.fields(type_).unwrap().iter().zip(values);
            Value::Record(
                fields.map(|(field, (name, value))| (name.clone(), lift(schema, &field.type_, value))).collect(),
            )
        }
        _ => lift_scalar(schema.logical(type_), value),
    }
}

fn lift_scalar(logical: Logical, value: &Value) -> Value {
    match (logical, value) {
        (Logical::Decimal { .. }, Value::Bytes(bytes) | Value::Fixed(_, bytes)) => {
            Value::Decimal(Decimal::new(bytes).unwrap())
        }
        (Logical::Named("date"), &Value::Int(days)) => Value::Date(days),
        (Logical::Named(_), &Value::Int(time)) => Value::TimeMillis(time),
        (Logical::Named(name), &Value::Long(time)) => match name {
            "time-micros" => Value::TimeMicros(time),
            "timestamp-millis" => Value::TimestampMillis(time),
            "timestamp-micros" => Value::TimestampMicros(time),
            "timestamp-nanos" => Value::TimestampNanos(time),
            "local-timestamp-millis" => Value::LocalTimestampMillis(time),
            "local-timestamp-micros" => Value::LocalTimestampMicros(time),
            _ => Value::LocalTimestampNanos(time),
        },
        (Logical::Named(_), Value::String(text)) => Value::Uuid(text.parse().unwrap()),
        (Logical::Named("uuid"), Value::Fixed(_, bytes)) => Value::Uuid(Uuid::from_slice(bytes).unwrap()),
        (Logical::Named(_), Value::Fixed(_, bytes)) => {
            Value::Duration(<[u8; 12]>::try_from(&bytes[..]).unwrap().into())
        }
        (Logical::Named(_), Value::Bytes(bytes)) => {
            // The generator keeps the length and the scale to a byte each.
            let [_, unscaled @ .., scale] = &bytes[..] else { unreachable!() };
            let scale = i64::from(scale >> 1) ^ -i64::from(scale & 1);
            Value::BigDecimal(BigDecimal::new(BigInt::from_signed_bytes_be(unscaled), scale))
        }
        _ => value.clone(),
    }
}
