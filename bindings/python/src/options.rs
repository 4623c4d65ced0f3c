//! Options, from the pairs of text that `rangeio._options` makes of keywords.

use pyo3::prelude::*;
use rangeio::{DecoderOptions, OptionInfo, Options, Result, WriterOptions, log};

use crate::errors::OrRaise;
use crate::waiting::on_another_thread;

pub(crate) type Pairs = Vec<(String, String)>;

pub(crate) fn options_of<O: Default>(
    py: Python<'_>,
    pairs: &Pairs,
    set: fn(&mut O, &str, &str) -> Result<()>,
) -> PyResult<O> {
    let mut options = O::default();
    pairs.iter().try_for_each(|(key, value)| set(&mut options, key, value)).or_raise(py)?;
    Ok(options)
}

/// Those of a source, a writer, a decoder and the log, for a test of the keywords' types.
#[pyfunction]
pub(crate) fn option_keys() -> [Vec<&'static str>; 4] {
    let keys = |all: &[OptionInfo]| all.iter().map(|option| option.key).collect();
    [Options::all(), WriterOptions::all(), DecoderOptions::all(), log::Options::all()].map(keys)
}

#[pyfunction]
pub(crate) fn read_schema(py: Python<'_>, path: String) -> PyResult<String> {
    on_another_thread(py, move || rangeio_avro::internal::read_schema(&path, &Options::new())).or_raise(py)
}

#[pyfunction]
pub(crate) fn parse_size(py: Python<'_>, text: &str) -> PyResult<usize> {
    let refusal = || rangeio::Error::argument(format!("expected a size above 0, such as 64MiB, and not {text}"));
    rangeio_avro::internal::table::positive_size(text).ok_or_else(refusal).or_raise(py)
}
