//! Opens a source's files, and refuses one that has changed since it was listed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::identity::Identities;
use crate::container::{Header, Window};
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::options::{Options, ParsedOptions};
use crate::source::remote::{Prefetched, RemoteFile, header_cache};
use crate::storage::{Address, FileInfo, LocalStorage, Storage, StorageFile, Stores, UNKNOWN_SIZE};
use crate::sync::lock;

/// Where the files are, as a descriptor would say it.
#[derive(Clone)]
pub(crate) enum Place {
    /// Object stores too.
    Local(PathBuf),
    Callers,
    /// In this process only.
    Transient,
}

/// A pipe's header, and the pipe itself until a reader takes it.
type ParkedPipe = (Header, Option<Box<dyn StorageFile>>);

/// All pieces of a source share one.
#[derive(Clone)]
pub(crate) struct Opener {
    pub(crate) options: Arc<Options>,
    pub(crate) place: Place,
    pub(crate) identities: Arc<Identities>,
    pub(super) stores: Arc<Stores>,
    storage: Arc<dyn Storage>,
    /// Pipes whose header has been read, by path.
    pipes: Arc<Mutex<HashMap<String, ParkedPipe>>>,
}

impl Opener {
    pub(crate) fn local(directory: PathBuf, options: Options) -> Self {
        Self::new(Place::Local(directory.clone()), Arc::new(LocalStorage::new(directory)), options)
    }

    pub(crate) fn new(place: Place, storage: Arc<dyn Storage>, options: Options) -> Self {
        let (stores, options) = (Arc::new(Stores::new(options.access())), Arc::new(options));
        Self { options, place, identities: Arc::default(), stores, storage, pipes: Arc::default() }
    }

    pub(super) fn with_store_options(&self, newer: &Options) -> Self {
        let options = self.options.with_access_of(newer);
        Self { stores: Arc::new(Stores::new(options.access())), options: Arc::new(options), ..self.clone() }
    }

    pub(crate) fn parsed(&self) -> &Arc<ParsedOptions> {
        self.options.parsed()
    }

    pub(crate) fn directory(&self) -> Option<&Path> {
        if let Place::Local(directory) = &self.place { Some(directory) } else { None }
    }

    /// A caller's storage may name its files by URL too.
    pub(crate) fn is_remote(&self, file: &FileInfo) -> bool {
        self.directory().is_some() && Address::parse(&file.path).is_some()
    }

    pub(crate) fn canonical_location(&self, path: &str) -> Result<Vec<u8>> {
        match (self.directory(), Address::parse(path)) {
            (Some(_), Some(address)) => Ok(address.canonical().into_bytes()),
            (Some(directory), None) => {
                let real = directory.join(path).canonicalize().map_err(|error| Error::io(&error).in_file(path))?;
                Ok(real.into_os_string().into_encoded_bytes())
            }
            (None, _) => Ok(path.into()),
        }
    }

    /// A window for a look at one file, outside any reader.
    pub(crate) fn window(&self) -> Window {
        Window::new(&Budget::new(self.parsed().max_memory_bytes), Arc::default())
    }

    /// Attaches `file` to `window` and reads its header. The caller will read on to `ahead`.
    pub(crate) fn open(
        &self,
        file: &FileInfo,
        prefetched: Option<(Prefetched, usize)>,
        window: &mut Window,
        ahead: u64,
    ) -> Result<Header> {
        let header = match self.is_remote(file) {
            true => self.open_remote(file, prefetched, window)?,
            false => self.open_in_storage(file, window, ahead)?,
        };
        self.identities.check_header(file, &header).map(|()| header)
    }

    fn open_remote(
        &self,
        file: &FileInfo,
        prefetched: Option<(Prefetched, usize)>,
        window: &mut Window,
    ) -> Result<Header> {
        let (object, options, cancelled) = (self.stores.object(file)?, self.parsed(), window.cancelled());
        window.attach(Box::new(RemoteFile::new(object.clone(), file.size, prefetched, cancelled.clone())), file.size);
        header_cache::get_or_fetch(&object, options, &cancelled, || Header::read(window, options.max_header_bytes, 0))
    }

    fn open_in_storage(&self, file: &FileInfo, window: &mut Window, ahead: u64) -> Result<Header> {
        if file.size == UNKNOWN_SIZE
            && let Some((header, pipe)) = lock(&self.pipes).get_mut(&file.path)
        {
            window.attach(pipe.take().ok_or_else(|| Error::argument("a stream can be read only once"))?, file.size);
            return Ok(header.clone());
        }
        window.attach(self.storage.open(&file.path).map_err(|error| Error::io(&error))?, file.size);
        self.check_unchanged(file, window)?;
        Header::read(window, self.parsed().max_header_bytes, ahead)
    }

    pub(crate) fn check_unchanged(&self, listed: &FileInfo, window: &mut Window) -> Result<()> {
        let file = window.file()?;
        let size = file.size().map_err(|error| Error::io(&error))?;
        if size != listed.size {
            return Err(Error::changed(format!("it had {} bytes and has {size}", listed.size)));
        }
        let version = file.version().map_err(|error| Error::io(&error))?;
        version.map_or(Ok(()), |version| self.identities.check_version(listed, &version))
    }

    /// Reads the header alone. A pipe is kept open for the reader that comes later.
    pub(crate) fn header(&self, file: &FileInfo, prefetched: Option<(Prefetched, usize)>) -> Result<Header> {
        if let Some((header, _)) = lock(&self.pipes).get(&file.path) {
            return Ok(header.clone());
        }
        let mut window = self.window();
        let header = self.open(file, prefetched, &mut window, 0).map_err(|error| error.in_file(&file.path))?;
        if file.size == UNKNOWN_SIZE {
            lock(&self.pipes).insert(file.path.clone(), (header.clone(), window.detach()));
        }
        Ok(header)
    }
}
