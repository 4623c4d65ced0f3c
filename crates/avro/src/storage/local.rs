//! The local file system. Reads are positioned, never mapped: a mapped file that shrinks kills the host.

use std::collections::{BTreeMap, HashMap};
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::stream::StreamFile;
use super::{FileInfo, Storage, StorageFile, UNKNOWN_SIZE};
use crate::error::Error;
use crate::sync::lock;

const SAMPLE_BYTES: usize = 2 << 10;
const MAX_SAMPLES: usize = 512;

pub(crate) struct LocalStorage {
    /// What relative paths start from, fixed so that they mean the same in another process.
    directory: PathBuf,
    /// Every thread and piece opens a file again by name, and must find the one that was opened first.
    opened: Mutex<HashMap<String, Arc<Mutex<Seen>>>>,
}

impl LocalStorage {
    pub(crate) fn new(directory: PathBuf) -> Self {
        Self { directory, opened: Mutex::default() }
    }
}

impl Storage for LocalStorage {
    fn open(&self, name: &str) -> io::Result<Box<dyn StorageFile>> {
        let file = File::open(self.directory.join(name))?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Ok(Box::new(StreamFile::new(file)));
        }
        let stamp = Stamp::of(&metadata);
        let first = || Arc::new(Mutex::new(Seen { first: stamp, latest: stamp, samples: BTreeMap::new() }));
        let seen = lock(&self.opened).entry(name.to_owned()).or_insert_with(first).clone();
        Ok(Box::new(LocalFile { file, seen, stamp, is_just_opened: true }))
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    /// The size and the modification time.
    contents: (u64, i64, i64),
    /// The time of any change, to the bytes or only to the name, mode or owner. No program can set it back.
    touched: (i64, i64),
    /// Alone it proves nothing: some mounts renumber their files.
    inode: u64,
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        let contents = (file.len(), file.mtime(), file.mtime_nsec());
        Self { contents, touched: (file.ctime(), file.ctime_nsec()), inode: file.ino() }
    }

    fn version(&self) -> String {
        let (_, seconds, nanoseconds) = self.contents;
        format!("{seconds}.{nanoseconds:09}")
    }
}

/// Tells that a file was written or replaced, even if its size and modification time were kept.
struct Seen {
    first: Stamp,
    latest: Stamp,
    /// By offset, the length and checksum of the bytes at both ends of earlier reads.
    samples: BTreeMap<u64, (usize, u32)>,
}

impl Seen {
    /// A write moves the times before it moves any byte, so bytes that were read before `now` pass with it.
    fn admit(&mut self, file: &File, now: Stamp, offset: u64, bytes: &[u8]) -> io::Result<()> {
        // Not the latest time, because a rename gives the old file and the new one the same.
        let may_be_same =
            now.contents == self.first.contents && (now.inode == self.first.inode || now.touched == self.first.touched);
        let is_same = may_be_same && (now == self.latest || self.samples_hold(file)?);
        if !is_same {
            return Err(Error::changed("it was written to or replaced while it was read").into_io());
        }
        self.latest = now;
        let length = bytes.len().min(SAMPLE_BYTES);
        for start in [0, bytes.len() - length] {
            if self.samples.len() < MAX_SAMPLES {
                let sample = || (length, crc32fast::hash(&bytes[start..start + length]));
                self.samples.entry(offset + start as u64).or_insert_with(sample);
            }
        }
        Ok(())
    }

    fn samples_hold(&self, file: &File) -> io::Result<bool> {
        let mut buffer = [0; SAMPLE_BYTES];
        for (&offset, &(length, checksum)) in &self.samples {
            file.read_exact_at(&mut buffer[..length], offset)?;
            if crc32fast::hash(&buffer[..length]) != checksum {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub(super) fn describe(path: String, metadata: &Metadata) -> FileInfo {
    if metadata.is_file() {
        FileInfo::new(path, metadata.len()).with_version(Stamp::of(metadata).version())
    } else {
        FileInfo::new(path, UNKNOWN_SIZE)
    }
}

/// Its size and then its version are asked for together, so one system call answers both.
struct LocalFile {
    file: File,
    seen: Arc<Mutex<Seen>>,
    /// As the file was when its size was last asked for, or when it was opened.
    stamp: Stamp,
    is_just_opened: bool,
}

impl StorageFile for LocalFile {
    fn size(&mut self) -> io::Result<u64> {
        if !std::mem::take(&mut self.is_just_opened) {
            self.stamp = Stamp::of(&self.file.metadata()?);
        }
        Ok(self.stamp.contents.0)
    }

    fn version(&mut self) -> io::Result<Option<String>> {
        Ok(Some(self.stamp.version()))
    }

    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = self.file.read_at(buffer, offset)?;
        let now = Stamp::of(&self.file.metadata()?);
        lock(&self.seen).admit(&self.file, now, offset, &buffer[..count]).map(|()| count)
    }
}
