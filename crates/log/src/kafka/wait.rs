//! One attempt's wait for a broker, which a stop ends early.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rdkafka::error::RDKafkaErrorCode as Code;

use crate::stop::Stop;

/// The longest that librdkafka may block the calling thread.
pub(super) const LONGEST_BLOCK: Duration = Duration::from_millis(250);
const STOP_CHECK: Duration = Duration::from_millis(50);

/// A wait that is stopped reports a timeout, which `Retrier::request` turns into a cancellation.
#[derive(Clone, Copy)]
pub(super) struct Wait<'a> {
    pub(super) limit: Duration,
    pub(super) stop: &'a dyn Stop,
}

impl Wait<'_> {
    pub(super) fn at_most(self, limit: Duration) -> Self {
        Self { limit: self.limit.min(limit), ..self }
    }

    /// For an answer that can be waited for in steps.
    pub(super) fn poll<T>(self, mut answer: impl FnMut(Duration) -> Option<T>) -> Option<T> {
        let began = Instant::now();
        loop {
            let left = self.limit.saturating_sub(began.elapsed());
            let found = answer(left.min(STOP_CHECK));
            if found.is_some() || left <= STOP_CHECK || self.stop.is_set() {
                return found;
            }
        }
    }

    /// For a query that blocks until its timeout, which librdkafka cannot cut short. A long one gets a thread.
    /// After a stop, that thread ends with the timeout, so the query must change nothing.
    pub(super) fn query<T: Send + 'static>(
        self,
        query: impl FnOnce(Duration) -> Result<T, Code> + Send + 'static,
    ) -> Result<T, Code> {
        let Self { limit, stop } = self;
        if limit <= LONGEST_BLOCK {
            return query(limit);
        }
        if stop.is_set() {
            return Err(Code::OperationTimedOut);
        }
        let (sender, receiver) = mpsc::channel();
        let builder = thread::Builder::new().name("rangeio-query".to_owned());
        builder.spawn(move || drop(sender.send(query(limit)))).map_err(|_| Code::CriticalSystemResource)?;
        loop {
            match receiver.recv_timeout(STOP_CHECK) {
                Ok(answer) => return answer,
                Err(RecvTimeoutError::Timeout) if stop.is_set() => return Err(Code::OperationTimedOut),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Code::Fail),
            }
        }
    }
}
