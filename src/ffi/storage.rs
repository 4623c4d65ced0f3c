//! Storage that the caller supplies as callbacks.

use std::ffi::{CString, c_char, c_void};
use std::io;
use std::ptr::null_mut;
use std::sync::Arc;

use super::context::Context;
use super::error::Status;
use super::reply::{Reply, ask};
use rangeio_avro::{Error, ErrorKind, Result};
use rangeio_avro::{Storage, StorageFile};

/// Files that the caller reads for the library. Set `struct_size` to `sizeof(rangeio_storage)`; it is copied.
///
/// Callbacks run on the reading thread or a scan's threads, at the same time for different open files but
/// never for one. They must not throw or jump out. They return RANGEIO_OK, RANGEIO_NOT_FOUND, RANGEIO_CHANGED or
/// RANGEIO_IO, and can explain a failure through rangeio_reply_error and rangeio_reply_cause. Only `open`, `size`
/// and `read_at` are required.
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
