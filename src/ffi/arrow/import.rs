//! Takes the record batches of another library's stream, and borrows its arrays.

use std::ffi::{CStr, c_int, c_void};

use arrow_array::ffi::{FFI_ArrowArray, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array, ArrayRef, RecordBatch, StructArray, make_array};
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, DataType};

use super::array::ArrowArray;
use rangeio_avro::internal::stack;
use rangeio_avro::{Error, ErrorKind, Result};

/// Arrow imports and releases an array by recursion. This is the default limit on a schema's depth.
const LEVELS: usize = 400;

/// Passes `take` an empty batch, which tells the schema, and then each of the stream's.
///
/// # Safety
/// The stream gives valid Arrow data.
pub unsafe fn each_batch(
    mut stream: FFI_ArrowArrayStream,
    mut take: impl FnMut(RecordBatch) -> Result<()>,
) -> Result<()> {
    let calls = stream.release().and(stream.get_schema().zip(stream.get_next()));
    let (get_schema, get_next) = calls.ok_or_else(|| Error::argument("the Arrow stream has been released"))?;
    // SAFETY: the stream is live, each output is empty before its call, and the arrays are of the stream's type.
    stack::with_room(LEVELS, || unsafe {
        let mut schema = FFI_ArrowSchema::empty();
        check(get_schema(&mut stream, &mut schema), &mut stream)?;
        let data_type = DataType::try_from(&schema).map_err(unreadable)?;
        let DataType::Struct(fields) = &data_type else {
            return Err(Error::argument(format!("the Arrow stream holds {data_type}, and not record batches")));
        };
        take(StructArray::new_null(fields.clone(), 0).into())?;
        loop {
            let mut array = FFI_ArrowArray::empty();
            check(get_next(&mut stream, &mut array), &mut stream)?;
            if array.is_released() {
                return Ok(());
            }
            drop_buffers_of_nulls((&raw mut array).cast(), &schema);
            let rows = StructArray::from(from_ffi_and_data_type(array, data_type.clone()).map_err(unreadable)?);
            if rows.null_count() > 0 {
                return Err(Error::new(ErrorKind::Unrepresentable, "a whole row of the Arrow stream is null"));
            }
            take(rows.into())?;
        }
    })
}

/// A view of an array without children, which stays its owner's.
///
/// # Safety
/// `array` is valid Arrow of the type `schema`, and outlives the view.
pub unsafe fn borrow_array(array: &ArrowArray, schema: &FFI_ArrowSchema) -> Result<ArrayRef> {
    let mut view = array.unowned().ok_or_else(|| Error::argument("the Arrow array has been released, or is nested"))?;
    schema.release().ok_or_else(|| Error::argument("the Arrow schema has been released"))?;
    let unreadable = |error| Error::argument(format!("cannot read the Arrow array: {error}"));
    // SAFETY: both types have the layout that Arrow fixes, and releasing the view does nothing.
    unsafe {
        drop_buffers_of_nulls((&raw mut view).cast(), schema);
        let view = FFI_ArrowArray::from_raw((&raw mut view).cast());
        DataType::try_from(schema)
            .and_then(|type_| from_ffi_and_data_type(view, type_))
            .map(make_array)
            .map_err(unreadable)
    }
}

/// The start of `struct ArrowArray`.
#[repr(C)]
struct Counts {
    _rows: [i64; 3],
    buffers: i64,
    children: i64,
    _buffers: *const c_void,
    child: *const *mut Counts,
}

/// polars gives an array of the null type a buffer, which it does not have in the standard and arrow-rs refuses.
///
/// # Safety
/// `array` is live, is ours alone, and is of the type `schema`.
unsafe fn drop_buffers_of_nulls(array: *mut Counts, schema: &FFI_ArrowSchema) {
    // SAFETY: the caller's promise holds for the children too.
    unsafe {
        if schema.format() == "n" && (*array).buffers != 0 {
            (*array).buffers = 0;
        }
        for (index, child) in (0..(*array).children as usize).zip(schema.children()) {
            drop_buffers_of_nulls(*(*array).child.add(index), child);
        }
    }
}

/// # Safety
/// `stream` is live.
unsafe fn check(code: c_int, stream: &mut FFI_ArrowArrayStream) -> Result<()> {
    if code == 0 {
        return Ok(());
    }
    // SAFETY: the text is null or lives until the stream's next call.
    let told = unsafe {
        stream.get_last_error().map(|get| get(stream)).filter(|text| !text.is_null()).map(|text| CStr::from_ptr(text))
    };
    let cause =
        told.map_or_else(|| std::io::Error::from_raw_os_error(code).to_string(), |text| text.to_string_lossy().into());
    Err(Error::new(ErrorKind::Io, format!("the Arrow stream failed: {cause}")))
}

fn unreadable(error: ArrowError) -> Error {
    Error::argument(format!("cannot read the Arrow stream: {error}"))
}
