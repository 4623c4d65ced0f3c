//! A hash of every value read, whatever the batch sizes.

use std::hash::{DefaultHasher, Hash, Hasher};

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, RecordBatch, UnionArray, downcast_primitive_array};
use arrow_schema::DataType;

const NULL: u8 = 0xff;

#[derive(Default)]
pub(crate) struct Digest(DefaultHasher);

impl Digest {
    pub(crate) fn add(&mut self, batch: &RecordBatch) {
        for row in 0..batch.num_rows() {
            batch.columns().iter().for_each(|column| self.value(column, row));
        }
    }

    pub(crate) fn finish(self) -> String {
        format!("{:016x}", self.0.finish())
    }

    fn all(&mut self, items: &dyn Array) {
        items.len().hash(&mut self.0);
        (0..items.len()).for_each(|row| self.value(items, row));
    }

    /// As the struct that rangeio makes of a union: a child for each branch but null, of which one has a value.
    fn union(&mut self, array: &UnionArray, row: usize) {
        let chosen = array.type_id(row);
        if array.child(chosen).data_type().is_null() {
            return self.0.write_u8(NULL);
        }
        for (id, _) in array.fields().iter().filter(|(_, field)| !field.data_type().is_null()) {
            if id == chosen { self.value(array.child(id), array.value_offset(row)) } else { self.0.write_u8(NULL) }
        }
    }

    fn value(&mut self, array: &dyn Array, row: usize) {
        if array.is_null(row) {
            return self.0.write_u8(NULL);
        }
        downcast_primitive_array! {
            array => array.values().slice(row, 1).inner().as_slice().hash(&mut self.0),
            DataType::Boolean => array.as_boolean().value(row).hash(&mut self.0),
            DataType::Utf8 => array.as_string::<i32>().value(row).hash(&mut self.0),
            DataType::Binary => array.as_binary::<i32>().value(row).hash(&mut self.0),
            // arrow-avro packs a UUID's text into 16 bytes.
            DataType::FixedSizeBinary(16) => {
                let bytes = array.as_fixed_size_binary().value(row);
                let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-").hash(&mut self.0);
            }
            DataType::FixedSizeBinary(_) => array.as_fixed_size_binary().value(row).hash(&mut self.0),
            DataType::Union(..) => self.union(array.as_union(), row),
            DataType::Dictionary(..) => {
                let symbols = array.as_dictionary::<Int32Type>();
                self.value(symbols.values(), symbols.keys().value(row) as usize);
            }
            DataType::List(_) => self.all(&array.as_list::<i32>().value(row)),
            DataType::Map(..) => self.all(&array.as_map().value(row)),
            DataType::Struct(_) => array.as_struct().columns().iter().for_each(|child| self.value(child, row)),
            other => unimplemented!("no digest for {other}"),
        }
    }
}
