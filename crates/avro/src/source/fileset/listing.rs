//! Which files a source has. They are matched once, so that all its pieces see the same ones.

use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::opener::Opener;
use super::partitions::partition_keys;
use crate::container::Header;
use crate::error::{Error, Result};
use crate::options::{OnDamage, Options};
use crate::schema::PartitionKey;
use crate::source::remote::{ReadAhead, Wanted};
use crate::storage::{FileInfo, UNKNOWN_SIZE, match_location};

#[derive(Clone)]
pub(crate) struct FileSet {
    opener: Arc<Opener>,
    listing: Arc<Listing>,
}

struct Listing {
    locations: Vec<String>,
    matched: OnceCell<Matched>,
    /// A part of a source keeps those of the whole.
    partition_keys: OnceCell<Arc<[PartitionKey]>>,
}

pub(crate) struct Matched {
    pub(crate) files: Arc<[FileInfo]>,
    /// The source is one file that the caller named, so a header that cannot be read is never passed over.
    pub(crate) named: bool,
    pub(crate) left_out: Vec<String>,
}

impl Matched {
    pub(crate) fn new(files: impl IntoIterator<Item = FileInfo>, named: bool) -> Self {
        Self { files: files.into_iter().collect(), named, left_out: Vec::new() }
    }
}

impl FileSet {
    /// Without `matched`, the locations are matched when the files are first needed.
    pub(crate) fn new(opener: Opener, locations: Vec<String>, matched: Option<Matched>) -> Self {
        let matched = matched.map_or_else(OnceCell::new, OnceCell::with_value);
        Self {
            opener: Arc::new(opener),
            listing: Arc::new(Listing { locations, matched, partition_keys: OnceCell::new() }),
        }
    }

    fn with_matched(&self, matched: Matched) -> Result<Self> {
        let (matched, partition_keys) = (matched.into(), self.partition_keys()?.clone().into());
        let listing = Listing { locations: Vec::new(), matched, partition_keys };
        Ok(Self { opener: self.opener.clone(), listing: Arc::new(listing) })
    }

    pub(crate) fn only(&self, indices: impl Iterator<Item = usize>) -> Result<Self> {
        let Matched { files, named, .. } = self.matched()?;
        self.with_matched(Matched::new(indices.map(|index| files[index].clone()), *named))
    }

    pub(crate) fn with_named(&self, file: &FileInfo) -> Result<Self> {
        self.with_matched(Matched::new([file.clone()], true))
    }

    /// There are none without the option `partition_columns`.
    pub(crate) fn partition_keys(&self) -> Result<&Arc<[PartitionKey]>> {
        self.listing.partition_keys.get_or_try_init(|| match self.opener.parsed().partition_columns {
            true => Ok(partition_keys(&self.matched()?.files).into()),
            false => Ok(Arc::default()),
        })
    }

    /// Gives a piece that was just opened from a descriptor the keys of its whole.
    pub(crate) fn inherit_partition_keys(&self, keys: Vec<PartitionKey>) {
        _ = self.listing.partition_keys.set(keys.into());
    }

    pub(crate) fn with_store_options(&self, options: &Options) -> Self {
        let opener = self.opener.with_store_options(options);
        match self.if_matched() {
            Some(_) => Self { opener: Arc::new(opener), listing: self.listing.clone() },
            // Another endpoint may match other files.
            None => Self::new(opener, self.listing.locations.clone(), None),
        }
    }

    pub(crate) fn opener(&self) -> &Opener {
        &self.opener
    }

    pub(crate) fn locations(&self) -> &[String] {
        &self.listing.locations
    }

    pub(crate) fn if_matched(&self) -> Option<&Matched> {
        self.listing.matched.get()
    }

    pub(crate) fn matched(&self) -> Result<&Matched> {
        // Store options may have been added since the source was made.
        self.opener.options.check()?;
        self.listing.matched.get_or_try_init(|| {
            let (opener, mut files, mut named, mut left_out) = (&self.opener, Vec::new(), false, Vec::new());
            for location in self.locations() {
                let directory = opener.directory().ok_or_else(|| Error::internal("no directory to match in"))?;
                let matches = match_location(directory, &opener.stores, location, opener.parsed().empty_match)?;
                named = matches.literal && self.locations().len() == 1;
                files.extend(matches.files);
                left_out.extend(matches.left_out);
            }
            Ok(Matched { files: files.into(), named, left_out })
        })
    }

    /// Whether reading goes on after `error` in the header of `file`.
    pub(crate) fn passes_over(&self, file: &FileInfo, error: &Error) -> bool {
        let named = self.if_matched().is_some_and(|matched| matched.named);
        let skips = self.opener.parsed().on_damage == OnDamage::Skip && file.size != UNKNOWN_SIZE;
        !named && error.is_damage() && (file.size == 0 || skips)
    }

    /// `None` if no file is in an object store.
    pub(crate) fn read_ahead(&self, wanted: Wanted, threads: usize) -> Result<Option<ReadAhead>> {
        let (files, Opener { stores, options, .. }) = (&self.matched()?.files, &*self.opener);
        let has_remote = files.iter().any(|file| self.opener.is_remote(file));
        Ok(has_remote.then(|| ReadAhead::new(files.clone(), stores.clone(), options.clone(), wanted, threads)))
    }

    /// The first `most` files that are not passed over, with their headers.
    pub(crate) fn headers(&self, most: usize) -> Result<impl Iterator<Item = Result<(&FileInfo, Header)>>> {
        let read_ahead = if most > 1 { self.read_ahead(Wanted::Headers, 1)? } else { None };
        let headers = self.matched()?.files.iter().enumerate().filter_map(move |(index, file)| {
            let prefetched = read_ahead.as_ref().map(|read_ahead| {
                read_ahead.advance((index, 0), file.size);
                (read_ahead.prefetched().clone(), index)
            });
            match self.opener.header(file, prefetched) {
                Err(error) if self.passes_over(file, &error) => None,
                header => Some(header.map(|header| (file, header))),
            }
        });
        Ok(headers.take(most))
    }
}
