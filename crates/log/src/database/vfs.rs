//! Hands SQLite's calls on a log's files to [`Files`]. See <https://sqlite.org/vfs.html>.
//!
//! It is not the default, so a host that shares this SQLite keeps its own behaviour. Temporary files, and all that
//! concerns no open file, are left to SQLite's `unix`.
//!
//! SQLite calls these functions with valid pointers, and with a `file` that [`open`] has filled.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst, fence};
use std::sync::{Arc, Mutex, Once};

use rusqlite::OpenFlags;
use rusqlite::ffi::{self, SQLITE_OK, sqlite3_file, sqlite3_vfs};

use super::files::{Files, Part};
use super::open_file::Lock;
use super::space;
use rangeio_avro::internal::lock;

static UNIX: AtomicPtr<sqlite3_vfs> = AtomicPtr::new(null_mut());

#[repr(C)]
struct Handle {
    base: sqlite3_file,
    files: Arc<Mutex<Files>>,
    part: Part,
}

pub(super) fn connect(path: &Path, extra: OpenFlags) -> rusqlite::Result<(rusqlite::Connection, Arc<Mutex<Files>>)> {
    // Two versions of this crate may share one SQLite.
    let name = format!("rangeio-{:p}", &UNIX);
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| register(&name));
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX | extra;
    let sqlite = rusqlite::Connection::open_with_flags_and_vfs(path, flags, name.as_str())?;
    let mut handle: *mut Handle = null_mut();
    // SAFETY: this operation stores a pointer to the connection's open file, which `open` has filled.
    let files = unsafe {
        let operation = ffi::SQLITE_FCNTL_FILE_POINTER;
        ffi::sqlite3_file_control(sqlite.handle(), c"main".as_ptr(), operation, (&raw mut handle).cast());
        (*handle).files.clone()
    };
    Ok((sqlite, files))
}

/// Leaves `bytes` free at the end of each page, from the next `VACUUM` on.
pub(super) fn reserve_in_pages(sqlite: &rusqlite::Connection, mut bytes: c_int) {
    let operation = ffi::SQLITE_FCNTL_RESERVE_BYTES;
    // SAFETY: this operation takes a pointer to an int.
    unsafe { ffi::sqlite3_file_control(sqlite.handle(), c"main".as_ptr(), operation, (&raw mut bytes).cast()) };
}

/// If it fails, opening reports that there is no such VFS.
fn register(name: &str) {
    // SAFETY: `unix` lives for ever, and so does what is leaked here.
    unsafe {
        UNIX.store(ffi::sqlite3_vfs_find(c"unix".as_ptr()), SeqCst);
        let Some(unix) = UNIX.load(SeqCst).as_ref() else { return };
        let vfs = sqlite3_vfs {
            szOsFile: unix.szOsFile.max(size_of::<Handle>() as c_int),
            zName: format!("{name}\0").leak().as_ptr().cast(),
            xOpen: Some(open),
            ..*unix
        };
        ffi::sqlite3_vfs_register(Box::leak(Box::new(vfs)), 0);
    }
}

unsafe extern "C" fn open(
    _: *mut sqlite3_vfs,
    name: ffi::sqlite3_filename,
    file: *mut sqlite3_file,
    flags: c_int,
    granted: *mut c_int,
) -> c_int {
    // SAFETY: see the module. `file` has room for a handle, and a journal's name leads to its main file.
    unsafe {
        if name.is_null() || flags & (ffi::SQLITE_OPEN_MAIN_DB | ffi::SQLITE_OPEN_WAL) == 0 {
            let unix = UNIX.load(SeqCst);
            return (*unix).xOpen.map_or(ffi::SQLITE_CANTOPEN, |open| open(unix, name, file, flags, granted));
        }
        (*file).pMethods = std::ptr::null();
        status(if flags & ffi::SQLITE_OPEN_WAL == 0 { ffi::SQLITE_CANTOPEN } else { ffi::SQLITE_IOERR }, || {
            let (files, part) = if flags & ffi::SQLITE_OPEN_WAL == 0 {
                // Forked children would draw the same salts, which make the journal's old frames valid again.
                ffi::sqlite3_randomness(0, null_mut());
                let path = OsStr::from_bytes(CStr::from_ptr(name).to_bytes());
                (Arc::new(Mutex::new(Files::open(path.as_ref(), flags & ffi::SQLITE_OPEN_CREATE != 0)?)), Part::Main)
            } else {
                let files = (*ffi::sqlite3_database_file_object(name).cast::<Handle>()).files.clone();
                let outcome = lock(&files).open_journal();
                outcome.inspect_err(|error| note_failure(&mut lock(&files), error))?;
                (files, Part::Journal)
            };
            if let Some(granted) = granted.as_mut() {
                let read_only =
                    flags & !(ffi::SQLITE_OPEN_READWRITE | ffi::SQLITE_OPEN_CREATE) | ffi::SQLITE_OPEN_READONLY;
                *granted = if lock(&files).part(part)?.is_writable() { flags } else { read_only };
            }
            file.cast::<Handle>().write(Handle { base: sqlite3_file { pMethods: &METHODS }, files, part });
            Ok(SQLITE_OK)
        })
    }
}

fn status(failure: c_int, call: impl FnOnce() -> io::Result<c_int>) -> c_int {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => own_status(&error).unwrap_or(failure),
        Err(_) => failure,
    }
}

/// For the errors that SQLite has a status for.
fn own_status(error: &io::Error) -> Option<c_int> {
    match error.kind() {
        io::ErrorKind::WouldBlock => Some(ffi::SQLITE_BUSY),
        io::ErrorKind::InvalidData => Some(ffi::SQLITE_CORRUPT),
        _ => space::is_lacking(error).then_some(ffi::SQLITE_FULL),
    }
}

fn note_failure(files: &mut Files, error: &io::Error) {
    if own_status(error).is_none() {
        files.failure = Some(error.to_string());
    }
}

/// Defines a method whose body gets the connection's files and which of them is meant.
macro_rules! method {
    (|$files:pat_param, $part:pat_param $(, $argument:ident: $type:ty)*| $body:expr) => {{
        unsafe extern "C" fn method(file: *mut sqlite3_file $(, $argument: $type)*) -> c_int {
            // SAFETY: see the module.
            status(ffi::SQLITE_IOERR, || unsafe {
                let handle = &*file.cast::<Handle>();
                let mut files = lock(&handle.files);
                let body = |$files: &mut Files, $part: Part| -> io::Result<c_int> { $body };
                body(&mut files, handle.part).inspect_err(|error| note_failure(&mut files, error))
            })
        }
        Some(method)
    }};
}

fn ok<T>(_: T) -> c_int {
    SQLITE_OK
}

static METHODS: ffi::sqlite3_io_methods = ffi::sqlite3_io_methods {
    iVersion: 2,
    xClose: Some(close),
    xRead: method!(|files, part, buffer: *mut c_void, length: c_int, offset: i64| {
        let buffer = std::slice::from_raw_parts_mut(buffer.cast(), length as usize);
        Ok(if files.read(part, buffer, offset as u64)? { SQLITE_OK } else { ffi::SQLITE_IOERR_SHORT_READ })
    }),
    xWrite: method!(|files, part, bytes: *const c_void, length: c_int, offset: i64| {
        files.write(part, std::slice::from_raw_parts(bytes.cast(), length as usize), offset as u64).map(ok)
    }),
    xTruncate: method!(|files, part, size: i64| files.truncate(part, size as u64).map(ok)),
    xSync: method!(|files, part, _flags: c_int| files.sync(part).map(ok)),
    xFileSize: method!(|files, part, size: *mut i64| {
        *size = files.part(part)?.metadata()?.len() as i64;
        Ok(SQLITE_OK)
    }),
    xLock: method!(|files, _, level: c_int| files.raise_lock(level).map(ok)),
    xUnlock: method!(|files, _, level: c_int| files.lower_lock(level).map(ok)),
    xCheckReservedLock: method!(|files, _, answer: *mut c_int| {
        *answer = files.is_reserved()?.into();
        Ok(SQLITE_OK)
    }),
    xFileControl: method!(|files, _, operation: c_int, argument: *mut c_void| {
        match operation {
            ffi::SQLITE_FCNTL_CKPT_START => files.is_checkpointing = true,
            ffi::SQLITE_FCNTL_CKPT_DONE => files.is_checkpointing = false,
            ffi::SQLITE_FCNTL_PERSIST_WAL => *argument.cast::<c_int>() = files.keeps_sidecars.into(),
            // It decides whether closing empties the journal into the file. One that was only renamed needs that.
            ffi::SQLITE_FCNTL_HAS_MOVED => *argument.cast::<c_int>() = files.has_foreign_journal()?.into(),
            _ => return Ok(ffi::SQLITE_NOTFOUND),
        }
        Ok(SQLITE_OK)
    }),
    xSectorSize: method!(|_, _| Ok(4096)),
    // Without `SQLITE_IOCAP_SUBPAGE_READ`, and with this, pages are read and written whole, as seals need.
    xDeviceCharacteristics: method!(|_, _| Ok(ffi::SQLITE_IOCAP_POWERSAFE_OVERWRITE)),
    xShmMap: method!(|files, _, number: c_int, _size: c_int, may_extend: c_int, region: *mut *mut c_void| {
        *region = null_mut();
        let Some(shared) = files.join()? else { return Ok(ffi::SQLITE_READONLY_CANTINIT) };
        *region = shared.region(number as usize, may_extend != 0)?;
        Ok(if shared.file.is_writable() { SQLITE_OK } else { ffi::SQLITE_READONLY })
    }),
    xShmLock: method!(|files, _, first: c_int, count: c_int, flags: c_int| {
        let kind = match flags {
            _ if flags & ffi::SQLITE_SHM_UNLOCK != 0 => Lock::None,
            _ if flags & ffi::SQLITE_SHM_SHARED != 0 => Lock::Shared,
            _ => Lock::Exclusive,
        };
        files.lock_index(kind, first.into()..(first + count).into()).map(ok)
    }),
    xShmBarrier: Some(barrier),
    xShmUnmap: method!(|files, _, deletes: c_int| files.leave(deletes != 0).map(ok)),
    xFetch: None,
    xUnfetch: None,
};

unsafe extern "C" fn close(file: *mut sqlite3_file) -> c_int {
    // SAFETY: see the module. SQLite does not use the file again.
    let Handle { files, part, .. } = unsafe { file.cast::<Handle>().read() };
    status(ffi::SQLITE_IOERR_CLOSE, move || {
        let mut files = lock(&files);
        if part == Part::Main {
            files.lower_lock(ffi::SQLITE_LOCK_NONE)?;
        } else {
            files.journal = None;
        }
        Ok(SQLITE_OK)
    })
}

extern "C" fn barrier(_: *mut sqlite3_file) {
    fence(SeqCst);
}
