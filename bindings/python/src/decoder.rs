//! Decodes payloads from a list or from an Arrow array.

use std::sync::Mutex;

use arrow_array::RecordBatch;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyMemoryView};
use rangeio::{DecoderOptions, Result};
use rangeio_avro::internal::lock;

use crate::arrow::{Batch, Schema, import_array};
use crate::errors::{OrRaise, report};
use crate::options::{Pairs, options_of};
use crate::waiting::{detached, is_interrupted, on_another_thread};

#[pyclass(frozen, module = "rangeio._native")]
pub(crate) struct Decoder(Mutex<rangeio::Decoder>);

impl Decoder {
    fn decode(
        &self,
        damage_log: &Bound<'_, PyAny>,
        work: impl FnOnce(&mut rangeio::Decoder) -> Result<RecordBatch> + Send,
    ) -> PyResult<Batch> {
        let py = damage_log.py();
        let outcome = detached(py, || {
            let mut decoder = lock(&self.0);
            Ok((work(&mut decoder)?, decoder.damage().to_vec()))
        });
        let (batch, damage) = outcome.or_raise(py)?;
        report(damage_log, &damage).map(|()| Batch(batch))
    }
}

#[pymethods]
impl Decoder {
    #[new]
    fn new(py: Python<'_>, pairs: Pairs) -> PyResult<Self> {
        let options = options_of(py, &pairs, DecoderOptions::set)?;
        let mut decoder = on_another_thread(py, move || rangeio::Decoder::new(&options)).or_raise(py)?;
        decoder.set_cancel(is_interrupted);
        Ok(Self(Mutex::new(decoder)))
    }

    fn schema(&self, py: Python<'_>) -> PyResult<Schema> {
        detached(py, || lock(&self.0).arrow_schema()).map(Schema).or_raise(py)
    }

    fn decode_list(&self, payloads: &Bound<'_, PyList>, damage_log: &Bound<'_, PyAny>) -> PyResult<Batch> {
        // Another thread may change the list, but not the bytes that are held here.
        let mut held = Vec::with_capacity(payloads.len());
        for (index, payload) in payloads.iter().enumerate() {
            held.push(match payload.cast_into::<PyBytes>() {
                Ok(bytes) => Some(bytes),
                Err(other) => copy_of(index, &other.into_inner())?,
            });
        }
        let held = held.iter().map(|payload| payload.as_ref().map(|bytes| bytes.as_bytes()));
        let payloads = Vec::from_iter(held.map(|data| rangeio_avro::internal::Payload { data, header: None }));
        self.decode(damage_log, |decoder| decoder.to_batch(&payloads, &[]))
    }

    fn decode_array(&self, payloads: &Bound<'_, PyAny>, damage_log: &Bound<'_, PyAny>) -> PyResult<Batch> {
        let payloads = import_array(payloads)?;
        self.decode(damage_log, |decoder| decoder.decode_array(&payloads))
    }
}

#[cold]
fn copy_of<'py>(index: usize, payload: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyBytes>>> {
    if payload.is_none() {
        return Ok(None);
    }
    let Ok(view) = PyMemoryView::from(payload) else {
        let given = payload.get_type().name()?;
        return Err(PyTypeError::new_err(format!("payload {index} must be bytes or None, and not {given}")));
    };
    Ok(Some(view.call_method0("tobytes")?.cast_into()?))
}
