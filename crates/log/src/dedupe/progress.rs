//! How far a scope's partitions have been committed, and so which ids have expired.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::{Transaction, params};

use super::seen_id::SeenId;
use crate::cursor::Cursor;
use crate::database::Step;
use crate::options::{ParsedOptions, TimeDomain};
use rangeio_avro::{Error, ErrorKind};

pub(super) struct Progress {
    /// By partition: the committed cursor, and the watermark there, which is 0 until one is known.
    committed: BTreeMap<u32, (u64, u64)>,
    /// The time that reading has come to in every partition.
    reached: u64,
    window: u64,
}

impl Progress {
    /// Records a committed cursor, and the watermark there if it is known.
    pub(super) fn note(file: &Transaction<'_>, scope: i64, cursor: Cursor, millis: Option<u64>) -> Step<()> {
        let upsert = "INSERT INTO progress VALUES (?1, ?2, ?3, coalesce(?4, 0))
                      ON CONFLICT DO UPDATE SET next = ?3, watermark_millis = coalesce(?4, watermark_millis)";
        let (offset, millis) = (cursor.offset as i64, millis.map(|millis| millis as i64));
        file.prepare_cached(upsert)?.execute(params![scope, cursor.partition, offset, millis])?;
        Ok(())
    }

    pub(super) fn load(file: &Transaction<'_>, scope: i64, options: &ParsedOptions) -> Step<Self> {
        let mut query = file.prepare_cached("SELECT number, next, watermark_millis FROM progress WHERE scope = ?")?;
        let rows = query.query_map([scope], |row| {
            <(u32, i64, i64)>::try_from(row).map(|(partition, next, millis)| (partition, (next as u64, millis as u64)))
        })?;
        let committed: BTreeMap<_, _> = rows.collect::<rusqlite::Result<_>>()?;
        let reached = match options.time_domain {
            TimeDomain::Event => committed.values().map(|(_, watermark)| *watermark).min().unwrap_or(0),
            TimeDomain::Processing => millis(SystemTime::now()),
        };
        Ok(Self { committed, reached, window: window_millis(options) })
    }

    /// The partition's cursor, and whether a subscriber has ever committed there.
    pub(super) fn of(&self, partition: u32) -> Option<(u64, bool)> {
        self.committed.get(&partition).map(|&(next, watermark)| (next, watermark > 0))
    }

    pub(super) fn partitions(&self) -> usize {
        self.committed.len()
    }

    /// No unread message is within the window of this time or an earlier one.
    pub(super) fn horizon(&self) -> Option<u64> {
        self.reached.checked_sub(self.window)
    }

    fn is_committed(&self, seen_id: &SeenId) -> bool {
        let Cursor { partition, offset } = seen_id.place();
        self.of(partition).is_some_and(|(next, _)| offset < next)
    }

    pub(super) fn has_expired(&self, seen_id: &SeenId) -> bool {
        self.horizon().is_some_and(|horizon| seen_id.millis() <= horizon) && self.is_committed(seen_id)
    }

    /// By partition, the committed watermarks, if the lowest keeps `live` ids of a further one from expiring.
    pub(super) fn uneven<'a>(&self, mut live: impl Iterator<Item = &'a SeenId>) -> BTreeMap<u32, u64> {
        let is_uneven = self.committed.len() > 1 && live.any(|id| id.millis() >= self.reached && self.is_committed(id));
        self.committed
            .iter()
            .filter(|_| is_uneven)
            .map(|(&partition, &(_, watermark))| (partition, watermark))
            .collect()
    }

    /// Advises only what would let some of the `live` ids expire.
    pub(super) fn too_many<'a>(
        &self,
        live: impl Iterator<Item = &'a SeenId>,
        max_ids: usize,
        has_reserve: bool,
    ) -> Error {
        let (mut needs_commit, mut is_within_window, mut is_ahead) = (false, false, false);
        for seen_id in live {
            match self.is_committed(seen_id) {
                false => needs_commit = true,
                true if seen_id.millis() < self.reached => is_within_window = true,
                true => is_ahead = true,
            }
        }
        let slowest =
            self.committed.iter().min_by_key(|(_, (_, watermark))| *watermark).map_or(0, |(number, _)| *number);
        let advice = [
            Some("raise max_ids".to_owned()),
            needs_commit.then(|| "commit, since ids expire only behind the cursors".to_owned()),
            is_within_window.then(|| "shorten the window".to_owned()),
            (is_ahead && has_reserve && self.committed.len() > 1).then(|| {
                format!("read and commit partition {slowest}, which is furthest behind and holds the others' ids")
            }),
        ];
        let advice = Vec::from_iter(advice.into_iter().flatten()).join(", or ");
        Error::new(ErrorKind::Limit, format!("more than {max_ids} ids to remember; {advice}"))
    }
}

pub(super) fn millis(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

pub(super) fn window_millis(options: &ParsedOptions) -> u64 {
    options.window.as_micros().div_ceil(1_000) as u64
}
