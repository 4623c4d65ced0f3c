//! Builds a schema from its text, as leniently as Java reads a file's header.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::json::{invalid, parse_json, standard_json, too_deep, too_large, with_json};
use super::logical::{TimeUnit, digits_of_fixed};
use super::{Field, Kind, Logical, Name, OWN_NAME_KEY, Properties, Record, Schema, TEXT_BYTES_PER_TYPE, Type, TypeId};
use crate::error::{Error, Result};
use crate::options::{LogicalTypes, ParsedOptions};
use crate::stack;

type Object = Map<String, Value>;
type Definitions<'a> = HashMap<String, (&'a Object, String)>;
/// What other texts define. `None` stands for a name that they define in several ways.
type Others<'a> = HashMap<String, Option<(&'a Object, String)>>;

const TYPE_KEYS: &[&str] =
    &["type", "name", "namespace", "aliases", "fields", "symbols", "items", "values", "size", OWN_NAME_KEY];
const FIELD_KEYS: &[&str] = &["type", "name", "aliases", "default"];

impl Schema {
    pub(crate) fn parse(text: &str, options: &ParsedOptions) -> Result<Self> {
        with_json(text, options, |json| Self::build(json, &Others::new(), options))
    }

    /// Parses the first `wanted` of some texts, each with its origin. They may use the named types of all.
    pub(crate) fn parse_together(texts: &[(&str, &str)], wanted: usize, options: &ParsedOptions) -> Result<Vec<Self>> {
        let in_text = |index: usize| move |error: Error| error.in_file(texts[index].0);
        let standard =
            texts.iter().zip(0..).map(|(text, index)| standard_json(text.1, options).map_err(in_text(index)));
        let standard = standard.collect::<Result<Vec<_>>>()?;
        stack::with_room(standard.iter().map(|(_, depth)| *depth).max().unwrap_or(0), || {
            let values = standard.iter().zip(0..).map(|((json, _), index)| parse_json(json).map_err(in_text(index)));
            let (values, mut others) = (values.collect::<Result<Vec<_>>>()?, Others::new());
            for (index, json) in values.iter().enumerate() {
                let mut own = Definitions::new();
                Qualifier { options, copied: 0 }.gather(json, "", &mut own).map_err(in_text(index))?;
                for (name, definition) in own {
                    let known = others.entry(name).or_insert_with(|| Some(definition.clone()));
                    known.take_if(|known| known.0 != definition.0);
                }
            }
            let build = |(json, index)| Self::build(json, &others, options).map_err(in_text(index));
            values.iter().zip(0..wanted).map(build).collect()
        })
    }

    fn build(json: &Value, others: &Others<'_>, options: &ParsedOptions) -> Result<Self> {
        let (schema, defined, names) = (Self::empty(), HashMap::new(), Qualifier { options, copied: 0 });
        let mut parser = Parser { schema, defined, later: None, others, names, json, options, depth: 0 };
        parser.schema.root = parser.type_(json, "")?;
        Ok(Self { refers_ahead: parser.later.is_some(), ..parser.schema })
    }
}

struct Parser<'a> {
    schema: Schema,
    defined: HashMap<String, (TypeId, &'a Object)>,
    /// Every definition with its enclosing namespace, gathered when a name is used before it is defined.
    later: Option<Definitions<'a>>,
    others: &'a Others<'a>,
    names: Qualifier<'a>,
    json: &'a Value,
    options: &'a ParsedOptions,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn type_(&mut self, json: &'a Value, namespace: &str) -> Result<TypeId> {
        if self.schema.types.len() > self.options.max_schema_nodes {
            return Err(too_large(self.options));
        }
        stack::guarded(|| match json {
            Value::String(name) => match primitive(name) {
                Some(kind) => Ok(self.schema.add(Type::plain(kind))),
                None => self.reference(name, namespace),
            },
            Value::Array(branches) => self.union(branches, namespace),
            Value::Object(object) => self.object(object, namespace),
            other => Err(invalid(format!("{other} is not a type"))),
        })
    }

    fn nested(&mut self, json: &'a Value, namespace: &str) -> Result<TypeId> {
        if self.depth == self.options.max_schema_depth {
            return Err(too_deep(self.options));
        }
        self.depth += 1;
        let id = self.type_(json, namespace);
        self.depth -= 1;
        id
    }

    fn reference(&mut self, name: &str, namespace: &str) -> Result<TypeId> {
        let candidates = [self.names.qualify(name, namespace)?, name.to_owned()];
        if let Some(&(id, _)) = candidates.iter().find_map(|name| self.defined.get(name)) {
            return Ok(id);
        }
        if self.later.is_none() {
            self.names.gather(self.json, "", self.later.insert(HashMap::new()))?;
        }
        let own = candidates.iter().find_map(|name| self.later.as_ref()?.get(name)).cloned().map(Some);
        match own.or_else(|| candidates.iter().find_map(|name| self.others.get(name)).cloned()) {
            Some(Some((definition, enclosing))) => self.object(definition, &enclosing),
            Some(None) => Err(invalid(format!("the other schemas define the type {name:?} in more than one way"))),
            None => Err(invalid(format!("the type {name:?} is not defined"))),
        }
    }

    fn union(&mut self, branches: &'a [Value], namespace: &str) -> Result<TypeId> {
        let mut ids = Vec::new();
        for branch in branches {
            let id = self.type_(branch, namespace)?;
            if matches!(self.schema[id].kind, Kind::Union(_)) {
                return Err(invalid("a union directly contains a union"));
            }
            ids.push(id);
        }
        Ok(self.schema.add(Type::plain(Kind::Union(ids))))
    }

    fn object(&mut self, object: &'a Object, namespace: &str) -> Result<TypeId> {
        let type_ = required(object, "type", "a type")?;
        let kind = match type_.as_str() {
            Some("record" | "error" | "enum" | "fixed") => return self.named(object, namespace),
            Some("array") => Kind::Array(self.nested(required(object, "items", "an array")?, namespace)?),
            Some("map") => Kind::Map(self.nested(required(object, "values", "a map")?, namespace)?),
            keyword => match keyword.and_then(primitive) {
                Some(kind) => kind,
                None => return self.type_(type_, namespace),
            },
        };
        Ok(self.schema.add(self.annotated(kind, object)))
    }

    fn annotated(&self, kind: Kind, object: &Object) -> Type {
        let convert = self.options.logical_types == LogicalTypes::Convert;
        let mut properties = properties(object, TYPE_KEYS);
        properties.retain(|(key, _)| convert || key != "logicalType");
        Type { logical: logical_type(object, &kind).filter(|_| convert), properties, ..Type::plain(kind) }
    }

    fn named(&mut self, object: &'a Object, enclosing: &str) -> Result<TypeId> {
        let full = self.names.full_name(object, enclosing)?;
        let full = full.ok_or_else(|| invalid(format!("a {} has no name", object["type"])))?;
        match self.defined.get(&full) {
            Some(&(id, first)) if first == object => return Ok(id),
            Some(_) => return Err(invalid(format!("the type {full:?} is defined twice, differently"))),
            None => {}
        }
        let id = self.schema.reserve();
        self.defined.insert(full.clone(), (id, object));
        let namespace = namespace_of(&full).to_owned();
        let aliases = aliases(object).map(|alias| self.names.qualify(alias, &namespace)).collect::<Result<_>>()?;
        let mut name = Name { aliases, full };
        if let Some(own) = name.aliases.pop_if(|last| object.get(OWN_NAME_KEY).is_some_and(|own| own == last)) {
            name.full = own;
        }
        let kind = match object["type"].as_str() {
            Some("enum") => enum_(object, name)?,
            Some("fixed") => fixed(object, name)?,
            _ => {
                // Its own fields must see a record here, not the placeholder.
                let mut record = Record { name, fields: Vec::new(), projected: false };
                self.schema.types[id.0 as usize].kind = Kind::Record(record.clone());
                record.fields = self.fields(object, &namespace)?;
                Kind::Record(record)
            }
        };
        self.schema.define(id, self.annotated(kind, object));
        if self.schema[id].empty_weight > self.options.max_schema_nodes as u64 {
            return Err(too_large(self.options));
        }
        Ok(id)
    }

    fn fields(&mut self, record: &'a Object, namespace: &str) -> Result<Vec<Field>> {
        let list = required(record, "fields", "a record")?.as_array();
        let mut names = HashSet::new();
        let mut fields = Vec::new();
        for field in list.ok_or_else(|| invalid("a record's fields must be a list"))? {
            let named = field.as_object().and_then(|field| Some((field, field.get("name")?.as_str()?)));
            let (field, name) = named.ok_or_else(|| invalid(format!("a field of {} has no name", record["name"])))?;
            if !names.insert(name) {
                return Err(invalid("two fields have this name").in_field(name));
            }
            let type_id = required(field, "type", "the field").and_then(|type_| self.nested(type_, namespace));
            fields.push(Field {
                name: name.to_owned(),
                type_id: type_id.map_err(|error| error.in_field(name))?,
                aliases: aliases(field).map(str::to_owned).collect(),
                default: field.get("default").map(Value::to_string),
                properties: properties(field, FIELD_KEYS),
            });
        }
        Ok(fields)
    }
}

fn primitive(keyword: &str) -> Option<Kind> {
    use Kind::*;
    [Null, Boolean, Int, Long, Float, Double, Bytes, String].into_iter().find(|kind| kind.keyword() == keyword)
}

fn enum_(object: &Object, name: Name) -> Result<Kind> {
    let symbols = required(object, "symbols", "an enum")?.as_array();
    let symbols = symbols.and_then(|list| list.iter().map(|symbol| symbol.as_str().map(str::to_owned)).collect());
    let symbols: Vec<String> =
        symbols.ok_or_else(|| invalid(format!("the symbols of {} must be a list of strings", name.full)))?;
    let mut seen = HashSet::new();
    if let Some(twice) = symbols.iter().find(|&symbol| !seen.insert(symbol)) {
        return Err(invalid(format!("the enum {} has the symbol {twice:?} twice", name.full)));
    }
    let default = object.get("default").and_then(|default| symbols.iter().position(|symbol| default == symbol));
    Ok(Kind::Enum { name, symbols, default })
}

fn fixed(object: &Object, name: Name) -> Result<Kind> {
    match required(object, "size", "a fixed type")?.as_u64().filter(|&size| size <= i32::MAX as u64) {
        Some(size) => Ok(Kind::Fixed { name, size: size as usize }),
        None => Err(invalid(format!("the size of {} must be a whole number from 0 to {}", name.full, i32::MAX))),
    }
}

fn required<'a>(object: &'a Object, key: &str, owner: &str) -> Result<&'a Value> {
    object.get(key).ok_or_else(|| invalid(format!("{owner} has no {key:?}")))
}

fn aliases(object: &Object) -> impl Iterator<Item = &str> {
    object.get("aliases").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn properties(object: &Object, structural: &[&str]) -> Properties {
    let others = object.iter().filter(|(key, _)| !structural.contains(&key.as_str()));
    others.map(|(key, value)| (key.clone(), value.to_string())).collect()
}

pub(super) fn namespace_of(full_name: &str) -> &str {
    full_name.rsplit_once('.').map_or("", |(namespace, _)| namespace)
}

/// Makes full names. A namespace is written once and copied into every name below it, so the copies are limited.
struct Qualifier<'a> {
    options: &'a ParsedOptions,
    copied: usize,
}

impl Qualifier<'_> {
    fn qualify(&mut self, name: &str, namespace: &str) -> Result<String> {
        self.copied += namespace.len();
        if self.copied / TEXT_BYTES_PER_TYPE > self.options.max_schema_nodes {
            return Err(too_large(self.options));
        }
        Ok(if name.contains('.') || namespace.is_empty() {
            name.strip_prefix('.').unwrap_or(name).to_owned()
        } else {
            format!("{namespace}.{name}")
        })
    }

    fn full_name(&mut self, object: &Object, enclosing: &str) -> Result<Option<String>> {
        let namespace = object.get("namespace").and_then(Value::as_str).unwrap_or(enclosing);
        // Whatever the type's own namespace, `gather` keeps a copy of the enclosing one.
        self.copied += enclosing.len();
        object.get("name").and_then(Value::as_str).map(|name| self.qualify(name, namespace)).transpose()
    }

    fn gather<'j>(&mut self, json: &'j Value, enclosing: &str, found: &mut Definitions<'j>) -> Result<()> {
        stack::guarded(|| match json {
            Value::Array(items) => items.iter().try_for_each(|item| self.gather(item, enclosing, found)),
            Value::Object(object) => {
                let keyword = object.get("type").and_then(Value::as_str);
                let is_named = matches!(keyword, Some("record" | "error" | "enum" | "fixed"));
                let full = if is_named { self.full_name(object, enclosing)? } else { None };
                let namespace = full.as_deref().map_or(enclosing, namespace_of);
                for inner in ["type", "fields", "items", "values"].iter().filter_map(|&key| object.get(key)) {
                    self.gather(inner, namespace, found)?;
                }
                found.extend(full.map(|full| (full, (object, enclosing.to_owned()))));
                Ok(())
            }
            _ => Ok(()),
        })
    }
}

/// `None` for an unknown or invalid logical type, which reads as its base type.
fn logical_type(attributes: &Object, base: &Kind) -> Option<Logical> {
    use TimeUnit::*;
    Some(match (attributes.get("logicalType")?.as_str()?, base) {
        ("decimal", Kind::Bytes) => decimal(attributes, u32::MAX)?,
        ("decimal", Kind::Fixed { size, .. }) => decimal(attributes, digits_of_fixed(*size))?,
        ("big-decimal", Kind::Bytes) => Logical::BigDecimal,
        ("uuid", Kind::String | Kind::Fixed { size: 16, .. }) => Logical::Uuid,
        ("date", Kind::Int) => Logical::Date,
        ("time-millis", Kind::Int) => Logical::Time(Millis),
        ("time-micros", Kind::Long) => Logical::Time(Micros),
        ("timestamp-millis", Kind::Long) => Logical::Timestamp(Millis),
        ("timestamp-micros", Kind::Long) => Logical::Timestamp(Micros),
        ("timestamp-nanos", Kind::Long) => Logical::Timestamp(Nanos),
        ("local-timestamp-millis", Kind::Long) => Logical::LocalTimestamp(Millis),
        ("local-timestamp-micros", Kind::Long) => Logical::LocalTimestamp(Micros),
        ("local-timestamp-nanos", Kind::Long) => Logical::LocalTimestamp(Nanos),
        ("duration", Kind::Fixed { size: 12, .. }) => Logical::Duration,
        _ => return None,
    })
}

fn decimal(attributes: &Object, max_precision: u32) -> Option<Logical> {
    let whole = |value: &Value| u32::try_from(i32::try_from(value.as_i64()?).ok()?).ok();
    let precision = whole(attributes.get("precision")?)?;
    let scale = attributes.get("scale").map_or(Some(0), whole)?;
    ((1..=max_precision).contains(&precision) && scale <= precision).then_some(Logical::Decimal { precision, scale })
}
