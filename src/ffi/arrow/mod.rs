//! Arrow's C data and stream interfaces. The header declares their structs as the standard spells them.

mod array;
mod stream;

use std::mem::MaybeUninit;

use arrow_array::RecordBatch;
pub(super) use arrow_schema::ffi::FFI_ArrowSchema as ArrowSchema;
use arrow_schema::{DataType, Schema, SchemaRef};

pub(super) use self::array::ArrowArray;
pub(super) use self::stream::ArrowArrayStream;
use super::damage::Damage;
use crate::error::{Error, ErrorKind, Result};
use crate::stack;

/// A reader or a scan, shared between its handle and its streams.
pub(super) trait Batches: Send + Sync {
    fn schema(&self) -> Result<SchemaRef>;
    fn next(&self) -> Result<Option<RecordBatch>>;
    fn damage(&self, index: usize) -> Option<Damage>;
}

pub(super) fn next_batch(
    batches: &dyn Batches,
    schema: Option<&mut MaybeUninit<ArrowSchema>>,
) -> Result<Option<ArrowArray>> {
    // A schema that cannot be exported must fail before records are taken.
    let exported = schema.map(|slot| Result::<_>::Ok((slot, export_schema(&*batches.schema()?)?))).transpose()?;
    let batch = batches.next()?.map(ArrowArray::of_batch).transpose()?;
    if let (Some((slot, schema)), Some(_)) = (exported, &batch) {
        slot.write(schema);
    }
    Ok(batch)
}

pub(super) fn export_schema(schema: &Schema) -> Result<ArrowSchema> {
    let levels = schema.fields().iter().map(|field| depth(field.data_type())).max().unwrap_or(0);
    stack::with_room(levels, || ArrowSchema::try_from(schema)).map_err(|error| {
        Error::new(ErrorKind::Unrepresentable, format!("Arrow's C interface cannot hold the schema: {error}"))
    })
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
