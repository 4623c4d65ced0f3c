//! One local file, written under a hidden name beside its own.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::claim::{claim, draft_path};
use crate::error::{Error, Result};
use crate::storage::staging::{StagedFile, Staging};
use crate::sync::lock;

const BUFFER_BYTES: usize = 32 << 10;
/// This many runs may write one name at once.
const MAX_ATTEMPTS: u32 = 1000;

pub(super) struct LocalFile {
    file: File,
    shown: String,
    /// `None` for a pipe or a device, which is written directly.
    target: Option<PathBuf>,
    draft: Mutex<Option<PathBuf>>,
}

impl LocalFile {
    pub(super) fn new(path: &Path) -> io::Result<Self> {
        let shown = path.display().to_string();
        let (target, kept) = match fs::metadata(path) {
            Ok(existing) if !existing.is_file() => {
                return Ok(Self { file: File::create(path)?, shown, target: None, draft: Mutex::default() });
            }
            Ok(existing) => (fs::canonicalize(path)?, Some(existing.permissions())),
            Err(_) => (std::path::absolute(path)?, None),
        };
        let (folder, name) = target.parent().zip(target.file_name()).ok_or(io::ErrorKind::InvalidFilename)?;
        let mode = kept.as_ref().map_or(0o666, PermissionsExt::mode);
        for draft in (0..MAX_ATTEMPTS).map(|attempt| draft_path(folder, name, attempt)) {
            if let Some(file) = claim(&draft, || File::options().write(true).create_new(true).mode(mode).open(&draft))?
            {
                // The umask applied when the draft was made. A file system without permissions may refuse this.
                _ = kept.map(|permissions| file.set_permissions(permissions));
                return Ok(Self { file, shown, target: Some(target), draft: Mutex::new(Some(draft)) });
            }
        }
        Err(io::Error::other("too many other runs are writing this file"))
    }
}

impl Staging for LocalFile {
    fn create(&self, _: &str) -> Result<Box<dyn StagedFile>> {
        let file = self.file.try_clone().map_err(|error| Error::io(&error).in_file(&self.shown))?;
        Ok(Box::new(OpenFile::new(file, self.shown.clone(), self.target.is_some())))
    }

    fn reveal(&self) -> Result<()> {
        let (Some(target), mut draft) = (&self.target, lock(&self.draft)) else { return Ok(()) };
        let renamed = fs::rename(draft.as_ref().ok_or_else(Error::cancelled)?, target);
        renamed.map_err(|error| Error::io(&error).in_file(&self.shown))?;
        *draft = None;
        target.parent().into_iter().for_each(sync_folder);
        Ok(())
    }

    fn discard(&self) {
        _ = lock(&self.draft).take().map(fs::remove_file);
    }
}

/// Makes new names durable, where the file system can.
pub(super) fn sync_folder(path: &Path) {
    _ = File::open(path).and_then(|folder| folder.sync_all());
}

pub(super) struct OpenFile {
    writer: BufWriter<File>,
    shown: String,
    is_on_disk: bool,
}

impl OpenFile {
    pub(super) fn new(file: File, shown: String, is_on_disk: bool) -> Self {
        Self { writer: BufWriter::with_capacity(BUFFER_BYTES, file), shown, is_on_disk }
    }

    fn named<T>(&self, result: io::Result<T>) -> io::Result<T> {
        result.map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted | io::ErrorKind::BrokenPipe => error,
            _ => Error::io(&error).in_file(&self.shown).into_io(),
        })
    }
}

impl Write for OpenFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.writer.write(bytes);
        self.named(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.writer.flush();
        self.named(flushed)
    }
}

impl StagedFile for OpenFile {
    fn seal(&mut self) -> Result<()> {
        let flushed = self.writer.flush();
        let synced = flushed.and_then(|()| if self.is_on_disk { self.writer.get_ref().sync_data() } else { Ok(()) });
        synced.map_err(|error| Error::io(&error).in_file(&self.shown))
    }
}
