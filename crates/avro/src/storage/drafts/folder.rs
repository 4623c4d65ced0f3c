//! A folder of files, local or in a bucket.
//!
//! All files are written unseen, so a run that fails changes nothing. They cannot all get their names in one step,
//! unless the folder is new and local. Meanwhile, each folder that changes holds a *guard*: a file that is named like
//! its data and that no reader can parse. The outermost guard comes first and goes last. It tells the next run that
//! the folder is unfinished, and may be replaced.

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
        folder.contents_to_replace().map(|_| folder)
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
        let (new, [mut old, mut markers]) = (std::mem::take(&mut *lock(&self.names)), self.contents_to_replace()?);
        if new.is_empty() && !old.is_empty() {
            return Err(Error::argument("the input has no files, so the folder's data is kept").in_file(&self.shown));
        }
        let folders: BTreeSet<&str> = new.iter().chain(&old).map(|name| split(name).0).chain([""]).collect();
        let guards = Vec::from_iter(folders.into_iter().map(|folder| format!("{folder}{GUARD}.{}", self.extension)));
        let (outermost, inner) = guards.split_at(1);
        let kept: HashSet<&String> = new.iter().chain(&guards).collect();
        // A link that stands where a folder belongs must not be written through.
        let needed: HashSet<&Path> = new.iter().flat_map(|name| Path::new(name).ancestors().skip(1)).collect();
        markers.retain(|name| is_marker(split(name).1));
        markers.extend(old.extract_if(.., |name| needed.contains(Path::new(name))));
        old.retain(|name| !kept.contains(name));
        self.staging.put(outermost, GUARD_TEXT)?;
        self.staging.remove(&markers)?;
        self.staging.put(inner, GUARD_TEXT)?;
        self.staging.reveal()?;
        [&old, inner, outermost].into_iter().try_for_each(|names| self.staging.remove(names))
    }

    /// Does what dropping the draft does, from another thread.
    pub fn discarder(&self) -> impl Fn() + Send + use<> {
        let staging = self.staging.clone();
        move || staging.discard()
    }

    fn contents_to_replace(&self) -> Result<[Vec<String>; 2]> {
        let [files, hidden] = self.staging.contents().map_err(|error| error.in_file(&self.shown))?;
        let is_guard = |path: &String| split(path).1.starts_with(GUARD);
        let is_unfinished = files.iter().any(|path| is_guard(path) && !path.contains('/'));
        match files.iter().filter(|path| !(is_unfinished && (is_guard(path) || is_part(split(path).1)))).min() {
            Some(file) if !self.may_overwrite => {
                let cause = format!("the folder holds data, such as {file}; give --overwrite to replace all of it");
                Err(Error::argument(cause).in_file(&self.shown))
            }
            _ => Ok([files, hidden]),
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

/// What Spark and Hadoop leave beside data, and would tell lies about the data that replaces it.
fn is_marker(name: &str) -> bool {
    matches!(name, "_SUCCESS" | "_metadata" | "_common_metadata") || name.ends_with(".crc")
}

fn is_part(name: &str) -> bool {
    name.strip_prefix(PART)
        .and_then(|rest| rest.split_once('.'))
        .is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}
