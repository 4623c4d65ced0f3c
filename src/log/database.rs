//! The SQLite file that holds an embedded log or seen ids: its format version, transactions and errors.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use super::backend::NEVER;
use crate::error::{Error, ErrorKind, Result};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"rgio");
const FORMAT_VERSION: i32 = 1;
/// SQLite's own handler backs off for so long that a busy writer would starve the others.
const RETRY_PAUSE: Duration = Duration::from_micros(700);

#[derive(Clone)]
pub(super) struct Database {
    /// Absolute, so that it is never taken for a URI or `:memory:`, and survives a change of directory.
    path: PathBuf,
    name: String,
    timeout: Duration,
}

pub(super) struct Connection {
    sqlite: rusqlite::Connection,
    database: Database,
    durability: Durability,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Durability {
    /// Survives a power cut, and so does every earlier transaction.
    Synced,
    /// Survives the end of the process.
    Written,
}

/// What ends a transaction early.
pub(super) enum Fault {
    Sqlite(rusqlite::Error),
    Own(Error),
}

pub(super) type Step<T> = std::result::Result<T, Fault>;

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sqlite(error)
    }
}

impl From<rusqlite::types::FromSqlError> for Fault {
    fn from(error: rusqlite::types::FromSqlError) -> Self {
        Self::Own(Error::damaged(format!("the log is damaged: {error}")))
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Own(error)
    }
}

impl Database {
    pub(super) fn at(path: &Path, timeout: Duration) -> Result<Self> {
        let absolute = std::path::absolute(path).map_err(|error| Error::argument(format!("{path:?}: {error}")))?;
        Ok(Self { path: absolute, name: path.display().to_string(), timeout })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn locate(&self, error: Error) -> Error {
        error.in_file(&self.name)
    }

    /// A file of SQLite's or ours that lies beside the real file, wherever links to it are.
    pub(super) fn companion(&self, suffix: &str) -> PathBuf {
        let mut name = self.path.canonicalize().unwrap_or_else(|_| self.path.clone()).into_os_string();
        name.push(suffix);
        name.into()
    }

    pub(super) fn connect(&self) -> Result<Connection> {
        let missing = || self.locate(Error::new(ErrorKind::NotFound, "there is no log here; create a topic first"));
        if !self.path.try_exists().map_err(|error| self.locate(Error::io(&error)))? {
            return Err(missing());
        }
        let (connection, is_blank) = self.open(OpenFlags::empty())?;
        if is_blank { Err(missing()) } else { Ok(connection) }
    }

    pub(super) fn connect_or_create(&self) -> Result<Connection> {
        let (mut connection, is_blank) = self.open(OpenFlags::SQLITE_OPEN_CREATE)?;
        if is_blank {
            let sqlite = &mut connection.sqlite;
            self.retry(&NEVER, || {
                sqlite.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")?;
                let transaction = sqlite.transaction_with_behavior(TransactionBehavior::Immediate)?;
                if check_format(&transaction)? {
                    transaction.execute_batch(include_str!("schema.sql"))?;
                    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
                    transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
                }
                Ok(transaction.commit()?)
            })?;
        }
        Ok(connection)
    }

    /// Also says whether the file is still blank.
    fn open(&self, extra: OpenFlags) -> Result<(Connection, bool)> {
        let has_journal = self.companion("-wal").exists();
        self.retry(&NEVER, || {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX | extra;
            let sqlite = rusqlite::Connection::open_with_flags(&self.path, flags)?;
            sqlite.busy_timeout(Duration::ZERO)?;
            // Closing would otherwise fold the journal into a file that turns out not to be ours.
            sqlite.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_journal)?;
            let is_blank = check_format(&sqlite)?;
            sqlite.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
            sqlite.execute_batch(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 134217728",
            )?;
            Ok((Connection { sqlite, database: self.clone(), durability: Durability::Synced }, is_blank))
        })
    }

    fn retry<T>(&self, stop: &AtomicBool, mut attempt: impl FnMut() -> Step<T>) -> Result<T> {
        let began = Instant::now();
        loop {
            let error = match attempt() {
                Ok(value) => return Ok(value),
                Err(Fault::Own(error)) => error,
                Err(Fault::Sqlite(error)) if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) => {
                    explain(&error)
                }
                Err(_) if stop.load(SeqCst) => Error::cancelled(),
                Err(_) if began.elapsed() >= self.timeout => {
                    let cause = format!("another program has kept the file locked for {:?}", self.timeout);
                    Error::new(ErrorKind::Busy, cause).retryable_if(true)
                }
                Err(_) => {
                    std::thread::sleep(RETRY_PAUSE);
                    continue;
                }
            };
            return Err(self.locate(error));
        }
    }
}

/// Fails unless the file is ours to use. Says whether it is still blank.
fn check_format(sqlite: &rusqlite::Connection) -> Step<bool> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    match sqlite.query_row(query, [], |row| <(i32, i32, i64)>::try_from(row))? {
        (0, 0, 0) => Ok(true),
        (APPLICATION_ID, version, _) => check_version(version).map(|()| false),
        _ => Err(Error::argument("this SQLite database is not a rangeio log").into()),
    }
}

/// A newer rangeio may have migrated the file since it was opened.
fn check_not_migrated(transaction: &Transaction<'_>) -> Step<()> {
    check_version(transaction.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))?)
}

fn check_version(version: i32) -> Step<()> {
    if version == FORMAT_VERSION {
        return Ok(());
    }
    let cause =
        format!("the file has format version {version}, and this rangeio knows only {FORMAT_VERSION}; upgrade it");
    Err(Error::new(ErrorKind::Unsupported, cause).into())
}

fn explain(error: &rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => Error::argument("the file is not a rangeio log"),
        Some(ErrorCode::DiskFull) => Error::new(ErrorKind::Io, "the disk is full").retryable_if(true),
        Some(ErrorCode::SystemIoFailure) => {
            let detail = error.sqlite_error().map_or_else(|| error.to_string(), ToString::to_string);
            Error::new(ErrorKind::Io, format!("{detail}; is the disk full, or a quota or file size limit reached?"))
        }
        Some(ErrorCode::DatabaseCorrupt) | None => Error::damaged(format!("the log is damaged: {error}")),
        Some(_) => Error::new(ErrorKind::Io, error.to_string()),
    }
}

impl Connection {
    /// Syncs the journal and copies it into the file, as far as that holds up no reader or writer.
    pub(super) fn checkpoint(&self) -> Result<()> {
        self.database.retry(&NEVER, || Ok(self.sqlite.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?))
    }

    /// Runs `query` on one snapshot of the file.
    pub(super) fn read<T>(
        &mut self,
        stop: &AtomicBool,
        mut query: impl FnMut(&Transaction<'_>) -> Step<T>,
    ) -> Result<T> {
        self.database.retry(stop, || {
            let transaction = self.sqlite.transaction()?;
            check_not_migrated(&transaction)?;
            query(&transaction)
        })
    }

    /// Runs `change` as the only writer. If it fails, nothing has changed.
    pub(super) fn write<T>(
        &mut self,
        durability: Durability,
        stop: &AtomicBool,
        mut change: impl FnMut(&Transaction<'_>) -> Step<T>,
    ) -> Result<T> {
        self.database.retry(stop, || {
            if durability != self.durability {
                let level = if durability == Durability::Synced { "FULL" } else { "NORMAL" };
                self.sqlite.pragma_update(None, "synchronous", level)?;
                self.durability = durability;
            }
            let transaction = self.sqlite.transaction_with_behavior(TransactionBehavior::Immediate)?;
            check_not_migrated(&transaction)?;
            let value = change(&transaction)?;
            transaction.commit()?;
            Ok(value)
        })
    }
}
