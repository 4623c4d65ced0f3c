//! Turns batches into types that Parquet has and its readers open.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type, IntervalMonthDayNanoType};
use arrow_array::{Array, ArrayRef, BinaryArray, BooleanArray, ListArray, MapArray, RecordBatch, StructArray};
use arrow_buffer::{Buffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Fields};

use super::wide_decimals;

/// Whom the batch is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum View {
    /// The file's readers, who are told its schema.
    Read,
    /// The writer, which takes wide decimals as bytes.
    Written,
}

pub(super) fn storable_batch(batch: &RecordBatch, view: View) -> Result<RecordBatch, ArrowError> {
    Ok(storable_struct(&batch.clone().into(), false, view)?.into())
}

/// `may_be_null` says whether the struct, or one directly around it, has rows that can be null.
fn storable_struct(array: &StructArray, may_be_null: bool, view: View) -> Result<StructArray, ArrowError> {
    let children = array
        .fields()
        .iter()
        .zip(array.columns())
        .map(|(field, column)| storable_field(field, column, may_be_null, view));
    let (fields, columns): (Vec<FieldRef>, _) = children.collect::<Result<_, _>>()?;
    StructArray::try_new(fields.into(), columns, array.nulls().cloned())
}

fn storable_field(
    field: &Field,
    array: &ArrayRef,
    in_nullable: bool,
    view: View,
) -> Result<(FieldRef, ArrayRef), ArrowError> {
    let array = storable(array, in_nullable || field.is_nullable(), view)?;
    let mut field = field.clone().with_data_type(array.data_type().clone());
    // Under a null parent pyarrow gives a required enum key 0, which is invalid if no row has a symbol.
    if in_nullable && matches!(field.data_type(), DataType::Dictionary(..)) {
        field.set_nullable(true);
    }
    // The writer would take this attribute of a time for an order to change its type.
    field.metadata_mut().remove("adjusted_to_utc");
    if let Some(id) = field.metadata().get("field-id").filter(|id| id.parse::<i32>().is_ok()).cloned() {
        field.metadata_mut().insert(parquet::arrow::PARQUET_FIELD_ID_META_KEY.to_owned(), id);
    }
    Ok((Arc::new(field), array))
}

fn storable(array: &ArrayRef, may_be_null: bool, view: View) -> Result<ArrayRef, ArrowError> {
    let (rows, nulls) = (array.len(), array.nulls().cloned());
    Ok(match array.data_type() {
        DataType::Struct(fields) if fields.is_empty() => Arc::new(BooleanArray::new(vec![true; rows].into(), nulls)),
        DataType::Struct(_) => Arc::new(storable_struct(array.as_struct(), may_be_null, view)?),
        DataType::FixedSizeBinary(0) => {
            Arc::new(BinaryArray::try_new(OffsetBuffer::new_zeroed(rows), Buffer::default(), nulls)?)
        }
        DataType::Decimal256(..) if view == View::Written => Arc::new(wide_decimals::to_bytes(array.as_primitive())?),
        DataType::Interval(_) => {
            let durations = array.as_primitive::<IntervalMonthDayNanoType>();
            let parts: [(&str, ArrayRef); 3] = [
                ("months", Arc::new(durations.unary::<_, Int32Type>(|duration| duration.months))),
                ("days", Arc::new(durations.unary::<_, Int32Type>(|duration| duration.days))),
                (
                    "milliseconds",
                    Arc::new(durations.unary::<_, Int64Type>(|duration| duration.nanoseconds / 1_000_000)),
                ),
            ];
            let fields: Fields =
                parts.iter().map(|(name, part)| Field::new(*name, part.data_type().clone(), false)).collect();
            Arc::new(StructArray::try_new(fields, parts.map(|part| part.1).into(), nulls)?)
        }
        DataType::List(item) => {
            let list = array.as_list::<i32>();
            let (item, items) = storable_field(item, list.values(), false, view)?;
            Arc::new(ListArray::try_new(item, list.offsets().clone(), items, nulls)?)
        }
        DataType::Map(entry, _) => {
            let entries = storable_struct(array.as_map().entries(), false, view)?;
            let entry = Arc::new((**entry).clone().with_data_type(entries.data_type().clone()));
            Arc::new(MapArray::try_new(entry, array.as_map().offsets().clone(), entries, nulls, false)?)
        }
        _ => array.clone(),
    })
}
