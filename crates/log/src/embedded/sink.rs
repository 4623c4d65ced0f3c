//! Writes to the embedded log. One thread stores all that has gathered in one transaction, and syncs once for it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use rusqlite::{Transaction, params};

use super::topic::{EmbeddedTopic, check_not_deleted};
use super::{chunk, schemas};
use crate::acks::Acks;
use crate::backend::{Sink, Topic};
use crate::database::{Connection, Durability, Step};
use crate::message::Outgoing;
use crate::options::ParsedOptions;
use crate::stop::{Stop, lock_or_stop};
use crate::time;
use crate::worker::Worker;
use rangeio_avro::Result;
use rangeio_avro::internal::lock;

/// A reader decodes a chunk at once, and a trim frees whole chunks.
const CHUNK_BYTES: usize = 256 << 10;

pub(super) struct EmbeddedSink {
    writer: Worker,
    topic: EmbeddedTopic,
    pending: Arc<Mutex<Batch>>,
    batch_messages: usize,
    batch_bytes: usize,
}

#[derive(Default)]
struct Batch {
    partitions: BTreeMap<u32, Vec<Chunk>>,
    messages: usize,
    charge: usize,
    began: Option<Instant>,
    is_due: bool,
}

#[derive(Default)]
struct Chunk {
    body: Vec<u8>,
    messages: u32,
    charge: usize,
}

impl EmbeddedSink {
    pub(super) fn start(
        topic: EmbeddedTopic,
        options: &ParsedOptions,
        acks: Arc<Acks>,
        stop: &dyn Stop,
    ) -> Result<Self> {
        let pending = Arc::<Mutex<Batch>>::default();
        let writer = Writer {
            connection: topic.database.connect(stop)?.leaving_spare_room(),
            topic: topic.id,
            pending: pending.clone(),
            delay: options.batch_delay,
            acks: acks.clone(),
        };
        let writer = Worker::start("rangeio-write", |stop| writer.run(stop), move |error| drop(acks.fail(error)))?;
        Ok(Self { writer, topic, pending, batch_messages: options.batch_messages, batch_bytes: options.batch_bytes })
    }
}

impl Sink for EmbeddedSink {
    fn partitions(&self, stop: &dyn Stop) -> Result<u32> {
        self.topic.partitions(stop)
    }

    fn keep_schema(&self, schema: &str, stop: &dyn Stop) -> Result<()> {
        lock_or_stop(&self.topic.connection, stop)?.write(Durability::Synced, stop, |file| {
            check_not_deleted(file, self.topic.id).and_then(|()| schemas::keep(file, self.topic.id, schema))
        })
    }

    fn send(&self, message: &Outgoing<'_>) -> Result<()> {
        let mut batch = lock(&self.pending);
        let chunks = batch.partitions.entry(message.partition).or_default();
        let mut open = match chunks.pop_if(|last| last.charge + message.charge <= CHUNK_BYTES) {
            Some(open) => open,
            // A partition that has filled one chunk is likely to fill the next.
            None => Chunk { body: Vec::with_capacity(chunks.last().map_or(0, |_| CHUNK_BYTES)), ..Chunk::default() },
        };
        chunk::append(message, &mut open.body);
        (open.messages, open.charge) = (open.messages + 1, open.charge + message.charge);
        chunks.push(open);

        (batch.messages, batch.charge) = (batch.messages + 1, batch.charge + message.charge);
        let fills = !batch.is_due && (batch.messages >= self.batch_messages || batch.charge >= self.batch_bytes);
        if fills || batch.began.is_none() {
            batch.began.get_or_insert_with(Instant::now);
            batch.is_due |= fills;
            self.writer.wake();
        }
        Ok(())
    }

    fn hurry(&self) {
        let mut batch = lock(&self.pending);
        batch.is_due = batch.messages > 0;
        self.writer.wake();
    }
}

struct Writer {
    connection: Connection,
    topic: i64,
    pending: Arc<Mutex<Batch>>,
    delay: Duration,
    acks: Arc<Acks>,
}

impl Writer {
    fn run(mut self, stop: &dyn Stop) -> Result<()> {
        while let Some(batch) = self.next_batch(stop) {
            self.connection.write(Durability::Synced, stop, |file| store(file, self.topic, &batch))?;
            for (partition, chunks) in batch.partitions {
                chunks.iter().for_each(|chunk| self.acks.acknowledge(partition, chunk.messages.into(), chunk.charge));
            }
        }
        Ok(())
    }

    fn next_batch(&self, stop: &dyn Stop) -> Option<Batch> {
        while !stop.is_set() {
            let mut batch = lock(&self.pending);
            let left = batch.began.map(|began| self.delay.saturating_sub(began.elapsed()));
            if batch.is_due || left == Some(Duration::ZERO) {
                return Some(std::mem::take(&mut batch));
            }
            drop(batch);
            left.map_or_else(thread::park, thread::park_timeout);
        }
        None
    }
}

fn store(file: &Transaction<'_>, topic: i64, batch: &Batch) -> Step<()> {
    check_not_deleted(file, topic)?;
    // Publish times never fall within a partition, even if the clock does.
    let mut reserve = file.prepare_cached(
        "UPDATE partitions SET head = head + ?3, publish_micros = max(publish_micros, ?4)
         WHERE topic = ?1 AND number = ?2 RETURNING head - ?3, publish_micros",
    )?;
    let mut insert = file.prepare_cached("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?)")?;
    let now = time::to_micros(SystemTime::now());
    for (partition, chunks) in &batch.partitions {
        let messages: i64 = chunks.iter().map(|chunk| i64::from(chunk.messages)).sum();
        let (mut first, published): (i64, i64) =
            reserve.query_row(params![topic, partition, messages, now], |row| row.try_into())?;
        for Chunk { body, messages, .. } in chunks {
            let next = first + i64::from(*messages);
            insert.execute(params![topic, partition, first, next, published, crc32fast::hash(body), body])?;
            first = next;
        }
    }
    Ok(())
}
