//! The schemas that need no registry: those that the caller gives, and those that a log has stored.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::files;
use super::framing::Mark;
use crate::error::{Error, ErrorKind, Result};
use crate::options::{DecoderOptions, Options, ParsedOptions};
use crate::schema::{Kind, Schema, unqualified};

/// Gives the schemas that a topic has stored, oldest first. Its argument tells whether the call is cancelled.
pub type Store = Box<dyn Fn(&dyn Fn() -> bool) -> Result<Vec<String>> + Send>;

/// A writer's schema.
#[derive(Clone)]
pub(super) struct Known {
    pub(super) schema: Arc<Schema>,
    /// What it was parsed from, which may use the types of other texts.
    pub(super) text: Arc<str>,
    /// Where it is from, for errors.
    pub(super) origin: Arc<str>,
}

impl Known {
    /// The first `wanted` of some texts, each after its origin.
    pub(super) fn parse_together(
        texts: &[(String, String)],
        wanted: usize,
        limits: &ParsedOptions,
    ) -> Result<Vec<Self>> {
        let texts = Vec::from_iter(texts.iter().map(|(origin, text)| (&**origin, &**text)));
        let known = |(schema, &(origin, text)): (Schema, &(&str, &str))| Self {
            schema: Arc::new(schema),
            text: text.into(),
            origin: origin.into(),
        };
        Ok(Schema::parse_together(&texts, wanted, limits)?.into_iter().zip(&texts).map(known).collect())
    }

    /// Versions of one schema share it.
    pub(super) fn name(&self) -> &str {
        unqualified(self.schema[self.schema.root].label())
    }

    /// A file may list its types as a union, and a message be of any one of them.
    fn records_in_union(&self, limits: &ParsedOptions) -> Result<Vec<Self>> {
        let (schema, mut alone) = (&self.schema, None);
        let is_record = |id: &&_| **id != schema.root && matches!(schema[**id].kind, Kind::Record(_));
        let record = |&id| {
            let alone = alone.get_or_insert_with(|| (**schema).clone());
            alone.root = id;
            // Parsed again, it holds only the types that it uses.
            let text = alone.to_json();
            Ok(Self { schema: Arc::new(Schema::parse(&text, limits)?), text: text.into(), origin: self.origin.clone() })
        };
        schema.branches(&schema.root).iter().filter(is_record).map(record).collect()
    }
}

/// Schemas by their fingerprints.
#[derive(Default)]
pub(super) struct Shelf {
    pub(super) all: Vec<Known>,
    by_fingerprint: HashMap<[u8; 8], Vec<usize>>,
}

impl Shelf {
    /// Those of the options `writer_schema` and `writer_schemas`.
    pub(super) fn given(options: &DecoderOptions, limits: &ParsedOptions) -> Result<Self> {
        let reading = Options::new().max_header_bytes(limits.max_header_bytes);
        let mut texts =
            Vec::from_iter(options.texts.iter().map(|text| ("option writer_schema".to_owned(), text.clone())));
        texts.extend(files::read_all(&options.paths, &reading)?);
        let mut shelf = Self::default();
        for known in Known::parse_together(&texts, texts.len(), limits)? {
            known.records_in_union(limits)?.into_iter().for_each(|record| shelf.file(record));
            shelf.file(known);
        }
        Ok(shelf)
    }

    /// Adds those of a store's texts that are new.
    pub(super) fn restock(&mut self, texts: Vec<String>, limits: &ParsedOptions) -> Result<()> {
        for text in texts.into_iter().skip(self.all.len()) {
            let texts = [("a schema that the log has stored".to_owned(), text)];
            Known::parse_together(&texts, 1, limits)?.into_iter().for_each(|known| self.file(known));
        }
        Ok(())
    }

    fn file(&mut self, known: Known) {
        self.by_fingerprint.entry(known.schema.fingerprint()).or_default().push(self.all.len());
        self.all.push(known);
    }

    pub(super) fn find(&self, mark: Mark) -> Result<Option<&Known>> {
        let mut found =
            self.by_fingerprint.get(&mark.fingerprint()).into_iter().flatten().map(|&index| &self.all[index]);
        let Some(first) = found.next() else { return Ok(None) };
        let Some(other) = found.find(|other| !other.schema.means_the_same(&first.schema)) else {
            return Ok(Some(first));
        };
        let cause = format!("{} and {} have the same {mark}, and differ in logical types", first.origin, other.origin);
        Err(Error::new(ErrorKind::InvalidSchema, cause)
            .with_advice("give only the one that the messages were written with"))
    }

    /// Those that are not there only to be a part of another.
    pub(super) fn outermost(&self) -> Vec<&Known> {
        outermost(self.all.iter().collect())
    }

    /// The same, but a union only lists types unless its name is among those of the messages' schemas.
    pub(super) fn outermost_beside(&self, names: &HashSet<&str>) -> Vec<&Known> {
        let is_list = |known: &Known| matches!(known.schema[known.schema.root].kind, Kind::Union(_));
        let counts = |known: &&Known| names.is_empty() || !is_list(known) || names.contains(known.name());
        outermost(self.all.iter().filter(counts).collect())
    }
}

fn outermost(all: Vec<&Known>) -> Vec<&Known> {
    let mut inner = HashSet::new();
    for schema in all.iter().map(|known| &*known.schema) {
        let own = schema[schema.root].label();
        inner.extend(
            schema.types().iter().filter_map(|type_| type_.name()).map(|name| &*name.full).filter(|name| *name != own),
        );
    }
    let outer =
        Vec::from_iter(all.iter().copied().filter(|known| !inner.contains(known.schema[known.schema.root].label())));
    // Types that hold each other are all parts.
    if outer.is_empty() { all } else { outer }
}
