//! Which Avro types answer each of serde's requests, and with what.
//!
//! A common request has its usual type inlined into the caller's struct. Every other pair takes a call.

use std::borrow::Cow;

use apache_avro::Uuid;
use apache_avro::util::{DEFAULT_SERDE_HUMAN_READABLE, set_serde_human_readable};
use serde::de::value::SeqDeserializer;
use serde::de::{Deserializer, Error as _, Unexpected, Visitor};

use super::checked::Checked;
use super::fields::Fields;
use super::misfit::{Misfit, Result};
use super::place::{Place, Value};
use super::table::{Node, Tag};
use super::{enums, fields, items, logical, visitors};
use crate::decode::value::parse_uuid;

type Names = &'static [&'static str];

/// Requests that any type may answer, and that most often meet these.
macro_rules! usually {
    ($($request:ident)+ => $($tag:ident: $visit:ident($read:expr)),+) => {
        usually!(@each [$($request)+] {$($tag: $visit($read)),+});
    };
    (@each [$($request:ident)+] $usual:tt) => {
        $(usually!(@one $request $usual);)+
    };
    (@one $request:ident {$($tag:ident: $visit:ident($read:expr)),+}) => {
        #[inline(always)]
        fn $request<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            match self.0.node.tag {
                $(Tag::$tag => visitor.$visit(self.0.take($read)),)+
                _ => unusual(self, visitor),
            }
        }
    };
}

impl<'a> Deserializer<'a> for Value<'_, 'a> {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let place = self.0;
        match place.enter() {
            Tag::Null => visitor.visit_unit(),
            Tag::Boolean => visitor.visit_bool(place.take(boolean)),
            Tag::Int => visitor.visit_i32(place.take(int)),
            Tag::Long => visitor.visit_i64(place.take(Checked::long)),
            Tag::Float => visitor.visit_f32(place.take(float)),
            Tag::Double => visitor.visit_f64(place.take(double)),
            Tag::String => visitor.visit_borrowed_str(place.text()),
            Tag::Enum => visitor.visit_borrowed_str(place.symbol()),
            Tag::Uuid | Tag::FixedUuid => other_text(place, false, visitor),
            Tag::BigDecimal => {
                visitor.visit_str(&logical::big_decimal_text(place.take(Checked::bytes), &place.table.options)?)
            }
            Tag::Array => items::visit_seq(place, visitor),
            Tag::Map => items::visit_map(place, visitor),
            Tag::Record => fields::visit_map(place, visitor),
            _ => Value(place).deserialize_bytes(visitor),
        }
    }

    usually!(deserialize_bool => Boolean: visit_bool(boolean));
    usually!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_u8 deserialize_u16 => Int: visit_i32(int));
    usually!(deserialize_u32 => Int: visit_i32(int), Long: visit_i64(Checked::long));
    usually!(deserialize_i64 => Long: visit_i64(Checked::long));
    usually!(deserialize_f32 => Float: visit_f32(float));
    usually!(deserialize_f64 => Double: visit_f64(double));

    #[inline]
    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let value = wide_integer(self.0, u64::from_le_bytes, &visitor)?;
        visitor.visit_u64(value)
    }

    fn deserialize_u128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let value = wide_integer(self.0, u128::from_le_bytes, &visitor)?;
        visitor.visit_u128(value)
    }

    fn deserialize_i128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let value = wide_integer(self.0, i128::from_le_bytes, &visitor)?;
        visitor.visit_i128(value)
    }

    fn deserialize_char<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let place = self.0;
        let sign = match place.enter() {
            Tag::String | Tag::Bytes => {
                str::from_utf8(place.take(Checked::bytes)).ok().and_then(|text| text.parse().ok())
            }
            Tag::Fixed => place.fixed().try_into().ok().and_then(|code| char::from_u32(u32::from_le_bytes(code))),
            other => return Err(Misfit::wrong_type(other, &visitor)),
        };
        visitor.visit_char(sign.ok_or_else(|| Misfit::custom("the value is not exactly one character"))?)
    }

    #[inline(always)]
    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0.node.tag {
            Tag::String => visitor.visit_borrowed_str(self.0.text()),
            _ => other_text(self.0, false, visitor),
        }
    }

    #[inline(always)]
    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0.node.tag {
            Tag::String => visitor.visit_borrowed_str(self.0.text()),
            _ => other_text(self.0, true, visitor),
        }
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    #[inline(always)]
    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match binary(self, &visitor)? {
            Cow::Borrowed(bytes) => visitor.visit_borrowed_bytes(bytes),
            Cow::Owned(bytes) => visitor.visit_bytes(&bytes),
        }
    }

    #[inline(always)]
    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let bytes = binary(self, &visitor)?;
        visitor.visit_byte_buf(bytes.into_owned())
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if let Some(optional) = &self.0.node.optional {
            if self.0.input.take_if(optional.present_byte) {
                self.0.node = &optional.present;
                return visitor.visit_some(self);
            }
            if self.0.input.take_if(optional.null_byte) {
                self.0.node = Node::NULL;
                return visitor.visit_none();
            }
        }
        other_option(self, visitor)
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0.enter() {
            Tag::Null => visitor.visit_unit(),
            other => Err(Misfit::wrong_type(other, &visitor)),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _name: &str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _name: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let is_union = self.0.node.is_union();
        match self.0.enter() {
            Tag::Array => items::visit_seq(self.0, visitor),
            Tag::Null if is_union => visitor.visit_seq(SeqDeserializer::new(std::iter::empty::<()>())),
            other => Err(Misfit::wrong_type(other, &visitor)),
        }
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'a>>(self, _length: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'a>>(self, _name: &str, _length: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0.node.tag {
            Tag::Map => items::visit_map(self.0, visitor),
            Tag::Record => fields::visit_map(self.0, visitor),
            other => Err(Misfit::wrong_type(other, &visitor)),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(self, _name: &str, names: Names, visitor: V) -> Result<V::Value> {
        let is_union = self.0.node.is_union();
        match self.0.enter() {
            Tag::Record => fields::visit_struct(self.0, names, visitor),
            Tag::Null if is_union => visitor.visit_map(Fields::new(self.0, &[])),
            other => Err(Misfit::wrong_type(other, &visitor)),
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'a>>(self, _name: &str, variants: Names, visitor: V) -> Result<V::Value> {
        enums::visit(self.0, variants, visitor)
    }

    #[inline(always)]
    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        // What is left unread is stepped over.
        if visitors::ignores_all::<V>() { visitor.visit_unit() } else { self.deserialize_any(visitor) }
    }

    /// That crate has no getter. Its own code reads the setting in this way too, and so fixes it.
    #[inline]
    fn is_human_readable(&self) -> bool {
        set_serde_human_readable(DEFAULT_SERDE_HUMAN_READABLE)
    }
}

#[cold]
#[inline(never)]
fn unusual<'a, V: Visitor<'a>>(value: Value<'_, 'a>, visitor: V) -> Result<V::Value> {
    value.deserialize_any(visitor)
}

#[cold]
#[inline(never)]
fn other_option<'a, V: Visitor<'a>>(value: Value<'_, 'a>, visitor: V) -> Result<V::Value> {
    if !value.0.node.is_union() {
        return Err(Misfit::wrong_type(value.0.node.tag, &"a union, for an Option"));
    }
    if value.0.enter() == Tag::Null { visitor.visit_none() } else { visitor.visit_some(value) }
}

#[inline(always)]
fn boolean(input: &mut Checked<'_>) -> bool {
    input.array() != [0]
}

#[inline(always)]
fn int(input: &mut Checked<'_>) -> i32 {
    input.long() as i32
}

#[inline(always)]
fn float(input: &mut Checked<'_>) -> f32 {
    f32::from_le_bytes(input.array())
}

#[inline(always)]
fn double(input: &mut Checked<'_>) -> f64 {
    f64::from_le_bytes(input.array())
}

/// A type that can pass the range of a long is also read from a fixed of its size.
#[inline(always)]
fn wide_integer<T: TryFrom<i64>, const SIZE: usize>(
    place: &mut Place<'_>,
    from_bytes: fn([u8; SIZE]) -> T,
    expected: &dyn serde::de::Expected,
) -> Result<T> {
    match place.enter() {
        Tag::Int | Tag::Long => {
            let value = place.take(Checked::long);
            T::try_from(value).map_err(|_| Misfit::invalid_value(Unexpected::Signed(value), expected))
        }
        Tag::Fixed if place.table.size(place.node) == SIZE => Ok(from_bytes(place.take(Checked::array))),
        other => Err(Misfit::wrong_type(other, expected)),
    }
}

#[cold]
#[inline(never)]
fn other_text<'a, V: Visitor<'a>>(place: &mut Place<'a>, is_owned: bool, visitor: V) -> Result<V::Value> {
    let bytes = match place.enter() {
        Tag::String => return visitor.visit_borrowed_str(place.text()),
        Tag::Enum => return visitor.visit_borrowed_str(place.symbol()),
        Tag::Uuid => return logical::visit_uuid_text(place.text(), visitor),
        Tag::FixedUuid => return logical::visit_uuid(Uuid::from_bytes(place.take(Checked::array)), visitor),
        Tag::Bytes => place.take(Checked::bytes),
        Tag::Fixed => place.fixed(),
        other => return Err(Misfit::wrong_type(other, &visitor)),
    };
    let text = str::from_utf8(bytes).map_err(Misfit::custom)?;
    if is_owned { visitor.visit_string(text.to_owned()) } else { visitor.visit_borrowed_str(text) }
}

#[inline(always)]
fn binary<'a>(value: Value<'_, 'a>, expected: &dyn serde::de::Expected) -> Result<Cow<'a, [u8]>> {
    match value.0.node.tag {
        Tag::Bytes => Ok(value.0.take(Checked::bytes).into()),
        Tag::Decimal => Ok(logical::unscaled(value.0.take(Checked::bytes)).into()),
        _ => other_binary(value.0, expected),
    }
}

#[cold]
fn other_binary<'a>(place: &mut Place<'a>, expected: &dyn serde::de::Expected) -> Result<Cow<'a, [u8]>> {
    Ok(match place.node.tag {
        Tag::String => place.take(Checked::bytes).into(),
        Tag::Fixed | Tag::FixedUuid | Tag::Duration => place.fixed().into(),
        Tag::FixedDecimal => logical::unscaled(place.fixed()).into(),
        Tag::Uuid => parse_uuid(place.text())?.as_bytes().to_vec().into(),
        Tag::BigDecimal => logical::big_decimal_bytes(place.take(Checked::bytes))?.into(),
        other => return Err(Misfit::wrong_type(other, expected)),
    })
}
