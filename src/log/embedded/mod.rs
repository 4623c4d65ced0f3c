//! The log in one SQLite file, which several processes can use at once.

mod chunk;
mod feed;
mod locks;
mod sink;
mod subscription;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use rusqlite::{OptionalExtension, Transaction, params};

use self::sink::EmbeddedSink;
use self::subscription::EmbeddedSubscription;
use super::acks::Acks;
use super::backend::{Backend, Bounds, NEVER, Sink, Subscription, Topic, no_topic};
use super::cursor::{Cursor, check_partitions};
use super::database::{Connection, Database, Durability, Step};
use super::name::Name;
use super::options::Values;
use super::{ids, time};
use crate::error::{Error, Result};
use crate::lock;

pub(super) struct Embedded {
    database: Database,
}

struct EmbeddedTopic {
    database: Database,
    connection: Mutex<Connection>,
    name: String,
    id: i64,
    identity: String,
}

impl Embedded {
    pub(super) fn new(database: Database) -> Self {
        Self { database }
    }

    fn find(&self, topic: &Name) -> Result<EmbeddedTopic> {
        EmbeddedTopic::find(&self.database, self.database.connect()?, topic.short())
    }
}

impl Backend for Embedded {
    fn create_topic(&self, topic: &Name, partitions: u32) -> Result<u32> {
        let identity = uuid::Builder::from_random_bytes(ids::random()?).into_uuid().to_string();
        self.database.connect_or_create()?.write(Durability::Synced, &NEVER, |file| {
            let name = topic.short();
            if file.execute("INSERT OR IGNORE INTO topics (name, identity) VALUES (?, ?)", [name, &identity])? == 1 {
                add_partitions(file, file.last_insert_rowid(), partitions)?;
            }
            let count = "SELECT count(*) FROM topics JOIN partitions ON topic = id WHERE name = ?";
            Ok(file.query_row(count, [name], |row| row.get(0))?)
        })
    }

    fn grow_topic(&self, topic: &Name, partitions: u32) -> Result<()> {
        let topic = self.find(topic)?;
        lock(&topic.connection).write(Durability::Synced, &NEVER, |file| add_partitions(file, topic.id, partitions))
    }

    fn trim(&self, topic: &Name, cursors: &[Cursor]) -> Result<()> {
        let topic = self.find(topic)?;
        lock(&topic.connection).write(Durability::Synced, &NEVER, |file| {
            for Cursor { partition, offset } in cursors {
                let place = params![topic.id, partition, *offset as i64];
                file.execute("UPDATE partitions SET start = max(start, ?3) WHERE topic = ?1 AND number = ?2", place)?;
                file.execute("DELETE FROM chunks WHERE topic = ? AND number = ? AND next <= ?", place)?;
            }
            Ok(())
        })
    }

    fn topic(&self, topic: &Name) -> Result<Arc<dyn Topic>> {
        Ok(Arc::new(self.find(topic)?))
    }

    fn subscription(&self, subscription: &Name, topic: Option<&Name>) -> Result<Arc<dyn Subscription>> {
        Ok(Arc::new(EmbeddedSubscription::find(&self.database, subscription.short(), topic.map(Name::short))?))
    }

    fn sink(&self, topic: &Name, options: &Values, acks: Arc<Acks>) -> Result<Arc<dyn Sink>> {
        Ok(Arc::new(EmbeddedSink::start(self.find(topic)?, options, acks)?))
    }

    fn file(&self) -> Option<PathBuf> {
        Some(self.database.path().to_owned())
    }
}

fn add_partitions(file: &Transaction<'_>, topic: i64, count: u32) -> Step<()> {
    let mut insert = file.prepare("INSERT OR IGNORE INTO partitions (topic, number) VALUES (?, ?)")?;
    Ok((0..count).try_for_each(|number| insert.execute(params![topic, number]).map(drop))?)
}

fn bounds(file: &Transaction<'_>, topic: i64) -> Step<Vec<Range<u64>>> {
    let mut query = file.prepare_cached("SELECT start, head FROM partitions WHERE topic = ? ORDER BY number")?;
    let rows = query.query_map([topic], |row| Ok(offset(row, 0)?..offset(row, 1)?))?;
    let bounds = rows.collect::<rusqlite::Result<Vec<_>>>()?;
    if bounds.is_empty() {
        Err(Error::damaged("the log is damaged: a topic has no partitions").into())
    } else {
        Ok(bounds)
    }
}

fn offset(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<u64> {
    let value: i64 = row.get(column)?;
    value.try_into().map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, value))
}

impl EmbeddedTopic {
    fn find(database: &Database, mut connection: Connection, name: &str) -> Result<Self> {
        let (id, identity) = connection.read(&NEVER, |file| {
            let found = file.query_row("SELECT id, identity FROM topics WHERE name = ?", [name], |row| row.try_into());
            Ok(found.optional()?.ok_or_else(|| no_topic(name))?)
        })?;
        Ok(Self { database: database.clone(), connection: Mutex::new(connection), name: name.to_owned(), id, identity })
    }
}

impl Topic for EmbeddedTopic {
    fn name(&self) -> &str {
        &self.name
    }

    fn identity(&self) -> Result<String> {
        Ok(self.identity.clone())
    }

    fn partitions(&self, stop: &AtomicBool) -> Result<u32> {
        Ok(lock(&self.connection).read(stop, |file| bounds(file, self.id))?.len() as u32)
    }

    fn bounds(&self, partitions: &[u32], stop: &AtomicBool) -> Result<Bounds> {
        let all = lock(&self.connection).read(stop, |file| bounds(file, self.id))?;
        check_partitions(partitions, all.len() as u32, &self.name)?;
        Ok(partitions.iter().map(|&partition| (partition, all[partition as usize].clone())).collect())
    }

    fn offsets_at(&self, partitions: &[u32], time: SystemTime) -> Result<Vec<Option<u64>>> {
        let micros = time::to_units_up(time, Duration::from_micros(1));
        lock(&self.connection).read(&NEVER, |file| {
            let mut query = file.prepare(
                "SELECT first FROM chunks WHERE topic = ? AND number = ? AND publish_micros >= ? ORDER BY next LIMIT 1",
            )?;
            let first =
                |partition| query.query_row(params![self.id, partition, micros], |row| offset(row, 0)).optional();
            Ok(partitions.iter().map(first).collect::<rusqlite::Result<_>>()?)
        })
    }
}
