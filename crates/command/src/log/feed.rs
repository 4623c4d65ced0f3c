//! Takes a subscriber's batches to standard output, and commits what has arrived there.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rangeio_avro::ErrorKind;
use rangeio_log::{Next, Subscriber};

use super::reading::tell_damage;
use crate::failure::Failure;
use crate::stdout::Output;

const COMMIT_PERIOD: Duration = Duration::from_secs(1);

pub(super) struct Feed<'a> {
    pub(super) subscriber: &'a Subscriber,
    pub(super) commits: bool,
    /// What has been printed of a batch can be used without what follows, and has been flushed.
    pub(super) is_piecemeal: bool,
    pub(super) skipped: AtomicU64,
}

impl Feed<'_> {
    /// Unless the output is piecemeal, the caller commits once it is whole.
    pub(super) fn run<T>(
        &self,
        next: impl Fn(Duration) -> rangeio_avro::Result<Next<T>>,
        mut print: impl FnMut(T) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (mut last_commit, mut committed_at) = (Instant::now(), self.subscriber.positions());
        loop {
            let next = next(COMMIT_PERIOD);
            self.skipped.fetch_add(tell_damage(self.subscriber), Relaxed);
            let (is_last, next) = match next {
                Ok(Next::Messages(batch)) => (false, Ok(print(batch)?)),
                Ok(Next::Timeout) => (false, Ok(())),
                ending => (true, ending.map(drop)),
            };
            if self.commits && self.is_piecemeal && (is_last || last_commit.elapsed() >= COMMIT_PERIOD) {
                let committed = self.commit();
                let has_moved = std::mem::replace(&mut committed_at, self.subscriber.positions()) != committed_at;
                last_commit = Instant::now();
                match next.as_ref() {
                    // The commit may have let ids expire.
                    Err(error) if error.kind() == ErrorKind::Limit && has_moved && committed.is_ok() => continue,
                    // What stopped the reading may have stopped the commit too, and explains it better.
                    next => next.map_err(|error| Failure::from(error.clone())).and(committed)?,
                }
            }
            if is_last {
                return Ok(next?);
            }
        }
    }

    pub(super) fn commit(&self) -> Result<(), Failure> {
        let output = Output::standard()?;
        if output.writer.get_ref().metadata()?.is_file() {
            output.writer.get_ref().sync_data()?;
        }
        Ok(self.subscriber.commit()?)
    }
}
