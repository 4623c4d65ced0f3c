//! A schema's types, with all of their JSON that does not depend on the data.

use super::style::JsonStyle;
use crate::error::Result;
use crate::memory::Bytes;
use crate::schema::{Kind, Logical, Schema, Type, TypeId};

#[repr(u8)]
pub(super) enum Node {
    Null,
    /// False and true.
    Boolean(Box<[Label; 2]>),
    Whole,
    Temporal(Logical),
    Float,
    Double,
    String,
    Bytes(Option<Logical>),
    Fixed(usize, Option<Logical>),
    Symbols(Box<[Label]>),
    /// What opens each branch's wrapper, if it has one.
    Union(Box<[(Label, TypeId)]>),
    /// A union whose values tell their branch, except for a few odd ones.
    Doubtful(Box<[TypeId]>),
    Array(TypeId),
    Map(TypeId),
    Record(Box<[Field]>),
}

pub(super) struct Field {
    /// With the comma before it and the colon after.
    pub(super) key: Label,
    pub(super) type_id: TypeId,
    pub(super) name: String,
}

impl Node {
    pub(super) fn new(type_: &Type, schema: &Schema, style: JsonStyle) -> Self {
        let logical = type_.logical.filter(|_| style != JsonStyle::Avro);
        let quoted = |name: &str| serde_json::Value::from(name).to_string();
        match &type_.kind {
            Kind::Null => Self::Null,
            Kind::Boolean => Self::Boolean(Box::new(["false", "true"].map(Label::new))),
            Kind::Int | Kind::Long => logical.map_or(Self::Whole, Self::Temporal),
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::String => Self::String,
            Kind::Bytes => Self::Bytes(logical),
            &Kind::Fixed { size, .. } => Self::Fixed(size, logical),
            Kind::Enum { symbols, .. } => {
                Self::Symbols(symbols.iter().map(|symbol| Label::new(&quoted(symbol))).collect())
            }
            Kind::Union(branches) => {
                let opening = |branch: &Type| match style == JsonStyle::Avro && !branch.is_null() {
                    true => Label::new(&format!("{{{}:", quoted(branch.label()))),
                    false => Label::new(""),
                };
                Self::Union(branches.iter().map(|&id| (opening(&schema[id]), id)).collect())
            }
            &Kind::Array(items) => Self::Array(items),
            &Kind::Map(values) => Self::Map(values),
            Kind::Record(record) => {
                let commas = std::iter::once("").chain(std::iter::repeat(","));
                let fields = commas.zip(&record.fields).map(|(comma, field)| Field {
                    key: Label::new(&format!("{comma}{}:", quoted(&field.name))),
                    type_id: field.type_id,
                    name: field.name.clone(),
                });
                Self::Record(fields.collect())
            }
        }
    }

    pub(super) fn make_exact(&mut self, type_: &Type, schema: &Schema) {
        match &type_.kind {
            Kind::Union(branches) if schema.names_its_branches(branches) => {
                *self = Self::new(type_, schema, JsonStyle::Avro);
            }
            Kind::Union(branches) if schema.values_in(branches) > 1 => *self = Self::Doubtful(branches[..].into()),
            _ => {}
        }
    }
}

const SHORT: usize = 32;

/// Fixed text. A short one is written by one move, whatever its length.
pub(super) enum Label {
    Short([u8; SHORT], u8),
    Long(Box<str>),
}

impl Label {
    fn new(text: &str) -> Self {
        let mut padded = [0; SHORT];
        let Some(start) = padded.get_mut(..text.len()) else { return Self::Long(text.into()) };
        start.copy_from_slice(text.as_bytes());
        Self::Short(padded, text.len() as u8)
    }

    pub(super) fn is_empty(&self) -> bool {
        matches!(self, Self::Short(_, 0))
    }

    #[inline(always)]
    pub(super) fn put(&self, out: &mut Bytes) -> Result<()> {
        match self {
            Self::Short(padded, length) => {
                let end = out.len() + usize::from(*length);
                out.put(padded).map(|()| out.truncate(end))
            }
            Self::Long(text) => out.put(text.as_bytes()),
        }
    }
}
