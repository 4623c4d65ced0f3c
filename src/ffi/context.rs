//! Pointers of the caller's that the library keeps for a while.

use std::ffi::c_void;

/// A pointer of the caller's, released on drop.
pub(super) struct Context {
    pub(super) pointer: *mut c_void,
    pub(super) release: Option<unsafe extern "C" fn(*mut c_void)>,
}

// SAFETY: the header says that such a pointer is used and released from any thread.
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
