//! JSON as a flat list. Unlike a tree of values it keeps the order and the repeats of keys, and drops at any depth.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::column::unfit;
use crate::error::Result;
use crate::stack;

pub(super) enum Token<'a> {
    Null,
    Boolean(bool),
    Whole(i128),
    Float(f64),
    Text(Cow<'a, str>),
    /// With the number of tokens inside it. An object's are its keys and values in turn.
    Array(usize),
    Object(usize),
}

/// A value's own token, and then those inside it.
#[derive(Clone, Copy)]
pub(super) struct Json<'t>(pub(super) &'t [Token<'t>]);

impl<'t> Json<'t> {
    pub(super) fn token(self) -> &'t Token<'t> {
        &self.0[0]
    }

    pub(super) fn items(self) -> impl Iterator<Item = Self> + Clone {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || {
            let inside = if let &(Token::Array(inside) | Token::Object(inside)) = rest.first()? { inside } else { 0 };
            rest.split_off(..=inside).map(Self)
        })
    }

    pub(super) fn members(self) -> impl Iterator<Item = (&'t str, Self)> + Clone {
        let mut items = self.items();
        std::iter::from_fn(move || match items.next()?.token() {
            Token::Text(key) => Some((&**key, items.next()?)),
            _ => None,
        })
    }
}

pub(super) fn parse(text: &str, max_depth: usize) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut parser) = (Vec::new(), serde_json::Deserializer::from_str(text));
    parser.disable_recursion_limit();
    let parsed = Collector { tokens: &mut tokens, levels_left: max_depth }.deserialize(&mut parser);
    parsed.and_then(|()| parser.end()).map_err(|error| unfit(format!("the text is not a record's JSON: {error}")))?;
    Ok(tokens)
}

struct Collector<'v, 'a> {
    tokens: &'v mut Vec<Token<'a>>,
    levels_left: usize,
}

impl<'a> Collector<'_, 'a> {
    fn push<E>(self, token: Token<'a>) -> Result<(), E> {
        self.tokens.push(token);
        Ok(())
    }

    /// `next` collects a token or a value, and says whether there was one.
    fn container<E: de::Error>(
        self,
        token: fn(usize) -> Token<'a>,
        mut next: impl FnMut(Collector<'_, 'a>) -> Result<bool, E>,
    ) -> Result<(), E> {
        let levels_left = self.levels_left.checked_sub(1).ok_or_else(|| E::custom("it is nested too deep"))?;
        let start = self.tokens.len();
        self.tokens.push(token(0));
        while stack::guarded(|| next(Collector { tokens: self.tokens, levels_left }))? {}
        self.tokens[start] = token(self.tokens.len() - start - 1);
        Ok(())
    }
}

impl<'a> DeserializeSeed<'a> for Collector<'_, 'a> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Collector<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.push(Token::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.push(Token::Boolean(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.push(Token::Whole(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.push(Token::Whole(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.push(Token::Float(value))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<(), E> {
        self.push(Token::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.push(Token::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        self.container(Token::Array, |inner| Ok(items.next_element_seed(inner)?.is_some()))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<(), A::Error> {
        let mut is_key = false;
        self.container(Token::Object, |inner| {
            is_key = !is_key;
            if is_key {
                Ok(members.next_key_seed(inner)?.is_some())
            } else {
                members.next_value_seed(inner).map(|()| true)
            }
        })
    }
}
