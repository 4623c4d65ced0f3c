//! Arrow's PyCapsule interface, both ways.

use std::ffi::CStr;
use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, from_ffi};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{ArrayRef, RecordBatch, make_array};
use arrow_schema::SchemaRef;
use arrow_schema::ffi::FFI_ArrowSchema;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use rangeio::Error;
use rangeio::arrow_c::{Batches, array_of, export_schema, stream_of};

use crate::errors::OrRaise;

const SCHEMA: &CStr = c"arrow_schema";
const ARRAY: &CStr = c"arrow_array";
const STREAM: &CStr = c"arrow_array_stream";

pub(crate) type Capsule<'py> = Bound<'py, PyCapsule>;

#[pyclass(frozen, module = "rangeio._native")]
pub(crate) struct Schema(pub(crate) SchemaRef);

#[pymethods]
impl Schema {
    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        PyCapsule::new_with_value(py, export_schema(&self.0).or_raise(py)?, SCHEMA)
    }

    /// A batch without rows.
    fn empty(&self) -> Batch {
        Batch(RecordBatch::new_empty(self.0.clone()))
    }
}

#[pyclass(frozen, module = "rangeio._native")]
pub(crate) struct Batch(pub(crate) RecordBatch);

#[pymethods]
impl Batch {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<(Capsule<'py>, Capsule<'py>)> {
        // The interface lets a producer keep its own types.
        drop(requested_schema);
        let array = PyCapsule::new_with_value(py, array_of(self.0.clone()).or_raise(py)?, ARRAY)?;
        Ok((Schema(self.0.schema()).__arrow_c_schema__(py)?, array))
    }
}

pub(crate) fn export_stream(py: Python<'_>, batches: Arc<dyn Batches>) -> PyResult<Capsule<'_>> {
    PyCapsule::new_with_value(py, stream_of(batches).or_raise(py)?, STREAM)
}

pub(crate) fn import_stream(data: &Bound<'_, PyAny>) -> PyResult<FFI_ArrowArrayStream> {
    let capsule: Capsule<'_> = data.call_method0("__arrow_c_stream__")?.cast_into()?;
    // SAFETY: a capsule of this name holds that struct, which its consumer may move out.
    Ok(unsafe { FFI_ArrowArrayStream::from_raw(capsule.pointer_checked(Some(STREAM))?.cast().as_ptr()) })
}

pub(crate) fn import_array(data: &Bound<'_, PyAny>) -> PyResult<ArrayRef> {
    let (schema, array): (Capsule<'_>, Capsule<'_>) = data.call_method0("__arrow_c_array__")?.extract()?;
    let (schema, array) = (schema.pointer_checked(Some(SCHEMA))?, array.pointer_checked(Some(ARRAY))?);
    // SAFETY: capsules of these names hold those structs, the array is of that type, and both capsules are alive.
    let imported =
        unsafe { from_ffi(FFI_ArrowArray::from_raw(array.cast().as_ptr()), schema.cast::<FFI_ArrowSchema>().as_ref()) };
    let unreadable = |error| Error::argument(format!("cannot read the Arrow array: {error}"));
    imported.map(make_array).map_err(unreadable).or_raise(data.py())
}
