//! The rows that one append adds to a scope.
//!
//! Nobody knows beforehand how many items a lane will find, so each lane takes rows from a chunk of its own.

use crate::lanes::LANES;
use std::ops::Range;

const MIN_SPARE_ROWS: usize = 64;

/// The rows from `start` to `next` are taken, and those up to `end` are free.
#[derive(Clone, Copy, Default)]
struct Chunk {
    start: usize,
    next: usize,
    end: usize,
}

#[derive(Clone, Default)]
pub(super) struct NewRows {
    /// By lane.
    open: [Chunk; LANES],
    /// The rows of the earlier chunks, each with its lane.
    closed: Vec<(usize, Range<usize>)>,
    closed_rows: usize,
    /// Where the last chunk ends.
    ready: usize,
    /// The rows that memory was accounted for.
    pub(super) charged: usize,
    /// How many rows each lane will take, going by the previous append.
    expected: usize,
}

impl NewRows {
    pub(super) fn restart(&mut self, expected_in_each_lane: usize) {
        self.closed.clear();
        *self = Self { closed: std::mem::take(&mut self.closed), expected: expected_in_each_lane, ..Self::default() };
    }

    pub(super) fn ready(&self) -> usize {
        self.ready
    }

    pub(super) fn taken(&self) -> usize {
        self.closed_rows + self.open.iter().map(|chunk| chunk.next - chunk.start).sum::<usize>()
    }

    /// The first of `count` consecutive rows, if the lane has that many free.
    #[inline(always)]
    pub(super) fn take(&mut self, lane: usize, count: usize) -> Option<usize> {
        let Chunk { next, end, .. } = &mut self.open[lane % LANES];
        (count <= *end - *next).then(|| std::mem::replace(next, *next + count))
    }

    /// How many rows to give a lane beyond the `count` that it needs now.
    pub(super) fn spare(&self, lane: usize, count: usize) -> usize {
        if self.open[lane].end == 0 { self.expected.saturating_sub(count) } else { self.ready / 16 }.max(MIN_SPARE_ROWS)
    }

    /// Gives the lane `free` free rows, which is more than it has, and takes the first `count`.
    pub(super) fn take_new(&mut self, lane: usize, count: usize, free: usize) -> usize {
        if self.open[lane].end != self.ready {
            self.close(lane);
        }
        let chunk = &mut self.open[lane];
        self.ready = chunk.next + free;
        std::mem::replace(chunk, Chunk { start: chunk.start, next: chunk.next + count, end: self.ready }).next
    }

    fn close(&mut self, lane: usize) {
        let empty = Chunk { start: self.ready, next: self.ready, end: self.ready };
        let Chunk { start, next, .. } = std::mem::replace(&mut self.open[lane], empty);
        self.closed.extend((start < next).then_some((lane, start..next)));
        self.closed_rows += next - start;
    }

    pub(super) fn finish(&mut self) {
        (0..LANES).for_each(|lane| self.close(lane));
        self.closed.sort_by_key(|&(lane, _)| lane);
    }

    /// After [`NewRows::finish`]: the rows have been moved together, into the order of the batch.
    pub(super) fn join(&mut self) {
        self.closed.clear();
        self.closed.extend((self.closed_rows > 0).then_some((0, 0..self.closed_rows)));
    }

    /// After [`NewRows::finish`]: the rows that were taken, in the order of the batch.
    pub(super) fn in_order(&self) -> impl Iterator<Item = Range<usize>> {
        self.closed.iter().map(|(_, rows)| rows.clone())
    }
}
