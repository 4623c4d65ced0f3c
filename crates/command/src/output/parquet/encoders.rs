//! Encodes and compresses the columns of row groups on several threads.
//!
//! Each column of each group is a queue of its own, which one thread works on at a time. The thread that reads helps.
//! It reads further ahead only while it finds nothing to do, so one heavy column is shared out by row groups.

use std::collections::{BTreeSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;

use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowLeafColumn};
use parquet::errors::{ParquetError, Result};
use rangeio_avro::internal::{lock, threads_that_fit};

/// Enough for the other threads to go on with while a batch is read or a group is written.
const READY_BYTES_PER_THREAD: usize = 4 << 20;

/// A group's number, and a column's.
type Place = (usize, usize);

struct Column {
    /// `None` while a thread has it, and once it is closed.
    writer: Option<ArrowColumnWriter>,
    /// Values with their share of the batch's bytes, and at last `None`, which closes the column.
    queue: VecDeque<(Option<ArrowLeafColumn>, usize)>,
    chunk: Option<ArrowColumnChunk>,
}

struct Group {
    columns: Vec<Column>,
    unclosed: usize,
}

#[derive(Default)]
struct State {
    groups: VecDeque<Group>,
    /// The number of the first of them.
    first: usize,
    /// The columns that have work and no thread.
    ready: BTreeSet<Place>,
    waiting_bytes: usize,
    failure: Option<ParquetError>,
    is_over: bool,
}

pub(super) struct Encoders {
    state: Mutex<State>,
    changed: Condvar,
    ready_bytes: usize,
    max_bytes: usize,
}

/// Ends the threads, even if the one that reads panics.
struct Ending<'a>(&'a Encoders);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).is_over = true;
        self.0.changed.notify_all();
    }
}

impl Encoders {
    /// Lends `read` encoders that have `threads` threads, its own included.
    pub(super) fn with<T>(threads: usize, group_bytes: usize, read: impl FnOnce(&Self) -> T) -> T {
        let others = threads_that_fit(threads - 1);
        let (ready_bytes, max_bytes) = (others * READY_BYTES_PER_THREAD, others.min(8).saturating_mul(group_bytes));
        let encoders = &Self { state: Mutex::default(), changed: Condvar::new(), ready_bytes, max_bytes };
        thread::scope(|scope| {
            let _ending = Ending(encoders);
            for _ in 0..others {
                drop(thread::Builder::new().spawn_scoped(scope, || encoders.work()));
            }
            read(encoders)
        })
    }

    pub(super) fn begin_group(&self, writers: Vec<ArrowColumnWriter>) {
        let column = |writer| Column { writer: Some(writer), queue: VecDeque::new(), chunk: None };
        let group = Group { unclosed: writers.len(), columns: writers.into_iter().map(column).collect() };
        lock(&self.state).groups.push_back(group);
    }

    /// Adds values of `bytes` in all to the last group, one leaf for each column.
    pub(super) fn add(&self, leaves: Vec<ArrowLeafColumn>, bytes: usize) {
        let share = bytes.div_ceil(leaves.len());
        self.queue(leaves.into_iter().map(Some), share);
    }

    pub(super) fn end_group(&self) {
        self.queue(std::iter::repeat_with(|| None), 1);
    }

    fn queue(&self, work: impl Iterator<Item = Option<ArrowLeafColumn>>, bytes: usize) {
        let State { groups, first, ready, waiting_bytes, .. } = &mut *lock(&self.state);
        let number = *first + groups.len().saturating_sub(1);
        let columns = groups.back_mut().into_iter().flat_map(|group| &mut group.columns);
        for (index, (column, leaf)) in columns.zip(work).enumerate() {
            column.queue.push_back((leaf, bytes));
            ready.extend(column.writer.is_some().then_some((number, index)));
            *waiting_bytes += bytes;
        }
        self.changed.notify_all();
    }

    /// Helps until the first group is done, and returns it. `None` means to read on or, if `is_last`, that all is done.
    pub(super) fn next_group(&self, is_last: bool) -> Result<Option<Vec<ArrowColumnChunk>>> {
        let mut state = lock(&self.state);
        loop {
            state.failure.take().map_or(Ok(()), Err)?;
            if state.groups.front().is_some_and(|group| group.unclosed == 0) {
                state.first += 1;
                let columns = state.groups.pop_front().into_iter().flat_map(|group| group.columns);
                return Ok(Some(columns.filter_map(|column| column.chunk).collect()));
            }
            let allowed = if state.ready.is_empty() { self.max_bytes.max(self.ready_bytes) } else { self.ready_bytes };
            if state.groups.is_empty() || (!is_last && state.waiting_bytes <= allowed) {
                return Ok(None);
            }
            state = self.step(state);
        }
    }

    fn work(&self) {
        let mut state = lock(&self.state);
        while !state.is_over {
            state = self.step(state);
        }
    }

    /// Does one piece of work, or waits for a change.
    fn step<'a>(&'a self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let Some(place) = state.ready.pop_first() else {
            return self.changed.wait(state).unwrap_or_else(|poisoned| poisoned.into_inner());
        };
        let column = state.column(place);
        let Some((mut writer, (leaf, bytes))) = column.writer.take().zip(column.queue.pop_front()) else {
            return state;
        };
        drop(state);
        let encode = || match leaf {
            Some(leaf) => writer.write(&leaf).map(|()| (Some(writer), None)),
            None => writer.close().map(|chunk| (None, Some(chunk))),
        };
        let panicked = |_| Err(ParquetError::General("an encoder panicked".into()));
        let encoded = catch_unwind(AssertUnwindSafe(encode)).unwrap_or_else(panicked);
        let mut state = lock(&self.state);
        state.waiting_bytes -= bytes;
        match encoded {
            Ok((writer, chunk)) => {
                let (group, column) = (place.0 - state.first, state.column(place));
                let (is_closed, has_more) = (chunk.is_some(), !column.queue.is_empty());
                (column.writer, column.chunk) = (writer, chunk);
                state.groups[group].unclosed -= usize::from(is_closed);
                state.ready.extend(has_more.then_some(place));
            }
            Err(error) => state.failure = Some(error),
        }
        self.changed.notify_all();
        state
    }
}

impl State {
    fn column(&mut self, (group, column): Place) -> &mut Column {
        &mut self.groups[group - self.first].columns[column]
    }
}
