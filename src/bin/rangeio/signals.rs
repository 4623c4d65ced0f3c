//! Keeps a signal from leaving the output's draft behind.

use std::ffi::{CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

/// Those that end a process on someone's request or at a limit. SIGABRT is how it ends when memory runs out.
const STOPPING: [c_int; 9] = [
    libc::SIGINT,
    libc::SIGTERM,
    libc::SIGHUP,
    libc::SIGQUIT,
    libc::SIGABRT,
    libc::SIGALRM,
    libc::SIGXCPU,
    libc::SIGUSR1,
    libc::SIGUSR2,
];

static DRAFT: OnceLock<CString> = OnceLock::new();

extern "C" fn remove_and_stop(signal: c_int) {
    // SAFETY: these calls are allowed in a handler, and the path was stored before it was installed.
    unsafe {
        DRAFT.get().map(|draft| libc::unlink(draft.as_ptr()));
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Under `ulimit -f`, a write then fails as on a full disk.
pub(crate) fn fail_writes_past_the_size_limit() {
    // SAFETY: ignoring a signal has no preconditions.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

pub(crate) fn remove_when_stopped(draft: &Path) -> std::io::Result<()> {
    _ = DRAFT.set(CString::new(draft.as_os_str().as_bytes())?);
    for signal in STOPPING {
        // SAFETY: the handler is safe at any moment. A signal that was ignored, as under nohup, stays so.
        unsafe {
            if libc::signal(signal, remove_and_stop as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
    Ok(())
}
