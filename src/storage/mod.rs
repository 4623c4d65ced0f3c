//! Bytes by range, from wherever files are kept.

mod address;
#[cfg_attr(not(feature = "cloud"), path = "no_cloud.rs")]
mod cloud;
mod local;
mod matching;
mod memory;
mod pattern;
mod stream;

use std::io;

pub(crate) use address::Address;
use address::Service;
pub(crate) use cloud::{Download, Object, Stores};
pub(crate) use local::LocalStorage;
pub(crate) use matching::match_location;
pub(crate) use memory::MemoryStorage;
pub(crate) use stream::StreamStorage;

/// A place that holds files, for callers who bring their own I/O.
pub trait Storage: Send + Sync {
    /// Opens a file by the name it was listed under. Called from any thread.
    fn open(&self, name: &str) -> io::Result<Box<dyn StorageFile>>;
}

/// An open file. It moves between threads, but one uses it at a time.
pub trait StorageFile: Send {
    /// The length in bytes, as it is now.
    fn size(&mut self) -> io::Result<u64>;

    /// Text that changes when the contents do, such as an ETag or a modification time.
    fn version(&mut self) -> io::Result<Option<String>> {
        Ok(None)
    }

    /// Reads at most `buffer.len()` bytes at `offset`. A short read is normal; 0 means the end of the file.
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
}

/// The size of a pipe, which shows only when it ends.
pub(crate) const UNKNOWN_SIZE: u64 = crate::range::UNBOUNDED;

/// A file as it was listed. A source refuses to read it if it has changed since.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileInfo {
    /// The path, the URL, or the name in the caller's storage.
    pub path: String,
    /// The length in bytes.
    pub size: u64,
    /// What [`StorageFile::version`] must return, if that is known.
    pub version: Option<String>,
}

impl FileInfo {
    /// A file of known size.
    pub fn new(path: impl Into<String>, size: u64) -> Self {
        Self { path: path.into(), size, version: None }
    }

    /// The same file, in one version only.
    pub fn with_version(self, version: impl Into<String>) -> Self {
        Self { version: Some(version.into()), ..self }
    }
}
