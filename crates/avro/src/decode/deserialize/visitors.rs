//! Recognises the visitors that serde itself writes, since more is known of those than their trait promises.
//!
//! Nothing but its type's name tells who wrote a visitor. Should those names change, only speed is lost.

use std::any::type_name;

use serde::de::{Expected, IgnoredAny};

/// Whether it takes a struct's fields by position exactly as it does by name.
pub(super) fn is_derived_for_struct(visitor_name: &str, visitor: &dyn Expected) -> bool {
    let name = without_arguments(visitor_name);
    // An adjacently tagged enum passes for a struct too, but reads its tag in another way by position.
    name.ends_with("::__Visitor") && name.contains("::_::<impl ") && visitor.to_string().starts_with("struct ")
}

/// A wrapper around a derived visitor has that one's name among its arguments.
fn without_arguments(name: &str) -> &str {
    let mut open = 0;
    let outside = name.rfind(|sign| {
        open += i32::from(sign == '>') - i32::from(sign == '<');
        open == 0 && sign != '<'
    });
    outside.and_then(|last| name.get(..=last)).unwrap_or("")
}

/// Whether it takes a size hint only as room to reserve. Others may take it as exact, and a list's length is not
/// known before its last stretch.
#[inline(always)]
pub(super) fn is_for_std_collection<V>() -> bool {
    type_name::<V>().starts_with("serde_core::de::impls::")
}

#[inline(always)]
pub(super) fn ignores_all<V>() -> bool {
    type_name::<V>() == type_name::<IgnoredAny>()
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use serde::de::value::Error;
    use serde::de::{Deserialize, Deserializer, Error as _, Visitor};

    use super::*;

    /// Fails with what its visitor was recognised as.
    struct Probe;

    impl<'de> Deserializer<'de> for Probe {
        type Error = Error;

        fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            assert!(!is_derived_for_struct(type_name::<Option<V>>(), &visitor) && !is_for_std_collection::<Box<V>>());
            Err(Error::custom(match () {
                () if is_derived_for_struct(type_name::<V>(), &visitor) => "derived",
                () if is_for_std_collection::<V>() => "std",
                () if ignores_all::<V>() => "ignoring",
                () => "unknown",
            }))
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
        }
    }

    fn recognised<T: Deserialize<'static>>() -> String {
        T::deserialize(Probe).map(drop).unwrap_err().to_string()
    }

    #[test]
    #[expect(dead_code, reason = "no value is ever made")]
    fn this_compiler_and_this_serde_give_the_expected_names() {
        #[derive(serde::Deserialize)]
        struct Plain {
            a: i32,
        }
        #[derive(serde::Deserialize)]
        struct Generic<'a, T> {
            a: T,
            b: &'a str,
        }
        #[derive(serde::Deserialize)]
        #[serde(tag = "t", content = "c")]
        enum Adjacent {
            A(i32),
        }
        assert_eq!([recognised::<Plain>(), recognised::<Generic<Vec<Plain>>>()], ["derived"; 2]);
        assert_eq!([recognised::<Vec<Plain>>(), recognised::<HashMap<String, Plain>>()], ["std"; 2]);
        assert_eq!(recognised::<IgnoredAny>(), "ignoring");
        assert_eq!([recognised::<Adjacent>(), recognised::<serde_json::Value>()], ["unknown"; 2]);
    }
}
