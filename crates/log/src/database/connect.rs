//! Opens or creates the file, and brings it up to the current format.

use rusqlite::OpenFlags;

use super::connection::Connection;
use super::location::Database;
use super::{format, vfs};
use crate::stop::Stop;
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, ErrorKind, Result};

impl Database {
    pub(crate) fn connect(&self, stop: &dyn Stop) -> Result<Connection> {
        let missing = || self.locate(Error::new(ErrorKind::NotFound, "there is no log here; create a topic first"));
        if !self.path().try_exists().map_err(|error| self.locate(Error::io(&error)))? {
            return Err(missing());
        }
        let (connection, is_blank) = self.open(OpenFlags::empty(), stop)?;
        if is_blank { Err(missing()) } else { self.make_current(connection, stop) }
    }

    pub(crate) fn connect_or_create(&self, stop: &dyn Stop) -> Result<Connection> {
        let (mut connection, is_blank) = self.open(OpenFlags::SQLITE_OPEN_CREATE, stop)?;
        if is_blank {
            self.retry_on(&connection.files, stop, || format::create(&mut connection.sqlite))?;
        }
        self.make_current(connection, stop)
    }

    fn make_current(&self, mut connection: Connection, stop: &dyn Stop) -> Result<Connection> {
        let files = connection.files.clone();
        if self.retry_on(&files, stop, || format::seal_pages(&mut connection.sqlite, &files))? {
            // It remembers its pages without their seals.
            connection = self.open(OpenFlags::empty(), stop)?.0;
        }
        lock(&connection.files).keep_sidecars();
        Ok(connection)
    }

    /// Also says whether the file is still blank.
    fn open(&self, extra: OpenFlags, stop: &dyn Stop) -> Result<(Connection, bool)> {
        let has_journal = self.sidecar("-wal").exists();
        let (sqlite, files) = self.retry(stop, || Ok(vfs::connect(self.path(), extra)?))?;
        let is_blank = self.retry_on(&files, stop, || format::configure(&sqlite, has_journal))?;
        lock(&files).keeps_sidecars = !is_blank;
        Ok((Connection::new(sqlite, files, self.clone()), is_blank))
    }
}
