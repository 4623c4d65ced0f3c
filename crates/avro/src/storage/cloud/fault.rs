//! Why a request failed, in words that hold no secret, and whether to try it again.

use std::error::Error as StdError;
use std::fmt;
use std::time::Duration;

use http::StatusCode;
use object_store::client::{HttpError, HttpErrorKind};

use crate::error::{Error, ErrorKind};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// Off the cloud no metadata service answers, and that should not take long to find out.
const CREDENTIAL_RETRIES: u32 = 2;
/// What the stores call the failures that otherwise come with a status that is retried.
const PASSING_CODES: [&str; 6] =
    ["InternalError", "OperationTimedOut", "RequestTimeout", "ServerBusy", "ServiceUnavailable", "SlowDown"];

#[derive(Clone, Debug)]
pub(super) enum Cause {
    /// `code` is the store's own word for it, and `region` is where S3 says the bucket is.
    Refused {
        status: StatusCode,
        code: Option<String>,
        region: Option<String>,
    },
    /// The connection failed, in a way that may pass.
    Broken(String),
    IgnoresRange,
    /// There is no first byte to ask for.
    Empty,
    CannotList,
    /// The status says success and the body says error, with this code.
    ErrorForListing(Option<String>),
    Changed(String),
    Other(String),
}

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub(super) cause: Cause,
    /// The request was for credentials, not for data.
    pub(super) for_credentials: bool,
    attempts: u32,
}

impl From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        Self { cause, for_credentials: false, attempts: 1 }
    }
}

/// A word of the server's, if it is too short and plain to be a secret.
pub(super) fn plain_word(text: &str) -> Option<String> {
    let is_word = text.len() < 64 && text.chars().all(|sign| sign.is_ascii_alphanumeric() || sign == '-');
    is_word.then(|| text.to_owned())
}

fn chain<'a>(error: &'a (dyn StdError + 'static)) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

impl From<&HttpError> for Cause {
    /// Only the innermost cause is used: the outer ones say little, and some quote the URL.
    fn from(error: &HttpError) -> Self {
        let innermost = chain(error).last().map(ToString::to_string).unwrap_or_default();
        let is_misuse = chain(error).any(|error| {
            error.downcast_ref::<reqwest::Error>().is_some_and(|error| error.is_builder() || error.is_redirect())
        });
        match error.kind() {
            _ if is_misuse || innermost.contains("certificate") => Self::Other(innermost),
            HttpErrorKind::Timeout => Self::Broken("timed out (request_timeout sets how long to wait)".into()),
            _ => Self::Broken(innermost),
        }
    }
}

impl From<HttpError> for Fault {
    fn from(error: HttpError) -> Self {
        let own = chain(&error).find_map(|error| error.downcast_ref::<Self>().cloned());
        own.unwrap_or_else(|| Cause::from(&error).into())
    }
}

impl From<object_store::Error> for Fault {
    fn from(error: object_store::Error) -> Self {
        let own = chain(&error).find_map(|error| error.downcast_ref::<Self>().cloned());
        let in_body = || chain(&error).find_map(|error| Some(Cause::from(error.downcast_ref::<HttpError>()?).into()));
        own.or_else(in_body).unwrap_or_else(|| match &error {
            object_store::Error::Generic { source, .. } => Cause::Other(source.to_string()).into(),
            other => Cause::Other(other.to_string()).into(),
        })
    }
}

impl Fault {
    pub(super) fn status(&self) -> Option<u16> {
        match self.cause {
            Cause::Refused { status, .. } if !self.for_credentials => Some(status.as_u16()),
            _ => None,
        }
    }

    /// The name is missing from a bucket or host that is there.
    pub(super) fn is_absence(&self) -> bool {
        let Cause::Refused { code, .. } = &self.cause else { return false };
        matches!(self.status(), Some(404 | 410))
            && !matches!(code.as_deref(), Some("NoSuchBucket" | "ContainerNotFound"))
    }

    fn may_pass(&self) -> bool {
        match &self.cause {
            Cause::Refused { status, code, .. } => {
                matches!(status.as_u16(), 408 | 429 | 500 | 502..=504) || code.as_deref() == Some("RequestTimeout")
            }
            Cause::ErrorForListing(code) => code.as_deref().is_none_or(|code| PASSING_CODES.contains(&code)),
            cause => matches!(cause, Cause::Broken(_)),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.for_credentials {
            f.write_str("cannot get credentials (give them as options or environment variables, or set anonymous): ")?;
        }
        match &self.cause {
            Cause::Refused { status, code, region } => {
                match (self.status(), region) {
                    (Some(301 | 307 | 400), Some(region)) => write!(f, "set aws_region to the bucket's, {region}: ")?,
                    (Some(401 | 403), _) => f.write_str("access denied; check the credentials and permissions: ")?,
                    (Some(404 | 410), _) => f.write_str("not found: ")?,
                    _ => {}
                }
                write!(f, "the server answered {status}")?;
                code.iter().try_for_each(|code| write!(f, " ({code})"))?;
            }
            Cause::Broken(how) => write!(f, "the connection failed: {how}")?,
            Cause::IgnoresRange => f.write_str("the server ignores the Range header; download the file to read it")?,
            Cause::Empty => f.write_str("the file changed since it was listed: it has become shorter")?,
            Cause::CannotList => f.write_str("the server cannot list a folder (it lacks WebDAV); name the files")?,
            Cause::ErrorForListing(code) => {
                f.write_str("the server sent an error in place of a listing")?;
                code.iter().try_for_each(|code| write!(f, " ({code})"))?;
            }
            Cause::Changed(how) => write!(f, "the file changed since it was listed: {how}")?,
            Cause::Other(what) => write!(f, "the request failed: {what}")?,
        }
        if self.attempts > 1 { write!(f, ", after {} attempts", self.attempts) } else { Ok(()) }
    }
}

impl StdError for Fault {}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let kind = match fault.cause {
            Cause::Changed(_) | Cause::Empty => ErrorKind::Changed,
            Cause::IgnoresRange | Cause::CannotList => ErrorKind::Unsupported,
            _ if matches!(fault.status(), Some(404 | 410)) => ErrorKind::NotFound,
            _ => ErrorKind::Io,
        };
        Self::new(kind, fault.to_string())
            .retryable_if(fault.may_pass())
            .denied_if(matches!(fault.status(), Some(401 | 403)))
    }
}

/// Counts one request's failures in a row.
pub(super) struct Patience {
    retries: u32,
    failures: u32,
}

impl Patience {
    pub(super) fn new(retries: u32) -> Self {
        Self { retries, failures: 0 }
    }

    /// Pauses before the next attempt, or gives up.
    pub(super) async fn after(&mut self, fault: Fault) -> Result<(), Fault> {
        let retries = if fault.for_credentials { self.retries.min(CREDENTIAL_RETRIES) } else { self.retries };
        if !fault.may_pass() || self.failures >= retries {
            return Err(Fault { attempts: self.failures.saturating_add(1), ..fault });
        }
        let pause = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(self.failures)).min(LONGEST_PAUSE);
        self.failures += 1;
        // At random, so that readers who were turned away together do not come back together.
        tokio::time::sleep(pause.mul_f32(0.5 + fastrand::f32() / 2.0)).await;
        Ok(())
    }
}

pub(super) async fn with_retries<T, E: Into<Fault>, F>(retries: u32, request: impl Fn() -> F) -> Result<T, Fault>
where
    F: Future<Output = Result<T, E>>,
{
    let mut patience = Patience::new(retries);
    loop {
        match request().await {
            Ok(answer) => return Ok(answer),
            Err(error) => patience.after(error.into()).await?,
        }
    }
}
