//! The ways to make a source.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::definition::Source;
use super::fileset::{FileSet, Matched, Opener, Place};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::storage::{Address, FileInfo, MemoryStorage, Storage, StreamStorage, UNKNOWN_SIZE};

impl Source {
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
        let opener = Opener::local(base_directory(locations.iter())?, options);
        Self::whole(FileSet::new(opener, locations, None))
    }

    /// Local files or objects that the caller has listed, read in the order given. An object's version is its ETag.
    pub fn from_files(mut files: Vec<FileInfo>, options: &Options) -> Result<Self> {
        let mut options = options.clone();
        for file in &mut files {
            file.path = Address::without_secrets(std::mem::take(&mut file.path), options.access_mut())?;
        }
        Self::listed(Opener::local(base_directory(files.iter().map(|file| &file.path))?, options), files)
    }

    /// The same source, with the object store options that `options` sets. Its other options are not used.
    ///
    /// This gives credentials to a source that was opened from a descriptor.
    pub fn with_store_options(&self, options: &Options) -> Self {
        let files = self.files.with_store_options(options);
        if files.if_matched().is_some() {
            return Self { files, ..self.clone() };
        }
        // Files that are still to be matched may turn out to be others.
        Self { files, common: Arc::default(), unpinned: Arc::new(self.unpinned.afresh(false)), ..self.clone() }
    }

    /// Files in the caller's storage, read in the order given.
    pub fn from_storage(storage: Arc<dyn Storage>, files: Vec<FileInfo>, options: &Options) -> Result<Self> {
        Self::listed(Opener::new(Place::Callers, storage, options.clone()), files)
    }

    fn listed(opener: Opener, files: Vec<FileInfo>) -> Result<Self> {
        if let Some(file) = files.iter().find(|file| file.size >= UNKNOWN_SIZE) {
            return Err(Error::argument(format!("{} is not a possible size", file.size)).in_file(&file.path));
        }
        let named = files.len() == 1;
        Self::whole(FileSet::new(opener, Vec::new(), Some(Matched::new(files, named))))
    }

    /// A container file in memory. It has no descriptor.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static, options: &Options) -> Result<Self> {
        let file = FileInfo::new("(memory)", bytes.as_ref().len() as u64);
        Self::listed(
            Opener::new(Place::Transient, Arc::new(MemoryStorage(Arc::new(bytes))), options.clone()),
            vec![file],
        )
    }

    /// A container file that arrives through a pipe or socket. It can be read once, on one thread.
    pub fn from_stream(name: &str, stream: impl Read + Send + 'static, options: &Options) -> Result<Self> {
        let opener = Opener::new(Place::Transient, Arc::new(StreamStorage::new(stream)), options.clone());
        let matched = Matched::new([FileInfo::new(name, UNKNOWN_SIZE)], true);
        Self::whole(FileSet::new(opener, Vec::new(), Some(matched)))
    }
}

fn base_directory<'a>(mut paths: impl Iterator<Item = &'a String>) -> Result<PathBuf> {
    if paths.all(|path| Path::new(path).is_absolute() || Address::parse(path).is_some()) {
        return Ok(PathBuf::from("/"));
    }
    std::env::current_dir().map_err(|error| Error::io(&error).in_file("the working directory"))
}
