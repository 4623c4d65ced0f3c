//! A storage callback's answer, and the error that it becomes.

use std::ffi::c_void;
use std::io;

use super::context::Context;
use super::error::{RANGEIO_CHANGED, RANGEIO_NOT_FOUND, RANGEIO_OK, Status};
use super::text::Text;
use rangeio_avro::{Error, ErrorKind};

/// Takes what a storage callback has to say beyond its status. It lives until that callback returns.
#[derive(Default)]
pub struct Reply {
    failure: Option<(String, bool)>,
    cause: Option<Context>,
    pub(super) version: Option<String>,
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

/// Attaches a value of the caller's, such as an exception, to the callback's failure. rangeio_error_cause gives it
/// back. Unless `release` is NULL, it is called exactly once, on any thread, when nothing holds the error any more:
/// a reader or scan that has failed holds its error until it is freed. A value is released at once if `reply` is
/// NULL, if a second one replaces it, or if the callback succeeds.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reply_cause(
    reply: Option<&mut Reply>,
    cause: *mut c_void,
    release: Option<unsafe extern "C" fn(cause: *mut c_void)>,
) {
    let cause = Context { pointer: cause, release };
    if let Some(reply) = reply {
        reply.cause = Some(cause);
    }
}

/// From the `size` callback, gives text that changes when the contents do, such as an ETag. It is copied.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reply_version(reply: Option<&mut Reply>, version: Text<'_>) {
    if let Some(reply) = reply {
        reply.version = lossy(version);
    }
}

/// Makes the call of the storage's member that is named `callback`.
pub(super) fn ask(callback: &str, call: impl FnOnce(&mut Reply) -> Option<Status>) -> io::Result<Reply> {
    let mut reply = Reply::default();
    let status = call(&mut reply);
    // A callback that explains a failure has failed, whatever it returns.
    if status == Some(RANGEIO_OK) && reply.failure.is_none() {
        return Ok(reply);
    }
    let (message, is_retryable) = reply.failure.unwrap_or_else(|| (format!("the storage's {callback} failed"), false));
    let error = match status {
        Some(RANGEIO_NOT_FOUND) => Error::new(ErrorKind::NotFound, message),
        Some(RANGEIO_CHANGED) => Error::new(ErrorKind::Changed, message).retryable_if(is_retryable),
        _ => Error::new(ErrorKind::Io, message).retryable_if(is_retryable),
    };
    Err(reply.cause.into_iter().fold(error, Error::with_attachment).into_io())
}
