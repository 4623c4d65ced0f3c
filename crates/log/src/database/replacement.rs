//! Notices that the files were deleted, renamed or overwritten, of which SQLite knows nothing.

use std::io;
use std::sync::atomic::Ordering::SeqCst;

use super::files::Files;
use super::journal::{self, FRAME_HEADER};
use super::pages::bytes_at;
use super::seal::{self, Lineage};
use rangeio_avro::{Error, ErrorKind, Result};

impl Files {
    pub(super) fn check_in_place(&mut self) -> Result<()> {
        let open = [Some(&self.main), self.journal.as_ref(), self.shared.as_ref().map(|shared| &shared.file)];
        let cause = if let Some(moved) = open.into_iter().flatten().find(|file| file.has_moved()) {
            let name = moved.path().file_name().unwrap_or_default().display();
            format!("{name} was deleted, renamed or replaced while the log was in use")
        } else if self.has_foreign_journal().map_err(|error| Error::io(&error))? {
            "the file or its journal was replaced; stop all programs that use the log, and if you have restored a \
             backup, delete the -wal and -shm files and restore it again"
                .to_owned()
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Changed, cause))
    }

    /// Whether the journal continues something other than what the file holds.
    pub(super) fn has_foreign_journal(&mut self) -> io::Result<bool> {
        // Twice, because a read that meets a checkpoint's write may get a part of it.
        self.is_mismatched = self.is_mismatched || self.looks_overwritten()? && self.looks_overwritten()?;
        Ok(self.is_mismatched)
    }

    /// Whether the next transaction may start the journal over. It must then write the first page, whose era tells
    /// the file from its backups.
    pub(super) fn needs_new_era(&self) -> bool {
        self.shared.as_ref().and_then(|shared| shared.progress()).is_none_or(|now| now.copied == now.frames)
    }

    fn looks_overwritten(&self) -> io::Result<bool> {
        let (Some(journal), Some(shared)) = (&self.journal, &self.shared) else { return Ok(false) };
        let Some(seal_offset) = self.page_size.checked_sub(seal::BYTES as u64) else { return Ok(false) };
        let noted = shared.note().map(|note| (note, note.load(SeqCst)));
        let Some(progress) = shared.progress() else { return Ok(false) };
        let (header, seal) = (bytes_at::<100>(&self.main, 0)?, bytes_at(&self.main, seal_offset)?);
        let first_frame = Lineage::of(&bytes_at(journal, journal::HEADER + FRAME_HEADER + seal_offset)?);
        if shared.progress() != Some(progress) {
            return Ok(false);
        }
        // This holds after a crash too: the file is as the journal found it, or has a first page from the journal.
        let is_ours = progress.frames > 0 && first_frame.era == progress.salt.to_ne_bytes();
        if is_ours && ![first_frame.continues, first_frame.era].contains(&Lineage::of(&seal).era) {
            return Ok(true);
        }
        // Only a checkpoint changes the file, so all connections must find the same between two of them.
        let Some((note, noted)) = noted.filter(|_| progress.copied == progress.attempted) else { return Ok(false) };
        let moment = progress.salt.wrapping_add(progress.copied);
        let found = u64::from(moment) << 32 | u64::from(crc32fast::hash(&[&header[..], &seal].concat()));
        if noted != 0 && noted >> 32 == found >> 32 {
            return Ok(noted != found);
        }
        // If another connection was quicker, its note is as good.
        let _ = note.compare_exchange(noted, found, SeqCst, SeqCst);
        Ok(false)
    }
}
