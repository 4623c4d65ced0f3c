//! Chooses the writer of a format.

use super::format::Format;
use super::parts::Parts;
use super::transfer::{Totals, Transfer};
use super::{arrow, avro, csv, json, parquet, table};
use crate::failure::Failure;

/// Writes all of the transfer, and ends the last file.
pub(crate) fn write(transfer: &Transfer<'_>, mut parts: Parts<'_>) -> Result<Totals, Failure> {
    let format = transfer.settings.format;
    if format.is_binary() && parts.is_terminal() {
        return Err(Failure::Usage("this format is binary: give -o FILE, or redirect the output".into()));
    }
    let write = match format {
        Format::Json | Format::AvroJson => json::write,
        Format::Arrow => arrow::write,
        Format::Parquet => parquet::write,
        Format::Avro => avro::write,
        Format::Csv => csv::write,
        Format::Table => table::write,
    };
    let totals = write(transfer, &mut parts)?;
    Ok(Totals { files: parts.files, bytes: parts.bytes, ..totals })
}
