//! Hands a scan's pieces out in order, and keeps what was decoded of them until it is due.
//!
//! A piece after a file's first only guesses where its first block is. The scan compares that with where
//! the previous piece stopped, so data that imitates a block costs time and nothing else.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::ahead::ReadAhead;
use super::feed::{Delivery, Start};
use super::stage::GROUP_BLOCKS;
use super::{Resume, Source};
use crate::error::Error;
use crate::range::next_cut;

const MIN_PIECE_BYTES: u64 = 256 << 10;
const MAX_PIECE_BYTES: u64 = 8 << 20;
const PIECES_AHEAD_PER_THREAD: usize = 16;
const MAX_BATCHES_AHEAD_PER_THREAD: usize = 4;
/// Several threads' batches share one cache, so they fill only this much of `batch_bytes`.
const BATCH_SHARE: f64 = 0.4;
/// With fewer rows than this, a batch's fixed cost per column outweighs the cache.
const AMPLE_ROWS: f64 = 2048.0;
/// Counted for each waiting event, since some have no bytes of their own.
const EVENT_BYTES: usize = 1 << 10;

#[derive(Clone)]
pub(super) struct Piece {
    pub(super) file: usize,
    pub(super) range: Range<u64>,
    pub(super) start: Start,
    /// Where the source's share of the file ends.
    pub(super) file_end: u64,
}

/// A piece that a thread has taken.
pub(super) struct Task {
    number: usize,
    pub(super) piece: Piece,
    /// The offset of its first block, once that is found.
    pub(super) began: Option<u64>,
    batches: f64,
    blocks: u64,
}

pub(super) enum Event<B> {
    /// The piece's first block is at this offset.
    Began(u64),
    /// Records or a gap.
    Delivered(Delivery<B>),
    /// The first block that the piece does not own is at this offset.
    Stopped(u64),
    Failed(Error),
}

impl<B> Event<B> {
    fn bytes(&self) -> usize {
        match self {
            Self::Delivered(Delivery::Records { bytes, parts, .. }) => bytes + size_of_val(&parts[..]) + EVENT_BYTES,
            _ => EVENT_BYTES,
        }
    }
}

pub(super) enum Turn {
    Work(Task),
    /// The scan holds enough for now.
    Wait,
    Finished,
}

pub(super) struct Queue<B> {
    source: Source,
    /// The pieces that were started and not consumed, in order.
    pieces: VecDeque<(Piece, VecDeque<Event<B>>)>,
    /// The number of the first of them.
    head: usize,
    /// All that is left of the file that comes next.
    unplanned: Option<Piece>,
    piece_bytes: u64,
    waiting_bytes: usize,
    threads: usize,
    ahead: Option<Arc<ReadAhead>>,
}

/// The rest of file `index` of a source that is matched, as one piece.
pub(super) fn rest_of_file(source: &Source, index: usize, resume: Option<Resume>) -> Option<Piece> {
    let file = source.listing.matched.get()?.files.get(index)?;
    let extent = source.extent(index, file);
    let file_end = extent.end.min(file.size).max(extent.start);
    let range = resume.map_or(extent.start, |resume| resume.offset.min(file_end))..file_end;
    Some(Piece { file: index, range, start: resume.map_or(Start::Search, Start::Exact), file_end })
}

/// The size of a scan's first piece, before anything is known of the data.
pub(super) fn first_piece_bytes(source: &Source) -> u64 {
    MIN_PIECE_BYTES.min(source.options().batch_bytes as u64)
}

impl<B> Queue<B> {
    pub(super) fn new(source: &Source, first: Piece, threads: usize, ahead: Option<Arc<ReadAhead>>) -> Self {
        Self {
            source: source.clone(),
            pieces: VecDeque::new(),
            head: 0,
            unplanned: Some(first),
            piece_bytes: first_piece_bytes(source),
            waiting_bytes: 0,
            threads,
            ahead,
        }
    }

    /// The next event of the first unconsumed piece, if there is one yet.
    pub(super) fn pop(&mut self) -> Option<(Piece, Event<B>)> {
        let (piece, events) = self.pieces.front_mut()?;
        let event = events.pop_front()?;
        self.waiting_bytes -= event.bytes();
        Some((piece.clone(), event))
    }

    /// Goes on to the next piece. A thread that is still in this one leaves it.
    pub(super) fn leave_piece(&mut self) {
        let events = self.pieces.pop_front().map(|(_, events)| events).unwrap_or_default();
        self.waiting_bytes -= events.iter().map(Event::bytes).sum::<usize>();
        self.head += 1;
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.pieces.is_empty() && self.unplanned.is_none()
    }

    /// What a thread does next, whose unfinished piece is `held`.
    pub(super) fn turn(&mut self, held: &mut Option<Task>) -> Turn {
        held.take_if(|task| task.number < self.head);
        let has_room = self.waiting_bytes <= self.max_waiting_bytes();
        if held.is_some() {
            return held.take_if(|task| has_room || self.awaits(task)).map_or(Turn::Wait, Turn::Work);
        }
        let may_start = self.pieces.is_empty()
            || (has_room && self.pieces.len() < self.threads * PIECES_AHEAD_PER_THREAD && self.is_next_requested());
        match self.unplanned.take_if(|_| may_start) {
            Some(rest) => Turn::Work(self.cut_from(rest)),
            None if self.unplanned.is_some() => Turn::Wait,
            None => Turn::Finished,
        }
    }

    /// A piece beyond what is fetched ahead would make small requests of its own, for bytes that come again later.
    fn is_next_requested(&self) -> bool {
        let (Some(ahead), Some(next)) = (&self.ahead, &self.unplanned) else { return true };
        // Its last block runs into the piece after it.
        ahead.covers((next.file, next.range.start.saturating_add(2 * self.piece_bytes).min(next.file_end)))
    }

    /// A batch for each thread, and more where large blocks make the pieces large.
    fn max_waiting_bytes(&self) -> usize {
        let options = self.source.options();
        let batch = options.batch_bytes.max(MIN_PIECE_BYTES as usize);
        let each = batch.max((self.piece_bytes as usize).min(batch).saturating_mul(MAX_BATCHES_AHEAD_PER_THREAD));
        each.saturating_mul(self.threads).min(options.max_memory_bytes / 4)
    }

    /// The scan waits for the first piece, so that one may always fill an empty queue.
    fn awaits(&self, task: &Task) -> bool {
        task.number == self.head && self.pieces[0].1.iter().all(|event| matches!(event, Event::Began(_)))
    }

    fn cut_from(&mut self, rest: Piece) -> Task {
        let cut = next_cut(rest.range.clone(), self.piece_bytes, 0);
        self.unplanned = match cut < rest.file_end {
            true => Some(Piece { range: cut..rest.file_end, start: Start::Guess, ..rest }),
            false => rest_of_file(&self.source, rest.file + 1, None),
        };
        let piece = Piece { range: rest.range.start..cut, ..rest };
        self.pieces.push_back((piece.clone(), VecDeque::new()));
        Task { number: self.head + self.pieces.len() - 1, piece, began: None, batches: 0.0, blocks: 0 }
    }

    /// Whether the scan is at the task's piece.
    pub(super) fn is_at(&self, task: &Task) -> bool {
        task.number == self.head
    }

    /// Keeps `event` for the scan. Returns the task if more of it is wanted.
    pub(super) fn push(&mut self, mut task: Task, event: Event<B>) -> Option<Task> {
        let index = task.number.checked_sub(self.head)?;
        match &event {
            Event::Began(offset) => task.began = Some(*offset),
            Event::Delivered(Delivery::Records { bytes, parts, .. }) => {
                task.batches += self.fullness(*bytes, parts.iter().map(|part| part.count).sum());
                task.blocks += parts.iter().filter(|part| part.first == 0).count() as u64;
            }
            Event::Stopped(offset) => self.resize_pieces(&task, *offset),
            Event::Delivered(_) | Event::Failed(_) => {}
        }
        let goes_on = matches!(event, Event::Began(_) | Event::Delivered(_));
        self.waiting_bytes += event.bytes();
        self.pieces[index].1.push_back(event);
        goes_on.then_some(task)
    }

    /// How much of a good batch this is.
    fn fullness(&self, bytes: usize, rows: u64) -> f64 {
        let (options, rows) = (self.source.options(), rows as f64);
        let by_bytes = bytes as f64 / options.batch_bytes as f64;
        by_bytes.max(rows / options.batch_rows as f64).max((by_bytes / BATCH_SHARE).min(rows / AMPLE_ROWS))
    }

    /// Aims at pieces that nearly fill one batch, with blocks for all lanes, and hold at least one block.
    fn resize_pieces(&mut self, task: &Task, stopped: u64) {
        let bytes = stopped.saturating_sub(task.began.unwrap_or(stopped));
        if let Some(block_bytes) = bytes.checked_div(task.blocks) {
            let aimed = (0.8 * bytes as f64 / task.batches) as u64;
            let aimed = aimed.clamp(first_piece_bytes(&self.source), MAX_PIECE_BYTES);
            let aimed = aimed.min(self.ahead.as_ref().map_or(u64::MAX, |ahead| ahead.request_bytes()));
            let group_bytes = block_bytes.max(1) * GROUP_BLOCKS as u64;
            self.piece_bytes = if aimed > group_bytes { aimed - aimed % group_bytes } else { aimed.max(block_bytes) };
        }
    }

    /// Puts `error` first in every piece, so that one which is passed over cannot hide it.
    pub(super) fn fail_all(&mut self, error: &Error) {
        self.pieces.extend(self.unplanned.take().map(|piece| (piece, VecDeque::new())));
        for (_, events) in &mut self.pieces {
            events.push_front(Event::Failed(error.clone()));
            self.waiting_bytes += EVENT_BYTES;
        }
    }
}
