//! Where a subscriber is in each partition, and how late it is there.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::SystemTime;

use crate::backend::Bounds;
use crate::cursor::Cursor;
use crate::event::Event;
use crate::history::Witness;
use rangeio_avro::{Error, Result};

/// Beyond this, every second mark is dropped, which only delays expiry.
const MAX_MARKS: usize = 1024;

#[derive(Clone, Default)]
pub(crate) struct Positions {
    by_partition: BTreeMap<u32, Position>,
    /// The fetcher is not at these positions, and what it gives counts for nothing until it is assigned again.
    pub(crate) is_fetcher_stale: bool,
    /// The latest message of each partition that has been read.
    pub(crate) witnesses: BTreeMap<u32, Witness>,
    /// What the last look at the partitions met.
    pub(crate) monitor_error: Option<Error>,
}

/// How a partition got its first offset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    Cursor,
    /// The subscription has no cursor there.
    Oldest,
    Seek,
}

/// Where reading is in one partition.
#[derive(Clone)]
struct Position {
    /// Everything before it was handed over, dropped as a duplicate, or passed by a seek.
    offset: u64,
    placed_at: u64,
    placed_by: Placement,
    /// The offsets that it has had since an administrator last moved it lie between these two.
    nearest: u64,
    furthest: u64,
    /// Other cursors up to here are from before that seek, and must not undo it.
    revoked: Option<u64>,
    /// Where reading ends, unless the subscriber follows.
    end: u64,
    /// Why the offset cannot be read from.
    fault: Option<Error>,
    watermark: Option<SystemTime>,
    /// A head that was seen, and the watermark that holds once it is reached.
    seen_head: Option<(u64, SystemTime)>,
    /// Earlier offsets with their watermarks, for commits that lag behind reading.
    marks: VecDeque<(u64, SystemTime)>,
}

impl Position {
    fn note_watermark(&mut self) {
        let idle = self.seen_head.take_if(|(head, _)| *head <= self.offset).map(|(_, time)| time);
        self.watermark = self.watermark.max(idle);
        let Some(watermark) = self.watermark else { return };
        if self.marks.back().is_some_and(|(marked, _)| *marked == self.offset) {
            self.marks.pop_back();
        } else if self.marks.len() == MAX_MARKS {
            self.marks = self.marks.iter().copied().step_by(2).collect();
        }
        self.marks.push_back((self.offset, watermark));
    }
}

impl Positions {
    /// Adds a partition, or moves within one.
    pub(crate) fn place(&mut self, cursor: Cursor, held: &Range<u64>, follow: bool) {
        let old = self.by_partition.get(&cursor.partition);
        let watermark = match old {
            Some(old) => old.watermark.filter(|_| cursor.offset >= old.offset),
            // A new partition must not pull the subscriber's watermark back.
            None => self.watermark(),
        };
        let position = Position {
            offset: cursor.offset,
            placed_at: cursor.offset,
            placed_by: if old.is_some() { Placement::Seek } else { Placement::Cursor },
            revoked: old.and_then(|old| old.revoked),
            nearest: old.map_or(u64::MAX, |old| old.nearest).min(cursor.offset),
            furthest: old.map_or(0, |old| old.furthest).max(cursor.offset),
            end: if follow { u64::MAX } else { held.end },
            fault: cursor.check_within(held).err(),
            watermark,
            seen_head: None,
            marks: VecDeque::new(),
        };
        self.by_partition.insert(cursor.partition, position);
        self.is_fetcher_stale = true;
    }

    pub(crate) fn note_placement(&mut self, partition: u32, placement: Placement) {
        self.by_partition.entry(partition).and_modify(|position| position.placed_by = placement);
    }

    pub(crate) fn placement(&self, partition: u32) -> Option<Placement> {
        self.by_partition.get(&partition).map(|position| position.placed_by)
    }

    /// Ends reading before the heads, where what lies between cannot be read yet.
    pub(crate) fn end_at(&mut self, ends: &BTreeMap<u32, u64>) {
        for (&partition, &end) in ends {
            self.by_partition.entry(partition).and_modify(|position| position.end = position.end.min(end));
        }
    }

    /// Voids what has been read, because an administrator has moved the cursors.
    pub(crate) fn revoke(&mut self, partitions: &[u32]) {
        for (_, position) in self.by_partition.iter_mut().filter(|(partition, _)| partitions.contains(partition)) {
            (position.revoked, position.nearest, position.furthest) =
                (position.revoked.max(Some(position.furthest)), u64::MAX, 0);
        }
    }

    pub(crate) fn is_revoked(&self, cursor: Cursor) -> bool {
        self.by_partition.get(&cursor.partition).is_some_and(|position| {
            Some(cursor.offset) <= position.revoked && !(position.nearest..=position.furthest).contains(&cursor.offset)
        })
    }

    /// Takes back what was handed over since reading was at `cursors`.
    pub(crate) fn rewind(&mut self, cursors: &[Cursor]) {
        for (partition, position) in &mut self.by_partition {
            let then = cursors.binary_search_by_key(partition, |cursor| cursor.partition);
            position.offset = then.map_or(position.placed_at, |index| cursors[index].offset);
            position.watermark = None;
            position.marks.clear();
        }
        self.is_fetcher_stale = true;
    }

    /// No message older than `watermark` will appear after these heads.
    pub(crate) fn note_heads(&mut self, bounds: &Bounds, watermark: SystemTime) {
        for (&partition, position) in &mut self.by_partition {
            let Some(held) = bounds.get(&partition).filter(|_| position.fault.is_none()) else { continue };
            // A head beyond the partition's end is never reached, and would displace one that is.
            if held.end <= position.end {
                position.seen_head = Some((held.end, watermark));
                position.note_watermark();
            }
        }
    }

    pub(crate) fn partitions(&self) -> Vec<u32> {
        self.by_partition.keys().copied().collect()
    }

    pub(crate) fn cursors(&self) -> Vec<Cursor> {
        self.by_partition.iter().map(|(&partition, position)| Cursor { partition, offset: position.offset }).collect()
    }

    /// The positions that have something left to read, unless one of them cannot be read from.
    pub(crate) fn unfinished(&self) -> Result<Vec<Cursor>> {
        if let Some(fault) = self.by_partition.values().find_map(|position| position.fault.clone()) {
            return Err(fault);
        }
        Ok(self.cursors().into_iter().filter(|cursor| self.wants(*cursor)).collect())
    }

    /// The partition to read so that others' ids can expire: the least read of those that have messages waiting.
    pub(crate) fn laggard(&self, committed: &BTreeMap<u32, SystemTime>) -> Option<u32> {
        let reached = committed.iter().map(|(&partition, &time)| {
            (
                self.by_partition
                    .get(&partition)
                    .and_then(|position| position.watermark)
                    .map_or(time, |own| own.max(time)),
                partition,
            )
        });
        // Reading on does not help while another reader's partition is further behind.
        let counts =
            |(_, partition): &(_, u32)| self.has_backlog(*partition) || !self.by_partition.contains_key(partition);
        let (least, partition) = reached.filter(counts).min()?;
        (self.has_backlog(partition) && committed.values().any(|&other| other > least)).then_some(partition)
    }

    pub(crate) fn is_unread(&self, partition: u32) -> bool {
        self.by_partition.get(&partition).is_some_and(|position| position.watermark.is_none())
    }

    pub(crate) fn has_backlog(&self, partition: u32) -> bool {
        self.by_partition
            .get(&partition)
            .is_some_and(|position| position.offset < position.end && position.seen_head.is_some())
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.by_partition.values().all(|position| position.offset >= position.end && position.fault.is_none())
    }

    /// Whether a message at this place is before its partition's end.
    pub(crate) fn wants(&self, place: Cursor) -> bool {
        self.by_partition.get(&place.partition).is_some_and(|position| place.offset < position.end)
    }

    /// Moves past `events`, and returns the partitions that this finishes.
    pub(crate) fn advance(&mut self, events: &[Event]) -> Vec<u32> {
        let (now, mut finished) = (SystemTime::now(), Vec::new());
        self.witnesses.extend(Witness::last_of_each(events));
        for run in events.chunk_by(|one, next| one.cursor().partition == next.cursor().partition) {
            let partition = run[0].cursor().partition;
            let Some(position) =
                self.by_partition.get_mut(&partition).filter(|position| position.offset < position.end)
            else {
                continue;
            };
            for event in run {
                position.offset = position.offset.max(event.cursor().offset.min(position.end));
                if let Event::Message(received) = event {
                    position.watermark = position.watermark.max(Some(received.publish_time.min(now)));
                }
            }
            position.furthest = position.furthest.max(position.offset);
            position.note_watermark();
            finished.extend((position.offset == position.end).then_some(partition));
        }
        finished
    }

    pub(crate) fn watermark(&self) -> Option<SystemTime> {
        self.by_partition.values().map(|position| position.watermark).min().flatten()
    }

    /// Fails unless reading has come as far as `cursor`. Returns the watermark there, if it is known.
    pub(crate) fn watermark_at(&self, cursor: Cursor) -> Result<Option<SystemTime>> {
        let Cursor { partition, offset } = cursor;
        let position = self.by_partition.get(&partition).ok_or_else(|| not_read(partition))?;
        if offset > position.furthest {
            let furthest = position.furthest;
            return Err(Error::argument(format!(
                "partition {partition}: cannot commit offset {offset}, since reading has come only to {furthest}"
            )));
        }
        Ok(position.marks.iter().rev().find(|(marked, _)| *marked <= offset).map(|(_, watermark)| *watermark))
    }
}

pub(crate) fn not_read(partition: u32) -> Error {
    Error::argument(format!("this subscriber does not read partition {partition}"))
}
