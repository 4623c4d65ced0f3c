//! An open file, with locks that belong to it and not to the process.
//!
//! Such locks exclude each other and POSIX locks alike, also within a process, and no other `close` ends them.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::mem::ManuallyDrop;
use std::ops::{Deref, Range};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rangeio_avro::internal::lock;

const ALL_BYTES: Range<i64> = 0..i64::MAX;
/// Far from the bytes that SQLite locks.
const MARKS: Range<i64> = 1 << 40..1 << 41;
/// Locked by whoever writes the whole file anew.
pub(super) const MIGRATING: Range<i64> = MARKS.start - 1..MARKS.start;

/// Closing a file ends the POSIX locks that the host's own SQLite has on it. So while a file is locked by anyone,
/// its descriptors wait here to be used again.
static PARKED: Mutex<Vec<Opened>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lock {
    None,
    Shared,
    Exclusive,
}

pub(super) struct OpenFile {
    opened: ManuallyDrop<Opened>,
    path: PathBuf,
}

struct Opened {
    file: File,
    identity: (u64, u64),
    is_writable: bool,
    /// A forked child shares the locks, and must leave them alone.
    process: u32,
}

fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

impl OpenFile {
    /// Opens for writing too, if that is allowed.
    pub(super) fn open(path: &Path, may_create: bool) -> io::Result<Self> {
        let opened = Opened::parked(path).map_or_else(|| Opened::new(path, may_create), Ok)?;
        Ok(Self { opened: ManuallyDrop::new(opened), path: path.to_owned() })
    }

    /// Opens or creates a file that whoever may use this one may use.
    pub(super) fn sidecar(&self, suffix: &str) -> io::Result<Self> {
        let (path, model) = (self.sidecar_path(suffix), self.metadata()?);
        let sidecar = Self::open(&path, true)?;
        copy_access(&model, &sidecar)?;
        if self.is_writable() && !sidecar.is_writable() {
            // Its new mode may allow more.
            return Ok(Self { opened: ManuallyDrop::new(Opened::new(&path, true)?), path });
        }
        Ok(sidecar)
    }

    pub(super) fn sidecar_path(&self, suffix: &str) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(suffix);
        path.into()
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn is_writable(&self) -> bool {
        self.opened.is_writable
    }

    /// Whether its path leads to another file, or to none.
    pub(super) fn has_moved(&self) -> bool {
        !fs::metadata(&self.path).is_ok_and(|found| identity(&found) == self.opened.identity)
    }

    /// Fails with `WouldBlock` if another's lock is in the way.
    pub(super) fn set_lock(&self, kind: Lock, bytes: Range<i64>) -> io::Result<()> {
        if self.opened.process != std::process::id() {
            return Err(io::Error::other("the log was opened before a fork"));
        }
        set_lock(self, kind, bytes)
    }

    /// One of the locks that others have on these bytes.
    pub(super) fn lock_of_others(&self, bytes: Range<i64>) -> io::Result<Lock> {
        lock_of_others(self, bytes)
    }

    /// Shows others which files this one is used with, and says whether they all use the same.
    pub(super) fn mark(&self, partners: [&Self; 2]) -> io::Result<bool> {
        let [one, other] = partners.map(|partner| partner.opened.identity.1);
        let own = MARKS.start + 1 + ((one ^ other.rotate_left(20)) % (MARKS.end - MARKS.start - 2) as u64) as i64;
        self.set_lock(Lock::Shared, own..own + 1)?;
        Ok([self.lock_of_others(MARKS.start..own)?, self.lock_of_others(own + 1..MARKS.end)?] == [Lock::None; 2])
    }

    pub(super) fn is_marked_by_others(&self) -> io::Result<bool> {
        Ok(self.lock_of_others(MARKS)? != Lock::None)
    }

    pub(super) fn unmark(&self) -> io::Result<()> {
        self.set_lock(Lock::None, MARKS)
    }
}

impl Deref for OpenFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.opened.file
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        drop(self.set_lock(Lock::None, ALL_BYTES));
        let mut parked = lock(&PARKED);
        // SAFETY: it is not used again.
        parked.push(unsafe { ManuallyDrop::take(&mut self.opened) });
        parked.retain(|opened| lock_of_others(&opened.file, ALL_BYTES).is_ok_and(|found| found != Lock::None));
    }
}

impl Opened {
    fn parked(path: &Path) -> Option<Self> {
        let wanted = (identity(&fs::metadata(path).ok()?), std::process::id());
        let mut parked = lock(&PARKED);
        let index = parked.iter().position(|opened| (opened.identity, opened.process) == wanted)?;
        Some(parked.swap_remove(index))
    }

    fn new(path: &Path, may_create: bool) -> io::Result<Self> {
        let open = |writes| {
            let mut options = File::options();
            options.read(true).write(writes).create(writes && may_create).mode(0o644).custom_flags(libc::O_NOFOLLOW);
            options.open(path).map(|file| (file, writes))
        };
        let (mut file, is_writable) = open(true).or_else(|error| match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => open(false).or(Err(error)),
            _ => Err(error),
        })?;
        // In the place of a closed standard stream, it would receive what the host prints.
        if file.as_raw_fd() <= libc::STDERR_FILENO {
            file = file.try_clone()?;
        }
        Ok(Self { identity: identity(&file.metadata()?), file, is_writable, process: std::process::id() })
    }
}

/// Gives `file` the mode, group and owner of `model`, as far as this user may.
pub(crate) fn copy_access(model: &Metadata, file: &File) -> io::Result<()> {
    let found = file.metadata()?;
    // With a second name, it may be any file that someone wants root to give away.
    if found.nlink() > 1 {
        return Ok(());
    }
    if found.mode() & 0o777 != model.mode() & 0o777 {
        drop(file.set_permissions(Permissions::from_mode(model.mode() & 0o777)));
    }
    if (found.uid(), found.gid()) != (model.uid(), model.gid()) {
        drop(fchown(file, Some(model.uid()), Some(model.gid())).or_else(|_| fchown(file, None, Some(model.gid()))));
    }
    Ok(())
}

/// Fails with `WouldBlock` if another's lock is in the way.
pub(crate) fn set_lock(file: &File, kind: Lock, bytes: Range<i64>) -> io::Result<()> {
    match control_lock(file, libc::F_OFD_SETLK, kind, bytes) {
        Err(error) if error.raw_os_error() == Some(libc::EACCES) => Err(io::ErrorKind::WouldBlock.into()),
        outcome => outcome.map(drop),
    }
}

fn lock_of_others(file: &File, bytes: Range<i64>) -> io::Result<Lock> {
    control_lock(file, libc::F_OFD_GETLK, Lock::Exclusive, bytes)
}

fn control_lock(file: &File, command: libc::c_int, kind: Lock, bytes: Range<i64>) -> io::Result<Lock> {
    let codes = [libc::F_UNLCK, libc::F_RDLCK, libc::F_WRLCK].map(|code| code as libc::c_short);
    // SAFETY: `flock` is plain numbers, and its process id must be 0 for this kind of lock.
    let mut range: libc::flock = unsafe { std::mem::zeroed() };
    (range.l_type, range.l_whence) = (codes[kind as usize], libc::SEEK_SET as _);
    (range.l_start, range.l_len) = (bytes.start, bytes.end - bytes.start);
    // SAFETY: the descriptor is open, and both commands take a pointer to a `flock`.
    if unsafe { libc::fcntl(file.as_raw_fd(), command, &mut range) } == -1 {
        return Err(io::Error::last_os_error());
    }
    Ok([Lock::None, Lock::Shared]
        .into_iter()
        .find(|&kind| codes[kind as usize] == range.l_type)
        .unwrap_or(Lock::Exclusive))
}
