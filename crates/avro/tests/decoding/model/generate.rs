//! Random schemas, records of them, and their encodings.

use apache_avro::types::Value;
use num_bigint::BigInt;

use super::{Body, Definition, Dice, Field, Logical, NULL, Schema, Type, plain};
use crate::support::{long, sized};

pub const PRIMITIVES: [&str; 8] = ["long", "string", "int", "boolean", "float", "double", "bytes", "null"];
const LOGICAL: [(&str, &str); 11] = [
    ("int", "date"),
    ("int", "time-millis"),
    ("long", "time-micros"),
    ("long", "timestamp-millis"),
    ("long", "timestamp-micros"),
    ("long", "timestamp-nanos"),
    ("long", "local-timestamp-millis"),
    ("long", "local-timestamp-micros"),
    ("long", "local-timestamp-nanos"),
    ("string", "uuid"),
    ("bytes", "big-decimal"),
];
/// Sizes and precisions on both sides of the limits of Arrow's two decimal types.
const DECIMALS: [(usize, u32); 7] = [(1, 2), (8, 18), (16, 38), (20, 38), (17, 39), (32, 76), (33, 77)];

pub fn schema(dice: &mut Dice) -> Schema {
    let mut named = Vec::new();
    let mut types = Types { lists: !dice.one_in(4), named: &mut named, complete: Vec::new(), open: Vec::new(), dice };
    let root = if types.dice.one_in(6) { types.any(1) } else { types.record(0) };
    Schema { root, named }
}

/// A type that uses none of those already in `named`.
pub fn new_type(named: &mut Vec<Definition>, dice: &mut Dice) -> Type {
    Types { lists: dice.one_in(2), named, complete: Vec::new(), open: Vec::new(), dice }.any(2)
}

struct Types<'a, 'd> {
    dice: &'a mut Dice<'d>,
    named: &'a mut Vec<Definition>,
    complete: Vec<usize>,
    /// The records around the current type.
    open: Vec<usize>,
    lists: bool,
}

impl Types<'_, '_> {
    fn any(&mut self, depth: usize) -> Type {
        if depth > 4 || !self.dice.one_in(3) {
            return self.single(depth);
        }
        let count = self.dice.pick(&[1, 1, 1, 2, 4]);
        let mut branches = Vec::new();
        for _ in 0..count {
            let branch = self.single(depth + 1);
            add_branch(&mut branches, branch, self.dice);
        }
        if !self.dice.one_in(4) {
            add_branch(&mut branches, NULL, self.dice);
        }
        Type::Union(branches)
    }

    fn single(&mut self, depth: usize) -> Type {
        match self.dice.below(if depth > 3 { 12 } else { 18 }) {
            6..8 => {
                let (keyword, name) = self.dice.pick(&LOGICAL);
                Type::Primitive(keyword, Logical::Named(name))
            }
            8 => {
                let (size, precision) = self.dice.pick(&DECIMALS);
                let logical = Logical::Decimal { precision, scale: self.dice.below(precision as usize + 1) as u32 };
                if self.dice.one_in(2) {
                    self.define(Body::Fixed(size, logical))
                } else {
                    Type::Primitive("bytes", logical)
                }
            }
            9 => {
                let sizes = [0, 1, 8, 9, 70].map(|size| Body::Fixed(size, Logical::None));
                let logical =
                    [(16, "uuid"), (12, "duration")].map(|(size, name)| Body::Fixed(size, Logical::Named(name)));
                let body = if self.dice.one_in(2) { self.dice.pick(&logical) } else { self.dice.pick(&sizes) };
                self.define(body)
            }
            10 => {
                let symbols = (0..self.dice.pick(&[1, 3, 70])).map(|index| format!("S{index}")).collect();
                self.define(Body::Enum { symbols, default: None })
            }
            11 if !self.complete.is_empty() => Type::Named(self.dice.pick(&self.complete)),
            12..14 => self.record(depth),
            14..17 if self.lists => Type::Array(self.any(depth + 1).into()),
            17 if self.lists => Type::Map(self.any(depth + 1).into()),
            _ => plain(self.dice.pick(&PRIMITIVES)),
        }
    }

    fn define(&mut self, body: Body) -> Type {
        let index = self.named.len();
        self.complete.extend((!matches!(body, Body::Record { .. })).then_some(index));
        self.named.push(Definition { name: format!("space{}.T{index}", index % 2), alias: None, body });
        Type::Named(index)
    }

    fn record(&mut self, depth: usize) -> Type {
        let index = self.named.len();
        self.define(Body::Record { fields: Vec::new(), projected: false });
        self.open.push(index);
        // A projection of a wide record skips many fields in a row, which is one operation.
        let is_wide = depth == 0 && self.dice.one_in(8);
        let count = if is_wide { 20 + self.dice.below(30) } else { self.dice.below(if depth == 0 { 10 } else { 4 }) };
        let fields = (0..count).map(|position| {
            let type_ = match is_wide && !self.dice.one_in(20) {
                true => self.scalar(),
                false if self.dice.one_in(14) => self.recursion(),
                false => self.any(depth + 1),
            };
            Field { name: format!("f{position}"), alias: None, type_, default: None }
        });
        let fields = fields.collect();
        self.named[index].body = Body::Record { fields, projected: false };
        self.complete.extend(self.open.pop());
        Type::Named(index)
    }

    fn scalar(&mut self) -> Type {
        let type_ = plain(self.dice.pick(&PRIMITIVES[..7]));
        self.dice.pick(&[type_.clone(), Type::Union(vec![NULL, type_.clone()]), Type::Union(vec![type_, NULL])])
    }

    fn recursion(&mut self) -> Type {
        let outer = Type::Named(self.dice.pick(&self.open));
        match self.dice.below(if self.lists { 4 } else { 2 }) {
            0 => Type::Union(vec![NULL, outer]),
            1 => Type::Union(vec![NULL, plain("int"), outer]),
            2 => Type::Array(outer.into()),
            _ => Type::Map(outer.into()),
        }
    }
}

/// Adds `branch` at any place, unless the union has one of its kind.
pub fn add_branch(branches: &mut Vec<Type>, branch: Type, dice: &mut Dice) {
    if !branches.iter().any(|other| same_kind(other, &branch)) {
        branches.insert(dice.below(branches.len() + 1), branch);
    }
}

pub fn same_kind(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Primitive(a, _), Type::Primitive(b, _)) => a == b,
        (Type::Array(_), Type::Array(_)) | (Type::Map(_), Type::Map(_)) => true,
        _ => a == b,
    }
}

pub fn record(schema: &Schema, dice: &mut Dice) -> Value {
    Values { schema, dice, first_branches: false, allowed: 60, depth: 0 }.of(&schema.root)
}

pub fn default(schema: &Schema, type_: &Type, dice: &mut Dice) -> Value {
    Values { schema, dice, first_branches: true, allowed: 10, depth: 0 }.of(type_)
}

struct Values<'a, 'd> {
    schema: &'a Schema,
    dice: &'a mut Dice<'d>,
    first_branches: bool,
    /// Past this many values, lists are empty and unions null.
    allowed: usize,
    depth: usize,
}

impl Values<'_, '_> {
    fn of(&mut self, type_: &Type) -> Value {
        // The apache-avro crate needs much stack and time for deep values.
        self.allowed = if self.depth > 10 { 0 } else { self.allowed.saturating_sub(1) };
        self.depth += 1;
        let value = match type_ {
            Type::Primitive(keyword, logical) => self.primitive(keyword, *logical),
            Type::Array(items) => Value::Array((0..self.count()).map(|_| self.of(items)).collect()),
            Type::Map(values) => Value::Map((0..self.count()).map(|_| (self.text(), self.of(values))).collect()),
            Type::Union(branches) => {
                let null = branches.iter().position(|branch| *branch == NULL).filter(|_| self.allowed == 0);
                let index = if self.first_branches { 0 } else { null.unwrap_or(self.dice.below(branches.len())) };
                Value::Union(index as u32, self.of(&branches[index]).into())
            }
            Type::Named(index) => match &self.schema.named[*index].body {
                &Body::Fixed(size, logical) => Value::Fixed(size, self.fixed(size, logical)),
                Body::Enum { symbols, .. } => {
                    let index = self.dice.below(symbols.len());
                    Value::Enum(index as u32, symbols[index].clone())
                }
                Body::Record { fields, .. } => {
                    Value::Record(fields.iter().map(|field| (field.name.clone(), self.of(&field.type_))).collect())
                }
            },
        };
        self.depth -= 1;
        value
    }

    fn count(&mut self) -> usize {
        self.dice.pick(&[0, 1, 2, 3, 5, 0, 1, 2, 40]).min(self.allowed)
    }

    fn primitive(&mut self, keyword: &str, logical: Logical) -> Value {
        match (keyword, logical) {
            ("null", _) => Value::Null,
            ("boolean", _) => Value::Boolean(self.dice.one_in(2)),
            (_, Logical::Named("time-millis")) => Value::Int(self.whole(32).rem_euclid(86_400_000) as i32),
            (_, Logical::Named("time-micros")) => Value::Long(self.whole(64).rem_euclid(86_400_000_000)),
            ("int", _) => Value::Int(self.whole(32) as i32),
            ("long", _) => Value::Long(self.whole(64)),
            ("float", _) => Value::Float(self.real() as f32),
            ("double", _) => Value::Double(self.real()),
            (_, Logical::Named("uuid")) => {
                Value::String(apache_avro::Uuid::from_slice(&self.dice.bytes(16)).unwrap().to_string())
            }
            ("string", _) => Value::String(self.text()),
            (_, Logical::Decimal { precision, .. }) => Value::Bytes(self.unscaled(precision)),
            (_, Logical::Named(_)) => {
                Value::Bytes([sized(self.unscaled(50)), long(self.dice.below(40) as i64 - 10)].concat())
            }
            _ => {
                let length = self.length();
                Value::Bytes(self.dice.bytes(length))
            }
        }
    }

    /// Every encoded length is about as likely as any other.
    fn whole(&mut self, bits: usize) -> i64 {
        let shift = 64 - bits + self.dice.below(bits);
        match self.dice.below(20) {
            19 => self.dice.pick(&[i64::MIN, i64::MAX]) >> (64 - bits),
            _ => i64::from_le_bytes(std::array::from_fn(|_| self.dice.byte())) >> shift,
        }
    }

    /// Never NaN, which equals nothing.
    fn real(&mut self) -> f64 {
        self.whole(64) as f64 * self.dice.pick(&[1.0, 0.1, 1e-30, 1e280, -0.0])
    }

    /// Short, or near a length where copying or the encoding changes.
    fn length(&mut self) -> usize {
        if self.dice.one_in(8) {
            self.dice.pick(&[15, 16, 31, 32, 63, 64, 65, 128, 130, 520])
        } else {
            self.dice.below(6)
        }
    }

    fn text(&mut self) -> String {
        let signs =
            if self.dice.one_in(4) { &['a', '"', '\\', '\n', '\0', 'é', '€', '🦀'][..] } else { &['x', 'y'] };
        (0..self.length()).map(|_| self.dice.pick(signs)).collect()
    }

    fn unscaled(&mut self, precision: u32) -> Vec<u8> {
        let digits = if self.dice.one_in(3) { precision as usize } else { self.dice.below(precision as usize + 1) };
        let value = (0..digits).fold(BigInt::ZERO, |value, _| value * 10 + self.dice.below(10));
        (if self.dice.one_in(2) { -value } else { value }).to_signed_bytes_be()
    }

    fn fixed(&mut self, size: usize, logical: Logical) -> Vec<u8> {
        match logical {
            Logical::Decimal { precision, .. } => {
                let digits = self.unscaled(precision);
                [vec![if digits[0] >= 0x80 { 0xff } else { 0 }; size - digits.len()], digits].concat()
            }
            Logical::Named("duration") => {
                [1, 1, 0].map(|shift| (self.whole(32) as u32 >> shift).to_le_bytes()).concat()
            }
            _ => self.dice.bytes(size),
        }
    }
}

/// Uses what the format allows and most writers do not: lists in several stretches, sized stretches, and
/// integers with needless bytes.
pub fn encode(value: &Value, dice: &mut Dice) -> Vec<u8> {
    match value {
        Value::Null => Vec::new(),
        Value::Boolean(value) => vec![u8::from(*value)],
        Value::Int(value) => padded((*value).into(), dice),
        Value::Long(value) => padded(*value, dice),
        Value::Float(value) => value.to_le_bytes().into(),
        Value::Double(value) => value.to_le_bytes().into(),
        Value::Bytes(bytes) => [padded(bytes.len() as i64, dice), bytes.clone()].concat(),
        Value::String(text) => encode(&Value::Bytes(text.clone().into()), dice),
        Value::Fixed(_, bytes) => bytes.clone(),
        Value::Enum(index, _) => padded((*index).into(), dice),
        Value::Union(index, value) => [padded((*index).into(), dice), encode(value, dice)].concat(),
        Value::Record(fields) => fields.iter().flat_map(|(_, value)| encode(value, dice)).collect(),
        Value::Array(items) => stretches(items.iter().map(|item| encode(item, dice)).collect(), dice),
        Value::Map(entries) => {
            let sorted: std::collections::BTreeMap<_, _> = entries.iter().collect();
            stretches(sorted.into_iter().map(|(key, value)| [sized(key), encode(value, dice)].concat()).collect(), dice)
        }
        other => unreachable!("{other:?} is not of a base type"),
    }
}

fn padded(value: i64, dice: &mut Dice) -> Vec<u8> {
    let mut bytes = long(value);
    for _ in 0..if dice.one_in(16) { dice.below(11 - bytes.len()) } else { 0 } {
        *bytes.last_mut().unwrap() |= 0x80;
        bytes.push(0);
    }
    bytes
}

fn stretches(items: Vec<Vec<u8>>, dice: &mut Dice) -> Vec<u8> {
    let mut bytes = Vec::new();
    for stretch in items.chunks(dice.pick(&[100, 1, 2])) {
        let (count, data) = (stretch.len() as i64, stretch.concat());
        bytes.extend(if dice.one_in(2) { [padded(-count, dice), sized(data)] } else { [long(count), data] }.concat());
    }
    [bytes, padded(0, dice)].concat()
}

/// Cuts, lengthens or overwrites some of `data`.
pub fn damage(data: &mut Vec<u8>, dice: &mut Dice) {
    let (place, length) = (dice.below(data.len() + 1), dice.below(12));
    match dice.below(3) {
        0 => data.truncate(place),
        1 => drop(data.splice(place..place, dice.bytes(length))),
        _ => data.iter_mut().skip(place).take(length + 1).for_each(|byte| *byte = dice.byte()),
    }
}
