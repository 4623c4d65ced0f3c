//! Where the file is, and what errors call it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rangeio_avro::{Error, Result};

#[derive(Clone)]
pub(crate) struct Database {
    /// Absolute, so that it is never taken for a URI or `:memory:`, and survives a change of directory.
    path: PathBuf,
    name: String,
    /// How long to wait for a lock.
    pub(super) timeout: Duration,
}

impl Database {
    pub(crate) fn at(path: &Path, timeout: Duration) -> Result<Self> {
        let absolute = std::path::absolute(path).map_err(|error| Error::argument(format!("{path:?}: {error}")))?;
        Ok(Self { path: absolute, name: path.display().to_string(), timeout })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        error.in_file(&self.name)
    }

    /// A file of SQLite's or ours that lies beside the real file, wherever links to it are.
    pub(crate) fn sidecar(&self, suffix: &str) -> PathBuf {
        let mut name = self.path.canonicalize().unwrap_or_else(|_| self.path.clone()).into_os_string();
        name.push(suffix);
        name.into()
    }
}
