//! Places whose message has gone, as by compaction. An id that was seen there cannot come again, so a copy must pass.

use std::collections::BTreeMap;
use std::ops::Range;

use rusqlite::{OptionalExtension, Transaction, params};

use crate::cursor::Cursor;
use crate::database::Step;
use crate::event::Event;

/// A partition, and offsets in it that hold no message.
pub(super) type Gap = (u32, Range<u64>);

/// What `events` pass over, if reading was at `positions`.
pub(super) fn passed_over(positions: &[Cursor], events: &[Event]) -> Vec<Gap> {
    let mut expected: BTreeMap<u32, u64> = positions.iter().map(|at| (at.partition, at.offset)).collect();
    let mut gaps = Vec::new();
    for run in events.chunk_by(|one, next| one.cursor().partition == next.cursor().partition) {
        let partition = run[0].cursor().partition;
        let Some(next) = expected.get_mut(&partition) else { continue };
        for event in run {
            let after = event.cursor().offset;
            let place = after - u64::from(matches!(event, Event::Message(_)));
            gaps.extend((*next < place).then_some((partition, *next..place)));
            *next = after.max(*next);
        }
    }
    gaps
}

pub(super) struct Gaps<'a> {
    pub(super) file: &'a Transaction<'a>,
    pub(super) scope: i64,
}

impl Gaps<'_> {
    /// No gap is left inside another, so the first that ends after a place is the one to ask.
    pub(super) fn add(&self, (partition, offsets): &Gap, now_millis: u64) -> Step<()> {
        let (first, next) = (offsets.start as i64, offsets.end as i64);
        if self.first_ending_after(*partition, next - 1)?.is_some_and(|known| known <= first) {
            return Ok(());
        }
        let inside = "DELETE FROM gaps WHERE scope = ?1 AND number = ?2 AND next > ?3 AND next <= ?4 AND first >= ?3";
        self.file.prepare_cached(inside)?.execute(params![self.scope, partition, first, next])?;
        let mut insert = self.file.prepare_cached("INSERT INTO gaps VALUES (?, ?, ?, ?, ?)")?;
        Ok(insert.execute(params![self.scope, partition, first, next, now_millis as i64]).map(drop)?)
    }

    pub(super) fn is_empty(&self) -> Step<bool> {
        Ok(!self.file.prepare_cached("SELECT 1 FROM gaps WHERE scope = ?")?.exists([self.scope])?)
    }

    pub(super) fn contains(&self, Cursor { partition, offset }: Cursor) -> Step<bool> {
        Ok(self.first_ending_after(partition, offset as i64)?.is_some_and(|first| first <= offset as i64))
    }

    fn first_ending_after(&self, partition: u32, offset: i64) -> Step<Option<i64>> {
        let query = "SELECT first FROM gaps WHERE scope = ? AND number = ? AND next > ? ORDER BY next LIMIT 1";
        let mut query = self.file.prepare_cached(query)?;
        Ok(query.query_row(params![self.scope, partition, offset], |row| row.get(0)).optional()?)
    }

    /// The ids of a gap were seen before it was found, so by then they match no message that is still to come.
    pub(super) fn expire(&self, millis: u64) -> Step<()> {
        let mut delete = self.file.prepare_cached("DELETE FROM gaps WHERE scope = ? AND found_millis <= ?")?;
        Ok(delete.execute([self.scope, millis as i64]).map(drop)?)
    }
}
