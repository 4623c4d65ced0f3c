//! What stands in for object stores in a build without them: a refusal, and types that have no values.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::FileInfo;
use super::pattern::Found;
use super::staging::StagingFolder;
use crate::error::{Error, ErrorKind, Result};
use crate::options::Access;

pub(crate) struct Stores;
pub(crate) enum Object {}
/// The field hides that there are none, or the compiler would warn of the code that takes one.
pub(crate) struct Download(Infallible);

fn unsupported() -> Error {
    Error::new(ErrorKind::Unsupported, "unsupported address: this build of rangeio lacks the feature `cloud`")
}

impl Stores {
    pub(crate) fn new(_: &Access) -> Self {
        Self
    }

    pub(super) fn staging(_: &Access, _: &str) -> Result<Arc<dyn StagingFolder>> {
        Err(unsupported())
    }

    pub(super) fn find(&self, _: &str) -> Result<Found> {
        Err(unsupported())
    }

    pub(crate) fn object(&self, _: &FileInfo) -> Result<Arc<Object>> {
        Err(unsupported())
    }
}

impl Object {
    pub(crate) fn identity(&self) -> &str {
        match *self {}
    }

    pub(crate) fn download(self: &Arc<Self>, _: Range<u64>) -> Download {
        match **self {}
    }
}

impl Download {
    pub(crate) fn range(&self) -> Range<u64> {
        match self.0 {}
    }

    pub(crate) fn read_at(&self, _: &mut [u8], _: u64, _: &AtomicBool) -> Result<usize> {
        match self.0 {}
    }
}
