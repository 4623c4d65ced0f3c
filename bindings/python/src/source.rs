//! A source, with its files listed and its schema fixed at the first call that needs them.

use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rangeio::{FileInfo, Options, Result};
use rangeio_avro::internal::{PartitionType, UNKNOWN_SIZE};

use crate::arrow::Schema;
use crate::errors::OrRaise;
use crate::files::File;
use crate::options::{Pairs, options_of};
use crate::records::Records;
use crate::scan::Scan;
use crate::waiting::run;

#[pyclass(frozen, module = "rangeio._native")]
pub(crate) struct Source {
    given: rangeio::Source,
    pinned: OnceLock<rangeio::Source>,
    /// Its bytes are in memory, or come from Python code, which notices signals itself.
    is_in_python: bool,
}

/// A partition column's name and type, and its text for each file.
type PartitionColumn = (String, &'static str, Vec<Option<String>>);

impl Source {
    fn of(py: Python<'_>, given: Result<rangeio::Source>, is_in_python: bool) -> PyResult<Self> {
        Ok(Self { given: given.or_raise(py)?, pinned: OnceLock::new(), is_in_python })
    }

    fn part(&self, part: rangeio::Source) -> Self {
        Self { given: part.clone(), pinned: part.into(), is_in_python: self.is_in_python }
    }

    pub(crate) fn pinned(&self, py: Python<'_>) -> PyResult<&rangeio::Source> {
        if let Some(pinned) = self.pinned.get() {
            return Ok(pinned);
        }
        let given = self.given.clone();
        let pinned = run(py, !self.is_in_python, move || given.validate().and_then(|()| given.pin_schema()));
        pinned.map(|pinned| self.pinned.get_or_init(|| pinned)).or_raise(py)
    }

    /// Whether a read can wait for a server or a pipe.
    pub(crate) fn may_wait(&self, py: Python<'_>) -> PyResult<bool> {
        let waits = |file: &FileInfo| file.size == UNKNOWN_SIZE || file.path.contains("://");
        Ok(!self.is_in_python && self.pinned(py)?.files().or_raise(py)?.iter().any(waits))
    }

    fn ask<T: Send + 'static>(
        &self,
        py: Python<'_>,
        question: impl FnOnce(&rangeio::Source) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let pinned = self.pinned(py)?.clone();
        run(py, false, move || question(&pinned)).or_raise(py)
    }
}

#[pymethods]
impl Source {
    #[staticmethod]
    fn at(py: Python<'_>, locations: Vec<String>, pairs: Pairs) -> PyResult<Self> {
        Self::of(py, rangeio::Source::from_locations(locations, &options_of(py, &pairs, Options::set)?), false)
    }

    #[staticmethod]
    fn in_memory(py: Python<'_>, data: PyBackedBytes, pairs: Pairs) -> PyResult<Self> {
        Self::of(py, rangeio::Source::from_bytes(data, &options_of(py, &pairs, Options::set)?), true)
    }

    /// Without a size, the file cannot seek.
    #[staticmethod]
    fn in_file(py: Python<'_>, name: &str, read: Py<PyAny>, size: Option<u64>, pairs: Pairs) -> PyResult<Self> {
        let (file, options) = (File::new(read, size.unwrap_or(0)), options_of(py, &pairs, Options::set)?);
        let source = match size {
            Some(size) => rangeio::Source::from_storage(Arc::new(file), vec![FileInfo::new(name, size)], &options),
            None => rangeio::Source::from_stream(name, file, &options),
        };
        Self::of(py, source, true)
    }

    #[staticmethod]
    fn described(py: Python<'_>, descriptor: &str, pairs: Pairs) -> PyResult<Self> {
        let options = options_of(py, &pairs, Options::set)?;
        Self::of(py, rangeio::Source::from_descriptor(descriptor).map(|own| own.with_store_options(&options)), false)
    }

    fn descriptor(&self, py: Python<'_>) -> PyResult<String> {
        self.ask(py, rangeio::Source::descriptor)
    }

    /// What a descriptor leaves out.
    fn credentials(&self) -> Pairs {
        self.given.credentials()
    }

    fn __str__(&self) -> String {
        self.given.to_string()
    }

    fn is_open(&self) -> bool {
        self.pinned.get().is_some()
    }

    fn range(&self) -> Option<(u64, u64)> {
        self.given.range().map(|range| (range.start, range.end))
    }

    fn with_range(&self, py: Python<'_>, start: u64, end: u64) -> PyResult<Self> {
        self.ask(py, move |source| source.with_range(start..end)).map(|part| self.part(part))
    }

    fn paths(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.ask(py, |source| Ok(source.files()?.iter().map(|file| file.path.clone()).collect()))
    }

    fn size(&self, py: Python<'_>) -> PyResult<u64> {
        self.ask(py, rangeio::Source::estimated_size)
    }

    fn schema(&self, py: Python<'_>) -> PyResult<Schema> {
        self.ask(py, rangeio::Source::arrow_schema).map(Schema)
    }

    fn avro_schema(&self, py: Python<'_>) -> PyResult<String> {
        self.ask(py, rangeio::Source::avro_schema)
    }

    /// Each field's path, and its type in words.
    fn outline(&self, py: Python<'_>) -> PyResult<Vec<(Vec<String>, String)>> {
        let entries = self.ask(py, |source| source.outline_of(&source.avro_schema()?))?;
        Ok(entries.into_iter().map(|entry| (entry.path, entry.type_)).collect())
    }

    fn split(&self, py: Python<'_>, desired_bytes: u64) -> PyResult<Vec<Self>> {
        let pieces = self.ask(py, move |source| source.split(desired_bytes))?;
        Ok(pieces.into_iter().map(|piece| self.part(piece)).collect())
    }

    fn only_columns(&self, py: Python<'_>, names: Vec<String>) -> PyResult<Self> {
        self.ask(py, move |source| source.only_columns(&names)).map(|part| self.part(part))
    }

    fn only_files(&self, py: Python<'_>, indices: Vec<usize>) -> PyResult<Self> {
        self.ask(py, move |source| source.subset(&indices)).map(|part| self.part(part))
    }

    fn partition_columns(&self, py: Python<'_>) -> PyResult<Vec<PartitionColumn>> {
        let word = |type_| match type_ {
            PartitionType::Long => "long",
            PartitionType::Date => "date",
            PartitionType::String => "string",
        };
        let columns = self.ask(py, rangeio::Source::partition_values)?;
        Ok(columns.into_iter().map(|(key, values)| (key.name, word(key.type_), values)).collect())
    }

    fn scan(&self, py: Python<'_>, damage_log: Py<PyAny>) -> PyResult<Scan> {
        let (schema, scan) = self.ask(py, |source| Ok((source.arrow_schema()?, source.scan()?)))?;
        Ok(Scan::new(schema, scan, self.may_wait(py)?, damage_log))
    }

    fn records(&self, py: Python<'_>, damage_log: Py<PyAny>) -> PyResult<Records> {
        Records::new(py, self.ask(py, rangeio::Source::reader)?, self.may_wait(py)?, damage_log)
    }
}
