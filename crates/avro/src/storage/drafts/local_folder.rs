//! A local folder whose files are written in a hidden one, under numbers that no pattern for data files matches.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::claim::{claim, draft_path};
use super::local_file::{OpenFile, sync_folder};
use crate::error::{Error, ErrorKind, Result};
use crate::storage::hidden::Hidden;
use crate::storage::staging::{StagedFile, Staging, StagingFolder};
use crate::sync::lock;

pub(super) struct LocalFolder {
    path: PathBuf,
    /// Inside the folder if that exists, since it may be a mount point. Otherwise beside it, and then it becomes it.
    draft: PathBuf,
    is_new: bool,
    _lock: File,
    /// By number. `None` once they are revealed or discarded.
    names: Mutex<Option<Vec<String>>>,
}

impl LocalFolder {
    pub(super) fn new(path: &Path) -> Result<Self> {
        let failed = |error| failure(&error, path);
        let is_new = !path.try_exists().map_err(failed)?;
        let draft = match path.parent().zip(path.file_name()).filter(|_| is_new) {
            Some((parent, name)) => fs::create_dir_all(parent).map(|()| draft_path(parent, name, 0)).map_err(failed)?,
            None => draft_path(path, "".as_ref(), 0),
        };
        let claimed = claim(&draft, || fs::create_dir(&draft).and_then(|()| File::open(&draft))).map_err(failed)?;
        let _lock = claimed.ok_or_else(|| {
            let cause = format!("another run is writing to this folder; if none is, remove {}", draft.display());
            Error::new(ErrorKind::Busy, cause).in_file(&path.display().to_string())
        })?;
        Ok(Self { path: path.to_owned(), draft, is_new, _lock, names: Mutex::new(Some(Vec::new())) })
    }

    /// Runs `work` for each of `names` below `root`, once its folder is there, and then makes the names durable.
    fn add(root: &Path, names: &[String], mut work: impl FnMut(usize, &Path) -> io::Result<()>) -> Result<()> {
        let mut folders = BTreeSet::new();
        for (number, name) in names.iter().enumerate() {
            let path = root.join(name);
            let made = path.parent().map_or(Ok(()), fs::create_dir_all);
            made.and_then(|()| work(number, &path)).map_err(|error| failure(&error, &path))?;
            folders.extend(Path::new(name).ancestors().skip(1));
        }
        folders.into_iter().for_each(|folder| sync_folder(&root.join(folder)));
        Ok(())
    }
}

impl Staging for LocalFolder {
    fn create(&self, name: &str) -> Result<Box<dyn StagedFile>> {
        let (mut names, path) = (lock(&self.names), self.path.join(name));
        let names = names.as_mut().ok_or_else(Error::cancelled)?;
        let file =
            File::create_new(self.draft.join(names.len().to_string())).map_err(|error| failure(&error, &path))?;
        names.push(name.to_owned());
        Ok(Box::new(OpenFile::new(file, path.display().to_string(), true)))
    }

    fn reveal(&self) -> Result<()> {
        let mut names = lock(&self.names);
        let root = if self.is_new { &self.draft } else { &self.path };
        let rename = |number: usize, path: &Path| fs::rename(self.draft.join(number.to_string()), path);
        Self::add(root, names.as_ref().ok_or_else(Error::cancelled)?, rename)?;
        let ended = if self.is_new { fs::rename(&self.draft, &self.path) } else { fs::remove_dir(&self.draft) };
        ended.map_err(|error| failure(&error, &self.path))?;
        *names = None;
        sync_folder(&self.path.join(".."));
        Ok(())
    }

    fn discard(&self) {
        let mut names = lock(&self.names);
        _ = names.take().map(|_| fs::remove_dir_all(&self.draft));
    }
}

impl StagingFolder for LocalFolder {
    fn is_atomic(&self) -> bool {
        self.is_new
    }

    /// A link counts as a file, so that what it leads to is never removed.
    fn contents(&self) -> Result<[Vec<String>; 2]> {
        let mut hidden = Vec::new();
        let (mut files, mut folders) = (Vec::new(), Vec::from_iter((!self.is_new).then(String::new)));
        while let Some(folder) = folders.pop() {
            let path = self.path.join(&folder);
            let failed = |error| failure(&error, &path);
            for entry in fs::read_dir(&path).map_err(failed)? {
                let entry = entry.map_err(failed)?;
                let name =
                    entry.file_name().into_string().map_err(|_| failed(io::ErrorKind::InvalidFilename.into()))?;
                match entry.file_type().map_err(failed)?.is_dir() {
                    is_folder if Hidden::of(&name).is_hidden() => {
                        hidden.extend((!is_folder).then(|| format!("{folder}{name}")))
                    }
                    true => folders.push(format!("{folder}{name}/")),
                    false => files.push(format!("{folder}{name}")),
                }
            }
        }
        Ok([files, hidden])
    }

    fn put(&self, names: &[String], contents: &'static [u8]) -> Result<()> {
        Self::add(&self.path, names, |_, path| fs::write(path, contents))
    }

    fn remove(&self, names: &[String]) -> Result<()> {
        let mut folders = BTreeSet::new();
        for name in names {
            let path = self.path.join(name);
            fs::remove_file(&path).map_err(|error| failure(&error, &path))?;
            folders.extend(Path::new(name).ancestors().skip(1));
        }
        // The inner ones first. One that is not empty stays.
        for folder in folders.into_iter().rev() {
            let path = self.path.join(folder);
            if folder == Path::new("") || fs::remove_dir(&path).is_err() {
                sync_folder(&path);
            }
        }
        Ok(())
    }
}

fn failure(error: &io::Error, path: &Path) -> Error {
    Error::io(error).in_file(&path.display().to_string())
}
