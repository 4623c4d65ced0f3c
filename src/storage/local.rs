//! The local file system. Reads are positioned, never mapped: a mapped file that shrinks kills the host.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

use super::stream::StreamFile;
use super::{FileInfo, Storage, StorageFile, UNKNOWN_SIZE};

pub(crate) struct LocalStorage {
    /// What relative paths start from, fixed so that they mean the same in another process.
    pub(crate) directory: PathBuf,
}

impl Storage for LocalStorage {
    fn open(&self, name: &str) -> io::Result<Box<dyn StorageFile>> {
        let file = File::open(self.directory.join(name))?;
        Ok(if file.metadata()?.is_file() { Box::new(LocalFile(file)) } else { Box::new(StreamFile::new(file)) })
    }
}

pub(super) fn describe(path: String, metadata: &Metadata) -> FileInfo {
    if metadata.is_file() {
        FileInfo::new(path, metadata.len()).with_version(version(metadata))
    } else {
        FileInfo::new(path, UNKNOWN_SIZE)
    }
}

fn version(metadata: &Metadata) -> String {
    format!("{}.{:09}", metadata.mtime(), metadata.mtime_nsec())
}

struct LocalFile(File);

impl StorageFile for LocalFile {
    fn size(&mut self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    fn version(&mut self) -> io::Result<Option<String>> {
        Ok(Some(version(&self.0.metadata()?)))
    }

    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.0.read_at(buffer, offset)
    }
}
