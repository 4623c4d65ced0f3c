//! Holds what has been fetched until the topic is known to be the one that was opened.
//!
//! librdkafka follows a name to a new topic, and goes on at the old offsets. An id never comes back, so if a broker
//! gives the old one after a fetch, the fetch was from the old topic. One request vouches for all that has piled up.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::consumer::Consumer as _;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::identity::Identity;
use super::native::{IdRequest, Polled, Queue};
use super::retrier::is_transient;
use super::topic::KafkaTopic;
use rangeio_avro::{Error, Result};

/// What librdkafka keeps for a record beside its key and value, roughly.
const RECORD_COST: usize = 256;
const RETRY_PAUSE: Duration = Duration::from_millis(20);

pub(super) struct Quarantine {
    held: VecDeque<Polled>,
    is_cleared: bool,
    /// Declared before the topic, since it must be dropped before the topic's client.
    request: Option<IdRequest>,
    /// Its connections are not those that fetches wait on.
    topic: Arc<KafkaTopic>,
    most_bytes: usize,
}

impl Quarantine {
    pub(super) fn new(topic: Arc<KafkaTopic>, most_bytes: usize) -> Self {
        Self { held: VecDeque::new(), is_cleared: false, request: None, topic, most_bytes }
    }

    pub(super) fn clear(&mut self) {
        self.held.clear();
        self.request = None;
    }

    pub(super) fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// The next of `queue`, if it comes and is cleared by the deadline. Without a deadline, nothing is waited for.
    pub(super) fn next(&mut self, queue: &Queue, deadline: Option<Instant>) -> Result<Option<Polled>> {
        let left = || deadline.map_or(Duration::ZERO, |deadline| deadline.saturating_duration_since(Instant::now()));
        if self.held.is_empty() {
            self.topic.check_not_replaced()?;
            let Some(first) = queue.take(left()) else { return Ok(None) };
            self.fill(first, queue);
            self.is_cleared = !self.topic.opened_identity().is_some_and(Identity::has_id);
        }
        if !self.is_cleared {
            self.is_cleared = self.ask(left())?;
        }
        Ok(if self.is_cleared { self.held.pop_front() } else { None })
    }

    fn fill(&mut self, first: Polled, queue: &Queue) {
        let (mut next, mut bytes) = (Some(first), 0);
        while let Some(polled) = next {
            bytes += polled.size() + RECORD_COST;
            self.held.push_back(polled);
            next = (bytes < self.most_bytes).then(|| queue.take(Duration::ZERO)).flatten();
        }
    }

    /// Whether a broker has vouched for the topic within `wait`. A request without an answer is kept for next time.
    fn ask(&mut self, wait: Duration) -> Result<bool> {
        let request = match self.request.take() {
            Some(request) => request,
            // SAFETY: see the order of the fields.
            None => unsafe { IdRequest::send(self.topic.consumer.inner.client(), &self.topic.name) }
                .map_err(|code| self.explain(code))?,
        };
        match request.answer(wait) {
            Some(Ok(id)) => {
                self.topic.opened_identity().iter().for_each(|identity| identity.note_id(id));
                return self.topic.check_not_replaced().map(|()| true);
            }
            // The subscriber's monitor notices if this goes on for too long.
            Some(Err(code)) if is_transient(code) => std::thread::sleep(wait.min(RETRY_PAUSE)),
            Some(Err(code)) => return Err(self.explain(code)),
            None => self.request = Some(request),
        }
        Ok(false)
    }

    fn explain(&self, code: Code) -> Error {
        self.topic.consumer.retrier().explain(&format!("read topic {}", self.topic.name), code)
    }
}
