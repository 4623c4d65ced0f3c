//! A record as a read-only tree that borrows its bytes and its schema.

use super::Decoder;
use super::decimal::Decimal;
use super::input::Input;
use super::refusal::too_expansive;
use crate::error::Result;
use crate::memory::Budget;
use crate::options::ParsedOptions;
use crate::schema::{Kind, Logical, Schema, Type, TypeId};
use crate::stack;

/// A value, with all that it holds.
#[doc(hidden)]
pub struct Datum<'a> {
    /// Never a union: a union's value has its branch's type.
    pub(crate) type_: &'a Type,
    /// Which branch of a union this is.
    pub branch: Option<u32>,
    /// The field's name or the map's key.
    pub key: &'a str,
    pub content: Content<'a>,
}

#[doc(hidden)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BaseType {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed,
    Enum,
    Array,
    Map,
    Record,
}

#[doc(hidden)]
pub enum Content<'a> {
    Null,
    Boolean(bool),
    Whole(i64),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
    Decimal(Decimal<'a>),
    Text(&'a str),
    Symbol(u32, &'a str),
    Children(Vec<Datum<'a>>),
}

impl<'a> Datum<'a> {
    /// `bytes` are a checked record in the reader's schema.
    pub(crate) fn read(decoder: &'a Decoder, bytes: &'a [u8], budget: &'a Budget) -> Result<Self> {
        Self::read_first(decoder, bytes, budget).map(|(datum, _)| datum)
    }

    /// The same for the first of several records. It also gives that one's length.
    pub(crate) fn read_first(decoder: &'a Decoder, bytes: &'a [u8], budget: &'a Budget) -> Result<(Self, usize)> {
        let (schema, options) = (&*decoder.plan.reader, &*decoder.options);
        let allowed = (options.max_expansion_bytes.min(budget.available()) / size_of::<Self>()) as u64;
        let mut builder = Builder { schema, options, budget, input: Input(bytes), allowed };
        Ok((builder.datum(schema.root, "", 0)?, bytes.len() - builder.input.0.len()))
    }

    #[inline]
    pub fn base_type(&self) -> BaseType {
        match self.type_.kind {
            Kind::Null | Kind::Union(_) => BaseType::Null,
            Kind::Boolean => BaseType::Boolean,
            Kind::Int => BaseType::Int,
            Kind::Long => BaseType::Long,
            Kind::Float => BaseType::Float,
            Kind::Double => BaseType::Double,
            Kind::Bytes => BaseType::Bytes,
            Kind::String => BaseType::String,
            Kind::Fixed { .. } => BaseType::Fixed,
            Kind::Enum { .. } => BaseType::Enum,
            Kind::Array(_) => BaseType::Array,
            Kind::Map(_) => BaseType::Map,
            Kind::Record(_) => BaseType::Record,
        }
    }

    /// The base type as a schema spells it.
    pub fn keyword(&self) -> &'static str {
        self.type_.kind.keyword()
    }

    /// The full name of a named type, or else its keyword.
    pub fn type_name(&self) -> &'a str {
        self.type_.label()
    }

    #[inline]
    pub fn logical_type(&self) -> Option<&'static str> {
        self.type_.logical.map(Logical::name)
    }

    /// A decimal's digits after the point.
    pub fn scale(&self) -> Option<u32> {
        if let Some(Logical::Decimal { scale, .. }) = self.type_.logical { Some(scale) } else { None }
    }

    /// A decimal or big-decimal as JSON prints it, without the quotes. `None` for any other value.
    pub fn decimal_text(&self) -> Option<Result<String>> {
        if let Content::Decimal(decimal) = self.content { Some(decimal.text(self.scale())) } else { None }
    }
}

impl Drop for Datum<'_> {
    fn drop(&mut self) {
        // A list of what is left to drop, so that depth takes no stack.
        let Content::Children(children) = &mut self.content else { return };
        let mut left = Vec::new();
        loop {
            for child in children.iter_mut() {
                if let Content::Children(inner) = &mut child.content {
                    left.push(std::mem::take(inner));
                }
            }
            let Some(next) = left.pop() else { return };
            *children = next;
        }
    }
}

struct Builder<'a> {
    schema: &'a Schema,
    options: &'a ParsedOptions,
    budget: &'a Budget,
    input: Input<'a>,
    /// How many more values the tree may get.
    allowed: u64,
}

impl<'a> Builder<'a> {
    fn datum(&mut self, id: TypeId, key: &'a str, depth: usize) -> Result<Datum<'a>> {
        let (type_, options) = (&self.schema[id], self.options);
        let binary = |bytes| match type_.logical {
            Some(Logical::Decimal { .. } | Logical::BigDecimal) => Content::Decimal(Decimal { bytes, options }),
            _ => Content::Bytes(bytes),
        };
        let content = match &type_.kind {
            Kind::Null => Content::Null,
            Kind::Boolean => Content::Boolean(self.input.boolean()?),
            Kind::Int | Kind::Long => Content::Whole(self.input.long()?),
            Kind::Float => Content::Float(f32::from_le_bytes(self.input.array()?)),
            Kind::Double => Content::Double(f64::from_le_bytes(self.input.array()?)),
            Kind::Bytes => binary(self.input.bytes()?),
            Kind::String => Content::Text(self.input.text()?),
            Kind::Fixed { size, .. } => binary(self.input.take(*size)?),
            Kind::Enum { symbols, .. } => {
                let (index, symbol) = self.input.choice(symbols, "enum symbol")?;
                Content::Symbol(index as u32, symbol)
            }
            Kind::Union(branches) => {
                let (index, &branch) = self.input.choice(branches, "union branch")?;
                let mut datum = self.datum(branch, key, depth)?;
                datum.branch = Some(index as u32);
                return Ok(datum);
            }
            kind => Content::Children(stack::guarded_at(depth + 1, || self.children(kind, depth + 1))?),
        };
        Ok(Datum { type_, branch: None, key, content })
    }

    fn children(&mut self, kind: &'a Kind, depth: usize) -> Result<Vec<Datum<'a>>> {
        let mut children = Vec::new();
        match kind {
            Kind::Record(record) => {
                self.make_room(&mut children, record.fields.len() as u64)?;
                for field in &record.fields {
                    children.push(self.datum(field.type_id, &field.name, depth)?);
                }
            }
            &Kind::Array(id) | &Kind::Map(id) => {
                while let count @ 1.. = self.input.item_count()? {
                    self.make_room(&mut children, count)?;
                    for _ in 0..count {
                        let key = if matches!(kind, Kind::Map(_)) { self.input.text()? } else { "" };
                        children.push(self.datum(id, key, depth)?);
                    }
                }
            }
            _ => {}
        }
        Ok(children)
    }

    fn make_room(&mut self, children: &mut Vec<Datum<'a>>, count: u64) -> Result<()> {
        let refusal = || match self.budget.available() < self.options.max_expansion_bytes {
            true => self.budget.exhausted(),
            false => too_expansive(self.options),
        };
        self.allowed = self.allowed.checked_sub(count).ok_or_else(refusal)?;
        children.try_reserve(count as usize).map_err(|_| refusal())
    }
}
