//! Decoders of messages, and their options.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::{Mutex, MutexGuard};

use super::arrow::{ArrowArray, ArrowSchema, borrow_array, export_batch, export_schema};
use super::call::{ErrorOut, array, exclusive, free, produce, produce_or_end, required, run};
use super::cancel::{CancelCheck, closure_of};
use super::damage::Damage;
use super::error::Status;
use super::options::set_option;
use super::record::{JsonForm, style_of};
use super::text::{Bytes, Text, owned};
use rangeio_avro::{Decoder, DecoderOptions, Error, Result};

/// Where a decoder finds schemas and how it reads, as string pairs. A decoder copies them. No other call may use them
/// during a set.
pub struct DecoderOptionsHandle(DecoderOptions);

/// Decodes messages that each hold one Avro record: in the single-object encoding, in Confluent's framing, or bare.
///
/// A call that fails gives nothing, and the decoder stays usable. rangeio_error_offset then gives the index of the
/// payload to blame, if there is one. One thread uses it at a time.
pub struct DecoderHandle(Mutex<Decoder>);

fn decoder_of(handle: Option<&DecoderHandle>) -> Result<MutexGuard<'_, Decoder>> {
    exclusive(&required(handle, "the decoder")?.0, "decoder")
}

/// # Safety
/// There are `count` payloads, each null or with its bytes.
unsafe fn payloads_at<'a>(first: *const Bytes, count: usize) -> Result<Vec<Option<&'a [u8]>>> {
    // SAFETY: the caller's promise is the same.
    let bytes =
        |one: &Bytes| (!one.data.is_null() || one.size > 0).then(|| unsafe { array(one.data, one.size, "a payload") });
    // SAFETY: the caller's promise is the same.
    unsafe { array(first, count, "the payloads") }?.iter().map(|payload| bytes(payload).transpose()).collect()
}

/// New options, each at its default.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_decoder_options_new() -> Box<DecoderOptionsHandle> {
    Box::new(DecoderOptionsHandle(DecoderOptions::new()))
}

/// Sets one option. An unknown key or a bad value is an error that names it. Each value of writer_schema or
/// writer_schemas adds to those before.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_decoder_options_set(
    options: Option<&mut DecoderOptionsHandle>,
    key: Text<'_>,
    value: Text<'_>,
    error: ErrorOut<'_>,
) -> Status {
    set_option(options, key, value, error, |options, key, value| options.0.set(key, value))
}

/// Frees a decoder's options.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_decoder_options_free(options: Option<Box<DecoderOptionsHandle>>) {
    free(options);
}

/// A decoder. It reads the files that the options name, and asks a registry only when it needs to.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_decoder_new(
    options: Option<&DecoderOptionsHandle>,
    decoder: Option<&mut MaybeUninit<Box<DecoderHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(decoder, error, || Ok(Box::new(DecoderHandle(Decoder::new(&required(options, "the options")?.0)?.into()))))
}

/// Makes a call fail as cancelled if `is_cancelled` returns true while it waits for a registry. `context` is passed to
/// it, and must be valid in each later call that decodes or asks for the schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_decoder_set_cancel(
    decoder: Option<&DecoderHandle>,
    is_cancelled: CancelCheck,
    context: *mut c_void,
    error: ErrorOut<'_>,
) -> Status {
    run(error, || {
        // SAFETY: the header asks for a context that outlives its use.
        unsafe { closure_of(is_cancelled, context) }
            .and_then(|check| decoder_of(decoder).map(|mut own| own.set_cancel(check)))
    })
}

/// One batch, with a row for each payload that is not skipped. A payload whose `data` is NULL is a tombstone, and gives
/// a row of nulls. The caller releases `batch`, and `schema` unless it is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_decoder_decode(
    decoder: Option<&DecoderHandle>,
    payloads: *const Bytes,
    count: usize,
    batch: Option<&mut MaybeUninit<ArrowArray>>,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(batch, error, || {
        // SAFETY: the caller passes `count` payloads.
        export_batch(decoder_of(decoder)?.decode(unsafe { payloads_at(payloads, count) }?)?, schema)
    })
}

/// The same for a valid Arrow array of any binary type, whose values are read where they are. The array and its type
/// stay the caller's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_decoder_decode_array(
    decoder: Option<&DecoderHandle>,
    payloads: Option<&ArrowArray>,
    payloads_type: Option<&ArrowSchema>,
    batch: Option<&mut MaybeUninit<ArrowArray>>,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(batch, error, || {
        // SAFETY: the header asks for valid Arrow, and a batch shares no memory with its payloads.
        let payloads =
            unsafe { borrow_array(required(payloads, "the payloads")?, required(payloads_type, "their type")?) }?;
        export_batch(decoder_of(decoder)?.decode_array(&payloads)?, schema)
    })
}

/// A line of JSON for each payload that is not skipped. A message keeps its own schema, unless the option schema,
/// columns or merge_schemas is set. Free the text with rangeio_text_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_decoder_decode_json(
    decoder: Option<&DecoderHandle>,
    payloads: *const Bytes,
    count: usize,
    style: JsonForm,
    text: Option<&mut MaybeUninit<*mut c_char>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(text, error, || {
        // SAFETY: the caller passes `count` payloads.
        let lines = decoder_of(decoder)?.decode_json(unsafe { payloads_at(payloads, count) }?, style_of(style)?)?;
        Ok(owned(str::from_utf8(&lines).map_err(Error::internal)?))
    })
}

/// The schema of all batches, which the caller releases. Without a reader schema or a subject, this call or the first
/// batch fixes it. Until then, a batch of nothing but tombstones has no columns.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_decoder_arrow_schema(
    decoder: Option<&DecoderHandle>,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(schema, error, || export_schema(&*decoder_of(decoder)?.arrow_schema()?))
}

/// One of the messages that the latest call skipped, or RANGEIO_END past the last. `start` is its payload's index.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_decoder_damage(
    decoder: Option<&DecoderHandle>,
    index: usize,
    damage: Option<&mut MaybeUninit<Damage>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(damage, error, || Ok(decoder_of(decoder)?.damage().get(index).cloned().map(Damage::from)))
}

/// Frees a decoder. Its batches stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_decoder_free(decoder: Option<Box<DecoderHandle>>) {
    free(decoder);
}
