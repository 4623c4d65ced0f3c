//! What a source can tell from headers alone.

use std::collections::HashSet;

use arrow_schema::SchemaRef;

use super::definition::Source;
use crate::container::Header;
use crate::decode::arrow_schema;
use crate::error::{Error, ErrorKind, Result};
use crate::stack;

impl Source {
    /// The header of the source's one file.
    ///
    /// ```
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
    /// use rangeio_avro::{Options, Source};
    ///
    /// let header = Source::new(path, &Options::new())?.header()?;
    /// println!("{} blocks of {}", header.codec(), header.schema());
    /// # Ok::<(), rangeio_avro::Error>(())
    /// ```
    pub fn header(&self) -> Result<Header> {
        self.files.opener().header(self.only_file("a header")?, None)
    }

    /// The schema that records are read with, as JSON text: the `schema` option's, the first file's or
    /// the merged one, narrowed to `columns`.
    pub fn avro_schema(&self) -> Result<String> {
        let text =
            stack::or_error(|| Ok(self.pin_schema()?.catalog().selected(&self.files)?.map(|schema| schema.to_json())))?;
        text.ok_or_else(|| Error::argument(format!("{self} has no schema, because it has no file with a header")))
    }

    /// The schema of the source's Arrow batches.
    pub fn arrow_schema(&self) -> Result<SchemaRef> {
        stack::or_error(|| arrow_schema(self.pin_schema()?.catalog().selected(&self.files)?, self.options()))
    }

    /// For the command: if the source's schema is its first file's, that file and the first one with another.
    /// Only the columns that are read count.
    #[doc(hidden)]
    pub fn files_that_differ(&self) -> Result<Option<[&str; 2]>> {
        if self.options().schema.is_some() || self.options().merge_schemas || self.files()?.len() < 2 {
            return Ok(None);
        }
        let (expected, mut first, mut seen) = (self.avro_schema()?, None, HashSet::new());
        for next in self.files.headers(usize::MAX)? {
            let (file, header) = next?;
            let first = *first.get_or_insert(&*file.path);
            if seen.insert(header.schema().to_owned()) && seen.len() > 1 {
                match Self::whole(self.files.with_named(file)?)?.avro_schema() {
                    Ok(own) if own == expected => {}
                    Err(error) if error.kind() != ErrorKind::SchemaMismatch => return Err(error),
                    _ => return Ok(Some([first, &file.path])),
                }
            }
        }
        Ok(None)
    }

    /// For the log's import: one name for the file at `path`, however that was spelled.
    #[doc(hidden)]
    pub fn canonical_location(&self, path: &str) -> Result<Vec<u8>> {
        self.files.opener().canonical_location(path)
    }
}
