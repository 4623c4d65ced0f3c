//! Options: string pairs, defined once for every language and the command line.

mod access;
pub(crate) mod table;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub(crate) use access::Access;
#[cfg(feature = "cloud")]
pub(crate) use access::{ENDPOINT_FORM, is_endpoint};

use self::table::{boolean, count, one_of, options, positive_size, size, text, unknown};
use crate::error::Result;

/// How a source is read, as string pairs.
///
/// ```
/// let options = rangeio::Options::new().with("columns", "fare,tip")?.with("batch_bytes", "8MiB")?;
/// assert!(options.with("colums", "fare").is_err());
/// # Ok::<(), rangeio::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Options {
    given: BTreeMap<String, String>,
    values: Values,
    access: Access,
}

/// The description of one option, for the command line. It may change in any release.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OptionInfo {
    /// The key to pass to [`Options::set`].
    pub key: &'static str,
    /// The form of its value: `true|false`, `BYTES`, `N`, ...
    pub form: &'static str,
    /// What it does, and its default.
    pub help: &'static str,
    /// A heading to list it under.
    pub heading: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EmptyMatch {
    Disallow,
    Allow,
    AllowIfWildcard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LogicalTypes {
    Convert,
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnDamage {
    Fail,
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InvalidUtf8 {
    Fail,
    Replace,
}

options! {
    Values, READING;

    ["Reading"]
    schema: Option<String> = None, text, "JSON", "Reader schema [default: each file's own]";
    columns: Option<String> = None, text, "NAMES",
        "Columns to read, comma-separated and dotted for nested fields [default: all]";
    position_columns: bool = false, boolean, "true|false", "Add _file, _block_offset and _record_index";
    logical_types: LogicalTypes = LogicalTypes::Convert,
        one_of([("convert", LogicalTypes::Convert), ("ignore", LogicalTypes::Ignore)]), "convert|ignore",
        "Convert logical types, or read their base types [default: convert]";
    merge_schemas: bool = false, boolean, "true|false", "Read with the union of all files' schemas";
    min_bundle_size: u64 = 128_000, size, "BYTES", "Smallest static split [default: 128000]";
    empty_match: EmptyMatch = EmptyMatch::Disallow,
        one_of([
            ("disallow", EmptyMatch::Disallow),
            ("allow", EmptyMatch::Allow),
            ("allow_if_wildcard", EmptyMatch::AllowIfWildcard),
        ]),
        "disallow|allow|allow_if_wildcard", "Whether a location may match no file [default: disallow]";
    threads: Option<usize> = None, |value| count(value).map(Some), "N",
        "Threads that decode in a scan; 1 starts none [default: available cores]";
    batch_rows: usize = 65_536, count, "N", "Most rows in a batch [default: 65536]";
    batch_bytes: usize = 4 << 20, positive_size, "SIZE", "Most bytes in a batch of several rows [default: 4MiB]";
    on_damage: OnDamage = OnDamage::Fail, one_of([("fail", OnDamage::Fail), ("skip", OnDamage::Skip)]), "fail|skip",
        "Stop at a damaged block, or skip it and report the bytes lost [default: fail]";
    invalid_utf8: InvalidUtf8 = InvalidUtf8::Fail,
        one_of([("fail", InvalidUtf8::Fail), ("replace", InvalidUtf8::Replace)]), "fail|replace",
        "Treat a string that is not UTF-8 as damage, or mend it with U+FFFD [default: fail]";
    max_block_bytes: usize = 1 << 30, positive_size, "SIZE", "Largest block, stored or inflated [default: 1GiB]";
    max_header_bytes: usize = 64 << 20, positive_size, "SIZE", "Largest header or schema [default: 64MiB]";
    max_depth: usize = 4_000, count, "N", "Deepest nesting of records, arrays and maps in data [default: 4000]";
    max_schema_depth: usize = 400, count, "N", "Deepest nesting in a schema [default: 400]";
    max_schema_nodes: usize = 500_000, count, "N", "Most types that a schema may unfold into [default: 500000]";
    max_empty_items: usize = 10_000_000, count, "N",
        "Most values in a block that take no bytes [default: 10000000]";
    max_decimal_digits: usize = 200_000, count, "N", "Longest decimal printed as text [default: 200000]";
    max_expansion_bytes: usize = 1 << 30, positive_size, "SIZE",
        "Most that decoding may add to one record's size [default: 1GiB]";
    max_memory_bytes: usize = usize::try_from(8u64 << 30).unwrap_or(usize::MAX), positive_size, "SIZE",
        "Most memory for the buffers of one reader or scan [default: 8GiB]";
}

impl Options {
    /// Every option at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Describes every option.
    #[doc(hidden)]
    pub fn all() -> &'static [OptionInfo] {
        static ALL: LazyLock<Vec<OptionInfo>> =
            LazyLock::new(|| READING.iter().copied().chain(access::described()).collect());
        &ALL
    }

    /// Sets one option. An unknown key or a bad value is an error that names it.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        if let Some(outcome) = self.access.set(key, value) {
            return outcome;
        }
        self.values.set(key, value).ok_or_else(|| unknown(key, Self::all()))??;
        self.given.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    /// [`Options::set`], for chaining.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self> {
        self.set(key, value)?;
        Ok(self)
    }

    /// All that was set, except credentials.
    pub(crate) fn storable(&self) -> BTreeMap<String, String> {
        let settings = self.access.settings().map(|(key, value)| (key.to_owned(), value.to_owned()));
        self.given.clone().into_iter().chain(settings).collect()
    }

    pub(crate) fn access(&self) -> &Access {
        &self.access
    }

    pub(crate) fn access_mut(&mut self) -> &mut Access {
        &mut self.access
    }

    pub(crate) fn values(&self) -> &Values {
        &self.values
    }
}
