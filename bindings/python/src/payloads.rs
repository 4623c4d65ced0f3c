//! A list's payloads, kept so that they can be read without the GIL while another thread changes the list.

use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyMemoryView};
use rangeio_avro::internal::{Payload, prefetch};

/// It should stay in the processor's cache until it is decoded.
const ARENA_BYTES: usize = 1 << 20;
/// For larger payloads, a reference count is little beside the copy, which the decoder makes in smaller groups.
const SMALL_BYTES: usize = 512;
/// How far ahead an object is asked for, since nothing can be done with it before its type has arrived.
const PREFETCHED: usize = 16;
/// The decoder reads a little past a payload, and would otherwise copy the last ones again.
const PADDING: [u8; 4096] = [0; _];

/// The decoder needs its payloads in one buffer anyway. So small ones are copied to the arena at once, which spares
/// two more visits to each object for its reference count.
pub(crate) struct HeldPayloads<'py> {
    /// They lie in the two fields below, and only [`HeldPayloads::parts`] hands them out.
    payloads: Vec<Payload<'py>>,
    /// It never grows past its first capacity, so it never moves.
    arena: Vec<u8>,
    others: Vec<Bound<'py, PyAny>>,
}

impl<'py> HeldPayloads<'py> {
    pub(crate) fn of(list: &Bound<'py, PyList>) -> PyResult<Self> {
        let (count, arena) = (list.len(), Vec::with_capacity(ARENA_BYTES + PADDING.len()));
        let mut held = Self { payloads: Vec::with_capacity(count), arena, others: Vec::new() };
        // SAFETY: Python checks the index. We keep the GIL, and run no Python code, until an item is copied or held.
        let item_at = |at| unsafe { Borrowed::from_ptr_or_err(list.py(), ffi::PyList_GetItem(list.as_ptr(), at as _)) };
        for index in 0..count {
            prefetch(item_at((index + PREFETCHED).min(count - 1))?.as_ptr().cast(), 128);
            let item = item_at(index)?;
            let data = match item.cast_exact::<PyBytes>() {
                Ok(bytes) => Some(held.keep(bytes)),
                Err(_) if item.is_none() => None,
                Err(_) => Some(held.keep(copy_of(index, item.to_owned())?.as_borrowed())),
            };
            held.payloads.push(Payload { data, header: None });
        }
        held.arena.extend_from_slice(&PADDING);
        Ok(held)
    }

    #[inline(always)]
    fn keep(&mut self, bytes: Borrowed<'_, 'py, PyBytes>) -> &'py [u8] {
        let (mut start, mut length, used) = (std::ptr::null_mut(), 0, self.arena.len());
        // SAFETY: the call cannot fail for bytes, which never change. The result points into what `self` keeps.
        unsafe {
            ffi::PyBytes_AsStringAndSize(bytes.as_ptr(), &mut start, &mut length);
            let data = std::slice::from_raw_parts(start.cast::<u8>(), length as usize);
            if data.len() > SMALL_BYTES.min(ARENA_BYTES - used) || !self.others.is_empty() {
                self.others.push(bytes.to_owned().into_any());
                return data;
            }
            self.arena.extend_from_slice(data);
            std::slice::from_raw_parts(self.arena.as_ptr().add(used), data.len())
        }
    }

    /// The payloads, and the buffer that the first of them lie in.
    pub(crate) fn parts(&self) -> (&[Payload<'_>], &[u8]) {
        (&self.payloads, &self.arena)
    }
}

#[cold]
fn copy_of<'py>(index: usize, payload: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
    let Ok(view) = PyMemoryView::from(&payload) else {
        let given = payload.get_type().name()?;
        return Err(PyTypeError::new_err(format!("payload {index} must be bytes or None, and not {given}")));
    };
    Ok(view.call_method0("tobytes")?.cast_into()?)
}
