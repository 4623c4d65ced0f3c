//! A background thread that ends with its owner.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rangeio_avro::{Error, Result};

pub(crate) struct Worker {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// Runs `job`, which must return soon after its flag is set. Its error or panic goes to `report`.
    pub(crate) fn start(
        name: &str,
        job: impl FnOnce(&AtomicBool) -> Result<()> + Send + 'static,
        report: impl FnOnce(Error) + Send + 'static,
    ) -> Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        let flag = stop.clone();
        let thread = thread::Builder::new().name(name.to_owned()).spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| job(&flag)));
            outcome.unwrap_or_else(|payload| Err(Error::panicked(&*payload))).unwrap_or_else(report);
        });
        Ok(Self { stop, thread: Some(thread.map_err(|error| Error::io(&error))?) })
    }

    /// Ends the job's current or next [`thread::park`].
    pub(crate) fn wake(&self) {
        self.thread.iter().for_each(|handle| handle.thread().unpark());
    }
}

/// For a job: lets `period` pass, and says whether to go on.
pub(crate) fn rest(period: Duration, stop: &AtomicBool) -> bool {
    let began = Instant::now();
    while !stop.load(SeqCst) {
        let Some(left) = period.checked_sub(began.elapsed()) else { return true };
        thread::park_timeout(left);
    }
    false
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop.store(true, SeqCst);
        self.wake();
        // The job's panics have been caught and reported.
        drop(self.thread.take().map(JoinHandle::join));
    }
}
