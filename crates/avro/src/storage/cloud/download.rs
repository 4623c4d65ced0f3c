//! One range of an object, fetched in the background and readable as it arrives.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use tokio::task::AbortHandle;

use super::Object;
use super::fault::{Cause, Fault, Patience};
use super::partial::EndsAt;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Runtime;
use crate::sync::lock;

const CANCEL_CHECK: Duration = Duration::from_millis(20);

/// Dropping it ends the request.
pub(crate) struct Download {
    range: Range<u64>,
    shared: Arc<Shared>,
    task: AbortHandle,
    runtime: &'static Runtime,
}

#[derive(Default)]
struct Shared {
    arrived: Mutex<Arrived>,
    changed: Condvar,
}

#[derive(Default)]
struct Arrived {
    /// Each with the offset after it.
    frames: Vec<(u64, Bytes)>,
    failure: Option<Error>,
}

impl Shared {
    fn update(&self, change: impl FnOnce(&mut Arrived)) {
        change(&mut lock(&self.arrived));
        self.changed.notify_all();
    }
}

impl Object {
    /// `range` is inside the object, and not empty.
    pub(crate) fn download(self: &Arc<Self>, range: Range<u64>) -> Download {
        let (shared, runtime) = (Arc::<Shared>::default(), self.target.runtime);
        let (object, filled, wanted) = (self.clone(), shared.clone(), range.clone());
        let task = runtime.spawn(async move {
            if let Err(fault) = object.fetch(wanted, &filled).await {
                filled.update(|arrived| arrived.failure = Some(fault.into()));
            }
        });
        Download { range, shared, task, runtime }
    }

    /// A response that breaks off, or that holds only the front of the range, is taken up where it stopped.
    async fn fetch(&self, mut left: Range<u64>, shared: &Shared) -> Result<(), Fault> {
        let mut patience = Patience::new(self.target.retries);
        while !left.is_empty() {
            let before = left.start;
            let received = self.receive(&mut left, shared).await;
            if left.start > before {
                patience = Patience::new(self.target.retries);
            }
            if let Err(fault) = received
                && !left.is_empty()
            {
                patience.after(fault).await?;
            }
        }
        Ok(())
    }

    async fn receive(&self, left: &mut Range<u64>, shared: &Shared) -> Result<(), Fault> {
        let response = self.get(left.clone()).await?;
        let end = response.extensions.get().map_or(left.end, |&EndsAt(end)| end);
        let mut body = response.into_stream();
        while let Some(frame) = body.next().await.transpose()? {
            if frame.len() as u64 > end - left.start {
                return Err(Cause::Other("the server sent more bytes than the range has".into()).into());
            }
            left.start += frame.len() as u64;
            if !frame.is_empty() {
                shared.update(|arrived| arrived.frames.push((left.start, frame)));
            }
        }
        match end - left.start {
            0 => Ok(()),
            missing => Err(Cause::Broken(format!("the response ended {missing} bytes short")).into()),
        }
    }
}

impl Download {
    pub(crate) fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// Waits for the byte at `offset`, which is in the range, and copies as much as has arrived.
    pub(crate) fn read_at(&self, buffer: &mut [u8], offset: u64, cancelled: &AtomicBool) -> Result<usize> {
        let mut count = 0;
        // Outside the lock, which the threads that receive must not wait for.
        for frame in self.frames(offset..offset + buffer.len() as u64, cancelled)? {
            buffer[count..count + frame.len()].copy_from_slice(&frame);
            count += frame.len();
        }
        Ok(count)
    }

    fn frames(&self, wanted: Range<u64>, cancelled: &AtomicBool) -> Result<Vec<Bytes>> {
        let mut has_ended = false;
        let mut arrived = lock(&self.shared.arrived);
        loop {
            let from = &arrived.frames[arrived.frames.partition_point(|(end, _)| *end <= wanted.start)..];
            if !from.is_empty() {
                let part = |(end, frame): &(u64, Bytes)| {
                    let start = end - frame.len() as u64;
                    let within = |offset: u64| (offset.clamp(start, *end) - start) as usize;
                    (start < wanted.end).then(|| frame.slice(within(wanted.start)..within(wanted.end)))
                };
                return Ok(from.iter().map_while(part).collect());
            }
            match &arrived.failure {
                Some(failure) => return Err(failure.clone()),
                None if cancelled.load(Relaxed) => return Err(Error::cancelled()),
                None if has_ended => return Err(Error::internal("a request panicked")),
                None if !self.runtime.is_of_this_process() => {
                    return Err(Error::new(
                        ErrorKind::Io,
                        "a read cannot go on across a fork; open a checkpoint of it",
                    ));
                }
                None => has_ended = self.task.is_finished(),
            }
            arrived = self.shared.changed.wait_timeout(arrived, CANCEL_CHECK).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        if self.runtime.is_of_this_process() {
            self.task.abort();
        }
    }
}
