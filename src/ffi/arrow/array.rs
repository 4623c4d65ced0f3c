//! Exports batches. Arrow's own exporter costs several allocations per column, and recurses unguarded.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, Int32Type};
use arrow_array::{ArrayRef, GenericByteArray, RecordBatch, downcast_primitive_array};
use arrow_buffer::{BooleanBuffer, Buffer};
use arrow_schema::DataType;

use crate::ffi::call::catching;
use rangeio_avro::internal::stack;
use rangeio_avro::{Error, Result};

#[repr(C)]
pub struct ArrowArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *mut *const c_void,
    children: *mut *mut ArrowArray,
    dictionary: *mut ArrowArray,
    release: Option<unsafe extern "C" fn(*mut ArrowArray)>,
    private_data: *mut c_void,
}

/// What one array owns. A consumer may move a child out and keep it longer than its parent.
#[derive(Default)]
struct Owned {
    /// Keeps the buffers alive. It is dropped before the children, so that its drop does not recurse.
    _array: Option<ArrayRef>,
    /// Copies of the bitmaps that did not start at their first bit.
    shifted: Vec<Buffer>,
    /// Validity first.
    addresses: [*const c_void; 3],
    children: Vec<ArrowArray>,
    child_addresses: Vec<*mut ArrowArray>,
    dictionary: Option<ArrowArray>,
}

impl Owned {
    fn address_of_bits(&mut self, bits: &BooleanBuffer) -> *const c_void {
        if bits.offset() == 0 {
            return address(bits.inner());
        }
        self.shifted.push(bits.sliced());
        address(&self.shifted[self.shifted.len() - 1])
    }
}

impl ArrowArray {
    /// What a stream gives at its end.
    pub(super) const RELEASED: Self = Self {
        length: 0,
        null_count: 0,
        offset: 0,
        n_buffers: 0,
        n_children: 0,
        buffers: null_mut(),
        children: null_mut(),
        dictionary: null_mut(),
        release: None,
        private_data: null_mut(),
    };

    /// The same buffers, which releasing this copy leaves alone. `None` if it is released, or holds other arrays.
    pub(super) fn unowned(&self) -> Option<Self> {
        unsafe extern "C" fn keep(array: *mut ArrowArray) {
            // SAFETY: a consumer passes the array that it releases.
            unsafe { (*array).release = None };
        }
        let is_plain = self.release.is_some() && self.n_children == 0 && self.dictionary.is_null();
        is_plain.then(|| Self { release: Some(keep), ..*self })
    }

    pub(super) fn of_batch(batch: RecordBatch) -> Result<Self> {
        let (_, columns, rows) = batch.into_parts();
        let children = Self::of_each(columns.into_iter(), Self::of)?;
        Ok(Self::owning(Owned { children, ..Owned::default() }, rows, 0, 1))
    }

    /// Collecting results would grow the vector step by step.
    fn of_each<T>(arrays: impl ExactSizeIterator<Item = T>, of: impl Fn(T) -> Result<Self>) -> Result<Vec<Self>> {
        let mut exported = Vec::with_capacity(arrays.len());
        for array in arrays {
            exported.push(of(array)?);
        }
        Ok(exported)
    }

    fn of(held: ArrayRef) -> Result<Self> {
        let (mut owned, array) = (Owned::default(), &*held);
        let nested = |child: &ArrayRef| stack::guarded(|| Self::of(child.clone()));
        let (first, second) = downcast_primitive_array! {
            array => (Some(address(array.values().inner())), None),
            DataType::Null => return Ok(Self::owning(owned, array.len(), array.len(), 0)),
            DataType::Boolean => (Some(owned.address_of_bits(array.as_boolean().values())), None),
            DataType::Utf8 => offsets_and_data(array.as_string::<i32>()),
            DataType::Binary => offsets_and_data(array.as_binary::<i32>()),
            DataType::FixedSizeBinary(_) => (Some(address(array.as_fixed_size_binary().values())), None),
            DataType::Dictionary(..) => {
                let dictionary = array.as_dictionary::<Int32Type>();
                owned.dictionary = Some(Self::of(dictionary.values().clone())?);
                (Some(address(dictionary.keys().values().inner())), None)
            }
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                owned.children = vec![nested(list.values())?];
                (Some(address(list.offsets().inner().inner())), None)
            }
            DataType::Map(..) => {
                owned.children = vec![nested(&(Arc::new(array.as_map().entries().clone()) as ArrayRef))?];
                (Some(address(array.as_map().offsets().inner().inner())), None)
            }
            DataType::Struct(_) => {
                owned.children = Self::of_each(array.as_struct().columns().iter(), nested)?;
                (None, None)
            }
            other => return Err(Error::internal(format!("cannot export a column of {other}"))),
        };
        let buffers = 1 + usize::from(first.is_some()) + usize::from(second.is_some());
        let validity = array.nulls().map(|nulls| owned.address_of_bits(nulls.inner()));
        owned.addresses = [validity, first, second].map(|address| address.unwrap_or(null()));
        let (length, null_count) = (array.len(), array.null_count());
        Ok(Self::owning(Owned { _array: Some(held), ..owned }, length, null_count, buffers))
    }

    fn owning(owned: Owned, length: usize, null_count: usize, buffers: usize) -> Self {
        let private = Box::into_raw(Box::new(owned));
        // SAFETY: the box was just made, and stays where it is until `release`.
        let owned = unsafe { &mut *private };
        owned.child_addresses = owned.children.iter_mut().map(std::ptr::from_mut).collect();
        Self {
            length: length as i64,
            null_count: null_count as i64,
            offset: 0,
            n_buffers: buffers as i64,
            n_children: owned.children.len() as i64,
            buffers: owned.addresses.as_mut_ptr(),
            children: if owned.children.is_empty() { null_mut() } else { owned.child_addresses.as_mut_ptr() },
            dictionary: owned.dictionary.as_mut().map_or(null_mut(), std::ptr::from_mut),
            release: Some(release),
            private_data: private.cast(),
        }
    }
}

/// An empty buffer dangles, and Go refuses to hold such a pointer.
// Inlined, it is computed for absent buffers too, which Valgrind reports in every caller's program.
#[inline(never)]
fn address(buffer: &Buffer) -> *const c_void {
    static NOTHING: u128 = 0;
    if buffer.is_empty() { (&raw const NOTHING).cast() } else { buffer.as_ptr().cast() }
}

fn offsets_and_data<T: ByteArrayType>(array: &GenericByteArray<T>) -> (Option<*const c_void>, Option<*const c_void>) {
    (Some(address(array.offsets().inner().inner())), Some(address(array.values())))
}

unsafe extern "C" fn release(array: *mut ArrowArray) {
    // SAFETY: the standard passes a live array that `owning` made, and only once.
    let owned = unsafe {
        (*array).release = None;
        Box::from_raw((*array).private_data.cast::<Owned>())
    };
    _ = catching(|| {
        stack::guarded(|| drop(owned));
        Ok(())
    });
}

impl Drop for ArrowArray {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: an array that was neither released nor moved out still has its own callback.
            unsafe { release(self) };
        }
    }
}
