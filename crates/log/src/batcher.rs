//! Turns what a fetcher gives into one batch, and moves the positions only past what is really handed over.

use std::sync::Mutex;
use std::time::Duration;

use crate::backend::Fetcher;
use crate::batch::{MessageBatch, Spares};
use crate::cursor::Cursor;
use crate::dedupe::Deduplicator;
use crate::event::Event;
use crate::message::Received;
use crate::options::ParsedOptions;
use crate::positions::Positions;
use crate::stop::{Stop, lock_or_stop};
use rangeio_avro::internal::lock;
use rangeio_avro::{ErrorKind, Result};

/// Says how many of a batch's first messages are handed over, which is at least one. The rest are read again.
/// It runs before the positions move, so that no commit can pass a message that it refuses.
pub(crate) type Screen<'a> = dyn FnMut(&[&Received]) -> Result<usize> + 'a;

pub(crate) struct Batcher {
    fetcher: Box<dyn Fetcher>,
    events: Vec<Event>,
    spares: Spares,
    batch_messages: usize,
    batch_bytes: usize,
    /// What is left of the `limit`.
    allowed: usize,
    /// A partition that is read alone, so that ids can expire, and for how many more messages.
    laggard: Option<(u32, usize)>,
}

impl Batcher {
    pub(crate) fn new(fetcher: Box<dyn Fetcher>, options: &ParsedOptions) -> Self {
        let ParsedOptions { batch_messages, batch_bytes, limit, .. } = *options;
        Self {
            fetcher,
            events: Vec::new(),
            spares: Spares::default(),
            batch_messages,
            batch_bytes,
            laggard: None,
            allowed: limit.unwrap_or(usize::MAX),
        }
    }

    pub(crate) fn is_at_limit(&self) -> bool {
        self.allowed == 0
    }

    pub(crate) fn allow_again(&mut self, messages: usize) {
        self.allowed = self.allowed.saturating_add(messages);
    }

    pub(crate) fn moved(&self) -> Vec<u32> {
        self.fetcher.moved()
    }

    /// A batch, which is empty if nothing came within `wait` or all of it was dropped.
    pub(crate) fn take(
        &mut self,
        wait: Duration,
        positions: &Mutex<Positions>,
        deduplicator: Option<&Mutex<Deduplicator>>,
        screen: Option<&mut Screen<'_>>,
        stop: &dyn Stop,
    ) -> Result<MessageBatch> {
        self.align(&mut lock(positions))?;
        let first = self.fetcher.next(wait, &mut self.spares, stop);
        let mut positions = lock(positions);
        if positions.is_fetcher_stale {
            return Ok(self.spares.lend(Vec::new()));
        }
        if let Ok(None) = first {
            return positions.monitor_error.take().map_or_else(|| Ok(self.spares.lend(Vec::new())), Err);
        }
        // Until the batch is handed over, the fetcher is ahead of the positions.
        positions.is_fetcher_stale = true;
        let mut deduplicator = deduplicator.map(|judge| lock_or_stop(judge, stop)).transpose()?;
        let laggard = self.laggard.take();
        let most = laggard.map_or(self.batch_messages, |(_, left)| left.min(self.batch_messages));
        let is_catching_up = laggard.is_some();
        deduplicator.iter_mut().for_each(|deduplicator| deduplicator.is_catching_up = is_catching_up);
        let gathered = self.gather(first, most, &positions, deduplicator.as_deref(), stop);
        // Messages before a fault are handed over. The next call meets it again.
        if self.events.is_empty() {
            gathered.clone()?;
        }
        let judged = deduplicator.as_mut().map(|judge| judge.judge(&positions.cursors(), &self.events, stop));
        if let (Some(Err(error)), Some(deduplicator)) = (&judged, &mut deduplicator)
            && error.kind() == ErrorKind::Limit
            && !is_catching_up
            && let Some(partition) = positions.laggard(&deduplicator.uneven_watermarks(stop)?)
        {
            // One message tells how late an unread partition is.
            self.laggard = Some((partition, if positions.is_unread(partition) { 1 } else { deduplicator.share() }));
            return Ok(self.spares.lend(Vec::new()));
        }
        let verdicts = judged.transpose()?;
        let is_cut = screen.map(|screen| self.cut(verdicts.as_deref(), screen)).transpose()? == Some(true);
        let left = |(partition, left): (u32, usize)| (partition, left.saturating_sub(self.events.len()));
        self.laggard = laggard.map(left).filter(|(_, left)| *left > 0);
        let finished = positions.advance(&self.events);
        let paused = finished.into_iter().try_for_each(|partition| self.fetcher.pause(partition));
        positions.is_fetcher_stale =
            is_cut || gathered.is_err() || paused.is_err() || (is_catching_up && self.laggard.is_none());

        let mut verdicts = verdicts.into_iter().flatten();
        let mut batch = Vec::with_capacity(self.events.len());
        batch.extend(self.events.drain(..).filter_map(|event| match event {
            Event::Message(received) => verdicts.next().unwrap_or(true).then_some(received),
            Event::Reached(_) => None,
        }));
        self.allowed -= batch.len();
        Ok(self.spares.lend(batch))
    }

    /// Drops the events from the first message that `screen` refuses. Says whether there was one.
    fn cut(&mut self, verdicts: Option<&[bool]>, screen: &mut Screen<'_>) -> Result<bool> {
        let mut verdicts = verdicts.unwrap_or_default().iter();
        let passed = self.events.iter().enumerate().filter_map(|(place, event)| match event {
            Event::Message(received) => verdicts.next().unwrap_or(&true).then_some((place, received)),
            Event::Reached(_) => None,
        });
        let (places, messages): (Vec<usize>, Vec<&Received>) = passed.unzip();
        let accepted = if messages.is_empty() { 0 } else { screen(&messages)? };
        Ok(places.get(accepted).map(|&place| self.events.truncate(place)).is_some())
    }

    fn align(&mut self, positions: &mut Positions) -> Result<()> {
        positions.is_fetcher_stale |=
            self.laggard.take_if(|(partition, _)| !positions.has_backlog(*partition)).is_some();
        if positions.is_fetcher_stale {
            let mut cursors = positions.unfinished()?;
            cursors.retain(|cursor| self.laggard.is_none_or(|(partition, _)| partition == cursor.partition));
            self.fetcher.assign(&cursors)?;
            positions.is_fetcher_stale = false;
        }
        Ok(())
    }

    fn gather(
        &mut self,
        first: Result<Option<Event>>,
        most: usize,
        positions: &Positions,
        deduplicator: Option<&Deduplicator>,
        stop: &dyn Stop,
    ) -> Result<()> {
        self.events.clear();
        let (mut next, mut bytes) = (first?, 0);
        // Near `max_ids`, the messages that fit must not fail with the one that does not.
        let most = most.min(self.allowed).min(deduplicator.map_or(usize::MAX, Deduplicator::room));
        while let Some(mut event) = next {
            if let Event::Message(received) = &event {
                let place = Cursor { partition: received.partition, offset: received.offset };
                if positions.wants(place) {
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
            next = self.fetcher.next(Duration::ZERO, &mut self.spares, stop)?;
        }
        Ok(())
    }
}
