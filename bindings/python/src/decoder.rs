//! Decodes payloads from a list or from an Arrow array.

use std::sync::Mutex;

use arrow_array::RecordBatch;
use pyo3::prelude::*;
use pyo3::types::PyList;
use rangeio::{DecoderOptions, Result};
use rangeio_avro::internal::lock;

use crate::arrow::{Batch, Schema, import_array};
use crate::errors::{OrRaise, report};
use crate::options::{Pairs, options_of};
use crate::payloads::HeldPayloads;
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
        let held = HeldPayloads::of(payloads)?;
        let (payloads, arena) = held.parts();
        self.decode(damage_log, |decoder| decoder.to_batch(payloads, arena))
    }

    fn decode_array(&self, payloads: &Bound<'_, PyAny>, damage_log: &Bound<'_, PyAny>) -> PyResult<Batch> {
        let payloads = import_array(payloads)?;
        self.decode(damage_log, |decoder| decoder.decode_array(&payloads))
    }
}
