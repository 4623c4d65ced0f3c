//! The ways to make a source.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use super::call::{ErrorOut, array, produce};
use super::context::Context;
use super::error::Status;
use super::options::{OptionsHandle, or_default};
use super::source::{File, SourceHandle, source_of};
use super::storage::{Callbacks, adopt};
use super::text::Text;
use rangeio_avro::{Error, ErrorKind, Result};
use rangeio_avro::{FileInfo, Source};

/// A source of a file, a folder or a glob, local or as a URL. It touches no file yet. `options` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_new(
    location: Text<'_>,
    options: Option<&OptionsHandle>,
    source: Option<&mut MaybeUninit<Box<SourceHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(source, error, || {
        Source::new(location.required("the location")?, &or_default(options)).map(SourceHandle::new)
    })
}

/// A source of several files, folders or globs, read in the order given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_source_from_locations(
    locations: *const Text<'_>,
    count: usize,
    options: Option<&OptionsHandle>,
    source: Option<&mut MaybeUninit<Box<SourceHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(source, error, || {
        // SAFETY: the caller passes an array and its length.
        let locations = unsafe { array(locations, count, "the list of locations") }?;
        let locations = locations.iter().map(|location| location.required("a location"));
        Source::from_locations(locations.collect::<Result<Vec<_>>>()?, &or_default(options)).map(SourceHandle::new)
    })
}

/// A source of files that the caller has listed, read in the order given. The list is copied.
///
/// With a NULL `storage` the files are local or in object stores. Otherwise its `release` is called exactly once:
/// when the last handle or stream that needs it is freed, or before this call returns if it fails. Only a struct
/// with an impossible `struct_size` is left untouched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_source_from_files(
    files: *const File<'_>,
    count: usize,
    storage: *const Callbacks,
    options: Option<&OptionsHandle>,
    source: Option<&mut MaybeUninit<Box<SourceHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    // SAFETY: the caller passes null or a filled struct.
    let storage = unsafe { adopt(storage) };
    produce(source, error, || {
        // SAFETY: the caller passes an array and its length.
        let files = unsafe { array(files, count, "the list of files") }?;
        let files = files.iter().map(file_info).collect::<Result<_>>()?;
        let made = match storage? {
            Some(storage) => Source::from_storage(storage, files, &or_default(options)),
            None => Source::from_files(files, &or_default(options)),
        };
        made.map(SourceHandle::new)
    })
}

fn file_info(file: &File<'_>) -> Result<FileInfo> {
    let mut info = FileInfo::new(file.path.required("a file's path")?, file.size);
    info.version = file.version.optional("a file's version")?.map(str::to_owned);
    Ok(info)
}

/// Opens a descriptor or checkpoint. `storage` is as for rangeio_source_from_files.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_source_from_descriptor(
    descriptor: Text<'_>,
    storage: *const Callbacks,
    source: Option<&mut MaybeUninit<Box<SourceHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    // SAFETY: the caller passes null or a filled struct.
    let storage = unsafe { adopt(storage) };
    produce(source, error, || {
        let descriptor = descriptor.required("the descriptor")?;
        let made = match storage? {
            Some(storage) => Source::from_descriptor_in(storage, descriptor),
            None => Source::from_descriptor(descriptor),
        };
        made.map(SourceHandle::new)
    })
}

/// A new source like this one, with the object store options that `options` sets. Its other options are not used.
/// This gives credentials to a source that was opened from a descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_source_with_store_options(
    source: Option<&SourceHandle>,
    options: Option<&OptionsHandle>,
    made: Option<&mut MaybeUninit<Box<SourceHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(made, error, || Ok(SourceHandle::new(source_of(source)?.with_store_options(&or_default(options)))))
}

struct Lent {
    bytes: &'static [u8],
    _owner: Context,
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}

/// A source of one container file in memory. It has no descriptor.
///
/// With a NULL `release` the bytes are copied. Otherwise they must stay unchanged until `release(context)`,
/// which is called exactly once, on any thread, even if this call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rangeio_source_from_bytes(
    data: *const c_void,
    size: usize,
    release: Option<unsafe extern "C" fn(context: *mut c_void)>,
    context: *mut c_void,
    options: Option<&OptionsHandle>,
    source: Option<&mut MaybeUninit<Box<SourceHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    let owner = Context { pointer: context, release };
    produce(source, error, || {
        // SAFETY: the caller keeps the bytes for this call and, if there is a `release`, until `owner` drops.
        let bytes = unsafe { array(data.cast::<u8>(), size, "the data") }?;
        let made = match release {
            Some(_) => Source::from_bytes(Lent { bytes, _owner: owner }, &or_default(options)),
            None => Source::from_bytes(copy(bytes)?, &or_default(options)),
        };
        made.map(SourceHandle::new)
    })
}

fn copy(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut copy = Vec::new();
    let refusal = |_| Error::new(ErrorKind::Limit, format!("no memory for a copy of {} bytes", bytes.len()));
    copy.try_reserve_exact(bytes.len()).map_err(refusal)?;
    copy.extend_from_slice(bytes);
    Ok(copy)
}
