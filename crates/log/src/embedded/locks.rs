//! One reader per subscription and partition, by locks on single bytes of an empty file beside the log.
//!
//! The locks belong to the open file, not the process. So they also keep two readers in one process apart, and
//! end when their holder is killed.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::cursor::MAX_PARTITIONS;
use crate::database::{Lock, copy_access, set_lock};

pub(super) struct ReaderLocks {
    file: File,
    /// The byte of partition 0.
    base: i64,
}

impl ReaderLocks {
    pub(super) fn open(path: &Path, log: &Path, subscription: &str) -> io::Result<Self> {
        let file =
            File::options().write(true).create(true).truncate(false).custom_flags(libc::O_NOFOLLOW).open(path)?;
        copy_access(&log.metadata()?, &file)?;
        let hash = u64::from_le_bytes(Sha256::digest(subscription).as_chunks().0[0]);
        Ok(Self { file, base: (hash >> 2) as i64 & -i64::from(MAX_PARTITIONS) })
    }

    /// Whether the partition was free, or already ours.
    pub(super) fn take(&self, partition: u32) -> io::Result<bool> {
        let byte = self.base + i64::from(partition);
        match set_lock(&self.file, Lock::Exclusive, byte..byte + 1) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }
}

impl Drop for ReaderLocks {
    /// Closing is not enough while a child that was just forked shares the open file.
    fn drop(&mut self) {
        drop(set_lock(&self.file, Lock::None, 0..i64::MAX));
    }
}
