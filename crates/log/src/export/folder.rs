//! An export's folder, and the manifest that says what its files hold.
//!
//! A file is written as a hidden draft, and becomes part of the export when the manifest is replaced. After a crash,
//! the next export deletes a draft that the manifest does not count, and renames one that it does.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::cursor::Cursor;
use crate::history::{History, Witness};
use rangeio_avro::{Error, ErrorKind, Result};

const FORMAT_VERSION: u64 = 2;
/// Readers of folders pass over names that start like these.
const MANIFEST: &str = "_rangeio-export.json";
const NEW_MANIFEST: &str = ".rangeio-export.json.new";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    version: u64,
    subscription: String,
    topic_identity: String,
    files: u64,
    /// By partition: where the files end.
    cursors: BTreeMap<u32, u64>,
    /// Version 1 has none.
    #[serde(default)]
    witnesses: BTreeMap<u32, Witness>,
}

pub(super) struct Folder {
    path: PathBuf,
    /// Locked while the export runs.
    handle: File,
    manifest: Manifest,
}

impl Folder {
    /// Takes the folder, and completes or discards what an interrupted export left.
    pub(super) fn open(path: &Path, subscription: &str, topic_identity: &str) -> Result<Self> {
        let manifest = Manifest {
            version: FORMAT_VERSION,
            subscription: subscription.to_owned(),
            topic_identity: topic_identity.to_owned(),
            files: 0,
            cursors: BTreeMap::new(),
            witnesses: BTreeMap::new(),
        };
        let handle = create(path).map_err(|error| failed(&error, path))?;
        match handle.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(failed(&error, path)),
            Err(TryLockError::WouldBlock) => {
                let busy = Error::new(ErrorKind::Busy, "another export is writing to this folder").retryable_if(true);
                return Err(busy.in_file(&path.display().to_string()));
            }
        }
        let mut folder = Self { path: path.to_owned(), handle, manifest };
        folder.load().map_err(|error| error.in_file(&path.display().to_string()))?;
        folder.name_last_file()?;
        folder.discard_draft()?;
        Ok(folder)
    }

    fn load(&mut self) -> Result<()> {
        let text = match fs::read(self.path.join(MANIFEST)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return self.check_no_files(),
            text => text.map_err(|error| Error::io(&error))?,
        };
        let damaged = |error: serde_json::Error| Error::damaged(format!("{MANIFEST} is damaged: {error}"));
        let stored: serde_json::Value = serde_json::from_slice(&text).map_err(damaged)?;
        if let Some(version) = stored["version"].as_u64().filter(|version| !(1..=FORMAT_VERSION).contains(version)) {
            let cause =
                format!("{MANIFEST} has format version {version}, and this rangeio knows up to {FORMAT_VERSION}");
            return Err(Error::new(ErrorKind::Unsupported, cause).with_advice("upgrade it"));
        }
        let stored = Manifest::deserialize(stored).map_err(damaged)?;
        let other = if stored.subscription != self.manifest.subscription {
            format!("subscription {}", stored.subscription)
        } else if stored.topic_identity != self.manifest.topic_identity {
            "another topic or log".to_owned()
        } else {
            self.manifest = stored;
            return Ok(());
        };
        Err(Error::argument(format!("the folder holds an export of {other}; choose another folder")))
    }

    fn check_no_files(&self) -> Result<()> {
        for entry in fs::read_dir(&self.path).map_err(|error| Error::io(&error))? {
            let name = entry.map_err(|error| Error::io(&error))?.file_name().to_string_lossy().into_owned();
            if name.starts_with("part-") && name.ends_with(".avro") {
                return Err(Error::argument(format!("the folder has {name} but no {MANIFEST}; choose another folder")));
            }
        }
        Ok(())
    }

    /// By partition, where the files end.
    pub(super) fn cursors(&self) -> &BTreeMap<u32, u64> {
        &self.manifest.cursors
    }

    pub(super) fn has_files(&self) -> bool {
        self.manifest.files > 0
    }

    /// Version 1 was not written for a commit without a file, so what its subscription has passed is read again.
    pub(super) fn knows_every_commit(&self) -> bool {
        self.manifest.version > 1
    }

    pub(super) fn history(&self) -> History {
        History { identity: self.manifest.topic_identity.clone(), witnesses: self.manifest.witnesses.clone() }
    }

    pub(super) fn next_draft(&self) -> PathBuf {
        self.draft(self.manifest.files + 1)
    }

    fn draft(&self, number: u64) -> PathBuf {
        self.path.join(format!(".part-{number:010}.draft"))
    }

    pub(super) fn ends_at(&self, cursors: &[Cursor]) -> bool {
        cursors.iter().all(|cursor| self.manifest.cursors.get(&cursor.partition) == Some(&cursor.offset))
    }

    /// Records that the files end at `cursors`. The finished draft, if any, joins the export.
    pub(super) fn publish(&mut self, has_draft: bool, cursors: &[Cursor], history: History) -> Result<()> {
        self.manifest.version = FORMAT_VERSION;
        self.manifest.files += u64::from(has_draft);
        self.manifest.cursors.extend(cursors.iter().map(|cursor| (cursor.partition, cursor.offset)));
        self.manifest.witnesses.extend(history.witnesses);
        self.store_manifest().map_err(|error| failed(&error, &self.path.join(MANIFEST)))?;
        self.name_last_file()
    }

    fn store_manifest(&self) -> io::Result<()> {
        let mut file = File::create(self.path.join(NEW_MANIFEST))?;
        file.write_all(&serde_json::to_vec_pretty(&self.manifest)?)?;
        file.sync_all()?;
        // The draft's name must be on the disk before a manifest that counts on it.
        self.handle.sync_all()?;
        fs::rename(self.path.join(NEW_MANIFEST), self.path.join(MANIFEST))?;
        self.handle.sync_all()
    }

    fn name_last_file(&self) -> Result<()> {
        let (draft, named) =
            (self.draft(self.manifest.files), self.path.join(format!("part-{:010}.avro", self.manifest.files)));
        let rename = || match (draft.try_exists()?, named.try_exists()?) {
            (false, _) => Ok(()),
            (true, false) => fs::rename(&draft, &named).and_then(|()| self.handle.sync_all()),
            (true, true) => Err(io::Error::other("this export did not write the file, and needs its name; move it")),
        };
        rename().map_err(|error| failed(&error, &named))
    }

    pub(super) fn discard_draft(&self) -> Result<()> {
        match fs::remove_file(self.next_draft()) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(failed(&error, &self.next_draft())),
            _ => Ok(()),
        }
    }
}

impl Drop for Folder {
    /// Closing is not enough while a child that was just forked shares the open folder.
    fn drop(&mut self) {
        drop(self.handle.unlock());
    }
}

/// Cursors are committed on the strength of the files, so new folders must be durable too.
fn create(path: &Path) -> io::Result<File> {
    let path = std::path::absolute(path)?;
    let missing = path.ancestors().take_while(|folder| !folder.exists()).count();
    fs::create_dir_all(&path)?;
    path.ancestors().skip(1).take(missing).try_for_each(|parent| File::open(parent)?.sync_all())?;
    File::open(path)
}

fn failed(error: &io::Error, path: &Path) -> Error {
    Error::io(error).in_file(&path.display().to_string())
}
