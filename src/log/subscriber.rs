//! Reads a subscription.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use super::backend::{NEVER, Subscription};
use super::cursor::{Cursor, PartitionStatus, Target, check_partition};
use super::database::Database;
use super::dedupe::Deduplicator;
use super::intake::Intake;
use super::lanes::{Lanes, not_read};
use super::message::Received;
use super::monitor;
use super::name::Name;
use super::options::Values;
use super::worker::Worker;
use crate::error::{Error, Result};
use crate::lock;

/// A waiting call notices a cancel, a drain or a seek within this time.
const LONGEST_WAIT: Duration = Duration::from_millis(50);

/// Reads one subscription, in order per partition. Any thread may call it.
///
/// Its cursors move only when it is told to commit. An error hands over nothing and moves nothing, so the
/// call can be tried again.
pub struct Subscriber {
    _monitor: Worker,
    // Locked in this order.
    intake: Mutex<Intake>,
    pub(super) lanes: Arc<Mutex<Lanes>>,
    deduplicator: Option<Mutex<Deduplicator>>,
    pub(super) name: Name,
    pub(super) subscription: Arc<dyn Subscription>,
    follows: bool,
    is_cancelled: AtomicBool,
    is_draining: AtomicBool,
}

/// What [`Subscriber::next`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Next {
    /// At least one message.
    Messages(Vec<Received>),
    /// Nothing yet.
    Timeout,
    /// The head or the `limit` was reached, or the subscriber was drained.
    End,
}

impl Subscriber {
    pub(super) fn new(
        name: Name,
        subscription: Arc<dyn Subscription>,
        state: &Database,
        options: &Values,
    ) -> Result<Self> {
        let topic = subscription.topic();
        let count = topic.bounds(&NEVER)?.len() as u32;
        let partitions: Vec<u32> = options.partitions.clone().map_or_else(|| (0..count).collect(), Vec::from_iter);
        partitions.iter().try_for_each(|&partition| check_partition(partition, count, topic.name()))?;
        // In this order, so that a reader that has just left cannot have committed past the bounds.
        subscription.claim(&partitions)?;
        let committed = subscription.cursors(count, &NEVER)?;
        let watermark = monitor::idle_watermark(options);
        let bounds = topic.bounds(&NEVER)?;
        let mut cursors = resolve(&*subscription, &partitions, options.from.unwrap_or(Target::Beginning), &bounds)?;
        let mut lanes = Lanes::default();
        for cursor in &mut cursors {
            let index = cursor.partition as usize;
            cursor.offset = committed[index].filter(|_| options.from.is_none()).unwrap_or(cursor.offset);
            lanes.place(*cursor, &bounds[index], options.follow);
        }
        lanes.note_heads(&bounds, watermark);
        let deduplicator = || Deduplicator::open(state, &topic.identity()?, name.short(), &partitions, options);
        let deduplicator = options.deduplicate.then(deduplicator).transpose()?.map(Mutex::new);
        let lanes = Arc::new(Mutex::new(lanes));
        Ok(Self {
            intake: Mutex::new(Intake::new(subscription.feed(options)?, options)),
            _monitor: monitor::start(subscription.clone(), lanes.clone(), options.clone())?,
            lanes,
            deduplicator,
            name,
            subscription,
            follows: options.follow,
            is_cancelled: AtomicBool::new(false),
            is_draining: AtomicBool::new(false),
        })
    }

    /// The next batch of messages. It waits up to `timeout` for the first, and not at all for more.
    pub fn next(&self, timeout: Duration) -> Result<Next> {
        let began = Instant::now();
        loop {
            let mut intake = lock(&self.intake);
            if self.is_cancelled.load(SeqCst) {
                return Err(Error::cancelled());
            }
            if self.is_draining.load(SeqCst) || intake.is_at_limit() || lock(&self.lanes).is_finished() {
                return Ok(Next::End);
            }
            let wait = timeout.saturating_sub(began.elapsed()).min(LONGEST_WAIT);
            let messages = intake.take(wait, &self.lanes, self.deduplicator.as_ref(), &self.is_cancelled)?;
            if !messages.is_empty() {
                return Ok(Next::Messages(messages));
            }
            if began.elapsed() >= timeout {
                return Ok(Next::Timeout);
            }
        }
    }

    /// Each partition's cursor behind all that [`Subscriber::next`] has returned.
    pub fn positions(&self) -> Vec<Cursor> {
        lock(&self.lanes).positions()
    }

    /// Commits all that [`Subscriber::next`] has returned.
    pub fn commit(&self) -> Result<()> {
        self.commit_cursors(&self.positions())
    }

    /// Commits cursors up to which this subscriber has read. Other partitions stay as they are.
    pub fn commit_cursors(&self, cursors: &[Cursor]) -> Result<()> {
        let watermarks = {
            let lanes = lock(&self.lanes);
            let at = |cursor: &Cursor| Ok((cursor.partition, lanes.watermark_at(*cursor)?));
            cursors.iter().map(at).collect::<Result<Vec<_>>>()?
        };
        self.sync_ids()?;
        self.subscription.commit(cursors)?;
        self.deduplicator.iter().try_for_each(|deduplicator| lock(deduplicator).expire(&watermarks))
    }

    pub(super) fn sync_ids(&self) -> Result<()> {
        self.deduplicator.iter().try_for_each(|deduplicator| lock(deduplicator).sync())
    }

    /// Goes on at `target` in one partition, or in all that are read. It commits nothing.
    pub fn seek(&self, partition: Option<u32>, target: Target) -> Result<()> {
        let own = lock(&self.lanes).partitions();
        let partitions = match partition {
            Some(partition) if !own.contains(&partition) => return Err(not_read(partition)),
            Some(partition) => vec![partition],
            None => own,
        };
        let bounds = self.subscription.topic().bounds(&NEVER)?;
        self.place(&resolve(&*self.subscription, &partitions, target, &bounds)?, &bounds)
    }

    pub(super) fn place(&self, cursors: &[Cursor], bounds: &[Range<u64>]) -> Result<()> {
        let mut lanes = lock(&self.lanes);
        for &cursor in cursors {
            lanes.place(cursor, held(&*self.subscription, bounds, cursor.partition)?, self.follows);
        }
        Ok(())
    }

    /// How far each partition has been read, with its head and backlog as they are now.
    pub fn status(&self) -> Result<Vec<PartitionStatus>> {
        let (positions, bounds) = (self.positions(), self.subscription.topic().bounds(&NEVER)?);
        let status =
            |cursor: Cursor| Ok(PartitionStatus::new(cursor, held(&*self.subscription, &bounds, cursor.partition)?));
        positions.into_iter().map(status).collect()
    }

    /// The publish time up to which every partition has been read, once that is known.
    ///
    /// It advances while partitions are idle, never passes the clock, and goes back only with a seek.
    pub fn watermark(&self) -> Option<SystemTime> {
        lock(&self.lanes).watermark()
    }

    /// Makes waiting and later calls of [`Subscriber::next`] return [`Next::End`]. Commit afterwards.
    pub fn drain(&self) {
        self.is_draining.store(true, SeqCst);
    }

    /// Makes waiting and later calls of [`Subscriber::next`] fail. Committing still works.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, SeqCst);
    }
}

fn held<'a>(subscription: &dyn Subscription, bounds: &'a [Range<u64>], partition: u32) -> Result<&'a Range<u64>> {
    check_partition(partition, bounds.len() as u32, subscription.topic().name())?;
    Ok(&bounds[partition as usize])
}

fn resolve(
    subscription: &dyn Subscription,
    partitions: &[u32],
    target: Target,
    bounds: &[Range<u64>],
) -> Result<Vec<Cursor>> {
    let by_time = match target {
        Target::Time(time) => subscription.topic().offsets_at(partitions, time)?,
        _ => vec![None; partitions.len()],
    };
    let cursor = |(&partition, by_time): (&u32, Option<u64>)| {
        let held = held(subscription, bounds, partition)?;
        let offset = match target {
            Target::Beginning => held.start,
            Target::End => held.end,
            Target::Offset(offset) => offset,
            Target::Time(_) => by_time.unwrap_or(held.end).clamp(held.start, held.end),
        };
        Cursor { partition, offset }.check_within(held).map(|()| Cursor { partition, offset })
    };
    partitions.iter().zip(by_time).map(cursor).collect()
}
