//! Reads a subscription.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, TryLockError};
use std::time::{Duration, Instant, SystemTime};

use crate::backend::{Bounds, Subscription, Topic, replaced};
use crate::batch::MessageBatch;
use crate::batcher::{Batcher, Screen};
use crate::commits::Commits;
use crate::cursor::{Cursor, PartitionStatus, SeekTarget, check_partitions, partitions_of};
use crate::decoders::Decoders;
use crate::dedupe::{Deduplicator, StateFile};
use crate::history::History;
use crate::monitor;
use crate::name::Name;
use crate::options::ParsedOptions;
use crate::positions::{Placement, Positions, not_read};
use crate::replacement::is_same_topic;
use crate::stop::{CancelCheck, Stop, lock_or_stop};
use crate::worker::Worker;
use rangeio_avro::internal::lock;
use rangeio_avro::{Damage, DecoderOptions, Error, Result};

/// A waiting call notices a cancel, a drain or a seek within this time.
const LONGEST_WAIT: Duration = Duration::from_millis(50);

/// Reads one subscription, in order per partition. Any thread may call it.
///
/// Its cursors move only when it is told to commit. An error hands over nothing and moves nothing, so the
/// call can be tried again.
///
/// ```
/// use std::time::Duration;
/// use rangeio_log::{Log, Message, Next, Options};
///
/// # let folder = tempfile::tempdir()?;
/// # let log = Log::open(folder.path().join("rangeio.db").to_str().unwrap(), &Options::new())?;
/// # log.create_topic("orders", 1)?;
/// # log.create_subscription("billing", "orders")?;
/// # let publisher = log.publisher("orders", &Options::new())?;
/// # publisher.publish_all(&[Message::new("tea"), Message::new("coffee")])?;
/// # publisher.flush()?;
/// let subscriber = log.subscriber("billing", &Options::new())?;
/// while let Next::Messages(batch) = subscriber.next(Duration::MAX)? {
///     for received in &batch {
///         println!("offset {}: {:?}", received.offset, received.message.data);
///     }
///     subscriber.commit()?;
/// }
/// assert_eq!(log.status("billing", None)?[0].cursor, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Subscriber {
    pub(crate) shared: Arc<Shared>,
    pub(crate) cancel_check: CancelCheck,
}

/// What a subscriber and its views have in common.
pub(crate) struct Shared {
    _monitor: Worker,
    // Locked in this order.
    batcher: Mutex<Batcher>,
    committing: Mutex<()>,
    pub(crate) positions: Arc<Mutex<Positions>>,
    deduplicator: Option<Mutex<Deduplicator>>,
    pub(crate) decoders: Option<Mutex<Decoders>>,
    /// Reports that the caller has not taken yet.
    pub(crate) damage: Mutex<VecDeque<Damage>>,
    pub(crate) name: Name,
    pub(crate) identity: String,
    pub(crate) subscription: Arc<dyn Subscription>,
    commits: Arc<Commits>,
    follows: bool,
    pub(crate) reads_are_cancelled: Arc<AtomicBool>,
    is_draining: AtomicBool,
}

/// What [`Subscriber::next`] or [`Subscriber::next_batch`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Next<T = MessageBatch> {
    /// At least one message.
    Messages(T),
    /// Nothing yet.
    Timeout,
    /// The head or the `limit` was reached, or the subscriber was drained.
    End,
}

impl<T> Next<T> {
    #[doc(hidden)]
    pub fn try_map<U>(self, change: impl FnOnce(T) -> Result<U>) -> Result<Next<U>> {
        Ok(match self {
            Self::Messages(messages) => Next::Messages(change(messages)?),
            Self::Timeout => Next::Timeout,
            Self::End => Next::End,
        })
    }
}

impl Subscriber {
    pub(crate) fn new(
        name: Name,
        subscription: Arc<dyn Subscription>,
        state: &StateFile,
        commits: Arc<Commits>,
        (options, decoding): (&ParsedOptions, &DecoderOptions),
        stop: &dyn Stop,
    ) -> Result<Self> {
        let decoders = Decoders::new(&subscription, options, decoding, stop)?.map(Mutex::new);
        let topic = subscription.topic();
        let count = topic.partitions(stop)?;
        let partitions: Vec<u32> = options.partitions.clone().map_or_else(|| (0..count).collect(), Vec::from_iter);
        check_partitions(&partitions, count, topic.name())?;
        if matches!(options.from, Some(SeekTarget::Offset(_))) && options.partitions.is_none() && count > 1 {
            let cause = format!("topic {} has {count} partitions, each with its own offsets", topic.name());
            return Err(Error::argument(cause).with_advice("to start at an offset, also give the option partitions"));
        }
        let identity = topic.identity(stop)?;
        if let Some(earlier) = &options.history
            && !is_same_topic(earlier, &identity, topic, stop)?
        {
            return Err(replaced(topic.name()));
        }
        let watermark = monitor::idle_watermark(options);
        let (mut committed, bounds) = take_over(&*subscription, &partitions, stop)?;
        let deduplicator = || {
            let mut deduplicator = Deduplicator::open(state, topic, &identity, name.short(), options, stop)?;
            deduplicator.start(&mut committed, &bounds, stop).map(|()| Mutex::new(deduplicator))
        };
        let deduplicator = options.deduplicate.then(deduplicator).transpose()?;
        let mut positions = Positions::default();
        positions.witnesses.extend(options.history.iter().flat_map(|earlier| &earlier.witnesses));
        let sought = options.from.map(|target| resolve(topic, target, &bounds, stop)).transpose()?;
        for cursor in sought.unwrap_or_else(|| or_oldest(&committed, &bounds)) {
            positions.place(cursor, &bounds[&cursor.partition], options.follow);
            match options.from {
                Some(_) => positions.note_placement(cursor.partition, Placement::Seek),
                None if committed.contains_key(&cursor.partition) => {}
                None => positions.note_placement(cursor.partition, Placement::Oldest),
            }
        }
        positions.end_at(&ends(topic, &bounds, options.follow, stop)?);
        positions.note_heads(&bounds, watermark);
        let positions = Arc::new(Mutex::new(positions));
        let shared = Shared {
            batcher: Mutex::new(Batcher::new(subscription.fetcher(options, stop)?, options)),
            _monitor: monitor::start(subscription.clone(), count, positions.clone(), options.clone())?,
            committing: Mutex::default(),
            positions,
            deduplicator,
            decoders,
            damage: Mutex::default(),
            name,
            identity,
            subscription,
            commits,
            follows: options.follow,
            reads_are_cancelled: Arc::default(),
            is_draining: AtomicBool::new(false),
        };
        Ok(Self { shared: Arc::new(shared), cancel_check: CancelCheck::default() })
    }

    /// A view of the same subscriber whose calls fail as cancelled once `is_cancelled` returns true. The subscriber
    /// stays usable. See [`Log::with_cancel`](crate::Log::with_cancel) for the rules of the function.
    ///
    /// - A cancelled read hands over nothing, and a cancelled seek moves nothing.
    /// - A cancelled commit may or may not have taken effect.
    /// - A cancelled export or copy moves the subscriber back to what it had stored, so running it again loses nothing.
    pub fn with_cancel(&self, is_cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { shared: self.shared.clone(), cancel_check: CancelCheck::new(is_cancelled) }
    }

    /// What ends a call's waits. It fails if the call is cancelled already.
    pub(crate) fn begin(&self) -> Result<&dyn Stop> {
        self.cancel_check.check()?;
        Ok(&self.cancel_check)
    }

    /// The next batch of messages. It waits up to `timeout` for the first, and not at all for more.
    pub fn next(&self, timeout: Duration) -> Result<Next> {
        self.next_through(None, timeout)
    }

    pub(crate) fn next_through(&self, mut screen: Option<&mut Screen<'_>>, timeout: Duration) -> Result<Next> {
        let Shared { positions, deduplicator, .. } = &*self.shared;
        self.wait_for(timeout, |batcher, wait, stop| {
            batcher.take(wait, positions, deduplicator.as_ref(), screen.as_deref_mut(), stop).map(Some)
        })
    }

    /// Calls `take` until it gives messages, or `None` for the end.
    pub(crate) fn wait_for(
        &self,
        timeout: Duration,
        mut take: impl FnMut(&mut Batcher, Duration, &dyn Stop) -> Result<Option<MessageBatch>>,
    ) -> Result<Next> {
        let (began, stop) = (Instant::now(), &(&*self.shared.reads_are_cancelled, &self.cancel_check));
        loop {
            stop.check()?;
            // Another thread's call may hold it for longer than this one may wait.
            let mut batcher = match self.shared.batcher.try_lock() {
                Ok(batcher) => batcher,
                Err(TryLockError::Poisoned(_)) => return Err(Error::internal("an earlier read panicked")),
                Err(TryLockError::WouldBlock) if began.elapsed() >= timeout => return Ok(Next::Timeout),
                Err(TryLockError::WouldBlock) => {
                    std::thread::sleep(Duration::from_millis(1));
                    continue;
                }
            };
            let moved = batcher.moved();
            if !moved.is_empty() {
                self.follow_moves(&moved, stop)?;
            }
            if self.shared.is_draining.load(SeqCst)
                || batcher.is_at_limit()
                || lock(&self.shared.positions).is_finished()
            {
                return Ok(Next::End);
            }
            let wait = timeout.saturating_sub(began.elapsed()).min(LONGEST_WAIT);
            let Some(messages) = take(&mut batcher, wait, stop)? else { return Ok(Next::End) };
            if !messages.is_empty() {
                return Ok(Next::Messages(messages));
            }
            if began.elapsed() >= timeout {
                return Ok(Next::Timeout);
            }
        }
    }

    /// For each partition, the offset just after the last message that [`Subscriber::next`] has returned.
    pub fn positions(&self) -> Vec<Cursor> {
        lock(&self.shared.positions).cursors()
    }

    /// Text that names the topic as it has been read. Store it with positions that you keep yourself, and give it to
    /// the next subscriber as the option `history`. That fails if the topic was created again, or restored.
    pub fn history(&self) -> String {
        self.current_history().to_string()
    }

    pub(crate) fn current_history(&self) -> History {
        History { identity: self.shared.identity.clone(), witnesses: lock(&self.shared.positions).witnesses.clone() }
    }

    /// Commits all that [`Subscriber::next`] has returned.
    pub fn commit(&self) -> Result<()> {
        let cursors = lock_or_stop(&self.shared.positions, &self.cancel_check)?.cursors();
        self.commit_cursors(&cursors)
    }

    /// Commits cursors up to which this subscriber has read. Other partitions stay as they are.
    pub fn commit_cursors(&self, cursors: &[Cursor]) -> Result<()> {
        let stop = self.begin()?;
        let _turn = lock_or_stop(&self.shared.committing, stop)?;
        let positions = lock_or_stop(&self.shared.positions, stop)?;
        let cursors: Vec<Cursor> = cursors.iter().copied().filter(|&cursor| !positions.is_revoked(cursor)).collect();
        let at = |cursor: &Cursor| Ok((*cursor, positions.watermark_at(*cursor)?));
        let watermarks = cursors.iter().map(at).collect::<Result<Vec<_>>>()?;
        drop(positions);
        self.sync_ids()?;
        self.shared.commits.commit(&self.shared.name, &self.shared.subscription, &cursors, &self.cancel_check)?;
        self.shared
            .deduplicator
            .iter()
            .try_for_each(|deduplicator| lock_or_stop(deduplicator, stop)?.expire(&watermarks, stop))
    }

    /// Goes back to `cursors`, so that the `messages` that were returned since are read again, within the `limit`.
    #[doc(hidden)]
    pub fn rewind(&self, cursors: &[Cursor], messages: usize) {
        let mut batcher = lock(&self.shared.batcher);
        batcher.allow_again(messages);
        lock(&self.shared.positions).rewind(cursors);
    }

    pub(crate) fn sync_ids(&self) -> Result<()> {
        let stop = &self.cancel_check;
        self.shared.deduplicator.iter().try_for_each(|deduplicator| lock_or_stop(deduplicator, stop)?.sync(stop))
    }

    /// Goes on at `target` in one partition, or in all that are read. It commits nothing.
    pub fn seek(&self, partition: Option<u32>, target: SeekTarget) -> Result<()> {
        let stop = self.begin()?;
        let own = lock_or_stop(&self.shared.positions, stop)?.partitions();
        let partitions = match partition {
            Some(partition) if !own.contains(&partition) => return Err(not_read(partition)),
            Some(partition) => vec![partition],
            None => own,
        };
        let bounds = self.shared.subscription.topic().bounds(&partitions, stop)?;
        self.place(&resolve(self.shared.subscription.topic(), target, &bounds, stop)?, &bounds, stop)
    }

    pub(crate) fn place(&self, cursors: &[Cursor], bounds: &Bounds, stop: &dyn Stop) -> Result<()> {
        let ends = ends(self.shared.subscription.topic(), bounds, self.shared.follows, stop)?;
        let mut positions = lock_or_stop(&self.shared.positions, stop)?;
        cursors.iter().for_each(|&cursor| positions.place(cursor, &bounds[&cursor.partition], self.shared.follows));
        positions.end_at(&ends);
        Ok(())
    }

    /// Goes on where an administrator has put the cursors. No commit may land in between.
    fn follow_moves(&self, partitions: &[u32], stop: &dyn Stop) -> Result<()> {
        let _turn = lock_or_stop(&self.shared.committing, stop)?;
        lock(&self.shared.positions).revoke(partitions);
        let (committed, bounds) = take_over(&*self.shared.subscription, partitions, stop)?;
        self.place(&or_oldest(&committed, &bounds), &bounds, stop)
            .map(|()| self.shared.subscription.note_followed(partitions))
    }

    /// How far each partition has been read, with its head and backlog as they are now.
    pub fn status(&self) -> Result<Vec<PartitionStatus>> {
        let stop = self.begin()?;
        let positions = lock_or_stop(&self.shared.positions, stop)?.cursors();
        let bounds = self.shared.subscription.topic().recent_bounds(&partitions_of(&positions), stop)?;
        Ok(positions.into_iter().map(|cursor| PartitionStatus::new(cursor, &bounds[&cursor.partition])).collect())
    }

    /// The publish time up to which every partition has been read, once that is known.
    ///
    /// It advances while partitions are idle, never passes the clock, and goes back only with a seek.
    pub fn watermark(&self) -> Option<SystemTime> {
        lock(&self.shared.positions).watermark()
    }

    /// Makes waiting and later calls of [`Subscriber::next`] return [`Next::End`]. Commit afterwards.
    pub fn drain(&self) {
        self.shared.is_draining.store(true, SeqCst);
    }

    /// Makes waiting and later calls of [`Subscriber::next`] fail. Committing still works.
    pub fn cancel(&self) {
        self.shared.reads_are_cancelled.store(true, SeqCst);
    }
}

/// Becomes the partitions' reader, and returns where their subscription stands.
fn take_over(
    subscription: &dyn Subscription,
    partitions: &[u32],
    stop: &dyn Stop,
) -> Result<(BTreeMap<u32, u64>, Bounds)> {
    // In this order, so that a reader that has just left cannot have committed past the bounds.
    subscription.acquire(partitions, stop)?;
    let committed = subscription.cursors(partitions.iter().max().map_or(0, |last| last + 1), stop)?;
    let bounds = subscription.topic().bounds(partitions, stop)?;
    Ok((bounds.keys().filter_map(|&partition| Some((partition, committed[partition as usize]?))).collect(), bounds))
}

fn or_oldest(committed: &BTreeMap<u32, u64>, bounds: &Bounds) -> Vec<Cursor> {
    let offset = |partition: u32, held: &Range<u64>| committed.get(&partition).copied().unwrap_or(held.start);
    bounds.iter().map(|(&partition, held)| Cursor { partition, offset: offset(partition, held) }).collect()
}

fn ends(topic: &dyn Topic, bounds: &Bounds, follows: bool, stop: &dyn Stop) -> Result<BTreeMap<u32, u64>> {
    if follows || bounds.is_empty() { Ok(BTreeMap::new()) } else { topic.readable_ends(bounds, stop) }
}

fn resolve(topic: &dyn Topic, target: SeekTarget, bounds: &Bounds, stop: &dyn Stop) -> Result<Vec<Cursor>> {
    let by_time = match target {
        SeekTarget::Time(time) => topic.offsets_at(&Vec::from_iter(bounds.keys().copied()), time, stop)?,
        _ => vec![None; bounds.len()],
    };
    // The messages of an open transaction are still to come, so the end is before them.
    let needs_ends = matches!(target, SeekTarget::End | SeekTarget::Time(_));
    let ends = if needs_ends { topic.readable_ends(bounds, stop)? } else { BTreeMap::new() };
    let cursor = |((&partition, held), by_time): ((&u32, &Range<u64>), Option<u64>)| {
        let offset = match target {
            SeekTarget::Beginning => held.start,
            SeekTarget::Offset(offset) => offset,
            SeekTarget::End | SeekTarget::Time(_) => by_time.unwrap_or(ends[&partition]).clamp(held.start, held.end),
        };
        Cursor { partition, offset }.check_within(held).map(|()| Cursor { partition, offset })
    };
    bounds.iter().zip(by_time).map(cursor).collect()
}
