//! The sightings of one scope in the file, and their copy in memory. Readers share them through the file.

use std::collections::{BTreeMap, VecDeque};

use rusqlite::{Transaction, params};

use super::index::Index;
use super::sighting::Sighting;
use crate::error::{Error, ErrorKind};
use crate::log::cursor::Cursor;
use crate::log::database::Step;
use crate::log::ids::random;

pub(super) struct Store {
    scope: i64,
    max_ids: usize,
    pub(super) index: Index,
    /// The rows that `index` holds, and how many sightings each has.
    rows: VecDeque<(i64, usize)>,
}

impl Store {
    /// Finds or creates the scope, and returns the key that its ids are hashed with.
    pub(super) fn open(file: &Transaction<'_>, name: &str, max_ids: usize) -> Step<(Self, [u8; 16])> {
        file.execute("INSERT OR IGNORE INTO scopes (name, hash_key) VALUES (?, ?)", params![name, random::<16>()?])?;
        let (scope, key) =
            file.query_row("SELECT id, hash_key FROM scopes WHERE name = ?", [name], |row| row.try_into())?;
        Ok((Self { scope, max_ids, index: Index::default(), rows: VecDeque::new() }, key))
    }

    /// Makes memory equal to the file, where other readers may have added or expired sightings.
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
            let sightings = entries.as_chunks().0;
            self.check_room(sightings.len())?;
            sightings.iter().for_each(|bytes| self.index.push(Sighting::read(bytes)));
            self.rows.push_back((id, sightings.len()));
        }
        Ok(())
    }

    pub(super) fn room(&self) -> usize {
        self.max_ids.saturating_sub(self.index.len())
    }

    pub(super) fn check_room(&self, more: usize) -> Step<()> {
        if more <= self.room() {
            return Ok(());
        }
        let advice = "commit so that old ones expire, shorten the window, or raise max_ids";
        Err(Error::new(ErrorKind::Limit, format!("more than {} ids to remember; {advice}", self.max_ids)).into())
    }

    /// Stores sightings that have just been pushed to the index.
    pub(super) fn append(&mut self, file: &Transaction<'_>, sightings: &[Sighting]) -> Step<()> {
        if sightings.is_empty() {
            return Ok(());
        }
        let mut entries = Vec::with_capacity(sightings.len() * Sighting::BYTES);
        sightings.iter().for_each(|sighting| sighting.write(&mut entries));
        let id = file
            .prepare_cached("INSERT INTO sightings (scope, crc32, entries) VALUES (?, ?, ?)")?
            .insert(params![self.scope, crc32fast::hash(&entries), entries])?;
        self.rows.push_back((id, sightings.len()));
        Ok(())
    }

    /// For when memory may hold what the file does not. The next catch-up loads everything.
    pub(super) fn unload(&mut self) {
        (self.index, self.rows) = (Index::default(), VecDeque::new());
    }

    /// Records a committed cursor, and the watermark there if it is known. Until one is, the partition has none.
    pub(super) fn note_commit(&self, file: &Transaction<'_>, cursor: Cursor, millis: Option<u64>) -> Step<()> {
        let upsert = "INSERT INTO progress VALUES (?1, ?2, ?3, coalesce(?4, 0))
                      ON CONFLICT DO UPDATE SET next = ?3, watermark_millis = coalesce(?4, watermark_millis)";
        let (offset, millis) = (cursor.offset as i64, millis.map(|millis| millis as i64));
        file.prepare_cached(upsert)?.execute(params![self.scope, cursor.partition, offset, millis])?;
        Ok(())
    }

    pub(super) fn lowest_watermark(&self, file: &Transaction<'_>) -> Step<u64> {
        let mut lowest =
            file.prepare_cached("SELECT coalesce(min(watermark_millis), 0) FROM progress WHERE scope = ?")?;
        Ok(lowest.query_row([self.scope], |row| row.get::<_, i64>(0))? as u64)
    }

    /// Deletes the oldest rows, up to the first with a sighting that is after `millis` or may be read again.
    pub(super) fn expire(&self, file: &Transaction<'_>, millis: u64) -> Step<()> {
        let mut cursors = file.prepare_cached("SELECT number, next FROM progress WHERE scope = ?")?;
        let cursors =
            cursors.query_map([self.scope], |row| row.try_into())?.collect::<rusqlite::Result<BTreeMap<u32, i64>>>()?;
        let has_expired = |sighting: Sighting| {
            let Cursor { partition, offset } = sighting.place();
            sighting.millis() <= millis && cursors.get(&partition).is_some_and(|&next| offset < next as u64)
        };
        let mut oldest_first = file.prepare_cached("SELECT id, entries FROM sightings WHERE scope = ? ORDER BY id")?;
        let (mut rows, mut last_expired) = (oldest_first.query([self.scope])?, 0);
        while let Some(row) = rows.next()? {
            if !row.get_ref(1)?.as_blob()?.as_chunks().0.iter().map(Sighting::read).all(has_expired) {
                break;
            }
            last_expired = row.get(0)?;
        }
        drop(rows);
        file.prepare_cached("DELETE FROM sightings WHERE scope = ? AND id <= ?")?
            .execute([self.scope, last_expired])?;
        Ok(())
    }
}
