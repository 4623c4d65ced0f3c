//! Reads a whole source in order, on several threads.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;

use super::ahead::{ReadAhead, Wanted};
use super::feed::{Ahead, Delivery, Feed, Start};
use super::pool::{MakeOutput, Pool};
use super::queue::{Event, Piece, first_piece_bytes, rest_of_file};
use super::{Damage, Resume, Source, lock};
use crate::decode::{ArrowOutput, CheckOutput, JsonLines, JsonStyle, Output};
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::range::UNBOUNDED;
use crate::storage::UNKNOWN_SIZE;

/// More would only cost memory.
const MAX_THREADS: usize = 512;

/// An iterator over the batches of a whole source, in file order whatever the number of threads.
///
/// It ends after its first error. Dropping it stops its threads and waits for them.
pub struct Scan<B> {
    driver: Option<Box<dyn Drive<B>>>,
    control: ScanControl,
}

/// Watches or cancels a [`Scan`] from any thread.
#[derive(Clone, Default)]
pub struct ScanControl(Arc<Tally>);

#[derive(Default)]
struct Tally {
    cancelled: Arc<AtomicBool>,
    records: AtomicU64,
    bytes: AtomicU64,
    damage: Mutex<Vec<Damage>>,
}

impl Source {
    /// All records as Arrow batches, with the schema that [`Source::arrow_schema`] gives.
    pub fn scan(&self) -> Result<Scan<RecordBatch>> {
        Scan::new(self.for_batches()?, Arc::new(ArrowOutput::new))
    }

    /// All records as UTF-8 text, a line of JSON each. A batch holds whole lines.
    pub fn scan_json(&self, style: JsonStyle) -> Result<Scan<Vec<u8>>> {
        Scan::new(self.for_records()?, Arc::new(move |budget| JsonLines::new(style, budget)))
    }

    /// Decodes and checks all records, and keeps none. With `on_damage=skip` it finds all damage.
    pub fn verify(&self) -> Result<Scan<()>> {
        Scan::new(self.for_records()?, Arc::new(CheckOutput::new))
    }
}

impl<B: Send + 'static> Scan<B> {
    fn new<O: Output<Batch = B> + Send + 'static>(source: Source, make_output: MakeOutput<O>) -> Result<Self> {
        let files = source.files()?;
        let is_one_piece = files.len() == 1 && source.estimated_size()? <= first_piece_bytes(&source);
        let threads = match source.options().threads {
            _ if is_one_piece || files.iter().any(|file| file.size == UNKNOWN_SIZE) => 1,
            Some(threads) => threads.min(MAX_THREADS),
            None => std::thread::available_parallelism().map_or(1, usize::from),
        };
        let control = ScanControl::default();
        let driver = Driver {
            resume: source.resume,
            ahead: ReadAhead::new(&source, Wanted::Records, threads)?,
            source,
            make_output,
            tally: control.0.clone(),
            threads,
            file: 0,
            engine: None,
        };
        Ok(Self { driver: Some(Box::new(driver)), control })
    }
}

impl<B> Scan<B> {
    /// The handle for progress, damage reports and cancelling. Clone it for another thread.
    pub fn control(&self) -> &ScanControl {
        &self.control
    }
}

impl<B> Iterator for Scan<B> {
    type Item = Result<B>;

    fn next(&mut self) -> Option<Result<B>> {
        let next = self.driver.as_mut()?.next().transpose();
        if !matches!(next, Some(Ok(_))) {
            self.driver = None;
        }
        next
    }
}

impl ScanControl {
    /// The records handed over so far.
    pub fn records_read(&self) -> u64 {
        self.0.records.load(Relaxed)
    }

    /// The stored bytes of the blocks handed over or lost so far. It approaches [`Source::estimated_size`].
    pub fn bytes_read(&self) -> u64 {
        self.0.bytes.load(Relaxed)
    }

    /// The bytes lost so far under `on_damage=skip`, in file order.
    pub fn damage(&self) -> Vec<Damage> {
        self.damage_from(0, usize::MAX)
    }

    pub(crate) fn damage_from(&self, first: usize, count: usize) -> Vec<Damage> {
        lock(&self.0.damage).iter().skip(first).take(count).cloned().collect()
    }

    /// Makes the scan fail as cancelled.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }
}

trait Drive<B>: Send {
    fn next(&mut self) -> Result<Option<B>>;
}

struct Driver<O: Output> {
    source: Source,
    make_output: MakeOutput<O>,
    tally: Arc<Tally>,
    threads: usize,
    ahead: Option<Arc<ReadAhead>>,
    /// All before this place has been handed over, so a new engine can start from it.
    file: usize,
    resume: Option<Resume>,
    engine: Option<Engine<O>>,
}

enum Engine<O: Output> {
    /// The caller's thread decodes. The piece is the open file's.
    Inline(Box<Feed>, O, Option<Piece>),
    Threads(Pool<O>),
}

impl<O: Output<Batch: Send> + Send + 'static> Drive<O::Batch> for Driver<O> {
    fn next(&mut self) -> Result<Option<O::Batch>> {
        while let Some((piece, event)) = self.next_event()? {
            match event {
                Event::Began(offset) => self.check_guess(&piece, offset),
                Event::Delivered(delivery) => {
                    if let Some(batch) = self.accept(delivery) {
                        return Ok(Some(batch));
                    }
                }
                Event::Stopped(offset) => {
                    (self.file, self.resume) = match piece.range.end == piece.file_end {
                        true => (piece.file + 1, None),
                        false => (piece.file, Some(Resume { offset, skip: 0 })),
                    };
                    self.leave_piece(&piece);
                }
                Event::Failed(error) if error.is_out_of_memory() && self.threads > 1 => {
                    (self.threads, self.engine) = (self.threads / 2, None);
                }
                Event::Failed(error) => return Err(error),
            }
        }
        Ok(None)
    }
}

impl<O: Output<Batch: Send> + Send + 'static> Driver<O> {
    fn next_event(&mut self) -> Result<Option<(Piece, Event<O::Batch>)>> {
        if self.tally.cancelled.load(Relaxed) {
            return Err(Error::cancelled());
        }
        let Some(rest) = rest_of_file(&self.source, self.file, self.resume) else { return Ok(None) };
        let engine = self.engine.take().map_or_else(|| self.start(rest.clone()), Ok)?;
        let (feed, output, open) = match self.engine.insert(engine) {
            Engine::Threads(pool) => return pool.next().map(Some),
            Engine::Inline(feed, output, open) => (feed, output, open),
        };
        if open.is_none() {
            feed.begin(rest.file, rest.range.clone(), rest.start)?;
        }
        let piece = open.get_or_insert(rest).clone();
        let event = match feed.next(output, piece.file_end)? {
            Delivery::End => {
                feed.check_end(Some(piece.file_end..feed.position())).map(|()| Event::Stopped(feed.position()))?
            }
            delivery => Event::Delivered(delivery),
        };
        Ok(Some((piece, event)))
    }

    fn start(&self, first: Piece) -> Result<Engine<O>> {
        if self.threads > 1 {
            let Self { source, threads, make_output, tally, ahead, .. } = self;
            return Ok(Engine::Threads(Pool::start(source, first, *threads, make_output, &tally.cancelled, ahead)));
        }
        let budget = Budget::new(self.source.options().max_memory_bytes);
        self.ahead.iter().try_for_each(|ahead| ahead.draw_on(&budget))?;
        let ahead = self.ahead.clone().map(Ahead::Leads);
        let feed = Feed::new(self.source.clone(), &budget, self.tally.cancelled.clone(), ahead);
        Ok(Engine::Inline(Box::new(feed), (self.make_output)(&budget), None))
    }

    fn leave_piece(&mut self, piece: &Piece) {
        if let Some(ahead) = &self.ahead {
            match piece.range.end == piece.file_end {
                true => ahead.advance((piece.file + 1, 0), UNBOUNDED),
                false => ahead.advance((piece.file, piece.range.end), piece.file_end),
            }
        }
        match &mut self.engine {
            Some(Engine::Threads(pool)) => pool.leave_piece(),
            Some(Engine::Inline(_, _, open)) => *open = None,
            None => {}
        }
    }

    fn check_guess(&mut self, piece: &Piece, guessed: u64) {
        let (Start::Guess, Some(Resume { offset: expected, .. })) = (piece.start, self.resume) else { return };
        if expected >= piece.range.end && piece.range.end < piece.file_end {
            // The piece lies inside a block. Whatever it found is not its own.
            self.leave_piece(piece);
        } else if guessed != expected {
            self.engine = None;
        }
    }

    fn accept(&mut self, delivery: Delivery<O::Batch>) -> Option<O::Batch> {
        match delivery {
            Delivery::Records { batch, parts, .. } => {
                let finished = parts.iter().filter(|part| part.first + part.count == part.block.records);
                self.tally.bytes.fetch_add(finished.map(|part| part.block.end - part.block.offset).sum(), Relaxed);
                self.tally.records.fetch_add(parts.iter().map(|part| part.count).sum(), Relaxed);
                self.resume = parts.last().map(|part| part.after(part.count));
                batch
            }
            Delivery::Gap(damage) => {
                self.tally.bytes.fetch_add(damage.range.end - damage.range.start, Relaxed);
                self.resume = Some(Resume { offset: damage.range.end, skip: 0 });
                lock(&self.tally.damage).push(damage);
                None
            }
            Delivery::End => None,
        }
    }
}
