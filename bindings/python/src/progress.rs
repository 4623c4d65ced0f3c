//! What an iterator over a source keeps between its steps: the damage that it has reported, and its failure.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pyo3::prelude::*;
use rangeio::{Damage, Error, Result};

use crate::errors::{carry, report};
use crate::waiting::run;

pub(crate) struct Progress {
    may_wait: bool,
    damage_log: Py<PyAny>,
    reported: AtomicUsize,
    /// Every later step gives it, so that no consumer takes a failure for the end.
    pub(crate) failure: OnceLock<Error>,
}

impl Progress {
    pub(crate) fn new(may_wait: bool, damage_log: Py<PyAny>) -> Self {
        Self { may_wait, damage_log, reported: 0.into(), failure: OnceLock::new() }
    }

    /// Reads without the GIL, and then reports what `damage_from` lists past the reports so far.
    pub(crate) fn read<T: Send + 'static>(
        &self,
        py: Python<'_>,
        read: impl FnOnce() -> Result<T> + Send + 'static,
        damage_from: impl FnOnce(usize) -> Vec<Damage>,
    ) -> Result<T> {
        let outcome = run(py, self.may_wait, read);
        let damage = damage_from(self.reported.load(Relaxed));
        self.reported.fetch_add(damage.len(), Relaxed);
        let reported = report(self.damage_log.bind(py), &damage).map_err(|raised| carry(py, raised));
        outcome.and_then(|value| reported.map(|()| value))
    }

    #[inline]
    pub(crate) fn require_sound(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub(crate) fn fail(&self, error: &Error) {
        _ = self.failure.set(error.clone());
    }
}
