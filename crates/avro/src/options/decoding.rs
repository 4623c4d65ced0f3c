//! A decoder's options.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use super::secrets::{Secret, secret};
use super::table::{OptionInfo, in_seconds, options, seconds, text, unknown};
use super::{Framing, Options, ParsedOptions};
use crate::error::{Error, Result};

const DECODING: &str = "Decoding";

/// The options of a source that a decoder has too, with their help where that differs.
const SHARED: [(&str, Option<&str>); 15] = [
    ("schema", Some("Reader schema [default: the subject's latest, or the merge of the known ones]")),
    ("columns", None),
    ("merge_schemas", Some("Read with the union of all of the subject's versions")),
    ("logical_types", None),
    ("on_damage", Some("Stop at a message that is malformed or unknown, or skip and report it [default: fail]")),
    ("invalid_utf8", None),
    ("max_block_bytes", Some("Largest message [default: 1GiB]")),
    ("max_header_bytes", Some("Largest schema [default: 64MiB]")),
    ("max_depth", None),
    ("max_schema_depth", None),
    ("max_schema_nodes", None),
    ("max_empty_items", Some("Most values in a message that take no bytes [default: 10000000]")),
    ("max_decimal_digits", None),
    ("max_expansion_bytes", None),
    ("max_memory_bytes", Some("Most memory for the buffers of one call [default: 8GiB]")),
];

/// How a `Decoder` finds schemas and reads messages. Each option can also be set as a pair of strings.
///
/// ```
/// use rangeio_avro::{DecoderOptions, Options};
///
/// let typed = DecoderOptions::new()
///     .schema_registry("https://registry.example.com")
///     .schema_registry_login("${env:REGISTRY_LOGIN}")
///     .reading(&Options::new().columns(["id", "total"]));
/// let from_text = DecoderOptions::new().with("writer_schemas", "schemas/")?.with("columns", "id,total")?;
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct DecoderOptions {
    parsed: ParsedDecoderOptions,
    reading: Options,
    /// All values of the options that may be set several times.
    pub(crate) texts: Vec<String>,
    pub(crate) paths: Vec<String>,
    given: BTreeSet<String>,
    refused: BTreeMap<String, Error>,
}

options! {
    DecoderOptions, ParsedDecoderOptions, OWN;

    [DECODING]
    /// Each call adds one.
    writer_schema(&str): () = (), |_| Some(()), "JSON", "A schema that messages were written with; may be repeated";
    /// Each call adds one, or one for each line.
    writer_schemas(&str): () = (), |_| Some(()), "PATH",
        "An .avsc or Avro file with such a schema, or a folder of them; may be repeated";
    framing(Framing): Framing = Framing::Marked, Framing::parse, "marked|bare",
        "Whether messages start with a fingerprint or an id, or are of the one writer schema [default: marked]";

    ["Schema registry"]
    schema_registry(&str): Option<Secret> = None, secret, "URL",
        "A registry with Confluent's API; commas separate the URLs of its servers";
    subject(&str): Option<String> = None, text, "NAME", "The registry's subject [default: on a log, TOPIC-value]";
    schema_registry_login(&str): Option<Secret> = None, secret, "USER:PASSWORD",
        "A basic login, or ${env:NAME} or ${file:PATH} that holds it";
    schema_registry_token(&str): Option<Secret> = None, secret, "TEXT",
        "A bearer token, or ${env:NAME} or ${file:PATH} that holds it";
    schema_registry_headers(&str): Option<Secret> = None, secret, "NAME=VALUE,...", "More headers for each request";
    schema_registry_ca(&str): Option<String> = None, text, "FILE",
        "The certificates to trust, as PEM [default: the system's]";
    schema_registry_identity(&str): Option<String> = None, text, "FILE", "A client's certificate and key, as PEM";
    schema_registry_timeout(Duration => in_seconds): Duration = Duration::from_secs(30), seconds, "SECONDS",
        "How long to try a registry that does not answer [default: 30]";
}

impl DecoderOptions {
    /// Every option at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Describes every option.
    #[doc(hidden)]
    pub fn all() -> &'static [OptionInfo] {
        static ALL: LazyLock<Vec<OptionInfo>> = LazyLock::new(|| {
            let shared = SHARED.iter().filter_map(|&(key, help)| {
                let option = Options::all().iter().find(|option| option.key == key)?;
                Some(OptionInfo { help: help.unwrap_or(option.help), heading: DECODING, ..*option })
            });
            let (decoding, registry) = OWN.split_at(OWN.partition_point(|option| option.heading == DECODING));
            decoding.iter().copied().chain(shared).chain(registry.iter().copied()).collect()
        });
        &ALL
    }

    /// Sets one option. An unknown key or a bad value is an error that names it.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key {
            "writer_schema" => self.texts.push(value.to_owned()),
            "writer_schemas" => self.paths.extend(value.lines().filter(|line| !line.is_empty()).map(str::to_owned)),
            _ if SHARED.iter().any(|shared| shared.0 == key) => self.reading.set(key, value)?,
            _ => self.parsed.set(key, value).ok_or_else(|| unknown(key, Self::all()))??,
        }
        self.given.insert(key.to_owned());
        self.refused.remove(key);
        Ok(())
    }

    /// Takes what `options` sets of a source's options: `schema`, `columns`, `merge_schemas`, `logical_types`,
    /// `on_damage`, `invalid_utf8` and the limits. Those that concern only files are an error.
    #[must_use]
    pub fn reading(mut self, options: &Options) -> Self {
        self.refused.extend(options.check().err().map(|error| (String::new(), error)));
        options.given().fold(self, |own, (key, value)| own.with_typed(key, value))
    }

    /// The keys that were set, unless a typed method was given a value out of range.
    #[doc(hidden)]
    pub fn keys(&self) -> Result<impl Iterator<Item = &str>> {
        self.refused.values().next().cloned().map_or(Ok(self.given.iter().map(String::as_str)), Err)
    }

    pub(crate) fn checked(&self) -> Result<(&ParsedDecoderOptions, &Arc<ParsedOptions>)> {
        let needs_registry = self.keys()?.find(|key| *key == "subject" || key.starts_with("schema_registry_"));
        match needs_registry.filter(|_| self.parsed.schema_registry.is_none()) {
            Some(key) => Err(Error::argument(format!("option {key} does nothing without the option schema_registry"))),
            None => Ok((&self.parsed, self.reading.parsed())),
        }
    }
}
