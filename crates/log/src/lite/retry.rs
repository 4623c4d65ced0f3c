//! Which failures are tried again and for how long, and what the others mean.

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use google_rpc::google::rpc;
use prost::Message;
use tokio::time::{Instant, sleep, timeout};
use tonic::{Code, Status};

use super::access::Access;
use super::causes::causes;
use rangeio_avro::{Error, ErrorKind};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// Other programs share the project's quotas, which come back by the minute. So a spent quota is tried for longer, and
/// is asked less often.
const QUOTA_TIMEOUT_FACTOR: u32 = 10;
const QUOTA_BACKOFF: u32 = 5;

pub(super) type Reply<T> = Result<T, Status>;

/// Gives up once failures have gone on for `limit` without progress.
pub(super) struct Retry {
    limit: Duration,
    since: Instant,
    pause: Duration,
}

impl Retry {
    pub(super) fn new(limit: Duration) -> Self {
        Self { limit, since: Instant::now(), pause: FIRST_PAUSE }
    }

    pub(super) fn note_progress(&mut self) {
        *self = Self::new(self.limit);
    }

    /// Returns when it is time for another attempt.
    pub(super) async fn after(&mut self, failure: Status) -> Reply<()> {
        let is_over_quota = failure.code() == Code::ResourceExhausted;
        let (factor, backoff) = if is_over_quota { (QUOTA_TIMEOUT_FACTOR, QUOTA_BACKOFF) } else { (1, 2) };
        let left = self.limit.saturating_mul(factor).saturating_sub(self.since.elapsed());
        if !is_transient(&failure) || left.is_zero() {
            return Err(failure);
        }
        sleep(self.pause.min(left)).await;
        self.pause = (self.pause * backoff).min(LONGEST_PAUSE);
        Ok(())
    }
}

pub(super) async fn within<T>(limit: Duration, attempt: impl Future<Output = Reply<T>>) -> Reply<T> {
    timeout(limit, attempt).await.unwrap_or_else(|_| Err(silence()))
}

pub(super) fn silence() -> Status {
    Status::deadline_exceeded("the server was silent")
}

/// For an answer that breaks the protocol, which trying again would only hide.
pub(super) fn violation(what: &str) -> Status {
    Status::data_loss(format!("the server broke the protocol: {what}"))
}

/// For a failure that is ours, and that trying again does not mend.
pub(super) fn carry(error: Error) -> Status {
    let mut status = Status::failed_precondition("");
    status.set_source(Arc::new(error));
    status
}

/// An administrator has ordered a seek.
pub(super) fn is_reset(status: &Status) -> bool {
    has_reason(status, "RESET")
}

pub(super) fn is_displaced(status: &Status) -> bool {
    has_reason(status, "DUPLICATE_SUBSCRIBER_CONNECTIONS")
}

fn has_reason(status: &Status, reason: &str) -> bool {
    let details = rpc::Status::decode(status.details()).unwrap_or_default().details;
    let infos = details.iter().filter(|detail| detail.type_url.ends_with("/google.rpc.ErrorInfo"));
    let mut infos = infos.filter_map(|detail| rpc::ErrorInfo::decode(&detail.value[..]).ok());
    infos.any(|info| info.reason == reason && info.domain == "pubsublite.googleapis.com")
}

pub(super) fn is_transient(status: &Status) -> bool {
    use Code::*;
    let is_passing = matches!(
        status.code(),
        DeadlineExceeded | Aborted | Internal | Unavailable | Unknown | ResourceExhausted | Cancelled
    );
    let is_distrusted = status.source().is_some_and(|cause| causes(cause).contains("invalid peer certificate"));
    is_passing && !is_displaced(status) && !is_distrusted
}

/// `what` completes "cannot ...".
pub(super) fn explain(what: &str, status: &Status, access: &Access) -> Error {
    if let Some(carried) = status.source().and_then(|source| source.downcast_ref::<Error>()) {
        return carried.clone();
    }
    let text = access.without_tokens(status.source().map_or_else(|| status.message().to_owned(), causes));
    let (kind, cause) = match status.code() {
        _ if is_displaced(status) => (ErrorKind::Busy, "another reader has taken the partition".to_owned()),
        Code::ResourceExhausted => {
            let advice = "the option request_timeout sets how long to wait";
            (ErrorKind::Limit, format!("a quota stayed exhausted: {text}; {advice}"))
        }
        _ if is_transient(status) => {
            (ErrorKind::Io, format!("it kept failing until the timeout: {:?}: {text}", status.code()))
        }
        Code::NotFound => (ErrorKind::NotFound, format!("it does not exist: {text}")),
        Code::OutOfRange => (ErrorKind::OutOfRange, text),
        Code::InvalidArgument => (ErrorKind::InvalidArgument, text),
        code => (ErrorKind::Io, format!("{code:?}: {text}")),
    };
    Error::new(kind, format!("cannot {what}: {cause}")).retryable_if(is_transient(status) || is_displaced(status))
}
