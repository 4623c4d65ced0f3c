//! Narrows a schema to the columns asked for.

use std::collections::HashMap;

use super::{Field, Kind, Name, Record, Schema, Type, TypeId, VALUE_COLUMN, too_deep, too_large};
use crate::error::{Error, Result};
use crate::options::ParsedOptions;
use crate::stack;

const NAMES_SHOWN: usize = 20;

/// The `columns` option, parsed: a path of field names for each column.
#[derive(Clone, Debug)]
pub(crate) struct Selection(Vec<Vec<String>>);

impl Selection {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let refusal = |cause: &str| Error::argument(format!("option columns: {cause} in {text:?}"));
        if text.is_empty() {
            return Ok(Self(Vec::new()));
        }
        let (mut paths, mut path, mut name) = (Vec::new(), Vec::new(), String::new());
        let mut signs = text.chars();
        loop {
            match signs.next() {
                Some('\\') => name.push(signs.next().ok_or_else(|| refusal("nothing follows the last backslash"))?),
                separator @ (Some('.' | ',') | None) => {
                    if name.is_empty() {
                        return Err(refusal("a name is empty"));
                    }
                    path.push(std::mem::take(&mut name));
                    if separator != Some('.') {
                        paths.push(std::mem::take(&mut path));
                    }
                    if separator.is_none() {
                        return Ok(Self(paths));
                    }
                }
                Some(sign) => name.push(sign),
            }
        }
    }

    /// Whole columns.
    pub(crate) fn of<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        Self(names.map(|name| vec![name.to_owned()]).collect())
    }

    /// The paths into the columns that are wanted.
    pub(crate) fn only(&self, is_wanted: impl Fn(&str) -> bool) -> Self {
        Self(self.0.iter().filter(|path| is_wanted(&path[0]) || is_wanted(path[0].trim())).cloned().collect())
    }

    /// A copy of `schema` with only the selected fields, in the order of the selection.
    pub(crate) fn apply(&self, schema: &Schema, limits: &ParsedOptions) -> Result<Schema> {
        if self.0.iter().any(|path| path.len() > limits.max_schema_depth) {
            return Err(too_deep(limits));
        }
        let mut projector = Projector { from: schema, to: schema.clone(), limits };
        let paths: Vec<&[String]> = self.0.iter().map(Vec::as_slice).collect();
        projector.to.root = if schema.root_record().is_some() {
            projector.narrow(schema.root, &paths)?
        } else if paths.is_empty() {
            let name = Name { full: "Empty".to_owned(), aliases: Vec::new() };
            projector.to.add(Type::plain(Kind::Record(Record { name, fields: Vec::new(), projected: true })))
        } else if let Some(path) = paths.iter().find(|path| path[0].trim() != VALUE_COLUMN) {
            return Err(unknown(&path[0], [VALUE_COLUMN].into_iter()));
        } else {
            projector.field(schema.root, &paths.iter().map(|path| &path[1..]).collect::<Vec<_>>())?
        };
        Ok(projector.to)
    }

    pub(super) fn reach(&self, is_record: bool) -> Reach<'_> {
        Reach::of(self.0.iter().map(|path| &path[usize::from(!is_record)..]).collect())
    }
}

/// How much of a type a selection reads.
#[derive(Clone)]
pub(super) enum Reach<'a> {
    All,
    /// None of these is empty.
    Paths(Vec<&'a [String]>),
}

impl<'a> Reach<'a> {
    fn of(paths: Vec<&'a [String]>) -> Self {
        if paths.iter().any(|path| path.is_empty()) { Self::All } else { Self::Paths(paths) }
    }

    /// How much of each of a record's fields is read, if any.
    pub(super) fn by_field(&self) -> impl Fn(&str) -> Option<Self> {
        let mut tails: HashMap<&str, Vec<&[String]>> = HashMap::new();
        if let Self::Paths(paths) = self {
            paths.iter().for_each(|path| tails.entry(path[0].trim()).or_default().push(&path[1..]));
        }
        move |name| if let Self::All = self { Some(Self::All) } else { tails.get(name.trim()).cloned().map(Self::of) }
    }

    /// In a union, a list that has none of the fields is read whole.
    pub(super) fn narrows_branch(&self, schema: &Schema, id: TypeId) -> bool {
        let Self::Paths(paths) = self else { return false };
        matches!(schema[id].kind, Kind::Record(_)) || paths.iter().any(|path| has_field(schema, id, &path[0]))
    }
}

struct Projector<'a> {
    from: &'a Schema,
    to: Schema,
    limits: &'a ParsedOptions,
}

impl Projector<'_> {
    /// `paths` are what follows a field's name. An empty one selects all of the field.
    fn field(&mut self, id: TypeId, paths: &[&[String]]) -> Result<TypeId> {
        let deeper: Vec<&[String]> = paths.iter().copied().filter(|path| !path.is_empty()).collect();
        let narrowed = if deeper.is_empty() { id } else { self.narrow(id, &deeper)? };
        Ok(if deeper.len() < paths.len() { id } else { narrowed })
    }

    fn narrow(&mut self, id: TypeId, paths: &[&[String]]) -> Result<TypeId> {
        if self.to.types.len() / 2 > self.limits.max_schema_nodes {
            return Err(too_large(self.limits));
        }
        let type_ = &self.from[id];
        let kind = stack::guarded(|| match &type_.kind {
            Kind::Record(record) => self.record(record, paths).map(Kind::Record),
            &Kind::Array(items) => self.narrow(items, paths).map(Kind::Array),
            &Kind::Map(values) => self.narrow(values, paths).map(Kind::Map),
            Kind::Union(branches) => self.union(branches, paths).map(Kind::Union),
            _ => Err(unknown(&paths[0][0], std::iter::empty())),
        })?;
        Ok(self.to.add(Type { properties: type_.properties.clone(), ..Type::plain(kind) }))
    }

    fn record(&mut self, record: &Record, paths: &[&[String]]) -> Result<Record> {
        let positions: HashMap<&str, usize> = record.fields.iter().map(|field| &*field.name).zip(0..).collect();
        let mut order = Vec::new();
        let mut tails: HashMap<usize, Vec<&[String]>> = HashMap::new();
        for path in paths {
            // People type a space after a comma.
            let position = positions.get(&*path[0]).or_else(|| positions.get(path[0].trim()));
            let &position =
                position.ok_or_else(|| unknown(&path[0], record.fields.iter().map(|field| &*field.name)))?;
            if !tails.contains_key(&position) {
                order.push(position);
            }
            tails.entry(position).or_default().push(&path[1..]);
        }
        let mut fields = Vec::new();
        for position in order {
            let field = &record.fields[position];
            let type_id = self.field(field.type_id, &tails[&position]).map_err(|error| error.in_field(&field.name))?;
            // An alias must not take a field of the file's because that field's namesake is left out.
            let aliases = field.aliases.iter().filter(|alias| !positions.contains_key(alias.as_str())).cloned();
            fields.push(Field { type_id, aliases: aliases.collect(), ..field.clone() });
        }
        Ok(Record { name: record.name.clone(), fields, projected: true })
    }

    /// Each branch keeps those of the fields that it has; every path must fit some branch.
    fn union(&mut self, branches: &[TypeId], paths: &[&[String]]) -> Result<Vec<TypeId>> {
        let from = self.from;
        let fits = |branch: TypeId, path: &[String]| has_field(from, branch, &path[0]);
        if let Some(path) = paths.iter().find(|path| !branches.iter().any(|&branch| fits(branch, path))) {
            let records = branches.iter().filter_map(|&branch| match &from[branch].kind {
                Kind::Record(record) => Some(record),
                _ => None,
            });
            return Err(unknown(&path[0], records.flat_map(|record| &record.fields).map(|field| &*field.name)));
        }
        let mut narrowed = Vec::new();
        for &branch in branches {
            let own: Vec<&[String]> = paths.iter().copied().filter(|path| fits(branch, path)).collect();
            let is_record = matches!(from[branch].kind, Kind::Record(_));
            narrowed.push(if own.is_empty() && !is_record { branch } else { self.narrow(branch, &own)? });
        }
        Ok(narrowed)
    }
}

fn has_field(schema: &Schema, id: TypeId, name: &str) -> bool {
    stack::guarded(|| match &schema[id].kind {
        Kind::Record(record) => record.fields.iter().any(|field| field.name == name || field.name == name.trim()),
        &Kind::Array(inner) | &Kind::Map(inner) => has_field(schema, inner, name),
        Kind::Union(branches) => branches.iter().any(|&branch| has_field(schema, branch, name)),
        _ => false,
    })
}

fn unknown<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let mut known: Vec<&str> = known.take(NAMES_SHOWN + 1).collect();
    if known.len() > NAMES_SHOWN {
        known[NAMES_SHOWN] = "...";
    }
    let choices = if known.is_empty() { "no fields here".to_owned() } else { known.join(", ") };
    Error::mismatch(format!("no column is named {name:?}; the schema has {choices}"))
}
