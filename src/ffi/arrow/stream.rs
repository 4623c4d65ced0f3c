//! Exports a stream. Arrow's own exporter lets panics through, and panics at a NUL in a message.

use std::ffi::{CString, c_char, c_int};
use std::mem::MaybeUninit;
use std::sync::Arc;

use arrow_schema::SchemaRef;

use super::{ArrowArray, ArrowSchema, Batches, export_schema, next_batch};
use crate::ffi::c_string::c_string;
use crate::ffi::call::{ErrorOut, catching, free, produce_or_end, required};
use crate::ffi::damage::Damage;
use crate::ffi::error::Status;
use rangeio_avro::{Error, ErrorKind, Result};

#[repr(C)]
pub struct ArrowArrayStream {
    get_schema: extern "C" fn(Option<&mut Self>, Option<&mut MaybeUninit<ArrowSchema>>) -> c_int,
    get_next: extern "C" fn(Option<&mut Self>, Option<&mut MaybeUninit<ArrowArray>>) -> c_int,
    get_last_error: extern "C" fn(Option<&mut Self>) -> *const c_char,
    release: Option<extern "C" fn(Option<&mut Self>)>,
    private_data: Option<Box<State>>,
}

struct State {
    batches: Arc<dyn Batches>,
    schema: SchemaRef,
    last_error: Option<CString>,
}

impl ArrowArrayStream {
    pub(in crate::ffi) fn new(batches: Arc<dyn Batches>) -> Result<Self> {
        let state = State { schema: batches.schema()?, batches, last_error: None };
        Ok(Self { get_schema, get_next, get_last_error, release: Some(RELEASE), private_data: Some(Box::new(state)) })
    }
}

/// As rangeio_reader_damage, for a stream that rangeio made and that has not been released or wrapped.
/// No other call on the stream may be running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_stream_damage(
    stream: *const ArrowArrayStream,
    index: usize,
    damage: Option<&mut MaybeUninit<Damage>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(damage, error, || {
        required((!stream.is_null()).then_some(()), "the stream")?;
        // SAFETY: every stream has this member. The others are looked at only if the stream is ours.
        let state = unsafe {
            let is_ours = (*stream).release.is_some_and(|given| std::ptr::fn_addr_eq(given, RELEASE));
            if is_ours { (*stream).private_data.as_ref() } else { None }
        };
        Ok(state.ok_or_else(|| Error::argument("the stream is released, or is not rangeio's"))?.batches.damage(index))
    })
}

/// A function can have several addresses. A static has one value.
static RELEASE: extern "C" fn(Option<&mut ArrowArrayStream>) = release;

fn answer<T>(
    stream: Option<&mut ArrowArrayStream>,
    output: Option<&mut MaybeUninit<T>>,
    work: impl FnOnce(&State) -> Result<T>,
) -> c_int {
    let Some(state) = stream.and_then(|stream| stream.private_data.as_mut()) else { return libc::EINVAL };
    let Err(error) = catching(|| Ok(required(output, "the output")?.write(work(state)?))) else { return 0 };
    state.last_error = Some(c_string(&error.to_string()));
    match error.kind() {
        ErrorKind::NotFound => libc::ENOENT,
        ErrorKind::Io | ErrorKind::Changed | ErrorKind::Damaged | ErrorKind::Internal => libc::EIO,
        ErrorKind::Unsupported => libc::ENOSYS,
        ErrorKind::Cancelled => libc::ECANCELED,
        _ => libc::EINVAL,
    }
}

extern "C" fn get_schema(
    stream: Option<&mut ArrowArrayStream>,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
) -> c_int {
    answer(stream, schema, |state| export_schema(&state.schema))
}

extern "C" fn get_next(stream: Option<&mut ArrowArrayStream>, batch: Option<&mut MaybeUninit<ArrowArray>>) -> c_int {
    answer(stream, batch, |state| Ok(next_batch(&*state.batches, None)?.unwrap_or(ArrowArray::RELEASED)))
}

extern "C" fn get_last_error(stream: Option<&mut ArrowArrayStream>) -> *const c_char {
    let state = stream.and_then(|stream| stream.private_data.as_ref());
    state.and_then(|state| state.last_error.as_ref()).map_or(std::ptr::null(), |message| message.as_ptr())
}

extern "C" fn release(stream: Option<&mut ArrowArrayStream>) {
    if let Some(stream) = stream {
        stream.release = None;
        free(stream.private_data.take());
    }
}
