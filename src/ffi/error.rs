//! Statuses and errors.

use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;

use super::c_string::c_string;
use super::context::Context;
use rangeio_avro::{Error, ErrorKind};

/// RANGEIO_OK, RANGEIO_END, RANGEIO_TIMEOUT, or a negative kind of error. Later releases may add kinds.
pub type Status = i32;

/// The call succeeded.
pub const RANGEIO_OK: Status = 0;
/// There is nothing more. It is not an error.
pub const RANGEIO_END: Status = 1;
/// A subscriber has no message yet. It is not an error.
pub const RANGEIO_TIMEOUT: Status = 2;
/// A null pointer, or a bad option, range, descriptor or order of calls.
pub const RANGEIO_INVALID_ARGUMENT: Status = -1;
/// A file, topic or subscription is missing, or a pattern matches nothing.
pub const RANGEIO_NOT_FOUND: Status = -2;
/// The storage failed or refused.
pub const RANGEIO_IO: Status = -3;
/// A file is not the one that the source matched, or a topic not the one that was read before.
pub const RANGEIO_CHANGED: Status = -4;
/// A file is not an Avro container file.
pub const RANGEIO_NOT_AVRO: Status = -5;
/// A file is truncated or corrupt.
pub const RANGEIO_DAMAGED: Status = -6;
/// Schema text is not a valid schema.
pub const RANGEIO_INVALID_SCHEMA: Status = -7;
/// The data does not fit the reader schema or the columns asked for.
pub const RANGEIO_SCHEMA_MISMATCH: Status = -8;
/// The output's type cannot hold a value.
pub const RANGEIO_UNREPRESENTABLE: Status = -9;
/// Input passes a limit. The message names the option that raises it.
pub const RANGEIO_LIMIT: Status = -10;
/// A codec or kind of address that this build does not have.
pub const RANGEIO_UNSUPPORTED: Status = -11;
/// The call was cancelled.
pub const RANGEIO_CANCELLED: Status = -12;
/// A fault in rangeio itself.
pub const RANGEIO_INTERNAL: Status = -13;
/// A cursor is outside the messages that its partition holds.
pub const RANGEIO_OUT_OF_RANGE: Status = -14;
/// Another reader or export has what was asked for.
pub const RANGEIO_BUSY: Status = -15;

// The kinds are open to other crates, so only this lint notices a new one.
#[deny(clippy::wildcard_enum_match_arm)]
pub(super) fn status_of(kind: ErrorKind) -> Status {
    match kind {
        ErrorKind::InvalidArgument => RANGEIO_INVALID_ARGUMENT,
        ErrorKind::NotFound => RANGEIO_NOT_FOUND,
        ErrorKind::Io => RANGEIO_IO,
        ErrorKind::Changed => RANGEIO_CHANGED,
        ErrorKind::NotAvro => RANGEIO_NOT_AVRO,
        ErrorKind::Damaged => RANGEIO_DAMAGED,
        ErrorKind::InvalidSchema => RANGEIO_INVALID_SCHEMA,
        ErrorKind::SchemaMismatch => RANGEIO_SCHEMA_MISMATCH,
        ErrorKind::Unrepresentable => RANGEIO_UNREPRESENTABLE,
        ErrorKind::Limit => RANGEIO_LIMIT,
        ErrorKind::Unsupported => RANGEIO_UNSUPPORTED,
        ErrorKind::Cancelled => RANGEIO_CANCELLED,
        ErrorKind::Internal => RANGEIO_INTERNAL,
        ErrorKind::OutOfRange => RANGEIO_OUT_OF_RANGE,
        ErrorKind::Busy => RANGEIO_BUSY,
        _ => RANGEIO_INTERNAL,
    }
}

/// The name of a kind of error, such as "not found", or of another status. The text is static, and never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_status_name(status: Status) -> *const c_char {
    let kind = ErrorKind::ALL.into_iter().find(|&kind| status_of(kind) == status);
    let name = match status {
        RANGEIO_OK => c"ok",
        RANGEIO_END => c"end",
        RANGEIO_TIMEOUT => c"timeout",
        _ => kind.map_or(c"unknown status", ErrorKind::c_name),
    };
    name.as_ptr()
}

/// What went wrong, and where. It never changes, so any threads may use it at once.
pub struct ErrorHandle {
    error: Error,
    message: CString,
    path: Option<CString>,
}

impl ErrorHandle {
    pub(super) fn new(error: Error) -> Self {
        Self { message: c_string(&error.to_string()), path: error.path().map(c_string), error }
    }
}

/// The status that the failed call returned.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_error_kind(error: Option<&ErrorHandle>) -> Status {
    error.map_or(RANGEIO_INVALID_ARGUMENT, |handle| status_of(handle.error.kind()))
}

/// The file, block, field and cause, in words. The text is never NULL, and lives as long as the error.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_error_message(error: Option<&ErrorHandle>) -> *const c_char {
    error.map_or(c"the error is a null pointer", |handle| &handle.message).as_ptr()
}

/// The file concerned, or NULL. The text lives as long as the error.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_error_path(error: Option<&ErrorHandle>) -> *const c_char {
    error.and_then(|handle| handle.path.as_ref()).map_or(std::ptr::null(), |path| path.as_ptr())
}

/// Whether the error concerns a block. If so, its offset is stored unless `offset` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_error_offset(error: Option<&ErrorHandle>, offset: Option<&mut MaybeUninit<u64>>) -> bool {
    let known = error.and_then(|handle| handle.error.offset());
    if let (Some(known), Some(offset)) = (known, offset) {
        offset.write(known);
    }
    known.is_some()
}

/// Whether reading again, from a checkpoint, may succeed.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_error_is_retryable(error: Option<&ErrorHandle>) -> bool {
    error.is_some_and(|handle| handle.error.is_retryable())
}

/// The value that a storage callback gave to rangeio_reply_cause, or NULL. It lives as long as the error.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_error_cause(error: Option<&ErrorHandle>) -> *mut c_void {
    error.and_then(|handle| handle.error.attachment::<Context>()).map_or(std::ptr::null_mut(), |cause| cause.pointer)
}

/// Frees an error.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_error_free(error: Option<Box<ErrorHandle>>) {
    drop(error);
}
