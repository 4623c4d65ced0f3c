//! What one connection reads, writes and locks: the file, its journal and the journal's index.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rusqlite::ffi::{SQLITE_LOCK_EXCLUSIVE, SQLITE_LOCK_RESERVED, SQLITE_LOCK_SHARED};

use super::journal::{self, FRAME_HEADER, Header};
use super::open_file::{Lock, OpenFile};
use super::pages::{bytes_at, is_page_size, read_or_zero};
use super::seal::{self, Lineage};
use super::shared::Shared;
use super::space;

/// The bytes that every SQLite locks.
const PENDING: i64 = 1 << 30;
const RESERVED: i64 = PENDING + 1;
const SHARED: Range<i64> = PENDING + 2..PENDING + 512;

/// The journal keeps this much of the disk, so that commits and trims work when that is full.
const JOURNAL_ROOM: u64 = 1 << 20;
/// The file keeps this much after its end, for the cursors and seen ids of those who read it on a full disk.
const SPARE_ROOM: u64 = 1 << 19;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Main,
    Journal,
}

/// A page's number, and the checksum of what it holds.
pub(super) type PageVersion = (u32, u32);

pub(super) struct Files {
    pub(super) main: OpenFile,
    pub(super) journal: Option<OpenFile>,
    pub(super) shared: Option<Shared>,
    lock_level: i32,
    is_folder_synced: bool,
    is_commit_synced: bool,
    /// As the latest reading of the first page showed.
    pub(super) page_size: u64,
    pub(super) is_sealed: bool,
    /// Every page is being written anew, with room for a seal.
    pub(super) is_being_sealed: bool,
    /// Pages go from the journal into the file as they are.
    pub(super) is_checkpointing: bool,
    /// The file is known to be a log, so its journal and index are kept for the room that they hold.
    pub(super) keeps_sidecars: bool,
    pub(super) may_use_spare_room: bool,
    /// The journal is not this file's, and must never be copied into it.
    pub(super) is_mismatched: bool,
    pub(super) is_journal_damaged: bool,
    /// Pages that were read with a broken seal. Reading one fails unless it is tolerated, or all are.
    pub(super) damaged: BTreeSet<PageVersion>,
    pub(super) tolerated: BTreeSet<PageVersion>,
    pub(super) tolerates_all: bool,
    /// An audit has refused a page, and is too slow to repeat for each call.
    pub(super) is_beyond_tolerance: bool,
    /// What is behind SQLite's latest "disk I/O error".
    pub(super) failure: Option<String>,
    sealed_page: Vec<u8>,
}

impl Files {
    pub(super) fn open(path: &Path, may_create: bool) -> io::Result<Self> {
        Ok(Self {
            main: OpenFile::open(path, may_create)?,
            journal: None,
            shared: None,
            lock_level: 0,
            is_folder_synced: false,
            is_commit_synced: false,
            is_journal_damaged: false,
            page_size: 0,
            is_sealed: false,
            is_being_sealed: false,
            is_checkpointing: false,
            keeps_sidecars: false,
            may_use_spare_room: true,
            is_mismatched: false,
            damaged: BTreeSet::new(),
            tolerated: BTreeSet::new(),
            tolerates_all: false,
            is_beyond_tolerance: false,
            failure: None,
            sealed_page: Vec::new(),
        })
    }

    pub(super) fn part(&self, part: Part) -> io::Result<&OpenFile> {
        match part {
            Part::Main => Ok(&self.main),
            Part::Journal => self.journal.as_ref().ok_or(io::ErrorKind::NotFound.into()),
        }
    }

    pub(super) fn keep_sidecars(&mut self) {
        self.keeps_sidecars = true;
        // On a disk that is full already, a later call takes the room.
        drop(self.part(Part::Journal).and_then(|journal| space::keep(journal, JOURNAL_ROOM)));
        drop(self.main.metadata().and_then(|main| space::keep(&self.main, main.len() + SPARE_ROOM)));
    }

    /// Says whether the file had all the bytes. Fails with `InvalidData` at a broken seal.
    pub(super) fn read(&mut self, part: Part, buffer: &mut [u8], offset: u64) -> io::Result<bool> {
        let is_whole = read_or_zero(self.part(part)?, buffer, offset)?;
        if !is_page_size(buffer.len()) || self.is_checkpointing {
            return Ok(is_whole);
        }
        if seal::is_first(buffer) && (part == Part::Journal || offset == 0) {
            self.page_size = u64::from(buffer[16]) << 8 | u64::from(buffer[17]) << 16;
            // Until it has seen the first page in the journal, SQLite may assume another size.
            self.is_sealed = self.page_size == buffer.len() as u64 && seal::are_in_use(buffer);
            // It reads the file's own first page to learn that there is a journal, which a checkpoint may be changing.
            if self.journal.is_none() {
                return Ok(is_whole);
            }
        }
        if self.is_sealed && !seal::is_intact(buffer) {
            let number = match part {
                Part::Main => (offset / buffer.len() as u64) as u32 + 1,
                Part::Journal => u32::from_be_bytes(bytes_at(self.part(part)?, offset.saturating_sub(FRAME_HEADER))?),
            };
            let version = (number, seal::checksum(buffer));
            if !self.tolerated.contains(&version) {
                self.damaged.insert(version);
                if !self.tolerates_all {
                    return Err(io::ErrorKind::InvalidData.into());
                }
            }
        }
        Ok(is_whole)
    }

    pub(super) fn write(&mut self, part: Part, bytes: &[u8], offset: u64) -> io::Result<()> {
        if part == Part::Journal && bytes.len() as u64 == FRAME_HEADER {
            self.is_commit_synced = false;
            // A commit's frame has the file's new size. Without room for that, the journal could never be emptied.
            let pages = u32::from_be_bytes(bytes.as_chunks().0[1]);
            if pages > 0 {
                let size = u64::from(pages) * self.page_size;
                match space::keep(&self.main, size + SPARE_ROOM) {
                    Err(_) if self.may_use_spare_room => space::reserve(&self.main, size)?,
                    outcome => outcome?,
                }
            }
        }
        if part == Part::Main || !is_page_size(bytes.len()) || !(self.is_sealed || self.is_being_sealed) {
            return self.part(part)?.write_all_at(bytes, offset);
        }
        let mut page = std::mem::take(&mut self.sealed_page);
        bytes.clone_into(&mut page);
        let outcome = self.write_sealed(&mut page, offset);
        self.sealed_page = page;
        outcome
    }

    /// Seals `page`, and writes it to the journal.
    pub(super) fn write_sealed(&self, page: &mut [u8], offset: u64) -> io::Result<()> {
        let (journal, mut lineage) = (self.part(Part::Journal)?, Lineage::default());
        let header = Header::read(journal)?;
        let is_first_frame = offset == journal::page_offset(0, page.len());
        if is_first_frame {
            lineage.continues = Lineage::of(&bytes_at(&self.main, (page.len() - seal::BYTES) as u64)?).era;
        }
        if is_first_frame || seal::is_first(page) {
            lineage.era = header.salt();
        }
        seal::apply(page, lineage, &header);
        journal.write_all_at(page, offset)
    }

    pub(super) fn truncate(&mut self, part: Part, mut size: u64) -> io::Result<()> {
        let file = self.part(part)?;
        if part == Part::Journal && size == 0 && self.keeps_sidecars {
            // Without its header it counts as empty. That must be on the disk before its end is cut off.
            if !Header::read(file)?.is_blank() {
                file.write_all_at(&[0; journal::HEADER as usize], 0)?;
                file.sync_data()?;
            }
            size = JOURNAL_ROOM;
        }
        // Even a cut at its end would free the room that is reserved after it.
        if size < file.metadata()?.len() || part == Part::Main && size > file.metadata()?.len() {
            file.set_len(size)?;
        }
        Ok(())
    }

    pub(super) fn sync(&mut self, part: Part) -> io::Result<()> {
        self.part(part)?.sync_data()?;
        self.is_commit_synced |= part == Part::Journal;
        if part == Part::Journal && !std::mem::replace(&mut self.is_folder_synced, true) {
            // The journal may be new. Some file systems cannot sync a folder.
            drop(self.main.path().parent().map(|folder| File::open(folder)?.sync_all()));
        }
        Ok(())
    }

    pub(super) fn raise_lock(&mut self, level: i32) -> io::Result<()> {
        match level {
            _ if level <= self.lock_level => return Ok(()),
            SQLITE_LOCK_SHARED => {
                self.main.set_lock(Lock::Shared, PENDING..RESERVED)?;
                let outcome = self.main.set_lock(Lock::Shared, SHARED);
                self.main.set_lock(Lock::None, PENDING..RESERVED).and(outcome)?;
            }
            SQLITE_LOCK_RESERVED => self.main.set_lock(Lock::Exclusive, RESERVED..SHARED.start)?,
            _ => {
                if self.lock_level == SQLITE_LOCK_RESERVED {
                    self.main.set_lock(Lock::Exclusive, PENDING..RESERVED)?;
                }
                self.main.set_lock(Lock::Exclusive, SHARED)?;
            }
        }
        self.lock_level = level.min(SQLITE_LOCK_EXCLUSIVE);
        Ok(())
    }

    pub(super) fn lower_lock(&mut self, level: i32) -> io::Result<()> {
        if level < self.lock_level {
            self.main.set_lock(if level == SQLITE_LOCK_SHARED { Lock::Shared } else { Lock::None }, SHARED)?;
            self.main.set_lock(Lock::None, PENDING..SHARED.start)?;
            self.lock_level = level;
        }
        Ok(())
    }

    pub(super) fn is_reserved(&self) -> io::Result<bool> {
        Ok(self.lock_level > SQLITE_LOCK_SHARED || self.main.lock_of_others(RESERVED..SHARED.start)? != Lock::None)
    }

    pub(super) fn lock_index(&mut self, kind: Lock, slots: Range<i64>) -> io::Result<()> {
        let shared = self.shared.as_ref().ok_or(io::ErrorKind::NotFound)?;
        // The first slot is the writer's.
        if slots.start == 0 && std::mem::take(&mut self.is_commit_synced) && kind == Lock::None {
            shared.note_synced();
        }
        shared.set_lock(kind, slots)
    }

    pub(super) fn leave(&mut self, deletes_index: bool) -> io::Result<()> {
        if let Some(shared) = self.shared.take().filter(|shared| deletes_index && !shared.file.has_moved()) {
            fs::remove_file(shared.file.path())?;
        }
        self.main.unmark()
    }
}
