//! Reads and writes through a connection, also on a full disk.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rusqlite::{Transaction, TransactionBehavior};

use super::fault::Step;
use super::files::Files;
use super::location::Database;
use super::retry::{RETRY_PAUSE, is_disk_full};
use super::version;
use crate::stop::Stop;
use rangeio_avro::Result;
use rangeio_avro::internal::lock;

/// How long to wait for others to leave the journal, where only room on the disk depends on it.
const JOURNAL_TIMEOUT: Duration = Duration::from_secs(1);
/// A step holds up other writers, so it moves or deletes no more than this many pages or chunks.
const LARGEST_STEP: u32 = 1024;
const LONGEST_SHRINK_STEP: Duration = Duration::from_millis(50);
const LONGEST_SHRINK: Duration = Duration::from_secs(3);

pub(crate) struct Connection {
    pub(super) sqlite: rusqlite::Connection,
    pub(super) files: Arc<Mutex<Files>>,
    database: Database,
    durability: Durability,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    /// Survives a power cut, and so does every earlier transaction.
    Synced,
    /// Survives the end of the process.
    Written,
}

impl Connection {
    pub(super) fn new(sqlite: rusqlite::Connection, files: Arc<Mutex<Files>>, database: Database) -> Self {
        Self { sqlite, files, database, durability: Durability::Synced }
    }

    /// For a writer of messages, which must not take the room that reading and trimming them needs.
    pub(crate) fn leaving_spare_room(self) -> Self {
        lock(&self.files).may_use_spare_room = false;
        self
    }

    /// Syncs the journal and copies it into the file, as far as that holds up no reader or writer.
    pub(crate) fn checkpoint(&self, stop: &dyn Stop) -> Result<()> {
        self.database.retry_on(&self.files, stop, || self.run_checkpoint("PASSIVE").map(drop))
    }

    /// Says whether it got to its end.
    fn run_checkpoint(&self, mode: &str) -> Step<bool> {
        lock(&self.files).check_in_place()?;
        let is_held_up: bool =
            self.sqlite.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| row.get(0))?;
        lock(&self.files).check_in_place()?;
        Ok(!is_held_up)
    }

    /// Copies the journal into the file, and gives its room back. Says whether that worked.
    fn empty_journal(&self, stop: &dyn Stop) -> bool {
        let began = Instant::now();
        loop {
            match self.run_checkpoint("TRUNCATE") {
                Ok(false) if began.elapsed() < JOURNAL_TIMEOUT && !stop.is_set() => std::thread::sleep(RETRY_PAUSE),
                outcome => return outcome.unwrap_or(false),
            }
        }
    }

    /// Runs `query` on one snapshot of the file.
    pub(crate) fn read<T>(&mut self, stop: &dyn Stop, mut query: impl FnMut(&Transaction<'_>) -> Step<T>) -> Result<T> {
        self.database.retry_on(&self.files, stop, || {
            let transaction = self.sqlite.transaction()?;
            version::read(&transaction)?;
            let outcome = query(&transaction);
            lock(&self.files).check_in_place()?;
            outcome
        })
    }

    /// Runs `change` as the only writer. If it fails, nothing has changed. It may be run more than once.
    pub(crate) fn write<T>(
        &mut self,
        durability: Durability,
        stop: &dyn Stop,
        mut change: impl FnMut(&Transaction<'_>) -> Step<T>,
    ) -> Result<T> {
        match self.write_once(durability, stop, &mut change) {
            Err(error) if is_disk_full(&error) && self.empty_journal(stop) => self.write_once(durability, stop, change),
            outcome => outcome,
        }
    }

    fn write_once<T>(
        &mut self,
        durability: Durability,
        stop: &dyn Stop,
        mut change: impl FnMut(&Transaction<'_>) -> Step<T>,
    ) -> Result<T> {
        self.database.retry_on(&self.files, stop, || {
            if durability != self.durability {
                let level = if durability == Durability::Synced { "FULL" } else { "NORMAL" };
                self.sqlite.pragma_update(None, "synchronous", level)?;
                self.durability = durability;
            }
            let transaction = self.sqlite.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let version = version::read(&transaction)?;
            lock(&self.files).check_in_place()?;
            if lock(&self.files).needs_new_era() {
                transaction.pragma_update(None, "user_version", version)?;
            }
            let value = change(&transaction)?;
            transaction.commit()?;
            lock(&self.files).check_in_place()?;
            Ok(value)
        })
    }

    /// Runs `step` in transactions of their own until it says that all is done. It gets the most that it may do,
    /// which falls until a step fits into the room that the journal has on a full disk.
    pub(crate) fn write_in_steps(
        &mut self,
        stop: &dyn Stop,
        mut step: impl FnMut(&Transaction<'_>, u32) -> Step<bool>,
    ) -> Result<()> {
        let mut size = LARGEST_STEP;
        loop {
            match self.write(Durability::Synced, stop, |file| step(file, size)) {
                Ok(true) => return Ok(()),
                // Long enough for each waiting writer to try again.
                Ok(false) => std::thread::sleep(3 * RETRY_PAUSE),
                Err(error) if is_disk_full(&error) && size > 1 => size /= 2,
                Err(error) => return Err(error),
            }
            stop.check()?;
        }
    }

    /// Gives free pages back to the file system, as many as it has time for. Later writes use the others.
    ///
    /// SQLite searches the list of free pages for each page that it moves, so their number does not bound the time.
    pub(crate) fn shrink(&mut self, stop: &dyn Stop) -> Result<()> {
        let began = Instant::now();
        self.write_in_steps(stop, |file, pages| {
            let step_began = Instant::now();
            let mut vacuum = file.prepare(&format!("PRAGMA incremental_vacuum({pages})"))?;
            // It frees one page for each row that is asked for.
            let mut freed = vacuum.query([])?;
            while freed.next()?.is_some() && step_began.elapsed() < LONGEST_SHRINK_STEP {}
            drop(freed);
            let left: u32 = file.query_row("PRAGMA freelist_count", [], |row| row.get(0))?;
            Ok(left == 0 || began.elapsed() >= LONGEST_SHRINK)
        })?;
        self.empty_journal(stop);
        lock(&self.files).keep_sidecars();
        Ok(())
    }
}
