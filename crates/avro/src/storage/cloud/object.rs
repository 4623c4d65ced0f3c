//! One object in one version. Every response is held against that version.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use object_store::{GetOptions, GetResult, ObjectMeta};

use super::client::Target;
use super::fault::{Cause, Fault, with_retries};
use super::transport::for_data;
use super::version::{MODIFIED, by_tag, by_time};
use crate::storage::FileInfo;

/// The version in the first response.
pub(super) type SeenVersion = OnceLock<Option<String>>;

pub(crate) struct Object {
    pub(super) target: Target,
    pub(super) listed: FileInfo,
    /// Closes the gap that a listing without an ETag leaves.
    pub(super) seen: Option<Arc<SeenVersion>>,
    pub(super) identity: String,
}

pub(super) fn has_tag(file: &FileInfo) -> bool {
    file.version.as_ref().is_some_and(|version| !version.starts_with(MODIFIED))
}

fn version_of(meta: &ObjectMeta) -> Option<String> {
    tag_of(meta).or_else(|| time_of(meta))
}

fn tag_of(meta: &ObjectMeta) -> Option<String> {
    by_tag(meta.e_tag.as_deref()?)
}

fn time_of(meta: &ObjectMeta) -> Option<String> {
    by_time(meta.last_modified.timestamp())
}

impl Target {
    async fn get(&self, range: Range<u64>, if_match: Option<String>) -> object_store::Result<GetResult> {
        let options =
            GetOptions { range: Some(range.into()), if_match, extensions: for_data(), ..GetOptions::default() };
        self.store.get_opts(&self.path, options).await
    }

    /// Asks for the first byte: a URL that is signed for GET refuses HEAD, and this shows that ranges work.
    pub(super) async fn describe(&self, name: &str) -> Result<FileInfo, Fault> {
        match with_retries(self.retries, || self.get(0..1, None)).await {
            Ok(response) => {
                let file = FileInfo { version: version_of(&response.meta), ..FileInfo::new(name, response.meta.size) };
                // A connection is kept only if its response has been read.
                drop(response.bytes().await);
                Ok(file)
            }
            Err(Fault { cause: Cause::Empty, .. }) => Ok(FileInfo::new(name, 0)),
            Err(fault) => Err(fault),
        }
    }
}

impl Object {
    /// The same text means the same bytes, read with the same rights. It may hold a secret.
    pub(crate) fn identity(&self) -> &str {
        &self.identity
    }

    pub(super) async fn get(&self, range: Range<u64>) -> Result<GetResult, Fault> {
        let tag = self.listed.version.as_ref().filter(|_| has_tag(&self.listed)).map(|tag| tag.replace('"', ""));
        // A weak ETag never passes If-Match.
        let if_match = tag.as_ref().filter(|tag| !tag.starts_with("W/")).map(|tag| format!("\"{tag}\""));
        let response = self.target.get(range, if_match).await.map_err(|error| match Fault::from(error) {
            fault if fault.status() == Some(412) => {
                Cause::Changed(format!("its ETag is no longer {}", tag.as_deref().unwrap_or_default())).into()
            }
            fault => fault,
        })?;
        self.check(&response.meta, tag).map_err(Cause::Changed)?;
        Ok(response)
    }

    /// Not every server heeds If-Match.
    fn check(&self, meta: &ObjectMeta, tag: Option<String>) -> Result<(), String> {
        if meta.size != self.listed.size {
            return Err(format!("it had {} bytes and has {}", self.listed.size, meta.size));
        }
        let listed = if tag.is_some() { (tag, tag_of(meta)) } else { (self.listed.version.clone(), time_of(meta)) };
        let first_seen = self.seen.as_ref().and_then(|seen| seen.get_or_init(|| version_of(meta)).clone());
        for versions in [listed, (first_seen, version_of(meta))] {
            if let (Some(before), Some(now)) = versions
                && before.trim_start_matches("W/") != now.trim_start_matches("W/")
            {
                return Err(format!("its version was {before} and is {now}"));
            }
        }
        Ok(())
    }
}
