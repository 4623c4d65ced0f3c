//! The one error type: what went wrong, and where.

use std::any::Any;
use std::ffi::CStr;
use std::fmt;
use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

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
    /// A file is not the one that the source matched, or a topic not the one that was read before.
    Changed,
    /// A file is not an Avro container file.
    NotAvro,
    /// A file is truncated or corrupt, or a message is malformed or of an unknown schema.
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

// Public for the C API only.
#[doc(hidden)]
impl ErrorKind {
    #[rustfmt::skip]
    pub const ALL: [Self; 15] = [
        Self::InvalidArgument, Self::NotFound, Self::Io, Self::Changed, Self::NotAvro, Self::Damaged,
        Self::InvalidSchema, Self::SchemaMismatch, Self::Unrepresentable, Self::Limit, Self::Unsupported,
        Self::Cancelled, Self::OutOfRange, Self::Busy, Self::Internal,
    ];

    pub fn c_name(self) -> &'static CStr {
        match self {
            Self::InvalidArgument => c"invalid argument",
            Self::NotFound => c"not found",
            Self::Io => c"I/O error",
            Self::Changed => c"file changed",
            Self::NotAvro => c"not an Avro container file",
            Self::Damaged => c"damaged file",
            Self::InvalidSchema => c"invalid schema",
            Self::SchemaMismatch => c"schema mismatch",
            Self::Unrepresentable => c"unrepresentable value",
            Self::Limit => c"limit exceeded",
            Self::Unsupported => c"unsupported",
            Self::Cancelled => c"cancelled",
            Self::OutOfRange => c"cursor out of range",
            Self::Busy => c"busy",
            Self::Internal => c"internal error",
        }
    }
}

/// The kind's name, such as "not found". C, C++ and Go give the same words.
///
/// ```
/// assert_eq!(rangeio_avro::ErrorKind::NotFound.to_string(), "not found");
/// ```
impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.c_name().to_string_lossy())
    }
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
    /// Which message it is, in words. They stand for the path and the offset.
    message: Option<String>,
    /// Innermost first, because names are added while the error travels outwards.
    fields: Vec<String>,
    retryable: bool,
    out_of_memory: bool,
    closed_pipe: bool,
    denied: bool,
    os_error: Option<i32>,
    attachment: Option<Attachment>,
}

/// A value of the caller's storage, such as its own exception. It is only handed back, so no panic can leave it torn.
type Attachment = Arc<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>;

/// Private, so that an error from a caller's storage never passes for damage.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Carried(Error);

/// Recursive data can be thousands of fields deep; the innermost ones locate the fault.
const MAX_FIELDS_SHOWN: usize = 24;

// Public for our other crates only.
#[doc(hidden)]
impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            cause: cause.into(),
            path: None,
            offset: None,
            record: None,
            message: None,
            fields: Vec::new(),
            retryable: false,
            out_of_memory: false,
            closed_pipe: false,
            denied: false,
            os_error: None,
            attachment: None,
        }))
    }

    #[cold]
    pub fn argument(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, cause)
    }

    #[cold]
    pub fn damaged(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Damaged, cause)
    }

    #[cold]
    pub(crate) fn changed(how: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Changed, format!("the file changed since it was listed: {how}"))
    }

    #[cold]
    pub fn mismatch(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::SchemaMismatch, cause)
    }

    #[cold]
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format!("internal error, please report it: {cause}"))
    }

    #[cold]
    pub fn panicked(payload: &(dyn Any + Send)) -> Self {
        if let Some(error) = payload.downcast_ref::<Self>() {
            return error.clone();
        }
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Self::internal(text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("panic"))
    }

    #[cold]
    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the call was cancelled")
    }

    #[cold]
    pub(crate) fn unrepresentable(what: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::Unrepresentable,
            format!("{what}; to get the stored value, read this file alone with logical_types=ignore"),
        )
    }

    /// `what` is past the limit that `option` sets to `limit`.
    #[cold]
    pub fn limit(what: impl fmt::Display, option: &str, limit: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Limit, format!("{what}: the limit is {limit}; raise {option} to read it"))
    }

    /// A limit that holding less at once may avoid.
    #[cold]
    pub(crate) fn out_of_memory(mut self) -> Self {
        self.0.out_of_memory = true;
        self
    }

    #[cold]
    pub fn io(error: &io::Error) -> Self {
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
        (made.0.closed_pipe, made.0.os_error) = (error.kind() == BrokenPipe, error.raw_os_error());
        made.denied_if(error.kind() == PermissionDenied)
    }

    /// An I/O error that [`Error::io`] turns back into this one.
    #[cold]
    pub fn into_io(self) -> io::Error {
        io::Error::other(Carried(self))
    }

    /// The value is dropped with the last clone of the error.
    #[cold]
    pub fn with_attachment(mut self, value: impl Any + Send + Sync) -> Self {
        self.0.attachment = Some(Arc::new(AssertUnwindSafe(Box::new(value))));
        self
    }

    pub fn attachment<T: Any>(&self) -> Option<&T> {
        self.0.attachment.as_deref()?.0.downcast_ref()
    }

    pub fn retryable_if(mut self, may_pass: bool) -> Self {
        self.0.retryable = may_pass;
        self
    }

    pub(crate) fn denied_if(mut self, is_denied: bool) -> Self {
        self.0.denied = is_denied;
        self
    }

    #[cold]
    pub fn in_file(mut self, path: &str) -> Self {
        self.0.path.get_or_insert_with(|| path.to_owned());
        self
    }

    #[cold]
    pub(crate) fn without_file(mut self) -> Self {
        self.0.path = None;
        self
    }

    #[cold]
    pub(crate) fn in_block(mut self, offset: u64) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    #[cold]
    pub fn in_record(mut self, index: u64) -> Self {
        self.0.record.get_or_insert(index);
        self
    }

    /// `place` says which message has this index or offset. It replaces an earlier one.
    #[cold]
    pub fn in_message(mut self, place: String, path: Option<String>, offset: u64) -> Self {
        if let (None, Some(file)) = (&self.0.message, &self.0.path) {
            self.0.cause = format!("{file}: {}", self.0.cause);
        }
        (self.0.message, self.0.path, self.0.offset, self.0.record) = (Some(place), path, Some(offset), None);
        self
    }

    /// The index or offset of the message concerned.
    pub fn message_position(&self) -> Option<u64> {
        self.0.message.as_ref().and(self.0.offset)
    }

    #[cold]
    pub(crate) fn reworded(mut self, phrases: &[(&str, &str)]) -> Self {
        self.0.cause = phrases.iter().fold(self.0.cause, |cause, (old, new)| cause.replace(old, new));
        self
    }

    #[cold]
    pub fn in_field(mut self, name: &str) -> Self {
        match self.0.fields.len() {
            ..MAX_FIELDS_SHOWN if !name.is_empty() => self.0.fields.push(name.to_owned()),
            MAX_FIELDS_SHOWN => self.0.fields.push("(...)".to_owned()),
            _ => {}
        }
        self
    }

    #[cold]
    pub fn with_advice(mut self, advice: &str) -> Self {
        self.0.cause = format!("{}; {advice}", self.0.cause);
        self
    }

    #[cold]
    pub(crate) fn summed_up(mut self, summary: &str) -> Self {
        self.0.cause = format!("{summary}: {}", self.0.cause);
        self
    }

    pub fn is_damage(&self) -> bool {
        matches!(self.kind(), ErrorKind::Damaged | ErrorKind::NotAvro)
    }

    pub fn is_closed_pipe(&self) -> bool {
        self.0.closed_pipe
    }

    /// The system or an object store refused for lack of permission.
    pub fn is_denied(&self) -> bool {
        self.0.denied
    }

    pub fn os_error(&self) -> Option<i32> {
        self.0.os_error
    }

    /// Dotted, from the outermost.
    pub fn field(&self) -> Option<String> {
        self.0.field()
    }

    pub(crate) fn is_out_of_memory(&self) -> bool {
        self.0.out_of_memory
    }
}

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file concerned or, for a message of a log, `TOPIC/PARTITION`.
    pub fn path(&self) -> Option<&str> {
        self.0.path.as_deref()
    }

    /// The offset of the block concerned. For a message, its offset in a log, or its index among a call's payloads.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// Whether reading again, from a checkpoint, may succeed.
    pub fn is_retryable(&self) -> bool {
        self.0.retryable
    }
}

impl Details {
    fn field(&self) -> Option<String> {
        let outermost_first = Vec::from_iter(self.fields.iter().rev().map(String::as_str));
        (!outermost_first.is_empty()).then(|| outermost_first.join("."))
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.message.as_ref().or(self.path.as_ref()) {
            write!(f, "{place}: ")?;
        }
        if let Some(offset) = self.offset.filter(|_| self.message.is_none()) {
            write!(f, "block at offset {offset}: ")?;
        }
        if let Some(record) = self.record {
            write!(f, "record {record}: ")?;
        }
        if let Some(field) = self.field() {
            write!(f, "field {field}: ")?;
        }
        f.write_str(&self.cause)
    }
}
