//! Random reader schemas and projections, and the specification's rules for reading with them.

use apache_avro::types::Value;

use super::generate::{self, PRIMITIVES, add_branch, same_kind};
use super::{Body, Definition, Dice, Field, Logical, NULL, Schema, Type, plain};

/// A schema that reads every record of `writer`. Named types keep their indices.
pub fn evolve(writer: &Schema, dice: &mut Dice) -> Schema {
    let mut reader = writer.clone();
    if reader.fields(&writer.root).is_none() {
        reader.root = widen(&writer.root, dice);
    }
    for index in 0..writer.named.len() {
        let mut definition = reader.named[index].clone();
        if dice.one_in(8) {
            definition.alias = Some(definition.name.clone());
            definition.name += "Renamed";
        }
        match &mut definition.body {
            Body::Fixed(..) => {}
            Body::Enum { symbols, default } => {
                symbols.extend(dice.one_in(2).then(|| "Added".to_owned()));
                dice.shuffle(symbols);
                if symbols.len() > 1 && dice.one_in(3) {
                    symbols.pop();
                    *default = Some(dice.below(symbols.len()));
                }
            }
            Body::Record { fields, .. } => change_fields(fields, &mut reader, dice),
        }
        reader.named[index] = definition;
    }
    reader
}

fn change_fields(fields: &mut Vec<Field>, reader: &mut Schema, dice: &mut Dice) {
    fields.retain(|_| !dice.one_in(5));
    for field in fields.iter_mut() {
        field.type_ = widen(&field.type_, dice);
        if dice.one_in(16) {
            field.alias = Some(field.name.clone());
            field.name += "_renamed";
        }
    }
    for position in 0..dice.below(3) {
        let type_ = generate::new_type(&mut reader.named, dice);
        let default = Some(generate::default(reader, &type_, dice));
        let field = Field { name: format!("added{position}"), alias: None, type_, default };
        fields.insert(dice.below(fields.len() + 1), field);
    }
    if dice.one_in(2) {
        dice.shuffle(fields);
    }
}

fn promotions(type_: &Type) -> &'static [Type] {
    const NUMBERS: &[Type] = &[plain("long"), plain("float"), plain("double")];
    const BYTES: &[Type] = &[plain("bytes")];
    match type_ {
        Type::Primitive("int", Logical::None) => NUMBERS,
        Type::Primitive("long", Logical::None) => &NUMBERS[1..],
        Type::Primitive("float", _) => &NUMBERS[2..],
        Type::Primitive("string", Logical::None) => BYTES,
        _ => &[],
    }
}

fn widen(type_: &Type, dice: &mut Dice) -> Type {
    let mut branches = match type_ {
        Type::Union(branches) => {
            // Among several values, a promoted one could meet another of its kind.
            let may_promote = branches.iter().filter(|&branch| *branch != NULL).count() == 1;
            branches.iter().map(|branch| widen_single(branch, may_promote, dice)).collect()
        }
        _ => vec![widen_single(type_, true, dice)],
    };
    if dice.one_in(4) {
        let added = if dice.one_in(2) { NULL } else { plain(dice.pick(&PRIMITIVES)) };
        add_branch(&mut branches, added, dice);
        dice.shuffle(&mut branches);
    }
    if branches.len() == 1 && !dice.one_in(8) { branches.remove(0) } else { Type::Union(branches) }
}

fn widen_single(type_: &Type, may_promote: bool, dice: &mut Dice) -> Type {
    match type_ {
        Type::Array(items) => Type::Array(widen(items, dice).into()),
        Type::Map(values) => Type::Map(widen(values, dice).into()),
        _ if may_promote && !promotions(type_).is_empty() && dice.one_in(2) => dice.pick(promotions(type_)),
        _ => type_.clone(),
    }
}

/// A value for the `columns` option, and the schema that it leaves.
pub fn project(schema: &Schema, dice: &mut Dice) -> (String, Schema) {
    let mut narrowed = schema.clone();
    let Some(paths) = narrow(&mut narrowed, &schema.root, 0, dice).map(|(root, paths)| {
        narrowed.root = root;
        paths
    }) else {
        return (if schema.fields(&schema.root).is_some() { "" } else { "value" }.to_owned(), narrowed);
    };
    let prefix = if schema.fields(&schema.root).is_some() { "" } else { "value." };
    (paths.iter().map(|path| format!("{prefix}{path}")).collect::<Vec<_>>().join(","), narrowed)
}

/// `None` if there is no field to choose.
fn narrow(schema: &mut Schema, type_: &Type, depth: usize, dice: &mut Dice) -> Option<(Type, Vec<String>)> {
    match type_ {
        Type::Array(items) => narrow(schema, items, depth, dice).map(|(to, paths)| (Type::Array(to.into()), paths)),
        Type::Map(values) => narrow(schema, values, depth, dice).map(|(to, paths)| (Type::Map(to.into()), paths)),
        Type::Union(branches) if branches.len() == 2 && branches.contains(&NULL) => {
            let (index, mut branches) = (usize::from(branches[0] == NULL), branches.clone());
            let (to, paths) = narrow(schema, &branches[index], depth, dice)?;
            branches[index] = to;
            Some((Type::Union(branches), paths))
        }
        _ => {
            let mut fields = schema.fields(type_).filter(|fields| !fields.is_empty())?.to_vec();
            dice.shuffle(&mut fields);
            fields.truncate(1 + dice.below(if fields.len() > 15 { 3 } else { fields.len() }));
            let mut paths = Vec::new();
            for field in &mut fields {
                let deeper = depth < 3 && dice.one_in(2);
                match deeper.then(|| narrow(schema, &field.type_, depth + 1, dice)).flatten() {
                    Some((to, tails)) => {
                        field.type_ = to;
                        paths.extend(tails.iter().map(|tail| format!("{}.{tail}", field.name)));
                    }
                    None => paths.push(field.name.clone()),
                }
            }
            let name = schema.label(type_).to_owned();
            schema.named.push(Definition { name, alias: None, body: Body::Record { fields, projected: true } });
            Some((Type::Named(schema.named.len() - 1), paths))
        }
    }
}

/// A record of `writer` as `reader` reads it.
pub fn resolve(writer: &Schema, reader: &Schema, record: &Value) -> Value {
    Pair { writer, reader }.value(&writer.root, &reader.root, record)
}

struct Pair<'a> {
    writer: &'a Schema,
    reader: &'a Schema,
}

impl Pair<'_> {
    fn value(&self, from: &Type, to: &Type, value: &Value) -> Value {
        match (from, to, value) {
            (Type::Union(branches), _, Value::Union(index, value)) => self.value(&branches[*index as usize], to, value),
            (_, Type::Union(branches), _) => {
                let is_same = |to: &Type| same_kind(from, to) || self.writer.label(from) == self.reader.label(to);
                let promoted = || branches.iter().position(|to| promotions(from).contains(to));
                let index = branches.iter().position(is_same).or_else(promoted).unwrap();
                Value::Union(index as u32, self.value(from, &branches[index], value).into())
            }
            (Type::Array(from), Type::Array(to), Value::Array(items)) => {
                Value::Array(items.iter().map(|item| self.value(from, to, item)).collect())
            }
            (Type::Map(from), Type::Map(to), Value::Map(entries)) => {
                Value::Map(entries.iter().map(|(key, value)| (key.clone(), self.value(from, to, value))).collect())
            }
            (_, _, Value::Record(values)) => self.record(from, to, values),
            (_, _, Value::Enum(_, symbol)) => {
                let Some(Body::Enum { symbols, default }) = self.reader.body(to) else { unreachable!() };
                let index = symbols.iter().position(|known| known == symbol).or(*default).unwrap();
                Value::Enum(index as u32, symbols[index].clone())
            }
            _ => match (value, self.reader.label(to)) {
                (&Value::Int(value), "long") => Value::Long(value.into()),
                (&Value::Int(value), "float") => Value::Float(value as f32),
                (&Value::Int(value), "double") => Value::Double(value.into()),
                (&Value::Long(value), "float") => Value::Float(value as f32),
                (&Value::Long(value), "double") => Value::Double(value as f64),
                (&Value::Float(value), "double") => Value::Double(value.into()),
                (Value::String(text), "bytes") => Value::Bytes(text.clone().into()),
                _ => value.clone(),
            },
        }
    }

    fn record(&self, from: &Type, to: &Type, values: &[(String, Value)]) -> Value {
        let written = self.writer.fields(from).unwrap();
        let read = self.reader.fields(to).unwrap().iter().map(|field| {
            let matches = |old: &Field| old.name == field.name || Some(&old.name) == field.alias.as_ref();
            let value = match written.iter().position(matches) {
                Some(index) => self.value(&written[index].type_, &field.type_, &values[index].1),
                None => field.default.clone().unwrap(),
            };
            (field.name.clone(), value)
        });
        Value::Record(read.collect())
    }
}
