//! The columns that say where each record is stored.

use crate::error::{Error, Result};

pub(crate) const POSITION_COLUMNS: [&str; 3] = ["_file", "_block_offset", "_record_index"];

/// Refuses a schema that already has a column named like a position column.
pub(super) fn check_position_names<'a>(mut columns: impl Iterator<Item = &'a str>) -> Result<()> {
    match columns.find(|name| POSITION_COLUMNS.contains(name)) {
        Some(name) => Err(Error::mismatch(format!("position_columns cannot add {name}: the schema has that column"))),
        None => Ok(()),
    }
}
