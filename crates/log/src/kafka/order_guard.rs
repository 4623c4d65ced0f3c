//! Keeps a partition's messages from overtaking one that the broker refuses.
//!
//! A broker rejects what follows a refused batch by its sequence numbers. But from a producer that it does not know
//! in a partition, or has forgotten, it takes any number (KAFKA-15591). So a message follows unanswered ones only
//! while a recent acknowledgement shows that the producer is known. Otherwise it is held until the next one.

use std::collections::BTreeSet;
use std::mem;
use std::time::{Duration, SystemTime};

use crate::options::ParsedOptions;

/// Far below `producer.id.expiration.ms`, which is a day by default.
const SURELY_REMEMBERED: Duration = Duration::from_secs(1);

pub(super) struct OrderGuard<T> {
    queues: Vec<PartitionQueue<T>>,
    /// Partitions that hold messages and have had their acknowledgement.
    releasable: BTreeSet<u32>,
    /// Partitions whose held messages fill the batch that they wait for.
    full: BTreeSet<u32>,
    batch_messages: usize,
    batch_bytes: usize,
}

struct PartitionQueue<T> {
    unanswered: usize,
    /// By the wall clock, which like the broker's goes on while this machine sleeps.
    acknowledged_at: Option<SystemTime>,
    held: Vec<T>,
    /// Of the unanswered and the held.
    bytes: usize,
}

impl<T> OrderGuard<T> {
    pub(super) fn new(options: &ParsedOptions) -> Self {
        let ParsedOptions { batch_messages, batch_bytes, .. } = *options;
        Self { queues: Vec::new(), releasable: BTreeSet::new(), full: BTreeSet::new(), batch_messages, batch_bytes }
    }

    fn queue(&mut self, partition: u32) -> &mut PartitionQueue<T> {
        if self.queues.len() <= partition as usize {
            let new = || PartitionQueue { unanswered: 0, acknowledged_at: None, held: Vec::new(), bytes: 0 };
            self.queues.resize_with(partition as usize + 1, new);
        }
        &mut self.queues[partition as usize]
    }

    /// Whether a message may be sent at once. If not, what `keep` makes of it is held.
    pub(super) fn admit(&mut self, partition: u32, bytes: usize, now: SystemTime, keep: impl FnOnce() -> T) -> bool {
        let queue = self.queue(partition);
        queue.bytes += bytes;
        // The acknowledgement may be a little later than `now`, which was read first.
        let age = |then| now.duration_since(then).unwrap_or_else(|ahead| ahead.duration());
        let is_known = queue.acknowledged_at.is_some_and(|then| age(then) < SURELY_REMEMBERED);
        if queue.held.is_empty() && (is_known || queue.unanswered == 0) {
            queue.unanswered += 1;
            return true;
        }
        queue.held.push(keep());
        let (messages, bytes) = (queue.unanswered + queue.held.len(), queue.bytes);
        if messages >= self.batch_messages || bytes >= self.batch_bytes {
            self.full.insert(partition);
        }
        false
    }

    /// Returns whether held messages wait for [`OrderGuard::release`].
    pub(super) fn acknowledge(&mut self, partition: u32, bytes: usize, now: SystemTime) -> bool {
        let queue = self.queue(partition);
        (queue.unanswered, queue.bytes, queue.acknowledged_at) = (queue.unanswered - 1, queue.bytes - bytes, Some(now));
        let holds = !queue.held.is_empty();
        self.releasable.extend(holds.then_some(partition));
        holds
    }

    /// The held messages that may follow. They must be sent before another is admitted.
    pub(super) fn release(&mut self) -> Vec<T> {
        let mut released = Vec::new();
        for partition in mem::take(&mut self.releasable) {
            self.full.remove(&partition);
            let queue = self.queue(partition);
            queue.unanswered += queue.held.len();
            released.extend(mem::take(&mut queue.held));
        }
        released
    }

    pub(super) fn holds_a_full_batch(&self) -> bool {
        !self.full.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_follow_unanswered_ones_only_while_the_broker_knows_the_producer() {
        let mut guard = OrderGuard::new(&ParsedOptions { batch_messages: 3, ..ParsedOptions::default() });
        let (today, tomorrow) = (SystemTime::UNIX_EPOCH, SystemTime::UNIX_EPOCH + Duration::from_secs(86_400));
        for now in [today, tomorrow] {
            assert_eq!([1, 2, 3].map(|number| guard.admit(4, 1, now, || number)), [true, false, false]);
            assert!(guard.holds_a_full_batch() && guard.release().is_empty());
            assert!(guard.acknowledge(4, 1, now));
            assert!(!guard.admit(4, 1, now, || 4));
            assert_eq!((guard.release(), guard.holds_a_full_batch()), (vec![2, 3, 4], false));
            assert!(guard.admit(4, 1, now, || 5));
            assert!((2..=5).all(|_| !guard.acknowledge(4, 1, now)));
        }
        assert_eq!([1, 2].map(|number| guard.admit(0, 1, tomorrow, || number)), [true, false]);
    }
}
