//! The module `rangeio._native`. The Python files beside it give it keywords, documentation and other packages' types.

#![warn(clippy::undocumented_unsafe_blocks)]

mod arrow;
mod decoder;
mod errors;
mod files;
mod fork;
mod log;
mod options;
mod outside;
mod owned;
mod payloads;
mod progress;
mod records;
mod scan;
mod source;
mod values;
mod waiting;
mod writer;

use pyo3::prelude::*;

// A free-threaded build must turn the GIL on for us: `payloads` borrows a list's items.
#[pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        arrow::{Batch, Schema},
        decoder::Decoder,
        fork::{after_fork_in_child, after_fork_in_parent, before_fork},
        log::{Log, Message, Publisher, Subscriber},
        options::{option_keys, parse_size, read_schema},
        outside::shut_out_other_threads,
        records::Records,
        scan::Scan,
        source::Source,
        writer::write,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_command(py: Python<'_>, words: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| rangeio_command::run(words))
    }
}
