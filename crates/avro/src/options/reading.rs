//! A source's options.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use super::access::{self, Access, access_options};
use super::choices::{EmptyMatch, InvalidUtf8, LogicalTypes, OnDamage};
use super::table::{OptionInfo, boolean, count, in_seconds, options, positive_size, size, text, unknown};
use crate::error::{Error, Result};

/// How a source is read. Each option has a typed method, and can also be set as a pair of strings.
///
/// ```
/// use rangeio_avro::{OnDamage, Options};
///
/// let typed = Options::new().columns(["fare", "tip"]).batch_bytes(8 << 20).on_damage(OnDamage::Skip);
///
/// // Pairs suit values that come from a user or a file.
/// let from_text = Options::new().with("columns", "fare,tip")?.with("batch_bytes", "8MiB")?;
/// assert!(from_text.with("colums", "fare").is_err());
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Options {
    given: BTreeMap<String, String>,
    parsed: Arc<ParsedOptions>,
    access: Access,
    /// What typed methods could not set, by key. It is reported when the options are used.
    refused: BTreeMap<String, Error>,
}

options! {
    Options, ParsedOptions, READING;

    ["Reading"]
    schema(&str): Option<String> = None, text, "JSON", "Reader schema [default: each file's own]";
    /// Here each item is one column, such as `"fare"` or `"address.city"`, and commas separate nothing. A backslash
    /// escapes a dot or a backslash in a name. With no items, only the rows are counted.
    columns(impl IntoIterator<Item = impl AsRef<str>> => column_list): Option<String> = None, text, "NAMES",
        "Columns to read, comma-separated and dotted for nested fields [default: all]";
    position_columns(bool): bool = false, boolean, "true|false", "Add _file, _block_offset and _record_index";
    partition_columns(bool): bool = false, boolean, "true|false", "Add a column for each key=value folder";
    logical_types(LogicalTypes): LogicalTypes = LogicalTypes::Convert, LogicalTypes::parse, "convert|ignore",
        "Convert logical types, or read their base types [default: convert]";
    merge_schemas(bool): bool = false, boolean, "true|false", "Read with the union of all files' schemas";
    min_bundle_size(u64): u64 = 128_000, size, "BYTES", "Smallest static split [default: 128000]";
    empty_match(EmptyMatch): EmptyMatch = EmptyMatch::Disallow, EmptyMatch::parse,
        "disallow|allow|allow_if_wildcard", "Whether a location may match no file [default: disallow]";
    threads(usize): Option<usize> = None, |value| count(value).map(Some), "N",
        "Threads that decode in a scan; 1 starts none [default: available cores]";
    batch_rows(usize): usize = 65_536, count, "N", "Most rows in a batch [default: 65536]";
    batch_bytes(usize): usize = 4 << 20, positive_size, "SIZE", "Most bytes in a batch of several rows [default: 4MiB]";
    on_damage(OnDamage): OnDamage = OnDamage::Fail, OnDamage::parse, "fail|skip",
        "Stop at a damaged block, or skip it and report the bytes lost [default: fail]";
    invalid_utf8(InvalidUtf8): InvalidUtf8 = InvalidUtf8::Fail, InvalidUtf8::parse, "fail|replace",
        "Treat a string that is not UTF-8 as damage, or mend it with U+FFFD [default: fail]";
    max_block_bytes(usize): usize = 1 << 30, positive_size, "SIZE", "Largest block, stored or inflated [default: 1GiB]";
    max_header_bytes(usize): usize = 64 << 20, positive_size, "SIZE", "Largest header or schema [default: 64MiB]";
    max_depth(usize): usize = 4_000, count, "N", "Deepest nesting of records, arrays and maps in data [default: 4000]";
    max_schema_depth(usize): usize = 400, count, "N", "Deepest nesting in a schema [default: 400]";
    max_schema_nodes(usize): usize = 500_000, count, "N", "Most types that a schema may unfold into [default: 500000]";
    max_empty_items(usize): usize = 10_000_000, count, "N",
        "Most values in a block that take no bytes [default: 10000000]";
    max_decimal_digits(usize): usize = 200_000, count, "N", "Longest decimal printed as text [default: 200000]";
    max_expansion_bytes(usize): usize = 1 << 30, positive_size, "SIZE",
        "Most that decoding may add to one record's size [default: 1GiB]";
    max_memory_bytes(usize): usize = usize::try_from(8u64 << 30).unwrap_or(usize::MAX), positive_size, "SIZE",
        "Most memory for the buffers of one reader or scan [default: 8GiB]";
}

// A key that starts with a provider's name is that provider's environment variable, in lower case.
access_options! {
    Options, ACCESS;

    aws_endpoint_url(&str): Setting, ENDPOINT, "An S3 server other than Amazon's";
    aws_region(&str): Setting, TEXT, "The bucket's region [default: us-east-1]";
    aws_profile(&str): Credential, TEXT, "A profile in ~/.aws/config or ~/.aws/credentials";
    aws_access_key_id(&str): Credential, TEXT, "The access key's id";
    aws_secret_access_key(&str): Credential, TEXT, "The access key's secret";
    aws_session_token(&str): Credential, TEXT, "The token of a temporary access key";
    aws_virtual_hosted_style_request(bool): Setting, FLAG, "Put the bucket in the host name, not in the path";
    aws_request_payer(bool): Setting, FLAG, "Agree to pay for reading a requester-pays bucket";
    google_base_url(&str): Setting, ENDPOINT, "A Cloud Storage server other than Google's";
    google_application_credentials(&str): Credential, PATH, "A service account's or user's credentials file";
    google_service_account_key(&str): Credential, JSON, "The contents of a service account's key file";
    google_bearer_token(&str): Credential, TEXT, "An OAuth access token";
    azure_storage_endpoint(&str): Setting, ENDPOINT, "The account's Blob Storage URL, if it is not the usual one";
    azure_storage_account_name(&str): Setting, TEXT, "The storage account";
    azure_storage_account_key(&str): Credential, TEXT, "The account's shared key";
    azure_storage_sas_token(&str): Credential, TEXT, "A shared access signature";
    azure_storage_token(&str): Credential, TEXT, "An OAuth access token";
    azure_tenant_id(&str): Credential, TEXT, "A service principal's tenant";
    azure_client_id(&str): Credential, TEXT, "A service principal's or managed identity's id";
    azure_client_secret(&str): Credential, TEXT, "A service principal's secret";
    http_authorization(&str): Credential, TEXT, "The Authorization header for http:// and https:// addresses";
    signed_urls(&str): Credential, URLS, "The URLs whose queries a descriptor hides, one on each line";
    anonymous(bool): Setting, FLAG, "Read public buckets, and look for no credentials";
    retries(u32): Setting, NUMBER, "How often a request is repeated while it brings nothing [default: 8]";
    request_timeout(Duration => in_seconds): Setting, SECONDS, "The longest silence from a server [default: 30]";
    read_ahead_bytes(usize): Setting, SIZE, "Most that is fetched ahead [default: 64MiB a thread, up to 256MiB]";
}

/// Each name is one column, so a comma in it separates nothing.
fn column_list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Vec::from_iter(names.into_iter().map(|name| name.as_ref().replace(',', "\\,"))).join(",")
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
            LazyLock::new(|| READING.iter().copied().chain(ACCESS.iter().map(access::Row::info)).collect());
        &ALL
    }

    /// Sets one option. An unknown key or a bad value is an error that names it.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        if let Some(row) = ACCESS.iter().find(|row| row.key == key) {
            self.access.set(row, value)?;
        } else {
            Arc::make_mut(&mut self.parsed).set(key, value).ok_or_else(|| unknown(key, Self::all()))??;
            self.given.insert(key.to_owned(), value.to_owned());
        }
        self.refused.remove(key);
        Ok(())
    }

    pub(super) fn is_for_stores(key: &str) -> bool {
        ACCESS.iter().any(|row| row.key == key)
    }

    /// What was set, except for object stores.
    pub(super) fn given(&self) -> impl Iterator<Item = (&str, &str)> {
        self.given.iter().map(|(key, value)| (&**key, &**value))
    }

    /// Fails if a typed method was given a value out of range.
    pub(crate) fn check(&self) -> Result<()> {
        self.refused.values().next().cloned().map_or(Ok(()), Err)
    }

    /// The same options, with those of `newer` for object stores.
    pub(crate) fn with_access_of(&self, newer: &Self) -> Self {
        let mut refused = self.refused.clone();
        refused.retain(|key, _| newer.access.get(key).is_none());
        refused.extend(newer.refused.clone().into_iter().filter(|(key, _)| Self::is_for_stores(key)));
        Self { access: self.access.overlaid(&newer.access), refused, ..self.clone() }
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

    pub(crate) fn parsed(&self) -> &Arc<ParsedOptions> {
        &self.parsed
    }
}
