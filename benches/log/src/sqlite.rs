//! Plain SQLite: a row for each message, in synced transactions of rangeio's batch size.

use std::time::Instant;

use rusqlite::{Connection, params};

use crate::{DATA_BYTES, FIXED_ID, Result, Run, Timed, data, key};

const BATCH: u64 = 1_000;

fn open(run: &Run) -> Result<Connection> {
    let connection = Connection::open(&run.address)?;
    connection.execute_batch(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         CREATE TABLE IF NOT EXISTS messages (key BLOB, data BLOB, id BLOB)",
    )?;
    Ok(connection)
}

pub fn write(run: &Run) -> Result<Timed> {
    let (mut connection, data, mut rows) = (open(run)?, data(), 0);
    let began = Instant::now();
    for first in (0..run.messages).step_by(BATCH as usize) {
        let transaction = connection.transaction()?;
        let mut insert = transaction.prepare_cached("INSERT INTO messages VALUES (?, ?, ?)")?;
        for number in first..run.messages.min(first + BATCH) {
            rows += insert.execute(params![key(number), data, FIXED_ID])?;
        }
        drop(insert);
        transaction.commit()?;
    }
    Ok((began.elapsed(), (rows * DATA_BYTES) as u64))
}

pub fn read(run: &Run) -> Result<Timed> {
    let (connection, mut bytes) = (open(run)?, 0);
    let began = Instant::now();
    let mut query = connection.prepare("SELECT key, data, id FROM messages")?;
    for row in query.query_map([], |row| <(Vec<u8>, Vec<u8>, Vec<u8>)>::try_from(row))? {
        bytes += row?.1.len() as u64;
    }
    Ok((began.elapsed(), bytes))
}
