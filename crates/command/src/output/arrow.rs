//! Arrow's IPC file and stream formats.

use arrow_array::RecordBatchWriter;
use arrow_ipc::writer::FileWriter;
use arrow_schema::Schema;
use rangeio_avro::internal::Destination;

use super::arrow_stream::ArrowStream;
use super::parts::Parts;
use super::rows::Rows;
use super::slices::Slices;
use super::totals::Totals;
use crate::failure::Failure;
use crate::limits::with_stack_for;

/// The share of a file that is left for validity, padding and the footer, and that is too little for another batch.
const SPARE_SHARE: u64 = 16;

pub(super) fn write(input: &dyn Rows, parts: &mut Parts<'_>) -> Result<Totals, Failure> {
    let schema = input.arrow_schema()?;
    with_stack_for(schema.fields(), || {
        let write = if input.settings().is_arrow_file { files } else { stream };
        let totals = write(input, &schema, parts)?;
        parts.end_file()?;
        Ok(totals)
    })
}

fn stream(input: &dyn Rows, schema: &Schema, parts: &mut Parts<'_>) -> Result<Totals, Failure> {
    let mut writer = ArrowStream::new(parts, schema)?;
    let totals = input.batches(input.threads(), &mut |batch, rows| Ok(writer.write(&batch.slice(0, rows))?))?;
    writer.close()?;
    Ok(totals)
}

fn files(input: &dyn Rows, schema: &Schema, parts: &mut Parts<'_>) -> Result<Totals, Failure> {
    let spare = parts.file_size / SPARE_SHARE;
    let (mut open, mut has_rows) = (Some(FileWriter::try_new(parts, schema)?), false);
    let totals = input.batches(input.threads(), &mut |batch, rows| {
        let mut slices = Slices::new(batch, rows);
        while slices.rows_left() > 0
            && let Some(mut writer) = open.take()
        {
            let is_full = writer.get_ref().lacks_room_for(spare + spare.max(slices.row_bytes as u64));
            if std::mem::replace(&mut has_rows, true) && is_full {
                let parts = writer.into_inner()?;
                parts.end_file()?;
                writer = FileWriter::try_new(parts, schema)?;
            }
            let fitting = writer.get_ref().room().saturating_sub(spare) / slices.row_bytes as u64;
            open.insert(writer).write(&slices.take(fitting as usize))?;
        }
        Ok(())
    })?;
    open.map(RecordBatchWriter::close).transpose()?;
    Ok(totals)
}
