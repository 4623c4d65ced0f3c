//! Exports batches. Arrow's own exporter costs several allocations per column, and recurses unguarded.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, Int32Type};
use arrow_array::{Array, GenericByteArray, RecordBatch, downcast_primitive_array};
use arrow_buffer::Buffer;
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
    /// Validity first.
    buffers: [Option<Buffer>; 3],
    addresses: [*const c_void; 3],
    children: Vec<ArrowArray>,
    child_addresses: Vec<*mut ArrowArray>,
    dictionary: Option<ArrowArray>,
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

    pub(super) fn of_batch(batch: RecordBatch) -> Result<Self> {
        let children = batch.columns().iter().map(|column| Self::of(column)).collect::<Result<_>>()?;
        Ok(Self::owning(Owned { children, ..Owned::default() }, batch.num_rows(), 0, 1))
    }

    fn of(array: &dyn Array) -> Result<Self> {
        let mut owned = Owned::default();
        let nested = |child: &dyn Array| stack::guarded(|| Self::of(child));
        let (first, second) = downcast_primitive_array! {
            array => (Some(array.values().inner().clone()), None),
            DataType::Null => return Ok(Self::owning(owned, array.len(), array.len(), 0)),
            DataType::Boolean => (Some(array.as_boolean().values().sliced()), None),
            DataType::Utf8 => offsets_and_data(array.as_string::<i32>()),
            DataType::Binary => offsets_and_data(array.as_binary::<i32>()),
            DataType::FixedSizeBinary(_) => (Some(array.as_fixed_size_binary().values().clone()), None),
            DataType::Dictionary(..) => {
                let dictionary = array.as_dictionary::<Int32Type>();
                owned.dictionary = Some(Self::of(dictionary.values())?);
                (Some(dictionary.keys().values().inner().clone()), None)
            }
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                owned.children = vec![nested(list.values())?];
                (Some(list.offsets().inner().inner().clone()), None)
            }
            DataType::Map(..) => {
                owned.children = vec![nested(array.as_map().entries())?];
                (Some(array.as_map().offsets().inner().inner().clone()), None)
            }
            DataType::Struct(_) => {
                owned.children = array.as_struct().columns().iter().map(|child| nested(child)).collect::<Result<_>>()?;
                (None, None)
            }
            other => return Err(Error::internal(format!("cannot export a column of {other}"))),
        };
        let buffers = 1 + usize::from(first.is_some()) + usize::from(second.is_some());
        owned.buffers = [array.nulls().map(|nulls| nulls.inner().sliced()), first, second];
        owned.addresses = owned.buffers.each_ref().map(|buffer| buffer.as_ref().map_or(null(), address));
        Ok(Self::owning(owned, array.len(), array.null_count(), buffers))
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

fn offsets_and_data<T: ByteArrayType>(array: &GenericByteArray<T>) -> (Option<Buffer>, Option<Buffer>) {
    (Some(array.offsets().inner().inner().clone()), Some(array.values().clone()))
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
