//! Serde types for any data: one that notes what it is given, and one that breaks serde's conventions.

use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use serde::de::{
    Deserialize, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor,
};

pub const REQUESTS: usize = 31;
/// The numbers of two requests.
pub const STR: usize = 14;
pub const IDENTIFIER: usize = 29;

thread_local! {
    /// What [`Requested`] asks for.
    pub static REQUEST: Cell<usize> = const { Cell::new(0) };
}

fn request<'de, D: Deserializer<'de>, V: Visitor<'de>>(number: usize, from: D, to: V) -> Result<V::Value, D::Error> {
    match number {
        0 => from.deserialize_bool(to),
        1 => from.deserialize_i8(to),
        2 => from.deserialize_i16(to),
        3 => from.deserialize_i32(to),
        4 => from.deserialize_i64(to),
        5 => from.deserialize_i128(to),
        6 => from.deserialize_u8(to),
        7 => from.deserialize_u16(to),
        8 => from.deserialize_u32(to),
        9 => from.deserialize_u64(to),
        10 => from.deserialize_u128(to),
        11 => from.deserialize_f32(to),
        12 => from.deserialize_f64(to),
        13 => from.deserialize_char(to),
        STR => from.deserialize_str(to),
        15 => from.deserialize_string(to),
        16 => from.deserialize_bytes(to),
        17 => from.deserialize_byte_buf(to),
        18 => from.deserialize_option(to),
        19 => from.deserialize_unit(to),
        20 => from.deserialize_unit_struct("S", to),
        21 => from.deserialize_newtype_struct("S", to),
        22 => from.deserialize_seq(to),
        23 => from.deserialize_tuple(2, to),
        24 => from.deserialize_tuple_struct("S", 2, to),
        25 => from.deserialize_map(to),
        26 => from.deserialize_struct("S", &["a", "b"], to),
        27 => from.deserialize_enum("E", &["A", "B"], to),
        28 => from.deserialize_ignored_any(to),
        IDENTIFIER => from.deserialize_identifier(to),
        _ => from.deserialize_any(to),
    }
}

/// The visitor's calls, with a map's entries sorted.
#[derive(Debug, PartialEq, PartialOrd, Eq, Ord)]
pub enum Seen {
    Scalar(&'static str, String),
    Parts(&'static str, Vec<Seen>),
}

impl<'de> Deserialize<'de> for Seen {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Noting)
    }
}

#[derive(Debug, PartialEq)]
pub struct Requested(Seen);

impl<'de> Deserialize<'de> for Requested {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        request(REQUEST.get(), from, Noting).map(Self)
    }
}

struct Noting;

macro_rules! scalars {
    ($($visit:ident: $type:ty),+) => {
        $(fn $visit<E>(self, value: $type) -> Result<Seen, E> {
            Ok(Seen::Scalar(stringify!($type), format!("{value:?}")))
        })+
    };
}

impl<'de> Visitor<'de> for Noting {
    type Value = Seen;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("anything")
    }

    scalars!(visit_bool: bool, visit_i32: i32, visit_i64: i64, visit_i128: i128, visit_u64: u64, visit_u128: u128);
    scalars!(visit_f32: f32, visit_f64: f64, visit_char: char, visit_str: &str, visit_bytes: &[u8]);

    fn visit_unit<E>(self) -> Result<Seen, E> {
        Ok(Seen::Parts("unit", vec![]))
    }

    fn visit_none<E>(self) -> Result<Seen, E> {
        Ok(Seen::Parts("none", vec![]))
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Seen, D::Error> {
        Ok(Seen::Parts("some", vec![Seen::deserialize(from)?]))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Seen, D::Error> {
        Ok(Seen::Parts("newtype", vec![Seen::deserialize(from)?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Seen, A::Error> {
        let hint = Seen::Scalar("hint", format!("{:?}", items.size_hint()));
        let items = std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<Vec<_>, _>>()?;
        Ok(Seen::Parts("seq", (!items.is_empty()).then_some(hint).into_iter().chain(items).collect()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Seen, A::Error> {
        let mut seen = Vec::new();
        while let Some((key, value)) = entries.next_entry()? {
            seen.push(Seen::Parts("entry", vec![key, value]));
        }
        seen.sort();
        Ok(Seen::Parts("map", seen))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Seen, A::Error> {
        let (name, variant) = access.variant()?;
        Ok(Seen::Parts("enum", [name].into_iter().chain(variant.newtype_variant().ok()).collect()))
    }
}

/// At random it ignores its value, asks for the wrong type, stops early, goes on past the end, mixes up keys and
/// values, forgets its accessor, fails or panics. It swallows the errors and panics of its parts.
pub struct Unruly;

/// The payload of its own panics.
struct Tantrum;

impl<'de> Deserialize<'de> for Unruly {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match fastrand::u8(..12) {
            0 => Ok(Self),
            1 => IgnoredAny::deserialize(from).map(|_| Self),
            2..5 => request(fastrand::usize(..REQUESTS), from, Self),
            _ => from.deserialize_any(Self),
        }
    }
}

/// For a field that must not take its record down with it.
pub fn unruly<'de, D: Deserializer<'de>>(from: D) -> Result<(), D::Error> {
    swallow(|| Unruly::deserialize(from));
    Ok(())
}

fn swallow<T>(work: impl FnOnce() -> T) {
    match catch_unwind(AssertUnwindSafe(work)) {
        Err(panic) if !panic.is::<Tantrum>() => resume_unwind(panic),
        _ => {}
    }
}

fn leave<E: Error>(accessor: impl Sized) -> Result<Unruly, E> {
    if fastrand::u8(..4) == 0 {
        std::mem::forget(accessor);
    }
    match fastrand::u8(..6) {
        0 => Err(E::custom("no")),
        1 => resume_unwind(Box::new(Tantrum)),
        _ => Ok(Unruly),
    }
}

impl<'de> Visitor<'de> for Unruly {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("nothing in particular")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        assert!(str::from_utf8(text.as_bytes()).is_ok());
        leave(())
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Self, D::Error> {
        Self::deserialize(from)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        (0..fastrand::u8(..6)).for_each(|_| swallow(|| items.next_element::<Self>()));
        leave(items)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        for _ in 0..fastrand::u8(..12) {
            if fastrand::u8(..4) > 0 {
                swallow(|| entries.next_key::<Self>());
            }
            if fastrand::u8(..4) > 0 {
                swallow(|| entries.next_value::<Self>());
            }
        }
        leave(entries)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Self, A::Error> {
        let (IgnoredAny, variant) = access.variant()?;
        match fastrand::u8(..5) {
            0 => variant.unit_variant().map(|()| Self),
            1 => variant.newtype_variant(),
            2 => variant.tuple_variant(2, Self),
            3 => variant.struct_variant(&["a"], Self),
            _ => leave(variant),
        }
    }
}
