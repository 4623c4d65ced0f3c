//! The `key=value` folders in a file's path, as Hive writes them.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::{Address, Service};

const NULL_MARKER: &str = "__HIVE_DEFAULT_PARTITION__";

/// One folder that is named `key=value`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartitionFolder {
    /// The whole name, with its escapes.
    pub name: String,
    /// What stands before the `=`.
    pub key: String,
    /// `None` for Hive's null marker.
    pub value: Option<String>,
}

/// Those above the last name in `path`, outermost first. Of two with one key, the inner one counts.
pub fn partition_folders(path: &str) -> Vec<PartitionFolder> {
    let address = Address::parse(path);
    let is_web = address.is_some_and(|address| address.service == Service::Web);
    let path = address.map_or(path, |address| address.path);
    let path = if is_web { path.split('?').next().unwrap_or(path) } else { path };
    let mut names = Vec::new();
    for name in path.rsplit_once('/').map_or("", |(folders, _)| folders).split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(if is_web { unescaped(name) } else { name.into() }),
        }
    }
    let mut folders: Vec<PartitionFolder> = Vec::new();
    for name in &names {
        let Some((key, value)) = name.split_once('=').filter(|(key, _)| !key.is_empty()) else { continue };
        let (key, value) = (unescaped(key).into_owned(), (value != NULL_MARKER).then(|| unescaped(value).into_owned()));
        folders.retain(|outer| outer.key != key);
        folders.push(PartitionFolder { name: name.to_string(), key, value });
    }
    folders
}

/// Where the result would not be UTF-8, the percent signs were no escapes.
fn unescaped(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8().unwrap_or(text.into())
}
