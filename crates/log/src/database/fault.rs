//! How a step within a transaction fails.

use rangeio_avro::Error;

/// What ends a transaction early.
pub(crate) enum Fault {
    Sqlite(rusqlite::Error),
    Own(Error),
}

pub(crate) type Step<T> = std::result::Result<T, Fault>;

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sqlite(error)
    }
}

impl From<rusqlite::types::FromSqlError> for Fault {
    fn from(error: rusqlite::types::FromSqlError) -> Self {
        Self::Own(Error::damaged(format!("the log is damaged: {error}")))
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Own(error)
    }
}
