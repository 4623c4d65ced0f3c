//! Text and bytes, in both directions.

use std::ffi::{CStr, CString, c_char};
use std::marker::PhantomData;

use super::c_string::c_string;
use super::call::required;
use rangeio_avro::{Error, Result};

/// Null, or NUL-terminated text that lives for `'a`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

// SAFETY: it is an `Option<&CStr>` in another layout.
unsafe impl Send for Text<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Text<'_> {}

impl<'a> Text<'a> {
    /// # Safety
    /// `text` must outlive every use of the result.
    pub(super) unsafe fn unbound(text: Option<&CStr>) -> Self {
        Self(text.map_or(std::ptr::null(), CStr::as_ptr), PhantomData)
    }

    pub(super) fn raw(self) -> Option<&'a CStr> {
        // SAFETY: the type's invariant, which the header asks of callers.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    pub(super) fn optional(self, name: &str) -> Result<Option<&'a str>> {
        let decode = |text: &'a CStr| text.to_str().map_err(|_| Error::argument(format!("{name} is not UTF-8")));
        self.raw().map(decode).transpose()
    }

    pub(super) fn required(self, name: &str) -> Result<&'a str> {
        required(self.optional(name)?, name)
    }
}

/// Borrowed bytes or UTF-8 text. They do not end in NUL.
#[repr(C)]
pub struct Bytes {
    pub data: *const u8,
    pub size: usize,
}

impl Bytes {
    pub(super) fn of(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        // An empty slice dangles, and Go refuses to hold such a pointer.
        let bytes = bytes.as_ref();
        Self { data: if bytes.is_empty() { c"".as_ptr().cast() } else { bytes.as_ptr() }, size: bytes.len() }
    }
}

/// Text for the caller to free.
pub(super) fn owned(text: &str) -> *mut c_char {
    c_string(text).into_raw()
}

/// Frees text that a call stored in a `char **`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_text_free(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: the caller passes what `owned` returned.
        drop(unsafe { CString::from_raw(text) });
    }
}
