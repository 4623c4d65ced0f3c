//! The log's options, and which call takes which.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::{Duration, UNIX_EPOCH};

use crate::cursor::{MAX_PARTITIONS, SeekTarget};
use crate::history::History;
use crate::ids::ID_ATTRIBUTE;
use crate::routing::Routing;
use crate::{setting_name, time};
use rangeio_avro::OptionInfo;
use rangeio_avro::internal::secrets::{self, Secret, secret};
use rangeio_avro::internal::table::{
    boolean, choices, count, in_seconds, options, positive_size, seconds, text, unknown,
};
use rangeio_avro::{Codec, DecoderOptions, Error, Result};

pub(crate) const CONNECTING: &str = "Connecting";
pub(crate) const BATCHING: &str = "Batching";
pub(crate) const WRITING: &str = "Writing";
pub(crate) const READING: &str = "Reading";
pub(crate) const DEDUPLICATING: &str = "Deduplicating";
pub(crate) const DECODING: &str = "Decoding";
pub(crate) const REGISTRY: &str = "Schema registry";
pub(crate) const IMPORTING: &str = "Importing";
pub(crate) const EXPORTING: &str = "Exporting";
pub(crate) const COPYING: &str = "Copying";
pub(crate) const LITE: &str = "Pub/Sub Lite";

const KAFKA_PREFIX: &str = "kafka.";
/// Pub/Sub Lite's largest batch.
pub(crate) const LITE_BATCH_BYTES: usize = 3_670_016;
/// Well inside what one SQLite value and one Kafka request can hold.
const LARGEST_MESSAGE: usize = 512 << 20;

/// Options for a log, a publisher, a subscriber, an import, a copy or an export. Each option has a typed method, and
/// can also be set as a pair of strings.
///
/// Each call refuses options that it would ignore.
///
/// ```
/// use std::time::Duration;
/// use rangeio_log::{Options, SeekTarget};
///
/// let typed = Options::new().from(SeekTarget::Beginning).deduplicate(true).window(Duration::from_secs(600));
/// let from_text = Options::new().with("deduplicate", "true")?.with("window", "10m")?;
/// assert!(from_text.with("windw", "10m").is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Options {
    given: BTreeSet<String>,
    values: ParsedOptions,
    kafka: KafkaSettings,
    decoder: DecoderOptions,
    /// What typed methods could not set, by key. It is reported when the options are used.
    refused: BTreeMap<String, Error>,
}

/// Passed to librdkafka as they are.
#[derive(Clone, Default)]
pub(crate) struct KafkaSettings(pub(crate) BTreeMap<String, String>);

impl fmt::Debug for Options {
    /// Only the keys, since a secret may be given for any of them by mistake.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Options").field(&self.given).finish()
    }
}

choices! {
    /// The clock that a deduplication window is measured by.
    TimeDomain {
        /// The messages' publish times.
        Event = "event",
        /// The reader's own.
        Processing = "processing",
    }

    /// The part of a message that is its id.
    IdSource {
        /// The attribute that the option `id_attribute` names.
        Attribute = "attribute",
        /// Its key.
        Key = "key",
        /// Its data.
        Data = "data",
    }

    /// What a deduplicating subscriber does with a message that has no id.
    OnMissingId {
        /// It stops with an error.
        Fail = "fail",
        /// It lets the message through.
        Pass = "pass",
    }

    /// The form in which an import publishes a record.
    PayloadFormat {
        /// Avro's single-object encoding.
        Avro = "avro",
        /// Plain JSON.
        Json = "json",
        /// Confluent's framing, with the id that a schema registry gives the schema.
        Confluent = "confluent",
    }

    /// What a decoded row can tell of its message. The column's name is the word with `_` before it.
    MessageColumn {
        /// Its key, as bytes or decoded.
        Key = "key",
        /// Its partition.
        Partition = "partition",
        /// Its offset there.
        Offset = "offset",
        /// When it was published.
        PublishTime = "publish_time",
    }
}

options! {
    Options, ParsedOptions, ALL;

    [CONNECTING]
    request_timeout(Duration => in_seconds): Duration = Duration::from_secs(30), seconds, "SECONDS",
        "How long to try a broker, or wait for a locked file [default: 30]";
    state(&str): Option<String> = None, text, "FILE",
        "Where seen ids are kept [default: an embedded log's own file, else one in ~/.local/state/rangeio]";

    [LITE]
    google_application_credentials(&str): Option<String> = None, text, "FILE",
        "A service account's key file [default: Google's usual places]";
    google_bearer_token(&str): Option<Secret> = None, secret, "TEXT",
        "An OAuth access token, or ${env:NAME} or ${file:PATH} that holds it";
    anonymous(bool): bool = false, boolean, "true|false", "Send no credentials, and look for none";
    plaintext(bool): bool = false, boolean, "true|false", "Use no TLS, with a server of your own";

    [BATCHING]
    batch_messages(usize): usize = 1_000, count, "N", "Messages that fill a batch [default: 1000]";
    batch_bytes(usize): usize = LITE_BATCH_BYTES, positive_size, "SIZE", "Bytes that fill a batch [default: 3.5MiB]";
    buffer_bytes(usize): usize = 64 << 20, positive_size, "SIZE",
        "Most bytes not yet acknowledged, or fetched ahead [default: 64MiB]";

    [WRITING]
    add_uuids(bool): bool = false, boolean, "true|false", "Give each message a random id, as Beam's addUuids does";
    routing(Routing): Option<Routing> = None, |word| Routing::parse(word).map(Some), "sha256|murmur2|crc32",
        "Choose a key's partition as Pub/Sub Lite, Kafka's Java client or librdkafka does \
         [default: murmur2 on Kafka, else sha256]";
    batch_delay(Duration => in_seconds): Duration = Duration::from_millis(50), seconds_or_zero, "SECONDS",
        "How long a batch waits to be filled [default: 0.05]";
    max_message_bytes(usize): usize = LITE_BATCH_BYTES,
        |value| positive_size(value).filter(|&size| size <= LARGEST_MESSAGE),
        "1..512MiB", "Largest message [default: 3.5MiB]";
    partition_refresh(Duration => in_seconds): Duration = Duration::from_secs(10), seconds, "SECONDS",
        "How often to look for new partitions [default: 10]";

    [READING]
    topic(&str): Option<String> = None, text, "TOPIC", "The subscription's topic, needed if it has no cursor yet";
    partitions(impl IntoIterator<Item = u32> => listed): Option<BTreeSet<u32>> = None,
        |value| partition_list(value).map(Some), "N,N-N,...",
        "Partitions to read [default: all]";
    from(SeekTarget => spelled): Option<SeekTarget> = None, |value: &str| value.parse().ok().map(Some),
        "beginning|end|OFFSET|TIME",
        "Where to start; a time is like 2026-01-31T12:00:00Z [default: the committed cursors]";
    history(&str): Option<History> = None, |value: &str| value.parse().ok().map(Some), "TEXT",
        "What an earlier subscriber's history() gave; fails if the topic has been replaced since";
    follow(bool): bool = false, boolean, "true|false",
        "Wait for new messages and partitions, and do not end at the head";
    limit(usize): Option<usize> = None, |value| count(value).map(Some), "N", "End after this many messages";
    watermark_lag(Duration => in_seconds): Duration = Duration::from_secs(2), seconds_or_zero, "SECONDS",
        "How far an idle partition's watermark stays behind the clock [default: 2]";

    [DEDUPLICATING]
    deduplicate(bool): bool = false, boolean, "true|false", "Drop messages whose id has been seen";
    window(Duration => in_seconds): Duration = Duration::from_secs(86_400), seconds, "SECONDS",
        "How long an id counts as seen [default: 86400]";
    time_domain(TimeDomain): TimeDomain = TimeDomain::Event, TimeDomain::parse, "event|processing",
        "Measure the window in publish times, or by the reader's clock [default: event]";
    id_source(IdSource): IdSource = IdSource::Attribute, IdSource::parse, "attribute|key|data",
        "The part of a message that is its id [default: attribute]";
    id_attribute(&str): String = ID_ATTRIBUTE.to_owned(), |value| text(value).flatten(), "NAME",
        "The attribute that holds the id [default: x-goog-pubsublite-dataflow-uuid]";
    on_missing_id(OnMissingId): OnMissingId = OnMissingId::Fail, OnMissingId::parse, "fail|pass",
        "Stop at a message without an id, or let it through [default: fail]";
    max_ids(usize): usize = 50_000_000, |value| count(value).filter(|&most| most <= 2_000_000_000), "1..2000000000",
        "Most ids to remember, at up to 42 bytes of memory each [default: 50000000]";

    [DECODING]
    decode(bool): bool = false, boolean, "true|false", "Read each message's data as an Avro record";
    decode_keys(bool): bool = false, boolean, "true|false", "Read each key as an Avro record";
    message_columns(impl IntoIterator<Item = MessageColumn> => listed): Vec<MessageColumn> = Vec::new(), column_list,
        "key,partition,offset,publish_time", "Which of these a decoded row has too, as _key and so on [default: none]";

    [IMPORTING]
    key(&str): Option<String> = None, text, "FIELD",
        "The field that becomes the key, dotted if nested [default: no key]";
    format(PayloadFormat): PayloadFormat = PayloadFormat::Avro, PayloadFormat::parse, "avro|confluent|json",
        "Publish a record in Avro's single-object encoding, in Confluent's framing, or as JSON [default: avro]";

    [COPYING]
    commit(bool): bool = true, boolean, "true|false", "Commit what has been copied [default: true]";

    [EXPORTING]
    codec(Codec): Codec = Codec::Snappy, Codec::named, "null|deflate|snappy|zstandard|bzip2|xz",
        "The files' compression [default: snappy]";
    file_bytes(usize): usize = 128 << 20, positive_size, "SIZE", "Bytes of messages that fill a file [default: 128MiB]";
    file_delay(Duration => in_seconds): Duration = Duration::from_secs(60), seconds, "SECONDS",
        "How long a file waits to be filled [default: 60]";
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(",")
}

fn column_list(value: &str) -> Option<Vec<MessageColumn>> {
    let mut columns = Vec::new();
    for word in value.split(',').map(str::trim).filter(|word| !word.is_empty()) {
        let column = MessageColumn::parse(word.trim_start_matches('_'))?;
        columns.extend(Some(column).filter(|column| !columns.contains(column)));
    }
    Some(columns)
}

fn spelled(target: SeekTarget) -> String {
    match target {
        SeekTarget::Beginning => "beginning".to_owned(),
        SeekTarget::End => "end".to_owned(),
        SeekTarget::Offset(offset) => offset.to_string(),
        // No message was published before 1970. A time after 9999 has no text, and is refused.
        SeekTarget::Time(time) => time::to_text(time.max(UNIX_EPOCH)).unwrap_or_else(|_| format!("{time:?}")),
    }
}

fn seconds_or_zero(value: &str) -> Option<Duration> {
    if value.trim().parse() == Ok(0.0) { Some(Duration::ZERO) } else { seconds(value) }
}

fn partition_list(value: &str) -> Option<BTreeSet<u32>> {
    let number = |text: &str| text.trim().parse::<u32>().ok().filter(|&number| number < MAX_PARTITIONS);
    let mut chosen = BTreeSet::new();
    for item in value.split(',') {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        chosen.extend(Some(number(first)?..=number(last)?).filter(|range| !range.is_empty())?);
    }
    Some(chosen)
}

impl Options {
    /// Every option at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Describes every option, except a decoder's, and `kafka.NAME`, which sets librdkafka's property `NAME`.
    #[doc(hidden)]
    pub fn all() -> &'static [OptionInfo] {
        ALL
    }

    /// Sets one option, which may be one of a decoder's. An unknown key or a bad value is an error that names it.
    ///
    /// The value of `kafka.NAME` or `google_bearer_token` may be `${env:NAME}` or `${file:PATH}`, which is looked up
    /// when the log is opened.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key.strip_prefix(KAFKA_PREFIX) {
            Some(name) if setting_name::is_plain(name) => drop(self.kafka.0.insert(name.to_owned(), value.to_owned())),
            Some(_) => {
                let why = "what was given may be secret, and is not shown";
                return Err(Error::argument(format!("expected a Kafka setting's name, such as sasl.username; {why}")));
            }
            // It may be a whole line of settings.
            None if key.contains(['=', ':']) => return Err(Error::argument("an option's key cannot contain = or :")),
            None if DecoderOptions::all().iter().any(|option| option.key == key) => {
                return self.decoder.set(key, value);
            }
            None => {
                self.values.set(key, value).ok_or_else(|| unknown(key, &[ALL, DecoderOptions::all()].concat()))??
            }
        }
        self.given.insert(key.to_owned());
        self.refused.remove(key);
        Ok(())
    }

    /// Sets librdkafka's property `name`, as the option `kafka.NAME` does.
    #[must_use]
    pub fn kafka_setting(self, name: &str, value: &str) -> Self {
        self.with_typed(&format!("{KAFKA_PREFIX}{name}"), value)
    }

    /// Where a subscriber that decodes finds schemas and how it reads, or the registry of an import. This replaces
    /// all of a decoder's options that were set before.
    #[must_use]
    pub fn decoder(self, decoder: DecoderOptions) -> Self {
        Self { decoder, ..self }
    }

    pub(crate) fn of_decoder(&self) -> &DecoderOptions {
        &self.decoder
    }

    /// With what `${env:NAME}` and `${file:PATH}` stand for, where they are allowed.
    pub(crate) fn with_secrets(&self) -> Result<Self> {
        let mut resolved = self.clone();
        for (name, value) in &mut resolved.kafka.0 {
            *value = secrets::resolve(&format!("{KAFKA_PREFIX}{name}"), value)?;
        }
        if let Some(Secret(token)) = &mut resolved.values.google_bearer_token {
            *token = secrets::resolve("google_bearer_token", token)?.trim().to_owned();
        }
        Ok(resolved)
    }

    /// The values, if all that were set are under the headings that `user` heeds.
    pub(crate) fn parsed_for(&self, user: &str, headings: &[&str]) -> Result<&ParsedOptions> {
        self.refused.values().next().cloned().map_or(Ok(()), Err)?;
        let ParsedOptions { decode, decode_keys, format, .. } = self.values;
        for key in self.given.iter().map(String::as_str).chain(self.decoder.keys()?) {
            let option = ALL.iter().chain(DecoderOptions::all()).find(|option| option.key == key);
            let heading = option.map_or(CONNECTING, |option| option.heading);
            if !headings.contains(&heading) {
                let purpose = match heading {
                    LITE => heading.to_owned(),
                    REGISTRY => "a schema registry".to_owned(),
                    _ => heading.to_lowercase(),
                };
                return Err(Error::argument(format!("option {key} is for {purpose}, and {user} does not take it")));
            }
            let (is_needed, condition) = match heading {
                DEDUPLICATING => (self.given.contains("deduplicate"), "the option deduplicate"),
                REGISTRY if headings.contains(&IMPORTING) => (format == PayloadFormat::Confluent, "format=confluent"),
                DECODING | REGISTRY => (decode || decode_keys || key.starts_with("decode"), "the option decode"),
                _ => continue,
            };
            if !is_needed {
                return Err(Error::argument(format!("option {key} does nothing without {condition}")));
            }
        }
        if self.given.contains("id_attribute") && self.values.id_source != IdSource::Attribute {
            return Err(Error::argument("option id_attribute does nothing unless id_source is attribute"));
        }
        Ok(&self.values)
    }

    pub(crate) fn has_any_under(&self, heading: &str) -> bool {
        ALL.iter().any(|option| option.heading == heading && self.given.contains(option.key))
    }

    pub(crate) fn kafka(&self) -> &KafkaSettings {
        &self.kafka
    }
}
