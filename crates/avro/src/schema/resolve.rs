//! The specification's schema resolution, applied once per pair of schemas.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use super::branches::{Branches, Likeness};
use super::partitions::encode_folder_value;
use super::plan::{DefaultStep, FieldStep, Node, NodeId, Number, Plan, RecordSteps, Step};
use super::types::unqualified;
use super::{
    ChosenBy, FinerUnit, Kind, Logical, Name, Record, Schema, Type, TypeId, WiderDecimal, defaults, too_large,
};
use crate::error::{Error, ErrorKind, Result};
use crate::options::ParsedOptions;
use crate::stack;

pub(crate) const MERGE_ADVICE: &str = "the files' schemas differ: set merge_schemas";
const ALIAS_ADVICE: &str = "if the type was renamed, give the reader's type the old name as an alias";

pub(crate) fn resolve(
    writer: Arc<Schema>,
    reader: Arc<Schema>,
    chosen_by: ChosenBy,
    limits: &ParsedOptions,
) -> Result<Plan> {
    resolve_in_partition(writer, reader, chosen_by, limits, &[])
}

/// A field of the root that the writer lacks takes its value from `folders`, if they have its name.
pub(crate) fn resolve_in_partition(
    writer: Arc<Schema>,
    reader: Arc<Schema>,
    chosen_by: ChosenBy,
    limits: &ParsedOptions,
    folders: &[(String, Option<String>)],
) -> Result<Plan> {
    let mut resolver = Resolver {
        folders,
        writer: &writer,
        reader: &reader,
        chosen_by,
        limits,
        nodes: Vec::new(),
        known: HashMap::new(),
        unions: HashMap::new(),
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
        _ => resolver.required(writer.root, reader.root, true)?,
    };
    let Resolver { nodes, adds_union, .. } = resolver;
    let mut plan = Plan { writer, reader, root, verbatim: false, nodes, reader_json: OnceLock::new() };
    plan.verbatim = !adds_union && plan.nodes.iter().all(|node| plan.keeps_bytes(node));
    Ok(plan)
}

struct Resolver<'a> {
    writer: &'a Schema,
    reader: &'a Schema,
    chosen_by: ChosenBy,
    limits: &'a ParsedOptions,
    folders: &'a [(String, Option<String>)],
    nodes: Vec<Node>,
    known: HashMap<(bool, bool, TypeId, TypeId), NodeId>,
    unions: HashMap<TypeId, Rc<Branches<'a>>>,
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
        match (&written.kind, &wanted.kind) {
            (Kind::Union(_), _) => self.union(writer, reader),
            (_, Kind::Union(branches)) => {
                self.adds_union = true;
                let (_, index) = self.pairs(writer, reader)[0].ok_or_else(|| self.no_branch(writer, reader))?;
                Ok(Step::Branch(index, self.required(writer, branches[index], is_counted)?))
            }
            _ if !self.keeps_meaning(written, wanted) => Err(self.mismatch(writer, reader)),
            _ => widening(written, wanted).map_or_else(|| self.single(writer, reader, is_counted), Ok),
        }
    }

    /// Neither type is a union, and the stored value keeps its unit.
    fn single(&mut self, writer: TypeId, reader: TypeId, is_counted: bool) -> Result<Step> {
        let (written, wanted) = (&self.writer()[writer], &self.reader[reader]);
        Ok(match (&written.kind, &wanted.kind) {
            (Kind::Null, Kind::Null) => Step::Null,
            (Kind::Boolean, Kind::Boolean) => Step::Boolean,
            (Kind::Bytes | Kind::String, Kind::Bytes) => Step::Bytes,
            (Kind::Bytes | Kind::String, Kind::String) => Step::String,
            (&Kind::Array(from), &Kind::Array(to)) => {
                Step::Array { items: self.required(from, to, true)?, empty_weight: self.writer()[from].empty_weight }
            }
            (&Kind::Map(from), &Kind::Map(to)) => Step::Map(self.required(from, to, false)?),
            (Kind::Fixed { size: from, .. }, Kind::Fixed { size: to, .. }) if from != to => {
                return Err(self.mismatch(writer, reader));
            }
            _ if self.chosen_by == ChosenBy::Caller && are_named_apart(written, wanted) => {
                return Err(self.mismatch(writer, reader).with_advice(ALIAS_ADVICE));
            }
            (Kind::Fixed { .. }, &Kind::Fixed { size, .. }) => Step::Fixed(size),
            (Kind::Enum { symbols: from, .. }, Kind::Enum { symbols: to, default, .. }) => {
                // The first file's default must not stand in for a later file's symbol.
                let default = default.filter(|_| self.chosen_by == ChosenBy::Caller);
                enum_step(from, to, default)
                    .ok_or_else(|| self.mismatch(writer, reader).with_advice("no symbol is shared"))?
            }
            (Kind::Record(from), Kind::Record(to)) => {
                Step::Record(self.record(from, to, written.empty_weight, is_counted)?)
            }
            (Kind::Long, Kind::Double) if self.chosen_by == ChosenBy::Files => Step::ExactDouble,
            (from, to) => match Number::of(from).zip(Number::of(to)) {
                Some((from, to)) if from <= to => Step::Number { from, to },
                _ => return Err(self.mismatch(writer, reader)),
            },
        })
    }

    /// A caller may ask to round or reinterpret a value. A schema that happens to come first may not.
    fn keeps_meaning(&self, written: &Type, wanted: &Type) -> bool {
        if self.chosen_by == ChosenBy::Caller {
            return Logical::agree(written.logical, wanted.logical);
        }
        let is_lossy = match (&written.kind, &wanted.kind) {
            (Kind::Int | Kind::Long, Kind::Float) | (Kind::Bytes, Kind::String) => true,
            (Kind::Long, Kind::Double) => !self.limits.merge_schemas,
            _ => false,
        };
        !is_lossy && Logical::covers(wanted.logical, written.logical)
    }

    fn mismatch(&self, writer: TypeId, reader: TypeId) -> Error {
        let (written, wanted) = (self.writer().describe(writer), self.reader.describe(reader));
        Error::mismatch(format!("the file has {written}, which cannot be read as {wanted}"))
    }

    fn branches_of(&mut self, reader: TypeId) -> Rc<Branches<'a>> {
        self.unions.entry(reader).or_insert_with(|| Rc::new(Branches::new(self.reader, reader, self.chosen_by))).clone()
    }

    fn pairs(&mut self, writer: TypeId, reader: TypeId) -> Vec<Option<(Likeness, usize)>> {
        let (from, to) = (self.writer(), self.reader);
        let (written, wanted) = (from.branches(&writer), to.branches(&reader));
        // Nearly all unions are unchanged, and need no index.
        let is_same = |(&a, &b): (&TypeId, &TypeId)| from[a].is_called_like(&to[b]);
        if written.len() <= wanted.len() && written.iter().zip(wanted).all(is_same) {
            return (0..written.len()).map(|index| Some((Likeness::Same, index))).collect();
        }
        self.branches_of(reader).pair(from, writer)
    }

    fn no_branch(&mut self, writer: TypeId, reader: TypeId) -> Error {
        let (written, error) = (&self.writer()[writer], self.mismatch(writer, reader));
        let may_be_renamed = written.name().is_some() && self.branches_of(reader).has_kind_of(written);
        match self.chosen_by {
            ChosenBy::Caller if may_be_renamed => {
                error.with_advice("if this is another type, add it to the reader's union").with_advice(ALIAS_ADVICE)
            }
            // The other mismatches show at once, and the catalog finds out what helps.
            ChosenBy::Files if written.is_null() && !self.limits.merge_schemas => error.with_advice(MERGE_ADVICE),
            _ => error,
        }
    }

    /// A branch that the reader lacks fails where the data has it. One that it has, but cannot read, fails now.
    fn union(&mut self, writer: TypeId, reader: TypeId) -> Result<Step> {
        let (branches, targets) = (self.writer().branches(&writer), self.reader.branches(&reader));
        let is_union = matches!(self.reader[reader].kind, Kind::Union(_));
        let (mut nodes, mut telling, mut reads_a_value) = (Vec::new(), None, false);
        for (&branch, pair) in branches.iter().zip(self.pairs(writer, reader)) {
            let is_null = self.writer()[branch].is_null();
            let resolved = match pair {
                Some((_, index)) => self.required(branch, targets[index], false).map(|node| (index, node)),
                None => Err(self.no_branch(branch, reader)),
            };
            let is_lacking = matches!(pair, None | Some((Likeness::Renamed, _)));
            let may_wait = is_lacking && (is_null || self.chosen_by == ChosenBy::Caller);
            reads_a_value |= resolved.is_ok() && !is_null;
            nodes.push(match resolved {
                Ok((index, node)) if is_union => self.add(Step::Branch(index, node), reader),
                Ok((_, node)) => node,
                Err(error) if may_wait && error.kind() == ErrorKind::SchemaMismatch => {
                    if !is_null || branches.len() == 1 {
                        telling.get_or_insert_with(|| error.clone());
                    }
                    self.add(Step::Mismatch(error), reader)
                }
                Err(error) => return Err(error),
            });
        }
        telling.filter(|_| !reads_a_value).map_or(Ok(Step::Union(nodes)), Err)
    }

    fn record(&mut self, written: &Record, wanted: &Record, weight: u64, is_counted: bool) -> Result<RecordSteps> {
        let mut targets = match_fields(written, wanted);
        if self.chosen_by == ChosenBy::Files && !self.limits.merge_schemas {
            match_renamed(written, wanted, &mut targets);
        }
        let mut fields = Vec::new();
        let mut is_read = vec![false; wanted.fields.len()];
        for (field, &target) in written.fields.iter().zip(&targets) {
            fields.push(match target {
                Some(index) => {
                    is_read[index] = true;
                    let node = self.required(field.type_id, wanted.fields[index].type_id, weight > 0);
                    FieldStep::Read { index, node: node.map_err(|error| error.in_field(&wanted.fields[index].name))? }
                }
                None if self.chosen_by == ChosenBy::Files && !wanted.projected => {
                    return Err(Error::mismatch("the source's schema lacks this field").in_field(&field.name));
                }
                None => FieldStep::Skip { name: field.name.clone(), writer: field.type_id },
            });
        }
        let mut defaults = Vec::new();
        for (index, field) in wanted.fields.iter().enumerate().filter(|(index, _)| !is_read[*index]) {
            let missing = || Error::mismatch("the file lacks this field, and the reader schema gives it no default");
            let is_root = self.reader.root_record().is_some_and(|root| std::ptr::eq(root, wanted));
            let encoded = match self.folders.iter().find(|(key, _)| is_root && *key == field.name) {
                Some((_, value)) => encode_folder_value(self.reader, field.type_id, value.as_deref()),
                None => defaults::encode(self.reader, field, self.limits).and_then(|bytes| bytes.ok_or_else(missing)),
            };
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

fn widening(written: &Type, wanted: &Type) -> Option<Step> {
    let decimal = WiderDecimal::between(written, wanted).filter(|wider| !wider.keeps_bytes());
    decimal.map(Step::WiderDecimal).or_else(|| FinerUnit::between(written, wanted).map(Step::FinerUnit))
}

/// As in Java, a record's name counts only in choosing a branch. Writers make up the name of a decimal's fixed.
fn are_named_apart(written: &Type, wanted: &Type) -> bool {
    discriminant(&written.kind) == discriminant(&wanted.kind)
        && !matches!(written.kind, Kind::Record(_))
        && WiderDecimal::between(written, wanted).is_none()
        && written.name().zip(wanted.name()).is_some_and(|(from, to)| !names_match(from, to))
}

/// For each of the writer's fields, the reader's field that takes it. A name goes before an alias.
pub(super) fn match_fields(written: &Record, wanted: &Record) -> Vec<Option<usize>> {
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

/// A file that is newer than the first has the first's name for a field as an alias.
fn match_renamed(written: &Record, wanted: &Record, targets: &mut [Option<usize>]) {
    let taken: HashSet<usize> = targets.iter().flatten().copied().collect();
    let names = wanted.fields.iter().map(|field| &*field.name).zip(0..);
    let mut free: HashMap<&str, usize> = names.filter(|(_, index)| !taken.contains(index)).collect();
    for (field, target) in written.fields.iter().zip(targets).filter(|(_, target)| target.is_none()) {
        *target = field.aliases.iter().find_map(|alias| free.remove(&**alias));
    }
}

/// `None` if no symbol of the writer's can be read.
fn enum_step(written: &[String], wanted: &[String], default: Option<usize>) -> Option<Step> {
    let positions: HashMap<&String, usize> = wanted.iter().zip(0..).collect();
    let index_of = |symbol: &String| positions.get(symbol).copied().or(default).map(|index| index as u32);
    let indices: Vec<_> = written.iter().map(|symbol| index_of(symbol).ok_or_else(|| symbol.clone())).collect();
    (written.is_empty() || indices.iter().any(Result::is_ok)).then_some(Step::Enum(indices))
}
