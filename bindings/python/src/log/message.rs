//! A message that has been read. Its parts become Python values when they are asked for.

use std::collections::BTreeMap;
use std::time::SystemTime;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rangeio::log::{Received, time};

/// A message that a subscriber has read, with its place in the topic.
#[pyclass(frozen, module = "rangeio.log")]
pub(crate) struct Message(pub(super) Received);

#[pymethods]
impl Message {
    /// The payload, or None for a tombstone.
    #[getter]
    fn data(&self) -> Option<&[u8]> {
        self.0.message.data.as_deref()
    }

    /// The bytes that chose its partition. They are empty if it has no key.
    #[getter]
    fn key(&self) -> &[u8] {
        &self.0.message.key
    }

    /// Each name with its values, in order.
    #[getter]
    fn attributes(&self) -> &BTreeMap<String, Vec<Vec<u8>>> {
        &self.0.message.attributes
    }

    /// The time that its publisher gave it, if any, in UTC and to the microsecond.
    #[getter]
    fn event_time<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.0.message.event_time.map(|at| datetime(py, at)).transpose()
    }

    /// When the log stored it, in UTC.
    #[getter]
    fn publish_time<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        datetime(py, self.0.publish_time)
    }

    /// The number of its partition.
    #[getter]
    fn partition(&self) -> u32 {
        self.0.partition
    }

    /// Its place in that partition.
    #[getter]
    fn offset(&self) -> u64 {
        self.0.offset
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        const SHOWN: usize = 60;
        let shown = |bytes: &[u8]| {
            let start = PyBytes::new(py, &bytes[..bytes.len().min(SHOWN)]).repr()?;
            PyResult::Ok(format!("{start}{}", if bytes.len() > SHOWN { "..." } else { "" }))
        };
        let (key, data) = (shown(self.key())?, self.data().map_or(Ok("None".to_owned()), shown)?);
        Ok(format!("Message(partition={}, offset={}, key={key}, data={data})", self.0.partition, self.0.offset))
    }
}

/// PyO3's own conversion refuses times before 1970.
fn datetime(py: Python<'_>, at: SystemTime) -> PyResult<Bound<'_, PyAny>> {
    let (seconds, nanos) = time::to_parts(at);
    py.import("rangeio._times")?.call_method1("from_parts", (seconds, nanos))
}
