//! An export's folder, and the ledger that says what its files hold.
//!
//! Replacing the ledger is the one step that makes a file count. Before it, the file is a hidden draft that the
//! next export overwrites. After it, the next export gives the draft its name, if this one did not get to.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::log::cursor::Cursor;

const FORMAT_VERSION: u64 = 1;
/// Readers of folders pass over names that start like these.
const LEDGER: &str = "_rangeio-export.json";
const NEW_LEDGER: &str = ".rangeio-export.json.new";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Ledger {
    version: u64,
    subscription: String,
    topic_identity: String,
    files: u64,
    /// By partition: where the files end.
    cursors: BTreeMap<u32, u64>,
}

pub(super) struct Folder {
    path: PathBuf,
    /// Locked while the export runs.
    handle: File,
    ledger: Ledger,
}

impl Folder {
    /// Takes the folder, and completes or discards what an interrupted export left.
    pub(super) fn open(path: &Path, subscription: &str, topic_identity: &str) -> Result<Self> {
        let ledger = Ledger {
            version: FORMAT_VERSION,
            subscription: subscription.to_owned(),
            topic_identity: topic_identity.to_owned(),
            files: 0,
            cursors: BTreeMap::new(),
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
        let mut folder = Self { path: path.to_owned(), handle, ledger };
        folder.load().map_err(|error| error.in_file(&path.display().to_string()))?;
        folder.name_last_file()?;
        folder.discard_draft()?;
        Ok(folder)
    }

    fn load(&mut self) -> Result<()> {
        let text = match fs::read(self.path.join(LEDGER)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return self.check_no_files(),
            text => text.map_err(|error| Error::io(&error))?,
        };
        let damaged = |error: serde_json::Error| Error::damaged(format!("{LEDGER} is damaged: {error}"));
        let stored: serde_json::Value = serde_json::from_slice(&text).map_err(damaged)?;
        if let Some(version) = stored["version"].as_u64().filter(|&version| version != FORMAT_VERSION) {
            let cause = format!("{LEDGER} has format version {version}, and this rangeio knows only {FORMAT_VERSION}");
            return Err(Error::new(ErrorKind::Unsupported, cause).with_advice("upgrade it"));
        }
        let stored = Ledger::deserialize(stored).map_err(damaged)?;
        let other = if stored.subscription != self.ledger.subscription {
            format!("subscription {}", stored.subscription)
        } else if stored.topic_identity != self.ledger.topic_identity {
            "another topic or log".to_owned()
        } else {
            self.ledger = stored;
            return Ok(());
        };
        Err(Error::argument(format!("the folder holds an export of {other}; choose another folder")))
    }

    fn check_no_files(&self) -> Result<()> {
        for entry in fs::read_dir(&self.path).map_err(|error| Error::io(&error))? {
            let name = entry.map_err(|error| Error::io(&error))?.file_name().to_string_lossy().into_owned();
            if name.starts_with("part-") && name.ends_with(".avro") {
                return Err(Error::argument(format!("the folder has {name} but no {LEDGER}; choose another folder")));
            }
        }
        Ok(())
    }

    /// Where the files end.
    pub(super) fn cursors(&self) -> impl Iterator<Item = Cursor> {
        self.ledger.cursors.iter().map(|(&partition, &offset)| Cursor { partition, offset })
    }

    pub(super) fn next_draft(&self) -> PathBuf {
        self.draft(self.ledger.files + 1)
    }

    fn draft(&self, number: u64) -> PathBuf {
        self.path.join(format!(".part-{number:010}.draft"))
    }

    /// Makes the finished draft count as the file that ends at `cursors`.
    pub(super) fn publish(&mut self, cursors: &[Cursor]) -> Result<()> {
        self.ledger.files += 1;
        self.ledger.cursors.extend(cursors.iter().map(|cursor| (cursor.partition, cursor.offset)));
        self.store_ledger().map_err(|error| failed(&error, &self.path.join(LEDGER)))?;
        self.name_last_file()
    }

    fn store_ledger(&self) -> io::Result<()> {
        let mut file = File::create(self.path.join(NEW_LEDGER))?;
        file.write_all(&serde_json::to_vec_pretty(&self.ledger)?)?;
        file.sync_all()?;
        // The draft's name must be on the disk before a ledger that counts on it.
        self.handle.sync_all()?;
        fs::rename(self.path.join(NEW_LEDGER), self.path.join(LEDGER))?;
        self.handle.sync_all()
    }

    fn name_last_file(&self) -> Result<()> {
        let (draft, named) =
            (self.draft(self.ledger.files), self.path.join(format!("part-{:010}.avro", self.ledger.files)));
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
