//! Runs the library's calls without the GIL, so that Ctrl-C still ends them.
//!
//! Python runs a signal's handler only on the main thread, and only when that thread asks for it.

use std::cell::{Cell, RefCell};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use rangeio::{Error, Result};

use crate::errors::{carry, catching};
use crate::outside::is_shut_out;

/// How often a waiting call asks for signals. Each time costs a turn at the GIL.
pub(crate) const SIGNAL_PERIOD: Duration = Duration::from_millis(50);

thread_local! {
    static LAST_ASKED: Cell<Option<Instant>> = const { Cell::new(None) };
    static INTERRUPTION: RefCell<Option<Error>> = const { RefCell::new(None) };
}

pub(crate) fn check_signals(py: Python<'_>) -> Result<()> {
    py.check_signals().map_err(|raised| carry(py, raised))
}

/// For work that is short, or that asks [`is_interrupted`] while it waits.
pub(crate) fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let outer = LAST_ASKED.replace(Some(Instant::now()));
    let outcome = py.detach(|| catching(work));
    LAST_ASKED.set(outer);
    INTERRUPTION.take().map_or(outcome, Err)
}

/// Whether a signal's handler has raised since [`detached`] began on this thread.
pub(crate) fn is_interrupted() -> bool {
    let has_raised = || INTERRUPTION.with_borrow(Option::is_some);
    if !has_raised() && LAST_ASKED.get().is_some_and(|asked| asked.elapsed() >= SIGNAL_PERIOD) {
        let raised = Python::try_attach(check_signals).and_then(Result::err);
        INTERRUPTION.set(raised);
        LAST_ASKED.set(Some(Instant::now()));
    }
    has_raised()
}

/// For work that may wait long and cannot ask. An interruption leaves it to end alone.
pub(crate) fn on_another_thread<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    detached(py, || {
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().name("rangeio-call".to_owned());
        let thread = thread.spawn(move || drop(sender.send(catching(work)))).map_err(|error| Error::io(&error))?;
        while !is_shut_out() && !is_interrupted() {
            match receiver.recv_timeout(SIGNAL_PERIOD) {
                Err(RecvTimeoutError::Timeout) => {}
                outcome => {
                    // A thread that is ending holds a lock of Rust's own, and the caller may fork next.
                    drop(thread.join());
                    return outcome.map_err(Error::internal)?;
                }
            }
        }
        Err(Error::cancelled())
    })
}

/// Chooses between the two, since a thread for each batch would slow a local read.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    may_wait: bool,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    check_signals(py)?;
    if may_wait { on_another_thread(py, work) } else { detached(py, work) }
}
