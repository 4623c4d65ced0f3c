//! Removes the output's draft if the command is stopped by a signal.

use std::ffi::{CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

static DRAFT: OnceLock<CString> = OnceLock::new();

extern "C" fn remove_and_stop(signal: c_int) {
    // SAFETY: these calls are allowed in a handler, and the path was stored before it was installed.
    unsafe {
        DRAFT.get().map(|draft| libc::unlink(draft.as_ptr()));
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

pub(crate) fn remove_when_stopped(draft: &Path) -> std::io::Result<()> {
    _ = DRAFT.set(CString::new(draft.as_os_str().as_bytes())?);
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler is safe at any moment. A signal that was ignored, as under nohup, stays so.
        unsafe {
            if libc::signal(signal, remove_and_stop as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
    Ok(())
}
