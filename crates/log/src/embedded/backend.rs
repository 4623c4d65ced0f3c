//! Creates, grows and trims the topics in the file, and opens them for writing and reading.

use std::path::PathBuf;
use std::sync::Arc;

use rusqlite::{Transaction, params};

use super::sink::EmbeddedSink;
use super::subscription::EmbeddedSubscription;
use super::topic::EmbeddedTopic;
use crate::acks::Acks;
use crate::backend::{Backend, Sink, Subscription, Topic};
use crate::cursor::Cursor;
use crate::database::{Database, Durability, Step};
use crate::ids;
use crate::name::Name;
use crate::options::ParsedOptions;
use crate::stop::Stop;
use rangeio_avro::Result;
use rangeio_avro::internal::lock;

pub(crate) struct Embedded {
    database: Database,
}

impl Embedded {
    pub(crate) fn new(database: Database) -> Self {
        Self { database }
    }

    fn find(&self, topic: &Name, stop: &dyn Stop) -> Result<EmbeddedTopic> {
        EmbeddedTopic::find(&self.database, self.database.connect(stop)?, topic.short(), stop)
    }
}

impl Backend for Embedded {
    fn create_topic(&self, topic: &Name, partitions: u32, stop: &dyn Stop) -> Result<u32> {
        let identity = uuid::Builder::from_random_bytes(ids::random()?).into_uuid().to_string();
        self.database.connect_or_create(stop)?.write(Durability::Synced, stop, |file| {
            let name = topic.short();
            if file.execute("INSERT OR IGNORE INTO topics (name, identity) VALUES (?, ?)", [name, &identity])? == 1 {
                add_partitions(file, file.last_insert_rowid(), partitions)?;
            }
            let count = "SELECT count(*) FROM topics JOIN partitions ON topic = id WHERE name = ?";
            Ok(file.query_row(count, [name], |row| row.get(0))?)
        })
    }

    fn grow_topic(&self, topic: &Name, partitions: u32, stop: &dyn Stop) -> Result<()> {
        let topic = self.find(topic, stop)?;
        lock(&topic.connection).write(Durability::Synced, stop, |file| add_partitions(file, topic.id, partitions))
    }

    fn trim(&self, topic: &Name, cursors: &[Cursor], stop: &dyn Stop) -> Result<()> {
        let topic = self.find(topic, stop)?;
        let mut connection = lock(&topic.connection);
        connection.write_in_steps(stop, |file, most| trim_some(file, topic.id, cursors, most))?;
        connection.shrink(stop)
    }

    fn topic(&self, topic: &Name, stop: &dyn Stop) -> Result<Arc<dyn Topic>> {
        Ok(Arc::new(self.find(topic, stop)?))
    }

    fn subscription(
        &self,
        subscription: &Name,
        topic: Option<&Name>,
        stop: &dyn Stop,
    ) -> Result<Arc<dyn Subscription>> {
        Ok(Arc::new(EmbeddedSubscription::find(&self.database, subscription.short(), topic.map(Name::short), stop)?))
    }

    fn sink(&self, topic: &Name, options: &ParsedOptions, acks: Arc<Acks>, stop: &dyn Stop) -> Result<Arc<dyn Sink>> {
        Ok(Arc::new(EmbeddedSink::start(self.find(topic, stop)?, options, acks, stop)?))
    }

    fn file(&self) -> Option<PathBuf> {
        Some(self.database.path().to_owned())
    }
}

fn add_partitions(file: &Transaction<'_>, topic: i64, count: u32) -> Step<()> {
    let mut insert = file.prepare("INSERT OR IGNORE INTO partitions (topic, number) VALUES (?, ?)")?;
    Ok((0..count).try_for_each(|number| insert.execute(params![topic, number]).map(drop))?)
}

/// Deletes up to `most` chunks from before the cursors. Says whether that was all.
fn trim_some(file: &Transaction<'_>, topic: i64, cursors: &[Cursor], mut most: u32) -> Step<bool> {
    let mut ends = file.prepare_cached(
        "SELECT count(*), max(next) FROM
         (SELECT next FROM chunks WHERE topic = ? AND number = ? AND next <= ? ORDER BY next LIMIT ?)",
    )?;
    let mut advance =
        file.prepare_cached("UPDATE partitions SET start = ?3 WHERE topic = ?1 AND number = ?2 AND start < ?3")?;
    let mut delete = file.prepare_cached("DELETE FROM chunks WHERE topic = ? AND number = ? AND next <= ?")?;
    for &Cursor { partition, offset } in cursors {
        let (count, last): (u32, Option<i64>) =
            ends.query_row(params![topic, partition, offset as i64, most], |row| row.try_into())?;
        most -= count;
        let place = params![topic, partition, last.filter(|_| most == 0).unwrap_or(offset as i64)];
        advance.execute(place)?;
        delete.execute(place)?;
        if most == 0 {
            return Ok(false);
        }
    }
    Ok(true)
}
