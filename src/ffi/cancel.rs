//! The function with which a caller cancels the calls of a view or a decoder.

use std::ffi::c_void;

use crate::ffi::call::required;
use crate::ffi::context::Context;
use rangeio_avro::Result;

/// Says whether a call should give up. A view asks it when a call starts and while the call waits, always on the
/// thread that made the call. It must be quick, must not call rangeio, and once it has returned true it must keep doing
/// so until the call has returned.
///
/// A cancelled call returns RANGEIO_CANCELLED, usually within 50 ms, or half a second on Kafka. Only waits are cut
/// short: work on the disk that has begun, such as a sync or a file's migration, is finished first.
pub type CancelCheck = Option<unsafe extern "C" fn(context: *mut c_void) -> bool>;

/// # Safety
/// `is_cancelled` may be called with `context` for as long as the result lives.
pub(super) unsafe fn closure_of(
    is_cancelled: CancelCheck,
    context: *mut c_void,
) -> Result<impl Fn() -> bool + Send + Sync + 'static> {
    let (is_cancelled, context) =
        (required(is_cancelled, "the cancel check")?, Context { pointer: context, release: None });
    Ok(move || {
        // Naming only its field would capture the bare pointer.
        let context = &context;
        // SAFETY: passed on to the caller.
        unsafe { is_cancelled(context.pointer) }
    })
}
