-- The tables of an embedded log, and of a file that only holds seen ids, in format versions 1 and 2.
-- embedded/schemas.rs adds one more when it is needed.

CREATE TABLE topics (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    identity TEXT NOT NULL
) STRICT;

-- A partition holds the offsets from start up to, but not including, head.
CREATE TABLE partitions (
    topic INTEGER NOT NULL,
    number INTEGER NOT NULL,
    start INTEGER NOT NULL DEFAULT 0,
    head INTEGER NOT NULL DEFAULT 0,
    publish_micros INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (topic, number)
) STRICT, WITHOUT ROWID;

-- Consecutive messages that were published together. The body's layout is in embedded/chunk.rs.
CREATE TABLE chunks (
    topic INTEGER NOT NULL,
    number INTEGER NOT NULL,
    first INTEGER NOT NULL,
    next INTEGER NOT NULL,
    publish_micros INTEGER NOT NULL,
    crc32 INTEGER NOT NULL,
    body BLOB NOT NULL
) STRICT;
CREATE INDEX chunks_in_order ON chunks (topic, number, next, publish_micros);

CREATE TABLE subscriptions (
    name TEXT PRIMARY KEY,
    topic INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE cursors (
    subscription TEXT NOT NULL,
    number INTEGER NOT NULL,
    next INTEGER NOT NULL,
    PRIMARY KEY (subscription, number)
) STRICT, WITHOUT ROWID;

-- One set of seen ids: for a topic, a subscription, a source of ids and a time domain.
CREATE TABLE scopes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    hash_key BLOB NOT NULL
) STRICT;

-- Ids that were first seen in one batch. The entries' layout is in dedupe/seen_id.rs.
CREATE TABLE sightings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope INTEGER NOT NULL,
    crc32 INTEGER NOT NULL,
    entries BLOB NOT NULL
) STRICT;
CREATE INDEX sightings_in_order ON sightings (scope, id);

-- Each partition's committed cursor, and the watermark there.
CREATE TABLE progress (
    scope INTEGER NOT NULL,
    number INTEGER NOT NULL,
    next INTEGER NOT NULL,
    watermark_millis INTEGER NOT NULL,
    PRIMARY KEY (scope, number)
) STRICT, WITHOUT ROWID;

-- Changed to make a transaction that has nothing else to write sync the file.
CREATE TABLE syncs (count INTEGER NOT NULL) STRICT;
INSERT INTO syncs VALUES (0);
