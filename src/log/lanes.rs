//! Where a subscriber is in each partition, and how late it is there.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::SystemTime;

use super::backend::{Bounds, Event};
use super::cursor::Cursor;
use crate::error::{Error, Result};

/// Beyond this, every second mark is dropped, which only delays expiry.
const MAX_MARKS: usize = 1024;

#[derive(Default)]
pub(super) struct Lanes {
    lanes: BTreeMap<u32, Lane>,
    /// The feed is not where the lanes are, and what it gives counts for nothing until it is assigned again.
    pub(super) is_feed_stale: bool,
    /// What the last look at the partitions met.
    pub(super) trouble: Option<Error>,
}

struct Lane {
    /// Everything before it was handed over, dropped as a duplicate, or passed by a seek.
    position: u64,
    placed_at: u64,
    furthest: u64,
    /// Cursors beyond `furthest` and up to here were read before an administrator's seek, and must not undo it.
    revoked: u64,
    /// Where reading ends: the head, unless the subscriber follows.
    end: u64,
    /// Why the position cannot be read from.
    fault: Option<Error>,
    watermark: Option<SystemTime>,
    /// A head that was seen, and the watermark that holds once it is reached.
    seen_head: Option<(u64, SystemTime)>,
    /// Earlier positions with their watermarks, for commits that lag behind reading.
    marks: VecDeque<(u64, SystemTime)>,
}

impl Lane {
    fn note_watermark(&mut self) {
        let idle = self.seen_head.take_if(|(head, _)| *head <= self.position).map(|(_, time)| time);
        self.watermark = self.watermark.max(idle);
        let Some(watermark) = self.watermark else { return };
        if self.marks.back().is_some_and(|(position, _)| *position == self.position) {
            self.marks.pop_back();
        } else if self.marks.len() == MAX_MARKS {
            self.marks = self.marks.iter().copied().step_by(2).collect();
        }
        self.marks.push_back((self.position, watermark));
    }
}

impl Lanes {
    /// Adds a partition, or moves within one.
    pub(super) fn place(&mut self, cursor: Cursor, held: &Range<u64>, follow: bool) {
        let old = self.lanes.get(&cursor.partition);
        let watermark = match old {
            Some(old) => old.watermark.filter(|_| cursor.offset >= old.position),
            // A new partition must not pull the subscriber's watermark back.
            None => self.watermark(),
        };
        let lane = Lane {
            position: cursor.offset,
            placed_at: cursor.offset,
            revoked: old.map_or(0, |old| old.revoked),
            furthest: old.map_or(0, |old| old.furthest).max(cursor.offset),
            end: if follow { u64::MAX } else { held.end },
            fault: cursor.check_within(held).err(),
            watermark,
            seen_head: None,
            marks: VecDeque::new(),
        };
        self.lanes.insert(cursor.partition, lane);
        self.is_feed_stale = true;
    }

    /// Voids what has been read, because an administrator has moved the cursors.
    pub(super) fn revoke(&mut self, partitions: &[u32]) {
        for (_, lane) in self.lanes.iter_mut().filter(|(partition, _)| partitions.contains(partition)) {
            (lane.revoked, lane.furthest) = (lane.revoked.max(lane.furthest), 0);
        }
    }

    pub(super) fn is_revoked(&self, cursor: Cursor) -> bool {
        self.lanes
            .get(&cursor.partition)
            .is_some_and(|lane| (lane.furthest + 1..=lane.revoked).contains(&cursor.offset))
    }

    /// Takes back what was handed over since the lanes were at `positions`.
    pub(super) fn rewind(&mut self, positions: &[Cursor]) {
        for (partition, lane) in &mut self.lanes {
            let then = positions.binary_search_by_key(partition, |cursor| cursor.partition);
            lane.position = then.map_or(lane.placed_at, |index| positions[index].offset);
            lane.watermark = None;
            lane.marks.clear();
        }
        self.is_feed_stale = true;
    }

    /// No message older than `watermark` will appear behind these heads.
    pub(super) fn note_heads(&mut self, bounds: &Bounds, watermark: SystemTime) {
        for (&partition, lane) in &mut self.lanes {
            let Some(held) = bounds.get(&partition).filter(|_| lane.fault.is_none()) else { continue };
            // A head beyond the lane's end is never reached, and would displace one that is.
            if held.end <= lane.end {
                lane.seen_head = Some((held.end, watermark));
                lane.note_watermark();
            }
        }
    }

    pub(super) fn partitions(&self) -> Vec<u32> {
        self.lanes.keys().copied().collect()
    }

    pub(super) fn positions(&self) -> Vec<Cursor> {
        self.lanes.iter().map(|(&partition, lane)| Cursor { partition, offset: lane.position }).collect()
    }

    /// The positions that have something left to read, unless one of them cannot be read from.
    pub(super) fn unfinished(&self) -> Result<Vec<Cursor>> {
        if let Some(fault) = self.lanes.values().find_map(|lane| lane.fault.clone()) {
            return Err(fault);
        }
        Ok(self.positions().into_iter().filter(|cursor| self.wants(*cursor)).collect())
    }

    pub(super) fn is_finished(&self) -> bool {
        self.lanes.values().all(|lane| lane.position >= lane.end && lane.fault.is_none())
    }

    /// Whether a message at this place is before its partition's end.
    pub(super) fn wants(&self, place: Cursor) -> bool {
        self.lanes.get(&place.partition).is_some_and(|lane| place.offset < lane.end)
    }

    /// Moves behind `events`, and returns the partitions that this finishes.
    pub(super) fn advance(&mut self, events: &[Event]) -> Vec<u32> {
        let (now, mut finished) = (SystemTime::now(), Vec::new());
        for run in events.chunk_by(|one, next| one.cursor().partition == next.cursor().partition) {
            let partition = run[0].cursor().partition;
            let Some(lane) = self.lanes.get_mut(&partition).filter(|lane| lane.position < lane.end) else { continue };
            for event in run {
                lane.position = lane.position.max(event.cursor().offset.min(lane.end));
                if let Event::Message(received) = event {
                    lane.watermark = lane.watermark.max(Some(received.publish_time.min(now)));
                }
            }
            lane.furthest = lane.furthest.max(lane.position);
            lane.note_watermark();
            finished.extend((lane.position == lane.end).then_some(partition));
        }
        finished
    }

    pub(super) fn watermark(&self) -> Option<SystemTime> {
        self.lanes.values().map(|lane| lane.watermark).min().flatten()
    }

    /// Fails unless reading has come as far as `cursor`. Returns the watermark there, if it is known.
    pub(super) fn watermark_at(&self, cursor: Cursor) -> Result<Option<SystemTime>> {
        let Cursor { partition, offset } = cursor;
        let lane = self.lanes.get(&partition).ok_or_else(|| not_read(partition))?;
        if offset > lane.furthest {
            let furthest = lane.furthest;
            return Err(Error::argument(format!(
                "partition {partition}: cannot commit offset {offset}, since reading has come only to {furthest}"
            )));
        }
        Ok(lane.marks.iter().rev().find(|(position, _)| *position <= offset).map(|(_, watermark)| *watermark))
    }
}

pub(super) fn not_read(partition: u32) -> Error {
    Error::argument(format!("this subscriber does not read partition {partition}"))
}

impl Event {
    /// Where reading is once the event has been dealt with.
    fn cursor(&self) -> Cursor {
        match self {
            Self::Message(received) => received.next_cursor(),
            Self::Reached(cursor) => *cursor,
        }
    }
}
