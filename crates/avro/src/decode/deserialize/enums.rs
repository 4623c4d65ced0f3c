//! The four kinds of value that a Rust enum is read from.

use serde::de::{DeserializeSeed, Deserializer, EnumAccess, Error as _, Unexpected, VariantAccess, Visitor};

use super::fields::Fields;
use super::misfit::{Misfit, Result};
use super::name::Name;
use super::place::{Place, Value};
use super::table::Tag;

/// An enum's symbol or a string names a unit variant. A union's branch is the variant in the same position.
#[inline(always)]
pub(super) fn visit<'a, V: Visitor<'a>>(
    place: &mut Place<'a>,
    variants: &[&'static str],
    visitor: V,
) -> Result<V::Value> {
    let variant = match place.node.tag {
        Tag::Enum => Variant { name: place.symbol(), content: None, is_branch: false },
        Tag::String => Variant { name: place.text(), content: None, is_branch: false },
        Tag::Union => {
            let index = place.enter_branch();
            let name = variants.get(index).ok_or_else(|| no_variant(index, variants.len()))?;
            Variant { name, content: Some(Value(place)), is_branch: true }
        }
        Tag::Record => return visit_record(place, visitor),
        other => return Err(Misfit::wrong_type(other, &visitor)),
    };
    visitor.visit_enum(variant)
}

/// The first field, `type`, names the variant. The second holds its content.
#[cold]
#[inline(never)]
fn visit_record<'a, V: Visitor<'a>>(place: &mut Place<'a>, visitor: V) -> Result<V::Value> {
    let all = &place.table.record(place.node).fields;
    let mut fields = Fields::new(place, all);
    let name = match all.first().map(|field| (&*field.name, field.node.tag)) {
        Some(("type", Tag::Enum)) => fields.read(|value| Ok(value.0.symbol()))?,
        Some(("type", Tag::String)) => fields.read(|value| Ok(value.0.text()))?,
        _ => None,
    };
    let name = name.ok_or_else(untyped_record)?;
    if all.len() == 1 {
        return visitor.visit_enum(Variant { name, content: None, is_branch: false });
    }
    let value = fields.read(|value| visitor.visit_enum(Variant { name, content: Some(value), is_branch: false }))?;
    value.ok_or_else(untyped_record)
}

#[cold]
fn no_variant(branch: usize, variants: usize) -> Misfit {
    Misfit::custom(format_args!("the value is in branch {branch} of its union, and the enum has {variants} variants"))
}

#[cold]
fn untyped_record() -> Misfit {
    Misfit::custom("to be read as an enum, a record must start with a string or enum that is named `type`")
}

struct Variant<'p, 'a> {
    name: &'a str,
    content: Option<Value<'p, 'a>>,
    is_branch: bool,
}

impl<'p, 'a> Variant<'p, 'a> {
    #[inline(always)]
    fn content(self, expected: &str) -> Result<Value<'p, 'a>> {
        self.content.ok_or_else(|| Misfit::invalid_type(Unexpected::UnitVariant, &expected))
    }
}

impl<'a> EnumAccess<'a> for Variant<'_, 'a> {
    type Error = Misfit;
    type Variant = Self;

    #[inline(always)]
    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(Name(self.name))?, self))
    }
}

impl<'a> VariantAccess<'a> for Variant<'_, 'a> {
    type Error = Misfit;

    #[inline(always)]
    fn unit_variant(self) -> Result<()> {
        match self.content.map(|value| value.0.node.tag) {
            Some(tag) if self.is_branch && tag != Tag::Null => Err(Misfit::wrong_type(tag, &"unit variant")),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.content("newtype variant")?)
    }

    #[inline(always)]
    fn tuple_variant<V: Visitor<'a>>(self, _length: usize, visitor: V) -> Result<V::Value> {
        self.content("tuple variant")?.deserialize_seq(visitor)
    }

    #[inline(always)]
    fn struct_variant<V: Visitor<'a>>(self, names: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.content("struct variant")?.deserialize_struct("", names, visitor)
    }
}
