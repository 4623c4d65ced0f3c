//! The ways to make a source.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::catalog::Catalog;
use super::open::ParkedStream;
use super::{Listing, Source};
use crate::error::{Error, Result};
use crate::options::{Options, Values};
use crate::schema::Origin;
use crate::storage::{FileInfo, LocalStorage, MemoryStorage, Storage, StreamStorage, UNKNOWN_SIZE};

/// What all pieces of a source share.
pub(super) struct Context {
    pub(super) options: Options,
    pub(super) values: Arc<Values>,
    pub(super) place: Place,
    pub(super) storage: Arc<dyn Storage>,
    /// Reads by the `schema` option, or each file by its own schema.
    pub(super) catalog: Arc<Catalog>,
    /// Pipes whose header has been read, by path.
    pub(super) streams: Mutex<HashMap<String, ParkedStream>>,
}

/// Where the files are, as a descriptor would say it.
pub(super) enum Place {
    Local(PathBuf),
    Callers,
    /// In this process only.
    Transient,
}

impl Context {
    pub(super) fn local(directory: PathBuf, options: &Options) -> Result<Arc<Self>> {
        Self::new(Place::Local(directory.clone()), Arc::new(LocalStorage { directory }), options)
    }

    pub(super) fn new(place: Place, storage: Arc<dyn Storage>, options: &Options) -> Result<Arc<Self>> {
        let values = Arc::new(options.values().clone());
        let catalog = match &values.schema {
            Some(text) => Catalog::from_text(text, Origin::Caller, &values)?,
            None => Catalog::new(None, Origin::Files, &values)?,
        };
        Ok(Arc::new(Self { options: options.clone(), values, place, storage, catalog, streams: Mutex::default() }))
    }

    pub(super) fn directory(&self) -> Option<&Path> {
        if let Place::Local(directory) = &self.place { Some(directory) } else { None }
    }
}

impl Source {
    pub(super) fn whole(context: Arc<Context>, listing: Arc<Listing>) -> Self {
        Self { context, listing, pinned: None, range: None, resume: None }
    }

    /// A file, a folder or a glob. A relative one starts at today's working directory, wherever it is read.
    pub fn new(location: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::from_locations([location], options)
    }

    /// Several files, folders or globs, read in the order given.
    pub fn from_locations(locations: impl IntoIterator<Item = impl AsRef<Path>>, options: &Options) -> Result<Self> {
        let text = |path: &Path| {
            path.to_str().map(str::to_owned).ok_or_else(|| Error::argument(format!("the path {path:?} is not UTF-8")))
        };
        let locations: Vec<String> = locations.into_iter().map(|path| text(path.as_ref())).collect::<Result<_>>()?;
        let context = Context::local(base_directory(locations.iter())?, options)?;
        Ok(Self::whole(context, Arc::new(Listing { locations, ..Listing::default() })))
    }

    /// Local files that the caller has listed, read in the order given.
    pub fn from_files(files: Vec<FileInfo>, options: &Options) -> Result<Self> {
        Self::listed(Context::local(base_directory(files.iter().map(|file| &file.path))?, options)?, files)
    }

    /// Files in the caller's storage, read in the order given.
    pub fn from_storage(storage: Arc<dyn Storage>, files: Vec<FileInfo>, options: &Options) -> Result<Self> {
        Self::listed(Context::new(Place::Callers, storage, options)?, files)
    }

    fn listed(context: Arc<Context>, files: Vec<FileInfo>) -> Result<Self> {
        if let Some(file) = files.iter().find(|file| file.size >= UNKNOWN_SIZE) {
            return Err(Error::argument(format!("{} is not a possible size", file.size)).in_file(&file.path));
        }
        let named = files.len() == 1;
        Ok(Self::whole(context, Listing::of(files, named)))
    }

    /// A container file in memory. It has no descriptor.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static, options: &Options) -> Result<Self> {
        let file = FileInfo::new("(memory)", bytes.as_ref().len() as u64);
        Self::listed(Context::new(Place::Transient, Arc::new(MemoryStorage(Arc::new(bytes))), options)?, vec![file])
    }

    /// A container file that arrives through a pipe or socket. It can be read once, on one thread.
    pub fn from_stream(name: &str, stream: impl Read + Send + 'static, options: &Options) -> Result<Self> {
        let context = Context::new(Place::Transient, Arc::new(StreamStorage::new(stream)), options)?;
        Ok(Self::whole(context, Listing::of(vec![FileInfo::new(name, UNKNOWN_SIZE)], true)))
    }
}

fn base_directory<'a>(mut paths: impl Iterator<Item = &'a String>) -> Result<PathBuf> {
    if paths.all(|path| Path::new(path).is_absolute()) {
        return Ok(PathBuf::from("/"));
    }
    std::env::current_dir().map_err(|error| Error::io(&error).in_file("the working directory"))
}
