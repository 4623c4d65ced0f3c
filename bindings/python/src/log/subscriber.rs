//! A subscriber, which hands over one message at a time and never commits past those that it still holds.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use rangeio::log::{self, Next, Options, Received, SeekTarget};
use rangeio::{Error, Result};
use rangeio_avro::internal::lock;

use super::message::Message;
use crate::arrow::Batch;
use crate::errors::{OrRaise, report};
use crate::options::{Pairs, options_of};
use crate::owned::Owned;
use crate::waiting::{SIGNAL_PERIOD, detached, is_interrupted};

#[pyclass(frozen, module = "rangeio._native")]
pub(crate) struct Subscriber {
    own: Owned<log::Subscriber>,
    /// The rest of the latest batch. It is locked for as long as the positions can move.
    held: Mutex<VecDeque<Received>>,
    /// Held while waiting for `held`, so that a follower cannot take that again ahead of a commit.
    queue: Mutex<()>,
    damage_log: Py<PyAny>,
}

impl Subscriber {
    pub(super) fn new(subscriber: log::Subscriber, damage_log: Py<PyAny>) -> Self {
        let own = Owned::new("subscriber", subscriber.with_cancel(is_interrupted));
        Self { own, held: Mutex::default(), queue: Mutex::default(), damage_log }
    }

    fn call<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&log::Subscriber, &mut VecDeque<Received>) -> Result<T> + Send,
    ) -> PyResult<T> {
        let mut damage = Vec::new();
        let outcome = detached(py, || {
            let subscriber = self.own.get()?;
            let (turn, mut held) = (lock(&self.queue), lock(&self.held));
            drop(turn);
            let outcome = work(&subscriber, &mut held);
            damage.extend(std::iter::from_fn(|| subscriber.take_damage()));
            outcome
        });
        let reported = report(self.damage_log.bind(py), &damage);
        outcome.or_raise(py).and_then(|outcome| reported.map(|()| outcome))
    }

    /// Waits in short turns, between which other threads can commit. `None` at the end, or once `timeout` has passed.
    fn wait<T: Send>(
        &self,
        py: Python<'_>,
        timeout: Option<f64>,
        next: impl Fn(&log::Subscriber, &mut VecDeque<Received>, Duration) -> Result<Next<T>> + Sync,
    ) -> PyResult<Option<T>> {
        let began = Instant::now();
        let timeout = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
        loop {
            let left = timeout.unwrap_or(Duration::MAX).saturating_sub(began.elapsed());
            match self.call(py, |subscriber, held| next(subscriber, held, left.min(SIGNAL_PERIOD)))? {
                Next::Messages(found) => return Ok(Some(found)),
                Next::Timeout if left > SIGNAL_PERIOD => py.check_signals()?,
                _ => return Ok(None),
            }
        }
    }
}

/// For a call that goes on from the positions, and would pass what is held.
fn require_none(held: &VecDeque<Received>) -> Result<()> {
    let cause = "this subscriber has been read message by message: commit, and open another for batches or an export";
    if held.is_empty() { Ok(()) } else { Err(Error::argument(cause)) }
}

#[pymethods]
impl Subscriber {
    fn next_message(&self, py: Python<'_>, timeout: Option<f64>) -> PyResult<Option<Message>> {
        let began = Instant::now();
        loop {
            // Only here, with the GIL, so that an interrupted wait takes nothing.
            if let Some(received) = self.held.try_lock().ok().and_then(|mut held| held.pop_front()) {
                return Ok(Some(received.into()));
            }
            let left = timeout.map(|seconds| seconds - began.elapsed().as_secs_f64());
            let filled = self.wait(py, left, |subscriber, held, wait| match held.is_empty() {
                true => subscriber.next(wait)?.try_map(|messages| {
                    held.extend(messages);
                    Ok(())
                }),
                false => Ok(Next::Messages(())),
            });
            if filled?.is_none() {
                return Ok(None);
            }
        }
    }

    fn next_batch(&self, py: Python<'_>) -> PyResult<Option<Batch>> {
        let mut before = Mutex::new(None);
        let next = self.wait(py, None, |subscriber, held, wait| {
            require_none(held)?;
            let positions = subscriber.positions();
            subscriber.next_batch(wait)?.try_map(|batch| {
                *lock(&before) = Some((positions, batch.num_rows()));
                Ok(Batch(batch))
            })
        });
        // An interrupt, or a warning that was made an error, keeps a batch from the caller. It must be read again.
        if let (Err(_), Ok(Some((positions, rows)))) = (&next, before.get_mut()) {
            self.call(py, |subscriber, _| {
                subscriber.rewind(positions, *rows);
                Ok(())
            })?;
        }
        next
    }

    fn commit(&self, py: Python<'_>) -> PyResult<()> {
        self.call(py, |subscriber, held| {
            let mut cursors = subscriber.positions();
            for received in &*held {
                if let Ok(index) = cursors.binary_search_by_key(&received.partition, |cursor| cursor.partition) {
                    cursors[index].offset = cursors[index].offset.min(received.offset);
                }
            }
            subscriber.commit_cursors(&cursors)
        })
    }

    fn seek(&self, py: Python<'_>, target: &str, partition: Option<u32>) -> PyResult<()> {
        self.call(py, |subscriber, held| {
            subscriber.seek(partition, target.parse::<SeekTarget>()?)?;
            let before = held.len();
            held.retain(|received| partition.is_some_and(|moved| moved != received.partition));
            // Those that were never handed over do not count against the limit.
            subscriber.rewind(&subscriber.positions(), before - held.len());
            Ok(())
        })
    }

    /// Gives the numbers of files, messages and tombstones.
    fn export(&self, py: Python<'_>, folder: PathBuf, pairs: Pairs) -> PyResult<(u64, u64, u64)> {
        let options = options_of(py, &pairs, Options::set)?;
        let exported =
            self.call(py, |subscriber, held| require_none(held).and_then(|()| subscriber.export(folder, &options)))?;
        Ok((exported.files, exported.messages, exported.tombstones))
    }

    fn drain(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.own.get().map(|subscriber| subscriber.drain())).or_raise(py)
    }

    fn close(&self) {
        self.own.get().iter().for_each(|subscriber| subscriber.cancel());
        self.own.close();
        self.held.try_lock().iter_mut().for_each(|held| held.clear());
    }
}
