//! Writers and their options.

use std::ffi::c_void;
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::sync::Mutex;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;

use super::arrow::{ArrowArrayStream, each_batch};
use super::call::{ErrorOut, array, catching, exclusive, free, produce, required, run};
use super::context::Context;
use super::error::Status;
use super::options::set_option;
use super::reply::{Reply, ask};
use super::text::Text;
use rangeio_avro::internal::stack;
use rangeio_avro::{Error, Result, Writer, WriterOptions};

/// How a writer writes: the string pairs schema, codec, block_bytes and threads, those of object stores, and metadata.
/// A writer copies them. No other call may use them during a set.
pub struct WriterOptionsHandle(WriterOptions);

/// Writes an Avro container file from Arrow, encoded records or whole blocks, in any mixture.
///
/// After an error it gives only that error, and its file never becomes whole. One thread uses it at a time.
pub struct WriterHandle(Mutex<Option<Writer<'static>>>);

/// What a writer has written.
#[repr(C)]
pub struct WrittenFields {
    pub records: u64,
    /// The size of the file.
    pub bytes: u64,
}

/// Takes all `size` bytes, and returns RANGEIO_OK or RANGEIO_IO. It can explain a failure through rangeio_reply_error
/// and rangeio_reply_cause. It runs inside the writer's calls, on their thread, and must not throw or jump out.
pub type WriteCallback =
    Option<unsafe extern "C" fn(context: *mut c_void, data: *const u8, size: usize, reply: *mut Reply) -> Status>;

struct Callback {
    write: WriteCallback,
    context: Context,
}

impl Write for Callback {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the header asks that the context outlive the writer, and the other pointers outlive the call.
        ask("write", |reply| Some(unsafe { self.write?(self.context.pointer, bytes.as_ptr(), bytes.len(), reply) }))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// New options, each at its default.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_writer_options_new() -> Box<WriterOptionsHandle> {
    Box::new(WriterOptionsHandle(WriterOptions::new()))
}

/// Sets one option. An unknown key or a bad value is an error that names it.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_writer_options_set(
    options: Option<&mut WriterOptionsHandle>,
    key: Text<'_>,
    value: Text<'_>,
    error: ErrorOut<'_>,
) -> Status {
    set_option(options, key, value, error, |options, key, value| options.0.set(key, value))
}

/// Adds an entry to the file's header. A key that starts with "avro." makes the creation of the writer fail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_writer_options_set_metadata(
    options: Option<&mut WriterOptionsHandle>,
    key: Text<'_>,
    value: *const u8,
    size: usize,
    error: ErrorOut<'_>,
) -> Status {
    run(error, || {
        // SAFETY: the caller passes `size` bytes.
        let (key, value) = (key.required("the key")?, unsafe { array(value, size, "the value") }?);
        let options = &mut required(options, "the options handle")?.0;
        *options = std::mem::take(options).metadata(key, value);
        Ok(())
    })
}

/// Frees a writer's options.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_writer_options_free(options: Option<Box<WriterOptionsHandle>>) {
    free(options);
}

fn or_default(options: Option<&WriterOptionsHandle>) -> WriterOptions {
    options.map(|handle| handle.0.clone()).unwrap_or_default()
}

fn handle(writer: Writer<'static>) -> Box<WriterHandle> {
    Box::new(WriterHandle(Mutex::new(Some(writer))))
}

/// A writer to a path or to an object store's URL. The file appears, or is replaced, in rangeio_writer_finish.
/// `options` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_writer_create(
    location: Text<'_>,
    options: Option<&WriterOptionsHandle>,
    writer: Option<&mut MaybeUninit<Box<WriterHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(writer, error, || Writer::create(location.required("the location")?, &or_default(options)).map(handle))
}

/// A writer that passes the file's bytes to `write`, in order. Until it finishes, they read as a truncated file.
/// `context` stays the caller's, and must live until the writer has finished or is freed. `options` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_writer_new(
    write: WriteCallback,
    context: *mut c_void,
    options: Option<&WriterOptionsHandle>,
    writer: Option<&mut MaybeUninit<Box<WriterHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(writer, error, || {
        required(write, "the callback")?;
        let context = Context { pointer: context, release: None };
        Writer::new(Callback { write, context }, &or_default(options)).map(handle)
    })
}

fn finished() -> Error {
    Error::argument("the writer has finished")
}

/// Whatever fails, records are missing, so the writer must not finish.
fn writing(writer: Option<&WriterHandle>, work: impl FnOnce(&mut Writer<'static>) -> Result<()>) -> Result<()> {
    let mut writer = exclusive(&required(writer, "the writer")?.0, "writer")?;
    let writer = writer.as_mut().ok_or_else(finished)?;
    catching(|| stack::or_error(|| work(writer))).map_err(|error| writer.fail(error))
}

/// Writes all of a stream of record batches, which must be valid Arrow. Columns are matched to the schema's fields by
/// name. Without the option schema, the first stream decides it. The call releases the stream, even if it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_writer_write_stream(
    writer: Option<&WriterHandle>,
    stream: *mut ArrowArrayStream,
    error: ErrorOut<'_>,
) -> Status {
    // SAFETY: the caller passes a stream, and both types have the layout that Arrow fixes.
    let stream = (!stream.is_null()).then(|| unsafe { FFI_ArrowArrayStream::from_raw(stream.cast()) });
    // SAFETY: the header asks for valid Arrow.
    let write = |writer: &mut Writer<'_>| unsafe {
        each_batch(required(stream, "the stream")?, |batch| writer.write_batch(&batch))
    };
    run(error, || writing(writer, write))
}

/// Writes `count` records that lie back to back in `data`, as Avro binary in the writer's schema. They are checked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_writer_write_records(
    writer: Option<&WriterHandle>,
    data: *const u8,
    size: usize,
    count: u64,
    error: ErrorOut<'_>,
) -> Status {
    // SAFETY: the caller passes `size` bytes.
    run(error, || writing(writer, |writer| writer.write_records(unsafe { array(data, size, "the data") }?, count)))
}

/// Copies a block of another file that has the same schema and codec: the bytes that a rangeio_block_info describes.
/// The block is checked. It is not compressed again, unless it is so small that it is joined with others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_writer_write_block(
    writer: Option<&WriterHandle>,
    block: *const u8,
    size: usize,
    error: ErrorOut<'_>,
) -> Status {
    // SAFETY: the caller passes `size` bytes.
    run(error, || writing(writer, |writer| writer.write_block(unsafe { array(block, size, "the block") }?)))
}

/// Ends the file. `written` may be NULL. The handle must still be freed.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_writer_finish(
    writer: Option<&WriterHandle>,
    written: Option<&mut MaybeUninit<WrittenFields>>,
    error: ErrorOut<'_>,
) -> Status {
    run(error, || {
        let writer = exclusive(&required(writer, "the writer")?.0, "writer")?.take();
        let totals = writer.ok_or_else(finished)?.finish()?;
        _ = written.map(|written| written.write(WrittenFields { records: totals.records, bytes: totals.bytes }));
        Ok(())
    })
}

/// Frees a writer. If it has not finished, a location is left as it was. No other call on the handle may be running.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_writer_free(writer: Option<Box<WriterHandle>>) {
    free(writer);
}
