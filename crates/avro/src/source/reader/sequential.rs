//! The reader: a driver, one decoder, and the output that its first call chose.

use std::sync::atomic::Ordering::Relaxed;

use arrow_array::RecordBatch;

use super::control::Control;
use super::cursor::RecordCursor;
use super::record::{Record, RecordBlock};
use crate::decode::{ArrowOutput, Output};
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::source::definition::Source;
use crate::source::driver::{Claimed, Driver};
use crate::source::file::RangeDecoder;
use crate::stack;

/// Reads a source from front to back. It starts no thread, except those that all requests to object stores share.
///
/// A reader gives Arrow batches or records, whichever is asked for first. After an error it gives only that
/// error. Its [`Control`] splits or cancels it from other threads.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use rangeio_avro::{Options, Source};
///
/// let mut reader = Source::new(path, &Options::new().batch_rows(500))?.reader()?;
/// let mut rows = 0;
/// while let Some(batch) = reader.next_batch()? {
///     rows += batch.num_rows();
/// }
/// assert_eq!(rows, 2000);
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
pub struct Reader {
    driver: Driver,
    range_decoder: RangeDecoder,
    control: Control,
    budget: Budget,
    mode: Mode,
}

enum Mode {
    Undecided,
    Batches(Box<ArrowOutput>),
    Records(Box<RecordCursor>),
}

impl Source {
    /// A reader of the source. This matches the files, and opens none.
    pub fn reader(&self) -> Result<Reader> {
        let driver = Driver::new(self, 1)?;
        let (range_decoder, budget) = driver.sole_decoder()?;
        Ok(Reader { control: Control::new(&driver), driver, range_decoder, budget, mode: Mode::Undecided })
    }
}

impl Reader {
    /// The handle for splits, progress, checkpoints, damage reports and cancelling. Clone it for another thread.
    pub fn control(&self) -> &Control {
        &self.control
    }

    /// The next Arrow batch. It has at least one row, and all its rows are from one file.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if let Mode::Undecided = self.mode {
            self.choose_schema(Source::for_batches)?;
            self.mode = Mode::Batches(Box::new(ArrowOutput::new(&self.budget)));
        }
        let Mode::Batches(output) = &mut self.mode else { return Err(mixed_outputs()) };
        let claimed = next_claimed(&mut self.driver, &mut self.range_decoder, &mut **output)?;
        let depth = self.range_decoder.decoder().map_or(0, |decoder| decoder.options.max_schema_depth);
        Ok(claimed.map(|Claimed { batch, records, .. }| match records as usize {
            all if all == batch.num_rows() => batch,
            owned => stack::with_room(depth, || batch.slice(0, owned)),
        }))
    }

    /// The next block's records. A block larger than `batch_rows` or `batch_bytes` comes in several parts.
    #[inline]
    pub fn next_block(&mut self) -> Result<Option<RecordBlock<'_>>> {
        self.take_records(usize::MAX)
    }

    /// The next record.
    #[inline(always)]
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        Ok(self.take_records(1)?.map(Record))
    }

    #[inline(always)]
    fn take_records(&mut self, most: usize) -> Result<Option<RecordBlock<'_>>> {
        let has_more = matches!(&self.mode, Mode::Records(cursor) if cursor.unfinished_block().is_some());
        if (!has_more || self.driver.tally.cancelled.load(Relaxed)) && !self.claim_records()? {
            return Ok(None);
        }
        let Mode::Records(cursor) = &mut self.mode else { return Err(mixed_outputs()) };
        let count = cursor.take(most);
        self.control.set_records_taken(cursor.total_taken());
        cursor.last_taken(count, &self.range_decoder).map(Some)
    }

    /// Gives the cursor its next batch. False at the end.
    fn claim_records(&mut self) -> Result<bool> {
        if let Mode::Undecided = self.mode {
            self.choose_schema(Source::for_records)?;
            self.mode = Mode::Records(Box::new(RecordCursor::new(&self.budget)));
            self.control.set_records_taken(0);
        }
        let Mode::Records(cursor) = &mut self.mode else { return Err(mixed_outputs()) };
        let claimed = next_claimed(&mut self.driver, &mut self.range_decoder, &mut cursor.output)?;
        Ok(claimed.map(|claimed| cursor.start(claimed.last, self.range_decoder.decoder())).is_some())
    }

    fn choose_schema(&mut self, choose: fn(&Source) -> Result<Source>) -> Result<()> {
        let outcome = self.driver.guarded(|driver| {
            // Choosing may read every header, so it must not hold the lock.
            let unchosen = driver.claims().source.clone();
            let chosen = choose(&unchosen)?;
            driver.claims().source = chosen;
            Ok(())
        });
        outcome.inspect_err(|_| close(&mut self.driver, &mut self.range_decoder))
    }

    /// The offset of the block that the next read starts in, without claiming it. `None` at the end.
    ///
    /// With [`Reader::end_at`], this lets a caller's own tracker decide which blocks are read.
    pub fn next_offset(&mut self) -> Result<Option<u64>> {
        self.driver.claims().source.only_file("the next offset")?;
        let unfinished = if let Mode::Records(cursor) = &self.mode { cursor.unfinished_block() } else { None };
        let offset = self.driver.guarded(|driver| match unfinished {
            None if driver.enter_file() => self.range_decoder.peek(driver),
            // Looking further would replace the bytes that the block's other records are read from.
            _ => Ok(unfinished),
        });
        offset.inspect_err(|_| close(&mut self.driver, &mut self.range_decoder))
    }

    /// Ends the range at `offset`, which must be past every block read. Read on to the end, which checks the seam.
    pub fn end_at(&mut self, offset: u64) -> Result<()> {
        let mut claims = self.driver.claims();
        claims.source.only_file("an end offset")?;
        if self.driver.is_done() && offset != claims.tracker.range().end {
            return Err(Error::argument("the reader has finished, so its end cannot move"));
        }
        claims.tracker.end_at(offset)
    }
}

// Public for `rangeio-log` and the C API only.
#[doc(hidden)]
impl Reader {
    /// What the last call gave again.
    ///
    /// # Safety
    /// The last call that read was a [`Reader::next_record`] that gave a record. Any other may have replaced its bytes.
    #[inline]
    pub unsafe fn current_record(&self) -> Result<Record<'_>> {
        let Mode::Records(cursor) = &self.mode else { return Err(mixed_outputs()) };
        cursor.last_taken(1, &self.range_decoder).map(Record)
    }

    /// Makes [`Reader::stored_block`] work. False if the reader has been read from.
    pub fn keep_stored_blocks(&mut self) -> bool {
        matches!(self.mode, Mode::Undecided) && self.range_decoder.keep_stored_blocks()
    }

    /// The current record's block as its file has it, from its record count to its sync marker.
    pub fn stored_block(&self) -> Result<&[u8]> {
        let Mode::Records(cursor) = &self.mode else { return Err(mixed_outputs()) };
        self.range_decoder.stored(cursor.block()).ok_or_else(|| Error::internal("stored blocks were not kept"))
    }
}

fn next_claimed<O: Output>(
    driver: &mut Driver,
    decoder: &mut RangeDecoder,
    output: &mut O,
) -> Result<Option<Claimed<O::Batch>>> {
    let claimed = driver.next(|driver| decoder.next(output, driver));
    if !matches!(claimed, Ok(Some(_))) {
        close(driver, decoder);
    }
    claimed
}

/// A reader that has ended or failed holds no file and no request, however long its owner keeps it.
fn close(driver: &mut Driver, decoder: &mut RangeDecoder) {
    decoder.close();
    driver.end_read_ahead();
}

fn mixed_outputs() -> Error {
    Error::argument("a reader gives either Arrow batches or records; open a checkpoint of it to change")
}
