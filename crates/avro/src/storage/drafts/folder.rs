//! A folder of files, local or in a bucket.
//!
//! All files are written unseen, so a run that fails changes nothing. They cannot all get their names in one step,
//! unless the folder is new and local. Meanwhile, each folder that changes holds a *guard*: a file that is named like
//! its data and that no reader can parse. A folder with a guard is unfinished, and the next run replaces it.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::file::Place;
use super::local_folder::LocalFolder;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::storage::cloud::Stores;
use crate::storage::staging::{StagedFile, StagingFolder};
use crate::sync::lock;

const PART: &str = "part-";
/// It sorts before all parts, so that a reader which takes the first file's schema fails too.
const GUARD: &str = "part--incomplete";
/// An open quote and a byte that is not UTF-8 stop readers of CSV as well.
const GUARD_TEXT: &[u8] = b"\"\xffrangeio convert did not finish this folder. Run it again.\n";

/// A folder whose files appear when it is published. Dropping it before leaves nothing.
pub struct DraftFolder {
    staging: Arc<dyn StagingFolder>,
    shown: String,
    extension: String,
    may_overwrite: bool,
    names: Mutex<Vec<String>>,
}

impl DraftFolder {
    /// `options` say how object stores are reached. The names of all files will end in a dot and `extension`.
    pub fn new(location: &Path, extension: &str, may_overwrite: bool, options: &Options) -> Result<Self> {
        let (place, shown) = (Place::of(location)?, location.display().to_string());
        let staging = match place {
            Place::Local(path) => Arc::new(LocalFolder::new(path)?),
            Place::Bucket(url) => Stores::staging(options.access(), url).map_err(|error| error.in_file(&shown))?,
        };
        let folder = Self { staging, shown, extension: extension.to_owned(), may_overwrite, names: Mutex::default() };
        folder.files_to_replace().map(|_| folder)
    }

    /// Begins file `number` of the folder `below`, which is empty or ends in a slash.
    pub fn part(&self, below: &str, number: usize) -> Result<Box<dyn StagedFile>> {
        let name = format!("{below}{PART}{number:05}.{}", self.extension);
        let file = self.staging.create(&name)?;
        lock(&self.names).push(name);
        Ok(file)
    }

    /// Makes the files appear, in place of all that the folder holds. Each must have been sealed.
    pub fn publish(self) -> Result<()> {
        if self.staging.is_atomic() {
            return self.staging.reveal();
        }
        let (new, mut old) = (std::mem::take(&mut *lock(&self.names)), self.files_to_replace()?);
        let folders: BTreeSet<&str> = new.iter().chain(&old).map(|name| split(name).0).collect();
        let guards = Vec::from_iter(folders.into_iter().map(|folder| format!("{folder}{GUARD}.{}", self.extension)));
        let kept: HashSet<&String> = new.iter().chain(&guards).collect();
        old.retain(|name| !kept.contains(name));
        self.staging.put(&guards, GUARD_TEXT)?;
        self.staging.reveal()?;
        self.staging.remove(&old)?;
        self.staging.remove(&guards)
    }

    /// Does what dropping the draft does, from another thread.
    pub fn discarder(&self) -> impl Fn() + Send + use<> {
        let staging = self.staging.clone();
        move || staging.discard()
    }

    fn files_to_replace(&self) -> Result<Vec<String>> {
        let files = self.staging.visible_files().map_err(|error| error.in_file(&self.shown))?;
        let is_guard = |path: &String| split(path).1.starts_with(GUARD);
        let is_unfinished = files.iter().any(is_guard);
        match files.iter().filter(|path| !(is_unfinished && (is_guard(path) || is_part(split(path).1)))).min() {
            Some(file) if !self.may_overwrite => {
                let cause = format!("the folder holds data, such as {file}; give --overwrite to replace all of it");
                Err(Error::argument(cause).in_file(&self.shown))
            }
            _ => Ok(files),
        }
    }
}

impl Drop for DraftFolder {
    fn drop(&mut self) {
        self.staging.discard();
    }
}

/// The folder, with its slash, and the file's own name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

fn is_part(name: &str) -> bool {
    name.strip_prefix(PART)
        .and_then(|rest| rest.split_once('.'))
        .is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}
