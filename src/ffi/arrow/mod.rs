//! Arrow's C data and stream interfaces. The header declares their structs as the standard spells them.

mod array;
mod import;
mod owning;
mod stream;

use std::mem::MaybeUninit;

use arrow_array::RecordBatch;
pub(super) use arrow_schema::ffi::FFI_ArrowSchema as ArrowSchema;
use arrow_schema::{DataType, Schema, SchemaRef};

pub(super) use self::array::ArrowArray;
pub(super) use self::import::borrow_array;
pub use self::import::each_batch;
pub use self::owning::{array_of, stream_of};
pub(super) use self::stream::ArrowArrayStream;
use super::damage::Damage;
use rangeio_avro::internal::stack;
use rangeio_avro::{Error, ErrorKind, Result};

/// A reader or a scan, shared between its handle and its streams.
#[allow(missing_docs)]
pub trait Batches: Send + Sync {
    fn schema(&self) -> Result<SchemaRef>;
    fn next(&self) -> Result<Option<RecordBatch>>;
    fn damage(&self, _index: usize) -> Option<Damage> {
        None
    }
}

pub(super) fn next_batch(
    batches: &dyn Batches,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
) -> Result<Option<ArrowArray>> {
    // A schema that cannot be exported must fail before records are taken.
    let promised = batches.schema()?;
    let exported = schema.map(|slot| export_schema(&promised).map(|schema| (slot, schema))).transpose()?;
    let batch =
        batches.next()?.map(|batch| as_promised(batch, &promised).and_then(ArrowArray::of_batch)).transpose()?;
    if let (Some((slot, schema)), Some(_)) = (exported, &batch) {
        slot.write(schema);
    }
    Ok(batch)
}

/// Writes the batch's own schema too, if there is a place for it.
pub(super) fn export_batch(batch: RecordBatch, schema: Option<&mut MaybeUninit<ArrowSchema>>) -> Result<ArrowArray> {
    let exported = schema.map(|slot| export_schema(batch.schema_ref()).map(|schema| (slot, schema))).transpose()?;
    ArrowArray::of_batch(batch).inspect(|_| _ = exported.map(|(slot, schema)| slot.write(schema)))
}

/// An array does not carry its type through this interface, so a consumer would read one of another past its buffers.
fn as_promised(batch: RecordBatch, promised: &Schema) -> Result<RecordBatch> {
    let is_same = stack::with_room(levels(promised), || batch.schema_ref().fields() == promised.fields());
    if is_same { Ok(batch) } else { Err(Error::internal("a batch does not have the schema that was exported")) }
}

/// Fails for what the interface cannot hold, such as a NUL in a name.
pub fn export_schema(schema: &Schema) -> Result<ArrowSchema> {
    stack::with_room(levels(schema), || ArrowSchema::try_from(schema)).map_err(|error| {
        Error::new(ErrorKind::Unrepresentable, format!("Arrow's C interface cannot hold the schema: {error}"))
    })
}

fn levels(schema: &Schema) -> usize {
    schema.fields().iter().map(|field| depth(field.data_type())).max().unwrap_or(0)
}

fn depth(data_type: &DataType) -> usize {
    1 + match data_type {
        DataType::List(item) | DataType::Map(item, _) => stack::guarded(|| depth(item.data_type())),
        DataType::Struct(fields) => {
            stack::guarded(|| fields.iter().map(|field| depth(field.data_type())).max().unwrap_or(0))
        }
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{ArrayRef, Int32Array};
    use arrow_schema::Field;

    use super::*;

    struct Ints(DataType);

    impl Batches for Ints {
        fn schema(&self) -> Result<SchemaRef> {
            Ok(Arc::new(Schema::new(vec![Field::new("id", self.0.clone(), false)])))
        }

        fn next(&self) -> Result<Option<RecordBatch>> {
            Ok(RecordBatch::try_from_iter([("id", Arc::new(Int32Array::from(vec![1])) as ArrayRef)]).ok())
        }
    }

    #[test]
    fn a_batch_of_another_schema_is_never_handed_over() {
        assert!(matches!(next_batch(&Ints(DataType::Int32), None), Ok(Some(_))));
        assert!(next_batch(&Ints(DataType::Int64), None).is_err());
    }
}
