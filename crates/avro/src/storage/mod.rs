//! Bytes in by range and bytes out, wherever files are kept.

mod address;
#[cfg_attr(not(feature = "cloud"), path = "no_cloud.rs")]
mod cloud;
mod drafts;
mod foreign_match;
mod glob;
mod hidden;
mod local;
mod matching;
mod memory;
mod overlap;
mod partitions;
mod pattern;
mod staging;
mod stream;
mod walk;

use std::io;

pub(crate) use address::Address;
use address::Service;
pub(crate) use cloud::{Download, Object, Stores};
pub use drafts::{Draft, DraftFolder};
pub use foreign_match::leaves_out;
pub(crate) use local::LocalStorage;
pub(crate) use matching::match_location;
pub(crate) use memory::MemoryStorage;
pub use overlap::{first_within, would_match};
pub use partitions::{PartitionFolder, partition_folders};
pub use staging::StagedFile;
pub(crate) use stream::StreamStorage;

/// A place that holds files, for callers who bring their own I/O.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use std::os::unix::fs::FileExt;
/// use std::sync::Arc;
/// use std::{fs, io};
///
/// use rangeio_avro::{FileInfo, Options, Source, Storage, StorageFile};
///
/// struct Disk;
/// struct DiskFile(fs::File);
///
/// impl Storage for Disk {
///     fn open(&self, name: &str) -> io::Result<Box<dyn StorageFile>> {
///         Ok(Box::new(DiskFile(fs::File::open(name)?)))
///     }
/// }
///
/// impl StorageFile for DiskFile {
///     fn size(&mut self) -> io::Result<u64> {
///         Ok(self.0.metadata()?.len())
///     }
///
///     fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
///         self.0.read_at(buffer, offset)
///     }
/// }
///
/// let files = vec![FileInfo::new(path, fs::metadata(path)?.len())];
/// let source = Source::from_storage(Arc::new(Disk), files, &Options::new())?;
/// assert_eq!(source.reader()?.values().count(), 2000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
pub const UNKNOWN_SIZE: u64 = crate::range::UNBOUNDED;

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
