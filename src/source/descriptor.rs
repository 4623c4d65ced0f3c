//! A source as JSON text, for another process or language to open.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::catalog::Catalog;
use super::create::{Context, Place};
use super::{Listing, Matched, Resume, Source};
use crate::error::{Error, ErrorKind, Result};
use crate::options::Options;
use crate::range::UNBOUNDED;
use crate::schema::Origin;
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
    options: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pinned_schema: Option<String>,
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
        let matched = self.listing.matched.get();
        let has_pipe = matched.is_some_and(|matched| matched.files.iter().any(|file| file.size == UNKNOWN_SIZE));
        if has_pipe || matches!(self.context.place, Place::Transient) {
            return Err(Error::argument("a source in memory or a pipe has no descriptor"));
        }
        let file = |FileInfo { path, size, version }: FileInfo| File { path, size, version };
        let descriptor = Descriptor {
            rangeio_source: VERSION,
            directory: self.context.directory().map(PathBuf::from),
            locations: self.listing.locations.clone(),
            files: matched.map(|matched| matched.files.iter().cloned().map(file).collect()),
            named: matched.is_some_and(|matched| matched.named),
            range: self.range.as_ref().map(|range| [range.start, range.end]),
            resume: self.resume,
            options: self.context.options.storable(),
            pinned_schema: self.pinned.as_ref().and_then(|catalog| catalog.full()).map(|schema| schema.to_json()),
        };
        serde_json::to_string(&descriptor).map_err(|error| Error::argument(format!("cannot describe {self}: {error}")))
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
        let context = match (storage, descriptor.directory) {
            (Some(_), _) if descriptor.files.is_none() => {
                return Err(Error::argument("the descriptor lists no files to look for in the caller's storage"));
            }
            (Some(storage), _) => Context::new(Place::Callers, storage, &options)?,
            (None, Some(directory)) => Context::local(directory, &options)?,
            (None, None) => return Err(Error::argument("the descriptor's files are in a caller's storage: pass it")),
        };
        let listing = Listing { locations: descriptor.locations, ..Listing::default() };
        if let Some(files) = descriptor.files {
            let files = files.into_iter().map(|File { path, size, version }| FileInfo { path, size, version });
            listing.matched.get_or_init(|| Matched { files: files.collect(), named: descriptor.named });
        }
        let pinned = descriptor.pinned_schema.map(|text| Catalog::from_text(&text, Origin::Files, &context.values));
        let range = descriptor.range.map(|[start, end]| start..end);
        Ok(Self {
            pinned: pinned.transpose()?,
            range,
            resume: descriptor.resume,
            ..Self::whole(context, Arc::new(listing))
        })
    }
}

fn parse(text: &str) -> Result<Descriptor> {
    let invalid = |cause: &dyn std::fmt::Display| Error::argument(format!("invalid descriptor: {cause}"));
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
