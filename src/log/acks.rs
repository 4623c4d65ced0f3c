//! Counts what a publisher has sent and what has been acknowledged, and makes callers wait on the difference.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::lock;

/// How often a waiting caller asks the backend to hurry.
const PATIENCE: Duration = Duration::from_millis(20);

pub(super) struct Acks {
    ledger: Mutex<Ledger>,
    changed: Condvar,
    buffer_bytes: usize,
}

#[derive(Default)]
struct Ledger {
    /// Acknowledgements come in order within a partition, so counts say which messages are safe.
    partitions: Vec<Counts>,
    unacknowledged_bytes: usize,
    /// Waiters are woken when no more than this is unacknowledged.
    wake_at: Option<usize>,
    /// Final, since a later message must never overtake a lost one.
    failure: Option<Error>,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    sent: u64,
    acknowledged: u64,
}

impl Acks {
    pub(super) fn new(buffer_bytes: usize) -> Self {
        Self { ledger: Mutex::default(), changed: Condvar::new(), buffer_bytes }
    }

    /// Waits for room in the buffer, and counts a message as sent. One larger than the buffer travels alone.
    pub(super) fn admit(&self, partition: u32, charge: usize, hurry: impl Fn()) -> Result<()> {
        let room = self.buffer_bytes.saturating_sub(charge);
        // Waking for every acknowledged message would cost more than sending it.
        let mut ledger = self.wait(room - room / 8, hurry, |ledger| ledger.unacknowledged_bytes <= room)?;
        if ledger.partitions.len() <= partition as usize {
            ledger.partitions.resize(partition as usize + 1, Counts::default());
        }
        ledger.partitions[partition as usize].sent += 1;
        ledger.unacknowledged_bytes += charge;
        Ok(())
    }

    /// Waits for all that was sent before this call.
    pub(super) fn flush(&self, hurry: impl Fn()) -> Result<()> {
        let before = lock(&self.ledger).partitions.clone();
        let is_done =
            |ledger: &Ledger| before.iter().zip(&ledger.partitions).all(|(then, now)| now.acknowledged >= then.sent);
        self.wait(0, hurry, is_done).map(drop)
    }

    fn wait(&self, wake_at: usize, hurry: impl Fn(), done: impl Fn(&Ledger) -> bool) -> Result<MutexGuard<'_, Ledger>> {
        let mut has_hurried = false;
        let mut ledger = lock(&self.ledger);
        loop {
            if let Some(failure) = &ledger.failure {
                return Err(failure.clone());
            }
            if done(&ledger) {
                return Ok(ledger);
            }
            if has_hurried {
                ledger.wake_at = ledger.wake_at.max(Some(wake_at));
                ledger = self.changed.wait_timeout(ledger, PATIENCE).unwrap_or_else(PoisonError::into_inner).0;
            } else {
                drop(ledger);
                hurry();
                ledger = lock(&self.ledger);
            }
            has_hurried = !has_hurried;
        }
    }

    pub(super) fn acknowledge(&self, partition: u32, messages: u64, charge: usize) {
        let mut ledger = lock(&self.ledger);
        if let Some(counts) = ledger.partitions.get_mut(partition as usize) {
            counts.acknowledged += messages;
        }
        let left = ledger.unacknowledged_bytes.saturating_sub(charge);
        ledger.unacknowledged_bytes = left;
        if ledger.wake_at.take_if(|wake_at| left <= *wake_at).is_some() {
            self.changed.notify_all();
        }
    }

    /// Returns the first failure, which is the cause of any others.
    pub(super) fn fail(&self, error: Error) -> Error {
        let first = lock(&self.ledger).failure.get_or_insert(error).clone();
        self.changed.notify_all();
        first
    }

    pub(super) fn acknowledged(&self) -> u64 {
        lock(&self.ledger).partitions.iter().map(|counts| counts.acknowledged).sum()
    }
}
