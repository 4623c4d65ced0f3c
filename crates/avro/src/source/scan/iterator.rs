//! The scan: a driver over an engine.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::RecordBatch;

use super::engine::Engine;
use super::lender::Lent;
use super::pool::MakeOutput;
use super::queue::first_task_bytes;
use crate::decode::{ArrowOutput, CellOutput, Cells, CheckOutput, ChunkOutput, Chunks, JsonLines, JsonStyle, Output};
use crate::error::Result;
use crate::options::WriterOptions;
use crate::source::damage::Damage;
use crate::source::definition::Source;
use crate::source::driver::{Driver, Tally};
use crate::storage::UNKNOWN_SIZE;

/// More would only cost memory.
const MAX_THREADS: usize = 512;

/// An iterator over the batches of a whole source, in file order whatever the number of threads.
///
/// It ends after its first error. Dropping it stops its threads and waits for them.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use rangeio_avro::{Options, Source};
///
/// let mut rows = 0;
/// for batch in Source::new(path, &Options::new().threads(4))?.scan()? {
///     rows += batch?.num_rows();
/// }
/// assert_eq!(rows, 2000);
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
pub struct Scan<B> {
    /// Dropped at the end, with its threads and files.
    running: Option<Box<dyn Batches<B>>>,
    control: ScanControl,
}

/// Watches or cancels a [`Scan`] from any thread.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use rangeio_avro::{OnDamage, Options, Source};
///
/// let mut scan = Source::new(path, &Options::new().on_damage(OnDamage::Skip))?.verify()?;
/// scan.try_for_each(|checked| checked)?;
/// assert_eq!(scan.control().records_read(), 2000);
/// assert!(scan.control().damage().is_empty());
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct ScanControl(Arc<Tally>);

/// Hides the type of the output from [`Scan`].
trait Batches<B>: Send {
    fn next(&mut self) -> Result<Option<B>>;
}

struct Running<O: Output> {
    /// Dropped first. Threads that outlived the driver's read-ahead would make requests of their own.
    engine: Engine<O>,
    driver: Driver,
}

impl<O: Output<Batch: Lent> + Send + 'static> Batches<O::Batch> for Running<O> {
    fn next(&mut self) -> Result<Option<O::Batch>> {
        Ok(self.driver.next(|driver| self.engine.next(driver))?.map(|claimed| claimed.batch))
    }
}

impl Source {
    /// All records as Arrow batches, with the schema that [`Source::arrow_schema`] gives.
    pub fn scan(&self) -> Result<Scan<RecordBatch>> {
        Scan::new(&self.for_batches()?, Arc::new(ArrowOutput::new))
    }

    /// All records as UTF-8 text, a line of JSON each. A batch holds whole lines.
    pub fn scan_json(&self, style: JsonStyle) -> Result<Scan<Vec<u8>>> {
        Scan::new(&self.for_records()?, Arc::new(move |budget| JsonLines::new(style, budget)))
    }

    /// Decodes and checks all records, and keeps none. With `on_damage=skip` it finds all damage.
    pub fn verify(&self) -> Result<Scan<()>> {
        Scan::new(&self.for_records()?, Arc::new(CheckOutput::new))
    }
}

// Public for the command only.
#[doc(hidden)]
impl Source {
    /// All records as rows of texts, with the columns that [`Source::cell_names`] gives.
    pub fn scan_cells(&self, style: JsonStyle) -> Result<Scan<Cells>> {
        Scan::new(&self.for_batches()?, Arc::new(move |budget| CellOutput::new(style, budget)))
    }

    /// All records for a writer that has these options, and the schema that [`Source::avro_schema`] gives.
    pub fn scan_chunks(&self, options: &WriterOptions) -> Result<Scan<Chunks>> {
        let (parsed, _) = options.checked()?;
        let (codec, block_bytes) = (parsed.codec, parsed.block_bytes);
        Scan::new(&self.for_batches()?, Arc::new(move |budget| ChunkOutput::new(codec, block_bytes, budget)))
    }
}

impl<B: 'static> Scan<B> {
    fn new<O: Output<Batch = B> + Send + 'static>(source: &Source, make_output: MakeOutput<O>) -> Result<Self>
    where
        B: Lent,
    {
        let files = source.files()?;
        let is_one_task = files.len() == 1 && source.estimated_size()? <= first_task_bytes(source.options());
        let threads = match source.threads {
            _ if is_one_task || files.iter().any(|file| file.size == UNKNOWN_SIZE) => 1,
            Some(threads) => threads.min(MAX_THREADS),
            None => std::thread::available_parallelism().map_or(1, usize::from),
        };
        let running = Running { driver: Driver::new(source, threads)?, engine: Engine::new(threads, make_output) };
        Ok(Self { control: ScanControl(running.driver.tally.clone()), running: Some(Box::new(running)) })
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
        let next = self.running.as_mut()?.next().transpose();
        if !matches!(next, Some(Ok(_))) {
            self.running = None;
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

    #[doc(hidden)]
    pub fn damage_from(&self, first: usize, count: usize) -> Vec<Damage> {
        self.0.damage(first, count)
    }

    /// Makes the scan fail as cancelled.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }
}
