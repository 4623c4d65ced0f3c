//! One partition's stream of batches. They are numbered, so the server drops those that a reconnect repeats.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use prost::Message as _;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::client::Stream;
use super::proto::publish_request::RequestType;
use super::proto::publish_response::ResponseType;
use super::proto::publisher_service_client::PublisherServiceClient;
use super::proto::{InitialPublishRequest, MessagePublishRequest, PubSubMessage, PublishRequest, PublishResponse};
use super::retry::{Reply, Retry, silence, violation};
use super::topic::LiteTopic;
use crate::acks::Acks;
use rangeio_avro::internal::lock;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) messages: usize,
    pub(super) bytes: usize,
    pub(super) delay: Duration,
}

/// The batches that have not been acknowledged.
#[derive(Default)]
pub(super) struct Outbox {
    queue: Mutex<Queue>,
    changed: Notify,
}

#[derive(Default)]
struct Queue {
    batches: VecDeque<Batch>,
    next_sequence: i64,
}

struct Batch {
    request: MessagePublishRequest,
    bytes: usize,
    charge: usize,
    /// `None` once it is closed to more messages.
    due: Option<Instant>,
}

impl Outbox {
    pub(super) fn add(&self, message: PubSubMessage, charge: usize, limits: Limits) {
        let (bytes, mut queue) = (message.encoded_len(), lock(&self.queue));
        let mut batch = queue.take_open(bytes, limits).unwrap_or_else(|| Batch {
            request: MessagePublishRequest { messages: Vec::new(), first_sequence_number: queue.next_sequence },
            bytes: 0,
            charge: 0,
            due: Some(Instant::now() + limits.delay),
        });
        batch.request.messages.push(message);
        (batch.bytes, batch.charge) = (batch.bytes + bytes, batch.charge + charge);
        batch.due = batch.due.filter(|_| batch.request.messages.len() < limits.messages && batch.bytes < limits.bytes);
        if batch.due.is_none() || batch.request.messages.len() == 1 {
            self.changed.notify_one();
        }
        queue.batches.push_back(batch);
        queue.next_sequence += 1;
    }

    pub(super) fn hurry(&self) {
        if lock(&self.queue).batches.back_mut().and_then(|last| last.due.take()).is_some() {
            self.changed.notify_one();
        }
    }

    /// Sends the closed batches after the first `sent`. Returns when the open one is due.
    fn send(&self, stream: &Stream<PublishRequest, PublishResponse>, sent: &mut usize) -> Option<Instant> {
        for batch in lock(&self.queue).batches.range_mut(*sent..) {
            batch.due = batch.due.filter(|&due| due > Instant::now());
            if batch.due.is_some() {
                return batch.due;
            }
            stream
                .send(PublishRequest { request_type: Some(RequestType::MessagePublishRequest(batch.request.clone())) });
            *sent += 1;
        }
        None
    }
}

impl Queue {
    /// The last batch if it has room. Otherwise it is closed.
    fn take_open(&mut self, bytes: usize, limits: Limits) -> Option<Batch> {
        let last = self.batches.back_mut()?;
        last.due = last.due.filter(|_| last.bytes + bytes <= limits.bytes);
        last.due.and_then(|_| self.batches.pop_back())
    }
}

pub(super) struct PartitionWriter {
    pub(super) topic: LiteTopic,
    pub(super) partition: u32,
    pub(super) client_id: [u8; 16],
    pub(super) outbox: Arc<Outbox>,
    pub(super) acks: Arc<Acks>,
}

impl PartitionWriter {
    pub(super) async fn run(self) {
        let mut retry = Retry::new(self.topic.client.access.timeout);
        let failure = loop {
            let Err(failure) = self.write(&mut retry).await;
            // The server ends idle streams, which is no fault.
            if lock(&self.outbox.queue).batches.is_empty() {
                self.outbox.changed.notified().await;
                retry.note_progress();
            } else if let Err(failure) = retry.after(failure).await {
                break failure;
            }
        };
        self.acks.fail(self.topic.client.explain(&format!("publish to topic {}", self.topic.path), &failure));
    }

    async fn write(&self, retry: &mut Retry) -> Reply<std::convert::Infallible> {
        let (mut stream, mut sent) = (self.open().await?, 0);
        let (timeout, mut last_progress) = (self.topic.client.access.timeout, Instant::now());
        loop {
            let was_idle = sent == 0;
            let due = self.outbox.send(&stream, &mut sent);
            if was_idle {
                last_progress = Instant::now();
            }
            tokio::select! {
                answer = stream.answer() => {
                    let Some(ResponseType::MessageResponse(_)) = answer?.response_type.filter(|_| sent > 0) else {
                        return Err(violation("an answer to no batch"));
                    };
                    if let Some(batch) = lock(&self.outbox.queue).batches.pop_front() {
                        self.acks.acknowledge(self.partition, batch.request.messages.len() as u64, batch.charge);
                    }
                    (sent, last_progress) = (sent - 1, Instant::now());
                    retry.note_progress();
                }
                // Time spent idle on a sound stream does not count against the next batch.
                () = self.outbox.changed.notified() => if sent == 0 { retry.note_progress() },
                () = sleep_until(due.unwrap_or(last_progress)), if due.is_some() => if sent == 0 { retry.note_progress() },
                () = sleep_until(last_progress + timeout / 2), if sent > 0 => return Err(silence()),
            }
        }
    }

    async fn open(&self) -> Reply<Stream<PublishRequest, PublishResponse>> {
        let (topic, client_id) = (self.topic.path.clone(), self.client_id.to_vec());
        let initial = InitialPublishRequest { topic, partition: self.partition.into(), client_id };
        let initial = PublishRequest { request_type: Some(RequestType::InitialRequest(initial)) };
        let send = async |channel, request| PublisherServiceClient::new(channel).publish(request).await;
        match self.topic.client.open(("topic", &self.topic.path), self.partition, initial, send).await? {
            (stream, PublishResponse { response_type: Some(ResponseType::InitialResponse(_)) }) => Ok(stream),
            _ => Err(violation("no answer to the initial request")),
        }
    }
}
