//! Gives a driver the events of each file's range as one decoder would, however many threads decode it.
//!
//! A task after a file's first only guesses where its first block is. That is compared with where the previous
//! task ended, so data that imitates a block costs time and nothing else.

use super::lender::Lent;
use super::pool::{MakeOutput, Pool};
use crate::decode::Output;
use crate::error::Result;
use crate::source::definition::Resume;
use crate::source::driver::Driver;
use crate::source::file::{Assignment, Event, FileRange, RangeDecoder, Start};

pub(super) struct Engine<O: Output> {
    threads: usize,
    make_output: MakeOutput<O>,
    workers: Workers<O>,
    /// Where the previous task ended, and so the next one's first block.
    expected: u64,
    /// The pool is still at a task that is over.
    must_leave_task: bool,
}

enum Workers<O: Output> {
    NotStarted,
    /// The caller's thread decodes whole files.
    One(Box<RangeDecoder>, O),
    Several(Pool<O>),
}

impl<O: Output<Batch: Lent> + Send + 'static> Engine<O> {
    pub(super) fn new(threads: usize, make_output: MakeOutput<O>) -> Self {
        Self { threads, make_output, workers: Workers::NotStarted, expected: 0, must_leave_task: false }
    }

    pub(super) fn next(&mut self, driver: &Driver) -> Result<Event<O::Batch>> {
        loop {
            let (range, event) = match &mut self.workers {
                Workers::NotStarted => {
                    self.start(driver, driver.range().1)?;
                    continue;
                }
                Workers::One(decoder, output) => return decoder.next(output, driver),
                Workers::Several(pool) => {
                    // This wakes the threads, so it waits until the driver has moved the read-ahead past that task.
                    if std::mem::take(&mut self.must_leave_task) {
                        pool.leave_task();
                    }
                    pool.next()?
                }
            };
            match event {
                Ok(Event::Began(guessed)) if matches!(range.start, Start::Guess) => {
                    if self.expected >= range.bytes.end && !range.is_last_of_share() {
                        // The task lies inside a block. Whatever it found is not its own.
                        self.leave_task(driver, &range);
                    } else if guessed != self.expected {
                        self.start(driver, range.resumed_at(Resume { offset: self.expected, skip: 0 }))?;
                    }
                }
                Ok(Event::Ended(stopped)) => {
                    self.expected = stopped;
                    self.leave_task(driver, &range);
                    if range.is_last_of_share() {
                        return Ok(Event::Ended(stopped));
                    }
                }
                // Fewer threads each have more memory. They start again after what the driver has claimed.
                Err(error) if error.is_out_of_memory() => {
                    (self.threads, self.workers) = (self.threads / 2, Workers::NotStarted);
                }
                event => return event,
            }
        }
    }

    fn start(&mut self, driver: &Driver, first: FileRange) -> Result<()> {
        // The old threads and their memory go first.
        self.workers = Workers::NotStarted;
        self.workers = if self.threads > 1 {
            Workers::Several(Pool::start(driver, first, self.threads, &self.make_output))
        } else {
            let (decoder, budget) = driver.sole_decoder()?;
            Workers::One(Box::new(decoder), (self.make_output)(&budget))
        };
        Ok(())
    }

    fn leave_task(&mut self, driver: &Driver, range: &FileRange) {
        driver.release_before(range.bytes.end);
        self.must_leave_task = true;
    }
}
