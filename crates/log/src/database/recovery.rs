//! Joins the journal's users. The first of them checks what a crash has left before SQLite recovers it.

use std::collections::BTreeMap;
use std::{fs, io};

use super::files::{Files, Part};
use super::journal::{self, Header};
use super::pages::read_or_zero;
use super::seal::{self, Lineage};
use super::shared::Shared;

/// A file without tables has one page.
const LARGEST_PAGE: u64 = 1 << 16;

impl Files {
    /// Joins those who use the journal, unless one of the three files has been replaced under them.
    pub(super) fn join(&mut self) -> io::Result<Option<&mut Shared>> {
        while self.shared.is_none() {
            let (journal, index) = (self.part(Part::Journal)?, self.main.sidecar("-shm")?);
            self.main.unmark()?;
            let has_same_sidecars = self.main.mark([journal, &index])?;
            if has_same_sidecars && index.mark([&self.main, journal])? {
                self.shared = Some(Shared::new(index));
                break;
            }
            if !has_same_sidecars || journal.metadata()?.len() > 0 {
                self.is_mismatched = true;
                return Err(io::Error::other("the files do not belong together"));
            }
            // The index is all that is left of a deleted log.
            fs::remove_file(index.path())?;
        }
        let Some(mut shared) = self.shared.take() else { return Ok(None) };
        let is_joined = shared.join(|index| self.prepare_recovery(index));
        self.is_journal_damaged = is_joined.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::InvalidData);
        let is_joined = is_joined?;
        Ok(Some(self.shared.insert(shared)).filter(|_| is_joined))
    }

    /// Fails with `InvalidData` if the journal has lost commits that those who used `index` before had synced.
    fn prepare_recovery(&mut self, index: &Shared) -> io::Result<()> {
        let journal = self.part(Part::Journal)?;
        if journal.metadata()?.len() == 0 && self.main.metadata()?.len() <= LARGEST_PAGE {
            return Ok(());
        }
        if let Some((salt, frames)) = index.needed_frames()?
            && !journal::is_whole(journal, salt, frames)?
            // One who may only read cannot keep a writer from moving on meanwhile.
            && index.needed_frames()? == Some((salt, frames))
        {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.renew_stale_seals(index.file.is_writable() && journal.is_writable())
    }

    /// A power cut can keep a frame's last block from the disk. If the old block differs only in its seal, the
    /// journal's checksum holds and vouches for all the rest, so the page is good and must not count as damaged.
    fn renew_stale_seals(&mut self, may_write: bool) -> io::Result<()> {
        let (stale, page_size) = self.find_stale_seals()?;
        let mut page = vec![0; page_size];
        for (&number, &offset) in &stale {
            read_or_zero(self.part(Part::Journal)?, &mut page, offset)?;
            if may_write {
                self.write_sealed(&mut page, offset)?;
            } else {
                self.tolerated.insert((number, seal::checksum(&page)));
            }
        }
        if may_write && !stale.is_empty() { self.part(Part::Journal)?.sync_data() } else { Ok(()) }
    }

    /// Where the journal has each page whose last committed version has a stale seal, and the size of a page.
    fn find_stale_seals(&self) -> io::Result<(BTreeMap<u32, u64>, usize)> {
        let journal = self.part(Part::Journal)?;
        let header = Header::read(journal)?;
        let (mut stale, mut pending, mut pages, mut page_size) = (BTreeMap::new(), Vec::new(), 0, 0);
        let (mut first, mut pending_first) = (None, None);
        journal::scan(journal, &header, |frame| {
            let mut is_stale = !seal::is_intact(frame.page);
            if frame.page_number == 1 {
                // An earlier journal may have had the very same page here.
                is_stale |= frame.page.last_chunk().is_some_and(|seal| Lineage::of(seal).era != header.salt());
                pending_first = Some(frame.page.to_vec());
            }
            pending.push((frame.page_number, is_stale.then_some(frame.page_offset)));
            let Some(size) = frame.commit else { return };
            (pages, page_size, first) = (size, frame.page.len(), pending_first.take().or(first.take()));
            for (number, offset) in pending.drain(..) {
                match offset {
                    Some(offset) => stale.insert(number, offset),
                    None => stale.remove(&number),
                };
            }
        })?;
        if !stale.is_empty() {
            let mut stored = vec![0; page_size];
            read_or_zero(&self.main, &mut stored, 0)?;
            let first = first.as_ref().unwrap_or(&stored);
            let is_sealed = seal::are_in_use(first) || seal::have_room(first) && seal::are_in_use(&stored);
            stale.retain(|&number, _| is_sealed && number <= pages);
        }
        Ok((stale, page_size))
    }
}
