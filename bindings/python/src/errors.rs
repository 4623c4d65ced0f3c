//! Our errors as the exceptions of `rangeio._errors`, and Python's as ours on their way through the library.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::prelude::*;
use rangeio::{Damage, Error, ErrorKind, Result};

/// For a Python call that failed inside one of ours. [`exception`] gives it back as it was.
pub(crate) fn carry(py: Python<'_>, raised: PyErr) -> Error {
    let is_failure = raised.is_instance_of::<pyo3::exceptions::PyException>(py);
    Error::new(if is_failure { ErrorKind::Io } else { ErrorKind::Cancelled }, raised.to_string())
        .with_attachment(raised)
}

pub(crate) fn exception(py: Python<'_>, error: &Error) -> PyErr {
    if let Some(raised) = error.attachment::<PyErr>() {
        return raised.clone_ref(py);
    }
    let kind = if error.is_denied() { "AccessDenied".to_owned() } else { format!("{:?}", error.kind()) };
    let place = (error.path(), error.offset(), error.field());
    let arguments = (kind, error.to_string(), place, error.os_error(), error.is_retryable());
    let made = py.import("rangeio._errors").and_then(|errors| errors.call_method1("from_native", arguments));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

pub(crate) trait OrRaise<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T> {
    #[inline]
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| exception(py, &error))
    }
}

/// PyO3's own exception for a panic would pass by `except Exception`.
pub(crate) fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Error::panicked(&*payload)))
}

/// Passes skipped damage to a `rangeio._errors.DamageLog`, which warns.
pub(crate) fn report(log: &Bound<'_, PyAny>, damage: &[Damage]) -> PyResult<()> {
    if damage.is_empty() {
        return Ok(());
    }
    let py = log.py();
    let parts = |lost: &Damage| {
        let cause = exception(py, &lost.cause).into_value(py);
        (lost.path.clone(), lost.range.start, lost.range.end, cause, lost.to_string())
    };
    log.call_method1("add", (Vec::from_iter(damage.iter().map(parts)),)).map(drop)
}
