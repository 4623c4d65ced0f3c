//! Storage that the caller supplies as callbacks.

use std::ffi::{CString, c_char, c_void};
use std::io;
use std::ptr::null_mut;
use std::sync::Arc;

use super::error::{RANGEIO_NOT_FOUND, RANGEIO_OK, Status};
use super::text::Text;
use crate::error::{Error, ErrorKind, Result};
use crate::{Storage, StorageFile};

/// Files that the caller reads for the library. Set `struct_size` to `sizeof(rangeio_storage)`; it is copied.
///
/// Callbacks run on the reading thread or a scan's threads, at the same time for different open files but
/// never for one. They must not throw or jump out. They return RANGEIO_OK, RANGEIO_NOT_FOUND or RANGEIO_IO,
/// and can explain a failure through rangeio_reply_error. Only `open`, `size` and `read_at` are required.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Callbacks {
    pub struct_size: usize,
    pub context: *mut c_void,
    /// Frees `context`, after every file has been closed.
    pub release: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// Opens the file that was listed as `name`. One file may be open several times.
    pub open: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            name: *const c_char,
            file: *mut *mut c_void,
            reply: *mut Reply,
        ) -> Status,
    >,
    /// Stores the file's length as it is now, and may give its version through rangeio_reply_version.
    pub size: Option<
        unsafe extern "C" fn(context: *mut c_void, file: *mut c_void, size: *mut u64, reply: *mut Reply) -> Status,
    >,
    /// Reads at most `capacity` bytes, and stores how many. A short read is normal; 0 is the end of the file.
    pub read_at: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            file: *mut c_void,
            offset: u64,
            buffer: *mut u8,
            capacity: usize,
            count: *mut usize,
            reply: *mut Reply,
        ) -> Status,
    >,
    /// Closes a file that `open` opened.
    pub close: Option<unsafe extern "C" fn(context: *mut c_void, file: *mut c_void)>,
}

/// Takes text from a storage callback. It lives until that callback returns.
#[derive(Default)]
pub struct Reply {
    failure: Option<(String, bool)>,
    version: Option<String>,
}

fn lossy(text: Text<'_>) -> Option<String> {
    text.raw().map(|text| text.to_string_lossy().into_owned())
}

/// Says why the callback fails, and whether a retry may help. The text is copied.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reply_error(reply: Option<&mut Reply>, message: Text<'_>, is_retryable: bool) {
    if let Some(reply) = reply {
        reply.failure = Some((lossy(message).unwrap_or_else(|| "the storage failed".to_owned()), is_retryable));
    }
}

/// From the `size` callback, gives text that changes when the contents do, such as an ETag. It is copied.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reply_version(reply: Option<&mut Reply>, version: Text<'_>) {
    if let Some(reply) = reply {
        reply.version = lossy(version);
    }
}

/// A pointer of the caller's, released on drop.
pub(super) struct Context {
    pub(super) pointer: *mut c_void,
    pub(super) release: Option<unsafe extern "C" fn(*mut c_void)>,
}

// SAFETY: the header says that the context is used and released from any thread.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the caller gave the two together, and this is the only call.
            unsafe { release(self.pointer) };
        }
    }
}

#[derive(Clone)]
struct Foreign {
    callbacks: Callbacks,
    context: Arc<Context>,
}

// SAFETY: the only pointer to data is the context's.
unsafe impl Send for Foreign {}
// SAFETY: as for `Send`.
unsafe impl Sync for Foreign {}

/// Takes over the storage's context, so that it is released whatever happens next.
///
/// # Safety
/// `given` is null, or has as many bytes as its first member says.
pub(super) unsafe fn adopt(given: *const Callbacks) -> Result<Option<Arc<dyn Storage>>> {
    if given.is_null() {
        return Ok(None);
    }
    // SAFETY: the size is the first member.
    let size = unsafe { given.cast::<usize>().read() };
    let Some(extra @ ..4096) = size.checked_sub(size_of::<Callbacks>()) else {
        return Err(Error::argument(format!("the storage's struct_size is {size}, not sizeof(rangeio_storage)")));
    };
    // SAFETY: the struct has all the members that we know, and `extra` more bytes.
    let (callbacks, unknown) = unsafe { (given.read(), std::slice::from_raw_parts(given.add(1).cast::<u8>(), extra)) };
    let context = Arc::new(Context { pointer: callbacks.context, release: callbacks.release });
    if unknown.iter().any(|&byte| byte != 0) {
        return Err(Error::new(ErrorKind::Unsupported, "the storage sets members of a later release; upgrade rangeio"));
    }
    if callbacks.open.is_none() || callbacks.size.is_none() || callbacks.read_at.is_none() {
        return Err(Error::argument("the storage's open, size or read_at is a null pointer"));
    }
    Ok(Some(Arc::new(Foreign { callbacks, context })))
}

fn ask(callback: &str, call: impl FnOnce(&mut Reply) -> Option<Status>) -> io::Result<Reply> {
    let mut reply = Reply::default();
    let status = call(&mut reply);
    // A callback that explains a failure has failed, whatever it returns.
    if status == Some(RANGEIO_OK) && reply.failure.is_none() {
        return Ok(reply);
    }
    let (message, is_retryable) = reply.failure.unwrap_or_else(|| (format!("the storage's {callback} failed"), false));
    let kind = match status {
        Some(RANGEIO_NOT_FOUND) => io::ErrorKind::NotFound,
        _ if is_retryable => io::ErrorKind::ResourceBusy,
        _ => io::ErrorKind::Other,
    };
    Err(io::Error::new(kind, message))
}

impl Storage for Foreign {
    fn open(&self, name: &str) -> io::Result<Box<dyn StorageFile>> {
        let (name, mut file) = (CString::new(name)?, null_mut());
        ask("open", |reply| {
            // SAFETY: the context is unreleased, and the other pointers outlive the call.
            Some(unsafe { self.callbacks.open?(self.context.pointer, name.as_ptr(), &mut file, reply) })
        })?;
        Ok(Box::new(ForeignFile { storage: self.clone(), file, state: None }))
    }
}

struct ForeignFile {
    storage: Foreign,
    file: *mut c_void,
    /// The size and version, from one call.
    state: Option<(u64, Option<String>)>,
}

// SAFETY: the header lets an open file move between threads.
unsafe impl Send for ForeignFile {}

impl ForeignFile {
    fn stat(&self) -> io::Result<(u64, Option<String>)> {
        let (Foreign { callbacks, context }, mut size) = (&self.storage, 0);
        // SAFETY: the file is open, and the other pointers outlive the call.
        let reply =
            ask("size", |reply| Some(unsafe { callbacks.size?(context.pointer, self.file, &mut size, reply) }))?;
        Ok((size, reply.version))
    }
}

impl StorageFile for ForeignFile {
    fn size(&mut self) -> io::Result<u64> {
        Ok(self.state.insert(self.stat()?).0)
    }

    fn version(&mut self) -> io::Result<Option<String>> {
        Ok(self.state.take().map_or_else(|| self.stat(), Ok)?.1)
    }

    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let (Foreign { callbacks, context }, capacity, mut count) = (&self.storage, buffer.len(), 0);
        ask("read_at", |reply| {
            // SAFETY: the file is open, and the buffer has `capacity` bytes.
            Some(unsafe {
                callbacks.read_at?(context.pointer, self.file, offset, buffer.as_mut_ptr(), capacity, &mut count, reply)
            })
        })?;
        if count > capacity {
            return Err(io::Error::other(format!("the storage says that it read {count} bytes into {capacity}")));
        }
        Ok(count)
    }
}

impl Drop for ForeignFile {
    fn drop(&mut self) {
        if let Some(close) = self.storage.callbacks.close {
            // SAFETY: the file is open, and this is its last use.
            unsafe { close(self.storage.context.pointer, self.file) };
        }
    }
}
