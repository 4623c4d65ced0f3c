//! Lists a file's blocks without reading their payloads.

use std::ops::Range;
use std::sync::Arc;

use super::damage::Damage;
use super::definition::Source;
use super::file::block_finder;
use crate::container::{BlockInfo, Header, Window};
use crate::error::{Error, Result};
use crate::options::{OnDamage, ParsedOptions};

/// An iterator over a file's blocks. It ends at the first error, unless [`BlockList::skip_damage`] is called.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use rangeio_avro::{Options, Result, Source};
///
/// let source = Source::new(path, &Options::new())?;
/// let records: u64 = source.blocks()?.map(|block| Ok(block?.records)).sum::<Result<_>>()?;
/// assert_eq!(records, 2000);
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
pub struct BlockList {
    options: Arc<ParsedOptions>,
    path: String,
    window: Window,
    header: Header,
    left: Option<Range<u64>>,
    /// The error of the block that ended the list, and what was left from that block on.
    obstacle: Option<(Error, Range<u64>)>,
}

impl Source {
    /// The blocks that the source owns in its one file. Their payloads are not read.
    pub fn blocks(&self) -> Result<BlockList> {
        let (file, opener) = (self.only_file("a list of blocks")?, self.files.opener());
        let (mut window, range) = (opener.window(), self.share(0, file));
        let located = |error: Error| error.in_file(&file.path);
        let header = opener.open(file, None, &mut window, 0).map_err(located)?;
        let first = match self.resume {
            Some(resume) => Some(resume.offset),
            None => block_finder(&mut window, &header, self.options()).first_in(range.clone()).map_err(located)?,
        };
        let (options, left) = (self.options().clone(), Some(first.unwrap_or(range.end)..range.end));
        Ok(BlockList { options, path: file.path.clone(), window, header, left, obstacle: None })
    }
}

impl BlockList {
    #[doc(hidden)]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Lets the list go on after the damaged block that ended it, and returns the bytes passed over.
    ///
    /// `None` if no damaged block ended it, or if `on_damage` is not `skip`.
    pub fn skip_damage(&mut self) -> Result<Option<Damage>> {
        let options = &self.options;
        let may_skip = |(error, _): &(Error, _)| error.is_damage() && options.on_damage == OnDamage::Skip;
        let Some((cause, left)) = self.obstacle.take().filter(may_skip) else { return Ok(None) };
        let resumed = block_finder(&mut self.window, &self.header, options).resume_after(left.start);
        let resumed = resumed.map_err(|error| error.in_file(&self.path))?;
        self.left = Some(resumed..left.end);
        Ok(Some(Damage { path: self.path.clone(), range: left.start..resumed, cause: cause.in_file(&self.path) }))
    }

    fn advance(&mut self, left: Range<u64>) -> Result<Option<BlockInfo>> {
        let mut blocks = block_finder(&mut self.window, &self.header, &self.options);
        if left.is_empty() {
            return blocks.check_seam(left.end, left.start).map(|()| None);
        }
        let frame = blocks.probe(left.start, left.start).map_err(|error| error.in_block(left.start));
        let frame = frame.inspect_err(|error| self.obstacle = Some((error.clone(), left.clone())))?;
        self.left = frame.as_ref().map(|frame| frame.end()..left.end);
        Ok(frame.map(|frame| frame.info()))
    }
}

impl Iterator for BlockList {
    type Item = Result<BlockInfo>;

    fn next(&mut self) -> Option<Self::Item> {
        let left = self.left.take()?;
        self.advance(left).map_err(|error| error.in_file(&self.path)).transpose()
    }
}
