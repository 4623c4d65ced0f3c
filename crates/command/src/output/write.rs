//! Chooses the writer of a format.

use super::format::Format;
use super::parts::Parts;
use super::rows::Rows;
use super::totals::Totals;
use super::transfer::Transfer;
use super::{arrow, avro, csv, json, parquet, table};
use crate::failure::Failure;

/// Writes all of the transfer, and ends the last file.
pub(crate) fn write(transfer: &Transfer<'_>, parts: Parts<'_>) -> Result<Totals, Failure> {
    match transfer.settings.format {
        Format::Json | Format::AvroJson => with(transfer, parts, |parts| json::write(transfer, parts)),
        Format::Avro => with(transfer, parts, |parts| avro::write(transfer, parts)),
        _ => write_rows(transfer, parts),
    }
}

/// The same for any rows, in a format other than JSON.
pub(crate) fn write_rows(input: &dyn Rows, parts: Parts<'_>) -> Result<Totals, Failure> {
    let write = match input.settings().format {
        Format::Json | Format::AvroJson => return Err(rangeio_avro::Error::internal("JSON has no columns").into()),
        Format::Arrow => arrow::write,
        Format::Parquet => parquet::write,
        Format::Avro => avro::write_rows,
        Format::Csv => csv::write,
        Format::Table => table::write,
    };
    with(input, parts, |parts| write(input, parts))
}

fn with<'p>(
    input: &dyn Rows,
    mut parts: Parts<'p>,
    write: impl FnOnce(&mut Parts<'p>) -> Result<Totals, Failure>,
) -> Result<Totals, Failure> {
    if input.settings().format.is_binary() && parts.is_terminal() {
        return Err(Failure::Usage("this format is binary: redirect the output, or give cat -o FILE".into()));
    }
    let totals = write(&mut parts)?;
    Ok(Totals { files: parts.files, bytes: parts.bytes, ..totals })
}
