//! Turns the JSON that Arrow holds for a record inside itself back into Avro binary.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::civil::{Date, DateTime, Time, datetime};

use super::bytes::Encoded;
use super::column::unfit;
use super::scalar::{self, Clock, Scalar, clock_of, other_kind, shortened};
use super::tokens::{self, Json, Token};
use crate::error::{Error, ErrorKind, Result};
use crate::options::ParsedOptions;
use crate::schema::{DURATION_KEYS, JsonForm, Kind, Logical, Record, Schema, Type, TypeId, encode_default};
use crate::stack;

const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

pub(super) fn write(schema: &Schema, id: TypeId, text: &str, limits: &ParsedOptions, out: &mut Encoded) -> Result<()> {
    // Each level of the data may be wrapped in the name of its branch.
    let tokens = tokens::parse(text, 2 * limits.max_depth)?;
    Converter { schema, limits, depth: 0 }.value(id, Json(&tokens), out)
}

#[derive(Clone, Copy)]
struct Converter<'a> {
    schema: &'a Schema,
    limits: &'a ParsedOptions,
    depth: usize,
}

impl Converter<'_> {
    fn value(&self, id: TypeId, json: Json<'_>, out: &mut Encoded) -> Result<()> {
        match (&self.schema[id].kind, json.token()) {
            (Kind::Null, Token::Null) => Ok(()),
            (Kind::Union(branches), _) => {
                let (index, json) = self.branch(id, branches, json)?;
                out.count(index);
                self.value(branches[index], json, out)
            }
            (Kind::Record(record), Token::Object(_)) => stack::guarded(|| self.inside()?.record(record, json, out)),
            (&Kind::Array(item), Token::Array(_)) => {
                self.inside()?.sequence(item, json.items().map(|json| (None, json)), out)
            }
            (&Kind::Map(value), Token::Object(_)) => {
                self.inside()?.sequence(value, json.members().map(|(key, json)| (Some(key), json)), out)
            }
            _ => self.leaf(id, json, out),
        }
    }

    fn inside(self) -> Result<Self> {
        match self.limits.max_depth {
            limit if self.depth == limit => Err(unfit(format!("the JSON is nested more than {limit} deep"))),
            _ => Ok(Self { depth: self.depth + 1, ..self }),
        }
    }

    fn record(&self, record: &Record, json: Json<'_>, out: &mut Encoded) -> Result<()> {
        let mut unused = HashMap::new();
        if let Some((twice, _)) = json.members().find(|&(name, json)| unused.insert(name, json).is_some()) {
            return Err(unfit("the JSON has this field twice").in_field(twice));
        }
        for field in &record.fields {
            let written = match unused.remove(&*field.name) {
                Some(json) => self.value(field.type_id, json, out),
                None => encode_default(self.schema, field, self.limits)
                    .and_then(|default| out.raw(&default.ok_or_else(|| unfit("the JSON lacks this field"))?)),
            };
            written.map_err(|error| error.in_field(&field.name))?;
        }
        unused.keys().min().map_or(Ok(()), |extra| Err(unfit("the schema lacks this field").in_field(extra)))
    }

    fn sequence<'t>(
        &self,
        id: TypeId,
        items: impl Iterator<Item = (Option<&'t str>, Json<'t>)> + Clone,
        out: &mut Encoded,
    ) -> Result<()> {
        if let count @ 1.. = items.clone().count() {
            out.count(count);
            out.empty_items += count as u64 * self.schema[id].empty_weight;
        }
        for (key, json) in items {
            key.map_or(Ok(()), |key| out.sized(key.as_bytes()))?;
            stack::guarded(|| self.value(id, json, out))?;
        }
        out.count(0);
        Ok(())
    }

    /// The index of the branch, and the value without the branch's name.
    fn branch<'t>(&self, id: TypeId, branches: &[TypeId], json: Json<'t>) -> Result<(usize, Json<'t>)> {
        let schema = self.schema;
        let find = |test: &dyn Fn(&Type) -> bool| branches.iter().position(|&branch| test(&schema[branch]));
        let unplaced = || unfit(format!("the JSON is of no branch of {}", schema.describe(id)));
        if let Token::Null = json.token() {
            return Ok((find(&Type::is_null).ok_or_else(unplaced)?, json));
        }
        if schema.values_in(branches) == 1 {
            return Ok((find(&|type_| !type_.is_null()).ok_or_else(unplaced)?, json));
        }
        let named = only_member(json).and_then(|(name, inner)| Some((find(&|type_| type_.label() == name)?, inner)));
        if schema.names_its_branches(branches) {
            return named.ok_or_else(|| unplaced().with_advice(r#"name the branch, as in {"long":7}"#));
        }
        let form = form_of(json);
        let plain = find(&|type_| type_.json_form() == form).or_else(|| match form {
            JsonForm::Whole => find(&|type_| type_.json_form() == JsonForm::Fraction),
            JsonForm::Object(_) => find(&|type_| type_.json_form() == JsonForm::Map),
            _ => None,
        });
        let fits =
            |&(index, json): &(usize, Json<'_>)| self.value(branches[index], json, &mut Encoded::default()).is_ok();
        let is_odd =
            |&(index, inner): &(usize, Json<'_>)| schema[branches[index]].odd_json_form() == Some(form_of(inner));
        match (named.filter(|named| is_odd(named) && fits(named)), plain.map(|index| (index, json))) {
            (Some(_), Some(plain)) if fits(&plain) => {
                Err(unfit(format!("the JSON could be of two branches of {}", schema.describe(id))))
            }
            (odd, plain) => odd.or(plain).ok_or_else(unplaced),
        }
    }

    fn leaf(&self, id: TypeId, json: Json<'_>, out: &mut Encoded) -> Result<()> {
        let (type_, mut bytes) = (&self.schema[id], Vec::new());
        let value = match (json.token(), &type_.kind, type_.logical) {
            (&Token::Boolean(value), ..) => Some(Scalar::Boolean(value)),
            (&Token::Whole(value), ..) => Some(Scalar::Whole(value)),
            (&Token::Float(value), Kind::Float, _) => Some(Scalar::Float(float_printed_as(value).unwrap_or(value))),
            (&Token::Float(value), ..) => Some(Scalar::Float(value)),
            (Token::Object(_), _, Some(Logical::Duration)) => duration(json),
            (Token::Text(text), Kind::Float | Kind::Double, _) => {
                text.parse().ok().filter(|value: &f64| !value.is_finite()).map(Scalar::Float)
            }
            (Token::Text(text), Kind::Int | Kind::Long, _) => clock_of(type_).and_then(|(clock, _)| time(clock, text)),
            (Token::Text(text), Kind::Bytes | Kind::Fixed { .. }, None) => {
                let not_base64 = |_| unfit(format!("{:?} is not Base64", shortened(text)));
                BASE64_STANDARD.decode_vec(&**text, &mut bytes).map_err(not_base64)?;
                Some(Scalar::Bytes(&bytes))
            }
            (Token::Text(text), ..) => Some(Scalar::Text(text)),
            _ => None,
        };
        let written = value.map_or_else(
            || Err(other_kind(self.schema, id)),
            |value| scalar::write(self.schema, id, value, self.limits, out),
        );
        // The column's type is right, so this is the fault of one value.
        written.map_err(
            |error: Error| if error.kind() == ErrorKind::SchemaMismatch { unfit(error.to_string()) } else { error },
        )
    }
}

fn only_member(json: Json<'_>) -> Option<(&str, Json<'_>)> {
    let mut members = json.members();
    members.next().filter(|_| matches!(json.token(), Token::Object(_)) && members.next().is_none())
}

fn form_of(json: Json<'_>) -> JsonForm<'_> {
    match json.token() {
        Token::Null => JsonForm::Null,
        Token::Boolean(_) => JsonForm::Boolean,
        Token::Whole(_) => JsonForm::Whole,
        Token::Float(_) => JsonForm::Fraction,
        Token::Text(_) => JsonForm::Text,
        Token::Array(_) => JsonForm::Array,
        Token::Object(_) => JsonForm::Object(json.members().map(|(key, _)| key).collect()),
    }
}

/// The float whose shortest digits were parsed as this double. Rounding twice can land on its neighbour.
fn float_printed_as(double: f64) -> Option<f64> {
    let near = double as f32;
    let is_printed_so = |float: &f32| zmij::Buffer::new().format(*float).parse() == Ok(double);
    [near, near.next_up(), near.next_down()].into_iter().find(is_printed_so).map(f64::from)
}

fn duration(json: Json<'_>) -> Option<Scalar<'static>> {
    let part = |name: &str| match json.members().find(|(key, _)| *key == name)?.1.token() {
        &Token::Whole(value) => i64::try_from(value).ok(),
        _ => None,
    };
    let [months, days, millis] = DURATION_KEYS.map(part);
    let interval = Scalar::Interval(months?, days?, i128::from(millis?) * 1_000_000);
    (json.members().count() == DURATION_KEYS.len()).then_some(interval)
}

/// Each is parsed and printed again, since the parsers would pass over an offset or a time of day.
fn time(clock: Clock, text: &str) -> Option<Scalar<'static>> {
    let local = if clock == Clock::Timestamp { text.strip_suffix('Z').unwrap_or(text) } else { text };
    let (moment, printed) = match clock {
        Clock::Date => local.parse().ok().map(|date: Date| (date.into(), date.to_string()))?,
        Clock::Time => local.parse().ok().map(|time: Time| (EPOCH.date().to_datetime(time), time.to_string()))?,
        Clock::Timestamp => local.parse().ok().map(|moment: DateTime| (moment, moment.to_string()))?,
        Clock::Elapsed => return None,
    };
    let is_whole = local.strip_prefix(&printed)?.bytes().all(|sign| matches!(sign, b'.' | b'0'));
    is_whole.then(|| Scalar::Time(clock, DateTime::duration_since(moment, EPOCH).as_nanos()))
}
