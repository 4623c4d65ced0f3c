//! Chooses the reader schema, and keeps a decoder for each writer schema met.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

use once_cell::sync::OnceCell;
use sha2::{Digest, Sha256};

use super::fileset::FileSet;
use crate::decode::Decoder;
use crate::error::{Error, ErrorKind, Result};
use crate::options::ParsedOptions;
use crate::schema::{ChosenBy, MERGE_ADVICE, Merger, PartitionKey, Schema, Selection, resolve_in_partition};
use crate::storage::partition_folders;
use crate::sync::lock;

/// A long-lived source may meet any number of schemas.
const MAX_CACHED: usize = 64;

/// One thread does the work for all, even if it fails: a huge schema costs its time and memory once.
struct Cache<K, V>(Mutex<HashMap<K, Arc<OnceLock<Result<V>>>>>);

impl<K: std::hash::Hash + Eq, V: Clone> Cache<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        let mut entries = lock(&self.0);
        if entries.len() == MAX_CACHED && !entries.contains_key(&key) {
            entries.clear();
        }
        let entry = entries.entry(key).or_default().clone();
        drop(entries);
        entry.get_or_init(make).clone()
    }
}

/// A writer schema and the schema that it is read with. Partition values are part of a plan, so each has a decoder.
struct Pair {
    writer: Arc<Schema>,
    reader: Arc<Schema>,
    decoders: Cache<Vec<(String, Option<String>)>, Arc<Decoder>>,
}

pub(super) struct Catalog {
    /// The reader schema. `None` reads each file by its own.
    full: Option<Arc<Schema>>,
    /// The same with partition columns, and after `columns`.
    selected: OnceCell<Arc<Schema>>,
    chosen_by: ChosenBy,
    selection: Option<Selection>,
    /// Folders fill the schema's own fields only.
    adds_no_columns: bool,
    options: Arc<ParsedOptions>,
    pairs: Cache<String, Arc<Pair>>,
}

impl Catalog {
    /// Reads by the `schema` option, or else each file by its own schema.
    pub(super) fn from_options(options: &Arc<ParsedOptions>) -> Result<Arc<Self>> {
        match &options.schema {
            Some(text) => Self::from_text(text, ChosenBy::Caller, options),
            None => Self::new(None, ChosenBy::Files, options),
        }
    }

    /// Reads by the first file's schema or, with `merge_schemas`, by that of all. `None` if no file has a header.
    pub(super) fn pinned_to(&self, files: &FileSet) -> Result<Option<Arc<Self>>> {
        let options = &self.options;
        let mut merger = Merger::new(self.selection.as_ref(), options);
        let (mut seen, mut last_path) = (HashSet::new(), "");
        for next in files.headers(if options.merge_schemas { usize::MAX } else { 1 })? {
            let (file, header) = next?;
            if seen.insert(Sha256::digest(header.schema())) {
                last_path = &file.path;
                let schema = Schema::parse(header.schema(), options);
                schema.and_then(|schema| merger.add(schema, last_path)).map_err(|error| error.in_file(last_path))?;
            }
        }
        let Some(schema) = merger.finish().map_err(|error| error.in_file(last_path))? else { return Ok(None) };
        let catalog = Self { full: Some(Arc::new(schema)), ..self.afresh(self.adds_no_columns) };
        let selected = catalog.selected(files).map(drop);
        selected.map_err(|error| if seen.len() == 1 { error.in_file(last_path) } else { error })?;
        Ok(Some(Arc::new(catalog)))
    }

    fn new(schema: Option<Schema>, chosen_by: ChosenBy, options: &Arc<ParsedOptions>) -> Result<Arc<Self>> {
        let catalog = Self {
            full: schema.map(Arc::new),
            selected: OnceCell::new(),
            chosen_by,
            selection: options.columns.as_deref().map(Selection::parse).transpose()?,
            adds_no_columns: false,
            options: options.clone(),
            pairs: Cache::new(),
        };
        // Which columns the folders add is not known before the files are matched.
        if !options.partition_columns {
            catalog.selected_with(&[])?;
        }
        Ok(Arc::new(catalog))
    }

    pub(super) fn from_text(text: &str, chosen_by: ChosenBy, options: &Arc<ParsedOptions>) -> Result<Arc<Self>> {
        crate::stack::or_error(|| Self::new(Some(Schema::parse(text, options)?), chosen_by, options))
    }

    /// The same choices, without all that was worked out for one list of files.
    pub(super) fn afresh(&self, adds_no_columns: bool) -> Self {
        Self {
            full: self.full.clone(),
            selected: OnceCell::new(),
            chosen_by: self.chosen_by,
            selection: self.selection.clone(),
            adds_no_columns,
            options: self.options.clone(),
            pairs: Cache::new(),
        }
    }

    /// The same, with only those of its columns that are among `names`. `None` if it has no columns to choose from.
    pub(super) fn only_columns(&self, names: &[String], files: &FileSet) -> Result<Option<Self>> {
        let Some(record) = self.selected(files)?.and_then(Schema::root_record) else { return Ok(None) };
        let names = HashSet::<&str>::from_iter(names.iter().map(String::as_str));
        let selection = match &self.selection {
            Some(selection) => selection.only(|name| names.contains(name)),
            None => Selection::of(record.fields.iter().map(|field| &*field.name).filter(|name| names.contains(name))),
        };
        Ok(Some(Self { selection: Some(selection), ..self.afresh(self.adds_no_columns) }))
    }

    fn select(&self, own: &Arc<Schema>, keys: &[PartitionKey]) -> Result<Arc<Schema>> {
        let stays_alone = keys.is_empty() || (self.adds_no_columns && own.root_record().is_none());
        let mut schema = if stays_alone { own.clone() } else { Arc::new(own.with_partition_fields(keys)) };
        if let Some(selection) = &self.selection {
            schema = Arc::new(selection.apply(&schema, &self.options)?);
        }
        let Some(record) = own.root_record().filter(|_| self.adds_no_columns && !stays_alone) else {
            return Ok(schema);
        };
        let is_added =
            |name: &str| keys.iter().any(|key| key.name == name) && record.fields.iter().all(|own| own.name != name);
        let is_own = self.selection.is_none() && keys.iter().all(|key| is_added(&key.name));
        Ok(if is_own {
            own.clone()
        } else {
            schema.with_own_root(|_, all| all.retain(|one| !is_added(&one.name))).into()
        })
    }

    pub(super) fn full(&self) -> Option<&Schema> {
        self.full.as_deref()
    }

    pub(super) fn selected(&self, files: &FileSet) -> Result<Option<&Schema>> {
        Ok(self.selected_with(files.partition_keys()?)?.map(|selected| &**selected))
    }

    fn selected_with(&self, keys: &[PartitionKey]) -> Result<Option<&Arc<Schema>>> {
        self.full.as_ref().map(|full| self.selected.get_or_try_init(|| self.select(full, keys))).transpose()
    }

    /// For the file of `files` at `path`.
    pub(super) fn decoder(&self, writer_text: &str, files: &FileSet, path: &str) -> Result<Arc<Decoder>> {
        let keys = files.partition_keys()?;
        let pair = self.pairs.get_or_make(writer_text.to_owned(), || self.pair(writer_text, keys))?;
        let folders = if keys.is_empty() { Vec::new() } else { partition_folders(path) };
        let is_read =
            |key: &String| pair.reader.root_record().is_some_and(|all| all.fields.iter().any(|one| one.name == *key));
        let values = Vec::from_iter(folders.into_iter().map(|one| (one.key, one.value)).filter(|one| is_read(&one.0)));
        pair.decoders.get_or_make(values.clone(), || {
            let (writer, reader) = (pair.writer.clone(), pair.reader.clone());
            let plan = resolve_in_partition(writer, reader, self.chosen_by, &self.options, &values);
            Ok(Arc::new(Decoder::new(plan.map_err(|error| self.advise(error, &pair.writer))?, self.options.clone())))
        })
    }

    fn pair(&self, writer_text: &str, keys: &[PartitionKey]) -> Result<Arc<Pair>> {
        let mut writer = Arc::new(Schema::parse(writer_text, &self.options)?);
        let reader = self.selected_with(keys)?.cloned().map_or_else(|| self.select(&writer, keys), Ok)?;
        let is_wrapped =
            !keys.is_empty() && !self.adds_no_columns && self.full().unwrap_or(&writer).root_record().is_none();
        if is_wrapped {
            writer = Arc::new(writer.in_record());
        }
        Ok(Arc::new(Pair { writer, reader, decoders: Cache::new() }))
    }

    /// Where a file does not fit another file's schema, this advises merging only if that works.
    fn advise(&self, error: Error, writer: &Schema) -> Error {
        let is_unchosen = self.chosen_by == ChosenBy::Files && !self.options.merge_schemas;
        let Some(first) = self.full().filter(|_| is_unchosen && error.kind() == ErrorKind::SchemaMismatch) else {
            return error;
        };
        let mut merger = Merger::new(self.selection.as_ref(), &self.options);
        match [first, writer].into_iter().try_for_each(|schema| merger.add(schema.clone(), "")).and(merger.finish()) {
            Ok(_) if error.to_string().contains(MERGE_ADVICE) => error,
            Ok(_) => error.with_advice(MERGE_ADVICE),
            Err(conflict) => conflict.without_file(),
        }
    }
}
