//! An array that is paired with its Avro type, and writes any of its rows.

use arrow_array::Array;
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;

use super::bytes::Encoded;
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{Schema, TypeId};

pub(super) type WriteRow<'a> = Box<dyn Fn(usize, &mut Encoded) -> Result<()> + 'a>;

/// Makes the columns of a schema's types.
pub(super) trait Bind<'a> {
    fn schema(&self) -> &'a Schema;
    fn column(&mut self, id: TypeId, array: &'a dyn Array) -> Result<Column<'a>>;
}

pub(super) struct Column<'a> {
    /// `None` if no row is null.
    pub(super) nulls: Option<NullBuffer>,
    /// Where the Avro type is a union: its branch for a null, and that for the values.
    pub(super) null_branch: Option<u32>,
    pub(super) branch: Option<u32>,
    pub(super) values: Values<'a>,
}

/// What lies under a null may be anything, so a value is checked only as it is written.
#[repr(u8)]
pub(super) enum Values<'a> {
    Boolean(BooleanBuffer),
    Int(ScalarBuffer<i32>),
    Long(ScalarBuffer<i64>),
    Float(&'a [f32]),
    Double(&'a [f64]),
    /// Offsets, and the bytes that they point into.
    Sized(&'a [i32], &'a [u8]),
    LargeSized(&'a [i64], &'a [u8]),
    Record(Vec<(&'a str, Column<'a>)>),
    Other(WriteRow<'a>),
}

impl<'a> Values<'a> {
    pub(super) fn by(write: impl Fn(usize, &mut Encoded) -> Result<()> + 'a) -> Self {
        Self::Other(Box::new(write))
    }
}

impl<'a> Column<'a> {
    pub(super) fn new(values: Values<'a>, nulls: Option<NullBuffer>) -> Self {
        Self { nulls: nulls.filter(|nulls| nulls.null_count() > 0), null_branch: None, branch: None, values }
    }

    #[inline(always)]
    pub(super) fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    #[inline(always)]
    pub(super) fn write(&self, row: usize, out: &mut Encoded) -> Result<()> {
        if self.is_null(row) {
            return write_null(self.null_branch, out);
        }
        if let Some(branch) = self.branch {
            out.count(branch as usize);
        }
        match &self.values {
            Values::Boolean(values) => out.data.push(values.value(row).into()),
            Values::Int(values) => out.long(values[row].into()),
            Values::Long(values) => out.long(values[row]),
            Values::Float(values) => out.data.extend_from_slice(&values[row].to_le_bytes()),
            Values::Double(values) => out.data.extend_from_slice(&values[row].to_le_bytes()),
            Values::Sized(offsets, bytes) => {
                out.sized_start(&bytes[offsets[row] as usize..], (offsets[row + 1] - offsets[row]) as usize)?;
            }
            Values::LargeSized(offsets, bytes) => {
                out.sized_start(&bytes[offsets[row] as usize..], (offsets[row + 1] - offsets[row]) as usize)?;
            }
            Values::Record(fields) => write_fields(fields, row, out)?,
            Values::Other(write) => write(row, out)?,
        }
        Ok(())
    }

    /// [`Column::write`] for callers that are rare, and so not worth a copy of it.
    #[inline(never)]
    pub(super) fn write_one(&self, row: usize, out: &mut Encoded) -> Result<()> {
        self.write(row, out)
    }
}

#[inline(never)]
fn write_fields(fields: &[(&str, Column<'_>)], row: usize, out: &mut Encoded) -> Result<()> {
    fields.iter().try_for_each(|(name, column)| column.write(row, out).map_err(|error| error.in_field(name)))
}

#[inline(always)]
pub(super) fn write_null(branch: Option<u32>, out: &mut Encoded) -> Result<()> {
    let branch = branch.ok_or_else(|| unfit("the value is null, and its Avro type is no union with null"))?;
    out.count(branch as usize);
    Ok(())
}

/// The error for a value that its Avro type cannot hold.
#[cold]
pub(super) fn unfit(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unrepresentable, cause)
}

pub(super) fn mismatch(data_type: &DataType, schema: &Schema, id: TypeId) -> Error {
    let arrow = data_type.to_string();
    Error::mismatch(format!("Arrow's {arrow:.200} cannot be written as {}", schema.describe(id)))
}
