//! The hooks that Python runs around a fork.

use pyo3::prelude::*;
use rangeio_avro::internal;

/// Without the GIL, which a thread that reads a file object needs before it can rest.
#[pyfunction]
pub(crate) fn before_fork(py: Python<'_>) {
    py.detach(internal::before_fork);
}

#[pyfunction]
pub(crate) fn after_fork_in_parent() {
    internal::after_fork_in_parent();
}

#[pyfunction]
pub(crate) fn after_fork_in_child() {
    internal::after_fork_in_child();
}
