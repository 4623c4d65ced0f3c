//! Chooses the reader schema, and keeps a decoder for each writer schema met.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

use super::ahead::{ReadAhead, Wanted};
use super::remote::Planned;
use super::{Source, lock};
use crate::decode::Decoder;
use crate::error::Result;
use crate::options::Values;
use crate::schema::{Origin, Schema, Selection, merge, resolve};

/// A long-lived source may meet any number of schemas.
const MAX_DECODERS: usize = 64;

/// One thread does the work for all, even if it fails: a huge schema costs its time and memory once.
type Compiled = OnceLock<Result<Arc<Decoder>>>;

pub(super) struct Catalog {
    /// The reader schema before and after `columns`. `None` reads each file by its own.
    reader: Option<[Arc<Schema>; 2]>,
    origin: Origin,
    selection: Option<Selection>,
    options: Arc<Values>,
    decoders: Mutex<HashMap<String, Arc<Compiled>>>,
}

impl Catalog {
    pub(super) fn new(schema: Option<Schema>, origin: Origin, options: &Arc<Values>) -> Result<Arc<Self>> {
        let selection = options.columns.as_deref().map(Selection::parse).transpose()?;
        let mut catalog =
            Self { reader: None, origin, selection, options: options.clone(), decoders: Mutex::default() };
        if let Some(full) = schema.map(Arc::new) {
            catalog.reader = Some([full.clone(), catalog.select(full)?]);
        }
        Ok(Arc::new(catalog))
    }

    pub(super) fn from_text(text: &str, origin: Origin, options: &Arc<Values>) -> Result<Arc<Self>> {
        Self::new(Some(Schema::parse(text, options)?), origin, options)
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
        Ok(Arc::new(Decoder::new(resolve(writer, reader, self.origin, &self.options)?, self.options.clone())))
    }
}

impl Source {
    pub(super) fn catalog(&self) -> &Arc<Catalog> {
        self.pinned.as_ref().unwrap_or(&self.context.catalog)
    }

    /// The same source with its schema fixed, so that all its pieces give the same columns wherever they are read.
    ///
    /// That schema is the first file's or, with `merge_schemas`, that of all files together.
    pub fn pin_schema(&self) -> Result<Self> {
        if self.catalog().reader.is_some() {
            return Ok(self.clone());
        }
        let pinned = self.listing.common.get_or_try_init(|| self.common_catalog())?;
        Ok(Self { pinned: pinned.clone(), ..self.clone() })
    }

    /// The source as record outputs read it: by each file's own schema, unless they are to be merged.
    pub(super) fn for_records(&self) -> Result<Self> {
        if self.options().merge_schemas { self.for_batches() } else { Ok(self.clone()) }
    }

    /// The source as Arrow outputs read it: by one schema. One file has that already.
    pub(super) fn for_batches(&self) -> Result<Self> {
        if self.files()?.len() == 1 { Ok(self.clone()) } else { self.pin_schema() }
    }

    fn common_catalog(&self) -> Result<Option<Arc<Catalog>>> {
        let options = self.options();
        let mut common: Option<(Schema, &str)> = None;
        let mut seen = HashSet::new();
        let ahead = if options.merge_schemas { ReadAhead::new(self, Wanted::Headers, 1)? } else { None };
        for (index, file) in self.files()?.iter().enumerate() {
            ahead.iter().for_each(|ahead| ahead.advance((index, 0), file.size));
            let header = match self.header_of(file, ahead.clone().map(|ahead| Planned { ahead, index })) {
                Err(error) if self.passes_over(file, &error) => continue,
                header => header?,
            };
            if seen.insert(header.schema().to_owned()) {
                let merged = Schema::parse(header.schema(), options).and_then(|schema| match &common {
                    Some((earlier, _)) => merge(earlier, &schema, options),
                    None => Ok(schema),
                });
                common = Some((merged.map_err(|error| error.in_file(&file.path))?, &file.path));
            }
            if !options.merge_schemas {
                break;
            }
        }
        let Some((schema, path)) = common else { return Ok(None) };
        let catalog = Catalog::new(Some(schema), Origin::Files, options);
        catalog.map(Some).map_err(|error| if seen.len() == 1 { error.in_file(path) } else { error })
    }
}
