//! Turns a file, folder or glob into a sorted list of local files.

use std::cell::Cell;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use walkdir::WalkDir;

use super::FileInfo;
use super::local::describe;
use crate::error::{Error, ErrorKind, Result};
use crate::options::EmptyMatch;

const GLOB_SIGNS: [char; 4] = ['*', '?', '[', '{'];
/// As in Beam, `[` does not count: it is common in plain names.
const WILDCARDS: [char; 4] = ['*', '?', '{', '}'];

pub(crate) struct Matches {
    pub(crate) files: Vec<FileInfo>,
    /// The location was the file's own path.
    pub(crate) literal: bool,
}

pub(crate) fn match_location(directory: &Path, location: &str, empty_match: EmptyMatch) -> Result<Matches> {
    let path = local_path(location)?;
    let (mut files, absence) = match directory.join(path).metadata() {
        Ok(metadata) if metadata.is_dir() => (list_folder(directory, path)?, "the folder holds no data files"),
        Ok(metadata) => return Ok(Matches { files: vec![describe(path.to_owned(), &metadata)], literal: true }),
        Err(_) if path.contains(GLOB_SIGNS) => list_glob(directory, path)?,
        Err(error) if is_absent(&error) => (Vec::new(), "no such file or folder"),
        Err(error) => return Err(Error::io(&error).in_file(location)),
    };
    let may_be_empty = match empty_match {
        EmptyMatch::Disallow => false,
        EmptyMatch::Allow => true,
        EmptyMatch::AllowIfWildcard => path.contains(WILDCARDS),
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
            Err(Error::new(ErrorKind::Unsupported, format!("unsupported address: {scheme}:// is not a local file")))
        }
        _ if location.is_empty() => Err(Error::argument("the location is empty")),
        _ => Ok(location),
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn list_folder(directory: &Path, folder: &str) -> Result<Vec<FileInfo>> {
    let is_data = |name: &OsStr| !matches!(name.as_encoded_bytes().first(), Some(b'.' | b'_'));
    walk(directory, folder, |below, _| below.iter().all(is_data))
}

/// The files, and what to say if there are none.
fn list_glob(directory: &Path, glob: &str) -> Result<(Vec<FileInfo>, &'static str)> {
    let first_sign = glob.find(GLOB_SIGNS).unwrap_or(0);
    let (folder, pattern) = glob.split_at(glob[..first_sign].rfind('/').map_or(0, |slash| slash + 1));
    let compile = |pattern: &str| GlobBuilder::new(pattern).literal_separator(true).build();
    let whole = compile(pattern).map_err(|error| Error::argument(format!("invalid glob: {error}")).in_file(glob))?;
    let whole = whole.compile_matcher();
    // A folder is entered only if the leading components allow a match below it.
    let leading: Vec<_> = pattern
        .split('/')
        .map_while(|component| compile(component).ok().filter(|_| !component.contains("**")))
        .map(|component| component.compile_matcher())
        .collect();
    let max_depth = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() };
    let matches_folder = Cell::new(false);
    let files = walk(directory, folder, |below, is_folder| {
        if is_folder {
            matches_folder.set(matches_folder.get() || whole.is_match(below));
            below.iter().count() < max_depth && below.iter().zip(&leading).all(|(name, glob)| glob.is_match(name))
        } else {
            whole.is_match(below)
        }
    })?;
    let only_folders = "no file matches, only folders; end the glob in /*.avro for the files in them";
    Ok((files, if matches_folder.get() { only_folders } else { "no file matches" }))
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
