//! One reader per subscription and partition, by locks on single bytes of an empty file beside the log.
//!
//! The locks belong to the open file, not the process. So they also keep two readers in one process apart, and
//! end when their holder is killed.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::log::cursor::MAX_PARTITIONS;

pub(super) struct ReaderLocks {
    file: File,
    /// The byte of partition 0.
    base: i64,
}

impl ReaderLocks {
    pub(super) fn open(path: &Path, subscription: &str) -> io::Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        let hash = u64::from_le_bytes(Sha256::digest(subscription).as_chunks().0[0]);
        Ok(Self { file, base: (hash >> 2) as i64 & -i64::from(MAX_PARTITIONS) })
    }

    /// Whether the partition was free, or already ours.
    pub(super) fn take(&self, partition: u32) -> io::Result<bool> {
        match self.set(libc::F_WRLCK as _, self.base + i64::from(partition), 1) {
            Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    fn set(&self, kind: libc::c_short, start: i64, length: i64) -> io::Result<()> {
        // SAFETY: `flock` is plain numbers, and its process id must be 0 for this kind of lock.
        let mut range: libc::flock = unsafe { std::mem::zeroed() };
        (range.l_type, range.l_whence, range.l_start, range.l_len) = (kind, libc::SEEK_SET as _, start, length);
        // SAFETY: the descriptor is open, and this command takes a pointer to a `flock`.
        match unsafe { libc::fcntl(self.file.as_raw_fd(), libc::F_OFD_SETLK, &range) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

impl Drop for ReaderLocks {
    /// Closing is not enough while a child that was just forked shares the open file.
    fn drop(&mut self) {
        drop(self.set(libc::F_UNLCK as _, 0, 0));
    }
}
