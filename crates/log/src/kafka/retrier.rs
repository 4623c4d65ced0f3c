//! Tries a request until the timeout, and explains its failure with what the connections have reported.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rdkafka::ClientContext;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::settings::Settings;
use super::wait::{LONGEST_BLOCK, Wait};
use crate::stop::Stop;
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, ErrorKind, Result};

/// Attempts start short, so that a refused login or a stop is noticed soon, and double for slow brokers.
const FIRST_ATTEMPT: Duration = LONGEST_BLOCK;
const PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub(super) struct Retrier {
    settings: Settings,
    monitor_error: Arc<Mutex<Option<(Code, String)>>>,
}

impl ClientContext for Retrier {
    fn error(&self, error: KafkaError, reason: &str) {
        let (code, mut trouble) = (code_of(error), lock(&self.monitor_error));
        // That all brokers are down says less than why one is.
        if code != Code::AllBrokersDown || trouble.is_none() {
            *trouble = Some((code, self.settings.without_values(reason)));
        }
    }
}

impl ConsumerContext for Retrier {}

impl Retrier {
    pub(super) fn new(settings: &Settings) -> Self {
        Self { settings: settings.clone(), monitor_error: Arc::default() }
    }

    /// `what` completes "cannot ...". Each attempt is told how long it may take.
    pub(super) fn request<T>(
        &self,
        what: &str,
        stop: &dyn Stop,
        mut attempt: impl FnMut(Wait<'_>) -> std::result::Result<T, Code>,
    ) -> Result<T> {
        let (began, mut allowed) = (Instant::now(), FIRST_ATTEMPT);
        loop {
            let (attempt_began, left) = (Instant::now(), self.settings.timeout.saturating_sub(began.elapsed()));
            let code = match attempt(Wait { limit: allowed.min(left).max(PAUSE), stop }) {
                Ok(value) => {
                    *lock(&self.monitor_error) = None;
                    return Ok(value);
                }
                Err(code) => code,
            };
            if !is_transient(code) || self.is_refused() || began.elapsed() >= self.settings.timeout {
                return Err(self.explain(what, code));
            }
            stop.check()?;
            // A connection goes on being made between attempts, so a longer one would not bring it sooner.
            let had_connection = !matches!(code, Code::BrokerTransportFailure | Code::AllBrokersDown);
            // With a connection known to be down, the attempt was not too short.
            if had_connection
                && attempt_began.elapsed() >= allowed / 2
                && (lock(&self.monitor_error).is_none() || allowed < 8 * FIRST_ATTEMPT)
            {
                allowed *= 2;
            }
            std::thread::sleep(PAUSE);
        }
    }

    fn is_refused(&self) -> bool {
        lock(&self.monitor_error).as_ref().is_some_and(|(code, reason)| {
            *code == Code::Authentication || (*code == Code::SSL && reason.contains("certificate"))
        })
    }

    pub(super) fn explain(&self, what: &str, code: Code) -> Error {
        let is_refused = self.is_refused();
        let (kind, cause) = match (code, lock(&self.monitor_error).as_ref()) {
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
            // A fatal error purges the messages of other partitions, whose reports may come first.
            (_, Some((_, reason))) if is_refused || matches!(code, Code::Fatal | Code::PurgeQueue) => {
                (ErrorKind::Io, reason.clone())
            }
            (_, Some((_, reason))) if is_transient(code) => {
                (ErrorKind::Io, format!("no broker answered in time: {reason}"))
            }
            _ if is_transient(code) => (ErrorKind::Io, format!("no broker answered in time: {code}")),
            _ => (ErrorKind::Io, code.to_string()),
        };
        self.error_of(kind, format!("cannot {what}: {cause}")).retryable_if(is_transient(code) && !is_refused)
    }

    pub(super) fn error_of(&self, kind: ErrorKind, cause: String) -> Error {
        Error::new(kind, cause).in_file(&format!("kafka://{}", self.settings.brokers))
    }
}

pub(super) fn code_of(error: KafkaError) -> Code {
    error.rdkafka_error_code().unwrap_or(Code::Fail)
}

/// What a restart or a change of leader causes.
pub(super) fn is_transient(code: Code) -> bool {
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
