//! Tries a request until the timeout, and explains its failure with what the connections have reported.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rdkafka::ClientContext;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::settings::Settings;
use crate::error::{Error, ErrorKind, Result};
use crate::lock;

/// Attempts start short, so that a refused login or a stop is noticed soon, and double for slow brokers.
const FIRST_ATTEMPT: Duration = Duration::from_millis(250);
const PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub(super) struct Patience {
    address: String,
    timeout: Duration,
    trouble: Arc<Mutex<Option<(Code, String)>>>,
}

impl ClientContext for Patience {
    fn error(&self, error: KafkaError, reason: &str) {
        let (code, mut trouble) = (code_of(error), lock(&self.trouble));
        // That all brokers are down says less than why one is.
        if code != Code::AllBrokersDown || trouble.is_none() {
            *trouble = Some((code, reason.to_owned()));
        }
    }
}

impl ConsumerContext for Patience {}

impl Patience {
    pub(super) fn new(settings: &Settings) -> Self {
        Self { address: format!("kafka://{}", settings.brokers), timeout: settings.timeout, trouble: Arc::default() }
    }

    /// `what` completes "cannot ...". Each attempt is told how long it may take.
    pub(super) fn request<T>(
        &self,
        what: &str,
        stop: &AtomicBool,
        mut attempt: impl FnMut(Duration) -> std::result::Result<T, Code>,
    ) -> Result<T> {
        let (began, mut allowed) = (Instant::now(), FIRST_ATTEMPT);
        loop {
            let (attempt_began, left) = (Instant::now(), self.timeout.saturating_sub(began.elapsed()));
            let code = match attempt(allowed.min(left).max(PAUSE)) {
                Ok(value) => {
                    *lock(&self.trouble) = None;
                    return Ok(value);
                }
                Err(code) => code,
            };
            if !may_pass(code) || self.is_refused() || began.elapsed() >= self.timeout {
                return Err(self.explain(what, code));
            }
            if stop.load(SeqCst) {
                return Err(Error::cancelled());
            }
            // With a connection known to be down, the attempt was not too short.
            if attempt_began.elapsed() >= allowed / 2 && (lock(&self.trouble).is_none() || allowed < 8 * FIRST_ATTEMPT)
            {
                allowed *= 2;
            }
            std::thread::sleep(PAUSE);
        }
    }

    fn is_refused(&self) -> bool {
        lock(&self.trouble).as_ref().is_some_and(|(code, reason)| {
            *code == Code::Authentication || (*code == Code::SSL && reason.contains("certificate"))
        })
    }

    pub(super) fn explain(&self, what: &str, code: Code) -> Error {
        let is_refused = self.is_refused();
        let (kind, cause) = match (code, lock(&self.trouble).as_ref()) {
            (Code::UnknownTopicOrPartition | Code::UnknownTopic, _) => {
                (ErrorKind::NotFound, "it does not exist".into())
            }
            (Code::InvalidTopic, _) => {
                (ErrorKind::InvalidArgument, "Kafka's topic names have up to 249 letters, digits and . _ -".into())
            }
            (Code::MessageSizeTooLarge, _) => {
                (ErrorKind::Limit, "a message is too large for Kafka; raise the topic's max.message.bytes".into())
            }
            (Code::UnknownMemberId | Code::IllegalGeneration | Code::RebalanceInProgress, _) => {
                (ErrorKind::Busy, "other consumers have joined the consumer group".into())
            }
            (_, Some((_, reason))) if is_refused || code == Code::Fatal => (ErrorKind::Io, reason.clone()),
            (_, Some((_, reason))) if may_pass(code) => {
                (ErrorKind::Io, format!("no broker answered in time: {reason}"))
            }
            _ if may_pass(code) => (ErrorKind::Io, format!("no broker answered in time: {code}")),
            _ => (ErrorKind::Io, code.to_string()),
        };
        self.error_of(kind, format!("cannot {what}: {cause}")).retryable_if(may_pass(code) && !is_refused)
    }

    pub(super) fn error_of(&self, kind: ErrorKind, cause: String) -> Error {
        Error::new(kind, cause).in_file(&self.address)
    }
}

pub(super) fn code_of(error: KafkaError) -> Code {
    error.rdkafka_error_code().unwrap_or(Code::Fail)
}

/// What a restart or a change of leader causes.
fn may_pass(code: Code) -> bool {
    use Code::*;
    matches!(
        code,
        BrokerTransportFailure
            | AllBrokersDown
            | Resolve
            | SSL
            | OperationTimedOut
            | TimedOutQueue
            | MessageTimedOut
            | RequestTimedOut
            | NetworkException
            | BrokerDestroy
            | DestroyBroker
            | BrokerNotAvailable
            | LeaderNotAvailable
            | NotLeaderForPartition
            | ReplicaNotAvailable
            | OffsetNotAvailable
            | FencedLeaderEpoch
            | UnknownLeaderEpoch
            | UnknownPartition
            | WaitingForCoordinator
            | CoordinatorLoadInProgress
            | CoordinatorNotAvailable
            | NotCoordinator
            | UnstableOffsetCommit
    )
}
