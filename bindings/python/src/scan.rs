//! One pass over a source's batches, as an iterator or as an Arrow stream.

use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use pyo3::prelude::*;
use rangeio::arrow_c::Batches;
use rangeio::{Error, ErrorKind, Result, ScanControl};
use rangeio_avro::internal::lock;

use crate::arrow::{Batch, Capsule, export_stream};
use crate::errors::{OrRaise, exception};
use crate::outside::{called_from_outside, raise_later};
use crate::owned::Owned;
use crate::progress::Progress;

#[pyclass(frozen, module = "rangeio._native")]
pub(crate) struct Scan(Arc<Shared>);

struct Shared {
    schema: SchemaRef,
    control: ScanControl,
    scan: Owned<Mutex<rangeio::Scan<RecordBatch>>>,
    progress: Progress,
}

impl Scan {
    pub(crate) fn new(
        schema: SchemaRef,
        scan: rangeio::Scan<RecordBatch>,
        may_wait: bool,
        damage_log: Py<PyAny>,
    ) -> Self {
        let (control, scan) = (scan.control().clone(), Owned::new("scan", Mutex::new(scan)));
        Self(Arc::new(Shared { schema, control, scan, progress: Progress::new(may_wait, damage_log) }))
    }
}

#[pymethods]
impl Scan {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Batch>> {
        Ok(self.0.advance(py).or_raise(py)?.map(Batch))
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(&self, py: Python<'py>, requested_schema: Option<Py<PyAny>>) -> PyResult<Capsule<'py>> {
        // The interface lets a producer keep its own types.
        drop(requested_schema);
        export_stream(py, Arc::new(Exported(ManuallyDrop::new(self.0.clone()))))
    }

    /// What a stream could pass on only as text.
    fn failure(&self, py: Python<'_>) -> Option<PyErr> {
        self.0.progress.failure.get().map(|error| exception(py, error))
    }
}

impl Shared {
    fn advance(&self, py: Python<'_>) -> Result<Option<RecordBatch>> {
        self.progress.require_sound()?;
        let scan = self.scan.get()?;
        let damage_from = |first| self.control.damage_from(first, usize::MAX);
        self.progress.read(py, move || lock(&scan).next().transpose(), damage_from).inspect_err(|error| {
            self.control.cancel();
            self.progress.fail(error);
        })
    }
}

/// What another library calls and releases, on any thread and with or without the GIL.
struct Exported(ManuallyDrop<Arc<Shared>>);

impl Batches for Exported {
    fn schema(&self) -> Result<SchemaRef> {
        Ok(self.0.schema.clone())
    }

    fn next(&self) -> Result<Option<RecordBatch>> {
        let next = called_from_outside(|py| {
            let was_sound = self.0.progress.failure.get().is_none();
            self.0.advance(py).map_err(|error| {
                // An interrupt or an exit must not end in the consumer's `except Exception`.
                let is_interruption = was_sound && error.kind() == ErrorKind::Cancelled;
                if let Some(raised) = error.attachment::<PyErr>().filter(|_| is_interruption) {
                    raise_later(raised.clone_ref(py));
                }
                // No Python object may leave with it.
                Error::new(error.kind(), error.to_string())
            })
        });
        next.unwrap_or_else(|| Err(Error::cancelled()))
    }
}

impl Drop for Exported {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        called_from_outside(|_| unsafe { ManuallyDrop::drop(&mut self.0) });
    }
}
