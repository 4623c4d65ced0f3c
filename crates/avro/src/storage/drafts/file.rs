//! One file, local or in a bucket.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use super::local_file::LocalFile;
use crate::error::{Error, Result};
use crate::options::{Access, Options};
use crate::storage::Address;
use crate::storage::cloud::Stores;
use crate::storage::matching::local_path;
use crate::storage::staging::{StagedFile, Staging};

/// A file that appears, or replaces its namesake, when it is published. Dropping it before leaves nothing.
pub struct Draft {
    file: Box<dyn StagedFile>,
    staging: Arc<dyn Staging>,
}

/// Where a location leads.
pub(super) enum Place<'a> {
    Local(&'a Path),
    Bucket(&'a str),
}

impl<'a> Place<'a> {
    pub(super) fn of(location: &'a Path) -> Result<Self> {
        let Some(text) = location.to_str() else { return Ok(Self::Local(location)) };
        match Address::parse(text) {
            Some(address) => address.check_writable().map(|()| Self::Bucket(text)),
            None => local_path(text).map(|path| Self::Local(path.as_ref())),
        }
    }
}

impl Draft {
    /// `options` say how object stores are reached.
    pub fn new(location: &Path, options: &Options) -> Result<Self> {
        Self::with_access(location, options.access())
    }

    pub(crate) fn with_access(location: &Path, access: &Access) -> Result<Self> {
        let (place, shown) = (Place::of(location)?, location.display().to_string());
        if shown.ends_with('/') || Address::parse(&shown).is_some_and(|address| address.path.is_empty()) {
            return Err(Error::argument("this is a folder's name, and a file's is needed").in_file(&shown));
        }
        let staging: Result<Arc<dyn Staging>> = match place {
            Place::Local(path) => {
                LocalFile::new(path).map(|file| Arc::new(file) as _).map_err(|error| Error::io(&error))
            }
            Place::Bucket(url) => Stores::staging(access, url).map(|folder| folder as _),
        };
        let staging = staging.map_err(|error| error.in_file(&shown))?;
        let file = staging.create("").inspect_err(|_| staging.discard()).map_err(|error| error.in_file(&shown))?;
        Ok(Self { file, staging })
    }

    /// Makes the file appear.
    pub fn publish(&mut self) -> Result<()> {
        self.file.seal()?;
        self.staging.reveal()
    }

    /// Does what dropping the draft does, from another thread.
    pub fn discarder(&self) -> impl Fn() + Send + use<> {
        let staging = self.staging.clone();
        move || staging.discard()
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.staging.discard();
    }
}
