//! The threads that decode a scan's pieces.
//!
//! The caller's thread is one of them: it decodes while its next batch is not ready. A thread that only
//! waited would have to take a busy core each time it was woken.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use super::ahead::ReadAhead;
use super::feed::{Ahead, Delivery, Feed, Start};
use super::queue::{Event, Piece, Queue, Task, Turn};
use super::{Source, lock};
use crate::decode::Output;
use crate::error::{Error, Result};
use crate::memory::Budget;

/// Blocks that need more than this are read on fewer threads.
const MEMORY_PER_THREAD: usize = 256 << 20;
const CANCEL_CHECK: Duration = Duration::from_millis(20);

pub(super) type MakeOutput<O> = Arc<dyn Fn(&Budget) -> O + Send + Sync>;

struct Shared<O: Output> {
    source: Source,
    make_output: MakeOutput<O>,
    budget: Budget,
    ahead: Option<Arc<ReadAhead>>,
    queue: Mutex<Queue<O::Batch>>,
    produced: Signal,
    consumed: Signal,
    stopping: Arc<AtomicBool>,
}

/// A condition variable that makes no system call while nobody waits.
#[derive(Default)]
struct Signal {
    condition: Condvar,
    /// Changed only under the queue's lock, so whoever has changed the queue since sees it.
    waiting: AtomicUsize,
}

impl Signal {
    fn wait<'a, T>(&self, guard: MutexGuard<'a, T>, timeout: Duration) -> MutexGuard<'a, T> {
        self.waiting.fetch_add(1, Relaxed);
        let (guard, _) = self.condition.wait_timeout(guard, timeout).unwrap_or_else(PoisonError::into_inner);
        self.waiting.fetch_sub(1, Relaxed);
        guard
    }

    fn wake(&self) {
        if self.waiting.load(Relaxed) > 0 {
            self.condition.notify_all();
        }
    }
}

/// What one thread decodes with.
struct Worker<O> {
    feed: Feed,
    output: O,
    held: Option<Task>,
}

pub(super) struct Pool<O: Output> {
    shared: Arc<Shared<O>>,
    own: Box<Worker<O>>,
    cancelled: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl<O: Output<Batch: Send> + 'static> Pool<O> {
    /// Starts one thread fewer than `threads`, or as many as the system gives.
    pub(super) fn start(
        source: &Source,
        first: Piece,
        threads: usize,
        make_output: &MakeOutput<O>,
        cancelled: &Arc<AtomicBool>,
        ahead: &Option<Arc<ReadAhead>>,
    ) -> Self {
        let memory = (source.options().max_memory_bytes / 2).min(threads.saturating_mul(MEMORY_PER_THREAD));
        let shared = Arc::new(Shared {
            source: source.clone(),
            make_output: make_output.clone(),
            budget: Budget::new(memory),
            ahead: ahead.clone(),
            queue: Mutex::new(Queue::new(source, first, threads, ahead.clone())),
            produced: Signal::default(),
            consumed: Signal::default(),
            stopping: Arc::default(),
        });
        let spawn = |_| {
            let shared = shared.clone();
            std::thread::Builder::new().name("rangeio-scan".into()).spawn(move || shared.work()).ok()
        };
        let threads = (1..threads).map_while(spawn).collect();
        Self { own: Box::new(shared.worker(cancelled)), shared, cancelled: cancelled.clone(), threads }
    }

    /// The first unconsumed piece and its next event.
    pub(super) fn next(&mut self) -> Result<(Piece, Event<O::Batch>)> {
        let mut queue = lock(&self.shared.queue);
        while !self.cancelled.load(Relaxed) {
            if let Some((piece, event)) = queue.pop() {
                drop(queue);
                if let Event::Delivered(_) = event {
                    self.shared.consumed.wake();
                }
                return Ok((piece, event));
            }
            if queue.is_exhausted() {
                return Err(Error::internal("the scan's pieces ended early"));
            }
            queue = if let Turn::Work(task) = queue.turn(&mut self.own.held) {
                drop(queue);
                self.shared.step(&mut self.own, task)
            } else {
                self.shared.produced.wait(queue, CANCEL_CHECK)
            };
        }
        Err(Error::cancelled())
    }

    pub(super) fn leave_piece(&self) {
        lock(&self.shared.queue).leave_piece();
        self.shared.consumed.wake();
    }
}

impl<O: Output> Drop for Pool<O> {
    fn drop(&mut self) {
        self.shared.stopping.store(true, Relaxed);
        // A thread that saw the old value is waiting by the time the lock is free.
        drop(lock(&self.shared.queue));
        self.shared.consumed.wake();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl<O: Output> Shared<O> {
    fn worker(&self, stop: &Arc<AtomicBool>) -> Worker<O> {
        let feed = Feed::new(self.source.clone(), &self.budget, stop.clone(), self.ahead.clone().map(Ahead::Shares));
        Worker { feed, output: (self.make_output)(&self.budget), held: None }
    }

    fn work(&self) {
        let mut worker = self.worker(&self.stopping);
        let mut queue = lock(&self.queue);
        while !self.stopping.load(Relaxed) {
            queue = match queue.turn(&mut worker.held) {
                Turn::Work(task) => {
                    drop(queue);
                    self.step(&mut worker, task)
                }
                Turn::Wait => self.consumed.wait(queue, Duration::MAX),
                Turn::Finished => break,
            };
        }
    }

    /// Adds the task's next event to the queue.
    fn step(&self, worker: &mut Worker<O>, task: Task) -> MutexGuard<'_, Queue<O::Batch>> {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            worker.advance(&task).unwrap_or_else(|error| {
                // The scan may pass over this piece, and nothing of it may reach the next one's batch.
                worker.output = (self.make_output)(&self.budget);
                Event::Failed(error)
            })
        }));
        let mut queue = lock(&self.queue);
        match outcome {
            Ok(event) => {
                if queue.is_at(&task) && !matches!(event, Event::Began(_)) {
                    self.produced.wake();
                }
                worker.held = queue.push(task, event);
            }
            // Nothing of this worker's can be trusted now, and it gets no further piece.
            Err(payload) => {
                queue.fail_all(&Error::panicked(&*payload));
                self.produced.wake();
            }
        }
        queue
    }
}

impl<O: Output> Worker<O> {
    fn advance(&mut self, task: &Task) -> Result<Event<O::Batch>> {
        let Piece { file, ref range, start, file_end } = task.piece;
        if task.began.is_none() {
            // A file's first piece says where the next one must begin, even if it owns no block itself.
            let searched = range.start..if matches!(start, Start::Guess) { range.end } else { file_end };
            self.feed.begin(file, searched, start)?;
            return Ok(Event::Began(self.feed.position()));
        }
        match self.feed.next(&mut self.output, range.end)? {
            Delivery::End => {
                self.feed.check_end((range.end == file_end).then(|| file_end..self.feed.position()))?;
                Ok(Event::Stopped(self.feed.position()))
            }
            delivery => Ok(Event::Delivered(delivery)),
        }
    }
}
