//! Raw deflate through libdeflate.
//!
//! The `libdeflater` wrapper does not tell how much input a stream used. Without that, a corrupt
//! size that reaches a later block's marker would hide the blocks in between.

use std::ptr::NonNull;

use libdeflate_sys as sys;

pub(super) enum Outcome {
    Done { input_used: usize },
    NeedsRoom,
    Corrupt,
}

pub(super) struct Deflate(NonNull<sys::libdeflate_decompressor>);

// SAFETY: a decompressor is plain memory with no tie to a thread.
unsafe impl Send for Deflate {}

impl Deflate {
    pub(super) fn new() -> Option<Self> {
        // SAFETY: the call has no preconditions, and null is handled.
        NonNull::new(unsafe { sys::libdeflate_alloc_decompressor() }).map(Self)
    }

    /// Appends to `out`, within its capacity.
    pub(super) fn inflate(&mut self, input: &[u8], out: &mut Vec<u8>) -> Outcome {
        let (mut input_used, mut written) = (0, 0);
        let spare = out.spare_capacity_mut();
        // SAFETY: both buffers are valid for the lengths passed, and libdeflate stays inside them.
        let result = unsafe {
            sys::libdeflate_deflate_decompress_ex(
                self.0.as_ptr(),
                input.as_ptr().cast(),
                input.len(),
                spare.as_mut_ptr().cast(),
                spare.len(),
                &mut input_used,
                &mut written,
            )
        };
        match result {
            sys::libdeflate_result_LIBDEFLATE_SUCCESS => {
                // SAFETY: on success the first `written` spare bytes are initialised.
                unsafe { out.set_len(out.len() + written) };
                Outcome::Done { input_used }
            }
            sys::libdeflate_result_LIBDEFLATE_INSUFFICIENT_SPACE => Outcome::NeedsRoom,
            _ => Outcome::Corrupt,
        }
    }
}

impl Drop for Deflate {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `libdeflate_alloc_decompressor` and is freed once.
        unsafe { sys::libdeflate_free_decompressor(self.0.as_ptr()) }
    }
}

/// The default of zlib, and so of Java and Python.
const LEVEL: i32 = 6;

pub(super) struct Deflater(NonNull<sys::libdeflate_compressor>);

// SAFETY: a compressor is plain memory with no tie to a thread.
unsafe impl Send for Deflater {}

impl Deflater {
    pub(super) fn new() -> Option<Self> {
        // SAFETY: the call has no preconditions, and null is handled.
        NonNull::new(unsafe { sys::libdeflate_alloc_compressor(LEVEL) }).map(Self)
    }

    /// Replaces the contents of `out`.
    pub(super) fn deflate(&mut self, input: &[u8], out: &mut Vec<u8>) {
        let compressor = self.0.as_ptr();
        // SAFETY: the compressor is live, both buffers are valid for the lengths passed, and libdeflate stays inside
        // them. With room for the bound, it cannot fail.
        let written = unsafe {
            out.resize(sys::libdeflate_deflate_compress_bound(compressor, input.len()), 0);
            let (from, to) = (input.as_ptr().cast(), out.as_mut_ptr().cast());
            sys::libdeflate_deflate_compress(compressor, from, input.len(), to, out.len())
        };
        out.truncate(written);
    }
}

impl Drop for Deflater {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `libdeflate_alloc_compressor` and is freed once.
        unsafe { sys::libdeflate_free_compressor(self.0.as_ptr()) }
    }
}
