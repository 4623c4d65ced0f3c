//! The specification's schema resolution, applied once per pair of schemas.

use std::collections::HashMap;
use std::mem::discriminant;
use std::sync::{Arc, OnceLock};

use super::plan::{DefaultStep, FieldStep, Node, NodeId, Number, Plan, RecordSteps, Step};
use super::{Kind, Logical, Name, Record, Schema, Type, TypeId, defaults, too_large, unqualified};
use crate::error::{Error, ErrorKind, Result};
use crate::options::Values;
use crate::stack;

const MERGE_ADVICE: &str = "the files' schemas differ: set merge_schemas, or give a reader schema";

/// Where a reader schema came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The caller gave it, so a field that it lacks is not wanted.
    Caller,
    /// It was taken from the files. Nobody chose its names, and nobody chose to drop anything.
    Files,
}

pub(crate) fn resolve(writer: Arc<Schema>, reader: Arc<Schema>, origin: Origin, limits: &Values) -> Result<Plan> {
    let mut resolver = Resolver {
        writer: &writer,
        reader: &reader,
        origin,
        limits,
        nodes: Vec::new(),
        known: HashMap::new(),
        in_default: false,
        adds_union: false,
    };
    let root = match reader.root_record() {
        // No columns of a root that is not a record.
        Some(record) if record.projected && record.fields.is_empty() && writer.root_record().is_none() => {
            let fields = vec![FieldStep::Skip { name: String::new(), writer: writer.root }];
            let steps = RecordSteps { fields, defaults: Vec::new(), in_order: true, empty_weight: 0 };
            resolver.add(Step::Record(steps), reader.root)
        }
        _ => resolver.required(writer.root, reader.root, true).map_err(|error| resolver.advise(error))?,
    };
    let Resolver { nodes, adds_union, .. } = resolver;
    let mut plan = Plan { writer, reader, root, verbatim: false, nodes, reader_json: OnceLock::new() };
    plan.verbatim = !adds_union && plan.nodes.iter().all(|node| plan.keeps_bytes(node));
    Ok(plan)
}

struct Resolver<'a> {
    writer: &'a Schema,
    reader: &'a Schema,
    origin: Origin,
    limits: &'a Values,
    nodes: Vec<Node>,
    known: HashMap<(bool, bool, TypeId, TypeId), NodeId>,
    /// A default is encoded in the reader's own type, so there the reader is the writer too.
    in_default: bool,
    /// Somewhere the reader has a union and the writer none.
    adds_union: bool,
}

impl<'a> Resolver<'a> {
    fn writer(&self) -> &'a Schema {
        if self.in_default { self.reader } else { self.writer }
    }

    fn add(&mut self, step: Step, reader: TypeId) -> NodeId {
        self.nodes.push(Node { step, reader });
        NodeId(self.nodes.len() as u32 - 1)
    }

    fn advise(&self, error: Error) -> Error {
        let applies = self.origin == Origin::Files && error.kind() == ErrorKind::SchemaMismatch;
        if applies { error.with_advice(MERGE_ADVICE) } else { error }
    }

    /// Resolves a pair that every record has, so that a mismatch is known now.
    ///
    /// `is_counted`: if the writer's type takes no bytes, its block, array or record has counted its values.
    fn required(&mut self, writer: TypeId, reader: TypeId, is_counted: bool) -> Result<NodeId> {
        // A lone value is paid for by the byte or the schema text that brings it.
        let is_counted = is_counted || self.in_default || self.writer()[writer].empty_weight <= 1;
        let key = (self.in_default, is_counted, writer, reader);
        let id = match self.known.get(&key) {
            Some(&id) => id,
            None if self.nodes.len() / 4 > self.limits.max_schema_nodes => return Err(too_large(self.limits)),
            None => {
                // Recursive types meet their own node while it is still this placeholder.
                let id = self.add(Step::Null, reader);
                self.known.insert(key, id);
                let step = stack::guarded(|| self.step(writer, reader, is_counted));
                self.nodes[id.0 as usize].step = or_mismatch(step)?;
                id
            }
        };
        match &self.nodes[id.0 as usize].step {
            Step::Mismatch(error) => Err(error.clone()),
            _ => Ok(id),
        }
    }

    fn step(&mut self, writer: TypeId, reader: TypeId, is_counted: bool) -> Result<Step> {
        let (written, wanted) = (&self.writer()[writer], &self.reader[reader]);
        Ok(match (&written.kind, &wanted.kind) {
            (Kind::Union(branches), _) => self.union(branches, reader)?,
            (_, Kind::Union(_)) => {
                self.adds_union = true;
                self.branch(writer, reader, None, is_counted)?
            }
            _ if !self.keeps_meaning(written, wanted) => return Err(self.mismatch(writer, reader)),
            (Kind::Null, Kind::Null) => Step::Null,
            (Kind::Boolean, Kind::Boolean) => Step::Boolean,
            (Kind::Bytes | Kind::String, Kind::Bytes) => Step::Bytes,
            (Kind::Bytes | Kind::String, Kind::String) => Step::String,
            (&Kind::Array(from), &Kind::Array(to)) => {
                Step::Array { items: self.required(from, to, true)?, empty_weight: self.writer()[from].empty_weight }
            }
            (&Kind::Map(from), &Kind::Map(to)) => Step::Map(self.required(from, to, false)?),
            _ if self.origin == Origin::Caller && are_named_apart(written, wanted) => {
                return Err(self
                    .mismatch(writer, reader)
                    .with_advice("give the reader's type the old name as an alias"));
            }
            (Kind::Fixed { size: from, .. }, Kind::Fixed { size: to, .. }) if from == to => Step::Fixed(*to),
            (Kind::Enum { symbols: from, .. }, Kind::Enum { symbols: to, default, .. }) => {
                // The first file's default must not stand in for a later file's symbol.
                let default = default.filter(|_| self.origin == Origin::Caller);
                enum_step(from, to, default)
                    .ok_or_else(|| self.mismatch(writer, reader).with_advice("no symbol is shared"))?
            }
            (Kind::Record(from), Kind::Record(to)) => {
                Step::Record(self.record(from, to, written.empty_weight, is_counted)?)
            }
            (Kind::Long, Kind::Double) if self.origin == Origin::Files => Step::ExactDouble,
            (from, to) => match Number::of(from).zip(Number::of(to)) {
                Some((from, to)) if from <= to => Step::Number { from, to },
                _ => return Err(self.mismatch(writer, reader)),
            },
        })
    }

    /// A caller may ask to round or reinterpret a value. A schema that happens to come first may not.
    fn keeps_meaning(&self, written: &Type, wanted: &Type) -> bool {
        if self.origin == Origin::Caller {
            return Logical::agree(written.logical, wanted.logical);
        }
        let rounds = match (&written.kind, &wanted.kind) {
            (Kind::Int | Kind::Long, Kind::Float) => true,
            (Kind::Long, Kind::Double) => !self.limits.merge_schemas,
            _ => false,
        };
        !rounds && Logical::covers(wanted.logical, written.logical)
    }

    fn mismatch(&self, writer: TypeId, reader: TypeId) -> Error {
        let (written, wanted) = (self.writer().describe(writer), self.reader.describe(reader));
        Error::mismatch(format!("the file has {written}, which cannot be read as {wanted}"))
    }

    fn union(&mut self, branches: &[TypeId], reader: TypeId) -> Result<Step> {
        let mut nodes = Vec::new();
        let mut failures = Vec::new();
        for (position, &branch) in branches.iter().enumerate() {
            let resolved = match self.reader[reader].kind {
                Kind::Union(_) => self.branch(branch, reader, Some(position), false).map(|step| self.add(step, reader)),
                _ => self.required(branch, reader, false),
            };
            nodes.push(match resolved {
                Ok(node) => node,
                Err(error) if error.kind() == ErrorKind::SchemaMismatch => {
                    failures.push((self.writer()[branch].is_null(), error.clone()));
                    self.add(Step::Mismatch(self.advise(error)), reader)
                }
                Err(error) => return Err(error),
            });
        }
        // With no readable branch every record would fail. A file that would lose a field fails at once too.
        let hopeless = failures.len() == branches.len();
        let telling = failures.into_iter().min_by_key(|(is_null, _)| *is_null);
        match telling {
            Some((is_null, error)) if hopeless || (self.origin == Origin::Files && !is_null) => Err(error),
            _ => Ok(Step::Union(nodes)),
        }
    }

    /// Chooses the reader's branch: the writer's exact type before a renamed one, and that before a promotion.
    fn branch(&mut self, writer: TypeId, reader: TypeId, position: Option<usize>, is_counted: bool) -> Result<Step> {
        let Kind::Union(branches) = &self.reader[reader].kind else { return Err(Error::internal("not a union")) };
        let written = &self.writer()[writer];
        let distance = |index: usize| self.distance(written, &self.reader[branches[index]]);
        let unmoved = position.filter(|&index| index < branches.len() && distance(index) == Some(0));
        let closest = || (0..branches.len()).filter_map(|index| Some((distance(index)?, index))).min();
        match unmoved.or_else(|| closest().map(|(_, index)| index)) {
            Some(index) => Ok(Step::Branch(index, self.required(writer, branches[index], is_counted)?)),
            None => Err(self.mismatch(writer, reader)),
        }
    }

    fn distance(&self, written: &Type, wanted: &Type) -> Option<u8> {
        if !self.keeps_meaning(written, wanted) {
            return None;
        }
        match (&written.kind, &wanted.kind) {
            (Kind::Fixed { size: from, .. }, Kind::Fixed { size: to, .. }) if from != to => None,
            (from, to) if discriminant(from) == discriminant(to) => match written.name().zip(wanted.name()) {
                None => Some(u8::from(written.logical != wanted.logical)),
                Some((from, to)) if from.full == to.full => Some(0),
                Some((from, to)) if to.aliases.contains(&from.full) => Some(1),
                Some((from, to)) if names_match(from, to) => Some(2),
                Some(_) => (self.origin == Origin::Files).then_some(3),
            },
            (Kind::Bytes, Kind::String) | (Kind::String, Kind::Bytes) => Some(4),
            (from, to) => (Number::of(from)? < Number::of(to)?).then_some(4),
        }
    }

    fn record(&mut self, written: &Record, wanted: &Record, weight: u64, is_counted: bool) -> Result<RecordSteps> {
        let targets = match_fields(written, wanted);
        let mut fields = Vec::new();
        let mut is_read = vec![false; wanted.fields.len()];
        for (field, &target) in written.fields.iter().zip(&targets) {
            fields.push(match target {
                Some(index) => {
                    is_read[index] = true;
                    let node = self.required(field.type_id, wanted.fields[index].type_id, weight > 0);
                    FieldStep::Read { index, node: node.map_err(|error| error.in_field(&wanted.fields[index].name))? }
                }
                None if self.origin == Origin::Files && !wanted.projected => {
                    return Err(Error::mismatch("the source's schema lacks this field").in_field(&field.name));
                }
                None => FieldStep::Skip { name: field.name.clone(), writer: field.type_id },
            });
        }
        let mut defaults = Vec::new();
        for (index, field) in wanted.fields.iter().enumerate().filter(|(index, _)| !is_read[*index]) {
            let missing = || Error::mismatch("the file lacks this field, and the reader schema gives it no default");
            let encoded = defaults::encode(self.reader, field, self.limits).and_then(|bytes| bytes.ok_or_else(missing));
            let encoded = encoded.map_err(|error| error.in_field(&field.name))?;
            let outer = std::mem::replace(&mut self.in_default, true);
            let node = self.required(field.type_id, field.type_id, true);
            self.in_default = outer;
            defaults.push(DefaultStep { index, encoded, node: node? });
        }
        let empty_weight = if is_counted { 0 } else { weight };
        Ok(RecordSteps { fields, defaults, in_order: targets.iter().flatten().is_sorted(), empty_weight })
    }
}

fn or_mismatch(step: Result<Step>) -> Result<Step> {
    match step {
        Err(error) if error.kind() == ErrorKind::SchemaMismatch => Ok(Step::Mismatch(error)),
        other => other,
    }
}

fn names_match(written: &Name, wanted: &Name) -> bool {
    let mut accepted = std::iter::once(&wanted.full).chain(&wanted.aliases);
    accepted.any(|name| unqualified(name) == unqualified(&written.full))
}

fn are_named_apart(written: &Type, wanted: &Type) -> bool {
    discriminant(&written.kind) == discriminant(&wanted.kind)
        && written.name().zip(wanted.name()).is_some_and(|(from, to)| !names_match(from, to))
}

/// For each of the writer's fields, the reader's field that takes it. A name goes before an alias.
fn match_fields(written: &Record, wanted: &Record) -> Vec<Option<usize>> {
    let mut unmatched: HashMap<&str, usize> = written.fields.iter().map(|field| &*field.name).zip(0..).collect();
    let by_name: Vec<Option<usize>> = wanted.fields.iter().map(|field| unmatched.remove(&*field.name)).collect();
    let mut targets = vec![None; written.fields.len()];
    for (index, (field, named)) in wanted.fields.iter().zip(by_name).enumerate() {
        if let Some(position) = named.or_else(|| field.aliases.iter().find_map(|alias| unmatched.remove(&**alias))) {
            targets[position] = Some(index);
        }
    }
    targets
}

/// `None` if no symbol of the writer's can be read.
fn enum_step(written: &[String], wanted: &[String], default: Option<usize>) -> Option<Step> {
    let positions: HashMap<&String, usize> = wanted.iter().zip(0..).collect();
    let index_of = |symbol: &String| positions.get(symbol).copied().or(default).map(|index| index as u32);
    let indices: Vec<_> = written.iter().map(|symbol| index_of(symbol).ok_or_else(|| symbol.clone())).collect();
    (written.is_empty() || indices.iter().any(Result::is_ok)).then_some(Step::Enum(indices))
}
