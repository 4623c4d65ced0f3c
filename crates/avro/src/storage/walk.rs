//! Lists the local files that a pattern matches, each once however many paths lead to it.

use std::collections::{BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::local::describe;
use super::pattern::{Listed, Pattern, Place};
use crate::error::{Error, ErrorKind, Result};

pub(super) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// One way to a file or folder. The least is the one that is kept.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    /// How many links, `.` and `..` it takes.
    detours: usize,
    /// As the caller will see it. A folder's is empty or ends in a slash.
    shown: OsString,
    /// Without links. It only tells files apart: a path through `/proc/PID/root` leads elsewhere once resolved.
    real: PathBuf,
}

impl Route {
    fn to(&self, name: &OsStr, real: PathBuf, is_detour: bool) -> Self {
        let shown = Path::new(&self.shown).join(name).into_os_string();
        Self { detours: self.detours + usize::from(is_detour), shown, real }
    }

    fn into_folder(self) -> Self {
        Self { shown: Path::new(&self.shown).join("").into_os_string(), ..self }
    }
}

fn failure(error: &io::Error, path: impl AsRef<OsStr>) -> Error {
    Error::io(error).in_file(&path.as_ref().to_string_lossy())
}

fn without_links(path: PathBuf) -> PathBuf {
    path.canonicalize().unwrap_or(path)
}

struct Walk<'a> {
    directory: &'a Path,
    pattern: &'a Pattern,
    /// Where the walk starts, without links.
    top: PathBuf,
    folders: BTreeSet<(Route, Place)>,
    files: Vec<(Route, Box<Metadata>)>,
    matches_folder: bool,
    left_out: Vec<String>,
}

/// `folder` starts at `directory`, and `pattern` at `folder`.
pub(super) fn walk(directory: &Path, folder: &str, pattern: &Pattern) -> Result<Listed> {
    let real = match directory.join(folder).join(".").metadata() {
        Ok(_) => without_links(directory.join(folder)),
        Err(error) if is_absent(&error) => return Ok(Listed::default()),
        Err(error) => return Err(failure(&error, folder)),
    };
    let start = (Route { detours: 0, shown: folder.into(), real: real.clone() }.into_folder(), pattern.top());
    let mut walk = Walk {
        directory,
        pattern,
        top: real,
        folders: BTreeSet::from([start]),
        files: Vec::new(),
        matches_folder: false,
        left_out: Vec::new(),
    };
    // This also ends every circle of links.
    let mut visited = HashSet::new();
    while let Some((folder, place)) = walk.folders.pop_first() {
        if visited.insert((folder.real.clone(), place.clone())) {
            walk.visit(&folder, &place)?;
        }
    }
    walk.finish()
}

impl Walk<'_> {
    fn visit(&mut self, folder: &Route, place: &Place) -> Result<()> {
        let (here, root) = (folder.real.as_path(), Path::new("/"));
        // The empty name is what comes before the slash of an absolute path.
        for (name, shown, real) in [("", "/", root), (".", ".", here), ("..", "..", here.parent().unwrap_or(root))] {
            if let Some(inside) = self.pattern.enter_spelled(place, name)
                && (!name.is_empty() || folder.shown.is_empty())
            {
                self.folders.insert((folder.to(shown.as_ref(), real.to_owned(), true).into_folder(), inside));
            }
        }
        let unlisted = |error| failure(&error, &folder.shown);
        for entry in fs::read_dir(self.directory.join(&folder.shown).join(".")).map_err(unlisted)? {
            self.consider(folder, place, &entry.map_err(unlisted)?)?;
        }
        Ok(())
    }

    fn consider(&mut self, folder: &Route, place: &Place, entry: &DirEntry) -> Result<()> {
        let name = entry.file_name();
        let text = name.to_string_lossy();
        let matches = self.pattern.matches(place, &text);
        let is_plain_file = entry.file_type().is_ok_and(|kind| kind.is_file());
        let inside = if is_plain_file { None } else { self.pattern.enter(place, &text) };
        if !matches && inside.is_none() {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let step = format!("{text}{}", if is_folder { "/" } else { "" });
            let hidden = self.pattern.hidden_start(place, &step);
            self.left_out.extend(hidden.map(|name| format!("{}{name}", folder.shown.to_string_lossy())));
            return Ok(());
        }
        let resolve = || -> io::Result<_> {
            Ok(match entry.file_type()?.is_symlink() {
                true => (entry.path().metadata()?, folder.to(&name, without_links(entry.path()), true)),
                // This looks up one name in the open folder, and not the whole path again.
                false => (entry.metadata()?, folder.to(&name, folder.real.join(&name), false)),
            })
        };
        match resolve() {
            Ok((metadata, route)) if metadata.is_dir() => {
                self.matches_folder |= matches;
                // A link to a folder above is a circle too, and would bring in all that lies beside the location.
                let leads_above = self.top.starts_with(&route.real) && self.top != route.real;
                let inside = if leads_above { self.pattern.enter_spelled(place, &text) } else { inside };
                self.folders.extend(inside.map(|inside| (route.into_folder(), inside)));
            }
            Ok((metadata, route)) if matches && metadata.is_file() => self.files.push((route, Box::new(metadata))),
            Err(error) if matches || !is_absent(&error) => {
                return Err(failure(&error, Path::new(&folder.shown).join(&name)));
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Listed> {
        self.files.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let count = self.files.len();
        let (mut paths, mut inodes, mut files) =
            (HashSet::with_capacity(count), HashSet::new(), Vec::with_capacity(count));
        for (route, metadata) in self.files {
            // Some file systems make their inode numbers up, so a number counts only where there are hard links.
            let inode = (metadata.dev(), metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec());
            if paths.insert(route.real.into_os_string()) && (metadata.nlink() < 2 || inodes.insert(inode)) {
                let path = route.shown.into_string().map_err(|path| {
                    Error::new(ErrorKind::Unsupported, "the file's name is not UTF-8").in_file(&path.to_string_lossy())
                })?;
                files.push(describe(path, &metadata));
            }
        }
        Ok(Listed { files, matches_folder: self.matches_folder, left_out: self.left_out })
    }
}
