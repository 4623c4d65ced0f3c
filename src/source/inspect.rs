//! What a source can tell without decoding records: header, blocks and schemas.

use std::ops::Range;

use arrow_schema::SchemaRef;

use super::Source;
use super::open::blocks;
use crate::container::{BlockInfo, Header, Window};
use crate::decode::arrow_schema;
use crate::error::{Error, Result};

impl Source {
    /// The header of the source's one file.
    pub fn header(&self) -> Result<Header> {
        self.header_of(self.only_file("a header")?, None)
    }

    /// The blocks that the source owns in its one file. Their payloads are not read.
    pub fn blocks(&self) -> Result<BlockList> {
        let file = self.only_file("a list of blocks")?;
        let (mut window, range) = (self.window(), self.extent(0, file));
        let opened = self.open(file, None, &mut window, 0).and_then(|header| match self.resume {
            Some(resume) => Ok((resume.offset, header)),
            None => {
                Ok((blocks(&mut window, &header, self.options()).first_in(range.clone())?.unwrap_or(range.end), header))
            }
        });
        let (first, header) = opened.map_err(|error| error.in_file(&file.path))?;
        Ok(BlockList { source: self.clone(), path: file.path.clone(), window, header, left: Some(first..range.end) })
    }

    /// The schema that records are read with, as JSON text: the `schema` option's, the first file's or
    /// the merged one, narrowed to `columns`.
    pub fn avro_schema(&self) -> Result<String> {
        let text = self.pin_schema()?.catalog().selected().map(|schema| schema.to_json());
        text.ok_or_else(|| Error::argument(format!("{self} has no schema, because it has no file with a header")))
    }

    /// The schema of the source's Arrow batches.
    pub fn arrow_schema(&self) -> Result<SchemaRef> {
        arrow_schema(self.pin_schema()?.catalog().selected(), self.options())
    }
}

/// An iterator over a file's blocks. It ends at the first error.
pub struct BlockList {
    source: Source,
    path: String,
    window: Window,
    header: Header,
    left: Option<Range<u64>>,
}

impl BlockList {
    fn advance(&mut self, left: Range<u64>) -> Result<Option<BlockInfo>> {
        let mut blocks = blocks(&mut self.window, &self.header, self.source.options());
        if left.is_empty() {
            return blocks.check_seam(left.end, left.start).map(|()| None);
        }
        let frame = blocks.probe(left.start, left.start).map_err(|error| error.in_block(left.start))?;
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
