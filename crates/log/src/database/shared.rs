//! The `-shm` file: the journal's index in shared memory, and its locks. See <https://sqlite.org/walformat.html>.

use std::ffi::c_void;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed, Ordering::SeqCst, fence};

use super::open_file::{Lock, OpenFile};
use super::pages::bytes_at;

/// Where the header has its numbers. Its first part is there twice, and the copy is written first.
const FRAMES: usize = 16;
const SALT: usize = 36;
const COPY: usize = 48;
const COPIED: usize = 96;
const ATTEMPTED: usize = 128;
/// SQLite does not use this last word. It holds how many frames are known to be synced, mixed with their salt.
const SYNCED: usize = 132;
/// SQLite locks the eight bytes from here, and never reads or writes them.
const LOCKS: usize = 120;
/// Shared by all who use the index.
const IN_USE: Range<i64> = 128..129;
const REGION_BYTES: usize = 32 << 10;
/// Mappings start at multiples of the system's page size, which divides this.
const MAPPING_BYTES: usize = 64 << 10;

pub(super) struct Shared {
    pub(super) file: OpenFile,
    is_joined: bool,
    is_prepared: bool,
    mappings: Vec<*mut c_void>,
    /// How many regions the file is known to hold.
    regions: usize,
}

// SAFETY: the mappings belong to no thread.
unsafe impl Send for Shared {}

/// How far the journal has been written, and copied into the file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Progress {
    /// Drawn anew whenever the journal starts over.
    pub(super) salt: u32,
    pub(super) frames: u32,
    pub(super) copied: u32,
    /// Ahead of `copied` while the file may be changing.
    pub(super) attempted: u32,
}

impl Shared {
    pub(super) fn new(file: OpenFile) -> Self {
        Self { file, is_joined: false, is_prepared: false, mappings: Vec::new(), regions: 0 }
    }

    /// Says no if the index is stale, and this user may not reset it. Runs `prepare` first if nobody else uses it.
    pub(super) fn join(&mut self, prepare: impl FnOnce(&Self) -> io::Result<()>) -> io::Result<bool> {
        if self.is_joined {
            return Ok(true);
        }
        let file = &self.file;
        match file.lock_of_others(IN_USE)? {
            Lock::Exclusive => return Err(io::ErrorKind::WouldBlock.into()),
            Lock::Shared => {}
            Lock::None if !file.is_writable() => {
                // SQLite asks again for each transaction.
                if !self.is_prepared {
                    prepare(self)?;
                    self.is_prepared = true;
                }
                return Ok(false);
            }
            Lock::None => {
                file.set_lock(Lock::Exclusive, IN_USE)?;
                prepare(self)?;
                // SQLite then rebuilds the index. Truncating would give up room that a full disk does not give back.
                file.write_all_at(&[0; SYNCED], 0)?;
            }
        }
        file.set_lock(Lock::Shared, IN_USE)?;
        self.is_joined = true;
        Ok(true)
    }

    /// The journal's salt and how many of its frames were synced, unless the file has them all.
    pub(super) fn needed_frames(&self) -> io::Result<Option<(u32, u32)>> {
        let header: [u8; SYNCED + 4] = bytes_at(&self.file, 0)?;
        let word = |offset: usize| u32::from_ne_bytes(header.as_chunks().0[offset / 4]);
        let synced = word(SYNCED) ^ word(SALT);
        Ok((word(COPIED) < synced && synced <= word(FRAMES)).then_some((word(SALT), synced)))
    }

    /// Null if the region does not exist and may not be added.
    pub(super) fn region(&mut self, number: usize, may_extend: bool) -> io::Result<*mut c_void> {
        let start = number * REGION_BYTES;
        if number >= self.regions {
            let (length, end) = (self.file.metadata()?.len(), (start + REGION_BYTES) as u64);
            if length < end && !may_extend {
                return Ok(std::ptr::null_mut());
            }
            // Touching a hole in a mapping would kill the process if the disk is full.
            for block in length / 4096..end / 4096 {
                self.file.write_all_at(&[0], block * 4096 + 4095)?;
            }
            self.regions = number + 1;
        }
        while self.mappings.len() <= start / MAPPING_BYTES {
            let access = libc::PROT_READ | if self.file.is_writable() { libc::PROT_WRITE } else { 0 };
            let (file, offset) = (self.file.as_raw_fd(), (self.mappings.len() * MAPPING_BYTES) as _);
            // SAFETY: the system chooses the address.
            match unsafe { libc::mmap(std::ptr::null_mut(), MAPPING_BYTES, access, libc::MAP_SHARED, file, offset) } {
                libc::MAP_FAILED => return Err(io::Error::last_os_error()),
                mapping => self.mappings.push(mapping),
            }
        }
        Ok(self.mappings[start / MAPPING_BYTES].wrapping_byte_add(start % MAPPING_BYTES))
    }

    pub(super) fn set_lock(&self, kind: Lock, slots: Range<i64>) -> io::Result<()> {
        self.file.set_lock(kind, LOCKS as i64 + slots.start..LOCKS as i64 + slots.end)
    }

    /// Nothing while the header is being changed.
    pub(super) fn progress(&self) -> Option<Progress> {
        let header = *self.mappings.first()?;
        let word = |offset| {
            fence(SeqCst);
            // SAFETY: the header is mapped and aligned. A relaxed load also works in memory that is only readable.
            unsafe { AtomicU32::from_ptr(header.byte_add(offset).cast()) }.load(Relaxed)
        };
        let progress =
            Progress { salt: word(SALT), frames: word(FRAMES), copied: word(COPIED), attempted: word(ATTEMPTED) };
        let is_settled = word(COPY + SALT) == progress.salt && word(COPY + FRAMES) == progress.frames;
        (is_settled && progress.copied <= progress.frames).then_some(progress)
    }

    /// For the writer, once all that the journal holds is on the disk.
    pub(super) fn note_synced(&self) {
        if let (Some(header), Some(Progress { salt, frames, .. })) = (self.mappings.first(), self.progress()) {
            // SAFETY: the header is mapped and aligned, and only a writable file can have the writer's lock.
            unsafe { AtomicU32::from_ptr(header.byte_add(SYNCED).cast()) }.store(frames ^ salt, SeqCst);
        }
    }

    /// A number that all connections share. It is 0 when the first has joined.
    pub(super) fn note(&self) -> Option<&AtomicU64> {
        let header = self.mappings.first().filter(|_| self.file.is_writable())?;
        // SAFETY: the header is mapped, aligned and writable for as long as `self` lives.
        Some(unsafe { AtomicU64::from_ptr(header.byte_add(LOCKS).cast()) })
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        for &mapping in &self.mappings {
            // SAFETY: it was mapped with this length, and SQLite has let go of it.
            unsafe { libc::munmap(mapping, MAPPING_BYTES) };
        }
    }
}
