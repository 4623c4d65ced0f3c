//! Opens the sidecars, which are the files beside the log: its journal and the journal's index.
//!
//! They outlast their users, so they can miss a `chown` or `chmod` of the log.

use std::{fs, io};

use rusqlite::ffi::{SQLITE_LOCK_EXCLUSIVE, SQLITE_LOCK_SHARED};

use super::files::Files;
use super::journal::Header;
use super::open_file::OpenFile;

const SUFFIXES: [&str; 2] = ["-wal", "-shm"];
/// The file that readers lock. Each of them also has a connection.
pub(crate) const READERS: &str = "-readers";

impl Files {
    /// SQLite calls this with a shared lock on the file.
    pub(super) fn open_journal(&mut self) -> io::Result<()> {
        let mut opened = self.open_sidecars();
        if opened.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
            && self.main.is_writable()
            && !self.main.is_marked_by_others()?
        {
            self.raise_lock(SQLITE_LOCK_EXCLUSIVE)?;
            if self.remove_blank_sidecars().unwrap_or(false) {
                opened = self.open_sidecars();
            }
            self.lower_lock(SQLITE_LOCK_SHARED)?;
        }
        self.journal = Some(opened?);
        if self.main.sidecar_path(READERS).exists() {
            // Only for its owner and mode. Whoever needs it reports a failure.
            drop(self.main.sidecar(READERS));
        }
        Ok(())
    }

    /// Gives the journal.
    fn open_sidecars(&self) -> io::Result<OpenFile> {
        let [journal, index] = SUFFIXES.map(|suffix| {
            let opened = self.main.sidecar(suffix).and_then(|sidecar| {
                let falls_short = self.main.is_writable() && !sidecar.is_writable();
                if falls_short { Err(io::Error::from_raw_os_error(libc::EACCES)) } else { Ok(sidecar) }
            });
            opened.map_err(|error| {
                let path = self.main.sidecar_path(suffix);
                let advice = match error.kind() {
                    io::ErrorKind::PermissionDenied if path.exists() => "; give it the owner and mode of the log",
                    _ => "",
                };
                io::Error::new(error.kind(), format!("cannot open {}: {error}{advice}", path.display()))
            })
        });
        journal.and_then(|journal| index.map(|_| journal))
    }

    /// Says no if the journal may hold commits.
    fn remove_blank_sidecars(&self) -> io::Result<bool> {
        let [journal, index] = SUFFIXES.map(|suffix| self.main.sidecar_path(suffix));
        if !Header::read(&*OpenFile::open(&journal, false)?)?.is_blank() {
            return Ok(false);
        }
        drop(fs::remove_file(self.main.sidecar_path(READERS)));
        fs::remove_file(index).and_then(|()| fs::remove_file(journal)).map(|()| true)
    }
}
