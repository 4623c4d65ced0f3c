//! Wraps filled buffers as Arrow arrays.

use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, SchemaRef};

use super::columns::Columns;
use crate::decode::program::arrow::layout::{Column, Layout, Shape, SlotId};
use crate::error::{Error, Result};
use crate::processor::{Processor, low_bits, with_build};
use crate::stack;

impl Columns {
    /// Hands over the batch's columns, and starts the next. They are null in the rows that `present` leaves out.
    ///
    /// # Safety
    /// Every append was completed or undone.
    pub(super) unsafe fn take_arrays(&mut self, present: Option<&NullBuffer>) -> Result<Vec<ArrayRef>> {
        let (program, rows) = (self.program.clone(), self.scopes[0].kept);
        let top = match &program.layout.root.shape {
            Shape::Struct(children) if program.layout.is_record => &children[..],
            _ => std::slice::from_ref(&program.layout.root),
        };
        // SAFETY: these are the layout's own columns in scope 0.
        let arrays = top.iter().map(|column| unsafe { self.assemble(column, rows, present) }).collect();
        self.for_each_fill(|fill| (fill.kept, fill.used) = (0, 0));
        arrays
    }

    /// The column's array. Nothing is validated again: the kernel and the conversions did that.
    ///
    /// # Safety
    /// `column` is of this layout, `rows` is its scope's count, and every append was completed or undone.
    unsafe fn assemble(&mut self, column: &Column, rows: usize, present: Option<&NullBuffer>) -> Result<ArrayRef> {
        // SAFETY: by the caller's promise each slot holds `rows` valid values.
        unsafe {
            let own = column.validity.map(|slot| NullBuffer::new(self.bits(slot, rows)));
            let nulls = own.or_else(|| present.cloned()).filter(|nulls| nulls.null_count() > 0);
            Ok(match (&column.shape, column.field.data_type()) {
                (Shape::Null, _) => Arc::new(NullArray::new(rows)),
                (&Shape::Boolean(slot), _) => Arc::new(BooleanArray::new(self.bits(slot, rows), nulls)),
                (&Shape::Number(slot), data_type) => primitive(data_type, self.lend(slot, rows), nulls)?,
                (Shape::Enum(slot, symbols), _) => {
                    let keys = Int32Array::new(self.lend(*slot, rows).into(), nulls);
                    Arc::new(DictionaryArray::<Int32Type>::new_unchecked(keys, symbols.clone()))
                }
                (&Shape::Converted(index), data_type) => self.converted(index, data_type, rows, nulls)?,
                (Shape::List { lengths, scope, items }, data_type) => {
                    let offsets = self.offsets(*lengths, rows);
                    let (field, count) = (items.field.clone(), self.scopes[*scope as usize].kept);
                    let items = stack::guarded(|| self.assemble(items, count, None))?;
                    match data_type {
                        DataType::Map(..) => {
                            let entries = cast::as_struct_array(&items).clone();
                            Arc::new(MapArray::try_new(field, offsets, entries, nulls, false).map_err(Error::internal)?)
                        }
                        _ => Arc::new(ListArray::try_new(field, offsets, items, nulls).map_err(Error::internal)?),
                    }
                }
                (Shape::Struct(children) | Shape::Choice { children, .. }, DataType::Struct(fields)) => {
                    let arrays = stack::guarded(|| {
                        children.iter().map(|child| self.assemble(child, rows, None)).collect::<Result<_>>()
                    })?;
                    Arc::new(StructArray::new_unchecked_with_length(fields.clone(), arrays, nulls, rows))
                }
                (_, data_type) => return Err(unexpected(data_type)),
            })
        }
    }

    unsafe fn converted(
        &mut self,
        index: usize,
        data_type: &DataType,
        rows: usize,
        nulls: Option<NullBuffer>,
    ) -> Result<ArrayRef> {
        let values = self.program.layout.conversions[index].values;
        // SAFETY: the conversions wrote the values, or ascending offsets into data that is UTF-8 where it must be.
        unsafe {
            Ok(match data_type {
                DataType::Utf8 | DataType::Binary => {
                    let offsets = OffsetBuffer::new_unchecked(ScalarBuffer::from(self.lend(values, rows + 1)));
                    let (buffer, fill) = &mut self.data[index];
                    match (data_type, buffer.lend(fill.kept)) {
                        (DataType::Utf8, data) => Arc::new(StringArray::new_unchecked(offsets, data, nulls)),
                        (_, data) => Arc::new(BinaryArray::new_unchecked(offsets, data, nulls)),
                    }
                }
                &DataType::FixedSizeBinary(size) => {
                    let array = FixedSizeBinaryArray::try_new_with_len(size, self.lend(values, rows), nulls, rows);
                    Arc::new(array.map_err(Error::internal)?)
                }
                _ => primitive(data_type, self.lend(values, rows), nulls)?,
            })
        }
    }

    unsafe fn lend(&mut self, slot: SlotId, count: usize) -> Buffer {
        let width = self.program.layout.slots[slot as usize].kind.width();
        // SAFETY: the caller's promise is the same.
        unsafe { self.buffers[slot as usize].lend(count * width) }
    }

    unsafe fn offsets(&self, lengths: SlotId, rows: usize) -> OffsetBuffer<i32> {
        let mut offsets = Vec::<i32>::with_capacity(rows + 1);
        offsets.push(0);
        // SAFETY: there is room for an end per row. The lengths add up to the items, which `gather` kept within `i32`.
        unsafe {
            let (lengths, ends) = (self.buffers[lengths as usize].values(rows), offsets.as_mut_ptr().add(1).cast());
            with_build!(false, Build => Build::run(#[inline(always)] || Build::write_ends(lengths, 0, ends)));
            offsets.set_len(rows + 1);
            OffsetBuffer::new_unchecked(offsets.into())
        }
    }

    unsafe fn bits(&self, slot: SlotId, rows: usize) -> BooleanBuffer {
        // SAFETY: the caller's promise is the same.
        let (whole, rest) = unsafe { self.buffers[slot as usize].values::<u8>(rows) }.as_chunks();
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        BooleanBuffer::new(Buffer::from_vec(whole.iter().chain([&last]).map(pack).collect()), 0, rows)
    }
}

pub(super) fn batch_of(schema: SchemaRef, arrays: Vec<ArrayRef>, rows: usize, layout: &Layout) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    stack::with_room(layout.depth, || RecordBatch::try_new_with_options(schema, arrays, &options))
        .map_err(Error::internal)
}

/// Makes a bit of each byte, which is 0 or 1.
#[inline]
fn pack(bytes: &[u8; 64]) -> u64 {
    let gather = |eight: &[u8; 8]| low_bits(u64::from_le_bytes(*eight));
    let (eights, _) = bytes.as_chunks();
    u64::from_ne_bytes(std::array::from_fn(|index| gather(&eights[index])))
}

fn primitive(data_type: &DataType, values: Buffer, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    macro_rules! array {
        ($type:ty) => {
            Ok(Arc::new(PrimitiveArray::<$type>::new(values.into(), nulls).with_data_type(data_type.clone())))
        };
    }
    downcast_primitive! {
        data_type => (array),
        _ => Err(unexpected(data_type)),
    }
}

fn unexpected(data_type: &DataType) -> Error {
    Error::internal(format!("a column of {data_type} has the wrong shape"))
}
