//! Turns a file, folder or glob into a sorted list of files.

use std::path::Path;

use super::glob::GLOB_SIGNS;
use super::local::describe;
use super::pattern::{Found, Listed, Pattern};
use super::walk::{is_absent, walk};
use super::{Address, FileInfo, Service, Stores};
use crate::error::{Error, ErrorKind, Result};
use crate::options::EmptyMatch;

/// As in Beam, `[` does not count: it is common in plain names.
const WILDCARDS: [char; 4] = ['*', '?', '{', '}'];

pub(crate) struct Matches {
    pub(crate) files: Vec<FileInfo>,
    /// The location was the file's own path.
    pub(crate) literal: bool,
    pub(crate) left_out: Vec<String>,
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
    let (Listed { mut files, mut left_out, .. }, absence) = match found.map_err(|error| error.in_file(location))? {
        Found::File(file) => return Ok(Matches { files: vec![file], literal: true, left_out: Vec::new() }),
        Found::Files(listed, absence) => (listed, absence),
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
    // The pages of a listing may overlap.
    files.dedup_by(|a, b| a.path == b.path);
    left_out.sort();
    left_out.dedup();
    Ok(Matches { files, literal: false, left_out })
}

pub(super) fn local_path(location: &str) -> Result<&str> {
    if let Some(path) = ["file://localhost", "file://", "file:"].iter().find_map(|url| location.strip_prefix(url)) {
        return Ok(path);
    }
    match location.split_once("://") {
        // Only the scheme is shown: the rest of a URL may hold a secret.
        Some((scheme, _)) if !scheme.contains('/') => {
            Err(Error::new(ErrorKind::Unsupported, format!("unsupported address: rangeio knows no {scheme}:// URLs")))
        }
        _ if location.is_empty() => Err(Error::argument("the location is empty")),
        _ => Ok(location),
    }
}

fn find_local(directory: &Path, path: &str) -> Result<Found> {
    match directory.join(path).metadata() {
        Ok(metadata) if metadata.is_dir() => Ok(Found::in_folder(walk(directory, path, &Pattern::of_folder())?)),
        Ok(metadata) => Ok(Found::File(describe(path.to_owned(), &metadata))),
        Err(_) if path.contains(GLOB_SIGNS) => {
            let (folder, pattern) = Pattern::of_glob(path)?;
            Ok(Found::by_glob(walk(directory, folder, &pattern)?))
        }
        Err(error) if is_absent(&error) => Ok(Found::NOTHING),
        Err(error) => Err(Error::io(&error)),
    }
}
