//! Creates, grows, trims, lists and deletes the topics in the file, and opens them for writing and reading.

use std::path::PathBuf;
use std::sync::Arc;

use rusqlite::{Transaction, params};

use super::schemas;
use super::sink::EmbeddedSink;
use super::subscription::EmbeddedSubscription;
use super::topic::{EmbeddedTopic, bounds, offset};
use crate::acks::Acks;
use crate::backend::{Backend, Sink, Subscription, Topic, nothing_to_delete};
use crate::cursor::Cursor;
use crate::database::{Database, Durability, Step};
use crate::ids;
use crate::listing::{ListedTopic, refuse_parent};
use crate::name::Name;
use crate::options::ParsedOptions;
use crate::stop::Stop;
use rangeio_avro::internal::lock;
use rangeio_avro::{ErrorKind, Result};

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
            // Never a deleted topic's id, which a running publisher or reader may still hold.
            let insert = "INSERT OR IGNORE INTO topics VALUES (random() & 0x7fffffffffff, ?, ?)";
            if file.execute(insert, [name, &identity])? == 1 {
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

    fn delete_topic(&self, topic: &Name, stop: &dyn Stop) -> Result<()> {
        let topic = self.find(topic, stop)?;
        let heads = topic.all_bounds(stop)?.into_iter().map(|(partition, held)| Cursor { partition, offset: held.end });
        let (heads, mut connection) = (Vec::from_iter(heads), lock(&topic.connection));
        // In steps, so that other topics can be written meanwhile.
        connection.write_in_steps(stop, |file, most| trim_some(file, topic.id, &heads, most))?;
        connection.write(Durability::Synced, stop, |file| {
            for rows in [
                "cursors WHERE subscription IN (SELECT name FROM subscriptions WHERE topic = ?)",
                "subscriptions WHERE topic = ?",
                "chunks WHERE topic = ?",
                "partitions WHERE topic = ?",
                "topics WHERE id = ?",
            ] {
                file.execute(&format!("DELETE FROM {rows}"), [topic.id])?;
            }
            schemas::delete(file, topic.id)
        })?;
        connection.shrink(stop)
    }

    fn delete_subscription(&self, subscription: &Name, stop: &dyn Stop) -> Result<()> {
        self.database.connect(stop)?;
        match EmbeddedSubscription::find(&self.database, subscription.short(), None, stop) {
            Err(error) if error.kind() == ErrorKind::NotFound => Err(nothing_to_delete(subscription.short())),
            found => found?.delete(stop),
        }
    }

    fn list(&self, parent: Option<&str>, stop: &dyn Stop) -> Result<Vec<ListedTopic>> {
        refuse_parent(parent)?;
        self.database.connect(stop)?.read(stop, |file| {
            let mut query = file.prepare("SELECT id, name FROM topics")?;
            let topics = query.query_map([], |row| row.try_into())?.collect::<rusqlite::Result<Vec<_>>>()?;
            topics.into_iter().map(|(id, name)| listed(file, id, name)).collect()
        })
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

fn listed(file: &Transaction<'_>, topic: i64, name: String) -> Step<ListedTopic> {
    let size = "SELECT coalesce(sum(length(body)), 0) FROM chunks WHERE topic = ?";
    let (bytes, bounds) = (Some(file.query_row(size, [topic], |row| offset(row, 0))?), bounds(file, topic)?);
    let mut listed = ListedTopic { name, bounds: (0..).zip(bounds).collect(), bytes, cursors: Default::default() };
    let mut query = file
        .prepare("SELECT name, number, next FROM subscriptions JOIN cursors ON subscription = name WHERE topic = ?")?;
    let mut rows = query.query([topic])?;
    while let Some(row) = rows.next()? {
        listed.cursors.entry(row.get(0)?).or_default().insert(row.get(1)?, offset(row, 2)?);
    }
    Ok(listed)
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
