//! A topic of the embedded log: its partitions and their offsets.

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use rusqlite::{OptionalExtension, Transaction, params};

use super::schemas;
use crate::backend::{Bounds, Topic, no_topic};
use crate::cursor::check_partitions;
use crate::database::{Connection, Database, Step};
use crate::stop::{Stop, lock_or_stop};
use crate::time;
use rangeio_avro::{Error, ErrorKind, Result};

pub(super) struct EmbeddedTopic {
    pub(super) database: Database,
    pub(super) connection: Mutex<Connection>,
    pub(super) name: String,
    pub(super) id: i64,
    identity: String,
}

pub(super) fn bounds(file: &Transaction<'_>, topic: i64) -> Step<Vec<Range<u64>>> {
    let mut query = file.prepare_cached("SELECT start, head FROM partitions WHERE topic = ? ORDER BY number")?;
    let rows = query.query_map([topic], |row| Ok(offset(row, 0)?..offset(row, 1)?))?;
    let bounds = rows.collect::<rusqlite::Result<Vec<_>>>()?;
    if bounds.is_empty() {
        check_not_deleted(file, topic)?;
        Err(Error::damaged("the log is damaged: a topic has no partitions").into())
    } else {
        Ok(bounds)
    }
}

pub(super) fn check_not_deleted(file: &Transaction<'_>, topic: i64) -> Step<()> {
    match file.prepare_cached("SELECT 1 FROM topics WHERE id = ?")?.exists([topic])? {
        true => Ok(()),
        false => Err(Error::new(ErrorKind::NotFound, "the topic has been deleted").into()),
    }
}

pub(super) fn offset(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<u64> {
    let value: i64 = row.get(column)?;
    value.try_into().map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, value))
}

impl EmbeddedTopic {
    pub(super) fn find(database: &Database, mut connection: Connection, name: &str, stop: &dyn Stop) -> Result<Self> {
        let (id, identity) = connection.read(stop, |file| {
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

    fn identity(&self, _stop: &dyn Stop) -> Result<String> {
        Ok(self.identity.clone())
    }

    fn partitions(&self, stop: &dyn Stop) -> Result<u32> {
        Ok(lock_or_stop(&self.connection, stop)?.read(stop, |file| bounds(file, self.id))?.len() as u32)
    }

    fn bounds(&self, partitions: &[u32], stop: &dyn Stop) -> Result<Bounds> {
        let all = lock_or_stop(&self.connection, stop)?.read(stop, |file| bounds(file, self.id))?;
        check_partitions(partitions, all.len() as u32, &self.name)?;
        Ok(partitions.iter().map(|&partition| (partition, all[partition as usize].clone())).collect())
    }

    fn schemas(&self, stop: &dyn Stop) -> Result<Option<Vec<String>>> {
        lock_or_stop(&self.connection, stop)?.read(stop, |file| schemas::of_topic(file, self.id)).map(Some)
    }

    fn offsets_at(&self, partitions: &[u32], time: SystemTime, stop: &dyn Stop) -> Result<Vec<Option<u64>>> {
        let micros = time::to_units_up(time, Duration::from_micros(1));
        lock_or_stop(&self.connection, stop)?.read(stop, |file| {
            let mut query = file.prepare(
                "SELECT first FROM chunks WHERE topic = ? AND number = ? AND publish_micros >= ? ORDER BY next LIMIT 1",
            )?;
            let first =
                |partition| query.query_row(params![self.id, partition, micros], |row| offset(row, 0)).optional();
            Ok(partitions.iter().map(first).collect::<rusqlite::Result<_>>()?)
        })
    }
}
