//! Finds the objects that a location stands for: one by its name, else a folder's, else a glob's.

use std::path::Path;

use futures_util::{StreamExt, stream};
use percent_encoding::percent_decode_str;

use super::client::Root;
use super::fault::{Cause, Fault};
use super::object::version_of;
use crate::error::{Error, Result};
use crate::storage::FileInfo;
use crate::storage::pattern::{Found, GLOB_SIGNS, Pattern};

const FOLDERS_AT_ONCE: usize = 16;
/// A web server that follows links may have folders without end.
const MAX_DEPTH: usize = 100;

pub(super) async fn find(root: Root, name: String, path: String) -> Result<Found> {
    let describe = async || Result::<_>::Ok(root.target(&path)?.describe(&name).await);
    if root.is_web() && path.contains('?') {
        return match describe().await? {
            Err(fault) if fault.is_absence() => Ok(Found::NOTHING),
            described => Ok(Found::File(described?)),
        };
    }
    let key = if root.is_web() { percent_decode_str(&path).decode_utf8_lossy().into_owned() } else { path.clone() };
    let is_glob = path.contains(GLOB_SIGNS);
    let as_file = if key.is_empty() || key.ends_with('/') { None } else { Some(describe().await?) };
    match as_file {
        Some(Ok(file)) if file.size > 0 => return Ok(Found::File(file)),
        Some(Err(fault)) if !may_be_folder(&fault) => return Err(fault.into()),
        _ => {}
    }
    let folder = if as_file.is_some() { format!("{key}/") } else { key.clone() };
    match (as_file, walk(&root, &folder, &Pattern::Folder).await) {
        (_, Ok(listed)) if !listed.files.is_empty() => Ok(Found::in_folder(listed.files)),
        (_, Err(fault)) if !may_be_folder(&fault) => Err(fault.into()),
        _ if is_glob => {
            let (folder, pattern) = Pattern::of_glob(&key)?;
            let listed = walk(&root, folder, &pattern).await.map_err(unlisted)?;
            Ok(Found::by_glob(listed.files, listed.matches_folder))
        }
        (None, listed) => Ok(Found::in_folder(listed.map_err(unlisted)?.files)),
        (Some(Err(fault)), _) if !fault.is_absence() => Err(fault.into()),
        // It may be a folder all the same, so this is no empty match.
        (Some(_), Err(fault)) if !matches!(fault.cause, Cause::CannotList) => {
            Err(Error::from(fault).with_advice("there is no file with data by this name, and a folder must be listed"))
        }
        (Some(Ok(empty)), _) => Ok(Found::File(empty)),
        (Some(Err(_)), _) => Ok(Found::NOTHING),
    }
}

/// What servers answer when they are asked for a folder's bytes, or a file's entries.
fn may_be_folder(fault: &Fault) -> bool {
    fault.is_absence()
        || matches!(fault.status(), Some(400 | 403 | 405))
        || matches!(fault.cause, Cause::IgnoresRange | Cause::CannotList)
}

fn unlisted(fault: Fault) -> Error {
    match fault.status() {
        Some(403) => Error::from(fault).with_advice("a folder or glob needs the permission to list"),
        _ => fault.into(),
    }
}

#[derive(Default)]
struct Listed {
    files: Vec<FileInfo>,
    matches_folder: bool,
}

/// Goes down a level at a time, so that `day=*/part-0*` lists only what may match.
async fn walk(root: &Root, top: &str, pattern: &Pattern) -> Result<Listed, Fault> {
    let (mut listed, mut level) = (Listed::default(), vec![top.to_owned()]);
    for depth in 0..MAX_DEPTH {
        let (lead, is_deep) = pattern.at_depth(depth);
        let list = |folder: String| async move { (root.list(&folder, lead, is_deep).await, folder) };
        let mut answers = stream::iter(std::mem::take(&mut level)).map(list).buffer_unordered(FOLDERS_AT_ONCE);
        while let Some((pages, folder)) = answers.next().await {
            let pages = match pages {
                Err(fault) if depth == 0 && root.is_web() && fault.is_absence() => Vec::new(),
                // This must not pass for a sign that the location is no folder.
                Err(fault) if depth > 0 && may_be_folder(&fault) => {
                    return Err(Cause::Other(format!("cannot list {folder:?}: {fault}")).into());
                }
                pages => pages?,
            };
            // A folder is also among its own entries, in WebDAV and as a marker object.
            let below = |key| below(key, &folder, top).map(|below| below.map(Path::new));
            for page in &pages {
                // An empty object cannot be told from a folder's marker, and holds no records either way.
                for object in page.objects.iter().filter(|object| object.size > 0) {
                    if below(object.location.as_ref())?.is_some_and(|below| pattern.matches(below)) {
                        let file = FileInfo::new(root.name_of(object.location.as_ref()), object.size);
                        listed.files.push(FileInfo { version: version_of(object), ..file });
                    }
                }
                for inner in &page.common_prefixes {
                    let Some(below) = below(inner.as_ref())? else { continue };
                    listed.matches_folder |= pattern.matches(below);
                    level.extend(pattern.enters(below).then(|| format!("{inner}/")));
                }
            }
        }
        if level.is_empty() {
            return Ok(listed);
        }
    }
    Err(Cause::Other(format!("the folders are nested more than {MAX_DEPTH} deep")).into())
}

/// The part of `key` below `top`. `None` if the key is `folder` itself.
fn below<'a>(key: &'a str, folder: &str, top: &str) -> Result<Option<&'a str>, Fault> {
    if key == folder.trim_end_matches('/') {
        return Ok(None);
    }
    // Passing over it would lose files behind a proxy that changes paths.
    let stray = || Cause::Other(format!("the server lists {key:?} as part of {folder:?}")).into();
    key.starts_with(folder).then(|| key.strip_prefix(top)).ok_or_else(stray)
}
