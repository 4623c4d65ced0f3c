//! A publisher.

use pyo3::prelude::*;
use rangeio::Result;
use rangeio::log::{self, Options};

use super::message::{Contents, message_of};
use crate::errors::{OrRaise, report};
use crate::options::{Pairs, options_of};
use crate::owned::Owned;
use crate::source::Source;
use crate::waiting::{detached, is_interrupted};

#[pyclass(frozen, module = "rangeio._native")]
pub(crate) struct Publisher(Owned<log::Publisher>);

impl Publisher {
    pub(super) fn new(publisher: log::Publisher) -> Self {
        Self(Owned::new("publisher", publisher.with_cancel(is_interrupted)))
    }

    fn call<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&log::Publisher) -> Result<T> + Send) -> PyResult<T> {
        detached(py, || work(&*self.0.get()?)).or_raise(py)
    }
}

#[pymethods]
impl Publisher {
    fn publish(&self, py: Python<'_>, contents: Contents) -> PyResult<()> {
        let message = message_of(contents).or_raise(py)?;
        self.call(py, |publisher| publisher.publish(&message))
    }

    fn import_records(&self, source: &Source, pairs: Pairs, damage_log: &Bound<'_, PyAny>) -> PyResult<u64> {
        let py = damage_log.py();
        let (options, source) = (options_of(py, &pairs, Options::set)?, source.pinned(py)?);
        let mut damage = Vec::new();
        let count = self.call(py, |publisher| {
            let mut reader = source.reader()?;
            let count = publisher.import(&mut reader, &options);
            damage = reader.control().damage();
            count
        });
        let reported = report(damage_log, &damage);
        count.and_then(|count| reported.map(|()| count))
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.call(py, log::Publisher::flush)
    }

    /// Waits for nothing that is still on its way.
    fn abandon(&self) {
        self.0.get().iter().for_each(|publisher| publisher.cancel());
        self.0.close();
    }
}
