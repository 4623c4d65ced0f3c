//! The threads that decode a scan's tasks.
//!
//! The caller's thread is one of them: it decodes while its next batch is not ready. A thread that only
//! waited would have to take a busy core each time it was woken.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

// Unlike the standard one, this condition variable makes no system call while nobody waits.
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::queue::{Outcome, Queue, Task, Turn};
use crate::decode::Output;
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::source::definition::Source;
use crate::source::driver::Driver;
use crate::source::file::{Assignment, Event, FileRange, RangeDecoder};
use crate::source::remote::Prefetched;
use crate::system;

/// Blocks that need more than this are read on fewer threads.
const MEMORY_PER_THREAD: usize = 256 << 20;
const CANCEL_CHECK: Duration = Duration::from_millis(20);

pub(super) type MakeOutput<O> = Arc<dyn Fn(&Budget) -> O + Send + Sync>;

pub(super) struct Pool<O: Output> {
    shared: Arc<Shared<O>>,
    own: Box<Worker<O>>,
    cancelled: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

struct Shared<O: Output> {
    source: Source,
    make_output: MakeOutput<O>,
    budget: Budget,
    prefetched: Option<Prefetched>,
    queue: Mutex<Queue<O::Batch>>,
    produced: Condvar,
    consumed: Condvar,
    stopping: Arc<AtomicBool>,
}

/// What one thread decodes with.
struct Worker<O> {
    decoder: RangeDecoder,
    output: O,
    held: Option<Task>,
}

impl<O: Output<Batch: Send> + 'static> Pool<O> {
    /// Starts one thread fewer than `threads`, or as many as the system gives. They read from `first` on.
    pub(super) fn start(driver: &Driver, first: FileRange, threads: usize, make_output: &MakeOutput<O>) -> Self {
        let (source, prefetched) = (driver.claims().source.clone(), driver.prefetched().cloned());
        let threads = 1 + system::threads_that_fit(threads - 1);
        let memory = (source.options().max_memory_bytes / 2).min(threads.saturating_mul(MEMORY_PER_THREAD));
        let files = driver.claims().files.clone();
        let shared = Arc::new(Shared {
            queue: Mutex::new(Queue::new(files, source.options().clone(), first, threads, prefetched.clone())),
            source,
            make_output: make_output.clone(),
            budget: Budget::new(memory),
            prefetched,
            produced: Condvar::new(),
            consumed: Condvar::new(),
            stopping: Arc::default(),
        });
        let spawn = |_| {
            let shared = shared.clone();
            std::thread::Builder::new().name("rangeio-scan".into()).spawn(move || shared.work()).ok()
        };
        let (threads, cancelled) = ((1..threads).map_while(spawn).collect(), driver.tally.cancelled.clone());
        Self { own: Box::new(shared.worker(&cancelled)), shared, cancelled, threads }
    }

    /// The range of the first task that has not been left, and its next event.
    pub(super) fn next(&mut self) -> Result<(FileRange, Outcome<O::Batch>)> {
        let mut queue = self.shared.queue.lock();
        while !self.cancelled.load(Relaxed) {
            if let Some((range, outcome)) = queue.pop() {
                drop(queue);
                if let Ok(Event::Records(_) | Event::Gap(_)) = outcome {
                    self.shared.consumed.notify_all();
                }
                return Ok((range, outcome));
            }
            if queue.is_exhausted() {
                return Err(Error::internal("the scan's tasks ended early"));
            }
            match queue.turn(&mut self.own.held) {
                Turn::Work(task) => self.shared.step(&mut self.own, task, &mut queue),
                Turn::Wait | Turn::Finished => _ = self.shared.produced.wait_for(&mut queue, CANCEL_CHECK),
            }
        }
        Err(Error::cancelled())
    }

    pub(super) fn leave_task(&self) {
        self.shared.queue.lock().leave_task();
        self.shared.consumed.notify_all();
    }
}

impl<O: Output> Drop for Pool<O> {
    fn drop(&mut self) {
        self.shared.stopping.store(true, Relaxed);
        // A thread that saw the old value is waiting by the time the lock is free.
        drop(self.shared.queue.lock());
        self.shared.consumed.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl<O: Output> Shared<O> {
    fn worker(&self, stop: &Arc<AtomicBool>) -> Worker<O> {
        let decoder = RangeDecoder::new(&self.source.files, self.prefetched.as_ref(), &self.budget, stop);
        Worker { decoder, output: (self.make_output)(&self.budget), held: None }
    }

    fn work(&self) {
        let mut worker = self.worker(&self.stopping);
        let mut queue = self.queue.lock();
        while !self.stopping.load(Relaxed) {
            match queue.turn(&mut worker.held) {
                Turn::Work(task) => self.step(&mut worker, task, &mut queue),
                Turn::Wait => self.consumed.wait(&mut queue),
                Turn::Finished => break,
            }
        }
    }

    /// Decodes the task's next event without the lock, and adds it to the queue.
    fn step(&self, worker: &mut Worker<O>, task: Task, queue: &mut MutexGuard<'_, Queue<O::Batch>>) {
        match MutexGuard::unlocked(queue, || catch_unwind(AssertUnwindSafe(|| self.decode(worker, &task)))) {
            Ok(outcome) => {
                if queue.is_first(&task) && !matches!(outcome, Ok(Event::Began(_))) {
                    self.produced.notify_all();
                }
                worker.held = queue.push(task, outcome);
            }
            // Nothing of this worker's can be trusted now, and it gets no further task.
            Err(payload) => {
                queue.fail_all(&Error::panicked(&*payload));
                self.produced.notify_all();
            }
        }
    }

    fn decode(&self, worker: &mut Worker<O>, task: &Task) -> Outcome<O::Batch> {
        if task.began.is_none() {
            worker.decoder.leave_range();
        }
        let outcome = worker.decoder.next(&mut worker.output, &FixedRange { source: &self.source, range: &task.range });
        // The scan may pass over a failed task, and nothing of it may reach the next one's batch.
        outcome.inspect_err(|_| worker.output = (self.make_output)(&self.budget))
    }
}

/// A task's range, which nobody splits.
struct FixedRange<'a> {
    source: &'a Source,
    range: &'a FileRange,
}

impl Assignment for FixedRange<'_> {
    fn range(&self) -> (Source, FileRange) {
        (self.source.clone(), self.range.clone())
    }

    fn end(&self) -> u64 {
        self.range.bytes.end
    }

    /// Earlier tasks may still need those bytes, so the engine reports progress, task by task.
    fn release_before(&self, _: u64) {}

    /// Between tasks there is no seam to check, since the engine compares their offsets.
    fn finish(&self, stopped: u64) -> Option<Range<u64>> {
        self.range.is_last_of_share().then_some(self.range.share_end..stopped)
    }
}
