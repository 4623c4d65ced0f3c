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
use crate::storage::{Address, FileInfo, LocalStorage, MemoryStorage, Storage, Stores, StreamStorage, UNKNOWN_SIZE};

/// What all pieces of a source share.
pub(super) struct Context {
    pub(super) options: Options,
    pub(super) values: Arc<Values>,
    pub(super) place: Place,
    pub(super) storage: Arc<dyn Storage>,
    pub(super) stores: Stores,
    /// Reads by the `schema` option, or each file by its own schema.
    pub(super) catalog: Arc<Catalog>,
    /// Pipes whose header has been read, by path.
    pub(super) streams: Arc<Mutex<HashMap<String, ParkedStream>>>,
}

/// Where the files are, as a descriptor would say it.
#[derive(Clone)]
pub(super) enum Place {
    /// Object stores too.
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
        let (options, stores) = (options.clone(), Stores::new(options.access()));
        Ok(Arc::new(Self { options, values, place, storage, stores, catalog, streams: Arc::default() }))
    }

    /// A caller's storage may name its files by URL too.
    pub(super) fn is_remote(&self, file: &FileInfo) -> bool {
        self.directory().is_some() && Address::parse(&file.path).is_some()
    }

    pub(super) fn directory(&self) -> Option<&Path> {
        if let Place::Local(directory) = &self.place { Some(directory) } else { None }
    }
}

impl Source {
    pub(super) fn whole(context: Arc<Context>, listing: Arc<Listing>) -> Self {
        Self { context, listing, pinned: None, range: None, resume: None }
    }

    /// A file, a folder or a glob, local or as a URL. A relative one starts at today's working directory,
    /// wherever it is read.
    pub fn new(location: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::from_locations([location], options)
    }

    /// Several files, folders or globs, read in the order given.
    pub fn from_locations(locations: impl IntoIterator<Item = impl AsRef<Path>>, options: &Options) -> Result<Self> {
        let text = |path: &Path| {
            path.to_str().map(str::to_owned).ok_or_else(|| Error::argument(format!("the path {path:?} is not UTF-8")))
        };
        let mut options = options.clone();
        let name = |path: &Path, options: &mut Options| Address::without_secrets(text(path)?, options.access_mut());
        let locations = locations.into_iter().map(|path| name(path.as_ref(), &mut options));
        let locations: Vec<String> = locations.collect::<Result<_>>()?;
        let context = Context::local(base_directory(locations.iter())?, &options)?;
        Ok(Self::whole(context, Arc::new(Listing { locations, ..Listing::default() })))
    }

    /// Local files or objects that the caller has listed, read in the order given. An object's version is its ETag.
    pub fn from_files(mut files: Vec<FileInfo>, options: &Options) -> Result<Self> {
        let mut options = options.clone();
        for file in &mut files {
            file.path = Address::without_secrets(std::mem::take(&mut file.path), options.access_mut())?;
        }
        Self::listed(Context::local(base_directory(files.iter().map(|file| &file.path))?, &options)?, files)
    }

    /// The same source, with the object store options that `options` sets. Its other options are not used.
    ///
    /// This gives credentials to a source that was opened from a descriptor.
    pub fn with_store_options(&self, options: &Options) -> Self {
        let Context { values, place, storage, catalog, streams, .. } = &*self.context;
        let mut merged = self.context.options.clone();
        *merged.access_mut() = merged.access().overlaid(options.access());
        let context = Context {
            stores: Stores::new(merged.access()),
            options: merged,
            values: values.clone(),
            place: place.clone(),
            storage: storage.clone(),
            catalog: catalog.clone(),
            streams: streams.clone(),
        };
        // Another endpoint may match other files.
        let listing = match self.listing.matched.get() {
            Some(_) => self.listing.clone(),
            None => Arc::new(Listing { locations: self.listing.locations.clone(), ..Listing::default() }),
        };
        Self { context: Arc::new(context), listing, ..self.clone() }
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
    if paths.all(|path| Path::new(path).is_absolute() || Address::parse(path).is_some()) {
        return Ok(PathBuf::from("/"));
    }
    std::env::current_dir().map_err(|error| Error::io(&error).in_file("the working directory"))
}
