//! Reads the embedded log, a chunk from each partition in turn.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::{Duration, Instant};

use rusqlite::{Transaction, params};

use super::chunk::Body;
use super::topic::{bounds, offset};
use crate::backend::Fetcher;
use crate::batch::Spares;
use crate::cursor::Cursor;
use crate::database::{Connection, Fault, Step};
use crate::event::Event;
use crate::message::Received;
use crate::stop::Stop;
use crate::time;
use rangeio_avro::{Error, ErrorKind, Result};

/// SQLite cannot wake a reader, so an idle one looks this often.
const POLL_PERIOD: Duration = Duration::from_millis(5);

pub(super) struct EmbeddedFetcher {
    connection: Connection,
    progress: ReadState,
    decoded: VecDeque<Received>,
}

struct ReadState {
    topic: i64,
    /// Just after what has been decoded.
    positions: BTreeMap<u32, u64>,
    /// The partitions whose turn is still to come in this round.
    round: VecDeque<u32>,
    /// The partitions' bounds, and the `data_version` that they are current for.
    bounds: Vec<Range<u64>>,
    version: Option<i64>,
}

impl EmbeddedFetcher {
    pub(super) fn new(connection: Connection, topic: i64) -> Self {
        let progress =
            ReadState { topic, positions: BTreeMap::new(), round: VecDeque::new(), bounds: Vec::new(), version: None };
        Self { connection, progress, decoded: VecDeque::new() }
    }

    /// Moves on only once the whole transaction has succeeded.
    fn next_chunk(&mut self, spares: &mut Spares, stop: &dyn Stop) -> Result<Vec<Received>> {
        let (progress, mut unreadable) = (&mut self.progress, None);
        let outcome = self.connection.read(stop, |file| {
            let Some(cursor) = progress.next_turn(file)? else { return Ok(Vec::new()) };
            let messages = read_chunk(file, progress.topic, cursor, spares);
            unreadable = matches!(messages, Err(Fault::Sqlite(_))).then_some(cursor);
            messages
        });
        let messages = outcome.map_err(|error| match unreadable.filter(|_| error.kind() == ErrorKind::Damaged) {
            Some(cursor) => error.with_advice(&self.way_past(cursor, spares, stop)),
            None => error,
        })?;
        if let Some(last) = messages.last() {
            self.progress.positions.insert(last.partition, last.offset + 1);
            self.progress.round.pop_front();
        }
        Ok(messages)
    }

    /// Says where reading can go on after a damaged page.
    fn way_past(&mut self, mut cursor: Cursor, spares: &mut Spares, stop: &dyn Stop) -> String {
        let (topic, place) =
            (self.progress.topic, format!("partition {} stops at offset {}", cursor.partition, cursor.offset));
        let query = "SELECT next FROM chunks WHERE topic = ? AND number = ? AND next > ? ORDER BY next LIMIT 1";
        while let Ok(next) = self.connection.read(stop, |file| {
            Ok(file.query_row(query, params![topic, cursor.partition, cursor.offset as i64], |row| offset(row, 0))?)
        }) {
            cursor.offset = next;
            if self.connection.read(stop, |file| read_chunk(file, topic, cursor, spares)).is_ok() {
                return format!("{place}, and the next chunk is at offset {next}");
            }
        }
        place
    }
}

impl Fetcher for EmbeddedFetcher {
    fn assign(&mut self, cursors: &[Cursor]) -> Result<()> {
        self.progress.positions = cursors.iter().map(|cursor| (cursor.partition, cursor.offset)).collect();
        self.progress.round.clear();
        self.decoded.clear();
        Ok(())
    }

    fn pause(&mut self, partition: u32) -> Result<()> {
        self.progress.positions.remove(&partition);
        self.progress.round.retain(|&waiting| waiting != partition);
        self.decoded.retain(|received| received.partition != partition);
        Ok(())
    }

    fn next(&mut self, wait: Duration, spares: &mut Spares, stop: &dyn Stop) -> Result<Option<Event>> {
        if self.decoded.is_empty() {
            let began = Instant::now();
            loop {
                self.decoded = self.next_chunk(spares, stop)?.into();
                let Some(left) = wait.checked_sub(began.elapsed()).filter(|_| self.decoded.is_empty()) else { break };
                std::thread::sleep(left.min(POLL_PERIOD));
            }
        }
        Ok(self.decoded.pop_front().map(Event::Message))
    }
}

impl ReadState {
    /// Where to read next, if any partition is behind its head.
    fn next_turn(&mut self, file: &Transaction<'_>) -> Step<Option<Cursor>> {
        let version = file.prepare_cached("PRAGMA data_version")?.query_row([], |row| row.get(0))?;
        if self.version != Some(version) {
            (self.bounds, self.version) = (bounds(file, self.topic)?, Some(version));
        }
        let held = |partition: u32| self.bounds.get(partition as usize).cloned().unwrap_or_default();
        if self.round.is_empty() {
            let behind = self.positions.iter().filter(|(partition, position)| **position != held(**partition).end);
            self.round.extend(behind.map(|(partition, _)| partition));
        }
        let Some(&partition) = self.round.front() else { return Ok(None) };
        let cursor = Cursor { partition, offset: self.positions[&partition] };
        cursor.check_within(&held(partition))?;
        Ok(Some(cursor))
    }
}

/// The messages from `cursor` to the end of its chunk.
fn read_chunk(file: &Transaction<'_>, topic: i64, cursor: Cursor, spares: &mut Spares) -> Step<Vec<Received>> {
    let Cursor { partition, offset: wanted } = cursor;
    let damaged =
        |what: &str| Error::damaged(format!("partition {partition}: the log is damaged at offset {wanted}: {what}"));
    let mut query = file.prepare_cached(
        "SELECT first, next, publish_micros, crc32, body FROM chunks
         WHERE topic = ? AND number = ? AND next > ? ORDER BY next LIMIT 1",
    )?;
    let mut rows = query.query(params![topic, partition, wanted as i64])?;
    let row = rows.next()?.ok_or_else(|| damaged("messages are missing"))?;
    let (offsets, publish_time) = (offset(row, 0)?..offset(row, 1)?, time::from_micros(row.get(2)?));
    let mut body = Body(row.get_ref(4)?.as_blob()?);
    if !offsets.contains(&wanted) {
        return Err(damaged(&format!("messages are missing; the next is at offset {}", offsets.start)).into());
    }
    if crc32fast::hash(body.0) != row.get::<_, u32>(3)? {
        return Err(damaged(&format!("a checksum does not match; the next chunk is at offset {}", offsets.end)).into());
    }
    let mut messages = Vec::with_capacity(((offsets.end - wanted) as usize).min(body.0.len()));
    for offset in offsets {
        let message = body.message(spares).ok_or_else(|| damaged("a message is malformed"))?;
        messages.extend((offset >= wanted).then_some(Received { message, partition, offset, publish_time }));
    }
    if body.0.is_empty() { Ok(messages) } else { Err(damaged("a chunk has more messages than offsets").into()) }
}
