//! Threads that decode pieces of a source ahead of a scan, within a bound on what they hold.
//!
//! A piece after a file's first only guesses where its first block is. The scan compares that with where
//! the previous piece stopped, so data that imitates a block costs time and nothing else.

use std::collections::VecDeque;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use super::feed::{Delivery, Feed, Start};
use super::{Resume, Source, lock};
use crate::decode::Output;
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::range::next_cut;
use crate::storage::FileInfo;

const MIN_PIECE_BYTES: u64 = 256 << 10;
const MAX_PIECE_BYTES: u64 = 8 << 20;
const PIECES_AHEAD_PER_THREAD: usize = 16;
const BATCHES_AHEAD_PER_THREAD: usize = 2;
/// Counted for each waiting event, since some have no bytes of their own.
const EVENT_BYTES: usize = 1 << 10;
/// Blocks that need more than this are read on fewer threads.
const MEMORY_PER_THREAD: usize = 256 << 20;
const CANCEL_CHECK: Duration = Duration::from_millis(20);

pub(super) type MakeOutput<O> = Arc<dyn Fn(&Budget) -> O + Send + Sync>;

#[derive(Clone)]
pub(super) struct Piece {
    pub(super) file: usize,
    pub(super) range: Range<u64>,
    pub(super) start: Start,
    /// Where the source's share of the file ends.
    pub(super) file_end: u64,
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

struct State<B> {
    /// The pieces that were started and not consumed, in order.
    pieces: VecDeque<(Piece, VecDeque<Event<B>>)>,
    /// The number of the first of them.
    head: usize,
    /// All that is left of the file that comes next.
    unplanned: Option<Piece>,
    piece_bytes: u64,
    waiting_bytes: usize,
}

struct Shared<B> {
    source: Source,
    files: Vec<FileInfo>,
    state: Mutex<State<B>>,
    produced: Condvar,
    consumed: Condvar,
    stopping: Arc<AtomicBool>,
    max_pieces: usize,
    max_waiting_bytes: usize,
}

pub(super) struct Pool<B> {
    shared: Arc<Shared<B>>,
    threads: Vec<JoinHandle<()>>,
}

/// The rest of file `index`, as one piece.
pub(super) fn rest_of_file(source: &Source, files: &[FileInfo], index: usize, resume: Option<Resume>) -> Option<Piece> {
    let file = files.get(index)?;
    let extent = source.extent(index, file);
    let file_end = extent.end.min(file.size).max(extent.start);
    let range = resume.map_or(extent.start, |resume| resume.offset.min(file_end))..file_end;
    Some(Piece { file: index, range, start: resume.map_or(Start::Search, Start::Exact), file_end })
}

/// The size of a scan's first piece, before anything is known of the data.
pub(super) fn first_piece_bytes(source: &Source) -> u64 {
    MIN_PIECE_BYTES.min(source.options().batch_bytes as u64)
}

impl<B: Send + 'static> Pool<B> {
    /// `None` if the system gives no thread.
    pub(super) fn start<O: Output<Batch = B> + 'static>(
        source: &Source,
        first: Piece,
        threads: usize,
        make_output: &MakeOutput<O>,
    ) -> Result<Option<Self>> {
        let options = source.options();
        let batches =
            options.batch_bytes.max(MIN_PIECE_BYTES as usize).saturating_mul(threads * BATCHES_AHEAD_PER_THREAD);
        let max_waiting_bytes = batches.min(options.max_memory_bytes / 4);
        let budget = Budget::new((options.max_memory_bytes / 2).min(threads.saturating_mul(MEMORY_PER_THREAD)));
        let piece_bytes = first_piece_bytes(source);
        let shared = Arc::new(Shared {
            source: source.clone(),
            files: source.files()?.to_vec(),
            state: Mutex::new(State {
                pieces: VecDeque::new(),
                head: 0,
                unplanned: Some(first),
                piece_bytes,
                waiting_bytes: 0,
            }),
            produced: Condvar::new(),
            consumed: Condvar::new(),
            stopping: Arc::default(),
            max_pieces: threads * PIECES_AHEAD_PER_THREAD,
            max_waiting_bytes,
        });
        let spawn = |_| {
            let (shared, make_output, budget) = (shared.clone(), make_output.clone(), budget.clone());
            std::thread::Builder::new()
                .name("rangeio-scan".into())
                .spawn(move || shared.work(&make_output, &budget))
                .ok()
        };
        let threads: Vec<_> = (0..threads).map_while(spawn).collect();
        Ok((!threads.is_empty()).then_some(Self { shared, threads }))
    }

    /// The first unconsumed piece and its next event. `None` after the last piece.
    pub(super) fn next(&self, cancelled: &AtomicBool) -> Result<Option<(Piece, Event<B>)>> {
        let mut state = lock(&self.shared.state);
        while !cancelled.load(Relaxed) {
            match state.pieces.front_mut().map(|(piece, events)| Some((piece.clone(), events.pop_front()?))) {
                Some(Some((piece, event))) => {
                    state.waiting_bytes -= event.bytes();
                    if let Event::Delivered(_) = event {
                        self.shared.consumed.notify_all();
                    }
                    return Ok(Some((piece, event)));
                }
                None if state.unplanned.is_none() => return Ok(None),
                _ => {
                    state =
                        self.shared.produced.wait_timeout(state, CANCEL_CHECK).unwrap_or_else(PoisonError::into_inner).0
                }
            }
        }
        Err(Error::cancelled())
    }

    /// Goes on to the next piece. A thread that is still in this one leaves it.
    pub(super) fn leave_piece(&self) {
        let mut state = lock(&self.shared.state);
        let events = state.pieces.pop_front().map(|(_, events)| events).unwrap_or_default();
        state.waiting_bytes -= events.iter().map(Event::bytes).sum::<usize>();
        state.head += 1;
        self.shared.consumed.notify_all();
    }
}

impl<B> Drop for Pool<B> {
    fn drop(&mut self) {
        self.shared.stopping.store(true, Relaxed);
        // A thread that saw the old value is waiting by the time the lock is free.
        drop(lock(&self.shared.state));
        self.shared.consumed.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl<B> Shared<B> {
    fn work<O: Output<Batch = B>>(&self, make_output: &MakeOutput<O>, budget: &Budget) {
        let mut output = make_output(budget);
        let mut feed = Feed::new(self.source.clone(), budget, self.stopping.clone());
        while let Some((number, piece)) = self.take_piece() {
            let outcome = catch_unwind(AssertUnwindSafe(|| self.decode(number, &piece, &mut feed, &mut output)));
            match outcome {
                Ok(Ok(())) => {}
                Ok(Err(error)) => {
                    // The scan may pass over this piece, and nothing of it may reach the next one's batch.
                    output = make_output(budget);
                    self.report(number, Event::Failed(error));
                }
                Err(payload) => return self.give_up(Error::panicked(&*payload)),
            }
        }
    }

    /// After a panic nothing of this thread's can be trusted, and a piece that is passed over must not hide it.
    fn give_up(&self, error: Error) {
        let mut state = lock(&self.state);
        state.waiting_bytes += (state.pieces.len() + 1) * EVENT_BYTES;
        let unplanned = state.unplanned.take().map(|piece| (piece, VecDeque::new()));
        state.pieces.extend(unplanned);
        state.pieces.iter_mut().for_each(|(_, events)| events.push_front(Event::Failed(error.clone())));
        self.produced.notify_one();
    }

    fn wait_until(&self, ready: impl Fn(&State<B>) -> bool) -> Option<MutexGuard<'_, State<B>>> {
        let waits = |state: &mut State<B>| !self.stopping.load(Relaxed) && !ready(state);
        let state = self.consumed.wait_while(lock(&self.state), waits).unwrap_or_else(PoisonError::into_inner);
        (!self.stopping.load(Relaxed)).then_some(state)
    }

    fn take_piece(&self) -> Option<(usize, Piece)> {
        let has_room =
            |state: &State<B>| state.pieces.len() < self.max_pieces && state.waiting_bytes <= self.max_waiting_bytes;
        let mut state =
            self.wait_until(|state| has_room(state) || state.pieces.is_empty() || state.unplanned.is_none())?;
        let rest = state.unplanned.take()?;
        let cut = next_cut(rest.range.clone(), state.piece_bytes, 0);
        state.unplanned = match cut < rest.file_end {
            true => Some(Piece { range: cut..rest.file_end, start: Start::Guess, ..rest }),
            false => rest_of_file(&self.source, &self.files, rest.file + 1, None),
        };
        let piece = Piece { range: rest.range.start..cut, ..rest };
        state.pieces.push_back((piece.clone(), VecDeque::new()));
        Some((state.head + state.pieces.len() - 1, piece))
    }

    /// Returns whether the piece is still wanted.
    fn report(&self, number: usize, event: Event<B>) -> bool {
        let mut state = lock(&self.state);
        let Some(index) = number.checked_sub(state.head) else { return false };
        let is_worth_waking = index == 0 && !matches!(event, Event::Began(_));
        state.waiting_bytes += event.bytes();
        state.pieces[index].1.push_back(event);
        drop(state);
        if is_worth_waking {
            self.produced.notify_one();
        }
        true
    }

    fn decode<O: Output<Batch = B>>(
        &self,
        number: usize,
        piece: &Piece,
        feed: &mut Feed,
        output: &mut O,
    ) -> Result<()> {
        let Piece { ref range, start, file_end, .. } = *piece;
        // A file's first piece says where the next one must begin, even if it owns no block itself.
        let searched = range.start..if matches!(start, Start::Guess) { range.end } else { file_end };
        feed.begin(&self.files[piece.file], searched, start)?;
        let (began, mut batches, mut blocks) = (feed.position(), 0.0, 0);
        let mut event = Event::Began(began);
        // The scan waits for the first piece, so that one may always fill an empty queue.
        let may_go_on = |state: &State<B>| {
            let is_awaited =
                number == state.head && state.pieces[0].1.iter().all(|event| matches!(event, Event::Began(_)));
            number < state.head || is_awaited || state.waiting_bytes <= self.max_waiting_bytes
        };
        while self.report(number, event) && self.wait_until(may_go_on).is_some() {
            let delivery = feed.next(output, range.end)?;
            match &delivery {
                Delivery::Records { bytes, parts, .. } => {
                    let (options, rows) = (self.source.options(), parts.iter().map(|part| part.count).sum::<u64>());
                    batches +=
                        (*bytes as f64 / options.batch_bytes as f64).max(rows as f64 / options.batch_rows as f64);
                    blocks += parts.iter().filter(|part| part.first == 0).count() as u64;
                }
                Delivery::Gap(_) => {}
                Delivery::End => {
                    feed.check_end((range.end == file_end).then(|| file_end..feed.position()))?;
                    self.resize_pieces(feed.position().saturating_sub(began), batches, blocks);
                    self.report(number, Event::Stopped(feed.position()));
                    break;
                }
            }
            event = Event::Delivered(delivery);
        }
        Ok(())
    }

    /// Aims at pieces that nearly fill one batch and hold at least one block.
    fn resize_pieces(&self, bytes: u64, batches: f64, blocks: u64) {
        if let Some(block_bytes) = bytes.checked_div(blocks) {
            let aimed = (0.8 * bytes as f64 / batches) as u64;
            lock(&self.state).piece_bytes =
                aimed.clamp(first_piece_bytes(&self.source), MAX_PIECE_BYTES).max(block_bytes);
        }
    }
}
