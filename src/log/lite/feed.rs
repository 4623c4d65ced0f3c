//! Joins the streams of a Lite subscription's partitions.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::client::Task;
use super::subscribe::{Delivery, PartitionReader, Refund};
use super::subscription::LiteSubscription;
use crate::error::Result;
use crate::log::backend::{Event, Feed};
use crate::log::batch::Spares;
use crate::log::cursor::Cursor;
use crate::log::message::Received;

/// A partition with fewer tokens than its next message has bytes would wait for ever.
const FEWEST_TOKENS: usize = 4 << 20;
const MOST_TOKENS: usize = 100 << 20;

pub(super) struct LiteFeed {
    subscription: LiteSubscription,
    buffer_bytes: usize,
    readers: BTreeMap<u32, Task>,
    deliveries: Receiver<Delivery>,
    /// Its tokens go back once all of it has been taken.
    current: Option<(std::vec::IntoIter<Received>, Refund)>,
    moved: Vec<u32>,
}

impl LiteFeed {
    pub(super) fn new(subscription: LiteSubscription, buffer_bytes: usize) -> Self {
        let (_, deliveries) = channel();
        Self { subscription, buffer_bytes, readers: BTreeMap::new(), deliveries, current: None, moved: Vec::new() }
    }
}

impl Feed for LiteFeed {
    fn assign(&mut self, cursors: &[Cursor]) -> Result<()> {
        let (sender, deliveries) = channel();
        (self.readers, self.deliveries, self.current, self.moved) = (BTreeMap::new(), deliveries, None, Vec::new());
        let tokens = (self.buffer_bytes / cursors.len().max(1)).clamp(FEWEST_TOKENS, MOST_TOKENS) as i64;
        for &cursor in cursors {
            let reader = PartitionReader::new(self.subscription.clone(), cursor, tokens, sender.clone());
            self.readers.insert(cursor.partition, self.subscription.topic.client.spawn(reader.run()));
        }
        Ok(())
    }

    fn pause(&mut self, partition: u32) -> Result<()> {
        self.readers.remove(&partition);
        Ok(())
    }

    fn next(&mut self, mut wait: Duration, _: &mut Spares) -> Result<Option<Event>> {
        loop {
            if let Some(received) = self.current.as_mut().and_then(|(messages, _)| messages.next()) {
                return Ok(Some(Event::Message(received)));
            }
            self.current = None;
            match self.deliveries.recv_timeout(std::mem::take(&mut wait)) {
                Ok(Delivery::Messages(messages, refund)) => self.current = Some((messages.into_iter(), refund)),
                Ok(Delivery::Reset(partition)) => self.moved.push(partition),
                Ok(Delivery::Failure(partition, status)) if self.readers.contains_key(&partition) => {
                    let what = format!("read partition {partition} of {}", self.subscription.path);
                    return Err(self.subscription.topic.client.explain(&what, &status));
                }
                Ok(Delivery::Failure(..)) => {}
                Err(_) => return Ok(None),
            }
        }
    }

    fn moved(&self) -> Vec<u32> {
        self.moved.clone()
    }
}
