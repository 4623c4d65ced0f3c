//! Lines of JSON.

use std::io::Write;

use rangeio_avro::internal::Destination;

use super::parts::Parts;
use super::totals::Totals;
use super::transfer::Transfer;
use crate::failure::Failure;

pub(super) fn write(transfer: &Transfer<'_>, parts: &mut Parts<'_>) -> Result<Totals, Failure> {
    let totals = transfer.each(transfer.source.scan_json(transfer.settings.style)?, |text, rows| {
        if transfer.limit.is_none() && text.len() as u64 <= parts.room() {
            return Ok(parts.write_all(&text)?);
        }
        for line in text.split_inclusive(|&byte| byte == b'\n').take(rows) {
            if parts.lacks_room_for(line.len() as u64) {
                parts.end_file()?;
            }
            parts.write_all(line)?;
        }
        Ok(())
    })?;
    parts.end_file()?;
    Ok(totals)
}
