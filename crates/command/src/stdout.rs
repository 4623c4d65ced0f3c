//! Standard output.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;

use crate::failure::Failure;

pub(crate) struct Output {
    pub(crate) writer: BufWriter<File>,
}

impl Output {
    pub(crate) fn standard() -> Result<Self, Failure> {
        // `Stdout` would search every batch for its last line break.
        Ok(Self { writer: BufWriter::new(io::stdout().as_fd().try_clone_to_owned()?.into()) })
    }

    pub(crate) fn line(&mut self, line: impl std::fmt::Display) -> io::Result<()> {
        writeln!(self.writer, "{line}")
    }

    pub(crate) fn finish(mut self) -> Result<(), Failure> {
        Ok(self.writer.flush()?)
    }
}

pub(crate) fn print_line(line: impl std::fmt::Display) -> Result<(), Failure> {
    let mut output = Output::standard()?;
    output.line(line)?;
    output.finish()
}
