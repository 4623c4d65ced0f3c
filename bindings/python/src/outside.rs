//! Calls that other libraries make, on any thread, with or without the GIL, and even while the interpreter exits.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::ffi;
use pyo3::prelude::*;

/// A forked child counts its parent's calls too, and those never end.
const LONGEST_EXIT_WAIT: Duration = Duration::from_secs(5);

static RUNNING: AtomicUsize = AtomicUsize::new(0);
static EXITING_THREAD: OnceLock<ThreadId> = OnceLock::new();

struct Counted;

impl Drop for Counted {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, SeqCst);
    }
}

struct Held(ffi::PyGILState_STATE);

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: this thread's latest `PyGILState_Ensure` gave the state.
        unsafe { ffi::PyGILState_Release(self.0) };
    }
}

pub(crate) fn is_shut_out() -> bool {
    EXITING_THREAD.get().is_some_and(|exiting| *exiting != thread::current().id())
}

/// Runs `work` with the GIL. `None` if the interpreter is exiting.
///
/// `Python::attach` alone would not do: it trusts that a thread inside one of our calls has the GIL, though the Python
/// code that we called may have let it go.
pub(crate) fn called_from_outside<T>(work: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    RUNNING.fetch_add(1, SeqCst);
    let _counted = Counted;
    // SAFETY: any thread may ask the first at any time, and call the second while the interpreter runs.
    let _held = unsafe { (!is_shut_out() && ffi::Py_IsInitialized() != 0).then(|| Held(ffi::PyGILState_Ensure())) }?;
    Python::try_attach(work)
}

/// For `atexit`. Later, a thread that asked for the GIL would wait for ever, and so would its library's own exit.
#[pyfunction]
pub(crate) fn shut_out_other_threads(py: Python<'_>) {
    _ = EXITING_THREAD.set(thread::current().id());
    std::sync::atomic::fence(SeqCst);
    let began = Instant::now();
    while RUNNING.load(SeqCst) > 0 && began.elapsed() < LONGEST_EXIT_WAIT {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
    }
}

/// Has the main thread raise `raised` at its next step, since another library can pass on only its text.
pub(crate) fn raise_later(raised: PyErr) {
    extern "C" fn raise(boxed: *mut c_void) -> c_int {
        // SAFETY: Python calls this once, with the GIL, and with the box from below.
        unsafe { Box::from_raw(boxed.cast::<PyErr>()).restore(Python::assume_attached()) };
        -1
    }
    // SAFETY: any thread may call it. If its queue is full, the box is leaked.
    unsafe { ffi::Py_AddPendingCall(Some(raise), Box::into_raw(Box::new(raised)).cast()) };
}
