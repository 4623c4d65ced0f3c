//! Waits while the file is locked, and finds out what is behind any other error of SQLite's.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use rusqlite::{ErrorCode, OpenFlags};

use super::fault::{Fault, Step};
use super::files::{Files, PageVersion};
use super::location::Database;
use super::open_file::{Lock, MIGRATING};
use super::{audit, format, vfs};
use crate::stop::Stop;
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, ErrorKind, Result};

/// SQLite's own handler backs off for so long that a busy writer would starve the others.
pub(super) const RETRY_PAUSE: Duration = Duration::from_micros(700);

impl Database {
    pub(super) fn retry<T>(&self, stop: &dyn Stop, attempt: impl FnMut() -> Step<T>) -> Result<T> {
        self.retry_with_excuse(stop, || false, attempt)
    }

    /// The timeout starts over for as long as the wait `is_excused`.
    fn retry_with_excuse<T>(
        &self,
        stop: &dyn Stop,
        is_excused: impl Fn() -> bool,
        mut attempt: impl FnMut() -> Step<T>,
    ) -> Result<T> {
        let mut began = Instant::now();
        loop {
            let error = match attempt() {
                Ok(value) => return Ok(value),
                Err(Fault::Own(error)) => error,
                Err(Fault::Sqlite(error)) if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) => {
                    explain(&error)
                }
                Err(_) if stop.is_set() => Error::cancelled(),
                Err(_) if is_excused() => {
                    std::thread::sleep(RETRY_PAUSE);
                    began = Instant::now();
                    continue;
                }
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

    /// Like [`Self::retry`], and finds out whether a replaced file or a broken seal is behind an error. It waits
    /// out a migration, however long that takes.
    pub(super) fn retry_on<T>(
        &self,
        files: &Mutex<Files>,
        stop: &dyn Stop,
        mut attempt: impl FnMut() -> Step<T>,
    ) -> Result<T> {
        let is_migrating = || lock(files).main.lock_of_others(MIGRATING).is_ok_and(|found| found != Lock::None);
        self.retry_with_excuse(stop, is_migrating, || {
            loop {
                let fault = match attempt() {
                    Err(Fault::Sqlite(error)) if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) => error,
                    outcome => return outcome,
                };
                let mut files = lock(files);
                files.check_in_place()?;
                if let (Some(ErrorCode::SystemIoFailure), Some(cause)) =
                    (fault.sqlite_error_code(), files.failure.take())
                {
                    return Err(Error::new(ErrorKind::Io, cause).into());
                }
                if files.is_journal_damaged {
                    let advice = "to go on without what was written from the damage on, delete the -shm file";
                    return Err(Error::damaged("the log's -wal file is damaged or was deleted")
                        .with_advice(advice)
                        .into());
                }
                let Some(broken) = std::mem::take(&mut files.damaged).pop_first() else { return Err(fault.into()) };
                if files.keeps_sidecars && !files.is_beyond_tolerance {
                    self.tolerate_damaged_chunks(&mut files, broken, stop)?;
                }
                if !files.tolerated.contains(&broken) {
                    let cause = format!("the log is damaged: the checksum of page {} does not match", broken.0);
                    return Err(Error::damaged(cause).into());
                }
            }
        })
    }

    /// Damage that is confined to the bodies of chunks must not keep anyone from the other chunks in its page. Their
    /// own checksums still tell a reader of it. This reads the whole file to make sure of that.
    fn tolerate_damaged_chunks(&self, files: &mut Files, broken: PageVersion, stop: &dyn Stop) -> Result<()> {
        let audit = || {
            let (auditor, audited) = self.retry(stop, || Ok(vfs::connect(self.path(), OpenFlags::empty())?))?;
            self.retry(stop, || format::configure(&auditor, true))?;
            lock(&audited).keeps_sidecars = true;
            lock(&audited).tolerates_all = true;
            let needed = self.retry(stop, || {
                let snapshot = auditor.unchecked_transaction()?;
                audit::check_whole_file(&snapshot)?;
                audit::pages_that_need_seals(&snapshot)
            })?;
            let mut damaged = std::mem::take(&mut lock(&audited).damaged);
            damaged.insert(broken);
            damaged.retain(|(page, _)| !needed.contains(page));
            Ok::<_, Error>(damaged)
        };
        match audit() {
            // That says nothing about the damage, so the next call audits again.
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            tolerable => files.tolerated.extend(tolerable.unwrap_or_default()),
        }
        files.is_beyond_tolerance = !files.tolerated.contains(&broken);
        Ok(())
    }
}

pub(super) fn is_disk_full(error: &Error) -> bool {
    error.kind() == ErrorKind::Io && error.is_retryable()
}

fn explain(error: &rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => Error::argument("the file is not a rangeio log"),
        Some(ErrorCode::DiskFull) => {
            Error::new(ErrorKind::Io, "the disk is full, or a quota or file size limit is reached").retryable_if(true)
        }
        Some(ErrorCode::DatabaseCorrupt) | None => Error::damaged(format!("the log is damaged: {error}")),
        Some(_) => Error::new(ErrorKind::Io, error.to_string()),
    }
}
