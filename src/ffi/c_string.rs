//! Rust's text as C's, which ends in NUL.

use std::ffi::CString;

/// Names from a file can hold NUL, which would cut a message short.
pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
