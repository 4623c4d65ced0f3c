//! Sources, and the readers and scans that turn them into records.

mod ahead;
mod catalog;
mod control;
mod create;
mod damage;
mod descriptor;
mod feed;
mod filler;
mod headers;
mod inspect;
mod open;
mod origin;
mod pool;
mod queue;
mod reader;
mod record;
mod remote;
mod scan;
mod stage;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use serde::{Deserialize, Serialize};

pub use control::Control;
pub use damage::Damage;
pub use inspect::BlockList;
pub use reader::Reader;
pub use record::{Record, RecordBlock, Records};
pub use scan::{Scan, ScanControl};

use self::catalog::Catalog;
use self::create::Context;
use crate::error::{Error, Result};
use crate::lock;
use crate::options::Values;
use crate::range::{self, UNBOUNDED};
use crate::storage::{FileInfo, UNKNOWN_SIZE, match_location};

/// Avro container files, or a byte range of one, with the options to read them by.
///
/// A source never changes, is cheap to clone, and touches no file until it must.
///
/// ```no_run
/// use rangeio::{Options, Source};
///
/// let source = Source::new("trips/*.avro", &Options::new().with("columns", "fare,tip")?)?;
/// for piece in source.split(64 << 20)? {
///     let mut reader = piece.reader()?;
///     while let Some(batch) = reader.next_batch()? {
///         println!("{} rows", batch.num_rows());
///     }
/// }
/// # Ok::<(), rangeio::Error>(())
/// ```
#[derive(Clone)]
pub struct Source {
    context: Arc<Context>,
    listing: Arc<Listing>,
    /// The one schema that every file is read with, once it has been chosen from the files.
    pinned: Option<Arc<Catalog>>,
    /// These two concern the first file. Any others are read whole.
    range: Option<Range<u64>>,
    resume: Option<Resume>,
}

/// The files of a source. They are matched once, so that all its pieces see the same ones.
#[derive(Default)]
struct Listing {
    locations: Vec<String>,
    matched: OnceCell<Matched>,
    /// The first file's schema, or all of them merged.
    common: OnceCell<Option<Arc<Catalog>>>,
}

struct Matched {
    files: Vec<FileInfo>,
    /// The source is one file that the caller named, so a header that cannot be read is never passed over.
    named: bool,
}

/// An exact place to go on from: a block, and how many of its records were handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Resume {
    offset: u64,
    skip: u64,
}

impl Listing {
    fn of(files: Vec<FileInfo>, named: bool) -> Arc<Self> {
        Arc::new(Self { matched: OnceCell::with_value(Matched { files, named }), ..Self::default() })
    }
}

impl Source {
    fn options(&self) -> &Arc<Values> {
        &self.context.values
    }

    fn matched(&self) -> Result<&Matched> {
        self.listing.matched.get_or_try_init(|| {
            let mut all = Matched { files: Vec::new(), named: false };
            for location in &self.listing.locations {
                let directory = self.context.directory().ok_or_else(|| Error::internal("no directory to match in"))?;
                let matches = match_location(directory, &self.context.stores, location, self.options().empty_match)?;
                all.named = matches.literal && self.listing.locations.len() == 1;
                all.files.extend(matches.files);
            }
            Ok(all)
        })
    }

    /// The files, in reading order. The first call matches them.
    pub fn files(&self) -> Result<&[FileInfo]> {
        Ok(&self.matched()?.files)
    }

    /// Fails if the source's files cannot be found. It opens none of them.
    pub fn validate(&self) -> Result<()> {
        self.matched().map(drop)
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

    fn only_file(&self, purpose: &str) -> Result<&FileInfo> {
        match self.files()? {
            [file] => Ok(file),
            files => Err(Error::argument(format!("{purpose} needs a source of one file; {self} has {}", files.len()))),
        }
    }

    /// The part of file `index` that belongs to the source.
    fn extent(&self, index: usize, file: &FileInfo) -> Range<u64> {
        self.range.clone().filter(|_| index == 0).unwrap_or(0..file.size)
    }

    /// The stored bytes that the source covers. A pipe counts as 0.
    pub fn estimated_size(&self) -> Result<u64> {
        let known = self.files()?.iter().enumerate().filter(|(_, file)| file.size != UNKNOWN_SIZE);
        let sizes = known.map(|(index, file)| {
            let extent = self.extent(index, file);
            extent.end.min(file.size).saturating_sub(extent.start)
        });
        Ok(sizes.fold(0, u64::saturating_add))
    }

    /// Cuts the source into pieces of about `desired_bytes`, each inside one file. No file is read,
    /// unless `merge_schemas` is set.
    pub fn split(&self, desired_bytes: u64) -> Result<Vec<Self>> {
        let whole = self.for_records()?;
        let Matched { files, named } = self.matched()?;
        if let ([file @ FileInfo { size: 0, .. }], true) = (&files[..], named) {
            // It would have no piece to fail, as reading it whole does.
            self.header_of(file, None)?;
        }
        let mut pieces = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let extent = self.extent(index, file);
            let own = Self {
                listing: Listing::of(vec![file.clone()], *named),
                range: Some(extent.clone()),
                resume: self.resume.filter(|_| index == 0),
                ..whole.clone()
            };
            let stored = extent.start..extent.end.min(file.size);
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
    fn rest(&self, index: usize, range: Range<u64>, resume: Option<Resume>) -> Result<Self> {
        let Matched { files, named } = self.matched()?;
        let listing = if index == 0 { self.listing.clone() } else { Listing::of(files[index..].to_vec(), *named) };
        let start = resume.map_or(range.start, |resume| resume.offset.min(range.end));
        let range = (index < files.len()).then_some(start..range.end);
        Ok(Self { listing, range, resume, ..self.clone() })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.listing.locations[..], self.listing.matched.get().map(|matched| &matched.files[..])) {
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
