//! What a fetcher wants of one partition: where it is, its tokens, and where the messages go.

use std::sync::mpsc::Sender;
use std::time::UNIX_EPOCH;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tonic::Status;

use super::continuity::Continuity;
use super::messages::{offset, received};
use super::proto::SequencedMessage;
use super::retry::{Reply, violation};
use crate::cursor::Cursor;
use crate::history::Witness;
use crate::message::Received;

pub(super) enum Delivery {
    Messages(Vec<Received>, Refund),
    Failure(u32, Status),
}

/// Gives byte tokens back to the server when it is dropped.
pub(super) struct Refund(i64, UnboundedSender<i64>);

impl Drop for Refund {
    fn drop(&mut self) {
        // A reading that has ended needs no tokens.
        _ = self.1.send(self.0);
    }
}

pub(super) struct Reading {
    /// Just after what has been delivered.
    pub(super) next: Cursor,
    /// The byte tokens that the server has, or gets with the next grant.
    pub(super) tokens: i64,
    refunds: (UnboundedSender<i64>, UnboundedReceiver<i64>),
    deliveries: Sender<Delivery>,
}

impl Reading {
    pub(super) fn new(next: Cursor, tokens: i64, deliveries: Sender<Delivery>) -> Self {
        Self { next, tokens, refunds: unbounded_channel(), deliveries }
    }

    pub(super) async fn refund(&mut self) -> Option<i64> {
        self.refunds.1.recv().await.inspect(|bytes| self.tokens += bytes)
    }

    pub(super) fn fail(self, failure: Status) {
        drop(self.deliveries.send(Delivery::Failure(self.next.partition, failure)));
    }

    /// Fails if the partition, which begins at `start`, has lost what is to be read next.
    pub(super) fn check_start(&self, start: u64) -> Reply<()> {
        let next = self.next.offset;
        if start <= next {
            return Ok(());
        }
        let cause = format!("offsets {next} to {} have been deleted; seek to the beginning to go on", start - 1);
        Err(Status::out_of_range(cause))
    }

    pub(super) async fn deliver(&mut self, batch: Vec<SequencedMessage>, continuity: &Continuity) -> Reply<()> {
        let Cursor { partition, offset: mut next } = self.next;
        let first = offset(batch.first().ok_or_else(|| violation("an answer without messages"))?.cursor)?;
        // Lite passes over expired messages without a word. That looks like a gap, which is allowed.
        if first > next {
            self.check_start(continuity.route.topic.first_at(partition, UNIX_EPOCH).await?.unwrap_or(first))?;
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
        messages.last().iter().for_each(|last| continuity.note(partition, Witness::of(last)));
        continuity.route.topic.note_head(partition, next);
        let refund = Refund(self.tokens - left, self.refunds.0.clone());
        (self.next.offset, self.tokens) = (next, left);
        drop(self.deliveries.send(Delivery::Messages(messages, refund)));
        Ok(())
    }
}
