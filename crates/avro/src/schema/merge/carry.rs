//! Rewrites a field's default for the merged type, so that it stays the same value.

use serde_json::{Map, Value};

use super::super::branches::Branches;
use super::super::json::with_json;
use super::super::resolve::match_fields;
use super::super::widen::{FinerUnit, WiderDecimal, exact_double};
use super::super::{ChosenBy, Kind, Record, Schema, TypeId, defaults};
use crate::options::ParsedOptions;
use crate::stack;

pub(super) struct Carrier<'a> {
    pub(super) own: &'a Schema,
    pub(super) merged: &'a Schema,
    pub(super) limits: &'a ParsedOptions,
}

impl Carrier<'_> {
    /// `text` is a valid default of `from`. `None` if `to` has no way to say it.
    pub(super) fn default(&self, from: TypeId, to: TypeId, text: &str) -> Option<String> {
        with_json(text, self.limits, |json| Ok(self.value(from, to, json).map(|json| json.to_string()))).ok()?
    }

    fn value(&self, from: TypeId, to: TypeId, json: &Value) -> Option<Value> {
        // The stand-in for a column that is not read.
        if self.merged[to].is_null() {
            return Some(Value::Null);
        }
        let taken = |schema: &Schema, id: TypeId, json: &Value| match schema.branches(&id) {
            [_] => Some(0),
            branches => branches.iter().position(|&branch| defaults::fits(schema, branch, json, self.limits)),
        };
        let source = taken(self.own, from, json)?;
        let (_, target) = Branches::new(self.merged, to, ChosenBy::Files).pair(self.own, from)[source]?;
        let (written, wanted) = (self.own.branches(&from)[source], self.merged.branches(&to)[target]);
        let carried = stack::guarded(|| self.branch(written, wanted, json))?;
        (taken(self.merged, to, &carried) == Some(target)).then_some(carried)
    }

    fn branch(&self, from: TypeId, to: TypeId, json: &Value) -> Option<Value> {
        let (written, wanted) = (&self.own[from], &self.merged[to]);
        if let Some(finer) = FinerUnit::between(written, wanted) {
            return finer.apply(json.as_i64()?).ok().map(Value::from);
        }
        if let Some(wider) = WiderDecimal::between(written, wanted).filter(|wider| !wider.keeps_bytes()) {
            let padded = |padding, sign, digits: &[u8]| Ok(as_bytes(&[&vec![sign; padding], digits].concat()));
            return wider.apply(&defaults::bytes_of(json)?, self.limits, padded).ok();
        }
        match (&written.kind, &wanted.kind, json) {
            (Kind::Long, Kind::Double, _) => exact_double(json.as_i64()?).map(|_| json.clone()),
            (Kind::String, Kind::Bytes, Value::String(text)) => Some(as_bytes(text.as_bytes())),
            (&Kind::Array(from), &Kind::Array(to), Value::Array(items)) => {
                items.iter().map(|item| self.value(from, to, item)).collect()
            }
            (&Kind::Map(from), &Kind::Map(to), Value::Object(entries)) => {
                entries.iter().map(|(key, item)| Some((key, self.value(from, to, item)?))).collect()
            }
            (Kind::Record(from), Kind::Record(to), Value::Object(given)) => self.record(from, to, given),
            _ => Some(json.clone()),
        }
    }

    fn record(&self, written: &Record, wanted: &Record, given: &Map<String, Value>) -> Option<Value> {
        let fields = written.fields.iter().zip(match_fields(written, wanted)).map(|(field, target)| {
            let target = &wanted.fields[target?];
            let carry = |json: &Value| self.value(field.type_id, target.type_id, json);
            let carried = match given.get(&field.name) {
                Some(json) => carry(json),
                None => with_json(field.default.as_ref()?, self.limits, |json| Ok(carry(json))).ok()?,
            };
            Some((&target.name, carried?))
        });
        fields.collect()
    }
}

/// A default spells each byte as the character of that number.
fn as_bytes(bytes: &[u8]) -> Value {
    bytes.iter().copied().map(char::from).collect::<String>().into()
}
