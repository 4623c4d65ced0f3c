//! Scans of a whole source on several threads.

use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::arrow::{ArrowArray, ArrowArrayStream, ArrowSchema, Batches, next_batch};
use super::call::{ErrorOut, advance, exclusive, free, produce, produce_or_end, required};
use super::damage::{self, Damage};
use super::error::Status;
use super::source::{SourceHandle, source_of};
use rangeio_avro::Result;
use rangeio_avro::{Scan, ScanControl, Source};

/// Reads a whole source as Arrow batches, in file order, on `threads` threads of its own.
///
/// After an error it gives only that error. One thread takes batches at a time. Calls marked "any thread" are
/// safe beside that, and never wait for I/O.
pub struct ScanHandle(Arc<Shared>);

/// What a scan has handed over.
#[repr(C)]
pub struct ScanProgress {
    pub records: u64,
    /// Stored bytes. They approach the source's estimated size.
    pub bytes: u64,
}

struct Shared {
    schema: SchemaRef,
    control: ScanControl,
    scan: Mutex<Result<Scan<RecordBatch>>>,
}

impl Shared {
    fn new(source: &Source) -> Result<Arc<Self>> {
        let (schema, scan) = (source.arrow_schema()?, source.scan()?);
        Ok(Arc::new(Self { schema, control: scan.control().clone(), scan: Mutex::new(Ok(scan)) }))
    }
}

impl Batches for Shared {
    fn schema(&self) -> Result<SchemaRef> {
        Ok(self.schema.clone())
    }

    fn next(&self) -> Result<Option<RecordBatch>> {
        advance(&mut *exclusive(&self.scan, "scan")?)
    }

    fn damage(&self, index: usize) -> Option<Damage> {
        damage::first(self.control.damage_from(index, 1))
    }
}

fn shared_of(handle: Option<&ScanHandle>) -> Result<&Arc<Shared>> {
    Ok(&required(handle, "the scan")?.0)
}

/// The whole source as a stream, in order, on `threads` threads. The caller releases it, which stops them.
/// With on_damage=skip, ask rangeio_stream_damage what was lost. To cancel it or watch it from other threads,
/// or if a consumer takes the stream away, use rangeio_scan_new and rangeio_scan_stream instead.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_scan(
    source: Option<&SourceHandle>,
    stream: Option<&mut MaybeUninit<ArrowArrayStream>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(stream, error, || ArrowArrayStream::new(Shared::new(source_of(source)?)?))
}

/// A scan of the source. Its threads start with the first batch.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_scan_new(
    source: Option<&SourceHandle>,
    scan: Option<&mut MaybeUninit<Box<ScanHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(scan, error, || Ok(Box::new(ScanHandle(Shared::new(source_of(source)?)?))))
}

/// As rangeio_reader_next_batch.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_scan_next_batch(
    scan: Option<&ScanHandle>,
    batch: Option<&mut MaybeUninit<ArrowArray>>,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(batch, error, || next_batch(&**shared_of(scan)?, schema))
}

/// As rangeio_reader_stream.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_scan_stream(
    scan: Option<&ScanHandle>,
    stream: Option<&mut MaybeUninit<ArrowArrayStream>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(stream, error, || ArrowArrayStream::new(shared_of(scan)?.clone()))
}

/// What the scan has handed over so far. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_scan_progress(
    scan: Option<&ScanHandle>,
    progress: Option<&mut MaybeUninit<ScanProgress>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(progress, error, || {
        let control = &shared_of(scan)?.control;
        Ok(ScanProgress { records: control.records_read(), bytes: control.bytes_read() })
    })
}

/// As rangeio_reader_damage. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_scan_damage(
    scan: Option<&ScanHandle>,
    index: usize,
    damage: Option<&mut MaybeUninit<Damage>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(damage, error, || Ok(shared_of(scan)?.damage(index)))
}

/// Makes the scan fail as cancelled. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_scan_cancel(scan: Option<&ScanHandle>) {
    if let Ok(shared) = shared_of(scan) {
        shared.control.cancel();
    }
}

/// Frees a scan and, unless a stream still needs them, stops its threads and waits for them.
/// No other call on the handle may be running.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_scan_free(scan: Option<Box<ScanHandle>>) {
    free(scan);
}
