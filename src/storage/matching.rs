//! Turns a file, folder or glob into a sorted list of files.

use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::local::describe;
use super::pattern::{Found, GLOB_SIGNS, Pattern};
use super::{Address, FileInfo, Service, Stores};
use crate::error::{Error, ErrorKind, Result};
use crate::options::EmptyMatch;

/// As in Beam, `[` does not count: it is common in plain names.
const WILDCARDS: [char; 4] = ['*', '?', '{', '}'];

pub(crate) struct Matches {
    pub(crate) files: Vec<FileInfo>,
    /// The location was the file's own path.
    pub(crate) literal: bool,
}

pub(crate) fn match_location(
    directory: &Path,
    stores: &Stores,
    location: &str,
    empty_match: EmptyMatch,
) -> Result<Matches> {
    let found = match Address::parse(location) {
        Some(_) => stores.find(location),
        None => find_local(directory, local_path(location)?),
    };
    let (mut files, absence) = match found.map_err(|error| error.in_file(location))? {
        Found::File(file) => return Ok(Matches { files: vec![file], literal: true }),
        Found::Files(files, absence) => (files, absence),
    };
    let may_be_empty = match empty_match {
        EmptyMatch::Disallow => false,
        EmptyMatch::Allow => true,
        EmptyMatch::AllowIfWildcard => {
            let is_web = Address::parse(location).is_some_and(|address| address.service == Service::Web);
            location.contains(WILDCARDS) && !(is_web && location.contains('?'))
        }
    };
    if files.is_empty() && !may_be_empty {
        let cause = format!("not found: {absence} (empty_match=allow reads this as no records)");
        return Err(Error::new(ErrorKind::NotFound, cause).in_file(location));
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Matches { files, literal: false })
}

fn local_path(location: &str) -> Result<&str> {
    if let Some(path) = ["file://localhost", "file://", "file:"].iter().find_map(|url| location.strip_prefix(url)) {
        return Ok(path);
    }
    match location.split_once("://") {
        // Only the scheme is shown: the rest of a URL may hold a secret.
        Some((scheme, _)) if !scheme.contains('/') => {
            Err(Error::new(ErrorKind::Unsupported, format!("unsupported address: rangeio reads no {scheme}:// URLs")))
        }
        _ if location.is_empty() => Err(Error::argument("the location is empty")),
        _ => Ok(location),
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn find_local(directory: &Path, path: &str) -> Result<Found> {
    match directory.join(path).metadata() {
        Ok(metadata) if metadata.is_dir() => {
            walk(directory, path, |below, _| Pattern::Folder.matches(below)).map(Found::in_folder)
        }
        Ok(metadata) => Ok(Found::File(describe(path.to_owned(), &metadata))),
        Err(_) if path.contains(GLOB_SIGNS) => list_glob(directory, path),
        Err(error) if is_absent(&error) => Ok(Found::NOTHING),
        Err(error) => Err(Error::io(&error)),
    }
}

fn list_glob(directory: &Path, glob: &str) -> Result<Found> {
    let (folder, pattern) = Pattern::of_glob(glob)?;
    let matches_folder = Cell::new(false);
    let files = walk(directory, folder, |below, is_folder| {
        matches_folder.set(matches_folder.get() || (is_folder && pattern.matches(below)));
        if is_folder { pattern.enters(below) } else { pattern.matches(below) }
    })?;
    Ok(Found::by_glob(files, matches_folder.get()))
}

/// Lists the files under `folder` that `wanted(path below it, is a folder)` accepts.
fn walk(directory: &Path, folder: &str, wanted: impl Fn(&Path, bool) -> bool) -> Result<Vec<FileInfo>> {
    let root = directory.join(folder).join(".");
    let below = |path: &Path| path.strip_prefix(&root).map(PathBuf::from).unwrap_or_default();
    let shown = |path: &Path| Path::new(folder).join(below(path));
    let entries = WalkDir::new(&root).follow_links(true).into_iter();
    let mut files = Vec::new();
    for entry in
        entries.filter_entry(|entry| entry.depth() == 0 || wanted(&below(entry.path()), entry.file_type().is_dir()))
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let path = shown(entry.path()).into_os_string().into_string().map_err(|path| {
                    Error::new(ErrorKind::Unsupported, "the file's name is not UTF-8").in_file(&path.to_string_lossy())
                })?;
                let metadata = std::fs::metadata(entry.path()).map_err(|error| Error::io(&error).in_file(&path))?;
                files.push(describe(path, &metadata));
            }
            Ok(_) => {}
            Err(error) => {
                // A link back to an ancestor holds nothing that is not listed anyway.
                let (Some(cause), Some(path)) = (error.io_error(), error.path().or(Some(&root))) else { continue };
                let matters = match error.depth() {
                    0 => !is_absent(cause),
                    _ => wanted(&below(path), !is_absent(cause)),
                };
                if matters {
                    return Err(Error::io(cause).in_file(&shown(path).to_string_lossy()));
                }
            }
        }
    }
    Ok(files)
}
