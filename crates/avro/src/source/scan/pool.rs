//! The threads that decode a scan's tasks.
//!
//! The caller's thread is one of them: it decodes while its next batch is not ready. A thread that only
//! waited would have to take a busy core each time it was woken.

use std::borrow::Cow;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::Duration;

use super::lender::{Lender, Lent};
use super::queue::{Outcome, Queue, Task, Turn};
use crate::decode::Output;
use crate::error::{Error, Result};
use crate::fork::Busy;
use crate::memory::Budget;
use crate::source::definition::Source;
use crate::source::driver::Driver;
use crate::source::file::{Assignment, Decoded, Event, FileRange, RangeDecoder};
use crate::source::remote::Prefetched;
use crate::sync::{Signal, lock};
use crate::system;

/// Blocks that need more than this are read on fewer threads.
const MEMORY_PER_THREAD: usize = 256 << 20;
const CANCEL_CHECK: Duration = Duration::from_millis(20);

pub(super) type MakeOutput<O> = Arc<dyn Fn(&Budget) -> O + Send + Sync>;

type Locked<'a, O> = MutexGuard<'a, Queue<<O as Output>::Batch>>;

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
    produced: Signal,
    consumed: Signal,
    stopping: Arc<AtomicBool>,
}

/// What one thread decodes with.
struct Worker<O> {
    decoder: RangeDecoder,
    output: O,
    held: Option<Task>,
    /// The caller's thread needs none, since its batches stay with it.
    lender: Option<Lender>,
}

impl<O: Output<Batch: Lent> + 'static> Pool<O> {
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
            produced: Signal::default(),
            consumed: Signal::default(),
            stopping: Arc::default(),
        });
        let spawn = |_| {
            let shared = shared.clone();
            std::thread::Builder::new().name("rangeio-scan".into()).spawn(move || shared.work()).ok()
        };
        let (threads, cancelled) = ((1..threads).map_while(spawn).collect(), driver.tally.cancelled.clone());
        Self { own: Box::new(shared.worker(&cancelled, None)), shared, cancelled, threads }
    }

    /// The range of the first task that has not been left, and its next event.
    pub(super) fn next(&mut self) -> Result<(FileRange, Outcome<O::Batch>)> {
        let mut queue = lock(&self.shared.queue);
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
            queue = match queue.turn(&mut self.own.held) {
                Turn::Work(task) => self.shared.step(&mut self.own, task, queue),
                Turn::Wait | Turn::Finished => self.shared.produced.wait(queue, CANCEL_CHECK),
            };
        }
        Err(Error::cancelled())
    }

    pub(super) fn leave_task(&self) {
        lock(&self.shared.queue).leave_task();
        self.shared.consumed.notify_all();
    }
}

impl<O: Output> Drop for Pool<O> {
    fn drop(&mut self) {
        self.shared.stopping.store(true, Relaxed);
        // A thread that saw the old value is waiting by the time the lock is free.
        drop(lock(&self.shared.queue));
        self.shared.consumed.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl<O: Output<Batch: Lent>> Shared<O> {
    fn worker(&self, stop: &Arc<AtomicBool>, lender: Option<Lender>) -> Worker<O> {
        let decoder = RangeDecoder::new(&self.source.files, self.prefetched.as_ref(), &self.budget, stop);
        Worker { decoder, output: (self.make_output)(&self.budget), held: None, lender }
    }

    fn work(&self) {
        let mut busy = Busy::begin();
        let mut worker = self.worker(&self.stopping, Some(Lender::default()));
        while let mut queue = lock(&self.queue)
            && !self.stopping.load(Relaxed)
        {
            busy = match queue.turn(&mut worker.held) {
                Turn::Work(task) => {
                    drop(self.step(&mut worker, task, queue));
                    busy.rest(|| ())
                }
                Turn::Wait => busy.rest(|| drop(self.consumed.wait(queue, Duration::MAX))),
                Turn::Finished => break,
            };
        }
    }

    /// Decodes the task's next event without the lock, and adds it to the queue.
    fn step(&self, worker: &mut Worker<O>, mut task: Task, queue: Locked<'_, O>) -> Locked<'_, O> {
        drop(queue);
        let decoded = catch_unwind(AssertUnwindSafe(|| self.decode(worker, &mut task)));
        let mut queue = lock(&self.queue);
        match decoded {
            Ok(outcome) => {
                let (is_due, was_blocked) =
                    (queue.is_first(&task) && !matches!(outcome, Ok(Event::Began(_))), queue.is_cut_unknown());
                worker.held = queue.push(task, outcome);
                let can_cut = was_blocked && !queue.is_cut_unknown();
                if is_due || can_cut {
                    self.produced.notify_all();
                }
                if can_cut {
                    self.consumed.notify_all();
                }
            }
            // Nothing of this worker's can be trusted now, and it gets no further task.
            Err(payload) => {
                queue.fail_all(&Error::panicked(&*payload));
                self.produced.notify_all();
            }
        }
        queue
    }

    fn decode(&self, worker: &mut Worker<O>, task: &mut Task) -> Outcome<O::Batch> {
        let Worker { decoder, output, lender, .. } = worker;
        if task.began.is_none() {
            decoder.leave_range();
            lender.iter_mut().for_each(Lender::free_returned);
        }
        let outcome = decoder.next(output, &FixedRange { source: &self.source, range: &task.range });
        match (&outcome, lender) {
            (&Ok(Event::Began(offset)), _) if offset < task.range.bytes.end && !task.range.is_last_of_share() => {
                task.first_block_end = decoder.next_block_end();
            }
            (Ok(Event::Records(Decoded { batch: Some(batch), bytes, .. })), Some(lender)) => lender.lend(batch, *bytes),
            // The scan may pass over a failed task, and nothing of it may reach the next one's batch.
            (Err(_), _) => *output = (self.make_output)(&self.budget),
            _ => {}
        }
        outcome
    }
}

/// A task's range, which nobody splits.
struct FixedRange<'a> {
    source: &'a Source,
    range: &'a FileRange,
}

impl Assignment for FixedRange<'_> {
    fn range(&self) -> (Cow<'_, Source>, FileRange) {
        (Cow::Borrowed(self.source), self.range.clone())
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
