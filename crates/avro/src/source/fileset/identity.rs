//! Holds each file to what it was when a source first opened it, which its listing may be too vague to do.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use crate::container::{Header, Marker};
use crate::error::{Error, Result};
use crate::storage::FileInfo;
use crate::sync::lock;

/// Each part is fixed by the first sight of it.
#[derive(Default)]
struct Identity {
    /// Writers draw a new one for each file.
    marker: Option<Marker>,
    schema: Option<u64>,
    version: Option<String>,
}

/// Shared by all pieces of a source, and all their threads.
#[derive(Default)]
pub(crate) struct Identities(Mutex<HashMap<Listed, Identity>>);

/// A caller may list one path in several versions.
type Listed = (String, u64, Option<String>);

impl Identities {
    fn with<T>(&self, file: &FileInfo, work: impl FnOnce(&mut Identity) -> T) -> T {
        work(lock(&self.0).entry((file.path.clone(), file.size, file.version.clone())).or_default())
    }

    pub(crate) fn marker(&self, file: &FileInfo) -> Option<Marker> {
        self.with(file, |identity| identity.marker)
    }

    pub(crate) fn expect_marker(&self, file: &FileInfo, marker: Marker) {
        self.with(file, |identity| identity.marker = Some(marker));
    }

    pub(crate) fn check_header(&self, file: &FileInfo, header: &Header) -> Result<()> {
        let mut hasher = DefaultHasher::new();
        (header.schema(), header.codec()).hash(&mut hasher);
        let (marker, schema) = (header.sync_marker(), hasher.finish());
        let is_same = self.with(file, |first| {
            *first.marker.get_or_insert(marker) == marker && *first.schema.get_or_insert(schema) == schema
        });
        if is_same { Ok(()) } else { Err(Error::changed("it has another header")) }
    }

    pub(crate) fn check_version(&self, file: &FileInfo, version: &str) -> Result<()> {
        let first = || self.with(file, |first| first.version.get_or_insert_with(|| version.to_owned()).clone());
        match file.version.clone().unwrap_or_else(first) {
            first if first == version => Ok(()),
            first => Err(Error::changed(format!("its version was {first} and is {version}"))),
        }
    }
}
