//! Merges two files' schemas into one that reads both and loses nothing.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use super::{Field, Kind, Logical, Number, Record, Schema, Type, TypeId, defaults, too_large, unqualified};
use crate::error::{Error, Result};
use crate::options::Values;
use crate::stack;

/// Fields keep the order in which they were first seen.
pub(crate) fn merge(earlier: &Schema, later: &Schema, limits: &Values) -> Result<Schema> {
    let mut merger = Merger { sides: [earlier, later], merged: Schema::empty(), known: HashMap::new(), limits };
    merger.merged.root = merger.type_([Some(earlier.root), Some(later.root)])?;
    Ok(merger.merged)
}

/// A type of the earlier schema and its counterpart in the later one. One of them may be missing.
type Pair = [Option<TypeId>; 2];

struct Merger<'a> {
    sides: [&'a Schema; 2],
    merged: Schema,
    known: HashMap<Pair, TypeId>,
    limits: &'a Values,
}

impl<'a> Merger<'a> {
    fn get(&self, pair: Pair) -> [Option<&'a Type>; 2] {
        [0, 1].map(|side| pair[side].map(|id| &self.sides[side][id]))
    }

    fn type_(&mut self, pair: Pair) -> Result<TypeId> {
        if let Some(&id) = self.known.get(&pair) {
            return Ok(id);
        }
        if self.merged.types.len() > self.limits.max_schema_nodes {
            return Err(too_large(self.limits));
        }
        let id = self.merged.reserve();
        self.known.insert(pair, id);
        let merged = stack::guarded(|| self.combine(pair))?;
        self.merged.define(id, merged);
        Ok(id)
    }

    fn combine(&mut self, pair: Pair) -> Result<Type> {
        let [earlier, later] = self.get(pair);
        let (Some(a), Some(b)) = (earlier.or(later), later.or(earlier)) else { return Err(Error::internal("no type")) };
        let present = |a: TypeId, b: TypeId| [earlier.map(|_| a), later.map(|_| b)];
        let kind = match (&a.kind, &b.kind) {
            (Kind::Null, Kind::Null) => Kind::Null,
            (Kind::Union(_) | Kind::Null, _) | (_, Kind::Union(_) | Kind::Null) => {
                return self.union(pair).map(|branches| Type::plain(Kind::Union(branches)));
            }
            _ if !are_alike(a, b) => return Err(self.conflict(pair)),
            (&Kind::Array(a), &Kind::Array(b)) => Kind::Array(self.type_(present(a, b))?),
            (&Kind::Map(a), &Kind::Map(b)) => Kind::Map(self.type_(present(a, b))?),
            (Kind::Record(a), Kind::Record(b)) => {
                let fields = self.fields([earlier.map(|_| a), later.map(|_| b)])?;
                Kind::Record(Record { name: a.name.clone(), fields, projected: false })
            }
            (Kind::Enum { name, symbols, default }, Kind::Enum { symbols: more, .. }) => {
                let mut seen = HashSet::new();
                let symbols = symbols.iter().chain(more).filter(|&symbol| seen.insert(symbol)).cloned().collect();
                Kind::Enum { name: name.clone(), symbols, default: *default }
            }
            (from, to) if discriminant(from) == discriminant(to) => {
                return Ok(if Logical::covers(a.logical, b.logical) { a } else { b }.clone());
            }
            (Kind::Int, Kind::Long) => return Ok(b.clone()),
            (Kind::Long, Kind::Int) => return Ok(a.clone()),
            (Kind::Bytes | Kind::String, _) => return Ok(Type::plain(Kind::Bytes)),
            _ => return Ok(Type::plain(Kind::Double)),
        };
        Ok(Type { properties: a.properties.clone(), ..Type::plain(kind) })
    }

    fn conflict(&self, pair: Pair) -> Error {
        let [a, b] = [0, 1].map(|side| pair[side].map(|id| self.sides[side].describe(id)).unwrap_or_default());
        let error = Error::mismatch(format!("cannot merge schemas: this file has {b} where earlier files have {a}"));
        let is_logical = self.get(pair).iter().flatten().any(|type_| type_.logical.is_some());
        if is_logical { error.with_advice("give a reader schema, or set logical_types=ignore") } else { error }
    }

    fn fields(&mut self, records: [Option<&Record>; 2]) -> Result<Vec<Field>> {
        let [earlier, later] = records.map(|record| record.map_or(&[][..], |record| &record.fields));
        let mut unpaired: HashMap<&str, &Field> = later.iter().map(|field| (&*field.name, field)).collect();
        let mut pairs: Vec<_> = earlier.iter().map(|field| [Some(field), unpaired.remove(&*field.name)]).collect();
        pairs.extend(later.iter().filter(|field| unpaired.contains_key(&*field.name)).map(|field| [None, Some(field)]));

        let mut fields = Vec::new();
        for pair in pairs {
            let Some(first) = pair[0].or(pair[1]) else { continue };
            let type_id = self.type_(pair.map(|field| field.map(|field| field.type_id)));
            let type_id = type_id.map_err(|error| error.in_field(&first.name))?;
            // An alias could take another file's column, which has a place of its own here.
            let mut field = Field { type_id, aliases: Vec::new(), ..first.clone() };
            let some_file_lacks_it = pair.iter().any(Option::is_none) && records.iter().all(Option::is_some);
            let own_schema = self.sides[usize::from(pair[0].is_none())];
            if some_file_lacks_it && !matches!(defaults::encode(own_schema, first, self.limits), Ok(Some(_))) {
                field.type_id = self.nullable(type_id, &own_schema[first.type_id]);
                field.default = Some("null".to_owned());
            }
            fields.push(field);
        }
        Ok(fields)
    }

    /// `original` is consulted because a recursive record's own entry is not complete yet.
    fn nullable(&mut self, id: TypeId, original: &Type) -> TypeId {
        let mut branches = match (&original.kind, &self.merged[id].kind) {
            (Kind::Union(_), Kind::Union(branches)) => branches.clone(),
            _ => vec![id],
        };
        if branches.iter().any(|&branch| self.merged[branch].is_null()) {
            return id;
        }
        branches.insert(0, self.merged.add(Type::plain(Kind::Null)));
        self.merged.add(Type::plain(Kind::Union(branches)))
    }

    fn union(&mut self, pair: Pair) -> Result<Vec<TypeId>> {
        let [earlier, mut later] = [0, 1].map(|side| match pair[side].map(|id| (id, &self.sides[side][id].kind)) {
            Some((_, Kind::Union(branches))) => branches.clone(),
            single => single.map(|(id, _)| id).into_iter().collect(),
        });
        let values = |side: usize, ids: &[TypeId]| ids.iter().filter(|&&id| !self.sides[side][id].is_null()).count();
        // Two optional values are one column, whose type must merge. Richer unions collect their branches.
        let one_column = values(0, &earlier) == 1 && values(1, &later) == 1;
        let mut pairs = Vec::new();
        for branch in earlier {
            let a = &self.sides[0][branch];
            let is_counterpart = |b: &Type| match one_column {
                true => a.is_null() == b.is_null(),
                false => a.kind.keyword() == b.kind.keyword() && unqualified(a.label()) == unqualified(b.label()),
            };
            let candidates = (0..later.len()).filter(|&index| is_counterpart(&self.sides[1][later[index]]));
            let best = candidates.min_by_key(|&index| self.sides[1][later[index]].label() != a.label());
            pairs.push([Some(branch), best.map(|index| later.remove(index))]);
        }
        pairs.extend(later.into_iter().map(|branch| [None, Some(branch)]));
        pairs.into_iter().map(|pair| self.type_(pair)).collect()
    }
}

/// Whether one type can hold the values of both.
fn are_alike(a: &Type, b: &Type) -> bool {
    (Logical::covers(a.logical, b.logical) || Logical::covers(b.logical, a.logical))
        && match (&a.kind, &b.kind) {
            (Kind::Fixed { size: a, .. }, Kind::Fixed { size: b, .. }) => a == b,
            (Kind::Bytes, Kind::String) | (Kind::String, Kind::Bytes) => true,
            (a, b) => discriminant(a) == discriminant(b) || Number::of(a).and(Number::of(b)).is_some(),
        }
}
