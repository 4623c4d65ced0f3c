//! Turns what a feed gives into one batch, and moves the lanes only behind what is really handed over.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::backend::{Event, Feed};
use super::batch::{MessageBatch, Spares};
use super::cursor::Cursor;
use super::dedupe::Deduplicator;
use super::lanes::Lanes;
use super::options::Values;
use crate::error::Result;
use crate::lock;

pub(super) struct Intake {
    feed: Box<dyn Feed>,
    events: Vec<Event>,
    spares: Spares,
    batch_messages: usize,
    batch_bytes: usize,
    /// What is left of the `limit`.
    allowed: usize,
}

impl Intake {
    pub(super) fn new(feed: Box<dyn Feed>, options: &Values) -> Self {
        let Values { batch_messages, batch_bytes, limit, .. } = *options;
        Self {
            feed,
            events: Vec::new(),
            spares: Spares::default(),
            batch_messages,
            batch_bytes,
            allowed: limit.unwrap_or(usize::MAX),
        }
    }

    pub(super) fn is_at_limit(&self) -> bool {
        self.allowed == 0
    }

    pub(super) fn moved(&self) -> Vec<u32> {
        self.feed.moved()
    }

    /// A batch, which is empty if nothing came within `wait` or all of it was dropped.
    pub(super) fn take(
        &mut self,
        wait: Duration,
        lanes: &Mutex<Lanes>,
        deduplicator: Option<&Mutex<Deduplicator>>,
        cancelled: &AtomicBool,
    ) -> Result<MessageBatch> {
        self.align(&mut lock(lanes))?;
        let first = self.feed.next(wait, &mut self.spares);
        let mut lanes = lock(lanes);
        if lanes.is_feed_stale {
            return Ok(self.spares.lend(Vec::new()));
        }
        if let Ok(None) = first {
            return lanes.trouble.take().map_or_else(|| Ok(self.spares.lend(Vec::new())), Err);
        }
        // Until the batch is handed over, the feed is ahead of the lanes.
        lanes.is_feed_stale = true;
        let mut deduplicator = deduplicator.map(lock);
        let gathered = self.gather(first, &lanes, deduplicator.as_deref());
        // Messages before a fault are handed over. The next call meets it again.
        if self.events.is_empty() {
            gathered.clone()?;
        }
        let verdicts = deduplicator.as_mut().map(|judge| judge.judge(&self.events, cancelled)).transpose()?;
        let finished = lanes.advance(&self.events);
        let paused = finished.into_iter().try_for_each(|partition| self.feed.pause(partition));
        lanes.is_feed_stale = gathered.is_err() || paused.is_err();

        let mut verdicts = verdicts.into_iter().flatten();
        let mut batch = Vec::with_capacity(self.events.len());
        batch.extend(self.events.drain(..).filter_map(|event| match event {
            Event::Message(received) => verdicts.next().unwrap_or(true).then_some(received),
            Event::Reached(_) => None,
        }));
        self.allowed -= batch.len();
        Ok(self.spares.lend(batch))
    }

    fn align(&mut self, lanes: &mut Lanes) -> Result<()> {
        if lanes.is_feed_stale {
            self.feed.assign(&lanes.unfinished()?)?;
            lanes.is_feed_stale = false;
        }
        Ok(())
    }

    fn gather(
        &mut self,
        first: Result<Option<Event>>,
        lanes: &Lanes,
        deduplicator: Option<&Deduplicator>,
    ) -> Result<()> {
        self.events.clear();
        let (mut next, mut bytes) = (first?, 0);
        // Near `max_ids`, the messages that fit must not fail with the one that does not.
        let most = self.batch_messages.min(self.allowed).min(deduplicator.map_or(usize::MAX, Deduplicator::room));
        while let Some(mut event) = next {
            if let Event::Message(received) = &event {
                let place = Cursor { partition: received.partition, offset: received.offset };
                if lanes.wants(place) {
                    deduplicator.iter().try_for_each(|deduplicator| deduplicator.check(received))?;
                    bytes += received.message.charge();
                } else {
                    event = Event::Reached(place);
                }
            }
            self.events.push(event);
            if self.events.len() >= most || bytes >= self.batch_bytes {
                break;
            }
            next = self.feed.next(Duration::ZERO, &mut self.spares)?;
        }
        Ok(())
    }
}
