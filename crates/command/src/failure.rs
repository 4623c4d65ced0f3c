//! How a command ends, and the exit status for it.

use std::fmt::Display;
use std::io::{self, Write};

use crate::words::printable;

pub(crate) enum Outcome {
    Done,
    DamageSkipped,
}

pub(crate) enum Failure {
    Failed(String),
    Usage(String),
    /// Whoever reads our output has seen enough.
    PipeClosed,
}

impl From<rangeio_avro::Error> for Failure {
    fn from(error: rangeio_avro::Error) -> Self {
        if error.is_closed_pipe() { Self::PipeClosed } else { Self::Failed(error.to_string()) }
    }
}

impl Failure {
    /// For an error in making or publishing the output, which names it.
    pub(crate) fn of_output(error: rangeio_avro::Error) -> Self {
        let message = if error.path().is_some() { format!("cannot write {error}") } else { error.to_string() };
        if error.kind() == rangeio_avro::ErrorKind::InvalidArgument {
            Self::Usage(message)
        } else {
            Self::Failed(message)
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::PipeClosed,
            _ => Self::Failed(format!("cannot write the output: {error}")),
        }
    }
}

impl From<arrow_schema::ArrowError> for Failure {
    fn from(error: arrow_schema::ArrowError) -> Self {
        match error {
            arrow_schema::ArrowError::IoError(_, error) => error.into(),
            other => Self::Failed(format!("cannot write the output: {other}")),
        }
    }
}

impl From<parquet::errors::ParquetError> for Failure {
    fn from(error: parquet::errors::ParquetError) -> Self {
        let cause = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<io::Error>());
        match cause.map(io::Error::kind) {
            Some(io::ErrorKind::BrokenPipe) => Self::PipeClosed,
            _ => Self::Failed(format!("cannot write Parquet: {error}")),
        }
    }
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
pub(crate) fn tell(message: impl Display) {
    _ = writeln!(io::stderr(), "rangeio: {}", printable(&message.to_string()));
}

pub(crate) fn exit_code(ending: Result<Outcome, Failure>) -> u8 {
    if let Err(Failure::Failed(message) | Failure::Usage(message)) = &ending {
        tell(message);
    }
    match ending {
        Ok(Outcome::Done) | Err(Failure::PipeClosed) => 0,
        Err(Failure::Failed(_)) => 1,
        Err(Failure::Usage(_)) => 2,
        Ok(Outcome::DamageSkipped) => 3,
    }
}
