//! Finds the objects that a location stands for: one by its name, else a folder's, else a glob's.

use futures_util::{StreamExt, stream};
use percent_encoding::percent_decode_str;

use super::client::{ODD_KEY, Root};
use super::fault::{Cause, Fault};
use super::page::{Entry, Page};
use crate::error::{Error, Result};
use crate::storage::FileInfo;
use crate::storage::glob::GLOB_SIGNS;
use crate::storage::pattern::{Found, Listed, Pattern, Place};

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
    match (as_file, walk(&root, &folder, &Pattern::of_folder()).await) {
        (_, Ok(listed)) if !listed.files.is_empty() => Ok(Found::in_folder(listed)),
        (_, Err(fault)) if !may_be_folder(&fault) => Err(fault.into()),
        _ if is_glob => {
            let from_root = format!("/{key}");
            let (folder, pattern) = Pattern::of_glob(&from_root)?;
            Ok(Found::by_glob(walk(&root, &folder[1..], &pattern).await.map_err(unlisted)?))
        }
        (None, listed) => Ok(Found::in_folder(listed.map_err(unlisted)?)),
        (Some(Err(fault)), _) if !fault.is_absence() => Err(fault.into()),
        // It may be a folder all the same, so this is no empty match.
        (Some(_), Err(fault)) if !matches!(fault.cause, Cause::CannotList) => {
            Err(Error::from(fault).with_advice("there is no file with data by this name, and a folder must be listed"))
        }
        (Some(Ok(empty)), _) => Ok(Found::File(empty)),
        (Some(Err(_)), _) => Ok(Found::NOTHING),
    }
}

/// All files below `folder`, whose key is empty or ends in a slash, and is no glob.
pub(super) async fn in_folder(root: Root, folder: String) -> Result<Listed> {
    walk(&root, &folder, &Pattern::of_folder()).await.map_err(unlisted)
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

/// Goes down a level at a time, so that `day=*/part-0*` lists only what may match.
async fn walk(root: &Root, top: &str, pattern: &Pattern) -> Result<Listed, Fault> {
    let (mut listed, mut level) = (Listed::default(), vec![(top.to_owned(), pattern.top())]);
    for depth in 0..MAX_DEPTH {
        let list = |(folder, place): (String, Place)| async move {
            let (lead, is_deep) = pattern.lead(&place);
            (root.list(&folder, &lead, is_deep).await, folder, place)
        };
        let mut answers = stream::iter(std::mem::take(&mut level)).map(list).buffer_unordered(FOLDERS_AT_ONCE);
        while let Some((pages, folder, place)) = answers.next().await {
            if [".", ".."].iter().any(|name| pattern.enter_spelled(&place, name).is_some()) {
                return Err(Cause::Other(ODD_KEY.into()).into());
            }
            let pages = match pages {
                Err(fault) if depth == 0 && root.is_web() && fault.is_absence() => Vec::new(),
                // This must not pass for a sign that the location is no folder.
                Err(fault) if depth > 0 && may_be_folder(&fault) => {
                    return Err(Cause::Other(format!("cannot list {folder:?}: {fault}")).into());
                }
                pages => pages?,
            };
            for page in pages {
                level.extend(take(root, pattern, (&folder, &place), page, &mut listed)?);
            }
        }
        // A folder may be on several pages.
        level.sort();
        level.dedup();
        if level.is_empty() {
            return Ok(listed);
        }
    }
    Err(Cause::Other(format!("the folders are nested more than {MAX_DEPTH} deep")).into())
}

/// Adds a page's matches to `listed`, and gives its folders that may hold more.
fn take(
    root: &Root,
    pattern: &Pattern,
    (folder, place): (&str, &Place),
    page: Page,
    listed: &mut Listed,
) -> Result<Vec<(String, Place)>, Fault> {
    // A folder's marker is empty or ends in a slash. An empty file cannot be told from one, and holds no records.
    for Entry { key, size, version } in page.objects {
        let is_file = !key.ends_with('/');
        let below = if size > 0 && is_file { below(&key, folder)? } else { key.strip_prefix(folder) };
        let Some(below) = below.filter(|_| is_file) else { continue };
        if !pattern.matches(place, below) {
            let hidden = pattern.hidden_start(place, below).map(|start| root.name_of(&format!("{folder}{start}")));
            listed.left_out.extend(hidden.filter(|name| Some(name) != listed.left_out.last()));
        } else if size > 0 {
            if !root.can_read(&key) {
                return Err(Cause::Other(format!("{key:?} matches, and {ODD_KEY}")).into());
            }
            listed.files.push(FileInfo { version, ..FileInfo::new(root.name_of(&key), size) });
        }
    }
    let mut inner = Vec::new();
    for key in &page.folders {
        let Some(below) = below(key, folder)?.and_then(|below| below.strip_suffix('/')) else { continue };
        listed.matches_folder |= pattern.matches(place, below);
        listed.left_out.extend(pattern.hidden_start(place, &format!("{below}/")).map(|_| root.name_of(key)));
        inner.extend(pattern.enter(place, below).map(|inside| (key.clone(), inside)));
    }
    Ok(inner)
}

/// The part of `key` below `folder`. `None` for the folder itself, which WebDAV lists among its entries.
fn below<'a>(key: &'a str, folder: &str) -> Result<Option<&'a str>, Fault> {
    if key == folder || Some(key) == folder.strip_suffix('/') {
        return Ok(None);
    }
    // Passing over it would lose files behind a proxy that changes paths.
    let stray = || Cause::Other(format!("the server lists {key:?} as part of {folder:?}")).into();
    key.strip_prefix(folder).map(Some).ok_or_else(stray)
}
