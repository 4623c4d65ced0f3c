//! A source as JSON text, for another process or language to open.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::catalog::Catalog;
use super::definition::{Resume, Source};
use super::fileset::{FileSet, Matched, Opener, Place};
use crate::container::Marker;
use crate::error::{Error, ErrorKind, Result};
use crate::options::Options;
use crate::range::UNBOUNDED;
use crate::schema::{ChosenBy, PartitionKey};
use crate::storage::{FileInfo, Storage, UNKNOWN_SIZE};

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    rangeio_source: u32,
}

/// A member that was misspelt or mangled must not silently widen the source, so unknown ones are refused.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Descriptor {
    rangeio_source: u32,
    /// Absent if the files are in the caller's storage.
    #[serde(skip_serializing_if = "Option::is_none")]
    directory: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    locations: Vec<String>,
    /// Absent until the locations have been matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<File>>,
    named: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<[u64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resume: Option<Resume>,
    /// That of the file which `range` divides, in Base64, so that its pieces are never read from two versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    sync_marker: Option<String>,
    options: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pinned_schema: Option<String>,
    /// Those of the whole source, since the files of one piece may have fewer, or suggest other types.
    #[serde(skip_serializing_if = "Option::is_none")]
    partition_keys: Option<Vec<PartitionKey>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    path: String,
    size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
}

impl Source {
    /// The source as text that [`Source::from_descriptor`] opens, in any process, language or later release.
    ///
    /// It holds no credentials: see [`Source::with_store_options`].
    pub fn descriptor(&self) -> Result<String> {
        let (opener, matched) = (self.files.opener(), self.files.if_matched());
        let has_pipe = matched.is_some_and(|matched| matched.files.iter().any(|file| file.size == UNKNOWN_SIZE));
        if has_pipe || matches!(opener.place, Place::Transient) {
            return Err(Error::argument("a source in memory or a pipe has no descriptor"));
        }
        let has_keys = matched.is_some() && self.options().partition_columns;
        let file = |FileInfo { path, size, version }: FileInfo| File { path, size, version };
        let descriptor = Descriptor {
            rangeio_source: VERSION,
            directory: opener.directory().map(PathBuf::from),
            locations: self.files.locations().to_vec(),
            files: matched.map(|matched| matched.files.iter().cloned().map(file).collect()),
            named: matched.is_some_and(|matched| matched.named),
            range: self.range.as_ref().map(|range| [range.start, range.end]),
            resume: self.resume,
            sync_marker: self.marker_of_divided_file().map(|marker| BASE64_STANDARD.encode(marker)),
            options: opener.options.storable(),
            pinned_schema: self.pinned.as_ref().and_then(|catalog| catalog.full()).map(|schema| schema.to_json()),
            partition_keys: has_keys.then(|| self.files.partition_keys().map(|keys| keys.to_vec())).transpose()?,
        };
        serde_json::to_string(&descriptor).map_err(|error| Error::argument(format!("cannot describe {self}: {error}")))
    }

    /// Whether the source holds a credential or a URL's query, which its descriptor leaves out.
    #[doc(hidden)]
    pub fn has_secrets(&self) -> bool {
        self.files.opener().options.access().has_secrets()
    }

    /// Only a local file is opened for this. One that cannot be read fails later, when it is needed.
    fn marker_of_divided_file(&self) -> Option<Marker> {
        let (range, file) = self.range.as_ref().zip(self.files.if_matched()?.files.first())?;
        let opener = self.files.opener();
        let is_local = opener.directory().is_some() && !opener.is_remote(file);
        let is_divided = range.start > 0 || range.end < file.size;
        let read = || opener.header(file, None).ok().map(|header| header.sync_marker());
        opener.identities.marker(file).or_else(|| (is_local && is_divided).then(read)?)
    }

    /// Opens a descriptor or checkpoint.
    pub fn from_descriptor(descriptor: &str) -> Result<Self> {
        Self::described(descriptor, None)
    }

    /// Opens a descriptor or checkpoint whose files are in `storage`.
    pub fn from_descriptor_in(storage: Arc<dyn Storage>, descriptor: &str) -> Result<Self> {
        Self::described(descriptor, Some(storage))
    }

    fn described(text: &str, storage: Option<Arc<dyn Storage>>) -> Result<Self> {
        let descriptor = parse(text.trim_start_matches('\u{feff}'))?;
        let options = descriptor.options.iter().try_fold(Options::new(), |all, (key, value)| all.with(key, value))?;
        let opener = match (storage, descriptor.directory) {
            (Some(_), _) if descriptor.files.is_none() => {
                return Err(Error::argument("the descriptor lists no files to look for in the caller's storage"));
            }
            (Some(storage), _) => Opener::new(Place::Callers, storage, options),
            (None, Some(directory)) => Opener::local(directory, options),
            (None, None) => return Err(Error::argument("the descriptor's files are in a caller's storage: pass it")),
        };
        let file = |File { path, size, version }| FileInfo { path, size, version };
        let matched = descriptor.files.map(|files| Matched::new(files.into_iter().map(file), descriptor.named));
        if let Some((text, file)) = descriptor.sync_marker.zip(matched.as_ref().and_then(|all| all.files.first())) {
            let marker = BASE64_STANDARD.decode(text).ok().and_then(|bytes| bytes.try_into().ok());
            opener.identities.expect_marker(file, marker.ok_or_else(|| invalid(&"its sync_marker is mangled"))?);
        }
        let whole = Self::whole(FileSet::new(opener, descriptor.locations, matched))?;
        descriptor.partition_keys.into_iter().for_each(|keys| whole.files.inherit_partition_keys(keys));
        let pinned = descriptor.pinned_schema.map(|text| Catalog::from_text(&text, ChosenBy::Files, whole.options()));
        let range = descriptor.range.map(|[start, end]| start..end);
        Ok(Self { pinned: pinned.transpose()?, range, resume: descriptor.resume, ..whole })
    }
}

fn invalid(cause: &dyn std::fmt::Display) -> Error {
    Error::argument(format!("invalid descriptor: {cause}"))
}

fn parse(text: &str) -> Result<Descriptor> {
    let Versioned { rangeio_source: version } = serde_json::from_str(text).map_err(|error| invalid(&error))?;
    if version != VERSION {
        let cause = format!("the descriptor has version {version}, and this release reads {VERSION}; upgrade rangeio");
        return Err(Error::new(ErrorKind::Unsupported, cause));
    }
    let descriptor: Descriptor = serde_json::from_str(text).map_err(|error| invalid(&error))?;
    let files = descriptor.files.as_deref().unwrap_or_default();
    let is_consistent = match (descriptor.range, descriptor.resume) {
        (Some([start, end]), resume) => {
            let resumes_at_start =
                resume.is_none_or(|resume| resume.offset.min(end) == start && resume.offset < UNBOUNDED);
            !files.is_empty() && start <= end && end <= UNBOUNDED && resumes_at_start
        }
        (None, resume) => resume.is_none() && (descriptor.files.is_some() || !descriptor.locations.is_empty()),
    };
    if !is_consistent || files.iter().any(|file| file.size >= UNKNOWN_SIZE) {
        return Err(invalid(&"its files, range and place to resume do not fit together"));
    }
    Ok(descriptor)
}
