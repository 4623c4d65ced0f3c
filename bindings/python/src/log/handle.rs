//! An open log.

use pyo3::prelude::*;
use rangeio::Result;
use rangeio::log::{self, Options};

use super::publisher::Publisher;
use super::subscriber::Subscriber;
use crate::errors::OrRaise;
use crate::options::{Pairs, options_of};
use crate::owned::Owned;
use crate::waiting::{detached, is_interrupted, on_another_thread};

#[pyclass(frozen, module = "rangeio._native")]
pub(crate) struct Log(Owned<log::Log>);

impl Log {
    fn call<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&log::Log) -> Result<T> + Send) -> PyResult<T> {
        detached(py, || work(&self.0.get()?.with_cancel(is_interrupted))).or_raise(py)
    }
}

#[pymethods]
impl Log {
    #[new]
    fn new(py: Python<'_>, address: String, pairs: Pairs) -> PyResult<Self> {
        let options = options_of(py, &pairs, Options::set)?;
        let log = on_another_thread(py, move || log::Log::open(&address, &options)).or_raise(py)?;
        Ok(Self(Owned::new("log", log)))
    }

    fn create_topic(&self, py: Python<'_>, topic: &str, partitions: u32) -> PyResult<()> {
        self.call(py, |log| log.create_topic(topic, partitions))
    }

    fn create_subscription(&self, py: Python<'_>, subscription: &str, topic: &str) -> PyResult<()> {
        self.call(py, |log| log.create_subscription(subscription, topic))
    }

    /// Each partition's number, start, cursor, head and backlog.
    fn status(&self, py: Python<'_>, subscription: &str, topic: Option<&str>) -> PyResult<Vec<[u64; 5]>> {
        let all = self.call(py, |log| log.status(subscription, topic))?;
        Ok(all.iter().map(|one| [one.partition.into(), one.start, one.cursor, one.head, one.backlog]).collect())
    }

    fn publisher(&self, py: Python<'_>, topic: &str, pairs: Pairs) -> PyResult<Publisher> {
        let options = options_of(py, &pairs, Options::set)?;
        self.call(py, |log| log.publisher(topic, &options)).map(Publisher::new)
    }

    fn subscriber(&self, py: Python<'_>, name: &str, pairs: Pairs, damage_log: Py<PyAny>) -> PyResult<Subscriber> {
        let options = options_of(py, &pairs, Options::set)?;
        self.call(py, |log| log.subscriber(name, &options)).map(|opened| Subscriber::new(opened, damage_log))
    }

    fn close(&self) {
        self.0.close();
    }
}
