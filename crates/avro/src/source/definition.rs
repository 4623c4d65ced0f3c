//! What a source is: files, a range, a place to resume at and a schema. It also cuts itself into pieces.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use serde::{Deserialize, Serialize};

use super::catalog::Catalog;
use super::fileset::FileSet;
use crate::error::{Error, Result};
use crate::options::ParsedOptions;
use crate::range::{self, UNBOUNDED};
use crate::stack;
use crate::storage::{FileInfo, UNKNOWN_SIZE};

/// Avro container files, or a byte range of one, with the options to read them by.
///
/// A source never changes, is cheap to clone, and touches no file until it must.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use rangeio_avro::{Options, Source};
///
/// let source = Source::new(path, &Options::new().columns(["fare", "tip"]).min_bundle_size(1))?;
/// let mut rows = 0;
/// for piece in source.split(16 << 10)? {
///     // A descriptor is text, so another machine could read this piece.
///     let mut reader = Source::from_descriptor(&piece.descriptor()?)?.reader()?;
///     while let Some(batch) = reader.next_batch()? {
///         rows += batch.num_rows();
///     }
/// }
/// assert_eq!(rows, 2000);
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
#[derive(Clone)]
pub struct Source {
    pub(super) files: FileSet,
    /// Reads by the `schema` option, or each file by its own schema.
    pub(super) unpinned: Arc<Catalog>,
    /// The one schema that every file is read with, once it has been chosen from the files.
    pub(super) pinned: Option<Arc<Catalog>>,
    /// What pinning chooses, kept for all sources of the same files.
    pub(super) common: Arc<OnceCell<Option<Arc<Catalog>>>>,
    /// These two concern the first file. Any others are read whole.
    pub(super) range: Option<Range<u64>>,
    pub(super) resume: Option<Resume>,
    /// Those of a scan. The command gives each of its parts a share of what the option says.
    pub(super) threads: Option<usize>,
}

/// An exact place to go on from: a block, and how many of its records were handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Resume {
    pub(crate) offset: u64,
    pub(crate) skip: u64,
}

impl Source {
    pub(super) fn whole(files: FileSet) -> Result<Self> {
        files.opener().options.check()?;
        let unpinned = Catalog::from_options(files.opener().parsed())?;
        let threads = files.opener().parsed().threads;
        Ok(Self { files, unpinned, pinned: None, common: Arc::default(), range: None, resume: None, threads })
    }

    /// The same options and schema, for the whole of these of its files.
    pub(super) fn of_files(&self, indices: Range<usize>) -> Result<Self> {
        Ok(Self { files: self.files.only(indices)?, common: Arc::default(), range: None, resume: None, ..self.clone() })
    }

    pub(super) fn options(&self) -> &Arc<ParsedOptions> {
        self.files.opener().parsed()
    }

    /// The files, in reading order. The first call matches them.
    pub fn files(&self) -> Result<&[FileInfo]> {
        Ok(&self.files.matched()?.files)
    }

    /// Fails if the source's files cannot be found. It opens none of them.
    pub fn validate(&self) -> Result<()> {
        self.files().map(drop)
    }

    /// The byte range, if the source is a part of a file.
    pub fn range(&self) -> Option<Range<u64>> {
        self.range.clone()
    }

    /// The same file, limited to the blocks that start inside `range`. Use [`UNBOUNDED`] for "to the end".
    pub fn with_range(&self, range: Range<u64>) -> Result<Self> {
        self.only_file("a range")?;
        let (range, outer) = (range.start..range.end.min(UNBOUNDED), self.range.clone().unwrap_or(0..UNBOUNDED));
        if range.start > range.end {
            return Err(Error::argument(format!(
                "the range starts at {}, after its end at {}",
                range.start, range.end
            )));
        }
        if range.start < outer.start || range.end > outer.end {
            return Err(Error::argument(format!("the range {range:?} is not inside the source's own, {outer:?}")));
        }
        Ok(self.narrowed(range))
    }

    fn narrowed(&self, range: Range<u64>) -> Self {
        let keeps_start = self.range.as_ref().is_some_and(|own| own.start == range.start);
        // An empty range before the resumed block must not take it, or check a seam against it.
        let resume = self.resume.filter(|_| keeps_start && (!range.is_empty() || self.range == Some(range.clone())));
        Self { range: Some(range), resume, ..self.clone() }
    }

    pub(super) fn only_file(&self, purpose: &str) -> Result<&FileInfo> {
        match self.files()? {
            [file] => Ok(file),
            files => Err(Error::argument(format!("{purpose} needs a source of one file; {self} has {}", files.len()))),
        }
    }

    /// The part of file `index` that belongs to the source.
    pub(super) fn share(&self, index: usize, file: &FileInfo) -> Range<u64> {
        range::share(self.range.as_ref(), index, file.size)
    }

    /// The stored bytes that the source covers. A pipe counts as 0.
    pub fn estimated_size(&self) -> Result<u64> {
        let known = self.files()?.iter().enumerate().filter(|(_, file)| file.size != UNKNOWN_SIZE);
        let sizes = known.map(|(index, file)| {
            let share = self.share(index, file);
            share.end.min(file.size).saturating_sub(share.start)
        });
        Ok(sizes.fold(0, u64::saturating_add))
    }

    /// Cuts the source into pieces of about `desired_bytes`, each inside one file. No file is read,
    /// unless `merge_schemas` is set.
    pub fn split(&self, desired_bytes: u64) -> Result<Vec<Self>> {
        let whole = self.for_records()?;
        let matched = self.files.matched()?;
        if let ([file @ FileInfo { size: 0, .. }], true) = (&*matched.files, matched.named) {
            // It would have no piece to fail, as reading it whole does.
            self.files.opener().header(file, None)?;
        }
        let mut pieces = Vec::new();
        for (index, file) in matched.files.iter().enumerate() {
            let share = self.share(index, file);
            let resume = self.resume.filter(|_| index == 0);
            let own = Self { range: Some(share.clone()), resume, ..whole.of_files(index..index + 1)? };
            let stored = share.start..share.end.min(file.size);
            // A checkpoint at its range's end still has a seam to check.
            if file.size == UNKNOWN_SIZE || (stored.is_empty() && own.resume.is_some()) {
                pieces.push(own);
                continue;
            }
            for range in range::split(stored, desired_bytes, self.options().min_bundle_size) {
                pieces.try_reserve(1).map_err(|_| Error::argument("too many pieces: ask for larger ones"))?;
                pieces.push(own.narrowed(range));
            }
        }
        Ok(pieces)
    }

    /// Everything from `resume` in file `index` on. `range` is that file's, as it is now.
    pub(super) fn rest(&self, index: usize, range: Range<u64>, resume: Option<Resume>) -> Result<Self> {
        let count = self.files()?.len();
        let files = if index == 0 { self.clone() } else { self.of_files(index..count)? };
        let start = resume.map_or(range.start, |resume| resume.offset.min(range.end));
        Ok(Self { range: (index < count).then_some(start..range.end), resume, ..files })
    }

    pub(super) fn catalog(&self) -> &Arc<Catalog> {
        self.pinned.as_ref().unwrap_or(&self.unpinned)
    }

    /// The same source with its schema fixed, so that all its pieces give the same columns wherever they are read.
    ///
    /// That schema is the first file's or, with `merge_schemas`, that of all files together.
    pub fn pin_schema(&self) -> Result<Self> {
        if self.catalog().full().is_some() {
            return Ok(self.clone());
        }
        let pinned = self.common.get_or_try_init(|| stack::or_error(|| self.unpinned.pinned_to(&self.files)))?;
        Ok(Self { pinned: pinned.clone(), ..self.clone() })
    }

    /// The source as record outputs read it: by each file's own schema, unless they are to be merged.
    pub(super) fn for_records(&self) -> Result<Self> {
        if self.options().merge_schemas { self.for_batches() } else { Ok(self.clone()) }
    }

    /// The source as Arrow outputs read it: by one schema. One file has that already, and cannot change it.
    pub(super) fn for_batches(&self) -> Result<Self> {
        if self.files()?.len() == 1 { Ok(self.clone()) } else { self.pin_schema() }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.files.locations(), self.files.if_matched().map(|matched| &matched.files[..])) {
            ([], Some([file])) => f.write_str(&file.path)?,
            ([], Some([first, others @ ..])) => write!(f, "{} and {} more", first.path, others.len())?,
            ([], _) => f.write_str("no files")?,
            (locations, _) => f.write_str(&locations.join(", "))?,
        }
        match self.range {
            Some(Range { start, end: UNBOUNDED }) => write!(f, " from {start}"),
            Some(Range { start, end }) => write!(f, " [{start}, {end})"),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({self})")
    }
}
