//! A subscription of the embedded log: its topic, its cursors and who reads it.

use once_cell::sync::OnceCell;
use rusqlite::{OptionalExtension, Transaction, params};

use super::fetcher::EmbeddedFetcher;
use super::locks::ReaderLocks;
use super::topic::{EmbeddedTopic, check_not_deleted, offset};
use crate::backend::{Fetcher, Subscription, Topic, no_subscription};
use crate::cursor::Cursor;
use crate::database::{Database, Durability, READERS, Step};
use crate::options::ParsedOptions;
use crate::stop::{Stop, lock_or_stop};
use rangeio_avro::{Error, ErrorKind, Result};

pub(super) struct EmbeddedSubscription {
    topic: EmbeddedTopic,
    name: String,
    locks: OnceCell<ReaderLocks>,
}

impl EmbeddedSubscription {
    pub(super) fn find(database: &Database, name: &str, topic: Option<&str>, stop: &dyn Stop) -> Result<Self> {
        let mut connection = database.connect(stop)?;
        let topic = connection.read(stop, |file| {
            let stored = topic_of(file, name, topic)?;
            Ok(stored.or(topic.map(str::to_owned)).ok_or_else(|| no_subscription(name))?)
        })?;
        let topic = EmbeddedTopic::find(database, connection, &topic, stop)?;
        Ok(Self { topic, name: name.to_owned(), locks: OnceCell::new() })
    }

    /// Fails if it is being read, since that reader's next commit would bring it back.
    pub(super) fn delete(&self, stop: &dyn Stop) -> Result<()> {
        self.acquire(&Vec::from_iter(0..self.topic.partitions(stop)?), stop)?;
        lock_or_stop(&self.topic.connection, stop)?.write(Durability::Synced, stop, |file| {
            file.execute("DELETE FROM cursors WHERE subscription = ?", [&self.name])?;
            Ok(file.execute("DELETE FROM subscriptions WHERE name = ?", [&self.name]).map(drop)?)
        })
    }
}

/// The topic of a subscription that exists. Fails if it is not the `expected` one.
fn topic_of(file: &Transaction<'_>, subscription: &str, expected: Option<&str>) -> Step<Option<String>> {
    let query = "SELECT topics.name FROM subscriptions JOIN topics ON topic = id WHERE subscriptions.name = ?";
    let stored: Option<String> = file.prepare_cached(query)?.query_row([subscription], |row| row.get(0)).optional()?;
    match (&stored, expected) {
        (Some(stored), Some(expected)) if stored != expected => {
            Err(Error::argument(format!("subscription {subscription} belongs to topic {stored}, not {expected}"))
                .into())
        }
        _ => Ok(stored),
    }
}

impl Subscription for EmbeddedSubscription {
    fn topic(&self) -> &dyn Topic {
        &self.topic
    }

    fn cursors(&self, partitions: u32, stop: &dyn Stop) -> Result<Vec<Option<u64>>> {
        lock_or_stop(&self.topic.connection, stop)?.read(stop, |file| {
            let mut query = file.prepare_cached("SELECT next FROM cursors WHERE subscription = ? AND number = ?")?;
            let cursor =
                |partition: u32| query.query_row(params![self.name, partition], |row| offset(row, 0)).optional();
            Ok((0..partitions).map(cursor).collect::<rusqlite::Result<_>>()?)
        })
    }

    fn commit(&self, cursors: &[Cursor], stop: &dyn Stop) -> Result<()> {
        lock_or_stop(&self.topic.connection, stop)?.write(Durability::Synced, stop, |file| {
            check_not_deleted(file, self.topic.id)?;
            if topic_of(file, &self.name, Some(&self.topic.name))?.is_none() {
                file.execute("INSERT INTO subscriptions VALUES (?, ?)", params![self.name, self.topic.id])?;
            }
            let mut upsert = file.prepare_cached(
                "INSERT INTO cursors VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET next = ?3 WHERE next != ?3",
            )?;
            for Cursor { partition, offset } in cursors {
                upsert.execute(params![self.name, partition, *offset as i64])?;
            }
            Ok(())
        })
    }

    fn acquire(&self, partitions: &[u32], _stop: &dyn Stop) -> Result<()> {
        let (log, path) = (self.topic.database.path(), self.topic.database.sidecar(READERS));
        let failed = |error| Error::io(&error).in_file(&path.display().to_string());
        let locks = self.locks.get_or_try_init(|| ReaderLocks::open(&path, log, &self.name)).map_err(failed)?;
        for &partition in partitions {
            if !locks.take(partition).map_err(failed)? {
                let cause = format!("another reader has partition {partition} of subscription {}", self.name);
                return Err(self.topic.database.locate(Error::new(ErrorKind::Busy, cause).retryable_if(true)));
            }
        }
        Ok(())
    }

    fn fetcher(&self, _options: &ParsedOptions, stop: &dyn Stop) -> Result<Box<dyn Fetcher>> {
        Ok(Box::new(EmbeddedFetcher::new(self.topic.database.connect(stop)?, self.topic.id)))
    }
}
