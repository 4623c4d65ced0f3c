//! Chooses the reader schema, and keeps a decoder for each writer schema met.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

use sha2::{Digest, Sha256};

use super::fileset::FileSet;
use crate::decode::Decoder;
use crate::error::{Error, ErrorKind, Result};
use crate::options::ParsedOptions;
use crate::schema::{ChosenBy, MERGE_ADVICE, Merger, Schema, Selection, resolve};
use crate::sync::lock;

/// A long-lived source may meet any number of schemas.
const MAX_DECODERS: usize = 64;

/// One thread does the work for all, even if it fails: a huge schema costs its time and memory once.
type Compiled = OnceLock<Result<Arc<Decoder>>>;

pub(super) struct Catalog {
    /// The reader schema before and after `columns`. `None` reads each file by its own.
    reader: Option<[Arc<Schema>; 2]>,
    chosen_by: ChosenBy,
    selection: Option<Selection>,
    options: Arc<ParsedOptions>,
    decoders: Mutex<HashMap<String, Arc<Compiled>>>,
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
        let catalog = Self::new(Some(schema), ChosenBy::Files, options);
        catalog.map(Some).map_err(|error| if seen.len() == 1 { error.in_file(last_path) } else { error })
    }

    fn new(schema: Option<Schema>, chosen_by: ChosenBy, options: &Arc<ParsedOptions>) -> Result<Arc<Self>> {
        let selection = options.columns.as_deref().map(Selection::parse).transpose()?;
        let mut catalog =
            Self { reader: None, chosen_by, selection, options: options.clone(), decoders: Mutex::default() };
        if let Some(full) = schema.map(Arc::new) {
            catalog.reader = Some([full.clone(), catalog.select(full)?]);
        }
        Ok(Arc::new(catalog))
    }

    pub(super) fn from_text(text: &str, chosen_by: ChosenBy, options: &Arc<ParsedOptions>) -> Result<Arc<Self>> {
        crate::stack::or_error(|| Self::new(Some(Schema::parse(text, options)?), chosen_by, options))
    }

    fn select(&self, schema: Arc<Schema>) -> Result<Arc<Schema>> {
        match &self.selection {
            Some(selection) => selection.apply(&schema, &self.options).map(Arc::new),
            None => Ok(schema),
        }
    }

    pub(super) fn full(&self) -> Option<&Schema> {
        self.reader.as_ref().map(|[full, _]| &**full)
    }

    pub(super) fn selected(&self) -> Option<&Schema> {
        self.reader.as_ref().map(|[_, selected]| &**selected)
    }

    pub(super) fn decoder(&self, writer_text: &str) -> Result<Arc<Decoder>> {
        let mut decoders = lock(&self.decoders);
        let entry = decoders.get(writer_text).cloned().unwrap_or_else(|| {
            if decoders.len() == MAX_DECODERS {
                decoders.clear();
            }
            decoders.entry(writer_text.to_owned()).or_default().clone()
        });
        drop(decoders);
        entry.get_or_init(|| self.compile(writer_text)).clone()
    }

    fn compile(&self, writer_text: &str) -> Result<Arc<Decoder>> {
        let writer = Arc::new(Schema::parse(writer_text, &self.options)?);
        let reader = match &self.reader {
            Some([_, selected]) => selected.clone(),
            None => self.select(writer.clone())?,
        };
        let plan = resolve(writer.clone(), reader, self.chosen_by, &self.options);
        Ok(Arc::new(Decoder::new(plan.map_err(|error| self.advise(error, &writer))?, self.options.clone())))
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
