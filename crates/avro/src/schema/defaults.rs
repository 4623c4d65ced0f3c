//! Encodes a field's default as Avro binary, so that it is decoded like any other value.

use serde_json::Value;

use super::json::{too_deep, too_large, with_json};
use super::{Field, Kind, Schema, TypeId};
use crate::error::{Error, Result};
use crate::options::ParsedOptions;
use crate::{stack, varint};

/// The field's default, or `None` if it has none.
pub(crate) fn encode(schema: &Schema, field: &Field, limits: &ParsedOptions) -> Result<Option<Vec<u8>>> {
    let Some(text) = &field.default else { return Ok(None) };
    let mut encoder = Encoder::new(schema, limits);
    if !encoder.own_default(field)? {
        let type_ = schema.describe(field.type_id);
        return Err(Error::mismatch(format!("the default {text:.100} is not a valid {type_}")));
    }
    Ok(Some(encoder.out))
}

pub(super) fn fits(schema: &Schema, id: TypeId, json: &Value, limits: &ParsedOptions) -> bool {
    Encoder::new(schema, limits).nested(id, json).unwrap_or(false)
}

pub(super) fn bytes_of(json: &Value) -> Option<Vec<u8>> {
    json.as_str()?.chars().map(|point| u8::try_from(point).ok()).collect()
}

/// Each method returns whether the value fits the type.
struct Encoder<'a> {
    schema: &'a Schema,
    limits: &'a ParsedOptions,
    out: Vec<u8>,
    steps: usize,
    depth: usize,
    empty_items: u64,
}

impl<'a> Encoder<'a> {
    fn new(schema: &'a Schema, limits: &'a ParsedOptions) -> Self {
        Self { schema, limits, out: Vec::new(), steps: 0, depth: 0, empty_items: 0 }
    }

    fn own_default(&mut self, field: &Field) -> Result<bool> {
        let Some(text) = &field.default else { return Ok(false) };
        // A merged schema can have thousands of these for each file.
        if text == "null" {
            return self.nested(field.type_id, &Value::Null);
        }
        with_json(text, self.limits, |json| self.nested(field.type_id, json))
    }

    /// Defaults can refer to other defaults, so they can unfold or loop like a schema.
    fn nested(&mut self, id: TypeId, json: &Value) -> Result<bool> {
        self.steps += 1;
        if self.steps > self.limits.max_schema_nodes || self.out.len() > self.limits.max_header_bytes {
            return Err(too_large(self.limits));
        }
        if self.depth > self.limits.max_schema_depth {
            return Err(too_deep(self.limits));
        }
        self.depth += 1;
        let fits = stack::guarded(|| self.value(id, json));
        self.depth -= 1;
        fits
    }

    fn value(&mut self, id: TypeId, json: &Value) -> Result<bool> {
        match (&self.schema[id].kind, json) {
            // Some outputs decode a default as they do data, and the others must agree with them.
            (Kind::Array(_) | Kind::Map(_) | Kind::Record(_), _) if self.depth > self.limits.max_depth => {
                Err(Error::limit("the default is nested too deep", "max_depth", self.limits.max_depth))
            }
            (&Kind::Array(item), Value::Array(items)) => {
                let (weight, limit) = (self.schema[item].empty_weight, self.limits.max_empty_items);
                self.empty_items = self.empty_items.saturating_add(weight.saturating_mul(items.len() as u64));
                if self.empty_items > limit as u64 {
                    return Err(Error::limit(
                        "the default has too many values that take no bytes",
                        "max_empty_items",
                        limit,
                    ));
                }
                self.items(item, items.iter().map(|value| (None, value)))
            }
            (&Kind::Map(item), Value::Object(entries)) => {
                self.items(item, entries.iter().map(|(key, value)| (Some(key), value)))
            }
            (Kind::Record(record), Value::Object(given)) => {
                for field in &record.fields {
                    let fits = match given.get(&field.name) {
                        Some(value) => self.nested(field.type_id, value)?,
                        None => self.own_default(field)?,
                    };
                    if !fits {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            (Kind::Union(branches), _) => {
                let start = self.out.len();
                for (index, &branch) in branches.iter().enumerate() {
                    varint::write(index as i64, &mut self.out);
                    if self.value(branch, json)? {
                        return Ok(true);
                    }
                    self.out.truncate(start);
                }
                Ok(false)
            }
            (kind, _) => Ok(scalar(kind, json, &mut self.out).is_some()),
        }
    }

    fn items<'j>(
        &mut self,
        id: TypeId,
        items: impl ExactSizeIterator<Item = (Option<&'j String>, &'j Value)>,
    ) -> Result<bool> {
        if items.len() > 0 {
            varint::write(items.len() as i64, &mut self.out);
        }
        for (key, value) in items {
            if let Some(key) = key {
                with_length(key.as_bytes(), &mut self.out);
            }
            if !self.nested(id, value)? {
                return Ok(false);
            }
        }
        self.out.push(0);
        Ok(true)
    }
}

fn scalar(kind: &Kind, json: &Value, out: &mut Vec<u8>) -> Option<()> {
    // JSON has no NaN or Infinity, so Java spells them as strings.
    let float = || match json.as_str() {
        Some(name @ ("NaN" | "Infinity" | "-Infinity")) => name.parse().ok(),
        _ => json.as_f64(),
    };
    match kind {
        Kind::Null => json.as_null()?,
        Kind::Boolean => out.push(json.as_bool()?.into()),
        Kind::Int => varint::write(i32::try_from(json.as_i64()?).ok()?.into(), out),
        Kind::Long => varint::write(json.as_i64()?, out),
        Kind::Float => out.extend((float()? as f32).to_le_bytes()),
        Kind::Double => out.extend(float()?.to_le_bytes()),
        Kind::Bytes => with_length(&bytes_of(json)?, out),
        Kind::String => with_length(json.as_str()?.as_bytes(), out),
        Kind::Fixed { size, .. } => out.extend(bytes_of(json).filter(|bytes| bytes.len() == *size)?),
        Kind::Enum { symbols, .. } => varint::write(symbols.iter().position(|symbol| json == symbol)? as i64, out),
        Kind::Array(_) | Kind::Map(_) | Kind::Union(_) | Kind::Record(_) => return None,
    }
    Some(())
}

fn with_length(bytes: &[u8], out: &mut Vec<u8>) {
    varint::write(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}
