//! Reads a subscription.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, TryLockError};
use std::time::{Duration, Instant, SystemTime};

use super::backend::{Bounds, NEVER, Subscription, Topic};
use super::batch::MessageBatch;
use super::cursor::{Cursor, PartitionStatus, SeekTarget, check_partitions, partitions_of};
use super::database::Database;
use super::dedupe::Deduplicator;
use super::intake::Intake;
use super::lanes::{Lanes, not_read};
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
    committing: Mutex<()>,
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
#[non_exhaustive]
pub enum Next {
    /// At least one message.
    Messages(MessageBatch),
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
        let count = topic.partitions(&NEVER)?;
        let partitions: Vec<u32> = options.partitions.clone().map_or_else(|| (0..count).collect(), Vec::from_iter);
        check_partitions(&partitions, count, topic.name())?;
        if matches!(options.from, Some(SeekTarget::Offset(_))) && options.partitions.is_none() && count > 1 {
            let cause = format!("topic {} has {count} partitions, each with its own offsets", topic.name());
            return Err(Error::argument(cause).with_advice("to start at an offset, also give the option partitions"));
        }
        let watermark = monitor::idle_watermark(options);
        let (committed, bounds) = take_over(&*subscription, &partitions)?;
        let mut lanes = Lanes::default();
        for cursor in options.from.map_or(Ok(committed.clone()), |target| resolve(topic, target, &bounds))? {
            lanes.place(cursor, &bounds[&cursor.partition], options.follow);
        }
        lanes.note_heads(&bounds, watermark);
        let deduplicator = || Deduplicator::open(state, &topic.identity()?, name.short(), &committed, options);
        let deduplicator = options.deduplicate.then(deduplicator).transpose()?.map(Mutex::new);
        let lanes = Arc::new(Mutex::new(lanes));
        Ok(Self {
            intake: Mutex::new(Intake::new(subscription.feed(options)?, options)),
            _monitor: monitor::start(subscription.clone(), lanes.clone(), options.clone())?,
            committing: Mutex::default(),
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
            if self.is_cancelled.load(SeqCst) {
                return Err(Error::cancelled());
            }
            // Another thread's call may hold it for longer than this one may wait.
            let mut intake = match self.intake.try_lock() {
                Ok(intake) => intake,
                Err(TryLockError::Poisoned(_)) => return Err(Error::internal("an earlier read panicked")),
                Err(TryLockError::WouldBlock) if began.elapsed() >= timeout => return Ok(Next::Timeout),
                Err(TryLockError::WouldBlock) => {
                    std::thread::sleep(Duration::from_millis(1));
                    continue;
                }
            };
            let moved = intake.moved();
            if !moved.is_empty() {
                self.follow_moves(&moved)?;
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
        let _turn = lock(&self.committing);
        let lanes = lock(&self.lanes);
        let cursors: Vec<Cursor> = cursors.iter().copied().filter(|&cursor| !lanes.is_revoked(cursor)).collect();
        let at = |cursor: &Cursor| Ok((*cursor, lanes.watermark_at(*cursor)?));
        let watermarks = cursors.iter().map(at).collect::<Result<Vec<_>>>()?;
        drop(lanes);
        self.sync_ids()?;
        self.subscription.commit(&cursors)?;
        self.deduplicator.iter().try_for_each(|deduplicator| lock(deduplicator).expire(&watermarks))
    }

    pub(super) fn sync_ids(&self) -> Result<()> {
        self.deduplicator.iter().try_for_each(|deduplicator| lock(deduplicator).sync())
    }

    /// Goes on at `target` in one partition, or in all that are read. It commits nothing.
    pub fn seek(&self, partition: Option<u32>, target: SeekTarget) -> Result<()> {
        let own = lock(&self.lanes).partitions();
        let partitions = match partition {
            Some(partition) if !own.contains(&partition) => return Err(not_read(partition)),
            Some(partition) => vec![partition],
            None => own,
        };
        let bounds = self.subscription.topic().bounds(&partitions, &NEVER)?;
        self.place(&resolve(self.subscription.topic(), target, &bounds)?, &bounds);
        Ok(())
    }

    pub(super) fn place(&self, cursors: &[Cursor], bounds: &Bounds) {
        let mut lanes = lock(&self.lanes);
        cursors.iter().for_each(|&cursor| lanes.place(cursor, &bounds[&cursor.partition], self.follows));
    }

    /// Goes on where an administrator has put the cursors. No commit may land in between.
    fn follow_moves(&self, partitions: &[u32]) -> Result<()> {
        let _turn = lock(&self.committing);
        lock(&self.lanes).revoke(partitions);
        take_over(&*self.subscription, partitions).map(|(cursors, bounds)| self.place(&cursors, &bounds))
    }

    /// How far each partition has been read, with its head and backlog as they are now.
    pub fn status(&self) -> Result<Vec<PartitionStatus>> {
        let positions = self.positions();
        let bounds = self.subscription.topic().bounds(&partitions_of(&positions), &NEVER)?;
        Ok(positions.into_iter().map(|cursor| PartitionStatus::new(cursor, &bounds[&cursor.partition])).collect())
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

/// Becomes the partitions' reader, and returns where their subscription stands.
fn take_over(subscription: &dyn Subscription, partitions: &[u32]) -> Result<(Vec<Cursor>, Bounds)> {
    // In this order, so that a reader that has just left cannot have committed past the bounds.
    subscription.claim(partitions)?;
    let committed = subscription.cursors(partitions.iter().max().map_or(0, |last| last + 1), &NEVER)?;
    let bounds = subscription.topic().bounds(partitions, &NEVER)?;
    let cursor = |(&partition, held): (&u32, &Range<u64>)| Cursor {
        partition,
        offset: committed[partition as usize].unwrap_or(held.start),
    };
    Ok((bounds.iter().map(cursor).collect(), bounds))
}

fn resolve(topic: &dyn Topic, target: SeekTarget, bounds: &Bounds) -> Result<Vec<Cursor>> {
    let by_time = match target {
        SeekTarget::Time(time) => topic.offsets_at(&Vec::from_iter(bounds.keys().copied()), time)?,
        _ => vec![None; bounds.len()],
    };
    let cursor = |((&partition, held), by_time): ((&u32, &Range<u64>), Option<u64>)| {
        let offset = match target {
            SeekTarget::Beginning => held.start,
            SeekTarget::End => held.end,
            SeekTarget::Offset(offset) => offset,
            SeekTarget::Time(_) => by_time.unwrap_or(held.end).clamp(held.start, held.end),
        };
        Cursor { partition, offset }.check_within(held).map(|()| Cursor { partition, offset })
    };
    bounds.iter().zip(by_time).map(cursor).collect()
}
