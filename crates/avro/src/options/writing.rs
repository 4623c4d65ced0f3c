//! A writer's options.

use std::collections::BTreeMap;

use super::access::Access;
use super::table::{OptionInfo, count, options, positive_size, text, unknown};
use super::{Codec, Options};
use crate::error::{Error, Result};

/// With room for the record that fills it, a block stays below what readers take by default.
const MAX_BLOCK_BYTES: usize = 512 << 20;

/// How a `Writer` writes. Each option has a typed method, and can also be set as a pair of strings.
///
/// ```
/// use rangeio_avro::{Codec, WriterOptions};
///
/// let typed = WriterOptions::new().codec(Codec::Zstandard).block_bytes(1 << 20).metadata("owner", "billing");
/// let from_text = WriterOptions::new().with("codec", "zstd")?.with("block_bytes", "1MiB")?;
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct WriterOptions {
    parsed: ParsedWriterOptions,
    metadata: BTreeMap<String, Vec<u8>>,
    stores: Options,
    pub(crate) inherits_schema: bool,
    refused: BTreeMap<String, Error>,
}

options! {
    WriterOptions, ParsedWriterOptions, WRITING;

    ["Writing"]
    schema(&str): Option<String> = None, text, "JSON", "The file's schema [default: derived from the first batch]";
    codec(Codec): Codec = Codec::Snappy, Codec::named, "null|deflate|snappy|zstandard|bzip2|xz",
        "The blocks' compression [default: snappy]";
    block_bytes(usize): usize = 64 << 10, positive_size, "SIZE",
        "Bytes of records that fill a block, before compression [default: 64KiB]";
    threads(usize): Option<usize> = None, |value| count(value).map(Some), "N",
        "Threads that compress; 1 starts none [default: available cores]";
}

impl WriterOptions {
    /// Every option at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Describes every option, except those of object stores.
    #[doc(hidden)]
    pub fn all() -> &'static [OptionInfo] {
        WRITING
    }

    /// Sets one option, of writing or of object stores. An unknown key or a bad value is an error that names it.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        if Options::is_for_stores(key) {
            return self.stores.set(key, value);
        }
        self.parsed.set(key, value).ok_or_else(|| unknown(key, WRITING).with_advice("or one for object stores"))??;
        self.refused.remove(key);
        Ok(())
    }

    /// Adds an entry to the header. Keys that start with `avro.` are Avro's own, and are refused.
    #[must_use]
    pub fn metadata(mut self, key: &str, value: impl Into<Vec<u8>>) -> Self {
        self.metadata.insert(key.to_owned(), value.into());
        self
    }

    /// Takes the object store options that `options` sets. Its other options are not used.
    #[must_use]
    pub fn store_options(self, options: &Options) -> Self {
        Self { stores: self.stores.with_access_of(options), ..self }
    }

    /// For copying: the schema is another file's, and is written as it is, even if a strict parser would refuse it.
    #[doc(hidden)]
    #[must_use]
    pub fn inherited_schema(self, schema: &str) -> Self {
        Self { inherits_schema: true, ..self.schema(schema) }
    }

    pub(crate) fn checked(&self) -> Result<(&ParsedWriterOptions, &BTreeMap<String, Vec<u8>>)> {
        self.refused.values().next().cloned().map_or_else(|| self.stores.check(), Err)?;
        if self.parsed.block_bytes > MAX_BLOCK_BYTES {
            return Err(Error::argument("option block_bytes: expected at most 512MiB"));
        }
        match self.metadata.keys().find(|key| key.starts_with("avro.")) {
            Some(key) => Err(Error::argument(format!("the metadata key {key:?} is reserved, as all with avro. are"))),
            None => Ok((&self.parsed, &self.metadata)),
        }
    }

    pub(crate) fn access(&self) -> &Access {
        self.stores.access()
    }
}
