//! The numbers in the file's header that say whose file it is, and of which format version.
//!
//! Version 2 has the tables of version 1. Its pages have seals, and it can shrink.

use super::fault::Step;
use rangeio_avro::{Error, ErrorKind};

pub(super) const APPLICATION_ID: i32 = i32::from_be_bytes(*b"rgio");
pub(super) const FORMAT_VERSION: i32 = 2;

/// Fails unless the file is ours to use. Says whether it is still blank.
pub(super) fn check(sqlite: &rusqlite::Connection) -> Step<bool> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    match sqlite.query_row(query, [], |row| <(i32, i32, i64)>::try_from(row))? {
        (0, 0, 0) => Ok(true),
        (APPLICATION_ID, ..) => read(sqlite).map(|_| false),
        _ => Err(Error::argument("this SQLite database is not a rangeio log").into()),
    }
}

/// Each transaction asks, because a newer rangeio may have migrated the file since it was opened.
pub(super) fn read(sqlite: &rusqlite::Connection) -> Step<i32> {
    match sqlite.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))? {
        version @ 1..=FORMAT_VERSION => Ok(version),
        version => {
            let known = format!("this rangeio knows only 1 to {FORMAT_VERSION}; upgrade it");
            Err(Error::new(ErrorKind::Unsupported, format!("the file has format version {version}, and {known}"))
                .into())
        }
    }
}
