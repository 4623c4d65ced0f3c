//! A message that has been read. Its parts become Python values when they are asked for.

use std::collections::BTreeMap;
use std::time::SystemTime;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyTuple};
use rangeio::log::{self, Received, time};
use rangeio::{Error, Result};

use crate::errors::OrRaise;

/// Seconds and nanoseconds since 1970.
type Time = (i64, u32);
type Attributes = BTreeMap<String, Vec<PyBackedBytes>>;
/// The data, key, attributes and event time.
pub(super) type Contents = (Option<PyBackedBytes>, PyBackedBytes, Option<Attributes>, Option<Time>);

pub(super) fn message_of((data, key, attributes, event_time): Contents) -> Result<log::Message> {
    let mut message = log::Message::new([]).with_key(&*key);
    message.data = data.as_deref().map(Vec::from);
    for (name, values) in attributes.into_iter().flatten() {
        message.attributes.insert(name, values.iter().map(|value| value.to_vec()).collect());
    }
    message.event_time = event_time.map(time_of).transpose()?;
    Ok(message)
}

fn time_of((seconds, nanos): Time) -> Result<SystemTime> {
    time::from_parts(seconds, nanos).ok_or_else(|| Error::argument("the event time is out of range"))
}

/// A message that a subscriber has read, with its place in the topic.
#[pyclass(frozen, module = "rangeio.log")]
pub(crate) struct Message {
    message: log::Message,
    partition: u32,
    offset: u64,
    publish_time: SystemTime,
}

impl From<Received> for Message {
    fn from(Received { message, partition, offset, publish_time, .. }: Received) -> Self {
        Self { message, partition, offset, publish_time }
    }
}

#[pymethods]
impl Message {
    /// The payload, or None for a tombstone.
    #[getter]
    fn data(&self) -> Option<&[u8]> {
        self.message.data.as_deref()
    }

    /// The bytes that chose its partition. They are empty if it has no key.
    #[getter]
    fn key(&self) -> &[u8] {
        &self.message.key
    }

    /// Each name with its values, in order.
    #[getter]
    fn attributes(&self) -> &BTreeMap<String, Vec<Vec<u8>>> {
        &self.message.attributes
    }

    /// The time that its publisher gave it, if any, in UTC and to the microsecond.
    #[getter]
    fn event_time<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.message.event_time.map(|at| datetime(py, at)).transpose()
    }

    /// When the log stored it, in UTC.
    #[getter]
    fn publish_time<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        datetime(py, self.publish_time)
    }

    /// The number of its partition.
    #[getter]
    fn partition(&self) -> u32 {
        self.partition
    }

    /// Its place in that partition.
    #[getter]
    fn offset(&self) -> u64 {
        self.offset
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyTuple>)> {
        let contents = (self.data(), self.key(), self.attributes(), self.message.event_time.map(time::to_parts));
        let parts = (contents, self.partition, self.offset, time::to_parts(self.publish_time));
        Ok((py.get_type::<Self>().getattr("_restore")?, parts.into_pyobject(py)?))
    }

    #[staticmethod]
    fn _restore(py: Python<'_>, contents: Contents, partition: u32, offset: u64, publish_time: Time) -> PyResult<Self> {
        let (message, publish_time) = (message_of(contents).or_raise(py)?, time_of(publish_time).or_raise(py)?);
        Ok(Self { message, partition, offset, publish_time })
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        const SHOWN: usize = 60;
        let shown = |bytes: &[u8]| {
            let start = PyBytes::new(py, &bytes[..bytes.len().min(SHOWN)]).repr()?;
            PyResult::Ok(format!("{start}{}", if bytes.len() > SHOWN { "..." } else { "" }))
        };
        let (key, data) = (shown(self.key())?, self.data().map_or(Ok("None".to_owned()), shown)?);
        Ok(format!("Message(partition={}, offset={}, key={key}, data={data})", self.partition, self.offset))
    }
}

/// PyO3's own conversion refuses times before 1970.
fn datetime(py: Python<'_>, at: SystemTime) -> PyResult<Bound<'_, PyAny>> {
    let (seconds, nanos) = time::to_parts(at);
    py.import("rangeio._times")?.call_method1("from_parts", (seconds, nanos))
}
