//! Sources, and cutting them ahead of time.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use once_cell::sync::OnceCell;

use super::arrow::{ArrowSchema, export_schema};
use super::c_string::c_string;
use super::call::{ErrorOut, free, produce, produce_or_end, required, run};
use super::error::Status;
use super::text::{Text, owned};
use rangeio_avro::Result;
use rangeio_avro::Source;

/// The end of a range that runs to the end of its file, however long that is.
pub const RANGEIO_UNBOUNDED: u64 = 9223372036854775807;
const _: () = assert!(RANGEIO_UNBOUNDED == rangeio_avro::UNBOUNDED);

/// Avro container files, or a byte range of one. It never changes, so any threads may use it at once.
pub struct SourceHandle {
    source: Source,
    /// The list for C, and the text that it points into.
    files: OnceCell<(Vec<File<'static>>, Vec<CString>)>,
}

/// A file as it was listed. A source refuses to read it if it has changed since.
#[repr(C)]
pub struct File<'a> {
    pub path: Text<'a>,
    pub size: u64,
    /// An ETag, a modification time or the like. NULL if it is not known.
    pub version: Text<'a>,
}

/// The bytes from `start` up to, but not including, `end`.
#[repr(C)]
pub struct Range {
    pub start: u64,
    pub end: u64,
}

/// The result of a static split. Any threads may use it at once.
pub struct PiecesHandle(Vec<Source>);

impl SourceHandle {
    pub(super) fn new(source: Source) -> Box<Self> {
        Box::new(Self { source, files: OnceCell::new() })
    }

    fn files(&self) -> Result<&[File<'static>]> {
        let list = || {
            let mut texts = Vec::new();
            let mut keep = |text: Option<&str>| {
                texts.extend(text.map(c_string));
                // SAFETY: the text is stored beside the list, and its heap bytes never move.
                unsafe { Text::unbound(text.and(texts.last()).map(CString::as_c_str)) }
            };
            let files = self.source.files()?.iter().map(|file| File {
                path: keep(Some(&file.path)),
                size: file.size,
                version: keep(file.version.as_deref()),
            });
            Result::<_>::Ok((files.collect(), texts))
        };
        Ok(&self.files.get_or_try_init(list)?.0)
    }
}

pub(super) fn source_of(handle: Option<&SourceHandle>) -> Result<&Source> {
    Ok(&required(handle, "the source")?.source)
}

/// Fails if the source's files cannot be found. It opens none of them.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_validate(source: Option<&SourceHandle>, error: ErrorOut<'_>) -> Status {
    run(error, || source_of(source)?.validate())
}

/// The file at `index` in reading order, or RANGEIO_END. Its text lives as long as the source handle.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_file<'a>(
    source: Option<&'a SourceHandle>,
    index: usize,
    file: Option<&mut MaybeUninit<File<'a>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(file, error, || Ok(required(source, "the source")?.files()?.get(index).map(|file| File { ..*file })))
}

/// The source's byte range, or RANGEIO_END if it is whole files.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_range(
    source: Option<&SourceHandle>,
    range: Option<&mut MaybeUninit<Range>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(range, error, || Ok(source_of(source)?.range().map(|own| Range { start: own.start, end: own.end })))
}

/// A new source of the same one file, limited to the blocks that start from `start` up to `end`.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_with_range(
    source: Option<&SourceHandle>,
    start: u64,
    end: u64,
    part: Option<&mut MaybeUninit<Box<SourceHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(part, error, || source_of(source)?.with_range(start..end).map(SourceHandle::new))
}

/// A new source whose pieces all share one schema: the first file's, or the merged one.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_pin_schema(
    source: Option<&SourceHandle>,
    pinned: Option<&mut MaybeUninit<Box<SourceHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(pinned, error, || source_of(source)?.pin_schema().map(SourceHandle::new))
}

/// The stored bytes that the source covers.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_estimated_size(
    source: Option<&SourceHandle>,
    bytes: Option<&mut MaybeUninit<u64>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(bytes, error, || source_of(source)?.estimated_size())
}

/// The source in words, for logs. Free the text with rangeio_text_free.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_describe(
    source: Option<&SourceHandle>,
    text: Option<&mut MaybeUninit<*mut c_char>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(text, error, || Ok(owned(&source_of(source)?.to_string())))
}

/// The source as text that any process, language or later release opens. Free it with rangeio_text_free.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_descriptor(
    source: Option<&SourceHandle>,
    text: Option<&mut MaybeUninit<*mut c_char>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(text, error, || Ok(owned(&source_of(source)?.descriptor()?)))
}

/// Whether the source holds a credential or a URL's query. Its descriptor leaves those out, so a source that is
/// opened from it needs rangeio_source_with_store_options.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_has_secrets(source: Option<&SourceHandle>) -> bool {
    source.is_some_and(|handle| handle.source.has_secrets())
}

/// The schema that records are read with, as JSON. Free it with rangeio_text_free.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_avro_schema(
    source: Option<&SourceHandle>,
    text: Option<&mut MaybeUninit<*mut c_char>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(text, error, || Ok(owned(&source_of(source)?.avro_schema()?)))
}

/// The schema of the source's Arrow batches: a struct of its columns. The caller releases it.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_arrow_schema(
    source: Option<&SourceHandle>,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(schema, error, || export_schema(&*source_of(source)?.arrow_schema()?))
}

/// Cuts the source into pieces of about `desired_bytes`, each inside one file.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_split(
    source: Option<&SourceHandle>,
    desired_bytes: u64,
    pieces: Option<&mut MaybeUninit<Box<PiecesHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(pieces, error, || Ok(Box::new(PiecesHandle(source_of(source)?.split(desired_bytes)?))))
}

/// Frees a source. What was made from it keeps working.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_free(source: Option<Box<SourceHandle>>) {
    free(source);
}

/// How many pieces there are.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_pieces_count(pieces: Option<&PiecesHandle>) -> usize {
    pieces.map_or(0, |pieces| pieces.0.len())
}

/// A new source of the piece at `index`, or RANGEIO_END.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_pieces_get(
    pieces: Option<&PiecesHandle>,
    index: usize,
    piece: Option<&mut MaybeUninit<Box<SourceHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(piece, error, || {
        Ok(required(pieces, "the list of pieces")?.0.get(index).cloned().map(SourceHandle::new))
    })
}

/// Frees a list of pieces.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_pieces_free(pieces: Option<Box<PiecesHandle>>) {
    free(pieces);
}
