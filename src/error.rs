//! The one error type: what went wrong, and where.

use std::fmt;
use std::io;

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad option, range, descriptor or order of calls.
    InvalidArgument,
    /// A file, topic or subscription is missing, or a pattern matches nothing.
    NotFound,
    /// The storage failed or refused.
    Io,
    /// A file is no longer the one that the source matched.
    Changed,
    /// A file is not an Avro container file.
    NotAvro,
    /// A file is truncated or corrupt.
    Damaged,
    /// Schema text is not a valid schema.
    InvalidSchema,
    /// The data does not fit the reader schema or the columns asked for.
    SchemaMismatch,
    /// The output's type cannot hold a value.
    Unrepresentable,
    /// Input passes a limit. The message names the option that raises it.
    Limit,
    /// A codec or kind of address that this build does not have.
    Unsupported,
    /// The call was cancelled.
    Cancelled,
    /// A cursor is outside the messages that its partition holds.
    OutOfRange,
    /// Another reader or export has what was asked for.
    Busy,
    /// A fault in rangeio itself.
    Internal,
}

/// An error, with the file, block and field it concerns where there is one.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    cause: String,
    path: Option<String>,
    offset: Option<u64>,
    record: Option<u64>,
    /// Innermost first, because names are added while the error travels outwards.
    fields: Vec<String>,
    retryable: bool,
    out_of_memory: bool,
}

/// Private, so that an error from a caller's storage never passes for damage.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Carried(Error);

/// Recursive data can be thousands of fields deep; the innermost ones locate the fault.
const MAX_FIELDS_SHOWN: usize = 24;

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            cause: cause.into(),
            path: None,
            offset: None,
            record: None,
            fields: Vec::new(),
            retryable: false,
            out_of_memory: false,
        }))
    }

    #[cold]
    pub(crate) fn argument(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, cause)
    }

    #[cold]
    pub(crate) fn damaged(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Damaged, cause)
    }

    #[cold]
    pub(crate) fn mismatch(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::SchemaMismatch, cause)
    }

    #[cold]
    pub(crate) fn internal(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format!("internal error, please report it: {cause}"))
    }

    #[cold]
    pub(crate) fn panicked(payload: &(dyn std::any::Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Self::internal(text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("panic"))
    }

    #[cold]
    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the call was cancelled")
    }

    #[cold]
    pub(crate) fn unrepresentable(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unrepresentable, format!("{what}; logical_types=ignore reads the stored value"))
    }

    /// `what` is past the limit that `option` sets to `limit`.
    #[cold]
    pub(crate) fn limit(what: impl fmt::Display, option: &str, limit: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Limit, format!("{what}: the limit is {limit}; raise {option} to read it"))
    }

    /// A limit that holding less at once may avoid.
    #[cold]
    pub(crate) fn out_of_memory(mut self) -> Self {
        self.0.out_of_memory = true;
        self
    }

    #[cold]
    pub(crate) fn io(error: &io::Error) -> Self {
        use io::ErrorKind::*;
        if let Some(Carried(own)) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
            return own.clone();
        }
        let kind = if error.kind() == NotFound { ErrorKind::NotFound } else { ErrorKind::Io };
        let mut made = Self::new(kind, error.to_string());
        made.0.retryable = matches!(
            error.kind(),
            TimedOut | Interrupted | WouldBlock | ConnectionReset | ConnectionAborted | ResourceBusy
        );
        made
    }

    /// An I/O error that [`Error::io`] turns back into this one.
    #[cold]
    pub(crate) fn into_io(self) -> io::Error {
        io::Error::other(Carried(self))
    }

    pub(crate) fn retryable_if(mut self, may_pass: bool) -> Self {
        self.0.retryable = may_pass;
        self
    }

    #[cold]
    pub(crate) fn in_file(mut self, path: &str) -> Self {
        self.0.path.get_or_insert_with(|| path.to_owned());
        self
    }

    #[cold]
    pub(crate) fn in_block(mut self, offset: u64) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    #[cold]
    pub(crate) fn in_record(mut self, index: u64) -> Self {
        self.0.record.get_or_insert(index);
        self
    }

    #[cold]
    pub(crate) fn in_field(mut self, name: &str) -> Self {
        match self.0.fields.len() {
            ..MAX_FIELDS_SHOWN if !name.is_empty() => self.0.fields.push(name.to_owned()),
            MAX_FIELDS_SHOWN => self.0.fields.push("(...)".to_owned()),
            _ => {}
        }
        self
    }

    #[cold]
    pub(crate) fn with_advice(mut self, advice: &str) -> Self {
        self.0.cause = format!("{}; {advice}", self.0.cause);
        self
    }

    pub(crate) fn is_damage(&self) -> bool {
        matches!(self.kind(), ErrorKind::Damaged | ErrorKind::NotAvro)
    }

    pub(crate) fn is_out_of_memory(&self) -> bool {
        self.0.out_of_memory
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file concerned.
    pub fn path(&self) -> Option<&str> {
        self.0.path.as_deref()
    }

    /// The offset of the block concerned.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// Whether reading again, from a checkpoint, may succeed.
    pub fn is_retryable(&self) -> bool {
        self.0.retryable
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{path}: ")?;
        }
        if let Some(offset) = self.offset {
            write!(f, "block at offset {offset}: ")?;
        }
        if let Some(record) = self.record {
            write!(f, "record {record}: ")?;
        }
        if !self.fields.is_empty() {
            let outermost_first: Vec<&str> = self.fields.iter().rev().map(String::as_str).collect();
            write!(f, "field {}: ", outermost_first.join("."))?;
        }
        f.write_str(&self.cause)
    }
}
