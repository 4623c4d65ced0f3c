//! A subscription of the embedded log: its topic, its cursors and who reads it.

use std::sync::atomic::AtomicBool;

use once_cell::sync::OnceCell;
use rusqlite::{OptionalExtension, Transaction, params};

use super::feed::EmbeddedFeed;
use super::locks::ReaderLocks;
use super::{EmbeddedTopic, offset};
use crate::error::{Error, ErrorKind, Result};
use crate::lock;
use crate::log::backend::{Feed, NEVER, Subscription, Topic, no_subscription};
use crate::log::cursor::Cursor;
use crate::log::database::{Database, Durability, Step};
use crate::log::options::Values;

pub(super) struct EmbeddedSubscription {
    topic: EmbeddedTopic,
    name: String,
    locks: OnceCell<ReaderLocks>,
}

impl EmbeddedSubscription {
    pub(super) fn find(database: &Database, name: &str, topic: Option<&str>) -> Result<Self> {
        let mut connection = database.connect()?;
        let topic = connection.read(&NEVER, |file| {
            let stored = topic_of(file, name, topic)?;
            Ok(stored.or(topic.map(str::to_owned)).ok_or_else(|| no_subscription(name))?)
        })?;
        let topic = EmbeddedTopic::find(database, connection, &topic)?;
        Ok(Self { topic, name: name.to_owned(), locks: OnceCell::new() })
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

    fn cursors(&self, partitions: u32, stop: &AtomicBool) -> Result<Vec<Option<u64>>> {
        lock(&self.topic.connection).read(stop, |file| {
            let mut query = file.prepare_cached("SELECT next FROM cursors WHERE subscription = ? AND number = ?")?;
            let cursor =
                |partition: u32| query.query_row(params![self.name, partition], |row| offset(row, 0)).optional();
            Ok((0..partitions).map(cursor).collect::<rusqlite::Result<_>>()?)
        })
    }

    fn commit(&self, cursors: &[Cursor]) -> Result<()> {
        lock(&self.topic.connection).write(Durability::Synced, &NEVER, |file| {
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

    fn claim(&self, partitions: &[u32]) -> Result<()> {
        let path = self.topic.database.companion("-readers");
        let failed = |error| Error::io(&error).in_file(&path.display().to_string());
        let locks = self.locks.get_or_try_init(|| ReaderLocks::open(&path, &self.name)).map_err(failed)?;
        for &partition in partitions {
            if !locks.take(partition).map_err(failed)? {
                let cause = format!("another reader has partition {partition} of subscription {}", self.name);
                return Err(self.topic.database.locate(Error::new(ErrorKind::Busy, cause).retryable_if(true)));
            }
        }
        Ok(())
    }

    fn feed(&self, _options: &Values) -> Result<Box<dyn Feed>> {
        Ok(Box::new(EmbeddedFeed::new(self.topic.database.connect()?, self.topic.id)))
    }
}
