//! The hidden name of a local draft. Its owner holds a lock on it, so one without a lock was left by a crash.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// The draft for `name` in `folder`. Each `attempt` has another.
pub(super) fn draft_path(folder: &Path, name: &std::ffi::OsStr, attempt: u32) -> PathBuf {
    folder.join(format!(".rangeio-{:08x}-{attempt}", crc32fast::hash(name.as_encoded_bytes())))
}

/// Removes what a crash left at `path`, and makes and locks a new draft there. `None` if another run has it.
pub(super) fn claim(path: &Path, create: impl FnOnce() -> io::Result<File>) -> io::Result<Option<File>> {
    let left = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path);
    if let Some(left) = left.ok().filter(|left| left.try_lock().is_ok() && is_at(left, path)) {
        // One that cannot be removed stands in the way below.
        _ = if left.metadata()?.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    }
    match create() {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(None),
        Err(error) => Err(error),
        // Until it is locked, another run may take it for a crash's. Where there are no locks, none does.
        Ok(made) => {
            Ok(Some(made).filter(|made| !matches!(made.try_lock(), Err(TryLockError::WouldBlock)) && is_at(made, path)))
        }
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    let identity = |metadata: io::Result<fs::Metadata>| metadata.ok().map(|found| (found.dev(), found.ino()));
    identity(file.metadata()).is_some_and(|own| Some(own) == identity(fs::symlink_metadata(path)))
}
