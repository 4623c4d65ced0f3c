//! Merges files' schemas into one that reads them all and loses nothing.

mod carry;
mod groups;
mod leaves;

use std::collections::HashMap;

use self::carry::Carrier;
use self::groups::{Groups, newest_name};
use self::leaves::{class_of, merged_leaf, merged_name};
use super::project::Reach;
use super::types::unqualified;
use super::{Field, Kind, Record, Schema, Selection, Type, TypeId, defaults, too_large};
use crate::error::{Error, Result};
use crate::options::ParsedOptions;
use crate::stack;

/// Schemas wait, to be merged in one pass, until they have this many types more than the result so far.
const WAITING_TYPES: usize = 200_000;

const APART_ADVICE: &str = "leave the field out with columns, or read these files separately";

/// Takes time in proportion to all the schemas together, and memory in proportion to the result.
pub(crate) struct Merger<'a> {
    /// Each with the path of its file. The first may be the result so far.
    inputs: Vec<(Schema, &'a str)>,
    waiting_types: usize,
    selection: Option<&'a Selection>,
    limits: &'a ParsedOptions,
}

impl<'a> Merger<'a> {
    /// A field that `selection` leaves out keeps only its name, so it cannot conflict.
    pub(crate) fn new(selection: Option<&'a Selection>, limits: &'a ParsedOptions) -> Self {
        Self { inputs: Vec::new(), waiting_types: 0, selection, limits }
    }

    pub(crate) fn add(&mut self, schema: Schema, path: &'a str) -> Result<()> {
        self.waiting_types += schema.types.len();
        self.inputs.push((schema, path));
        if self.waiting_types > WAITING_TYPES + 2 * self.inputs[0].0.types.len() { self.fold() } else { Ok(()) }
    }

    /// Fields keep the order in which they were first seen. `None` if no schema was added.
    pub(crate) fn finish(mut self) -> Result<Option<Schema>> {
        if self.inputs.len() > 1 {
            self.fold()?;
        }
        Ok(self.inputs.pop().map(|(schema, _)| schema))
    }

    fn fold(&mut self) -> Result<()> {
        let (inputs, limits) = (&self.inputs[..], self.limits);
        let mut pass = Pass { inputs, merged: Schema::empty(), known: HashMap::new(), defaults: Vec::new(), limits };
        let roots: Vec<Member> = inputs.iter().zip(0..).map(|((schema, _), input)| (input, schema.root)).collect();
        let is_record = inputs.iter().all(|(schema, _)| schema.root_record().is_some());
        let reach = self.selection.map_or(Reach::All, |selection| selection.reach(is_record));
        pass.merged.root = pass.type_(&roots, &reach)?;
        pass.carry_defaults()?;
        (self.inputs, self.waiting_types) = (vec![(pass.merged, self.inputs[0].1)], 0);
        Ok(())
    }
}

/// A type, and the input that has it.
type Member = (usize, TypeId);

/// A default that is still spelled for the type that it came with.
struct OwnDefault {
    record: TypeId,
    field: usize,
    from: Member,
    is_needed: bool,
}

struct Pass<'a> {
    inputs: &'a [(Schema, &'a str)],
    merged: Schema,
    /// The named types that have been merged whole, or are being.
    known: HashMap<Vec<Member>, TypeId>,
    defaults: Vec<OwnDefault>,
    limits: &'a ParsedOptions,
}

impl<'a> Pass<'a> {
    fn get(&self, (input, id): Member) -> &'a Type {
        &self.inputs[input].0[id]
    }

    /// `members` are what the inputs have at one place. There is at least one.
    fn type_(&mut self, members: &[Member], reach: &Reach<'_>) -> Result<TypeId> {
        if self.merged.types.len() > self.limits.max_schema_nodes {
            return Err(too_large(self.limits));
        }
        let types: Vec<&Type> = members.iter().map(|&member| self.get(member)).collect();
        let may_be_union = types.iter().any(|type_| matches!(type_.kind, Kind::Union(_) | Kind::Null));
        if may_be_union && !types.iter().all(|type_| type_.is_null()) {
            let branches = stack::guarded(|| self.union(members, reach))?;
            return Ok(self.merged.add(Type::plain(Kind::Union(branches))));
        }
        if let Some(odd) = types.iter().position(|type_| class_of(type_) != class_of(types[0])) {
            return Err(self.conflict(members[0], members[odd]));
        }
        let is_shared = types[0].name().is_some() && matches!(reach, Reach::All);
        if let Some(&id) = self.known.get(members).filter(|_| is_shared) {
            return Ok(id);
        }
        // Until it is defined, a record that holds itself must not pass for a union or for null.
        let id = self.merged.add(Type::plain(Kind::Boolean));
        self.known.extend(is_shared.then(|| (members.to_vec(), id)));
        let merged = stack::guarded(|| self.combine(id, members, &types, reach))?;
        self.merged.define(id, merged);
        Ok(id)
    }

    fn combine(&mut self, id: TypeId, members: &[Member], types: &[&Type], reach: &Reach<'_>) -> Result<Type> {
        let inner = members.iter().zip(types).filter_map(|(&(input, _), type_)| match type_.kind {
            Kind::Array(inner) | Kind::Map(inner) => Some((input, inner)),
            _ => None,
        });
        let kind = match types[0].kind {
            Kind::Array(_) => Kind::Array(self.type_(&inner.collect::<Vec<_>>(), reach)?),
            Kind::Map(_) => Kind::Map(self.type_(&inner.collect::<Vec<_>>(), reach)?),
            Kind::Record(_) => {
                let fields = self.fields(id, members, reach)?;
                Kind::Record(Record { name: merged_name(types), fields, projected: false })
            }
            _ => return Ok(merged_leaf(types)),
        };
        Ok(Type { properties: types[0].properties.clone(), ..Type::plain(kind) })
    }

    fn conflict(&self, earlier: Member, later: Member) -> Error {
        let [had, has] = [earlier, later].map(|(input, id)| self.inputs[input].0.describe(id));
        let [a, b] = [earlier, later].map(|member| self.get(member));
        let error =
            Error::mismatch(format!("cannot merge schemas: this file has {has} where earlier files have {had}"));
        let error = error.in_file(self.inputs[later.0].1).with_advice(APART_ADVICE);
        // A union takes one type of each kind, and a logical type could land in the other's branch.
        let fit_a_union = a.logical.or(b.logical).is_none() && a.kind.keyword() != b.kind.keyword();
        if fit_a_union { error.with_advice("a reader schema with a union of both types keeps both") } else { error }
    }

    fn fields(&mut self, id: TypeId, records: &[Member], reach: &Reach<'_>) -> Result<Vec<Field>> {
        let lists = records.iter().map(|&member| match &self.get(member).kind {
            Kind::Record(record) => &record.fields[..],
            _ => &[],
        });
        let lists: Vec<&[Field]> = lists.collect();
        let all = || lists.iter().zip(0..).flat_map(|(fields, owner)| fields.iter().map(move |field| (owner, field)));
        let mut groups = Groups::by_name(all().map(|(owner, field)| (&*field.name, owner, field)));
        for (_, field) in all() {
            field.aliases.iter().for_each(|alias| groups.join(vec![&field.name, alias]));
        }
        let below = reach.by_field();
        let mut fields = Vec::new();
        for group in groups.iter() {
            let (mut name, mut aliases) = newest_name(group.iter().map(|(_, field)| (&field.name, &field.aliases[..])));
            // Another column has a place of its own here.
            aliases.retain(|alias| !groups.has(alias) || group.iter().any(|(_, field)| field.name == *alias));
            // A column keeps the name that it was asked for by.
            if below(&name).is_none()
                && let Some(asked) = aliases.iter_mut().find(|alias| groups.has(alias) && below(alias).is_some())
            {
                std::mem::swap(&mut name, asked);
            }
            let (owner, first) = group[0];
            let mut field = Field { name, aliases, ..first.clone() };
            let Some(reach) = below(&field.name) else {
                fields.push(Field { type_id: self.merged.add(Type::plain(Kind::Null)), default: None, ..field });
                continue;
            };
            let members: Vec<Member> = group.iter().map(|&(owner, field)| (records[owner].0, field.type_id)).collect();
            field.type_id = self.type_(&members, &reach).map_err(|error| error.in_field(&field.name))?;
            let is_needed = group.len() < records.len();
            if matches!(defaults::encode(&self.inputs[records[owner].0].0, first, self.limits), Ok(Some(_))) {
                self.defaults.push(OwnDefault { record: id, field: fields.len(), from: members[0], is_needed });
            } else if is_needed {
                (field.type_id, field.default) = (self.nullable(field.type_id), Some("null".to_owned()));
            } else {
                field.default = None;
            }
            fields.push(field);
        }
        Ok(fields)
    }

    fn nullable(&mut self, id: TypeId) -> TypeId {
        let mut branches = self.merged.branches(&id).to_vec();
        if branches.iter().any(|&branch| self.merged[branch].is_null()) {
            return id;
        }
        branches.insert(0, self.merged.add(Type::plain(Kind::Null)));
        self.merged.add(Type::plain(Kind::Union(branches)))
    }

    fn union(&mut self, unions: &[Member], reach: &Reach<'_>) -> Result<Vec<TypeId>> {
        let inputs = self.inputs;
        let branches_of = |(input, id): &'_ Member| {
            let (input, schema) = (*input, &inputs[*input].0);
            schema.branches(id).to_vec().into_iter().map(move |id| ((input, id), &schema[id]))
        };
        // Optional values are one column, whose type must merge. Richer unions collect their branches.
        let is_one_column = unions.iter().all(|union| branches_of(union).filter(|(_, t)| !t.is_null()).count() < 2);
        let key = |type_: &'a Type| match is_one_column && !type_.is_null() {
            true => ("", ""),
            false => (type_.kind.keyword(), type_.label()),
        };
        let all = || unions.iter().zip(0..).flat_map(|(union, owner)| branches_of(union).map(move |one| (owner, one)));
        let mut groups = Groups::by_name(all().map(|(owner, (member, type_))| (key(type_), owner, member)));
        let mut namesakes: Vec<_> = Vec::new();
        for (_, (_, type_)) in all().filter(|_| !is_one_column) {
            let (Some(name), own @ (kind, _)) = (type_.name(), key(type_)) else { continue };
            name.aliases.iter().for_each(|alias| groups.join(vec![own, (kind, alias)]));
            namesakes.push(((kind, unqualified(&name.full)), 0, own));
        }
        for moved in Groups::by_name(namesakes.into_iter()).iter() {
            groups.join(moved.iter().map(|(_, name)| *name).collect());
        }
        let merged = groups.iter().map(|group| {
            let members: Vec<Member> = group.iter().map(|(_, member)| *member).collect();
            let is_narrowed = members.iter().any(|&(input, id)| reach.narrows_branch(&inputs[input].0, id));
            self.type_(&members, if is_narrowed { reach } else { &Reach::All })
        });
        merged.collect()
    }

    fn carry_defaults(&mut self) -> Result<()> {
        for OwnDefault { record, field: index, from: (input, from), is_needed } in std::mem::take(&mut self.defaults) {
            let Kind::Record(Record { fields, .. }) = &self.merged[record].kind else { continue };
            let Field { name, type_id, default: Some(text), .. } = &fields[index] else { continue };
            let (own, path) = &self.inputs[input];
            let carried = Carrier { own, merged: &self.merged, limits: self.limits }.default(from, *type_id, text);
            if carried.is_none() && is_needed {
                let merged = self.merged.describe(*type_id);
                let cause = format!("cannot merge schemas: {merged} cannot keep the default {text:.100}");
                return Err(Error::mismatch(cause).with_advice(APART_ADVICE).in_field(name).in_file(path));
            }
            if let Kind::Record(Record { fields, .. }) = &mut self.merged.types[record.index()].kind {
                fields[index].default = carried;
            }
        }
        Ok(())
    }
}
