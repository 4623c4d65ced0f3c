//! Writes an Arrow stream as one file.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rangeio::arrow_c::each_batch;
use rangeio::{Error, Writer, WriterOptions};
use rangeio_avro::internal::stack;

use crate::arrow::import_stream;
use crate::errors::OrRaise;
use crate::files::File;
use crate::options::{Pairs, options_of};
use crate::waiting::{detached, is_interrupted};

/// A table may be one batch of any size, and Ctrl-C is heard only between two.
const ROWS_AT_ONCE: usize = 1 << 16;

#[derive(FromPyObject)]
pub(crate) enum Destination {
    Location(String),
    Function(Py<PyAny>),
}

/// Gives the numbers of records and bytes.
#[pyfunction]
pub(crate) fn write(
    py: Python<'_>,
    data: &Bound<'_, PyAny>,
    destination: Destination,
    pairs: Pairs,
    metadata: BTreeMap<String, PyBackedBytes>,
) -> PyResult<(u64, u64)> {
    let options = options_of(py, &pairs, WriterOptions::set)?;
    let options = metadata.iter().fold(options, |options, (key, value)| options.metadata(key, &**value));
    let stream = import_stream(data)?;
    let write_all = || {
        let mut writer = match destination {
            Destination::Location(location) => Writer::create(location, &options)?,
            Destination::Function(write) => Writer::new(File::new(write, 0), &options)?,
        };
        let take = |batch: arrow_array::RecordBatch| {
            let rows = batch.num_rows();
            (0..rows.max(1)).step_by(ROWS_AT_ONCE).try_for_each(|first| match is_interrupted() {
                true => Err(Error::cancelled()),
                false => writer.write_batch(&batch.slice(first, ROWS_AT_ONCE.min(rows - first))),
            })
        };
        // SAFETY: the PyCapsule interface promises valid Arrow.
        stack::or_error(|| unsafe { each_batch(stream, take) })?;
        writer.finish()
    };
    detached(py, write_all).map(|written| (written.records, written.bytes)).or_raise(py)
}
