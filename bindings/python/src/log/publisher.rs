//! A publisher.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rangeio::log::{self, Options, time};
use rangeio::{Error, Result};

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
    /// `event_time` is seconds and nanoseconds since 1970.
    fn publish(
        &self,
        py: Python<'_>,
        data: Option<&[u8]>,
        key: &[u8],
        attributes: Option<BTreeMap<String, Vec<PyBackedBytes>>>,
        event_time: Option<(i64, u32)>,
    ) -> PyResult<()> {
        let mut message = log::Message::new([]).with_key(key);
        message.data = data.map(Vec::from);
        for (name, values) in attributes.into_iter().flatten() {
            message.attributes.insert(name, values.iter().map(|value| value.to_vec()).collect());
        }
        let out_of_range = || Error::argument("the event time is out of range");
        let event_time = event_time.map(|(seconds, nanos)| time::from_parts(seconds, nanos).ok_or_else(out_of_range));
        message.event_time = event_time.transpose().or_raise(py)?;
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
