//! Whether an output would lie among a source's inputs, however the two are spelled.

use std::path::{Component, Path, PathBuf};

use super::Address;
use super::glob::GLOB_SIGNS;
use super::matching::local_path;
use super::pattern::Pattern;

/// One name for a file or folder, which need not exist. It ends in no slash.
fn resolved(name: &str) -> Option<String> {
    if let Some(address) = Address::parse(name) {
        // Azure's account may be in the address or in the options.
        let address = Address { authority: address.authority.split('@').next()?, ..address };
        return Some(address.canonical().trim_end_matches('/').to_owned());
    }
    let mut real = PathBuf::new();
    for step in std::path::absolute(Path::new(".").join(local_path(name).ok()?)).ok()?.components() {
        if step == Component::ParentDir {
            _ = real.pop()
        } else {
            real.push(step)
        }
        real = real.canonicalize().unwrap_or(real);
    }
    Some(real.to_string_lossy().trim_end_matches('/').to_owned())
}

fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}

/// The first of `files` that is `output` or lies in it, itself or through a link.
pub fn first_within<'a>(output: &str, mut files: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    if Address::parse(output).is_none() && !Path::new(local_path(output).ok()?).exists() {
        return None;
    }
    let output = resolved(output)?;
    let is_within = |name: &str| resolved(name).is_some_and(|name| name == output || below(&name, &output).is_some());
    files.find(|file| is_within(file) || (Path::new(file).is_symlink() && is_within(&format!("{}./", folder_of(file)))))
}

fn folder_of(file: &str) -> &str {
    &file[..file.rfind('/').map_or(0, |slash| slash + 1)]
}

/// Whether the folder or glob `location` would take in a file at `path`.
pub fn would_match(location: &str, path: &str) -> bool {
    let is_glob = location.contains(GLOB_SIGNS) && !local_path(location).is_ok_and(|local| Path::new(local).exists());
    let (folder, pattern) = match Pattern::of_glob(location) {
        Ok(glob) if is_glob => glob,
        _ => (location, Pattern::of_folder().with_hidden_names()),
    };
    let names = resolved(if folder.is_empty() { "." } else { folder }).zip(resolved(path));
    names.is_some_and(|(folder, path)| below(&path, &folder).is_some_and(|rest| pattern.matches(&pattern.top(), rest)))
}
