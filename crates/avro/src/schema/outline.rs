//! A schema as a list of its fields, for people to read and to compare.

use super::{Kind, Logical, Schema, TEXT_BYTES_PER_TYPE, TypeId, VALUE_COLUMN, too_large};
use crate::error::Result;
use crate::options::ParsedOptions;
use crate::stack;

/// A field. Those inside it follow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutlineEntry {
    /// The names of the fields around it, and then its own.
    pub path: Vec<String>,
    /// Its type, in words.
    pub type_: String,
}

impl Schema {
    pub(crate) fn outline(&self, limits: &ParsedOptions) -> Result<Vec<OutlineEntry>> {
        let (enclosing, path, entries) = Default::default();
        let mut outliner = Outliner { schema: self, limits, enclosing, path, entries, size: 0 };
        match self.root_record() {
            Some(_) => outliner.inside(self.root)?,
            None => outliner.entry(VALUE_COLUMN, self.root)?,
        }
        Ok(outliner.entries)
    }

    fn in_words(&self, id: TypeId) -> String {
        stack::guarded(|| match (&self[id].kind, self[id].logical) {
            (_, Some(Logical::Decimal { precision, scale })) => format!("decimal({precision},{scale})"),
            (_, Some(logical)) => logical.name().to_owned(),
            (Kind::Fixed { size, .. }, _) => format!("fixed({size})"),
            (Kind::Enum { symbols, .. }, _) => format!("enum({})", symbols.join(", ")),
            (Kind::Record(record), _) => format!("record {}", record.name.full),
            (&Kind::Array(item), _) => format!("array<{}>", self.in_words(item)),
            (&Kind::Map(value), _) => format!("map<{}>", self.in_words(value)),
            (Kind::Union(branches), _) => {
                let (nulls, others): (Vec<_>, _) = branches.iter().partition(|&&branch| self[branch].is_null());
                Vec::from_iter(others.into_iter().chain(nulls).map(|&branch| self.in_words(branch))).join(" or ")
            }
            (kind, _) => kind.keyword().to_owned(),
        })
    }
}

struct Outliner<'a> {
    schema: &'a Schema,
    limits: &'a ParsedOptions,
    enclosing: Vec<TypeId>,
    path: Vec<String>,
    entries: Vec<OutlineEntry>,
    size: usize,
}

impl Outliner<'_> {
    fn entry(&mut self, name: &str, id: TypeId) -> Result<()> {
        self.path.push(name.to_owned());
        let type_ = self.schema.in_words(id);
        let bytes = type_.len() + self.path.iter().map(|name| size_of::<String>() + name.len()).sum::<usize>();
        self.size += 1 + bytes / TEXT_BYTES_PER_TYPE;
        if self.size > self.limits.max_schema_nodes {
            return Err(too_large(self.limits));
        }
        self.entries.push(OutlineEntry { path: self.path.clone(), type_ });
        self.inside(id)?;
        self.path.pop();
        Ok(())
    }

    fn inside(&mut self, id: TypeId) -> Result<()> {
        let schema = self.schema;
        stack::guarded(|| match &schema[id].kind {
            Kind::Record(record) if !self.enclosing.contains(&id) => {
                self.enclosing.push(id);
                record.fields.iter().try_for_each(|field| self.entry(&field.name, field.type_id))?;
                self.enclosing.pop();
                Ok(())
            }
            &Kind::Array(inner) | &Kind::Map(inner) => self.inside(inner),
            Kind::Union(branches) => branches.iter().try_for_each(|&branch| match &schema[branch].kind {
                Kind::Record(record) if schema.values_in(branches) > 1 => self.entry(&record.name.full, branch),
                _ => self.inside(branch),
            }),
            _ => Ok(()),
        })
    }
}
