//! rangeio, called as a C program calls it. Each signature here is the one in `rangeio.h`.

use std::ffi::{CStr, CString, c_char, c_void};
use std::io::Write;
use std::ptr::null_mut;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator, StructArray};

use crate::digest::Digest;
use crate::messages::Messages;
use crate::{Request, Result};

type Handle = *mut c_void;

const OK: i32 = 0;
const RANGES: u64 = 500;

pub(crate) struct Library(libloading::Library);

/// Calls a function whose arguments have the given types, and whose last one is the error.
macro_rules! call {
    ($library:expr, $name:literal, $($argument:expr => $type:ty),*) => {{
        let mut error: Handle = null_mut();
        let function = $library.0.get::<unsafe extern "C" fn($($type,)* *mut Handle) -> i32>($name.as_bytes())?;
        let status = function($($argument,)* &mut error);
        if status < 0 {
            let message = $library.0.get::<unsafe extern "C" fn(Handle) -> *const c_char>(b"rangeio_error_message")?;
            return Err(CStr::from_ptr(message(error)).to_string_lossy().into());
        }
        status
    }};
}

impl Library {
    pub(crate) fn open(path: &str) -> Result<Self> {
        // SAFETY: loading it runs no code of its own.
        Ok(Self(unsafe { libloading::Library::new(path) }?))
    }

    unsafe fn free(&self, name: &str, handle: Handle) -> Result<()> {
        // SAFETY: the caller names the handle's own function.
        unsafe { self.0.get::<unsafe extern "C" fn(Handle)>(name.as_bytes())?(handle) };
        Ok(())
    }

    fn source(&self, request: &Request) -> Result<Handle> {
        let pairs = [(c"threads", Some(request.threads.to_string())), (c"columns", request.columns.clone())];
        let (path, mut source) = (CString::new(&*request.path)?, null_mut());
        // SAFETY: the calls follow the header.
        unsafe {
            let options = self.0.get::<unsafe extern "C" fn() -> Handle>(b"rangeio_options_new")?();
            for (key, value) in pairs.into_iter().filter_map(|(key, value)| Some((key, value?))) {
                let value = CString::new(value)?;
                call!(self, "rangeio_options_set", options => Handle, key.as_ptr() => *const c_char, value.as_ptr() => *const c_char);
            }
            call!(self, "rangeio_source_new", path.as_ptr() => *const c_char, options => Handle, &mut source => *mut Handle);
            self.free("rangeio_options_free", options)?;
        }
        Ok(source)
    }

    pub(crate) fn scan(&self, request: &Request, digest: Option<&mut Digest>) -> Result<usize> {
        let (source, mut scan, mut rows) = (self.source(request)?, null_mut(), 0);
        // SAFETY: the calls follow the header.
        unsafe {
            call!(self, "rangeio_scan_new", source => Handle, &mut scan => *mut Handle);
            if let Some(digest) = digest {
                let mut stream = FFI_ArrowArrayStream::empty();
                call!(self, "rangeio_scan_stream", scan => Handle, &mut stream => *mut FFI_ArrowArrayStream);
                for batch in RecordBatchStreamReader::try_new(stream)? {
                    let batch = batch?;
                    rows += batch.num_rows();
                    digest.add(&batch);
                }
            }
            loop {
                let mut batch = FFI_ArrowArray::empty();
                if call!(self, "rangeio_scan_next_batch", scan => Handle, &mut batch => *mut FFI_ArrowArray, null_mut() => Handle)
                    != OK
                {
                    break;
                }
                rows += batch.len();
            }
            self.free("rangeio_scan_free", scan)?;
            self.free("rangeio_source_free", source)?;
        }
        Ok(rows)
    }

    pub(crate) fn write(
        &self,
        pairs: &[(&CStr, &str)],
        batches: &[RecordBatch],
        mut out: &mut dyn Write,
    ) -> Result<()> {
        type Put = unsafe extern "C" fn(Handle, *const u8, usize, Handle) -> i32;
        unsafe extern "C" fn put(out: Handle, data: *const u8, size: usize, _: Handle) -> i32 {
            // SAFETY: the context is the reference below, and the library passes `size` bytes.
            unsafe { (*out.cast::<&mut dyn Write>()).write_all(std::slice::from_raw_parts(data, size)) }.is_err().into()
        }
        let (owned, mut writer) = (batches.to_vec(), null_mut());
        let reader = RecordBatchIterator::new(owned.into_iter().map(Ok), batches[0].schema());
        let mut stream = FFI_ArrowArrayStream::new(Box::new(reader));
        // SAFETY: the calls follow the header.
        unsafe {
            let options = self.0.get::<unsafe extern "C" fn() -> Handle>(b"rangeio_writer_options_new")?();
            for (key, value) in pairs {
                let value = CString::new(*value)?;
                call!(self, "rangeio_writer_options_set", options => Handle, key.as_ptr() => *const c_char, value.as_ptr() => *const c_char);
            }
            call!(self, "rangeio_writer_new", put => Put, (&raw mut out).cast() => Handle, options => Handle, &mut writer => *mut Handle);
            call!(self, "rangeio_writer_write_stream", writer => Handle, &mut stream => *mut FFI_ArrowArrayStream);
            call!(self, "rangeio_writer_finish", writer => Handle, null_mut() => Handle);
            self.free("rangeio_writer_options_free", options)?;
            self.free("rangeio_writer_free", writer)
        }
    }

    pub(crate) fn decode(
        &self,
        messages: &Messages,
        request: &Request,
        mut digest: Option<&mut Digest>,
    ) -> Result<usize> {
        #[repr(C)]
        struct Bytes(*const u8, usize);
        let writers = messages.schemas.iter().map(|schema| (c"writer_schema", &**schema));
        let (mut decoder, mut rows) = (null_mut(), 0);
        // SAFETY: the calls follow the header.
        unsafe {
            let options = self.0.get::<unsafe extern "C" fn() -> Handle>(b"rangeio_decoder_options_new")?();
            for (key, value) in writers.chain([(c"schema", messages.reader_schema())]) {
                let value = CString::new(value)?;
                call!(self, "rangeio_decoder_options_set", options => Handle, key.as_ptr() => *const c_char, value.as_ptr() => *const c_char);
            }
            call!(self, "rangeio_decoder_new", options => Handle, &mut decoder => *mut Handle);
            for some in messages.payloads.chunks(request.batch_rows.ok_or("no batch size")?) {
                let payloads = Vec::from_iter(some.iter().map(|payload| Bytes(payload.as_ptr(), payload.len())));
                let (mut batch, mut schema) = (FFI_ArrowArray::empty(), FFI_ArrowSchema::empty());
                let wanted = if digest.is_some() { &raw mut schema } else { null_mut() };
                call!(self, "rangeio_decoder_decode", decoder => Handle, payloads.as_ptr() => *const Bytes, payloads.len() => usize, &mut batch => *mut FFI_ArrowArray, wanted => *mut FFI_ArrowSchema);
                rows += batch.len();
                if let Some(digest) = &mut digest {
                    digest.add(&StructArray::from(from_ffi(batch, &schema)?).into());
                }
            }
            self.free("rangeio_decoder_options_free", options)?;
            self.free("rangeio_decoder_free", decoder)?;
        }
        Ok(rows)
    }

    /// Opens ranges all over the file, each as far as finding its first block. Returns how many.
    pub(crate) fn open_ranges(&self, request: &Request) -> Result<usize> {
        let (source, size) = (self.source(request)?, std::fs::metadata(&request.path)?.len());
        // SAFETY: the calls follow the header.
        unsafe {
            for start in (0..RANGES).map(|index| size * index / RANGES) {
                let (mut part, mut reader, mut offset) = (null_mut(), null_mut(), 0);
                call!(self, "rangeio_source_with_range", source => Handle, start => u64, size => u64, &mut part => *mut Handle);
                call!(self, "rangeio_reader_new", part => Handle, &mut reader => *mut Handle);
                call!(self, "rangeio_reader_next_offset", reader => Handle, &mut offset => *mut u64);
                self.free("rangeio_reader_free", reader)?;
                self.free("rangeio_source_free", part)?;
            }
            self.free("rangeio_source_free", source)?;
        }
        Ok(RANGES as usize)
    }
}
