//! A source's records as Python values, one at a time.

use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rangeio::{Control, Reader, Result};
use rangeio_avro::internal::{HeldBlock, lock};

use crate::errors::{OrRaise, carry};
use crate::owned::Owned;
use crate::progress::Progress;
use crate::values::Values;

#[pyclass(module = "rangeio._native")]
pub(crate) struct Records {
    reader: Owned<Mutex<Reader>>,
    control: Control,
    block: Option<HeldBlock>,
    values: Values,
    progress: Progress,
}

impl Records {
    pub(crate) fn new(py: Python<'_>, reader: Reader, may_wait: bool, damage_log: Py<PyAny>) -> PyResult<Self> {
        let (control, reader) = (reader.control().clone(), Owned::new("iterator", Mutex::new(reader)));
        let values = Values::new(py)?;
        Ok(Self { reader, control, block: None, values, progress: Progress::new(may_wait, damage_log) })
    }

    fn next_block(&mut self, py: Python<'_>) -> Result<Option<HeldBlock>> {
        let reader = self.reader.get()?;
        let next = move || lock(&reader).next_block()?.map(|block| block.held()).transpose();
        self.progress.read(py, next, |first| self.control.damage_from(first, usize::MAX))
    }

    fn advance<'py>(&mut self, py: Python<'py>) -> Result<Option<Bound<'py, PyAny>>> {
        if self.block.as_ref().is_none_or(HeldBlock::is_used_up) {
            let next = self.next_block(py)?;
            if next.as_ref().map(HeldBlock::schema_number) != self.block.as_ref().map(HeldBlock::schema_number) {
                self.values.forget_names();
            }
            self.block = next;
        }
        let Some(block) = &mut self.block else { return Ok(None) };
        let (record, place) = block.next(|datum| self.values.of(py, datum, 0))?;
        let Some((names, place)) = place else { return Ok(Some(record)) };
        let with_place = || {
            let [file, offset, index] = names;
            let fields = record.cast::<PyDict>()?;
            fields.set_item(file, place.0)?;
            fields.set_item(offset, place.1)?;
            fields.set_item(index, place.2)
        };
        with_place().map_err(|raised| carry(py, raised))?;
        Ok(Some(record))
    }
}

#[pymethods]
impl Records {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.progress.require_sound().or_raise(py)?;
        let next = self.advance(py).inspect_err(|error| {
            self.control.cancel();
            self.progress.fail(error);
        });
        next.or_raise(py)
    }
}
