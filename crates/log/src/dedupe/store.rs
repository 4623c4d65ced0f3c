//! The seen ids of one scope in the file, and their copy in memory. Readers share them through the file.

use std::collections::{BTreeMap, VecDeque};

use rusqlite::{Transaction, params};

use super::index::Index;
use super::progress::Progress;
use super::seen_id::SeenId;
use crate::cursor::Cursor;
use crate::database::Step;
use crate::history::Witness;
use crate::ids::random;
use rangeio_avro::{Error, ErrorKind};

const MOVED_PER_ROW: usize = 1 << 10;

pub(super) struct Store {
    pub(super) scope: i64,
    max_ids: usize,
    /// Room for one id from each, on top of the reserve.
    pub(super) partitions: usize,
    pub(super) index: Index,
    /// The rows that `index` holds, and how many seen ids each has.
    rows: VecDeque<(i64, usize)>,
    /// By partition, the offset after the furthest seen id.
    ends: Vec<u64>,
}

impl Store {
    /// Finds or creates the scope, and returns the key that its ids are hashed with.
    pub(super) fn open(file: &Transaction<'_>, name: &str, max_ids: usize) -> Step<(Self, [u8; 16])> {
        file.execute_batch(include_str!("tables.sql"))?;
        file.execute("INSERT OR IGNORE INTO scopes (name, hash_key) VALUES (?, ?)", params![name, random::<16>()?])?;
        let (scope, key) =
            file.query_row("SELECT id, hash_key FROM scopes WHERE name = ?", [name], |row| row.try_into())?;
        Ok((
            Self { scope, max_ids, partitions: 0, index: Index::default(), rows: VecDeque::new(), ends: Vec::new() },
            key,
        ))
    }

    /// Makes memory equal to the file, where other readers may have added or expired seen ids.
    pub(super) fn catch_up(&mut self, file: &Transaction<'_>) -> Step<()> {
        let mut oldest = file.prepare_cached("SELECT min(id) FROM sightings WHERE scope = ?")?;
        let oldest: Option<i64> = oldest.query_row([self.scope], |row| row.get(0))?;
        let expired = self.rows.partition_point(|(id, _)| oldest.is_none_or(|oldest| *id < oldest));
        self.index.forget_oldest(self.rows.drain(..expired).map(|(_, count)| count).sum());

        let mut newer =
            file.prepare_cached("SELECT id, crc32, entries FROM sightings WHERE scope = ? AND id > ? ORDER BY id")?;
        let mut newer = newer.query([self.scope, self.rows.back().map_or(0, |(id, _)| *id)])?;
        while let Some(row) = newer.next()? {
            let (id, entries) = (row.get(0)?, row.get_ref(2)?.as_blob()?);
            if crc32fast::hash(entries) != row.get::<_, u32>(1)? {
                return Err(Error::damaged("the seen ids are damaged: a checksum does not match").into());
            }
            let seen_ids = entries.as_chunks().0;
            if seen_ids.len() > self.room(true) {
                let cause = format!("more than {} ids to remember from earlier reads; raise max_ids", self.max_ids);
                return Err(Error::new(ErrorKind::Limit, cause).into());
            }
            seen_ids.iter().for_each(|bytes| self.push(SeenId::read(bytes)));
            self.rows.push_back((id, seen_ids.len()));
        }
        Ok(())
    }

    /// The partitions that are furthest behind have a reserve, since nothing expires until they are read.
    pub(super) fn room(&self, with_reserve: bool) -> usize {
        (self.max_ids + if with_reserve { self.max_ids.div_ceil(8) + self.partitions } else { 0 })
            .saturating_sub(self.index.len())
    }

    pub(super) fn push(&mut self, seen_id: SeenId) {
        let Cursor { partition, offset } = seen_id.place();
        if self.ends.len() <= partition as usize {
            self.ends.resize(partition as usize + 1, 0);
        }
        self.ends[partition as usize] = self.ends[partition as usize].max(offset + 1);
        self.index.push(seen_id);
    }

    /// Whether an id may have been seen at this place or after it.
    pub(super) fn has_seen_from(&self, partition: u32, offset: u64) -> bool {
        self.ends.get(partition as usize).is_some_and(|&end| offset < end)
    }

    /// Stores seen ids that have just been pushed.
    pub(super) fn append(&mut self, file: &Transaction<'_>, seen_ids: &[SeenId]) -> Step<()> {
        if !seen_ids.is_empty() {
            self.rows.push_back((self.insert_row(file, seen_ids)?, seen_ids.len()));
        }
        Ok(())
    }

    fn insert_row(&self, file: &Transaction<'_>, seen_ids: &[SeenId]) -> Step<i64> {
        let mut entries = Vec::with_capacity(seen_ids.len() * SeenId::BYTES);
        seen_ids.iter().for_each(|seen_id| seen_id.write(&mut entries));
        let mut insert = file.prepare_cached("INSERT INTO sightings (scope, crc32, entries) VALUES (?, ?, ?)")?;
        Ok(insert.insert(params![self.scope, crc32fast::hash(&entries), entries])?)
    }

    /// For when memory may hold what the file does not. The next catch-up loads everything.
    pub(super) fn unload(&mut self) {
        (self.index, self.rows) = (Index::default(), VecDeque::new());
    }

    /// Deletes the oldest rows, as long as all their seen ids have expired.
    pub(super) fn expire(&self, file: &Transaction<'_>, progress: &Progress) -> Step<()> {
        let mut oldest_first = file.prepare_cached("SELECT id, entries FROM sightings WHERE scope = ? ORDER BY id")?;
        let (mut rows, mut last_expired) = (oldest_first.query([self.scope])?, 0);
        while let Some(row) = rows.next()? {
            if !row.get_ref(1)?.as_blob()?.as_chunks().0.iter().all(|bytes| progress.has_expired(&SeenId::read(bytes)))
            {
                break;
            }
            last_expired = row.get(0)?;
        }
        drop(rows);
        self.delete_rows(file, last_expired)
    }

    /// Deletes expired seen ids that wait after live ones, which move to the end. Memory must have caught up.
    ///
    /// Unless `at_any_cost`, it moves no more seen ids than it deletes.
    pub(super) fn sweep(&self, file: &Transaction<'_>, progress: &Progress, at_any_cost: bool) -> Step<()> {
        let (mut seen_ids, mut passed, mut expired, mut last) = (self.index.oldest_first(), 0, 0, None);
        for &(id, count) in &self.rows {
            let own = seen_ids.by_ref().take(count).filter(|seen_id| progress.has_expired(seen_id)).count();
            (passed, expired) = (passed + count, expired + own);
            if own > 0 && (at_any_cost || 2 * expired >= passed) {
                last = Some((id, passed));
            }
        }
        let Some((last_row, passed)) = last else { return Ok(()) };
        let mut live =
            self.index.oldest_first().take(passed).filter(|seen_id| !progress.has_expired(seen_id)).peekable();
        while live.peek().is_some() {
            self.insert_row(file, &Vec::from_iter(live.by_ref().take(MOVED_PER_ROW).copied()))?;
        }
        self.delete_rows(file, last_row)
    }

    fn delete_rows(&self, file: &Transaction<'_>, last: i64) -> Step<()> {
        file.prepare_cached("DELETE FROM sightings WHERE scope = ? AND id <= ?")?.execute([self.scope, last])?;
        Ok(())
    }

    pub(super) fn witnesses(&self, file: &Transaction<'_>) -> Step<BTreeMap<u32, Witness>> {
        let mut query = file.prepare("SELECT number, witness FROM witnesses WHERE scope = ?")?;
        let rows = query.query_map([self.scope], |row| <(u32, String)>::try_from(row))?;
        let damaged = |error| Error::damaged(format!("the seen ids are damaged: {error}"));
        rows.map(|row| {
            let (partition, text) = row?;
            Ok((partition, serde_json::from_str(&text).map_err(damaged)?))
        })
        .collect()
    }

    pub(super) fn note_witness(&self, file: &Transaction<'_>, partition: u32, witness: Witness) -> Step<()> {
        let text = serde_json::to_string(&witness).map_err(Error::internal)?;
        file.prepare_cached("REPLACE INTO witnesses VALUES (?, ?, ?)")?
            .execute(params![self.scope, partition, text])?;
        Ok(())
    }

    /// Forgets all that is known about a topic that no longer exists.
    pub(super) fn clear(&self, file: &Transaction<'_>) -> Step<()> {
        for table in ["sightings", "progress", "gaps", "witnesses"] {
            file.execute(&format!("DELETE FROM {table} WHERE scope = ?"), [self.scope])?;
        }
        Ok(())
    }
}
