//! The deserializer of a field's name, a map's key or a variant's name.

use serde::de::{Deserializer, Visitor};

use super::misfit::{Misfit, Result};

pub(super) struct Name<'a>(pub(super) &'a str);

impl<'a> Deserializer<'a> for Name<'a> {
    type Error = Misfit;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.0)
    }

    #[inline(always)]
    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_string(self.0.to_owned())
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str bytes byte_buf option unit unit_struct newtype_struct seq
        tuple tuple_struct map struct enum identifier ignored_any
    }
}
