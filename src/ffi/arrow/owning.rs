//! Our exports as the structs of arrow-rs, which release themselves unless a consumer has moved them out.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::ffi::FFI_ArrowArray;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;

use super::{ArrowArray, ArrowArrayStream, Batches};
use rangeio_avro::Result;

/// A batch of one of our readers or decoders.
pub fn array_of(batch: RecordBatch) -> Result<FFI_ArrowArray> {
    let mut array = ManuallyDrop::new(ArrowArray::of_batch(batch)?);
    // SAFETY: both types have the layout that Arrow fixes, and ours is not used again.
    Ok(unsafe { FFI_ArrowArray::from_raw((&raw mut *array).cast()) })
}

/// A stream of such batches.
pub fn stream_of(batches: Arc<dyn Batches>) -> Result<FFI_ArrowArrayStream> {
    let mut stream = ManuallyDrop::new(ArrowArrayStream::new(batches)?);
    // SAFETY: both types have the layout that Arrow fixes, and ours is not used again.
    Ok(unsafe { FFI_ArrowArrayStream::from_raw((&raw mut *stream).cast()) })
}
