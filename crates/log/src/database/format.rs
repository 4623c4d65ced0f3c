//! Sets a connection up, and gives a new or an older file the current format.

use std::sync::Mutex;
use std::time::Duration;

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{ErrorCode, TransactionBehavior};

use super::fault::{Fault, Step};
use super::files::Files;
use super::open_file::{Lock, MIGRATING};
use super::version::{self, APPLICATION_ID, FORMAT_VERSION};
use super::{audit, seal, space, vfs};
use rangeio_avro::Error;
use rangeio_avro::internal::lock;

/// Fails unless the file is ours to use. Says whether it is still blank.
pub(super) fn configure(sqlite: &rusqlite::Connection, has_journal: bool) -> Step<bool> {
    sqlite.busy_timeout(Duration::ZERO)?;
    // Closing would otherwise fold the journal into a file that turns out not to be ours.
    sqlite.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_journal)?;
    let is_blank = version::check(sqlite)?;
    sqlite.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 134217728")?;
    sqlite.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    Ok(is_blank)
}

/// Gives a blank file its tables. It still needs [`seal_pages`].
pub(super) fn create(sqlite: &mut rusqlite::Connection) -> Step<()> {
    sqlite.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")?;
    let transaction = sqlite.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if version::check(&transaction)? {
        transaction.execute_batch(include_str!("../schema.sql"))?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    }
    Ok(transaction.commit()?)
}

/// Rebuilds a file without seals: a new one, one of version 1, or a copy that SQLite has made. Says whether it did.
///
/// While there is no room for that, the file is used as it is, so that it can be read and trimmed.
pub(super) fn seal_pages(sqlite: &mut rusqlite::Connection, files: &Mutex<Files>) -> Step<bool> {
    let outcome = rebuild(sqlite, files);
    let unlocked = lock(files).main.set_lock(Lock::None, MIGRATING);
    outcome.and_then(|is_rebuilt| Ok(unlocked.map(|()| is_rebuilt).map_err(|error| Error::io(&error))?))
}

fn rebuild(sqlite: &mut rusqlite::Connection, files: &Mutex<Files>) -> Step<bool> {
    let is_writable = lock(files).main.is_writable();
    if is_writable {
        sqlite.execute_batch("PRAGMA journal_mode = WAL")?;
    }
    version::read(sqlite)?;
    if lock(files).is_sealed {
        return Ok(false);
    }
    lock(files).check_in_place()?;
    let used = "SELECT (page_count - freelist_count) * page_size
                FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    let used = sqlite.query_row(used, [], |row| row.get::<_, i64>(0))? as u64;
    // For SQLite's temporary copy, and for the journal.
    if !is_writable || space::available(&lock(files).main).is_ok_and(|free| free / 2 < used + used / 16) {
        return audit::check_tables(sqlite).map(|()| false);
    }
    let transaction = sqlite.transaction_with_behavior(TransactionBehavior::Immediate)?;
    version::read(&transaction)?;
    if lock(files).is_sealed {
        return Ok(false);
    }
    // Only as the writer, or those who wait for a third program would excuse each other for ever.
    lock(files).main.set_lock(Lock::Shared, MIGRATING).map_err(|error| Error::io(&error))?;
    // Seals must not vouch for damage that is there already.
    audit::check_whole_file(&transaction)?;
    // From here on, a running rangeio that cannot seal what it writes stops with an error.
    transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    transaction.commit()?;

    sqlite.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")?;
    vfs::reserve_in_pages(sqlite, seal::BYTES as _);
    lock(files).is_being_sealed = true;
    let outcome = sqlite.execute_batch("VACUUM");
    lock(files).is_being_sealed = false;
    match outcome {
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::DiskFull) => Err(Fault::Sqlite(error)),
        _ => {
            // The journal is as large as the file. If it is in use, the last to close it cuts it.
            drop(sqlite.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)"));
            Ok(true)
        }
    }
}
