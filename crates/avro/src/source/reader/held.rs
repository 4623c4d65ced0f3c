//! A block of records that outlives its reader's call, for a binding that hands them over one at a time.

use std::sync::Arc;

use super::record::RecordBlock;
use crate::decode::{Datum, Decoder, POSITION_COLUMNS};
use crate::error::Result;
use crate::memory::Bytes;
use crate::stack;

/// The names of the position columns, and a record's values for them.
type Place<'a> = ([&'static str; 3], (&'a str, u64, u64));

/// A copy of a [`RecordBlock`]. It is no part of the API.
pub struct HeldBlock {
    decoder: Arc<Decoder>,
    schema_number: u64,
    data: Bytes,
    used: usize,
    left: usize,
    path: String,
    offset: u64,
    index: u64,
}

#[doc(hidden)]
impl RecordBlock<'_> {
    pub fn held(&self) -> Result<HeldBlock> {
        let (decoder, mut data) = (self.schema.decoder.clone(), Bytes::new(self.budget));
        data.put(self.data)?;
        let (path, offset, index) = (self.path().to_owned(), self.block_offset(), self.first_index());
        Ok(HeldBlock {
            decoder,
            schema_number: self.schema.number,
            data,
            used: 0,
            left: self.count,
            path,
            offset,
            index,
        })
    }
}

impl HeldBlock {
    /// Changes only when the schema may have.
    pub fn schema_number(&self) -> u64 {
        self.schema_number
    }

    /// Whether all of its records have been taken.
    pub fn is_used_up(&self) -> bool {
        self.left == 0
    }

    /// What `convert` makes of the next record, and its place if the option `position_columns` asks for it.
    #[inline]
    pub fn next<T>(&mut self, convert: impl FnOnce(&Datum<'_>) -> Result<T>) -> Result<(T, Option<Place<'_>>)> {
        let (index, rest) = (self.index, &self.data[self.used..]);
        let converted = stack::or_error(|| {
            let (datum, length) = Datum::read_first(&self.decoder, rest, self.data.budget())?;
            Ok((convert(&datum)?, length))
        });
        let (value, length) =
            converted.map_err(|error| error.in_record(index).in_block(self.offset).in_file(&self.path))?;
        (self.used, self.left, self.index) = (self.used + length, self.left - 1, index + 1);
        let has_place = self.decoder.options.position_columns && self.decoder.plan.reader.root_record().is_some();
        Ok((value, has_place.then_some((POSITION_COLUMNS, (&self.path, self.offset, index)))))
    }
}
