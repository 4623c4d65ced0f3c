//! Holds a value that has threads, which a forked child does not inherit and which may be waiting for the GIL.

use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use rangeio::{Error, Result};
use rangeio_avro::internal::lock;

pub(crate) struct Owned<T: Send + Sync> {
    value: Mutex<Option<Arc<T>>>,
    process: u32,
    /// What it is, for errors.
    name: &'static str,
}

impl<T: Send + Sync> Owned<T> {
    pub(crate) fn new(name: &'static str, value: T) -> Self {
        Self { value: Mutex::new(Some(Arc::new(value))), process: std::process::id(), name }
    }

    /// Drop the result without the GIL: it may be the last after a close.
    pub(crate) fn get(&self) -> Result<Arc<T>> {
        let name = self.name;
        if self.process != std::process::id() {
            return Err(Error::argument(format!("the {name} was opened before a fork: open one in this process")));
        }
        lock(&self.value).clone().ok_or_else(|| Error::argument(format!("the {name} is closed")))
    }

    pub(crate) fn close(&self) {
        let mut value = self.value.try_lock().ok().and_then(|mut value| value.take());
        if self.process != std::process::id() {
            // Its drop would wait for the parent's threads, and flush the parent's messages.
            return std::mem::forget(value);
        }
        value = value.or_else(|| lock(&self.value).take());
        if value.is_some() {
            Python::try_attach(|py| py.detach(|| drop(value.take())));
        }
    }
}

impl<T: Send + Sync> Drop for Owned<T> {
    fn drop(&mut self) {
        self.close();
    }
}
