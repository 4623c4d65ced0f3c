//! Cuts a scan's files into tasks, hands them out in order, and keeps what was decoded until it is due.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::options::ParsedOptions;
use crate::range::next_cut;
use crate::source::file::{Decoded, Event, FileRange, GROUP_BLOCKS, Start};
use crate::source::remote::Prefetched;
use crate::storage::FileInfo;

const MIN_TASK_BYTES: u64 = 256 << 10;
const MAX_TASK_BYTES: u64 = 8 << 20;
const TASKS_AHEAD_PER_THREAD: usize = 16;
/// With blocks that decode to more than this, threads wait for each other part of the time.
const MAX_BYTES_AHEAD_PER_THREAD: usize = 64 << 20;
const BATCHES_AHEAD_PER_THREAD: usize = 4;
/// Several threads' batches share one cache, so they fill only this much of `batch_bytes`.
const BATCH_SHARE: f64 = 0.4;
/// With fewer rows than this, a batch's fixed cost per column outweighs the cache.
const AMPLE_ROWS: f64 = 2048.0;
/// Counted for each waiting event, since some have no bytes of their own.
const EVENT_BYTES: usize = 1 << 10;

pub(super) type Outcome<B> = Result<Event<B>>;

/// A range that one thread decodes, and what it has given so far.
pub(super) struct Task {
    number: usize,
    pub(super) range: FileRange,
    /// The offset of its first block, once that is found.
    pub(super) began: Option<u64>,
    /// Where that block ends. It is read only if the task is followed by another in its file.
    pub(super) first_block_end: Option<u64>,
    batches: f64,
    output_bytes: usize,
    blocks: u64,
}

pub(super) enum Turn {
    Work(Task),
    /// The scan holds enough for now.
    Wait,
    Finished,
}

pub(super) struct Queue<B> {
    files: Arc<[FileInfo]>,
    options: Arc<ParsedOptions>,
    /// The tasks that were started and have not been left, in order.
    started: VecDeque<(FileRange, VecDeque<Outcome<B>>)>,
    /// The number of the first of them.
    first: usize,
    /// All that is left of the file that the next task is cut from.
    uncut: Option<FileRange>,
    task_bytes: u64,
    /// Whether the latest block seen was larger than a task. At the start, it may be.
    has_large_blocks: bool,
    /// The last task that was cut has not found its first block yet.
    is_last_searching: bool,
    /// What one task decodes to: the latest that ended, or a later one that has passed that already.
    task_output_bytes: usize,
    waiting_bytes: usize,
    threads: usize,
    prefetched: Option<Prefetched>,
}

/// The size of a scan's first task, before anything is known of the data.
pub(super) fn first_task_bytes(options: &ParsedOptions) -> u64 {
    MIN_TASK_BYTES.min(options.batch_bytes as u64)
}

fn bytes_of<B>(outcome: &Outcome<B>) -> usize {
    match outcome {
        Ok(Event::Records(Decoded { bytes, parts, .. })) => bytes + size_of_val(&parts[..]) + EVENT_BYTES,
        _ => EVENT_BYTES,
    }
}

impl<B> Queue<B> {
    /// A queue of `from`, and of all later files whole.
    pub(super) fn new(
        files: Arc<[FileInfo]>,
        options: Arc<ParsedOptions>,
        from: FileRange,
        threads: usize,
        prefetched: Option<Prefetched>,
    ) -> Self {
        Self {
            files,
            started: VecDeque::new(),
            first: 0,
            uncut: Some(from),
            task_bytes: first_task_bytes(&options),
            has_large_blocks: true,
            is_last_searching: false,
            task_output_bytes: 0,
            waiting_bytes: 0,
            options,
            threads,
            prefetched,
        }
    }

    /// The next event of the first task, if there is one yet.
    pub(super) fn pop(&mut self) -> Option<(FileRange, Outcome<B>)> {
        let (range, outcomes) = self.started.front_mut()?;
        let outcome = outcomes.pop_front()?;
        self.waiting_bytes -= bytes_of(&outcome);
        Some((range.clone(), outcome))
    }

    /// Goes on to the next task. A thread that is still in this one gives it up.
    pub(super) fn leave_task(&mut self) {
        let outcomes = self.started.pop_front().map(|(_, outcomes)| outcomes).unwrap_or_default();
        self.waiting_bytes -= outcomes.iter().map(bytes_of).sum::<usize>();
        self.first += 1;
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.started.is_empty() && self.uncut.is_none()
    }

    pub(super) fn is_first(&self, task: &Task) -> bool {
        task.number == self.first
    }

    /// What a thread does next, whose unfinished task is `held`.
    pub(super) fn turn(&mut self, held: &mut Option<Task>) -> Turn {
        held.take_if(|task| task.number < self.first);
        let has_room = self.waiting_bytes <= self.max_waiting_bytes();
        if held.is_some() {
            return held.take_if(|task| has_room || self.awaits(task)).map_or(Turn::Wait, Turn::Work);
        }
        let has_room = has_room && self.started.len() < self.threads * TASKS_AHEAD_PER_THREAD;
        let may_start = self.started.is_empty() || (has_room && !self.is_cut_unknown() && self.is_next_requested());
        match self.uncut.take_if(|_| may_start) {
            Some(rest) => Turn::Work(self.cut_from(rest)),
            None if self.uncut.is_some() => Turn::Wait,
            None => Turn::Finished,
        }
    }

    /// Whether the last task may still grow to the end of a large block. One cut now would search that block in vain.
    pub(super) fn is_cut_unknown(&self) -> bool {
        let is_in_same_file = self.uncut.as_ref().is_some_and(|rest| matches!(rest.start, Start::Guess));
        self.has_large_blocks && self.is_last_searching && is_in_same_file
    }

    /// A task beyond what is fetched ahead would make small requests of its own, for bytes that come again later.
    fn is_next_requested(&self) -> bool {
        let (Some(prefetched), Some(next)) = (&self.prefetched, &self.uncut) else { return true };
        // Its last block runs into the task after it.
        prefetched.covers((next.file, next.bytes.start.saturating_add(2 * self.task_bytes).min(next.share_end)))
    }

    /// A few batches for each thread. A large block decodes to more, and its thread must be able to finish it while
    /// the scan is still at the one before.
    fn max_waiting_bytes(&self) -> usize {
        let batch = self.options.batch_bytes.max(MIN_TASK_BYTES as usize);
        let each = batch.max((self.task_bytes as usize).min(batch).saturating_mul(BATCHES_AHEAD_PER_THREAD));
        let each = each.max(self.task_output_bytes.min(MAX_BYTES_AHEAD_PER_THREAD));
        each.saturating_mul(self.threads).min(self.options.max_memory_bytes / 4)
    }

    /// The scan waits for the first task, so that one may always fill an empty queue.
    fn awaits(&self, task: &Task) -> bool {
        self.is_first(task) && self.started[0].1.iter().all(|outcome| matches!(outcome, Ok(Event::Began(_))))
    }

    fn cut_from(&mut self, rest: FileRange) -> Task {
        let range = FileRange { bytes: rest.bytes.start..next_cut(rest.bytes.clone(), self.task_bytes, 0), ..rest };
        (self.uncut, self.is_last_searching) = (self.after(&range), true);
        self.started.push_back((range.clone(), VecDeque::new()));
        let number = self.first + self.started.len() - 1;
        Task { number, range, began: None, first_block_end: None, batches: 0.0, output_bytes: 0, blocks: 0 }
    }

    /// The rest of the file of `range`, or else the next file.
    fn after(&self, range: &FileRange) -> Option<FileRange> {
        match range.is_last_of_share() {
            false => Some(FileRange { bytes: range.bytes.end..range.share_end, start: Start::Guess, ..*range }),
            true => self.files.get(range.file + 1).map(|next| FileRange::new(range.file + 1, next, 0..next.size)),
        }
    }

    /// Makes the last task reach to the end of its first block, so that the next one starts right at a block.
    ///
    /// Any cut gives the right records, so it does no harm if the block is an imitation.
    fn fit_to_block(&mut self, task: &mut Task, index: usize) {
        let Some((start, end)) = task.began.zip(task.first_block_end) else { return };
        self.has_large_blocks = end - start > self.task_bytes;
        if end > task.range.bytes.end && index + 1 == self.started.len() {
            task.range.bytes.end = end.min(task.range.share_end);
            (self.started[index].0, self.uncut) = (task.range.clone(), self.after(&task.range));
        }
    }

    /// Keeps `outcome` for the scan. Returns the task if more of it is wanted.
    pub(super) fn push(&mut self, mut task: Task, outcome: Outcome<B>) -> Option<Task> {
        let index = task.number.checked_sub(self.first)?;
        self.is_last_searching &= index + 1 < self.started.len();
        match &outcome {
            Ok(Event::Began(offset)) => {
                task.began = Some(*offset);
                self.fit_to_block(&mut task, index);
            }
            Ok(Event::Records(Decoded { bytes, parts, .. })) => {
                task.batches += self.fullness(*bytes, parts.iter().map(|part| part.count).sum());
                task.blocks += parts.iter().filter(|part| part.first == 0).count() as u64;
                task.output_bytes = task.output_bytes.saturating_add(*bytes);
                self.task_output_bytes = self.task_output_bytes.max(task.output_bytes);
            }
            Ok(Event::Ended(stopped)) => self.resize_tasks(&task, *stopped),
            Ok(Event::Gap(_)) | Err(_) => {}
        }
        let is_over = matches!(outcome, Ok(Event::Ended(_)) | Err(_));
        self.waiting_bytes += bytes_of(&outcome);
        self.started[index].1.push_back(outcome);
        (!is_over).then_some(task)
    }

    /// How much of a good batch this is.
    fn fullness(&self, bytes: usize, rows: u64) -> f64 {
        let (by_bytes, rows) = (bytes as f64 / self.options.batch_bytes as f64, rows as f64);
        by_bytes.max(rows / self.options.batch_rows as f64).max((by_bytes / BATCH_SHARE).min(rows / AMPLE_ROWS))
    }

    /// Aims at tasks that nearly fill one batch, with blocks for all lanes.
    fn resize_tasks(&mut self, task: &Task, stopped: u64) {
        let bytes = stopped.saturating_sub(task.began.unwrap_or(stopped));
        if let Some(block_bytes) = bytes.checked_div(task.blocks) {
            let aimed = (0.8 * bytes as f64 / task.batches) as u64;
            let aimed = aimed.clamp(first_task_bytes(&self.options), MAX_TASK_BYTES);
            let aimed = aimed.min(self.prefetched.as_ref().map_or(u64::MAX, Prefetched::request_bytes));
            let group_bytes = block_bytes.max(1) * GROUP_BLOCKS as u64;
            self.task_bytes = if aimed > group_bytes { aimed - aimed % group_bytes } else { aimed };
            self.task_output_bytes = task.output_bytes;
        }
    }

    /// Puts `error` first in every task, so that one which is passed over cannot hide it.
    pub(super) fn fail_all(&mut self, error: &Error) {
        self.started.extend(self.uncut.take().map(|range| (range, VecDeque::new())));
        for (_, outcomes) in &mut self.started {
            outcomes.push_front(Err(error.clone()));
            self.waiting_bytes += EVENT_BYTES;
        }
    }
}
