//! Readers: opening, Arrow batches, and ending where a caller's tracker says.

use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, MutexGuard};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use once_cell::sync::OnceCell;

use super::arrow::{ArrowArray, ArrowArrayStream, ArrowSchema, Batches, next_batch};
use super::call::{ErrorOut, exclusive, free, produce, produce_or_end, required, run};
use super::damage::{self, Damage};
use super::error::Status;
use super::source::{SourceHandle, source_of};
use super::value::ValueHandle;
use rangeio_avro::Result;
use rangeio_avro::{Control, Reader};

/// Reads a source from front to back, on the calling thread.
///
/// It gives Arrow batches or records, whichever is asked for first. After an error it gives only that error.
/// One thread reads at a time; a second gets RANGEIO_INVALID_ARGUMENT. Calls marked "any thread" are safe
/// beside a running read, and never wait for I/O.
pub struct ReaderHandle(Arc<Shared>);

struct Shared {
    control: Control,
    schema: OnceCell<SchemaRef>,
    state: Mutex<State>,
}

pub(super) struct State {
    /// It borrows from the reader, so it is dropped first.
    pub(super) current: Option<Current>,
    reader: Reader,
}

/// What has been lent out of the record that was read last.
#[derive(Default)]
pub(super) struct Current {
    pub(super) value: Option<Box<ValueHandle<'static>>>,
    pub(super) json: [Option<String>; 3],
}

impl State {
    /// Every read goes through this, so that nothing borrowed outlasts it.
    pub(super) fn reader_mut(&mut self) -> &mut Reader {
        self.current = None;
        &mut self.reader
    }

    pub(super) fn parts(&mut self) -> (&Reader, Option<&mut Current>) {
        (&self.reader, self.current.as_mut())
    }
}

impl Batches for Shared {
    fn schema(&self) -> Result<SchemaRef> {
        self.schema.get_or_try_init(|| self.control.source().arrow_schema()).cloned()
    }

    fn next(&self) -> Result<Option<RecordBatch>> {
        exclusive(&self.state, "reader")?.reader_mut().next_batch()
    }

    fn damage(&self, index: usize) -> Option<Damage> {
        damage::first(self.control.damage_from(index, 1))
    }
}

fn shared_of(handle: Option<&ReaderHandle>) -> Result<&Arc<Shared>> {
    Ok(&required(handle, "the reader")?.0)
}

pub(super) fn state_of(handle: Option<&ReaderHandle>) -> Result<MutexGuard<'_, State>> {
    exclusive(&shared_of(handle)?.state, "reader")
}

pub(super) fn control_of(handle: Option<&ReaderHandle>) -> Result<&Control> {
    Ok(&shared_of(handle)?.control)
}

/// A reader of the source. This matches the files, and opens none.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_new(
    source: Option<&SourceHandle>,
    reader: Option<&mut MaybeUninit<Box<ReaderHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(reader, error, || {
        let reader = source_of(source)?.reader()?;
        let (control, schema) = (reader.control().clone(), OnceCell::new());
        let shared = Shared { control, schema, state: Mutex::new(State { current: None, reader }) };
        Ok(Box::new(ReaderHandle(Arc::new(shared))))
    })
}

/// The next batch as a struct array of at least one row, or RANGEIO_END. `schema` may be NULL: it is always
/// the source's. The caller releases both, on any thread, and they may outlive the reader.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_next_batch(
    reader: Option<&ReaderHandle>,
    batch: Option<&mut MaybeUninit<ArrowArray>>,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(batch, error, || next_batch(&**shared_of(reader)?, schema))
}

/// The reader's remaining batches as a stream, which the caller releases. The handle can still split, watch
/// and cancel the read, or be freed.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_stream(
    reader: Option<&ReaderHandle>,
    stream: Option<&mut MaybeUninit<ArrowArrayStream>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(stream, error, || ArrowArrayStream::new(shared_of(reader)?.clone()))
}

/// The offset of the block that the next read starts in, without claiming it, or RANGEIO_END.
/// With rangeio_reader_end_at, this lets a caller's own tracker decide which blocks are read.
///
/// This is a read: be done with the records that the reader has lent before you call it.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_next_offset(
    reader: Option<&ReaderHandle>,
    offset: Option<&mut MaybeUninit<u64>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(offset, error, || state_of(reader)?.reader_mut().next_offset())
}

/// Ends the range at `offset`, which must be past every block read. Then read on to RANGEIO_END, which
/// checks that the next piece starts where this one stopped.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_end_at(reader: Option<&ReaderHandle>, offset: u64, error: ErrorOut<'_>) -> Status {
    run(error, || state_of(reader)?.reader.end_at(offset))
}

/// Frees a reader. No other call on the handle may be running: cancel it and wait first.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_free(reader: Option<Box<ReaderHandle>>) {
    free(reader);
}
