//! Checks a file against itself, where no seal vouches for it.

use std::collections::BTreeSet;

use rusqlite::{Connection, OptionalExtension};

use super::fault::Step;
use rangeio_avro::Error;

/// Each finds a row if what it names is wrong. They read little, however many messages there are.
const TABLE_CHECKS: [(&str, &str); 4] = [
    (
        "a topic's partitions",
        "SELECT 1 FROM topics FULL JOIN partitions ON topic = id GROUP BY id
         HAVING id IS NULL OR min(number) IS NOT 0 OR max(number) + 1 != count(DISTINCT number)",
    ),
    (
        "a partition's bounds",
        "SELECT 1 FROM partitions AS p
         WHERE head != coalesce((SELECT max(next) FROM chunks WHERE (topic, number) = (p.topic, p.number)), start)
         OR (SELECT p.start NOT BETWEEN first AND next - 1 FROM chunks
             WHERE (topic, number) = (p.topic, p.number) ORDER BY next LIMIT 1)",
    ),
    ("a subscription's topic", "SELECT 1 FROM subscriptions WHERE topic NOT IN (SELECT id FROM topics)"),
    (
        "a cursor's partition",
        "SELECT 1 FROM cursors AS c WHERE NOT EXISTS (
             SELECT 1 FROM subscriptions JOIN partitions USING (topic) WHERE name = subscription AND number = c.number)",
    ),
];

const WHOLE_FILE_CHECKS: [(&str, &str); 3] = [
    ("its pages", "SELECT 1 FROM pragma_integrity_check(1) WHERE integrity_check != 'ok'"),
    ("a chunk's partition", "SELECT 1 FROM chunks WHERE (topic, number) NOT IN (SELECT topic, number FROM partitions)"),
    (
        "the chunks' offsets",
        "SELECT 1 FROM (SELECT first, lag(next) OVER (PARTITION BY topic, number ORDER BY next) AS expected FROM chunks)
         WHERE first != expected",
    ),
];

pub(super) fn check_tables(sqlite: &Connection) -> Step<()> {
    run(sqlite, &TABLE_CHECKS)
}

pub(super) fn check_whole_file(sqlite: &Connection) -> Step<()> {
    run(sqlite, &WHOLE_FILE_CHECKS).and_then(|()| check_tables(sqlite))
}

fn run(sqlite: &Connection, checks: &[(&str, &str)]) -> Step<()> {
    for (subject, query) in checks {
        if sqlite.query_row(query, [], |_| Ok(())).optional()?.is_some() {
            return Err(Error::damaged(format!("the log is damaged: a check of {subject} has failed")).into());
        }
    }
    Ok(())
}

/// The pages with rows that only their seals protect. Chunks have checksums of their own.
pub(super) fn pages_that_need_seals(sqlite: &Connection) -> Step<BTreeSet<u32>> {
    let mut query = sqlite.prepare("SELECT pageno FROM dbstat WHERE name NOT IN ('chunks', 'chunks_in_order')")?;
    Ok(query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
}
