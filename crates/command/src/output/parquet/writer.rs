//! Takes batches through the encoders into files.

use arrow_array::RecordBatch;
use parquet::arrow::arrow_writer::compute_leaves;

use super::encoders::Encoders;
use super::files::Files;
use super::row_groups::RowGroups;
use super::stand_ins::{View, storable_batch};
use crate::failure::Failure;
use crate::limits::with_stack_for;
use crate::output::parts::Parts;
use crate::output::rows::Rows;
use crate::output::slices::Slices;
use crate::output::totals::Totals;

/// One thread decodes as much as this many encode.
const ENCODERS_PER_DECODER: usize = 3;

pub(crate) fn write(input: &dyn Rows, parts: &mut Parts<'_>) -> Result<Totals, Failure> {
    let (schema, settings, file_size) = (input.arrow_schema()?, input.settings(), parts.file_size);
    with_stack_for(schema.fields(), || {
        let files = Files::new(parts, &schema, settings.codec)?;
        let row_groups = RowGroups::new(files.columns, settings.row_group_rows, file_size);
        Encoders::with(input.threads(), row_groups.max_bytes, |encoders| {
            let mut writer = Writer { files, row_groups, encoders, is_in_group: false };
            let decoders = input.threads().div_ceil(ENCODERS_PER_DECODER);
            let totals = input.batches(decoders, &mut |batch, rows| writer.write(&batch, rows))?;
            writer.end_group();
            writer.pass_groups(true)?;
            writer.files.finish().map(|()| totals)
        })
    })
}

struct Writer<'a, 'p, 'e> {
    files: Files<'a, 'p>,
    row_groups: RowGroups,
    encoders: &'e Encoders,
    is_in_group: bool,
}

impl Writer<'_, '_, '_> {
    fn write(&mut self, batch: &RecordBatch, rows: usize) -> Result<(), Failure> {
        let mut slices = Slices::new(storable_batch(batch, View::Written)?, rows);
        while slices.rows_left() > 0 {
            if self.row_groups.room(slices.row_bytes) == 0 {
                self.end_group();
            }
            if !std::mem::replace(&mut self.is_in_group, true) {
                // The group's number matters only to encryption.
                self.encoders.begin_group(self.files.factory.create_column_writers(0)?);
            }
            let (slice, mut leaves) = (slices.take(self.row_groups.room(slices.row_bytes)), Vec::new());
            for (field, array) in slice.schema_ref().fields().iter().zip(slice.columns()) {
                leaves.extend(compute_leaves(field, array)?);
            }
            self.row_groups.add(slice.num_rows(), slices.row_bytes);
            self.encoders.add(leaves, slice.num_rows() * slices.row_bytes);
            self.pass_groups(false)?;
        }
        Ok(())
    }

    fn end_group(&mut self) {
        if std::mem::take(&mut self.is_in_group) {
            self.encoders.end_group();
            self.row_groups.start_next();
        }
    }

    fn pass_groups(&mut self, is_last: bool) -> Result<(), Failure> {
        while let Some(chunks) = self.encoders.next_group(is_last)? {
            self.files.add(chunks)?;
        }
        Ok(())
    }
}
