//! Python's file objects as the library's storage, input and output. `rangeio._files` adapts them.

use std::io::{self, Read, Write};
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rangeio::{Error, Storage, StorageFile};

use crate::errors::carry;

/// Each piece is copied, so a large buffer is filled in several.
const MOST_AT_ONCE: usize = 4 << 20;

/// A function that reads or writes, and the size of its file if that is known.
#[derive(Clone)]
pub(crate) struct File {
    function: Arc<Py<PyAny>>,
    size: u64,
}

impl File {
    pub(crate) fn new(function: Py<PyAny>, size: u64) -> Self {
        Self { function: Arc::new(function), size }
    }

    fn call<T>(&self, work: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> io::Result<T> {
        let outcome = Python::try_attach(|py| work(self.function.bind(py)).map_err(|raised| carry(py, raised)));
        outcome.unwrap_or_else(|| Err(Error::cancelled())).map_err(Error::into_io)
    }

    fn fill(&self, buffer: &mut [u8], offset: Option<u64>) -> io::Result<usize> {
        self.call(|read| {
            let given = read.call1((buffer.len().min(MOST_AT_ONCE), offset))?;
            let given = given.cast::<PyBytes>()?.as_bytes();
            let too_long = || pyo3::exceptions::PyOSError::new_err("the file object gave more than was asked for");
            buffer.get_mut(..given.len()).ok_or_else(too_long)?.copy_from_slice(given);
            Ok(given.len())
        })
    }
}

impl Storage for File {
    fn open(&self, _: &str) -> io::Result<Box<dyn StorageFile>> {
        Ok(Box::new(self.clone()))
    }
}

impl StorageFile for File {
    fn size(&mut self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.fill(buffer, Some(offset))
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill(buffer, None)
    }
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.call(|write| write.call1((PyBytes::new(write.py(), bytes),))?.extract::<usize>())
            .map(|n| n.min(bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
