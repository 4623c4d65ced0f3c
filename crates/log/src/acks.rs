//! Counts what a publisher has sent and what has been acknowledged, and makes callers wait on the difference.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::stop::Stop;
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, Result};

/// How often a waiting caller asks the backend to hurry.
const HURRY_PERIOD: Duration = Duration::from_millis(20);

pub(crate) struct Acks {
    in_flight: Mutex<InFlight>,
    changed: Condvar,
    buffer_bytes: usize,
}

#[derive(Default)]
struct InFlight {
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

impl InFlight {
    fn add(&mut self, partition: u32, charge: usize) {
        if self.partitions.len() <= partition as usize {
            self.partitions.resize(partition as usize + 1, Counts::default());
        }
        self.partitions[partition as usize].sent += 1;
        self.unacknowledged_bytes += charge;
    }
}

impl Acks {
    pub(crate) fn new(buffer_bytes: usize) -> Self {
        Self { in_flight: Mutex::default(), changed: Condvar::new(), buffer_bytes }
    }

    /// Waits for room in the buffer, and counts a message as sent. One larger than the buffer travels alone.
    pub(crate) fn admit(&self, partition: u32, charge: usize, stop: &dyn Stop, hurry: impl Fn()) -> Result<()> {
        let room = self.buffer_bytes.saturating_sub(charge);
        // Waking for every acknowledged message would cost more than sending it.
        self.wait(room - room / 8, stop, hurry, |in_flight| in_flight.unacknowledged_bytes <= room)?
            .add(partition, charge);
        Ok(())
    }

    /// Counts a message as sent, whether or not the buffer has room.
    pub(crate) fn overfill(&self, partition: u32, charge: usize) -> Result<()> {
        let mut in_flight = lock(&self.in_flight);
        in_flight.failure.clone().map_or(Ok(()), Err)?;
        in_flight.add(partition, charge);
        Ok(())
    }

    /// Waits for all that was sent before this call.
    pub(crate) fn flush(&self, stop: &dyn Stop, hurry: impl Fn()) -> Result<()> {
        let before = lock(&self.in_flight).partitions.clone();
        let is_done = |in_flight: &InFlight| {
            before.iter().zip(&in_flight.partitions).all(|(then, now)| now.acknowledged >= then.sent)
        };
        self.wait(0, stop, hurry, is_done).map(drop)
    }

    fn wait(
        &self,
        wake_at: usize,
        stop: &dyn Stop,
        hurry: impl Fn(),
        done: impl Fn(&InFlight) -> bool,
    ) -> Result<MutexGuard<'_, InFlight>> {
        let mut has_hurried = false;
        let mut in_flight = lock(&self.in_flight);
        loop {
            if let Some(failure) = &in_flight.failure {
                return Err(failure.clone());
            }
            if done(&in_flight) {
                return Ok(in_flight);
            }
            if has_hurried {
                in_flight.wake_at = in_flight.wake_at.max(Some(wake_at));
                in_flight =
                    self.changed.wait_timeout(in_flight, HURRY_PERIOD).unwrap_or_else(PoisonError::into_inner).0;
            } else {
                drop(in_flight);
                hurry();
                stop.check()?;
                in_flight = lock(&self.in_flight);
            }
            has_hurried = !has_hurried;
        }
    }

    pub(crate) fn acknowledge(&self, partition: u32, messages: u64, charge: usize) {
        let mut in_flight = lock(&self.in_flight);
        if let Some(counts) = in_flight.partitions.get_mut(partition as usize) {
            counts.acknowledged += messages;
        }
        let left = in_flight.unacknowledged_bytes.saturating_sub(charge);
        in_flight.unacknowledged_bytes = left;
        if in_flight.wake_at.take_if(|wake_at| left <= *wake_at).is_some() {
            self.changed.notify_all();
        }
    }

    /// Returns the first failure, which is the cause of any others.
    pub(crate) fn fail(&self, error: Error) -> Error {
        let first = lock(&self.in_flight).failure.get_or_insert(error).clone();
        self.changed.notify_all();
        first
    }

    pub(crate) fn acknowledged(&self) -> u64 {
        lock(&self.in_flight).partitions.iter().map(|counts| counts.acknowledged).sum()
    }
}
