//! A small, slow second account of Avro: random schemas and records, and what each output should make of them.
//! The fuzz targets share it.
//!
//! Values are of the base types. `expected::lift` gives them their logical ones.

pub mod evolve;
pub mod expected;
pub mod generate;
// Of the library's builds, only a debug one and the fuzz targets' have the comparison.
#[cfg(any(debug_assertions, not(test)))]
pub mod lanes;
pub mod messages;

use apache_avro::types::Value;
use serde_json::{Value as Json, json};

use self::expected::Style;

/// Where choices come from. Zeroes alone must lead to an end, because a fuzzer's bytes run out.
pub enum Dice<'a> {
    Seeded(fastrand::Rng),
    #[allow(dead_code, reason = "only the fuzz targets use it")]
    Scripted(std::slice::Iter<'a, u8>),
}

impl Dice<'_> {
    pub fn seeded(seed: u64) -> Self {
        Self::Seeded(fastrand::Rng::with_seed(seed))
    }

    pub fn byte(&mut self) -> u8 {
        match self {
            Self::Seeded(rng) => rng.u8(..),
            Self::Scripted(bytes) => bytes.next().copied().unwrap_or(0),
        }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (0..if bound > 256 { 3 } else { 1 }).fold(0, |bits, _| bits << 8 | usize::from(self.byte())) % bound
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn bytes(&mut self, length: usize) -> Vec<u8> {
        (0..length).map(|_| self.byte()).collect()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|index| items.swap(index, index - self.below(index + 1)));
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Logical {
    None,
    Named(&'static str),
    Decimal { precision: u32, scale: u32 },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Primitive(&'static str, Logical),
    Array(Box<Type>),
    Map(Box<Type>),
    Union(Vec<Type>),
    /// An index into `Schema::named`.
    Named(usize),
}

pub const fn plain(keyword: &'static str) -> Type {
    Type::Primitive(keyword, Logical::None)
}

pub const NULL: Type = plain("null");

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub alias: Option<String>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Body {
    Fixed(usize, Logical),
    Enum { symbols: Vec<String>, default: Option<usize> },
    Record { fields: Vec<Field>, projected: bool },
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub alias: Option<String>,
    pub type_: Type,
    pub default: Option<Value>,
}

#[derive(Clone, Debug)]
pub struct Schema {
    pub root: Type,
    pub named: Vec<Definition>,
}

impl Schema {
    /// What a union calls the type.
    pub fn label<'a>(&'a self, type_: &Type) -> &'a str {
        match type_ {
            Type::Primitive(keyword, _) => keyword,
            Type::Array(_) => "array",
            Type::Map(_) => "map",
            Type::Union(_) => "union",
            Type::Named(index) => &self.named[*index].name,
        }
    }

    pub fn body(&self, type_: &Type) -> Option<&Body> {
        if let Type::Named(index) = type_ { Some(&self.named[*index].body) } else { None }
    }

    pub fn fields(&self, type_: &Type) -> Option<&[Field]> {
        if let Some(Body::Record { fields, .. }) = self.body(type_) { Some(fields) } else { None }
    }

    pub fn logical(&self, type_: &Type) -> Logical {
        match (type_, self.body(type_)) {
            (Type::Primitive(_, logical), _) | (_, Some(Body::Fixed(_, logical))) => *logical,
            _ => Logical::None,
        }
    }

    pub fn text(&self) -> String {
        self.json(&self.root, &mut vec![false; self.named.len()]).to_string()
    }

    fn json(&self, type_: &Type, defined: &mut [bool]) -> Json {
        let mut json = match type_ {
            Type::Primitive(keyword, Logical::None) => json!(keyword),
            Type::Primitive(keyword, _) => json!({"type": keyword}),
            Type::Array(items) => json!({"type": "array", "items": self.json(items, defined)}),
            Type::Map(values) => json!({"type": "map", "values": self.json(values, defined)}),
            Type::Union(branches) => branches.iter().map(|branch| self.json(branch, defined)).collect(),
            Type::Named(index) if std::mem::replace(&mut defined[*index], true) => return json!(self.label(type_)),
            Type::Named(index) => self.definition(&self.named[*index], defined),
        };
        match self.logical(type_) {
            Logical::None => {}
            Logical::Named(name) => json["logicalType"] = json!(name),
            Logical::Decimal { precision, scale } => {
                json["logicalType"] = json!("decimal");
                (json["precision"], json["scale"]) = (json!(precision), json!(scale));
            }
        }
        json
    }

    fn definition(&self, definition: &Definition, defined: &mut [bool]) -> Json {
        let json = match &definition.body {
            Body::Fixed(size, _) => json!({"type": "fixed", "size": size}),
            Body::Enum { symbols, default: None } => json!({"type": "enum", "symbols": symbols}),
            Body::Enum { symbols, default: Some(index) } => {
                json!({"type": "enum", "symbols": symbols, "default": symbols[*index]})
            }
            Body::Record { fields, .. } => {
                let fields = fields.iter().map(|field| {
                    let mut json = json!({"type": self.json(&field.type_, defined)});
                    if let Some(default) = &field.default {
                        json["default"] = expected::json(self, &field.type_, default, Style::Default);
                    }
                    with_name(json, &field.name, &field.alias)
                });
                json!({"type": "record", "fields": fields.collect::<Json>()})
            }
        };
        with_name(json, &definition.name, &definition.alias)
    }
}

fn with_name(mut json: Json, name: &str, alias: &Option<String>) -> Json {
    json["name"] = json!(name);
    if let Some(alias) = alias {
        json["aliases"] = json!([alias]);
    }
    json
}
