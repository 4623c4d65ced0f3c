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

/// Looks at a batch before the positions move, so that no commit can pass a message that it refuses. It may run again
/// on fewer of the messages, and then only its last answer counts.
pub(crate) type Screen<'a> = dyn FnMut(&[&Received]) -> Result<Screened> + 'a;

pub(crate) struct Screened {
    /// How many of the first messages are handed over, which is at least one. The rest are read again.
    pub(crate) count: usize,
    /// The indices of those among them that are damaged, in order.
    pub(crate) skipped: Vec<usize>,
}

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
    /// The fetcher has given what was not handed over, or leaves out partitions.
    is_astray: bool,
    /// Where scouting has got to.
    scouted: Option<Positions>,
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
            is_astray: false,
            scouted: None,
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
        mut screen: Option<&mut Screen<'_>>,
        stop: &dyn Stop,
    ) -> Result<MessageBatch> {
        self.is_astray |= self.scouted.take().is_some();
        self.align(&mut lock(positions))?;
        let first = self.fetcher.next(wait, &mut self.spares, stop);
        let mut held = lock(positions);
        if held.is_fetcher_stale {
            return Ok(self.spares.lend(Vec::new()));
        }
        if let Ok(None) = first {
            return held.monitor_error.take().map_or_else(|| Ok(self.spares.lend(Vec::new())), Err);
        }
        self.is_astray = true;
        let lock_judge = || deduplicator.map(|judge| lock_or_stop(judge, stop)).transpose();
        let mut deduplicator = lock_judge()?;
        let laggard = self.laggard.take();
        let most = laggard.map_or(self.batch_messages, |(_, left)| left.min(self.batch_messages));
        let is_catching_up = laggard.is_some();
        deduplicator.iter_mut().for_each(|deduplicator| deduplicator.is_catching_up = is_catching_up);
        let gathered = self.gather(first, most, &held, deduplicator.as_deref(), stop);
        // Messages before a fault are handed over. The next call meets it again.
        if self.events.is_empty() {
            gathered.clone()?;
        }
        let (mut is_cut, mut damaged) = (false, Vec::new());
        // Before the ids are stored, or a bad message would hide its good replacement.
        if let Some(screen) = &mut screen {
            // It may wait for a schema registry, and commits must not.
            drop((deduplicator, held));
            (is_cut, damaged) = self.cut(&[], screen)?;
            (held, deduplicator) = (lock(positions), lock_judge()?);
            if held.is_fetcher_stale {
                return Ok(self.spares.lend(Vec::new()));
            }
        }
        let mut positions = held;
        let judged = deduplicator.as_mut().map(|judge| judge.judge(&positions.cursors(), &self.events, &damaged, stop));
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
        if let Some((screen, verdicts)) = screen.zip(verdicts.as_ref().filter(|verdicts| verdicts.contains(&false))) {
            is_cut |= self.cut(verdicts, screen)?.0;
        }
        let left = |(partition, left): (u32, usize)| (partition, left.saturating_sub(self.events.len()));
        self.laggard = laggard.map(left).filter(|(_, left)| *left > 0);
        let finished = positions.advance(&self.events);
        let paused = finished.into_iter().try_for_each(|partition| self.fetcher.pause(partition));
        self.is_astray = is_cut || gathered.is_err() || paused.is_err() || (is_catching_up && self.laggard.is_none());

        let mut verdicts = verdicts.into_iter().flatten();
        let mut batch = Vec::with_capacity(self.events.len());
        batch.extend(self.events.drain(..).filter_map(|event| match event {
            Event::Message(received) => verdicts.next().unwrap_or(true).then_some(received),
            Event::Reached(_) => None,
        }));
        self.allowed -= batch.len();
        Ok(self.spares.lend(batch))
    }

    /// The batch after the last one that was scouted, and no position moves. `None` at the end.
    pub(crate) fn scout(
        &mut self,
        wait: Duration,
        positions: &Mutex<Positions>,
        screen: Option<&mut Screen<'_>>,
        stop: &dyn Stop,
    ) -> Result<Option<MessageBatch>> {
        let mut real = lock(positions);
        let mut ahead = self.scouted.take().filter(|_| !real.is_fetcher_stale).unwrap_or_else(|| real.clone());
        (ahead.monitor_error, real.is_fetcher_stale) = (real.monitor_error.take(), false);
        drop(real);
        let (is_finished, ahead) = (ahead.is_finished(), Mutex::new(ahead));
        let allowed = std::mem::replace(&mut self.allowed, usize::MAX);
        let batch = (!is_finished).then(|| self.take(wait, &ahead, None, screen, stop));
        (self.allowed, self.scouted) = (allowed, ahead.into_inner().ok());
        batch.transpose()
    }

    /// Drops the events from the first message that `screen` refuses. Says whether there was one, and which it skips.
    fn cut(&mut self, verdicts: &[bool], screen: &mut Screen<'_>) -> Result<(bool, Vec<usize>)> {
        let mut verdicts = verdicts.iter();
        let passed = self.events.iter().enumerate().filter_map(|(place, event)| match event {
            Event::Message(received) => verdicts.next().unwrap_or(&true).then_some((place, received)),
            Event::Reached(_) => None,
        });
        let (places, messages): (Vec<usize>, Vec<&Received>) = passed.unzip();
        if messages.is_empty() {
            return Ok((false, Vec::new()));
        }
        let Screened { count, skipped } = screen(&messages)?;
        Ok((places.get(count).map(|&place| self.events.truncate(place)).is_some(), skipped))
    }

    fn align(&mut self, positions: &mut Positions) -> Result<()> {
        self.is_astray |= self.laggard.take_if(|(partition, _)| !positions.has_backlog(*partition)).is_some();
        if self.is_astray || positions.is_fetcher_stale {
            let mut cursors = positions.unfinished()?;
            cursors.retain(|cursor| self.laggard.is_none_or(|(partition, _)| partition == cursor.partition));
            self.fetcher.assign(&cursors)?;
            (self.is_astray, positions.is_fetcher_stale) = (false, false);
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
