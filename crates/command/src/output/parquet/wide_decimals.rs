//! Stores decimals of more than 38 digits in 24 or 32 bytes.
//!
//! Parquet allows any width that holds the precision, but DuckDB 1.5 misreads those that are not a multiple of 8.

use std::sync::Arc;

use arrow_array::{Array, Decimal256Array, FixedSizeBinaryArray};
use arrow_schema::ArrowError;
use parquet::basic::Type as PhysicalType;
use parquet::schema::types::{Type, TypePtr};

fn width(precision: i32) -> i32 {
    if precision <= 57 { 24 } else { 32 }
}

/// The values as Parquet stores them. The writer would choose the least width for an Arrow decimal.
pub(super) fn to_bytes(decimals: &Decimal256Array) -> Result<FixedSizeBinaryArray, ArrowError> {
    let width = width(decimals.precision().into());
    let mut bytes = Vec::with_capacity(decimals.len() * width as usize);
    for value in decimals.values() {
        bytes.extend_from_slice(&value.to_be_bytes()[32 - width as usize..]);
    }
    FixedSizeBinaryArray::try_new(width, bytes.into(), decimals.nulls().cloned())
}

/// The schema with the widths of [`to_bytes`].
pub(super) fn padded(type_: &TypePtr) -> TypePtr {
    Arc::new(match &**type_ {
        Type::GroupType { basic_info, fields } => {
            Type::GroupType { basic_info: basic_info.clone(), fields: fields.iter().map(padded).collect() }
        }
        &Type::PrimitiveType { ref basic_info, precision: precision @ 39.., scale, .. } => Type::PrimitiveType {
            basic_info: basic_info.clone(),
            physical_type: PhysicalType::FIXED_LEN_BYTE_ARRAY,
            type_length: width(precision),
            scale,
            precision,
        },
        Type::PrimitiveType { .. } => return type_.clone(),
    })
}
