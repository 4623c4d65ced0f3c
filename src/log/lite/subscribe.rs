//! One partition's stream of messages: its tokens, and reconnecting where it broke.

use std::sync::mpsc::Sender;
use std::time::{Duration, UNIX_EPOCH};

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::sleep;
use tonic::Status;

use super::client::Stream;
use super::messages::{cursor, offset, received};
use super::proto::subscribe_request::Request;
use super::proto::subscribe_response::Response;
use super::proto::subscriber_service_client::SubscriberServiceClient;
use super::proto::{
    FlowControlRequest, InitialSubscribeRequest, SeekRequest, SequencedMessage, SubscribeRequest, SubscribeResponse,
    seek_request,
};
use super::retry::{Reply, Retry, is_reset, silence, violation};
use super::subscription::LiteSubscription;
use crate::log::cursor::Cursor;
use crate::log::message::Received;

/// Google's clients restart a stream that has been quiet for this long, in case it is dead.
const LONGEST_QUIET: Duration = Duration::from_secs(120);
/// Room for the largest answer that a buffer's tokens can buy.
const LARGEST_ANSWER: usize = i32::MAX as usize;

pub(super) enum Delivery {
    Messages(Vec<Received>, Refund),
    /// An administrator has ordered a seek in this partition.
    Reset(u32),
    Failure(u32, Status),
}

/// Gives byte tokens back to the server when it is dropped.
pub(super) struct Refund(i64, UnboundedSender<i64>);

impl Drop for Refund {
    fn drop(&mut self) {
        // A stream that has ended needs no tokens.
        _ = self.1.send(self.0);
    }
}

/// Opens a stream at an offset, or at the committed cursor.
pub(super) async fn open(
    subscription: &LiteSubscription,
    partition: u32,
    at: Option<u64>,
) -> Reply<Stream<SubscribeRequest, SubscribeResponse>> {
    let committed = seek_request::Target::NamedTarget(seek_request::NamedTarget::CommittedCursor.into());
    let target = Some(at.map_or(committed, |offset| seek_request::Target::Cursor(cursor(offset))));
    let initial = InitialSubscribeRequest {
        subscription: subscription.path.clone(),
        partition: partition.into(),
        initial_location: Some(SeekRequest { target }),
    };
    let send = async |channel, request| {
        SubscriberServiceClient::new(channel).max_decoding_message_size(LARGEST_ANSWER).subscribe(request).await
    };
    let initial = SubscribeRequest { request: Some(Request::Initial(initial)) };
    match subscription.topic.client.open(("subscription", &subscription.path), partition, initial, send).await? {
        (stream, SubscribeResponse { response: Some(Response::Initial(_)) }) => Ok(stream),
        _ => Err(violation("no answer to the initial request")),
    }
}

pub(super) struct PartitionReader {
    subscription: LiteSubscription,
    /// Behind what has been delivered.
    next: Cursor,
    /// The byte tokens that the server has, or gets on the next stream.
    tokens: i64,
    refunds: (UnboundedSender<i64>, UnboundedReceiver<i64>),
    deliveries: Sender<Delivery>,
    retry: Retry,
}

impl PartitionReader {
    pub(super) fn new(subscription: LiteSubscription, next: Cursor, tokens: i64, deliveries: Sender<Delivery>) -> Self {
        let retry = Retry::new(subscription.topic.client.access.timeout);
        Self { subscription, next, tokens, refunds: unbounded_channel(), deliveries, retry }
    }

    pub(super) async fn run(mut self) {
        let last = loop {
            let Err(failure) = self.read().await;
            if is_reset(&failure) {
                break Delivery::Reset(self.next.partition);
            }
            if let Err(failure) = self.retry.after(failure).await {
                break Delivery::Failure(self.next.partition, failure);
            }
        };
        drop(self.deliveries.send(last));
    }

    async fn read(&mut self) -> Reply<std::convert::Infallible> {
        let mut stream = open(&self.subscription, self.next.partition, Some(self.next.offset)).await?;
        let grant = |allowed_messages, allowed_bytes| SubscribeRequest {
            request: Some(Request::FlowControl(FlowControlRequest { allowed_messages, allowed_bytes })),
        };
        stream.send(grant(i64::MAX, self.tokens));
        let opened = tokio::time::Instant::now();
        loop {
            tokio::select! {
                answer = stream.answer() => {
                    // A partition may have nothing to deliver, so a stream that lasts is progress too.
                    if answer.is_ok() || opened.elapsed() > self.subscription.topic.client.access.timeout / 4 {
                        self.retry.note_progress();
                    }
                    match answer?.response {
                        Some(Response::Messages(batch)) if !batch.messages.is_empty() => self.deliver(batch.messages).await?,
                        _ => return Err(violation("an answer without messages")),
                    }
                }
                Some(bytes) = self.refunds.1.recv() => {
                    self.tokens += bytes;
                    stream.send(grant(0, bytes));
                }
                () = sleep(LONGEST_QUIET) => {
                    self.retry.note_progress();
                    return Err(silence());
                }
            }
        }
    }

    async fn deliver(&mut self, batch: Vec<SequencedMessage>) -> Reply<()> {
        let Cursor { partition, offset: mut next } = self.next;
        // Lite passes over expired messages without a word. That looks like a gap, which is allowed.
        if offset(batch[0].cursor)? > next {
            let start =
                self.subscription.topic.first_at(partition, UNIX_EPOCH).await?.unwrap_or(offset(batch[0].cursor)?);
            if start > next {
                let cause =
                    format!("offsets {next} to {} have been deleted; seek to the beginning to go on", start - 1);
                return Err(Status::out_of_range(cause));
            }
        }
        let (mut messages, mut left) = (Vec::with_capacity(batch.len()), self.tokens);
        for sequenced in batch {
            if !(0..=left).contains(&sequenced.size_bytes) {
                return Err(violation("more bytes than were allowed"));
            }
            left -= sequenced.size_bytes;
            let message = received(sequenced, partition)?;
            if message.offset < next {
                return Err(violation("an offset that goes back"));
            }
            next = message.offset + 1;
            messages.push(message);
        }
        let refund = Refund(self.tokens - left, self.refunds.0.clone());
        (self.next.offset, self.tokens) = (next, left);
        drop(self.deliveries.send(Delivery::Messages(messages, refund)));
        Ok(())
    }
}
