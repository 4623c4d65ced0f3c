//! The schemas of the records that were imported into a topic. The first import makes their table.

use rusqlite::{Transaction, params};

use crate::database::Step;
use rangeio_avro::Error;
use rangeio_avro::internal::are_confusable;

const TABLE: &str =
    "CREATE TABLE IF NOT EXISTS schemas (id INTEGER PRIMARY KEY, topic INTEGER NOT NULL, text TEXT NOT NULL) STRICT";

fn has_table(file: &Transaction<'_>) -> Step<bool> {
    Ok(file.prepare_cached("SELECT 1 FROM sqlite_schema WHERE name = 'schemas'")?.exists([])?)
}

/// Oldest first.
pub(super) fn of_topic(file: &Transaction<'_>, topic: i64) -> Step<Vec<String>> {
    if !has_table(file)? {
        return Ok(Vec::new());
    }
    let mut query = file.prepare_cached("SELECT text FROM schemas WHERE topic = ? ORDER BY id")?;
    Ok(query.query_map([topic], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
}

pub(super) fn keep(file: &Transaction<'_>, topic: i64, schema: &str) -> Step<()> {
    let stored = of_topic(file, topic)?;
    if stored.iter().any(|other| other == schema) {
        return Ok(());
    }
    for other in &stored {
        if are_confusable(schema, other)? {
            let cause = "the topic has messages of a schema that differs from this one only in logical types, \
                         and a fingerprint cannot tell the two apart";
            let advice = "give the earlier schema as the reader schema, or choose another topic";
            return Err(Error::mismatch(cause).with_advice(advice).into());
        }
    }
    file.execute_batch(TABLE)?;
    Ok(file.execute("INSERT INTO schemas (topic, text) VALUES (?, ?)", params![topic, schema]).map(drop)?)
}

pub(super) fn delete(file: &Transaction<'_>, topic: i64) -> Step<()> {
    if has_table(file)? {
        file.execute("DELETE FROM schemas WHERE topic = ?", [topic])?;
    }
    Ok(())
}
