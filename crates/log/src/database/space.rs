//! Room on the disk.

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;

pub(super) fn is_lacking(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge)
}

/// The bytes that are free on the file's disk.
pub(super) fn available(file: &File) -> io::Result<u64> {
    // SAFETY: `statvfs` is plain numbers.
    let mut facts: libc::statvfs = unsafe { std::mem::zeroed() };
    // SAFETY: the descriptor is open.
    match unsafe { libc::fstatvfs(file.as_raw_fd(), &mut facts) } {
        -1 => Err(io::Error::last_os_error()),
        // A file system that does not say has no blocks at all.
        _ if facts.f_blocks == 0 => Ok(u64::MAX),
        #[allow(clippy::unnecessary_cast, reason = "their types differ between systems")]
        _ => Ok((facts.f_bavail as u64).saturating_mul(facts.f_frsize as u64)),
    }
}

/// Like [`reserve`], but leaves a file alone that has about that much, give or take the file system's own blocks.
pub(super) fn keep(file: &File, size: u64) -> io::Result<()> {
    if file.metadata()?.blocks() * 512 >= size && size <= size_limit() { Ok(()) } else { reserve(file, size) }
}

/// Takes the room for a file to grow to `size`, where the file system can do that. The file's length stays.
pub(super) fn reserve(file: &File, size: u64) -> io::Result<()> {
    let metadata = file.metadata()?;
    if size > metadata.len() && size > size_limit() {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    if size <= metadata.len() || allocate(file, &metadata, size) {
        return Ok(());
    }
    Some(io::Error::last_os_error()).filter(is_lacking).map_or(Ok(()), Err)
}

fn size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: it only fills `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur as _
}

#[cfg(not(target_vendor = "apple"))]
fn allocate(file: &File, metadata: &Metadata, size: u64) -> bool {
    let (start, length) = (metadata.len() as _, (size - metadata.len()) as _);
    // SAFETY: the descriptor is open.
    unsafe { libc::fallocate(file.as_raw_fd(), libc::FALLOC_FL_KEEP_SIZE, start, length) == 0 }
}

#[cfg(target_vendor = "apple")]
fn allocate(file: &File, metadata: &Metadata, size: u64) -> bool {
    let missing = size.saturating_sub(metadata.blocks() * 512);
    let mut request = libc::fstore_t {
        fst_flags: libc::F_ALLOCATEALL,
        fst_posmode: libc::F_PEOFPOSMODE,
        fst_offset: 0,
        fst_length: missing as _,
        fst_bytesalloc: 0,
    };
    // SAFETY: the descriptor is open, and this command takes a pointer to an `fstore_t`.
    missing == 0 || unsafe { libc::fcntl(file.as_raw_fd(), libc::F_PREALLOCATE, &mut request) != -1 }
}
