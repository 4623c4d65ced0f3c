-- What a deduplicating reader adds to the tables of schema.sql. A file without them has nothing to say here.

-- Offsets, from first up to but not including next, that were found empty after ids had been seen there.
CREATE TABLE IF NOT EXISTS gaps (
    scope INTEGER NOT NULL,
    number INTEGER NOT NULL,
    first INTEGER NOT NULL,
    next INTEGER NOT NULL,
    found_millis INTEGER NOT NULL,
    PRIMARY KEY (scope, number, next)
) STRICT, WITHOUT ROWID;

-- The last message read in each partition, as JSON. See history.rs.
CREATE TABLE IF NOT EXISTS witnesses (
    scope INTEGER NOT NULL,
    number INTEGER NOT NULL,
    witness TEXT NOT NULL,
    PRIMARY KEY (scope, number)
) STRICT, WITHOUT ROWID;
