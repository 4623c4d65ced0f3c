//! An export's folder, and the manifest that says what its files hold.
//!
//! A file is written as a hidden draft, and becomes part of the export when the manifest is replaced. After a crash,
//! the next export deletes the drafts that the manifest does not count, and renames those that it does.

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
    /// The files hold the messages' records, and not whole messages.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    decoded: bool,
}

/// Where a file belongs. Readers of the folder pass over all but the parts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shelf {
    Parts,
    Tombstones,
    Damaged,
}

impl Shelf {
    const ALL: [Self; 3] = [Self::Parts, Self::Tombstones, Self::Damaged];

    /// What the names of its drafts start with, and its folder.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Parts => (".part-", ""),
            Self::Tombstones => (".tombstones-", "_tombstones"),
            Self::Damaged => (".damaged-", "_damaged"),
        }
    }
}

pub(super) struct Folder {
    path: PathBuf,
    /// Locked while the export runs.
    handle: File,
    manifest: Manifest,
}

impl Folder {
    /// Takes the folder, and completes or discards what an interrupted export left.
    pub(super) fn open(path: &Path, subscription: &str, topic_identity: &str, decoded: bool) -> Result<Self> {
        let manifest = Manifest {
            version: FORMAT_VERSION,
            subscription: subscription.to_owned(),
            topic_identity: topic_identity.to_owned(),
            files: 0,
            cursors: BTreeMap::new(),
            witnesses: BTreeMap::new(),
            decoded,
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
        let counted = folder.drafts()?.into_iter().filter(|&(number, _)| number <= folder.manifest.files);
        counted.into_iter().try_for_each(|(number, shelf)| folder.name_file(shelf, number))?;
        folder.discard_drafts()?;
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
        } else if stored.decoded != self.manifest.decoded && stored.files > 0 {
            format!("messages that are {}", if stored.decoded { "decoded" } else { "not decoded" })
        } else {
            self.manifest = Manifest { decoded: self.manifest.decoded, ..stored };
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

    /// The path of a round's file, after `earlier` others.
    pub(super) fn new_draft(&self, shelf: Shelf, earlier: usize) -> PathBuf {
        self.draft(shelf, self.manifest.files + 1 + earlier as u64)
    }

    fn draft(&self, shelf: Shelf, number: u64) -> PathBuf {
        self.path.join(format!("{}{number:010}.draft", shelf.names().0))
    }

    fn drafts(&self) -> Result<Vec<(u64, Shelf)>> {
        let draft = |name: &str| {
            let number = |shelf: Shelf| name.strip_prefix(shelf.names().0)?.strip_suffix(".draft")?.parse().ok();
            Shelf::ALL.into_iter().find_map(|shelf| Some((number(shelf)?, shelf)))
        };
        let names = || fs::read_dir(&self.path)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>();
        Ok(names()
            .map_err(|error| failed(&error, &self.path))?
            .iter()
            .filter_map(|name| draft(name.to_str()?))
            .collect())
    }

    pub(super) fn ends_at(&self, cursors: &[Cursor]) -> bool {
        cursors.iter().all(|cursor| self.manifest.cursors.get(&cursor.partition) == Some(&cursor.offset))
    }

    /// Records that the files end at `cursors`. The finished drafts join the export.
    pub(super) fn publish(&mut self, drafts: &[Shelf], cursors: &[Cursor], history: History) -> Result<()> {
        self.manifest.version = FORMAT_VERSION;
        let first = self.manifest.files + 1;
        self.manifest.files += drafts.len() as u64;
        self.manifest.cursors.extend(cursors.iter().map(|cursor| (cursor.partition, cursor.offset)));
        self.manifest.witnesses.extend(history.witnesses);
        self.store_manifest().map_err(|error| failed(&error, &self.path.join(MANIFEST)))?;
        drafts.iter().zip(first..).try_for_each(|(&shelf, number)| self.name_file(shelf, number))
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

    fn name_file(&self, shelf: Shelf, number: u64) -> Result<()> {
        let folder = self.path.join(shelf.names().1);
        let named = folder.join(format!("part-{number:010}.avro"));
        let rename = || {
            let handle = create(&folder)?;
            if named.try_exists()? {
                return Err(io::Error::other("this export did not write the file, and needs its name; move it"));
            }
            fs::rename(self.draft(shelf, number), &named)?;
            // After a power cut, the file must not be there under both of its names.
            handle.sync_all().and_then(|()| if shelf == Shelf::Parts { Ok(()) } else { self.handle.sync_all() })
        };
        rename().map_err(|error| failed(&error, &named))
    }

    /// Those that the manifest does not count.
    pub(super) fn discard_drafts(&self) -> Result<()> {
        let mut uncounted = self.drafts()?.into_iter().filter(|&(number, _)| number > self.manifest.files);
        uncounted.try_for_each(|(number, shelf)| {
            fs::remove_file(self.draft(shelf, number)).map_err(|error| failed(&error, &self.draft(shelf, number)))
        })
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
