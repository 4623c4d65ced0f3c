//! The log's options, and which call takes which.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use super::cursor::{MAX_PARTITIONS, SeekTarget};
use super::ids::ID_ATTRIBUTE;
use super::routing::Routing;
use crate::error::{Error, Result};
use crate::options::OptionInfo;
use crate::options::table::{boolean, count, one_of, options, positive_size, seconds, text, unknown};

pub(super) const CONNECTING: &str = "Connecting";
pub(super) const BATCHING: &str = "Batching";
pub(super) const WRITING: &str = "Writing";
pub(super) const READING: &str = "Reading";
pub(super) const DEDUPLICATING: &str = "Deduplicating";
pub(super) const IMPORTING: &str = "Importing";
pub(super) const EXPORTING: &str = "Exporting";
pub(super) const COPYING: &str = "Copying";
pub(super) const LITE: &str = "Pub/Sub Lite";

const KAFKA_PREFIX: &str = "kafka.";
/// Pub/Sub Lite's largest batch.
pub(super) const LITE_BATCH_BYTES: usize = 3_670_016;
/// Well inside what one SQLite value and one Kafka request can hold.
const LARGEST_MESSAGE: usize = 512 << 20;

/// Options for a log, a publisher, a subscriber, an import, a copy or an export, as string pairs.
///
/// Each call refuses options that it would ignore.
#[derive(Clone, Debug, Default)]
pub struct Options {
    given: BTreeSet<String>,
    values: Values,
    kafka: KafkaSettings,
}

/// Passed to librdkafka as they are.
#[derive(Clone, Default)]
pub(super) struct KafkaSettings(pub(super) BTreeMap<String, String>);

impl fmt::Debug for KafkaSettings {
    /// Any value may be a secret.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

#[derive(Clone)]
pub(crate) struct Secret(#[cfg_attr(not(feature = "pubsublite"), allow(dead_code))] pub(super) String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<hidden>")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TimeDomain {
    Event,
    Processing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IdSource {
    Attribute,
    Key,
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnMissingId {
    Fail,
    Pass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Payload {
    Avro,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    Null,
    Deflate,
    Snappy,
    Zstandard,
}

options! {
    Values, ALL;

    [CONNECTING]
    request_timeout: Duration = Duration::from_secs(30), seconds, "SECONDS",
        "How long to try a broker, or wait for a locked file [default: 30]";
    state: Option<String> = None, text, "FILE",
        "Where seen ids are kept [default: an embedded log's own file, else rangeio-state.db]";

    [LITE]
    google_application_credentials: Option<String> = None, text, "FILE",
        "A service account's key file [default: Google's usual places]";
    google_bearer_token: Option<Secret> = None, |value: &str| Some(Some(Secret(value.trim().to_owned()))), "TEXT",
        "An OAuth access token";
    anonymous: bool = false, boolean, "true|false", "Send no credentials, and look for none";
    plaintext: bool = false, boolean, "true|false", "Use no TLS, with a server of your own";

    [BATCHING]
    batch_messages: usize = 1_000, count, "N", "Messages that fill a batch [default: 1000]";
    batch_bytes: usize = LITE_BATCH_BYTES, positive_size, "SIZE", "Bytes that fill a batch [default: 3.5MiB]";
    buffer_bytes: usize = 64 << 20, positive_size, "SIZE",
        "Most bytes not yet acknowledged, or fetched ahead [default: 64MiB]";

    [WRITING]
    add_uuids: bool = false, boolean, "true|false", "Give each message a random id, as Beam's addUuids does";
    routing: Routing = Routing::Sha256, one_of([("sha256", Routing::Sha256), ("murmur2", Routing::Murmur2)]),
        "sha256|murmur2", "Choose a key's partition as Pub/Sub Lite or as Kafka's Java client does [default: sha256]";
    batch_delay: Duration = Duration::from_millis(50), seconds_or_zero, "SECONDS",
        "How long a batch waits to be filled [default: 0.05]";
    max_message_bytes: usize = LITE_BATCH_BYTES, |value| positive_size(value).filter(|&size| size <= LARGEST_MESSAGE),
        "1..512MiB", "Largest message [default: 3.5MiB]";
    partition_refresh: Duration = Duration::from_secs(10), seconds, "SECONDS",
        "How often to look for new partitions [default: 10]";

    [READING]
    topic: Option<String> = None, text, "TOPIC", "The subscription's topic, needed if it has no cursor yet";
    partitions: Option<BTreeSet<u32>> = None, |value| partition_list(value).map(Some), "N,N-N,...",
        "Partitions to read [default: all]";
    from: Option<SeekTarget> = None, |value: &str| value.parse().ok().map(Some), "beginning|end|OFFSET|TIME",
        "Where to start; a time is like 2026-01-31T12:00:00Z [default: the committed cursors]";
    follow: bool = false, boolean, "true|false", "Wait for new messages and partitions, and do not end at the head";
    limit: Option<usize> = None, |value| count(value).map(Some), "N", "End after this many messages";
    watermark_lag: Duration = Duration::from_secs(2), seconds_or_zero, "SECONDS",
        "How far an idle partition's watermark stays behind the clock [default: 2]";

    [DEDUPLICATING]
    deduplicate: bool = false, boolean, "true|false", "Drop messages whose id has been seen";
    window: Duration = Duration::from_secs(86_400), seconds, "SECONDS",
        "How long an id counts as seen [default: 86400]";
    time_domain: TimeDomain = TimeDomain::Event,
        one_of([("event", TimeDomain::Event), ("processing", TimeDomain::Processing)]), "event|processing",
        "Measure the window in publish times, or by the reader's clock [default: event]";
    id_source: IdSource = IdSource::Attribute,
        one_of([("attribute", IdSource::Attribute), ("key", IdSource::Key), ("data", IdSource::Data)]),
        "attribute|key|data", "The part of a message that is its id [default: attribute]";
    id_attribute: String = ID_ATTRIBUTE.to_owned(), |value| text(value).flatten(), "NAME",
        "The attribute that holds the id [default: x-goog-pubsublite-dataflow-uuid]";
    on_missing_id: OnMissingId = OnMissingId::Fail, one_of([("fail", OnMissingId::Fail), ("pass", OnMissingId::Pass)]),
        "fail|pass", "Stop at a message without an id, or let it through [default: fail]";
    max_ids: usize = 50_000_000, |value| count(value).filter(|&most| most <= 2_000_000_000), "1..2000000000",
        "Most ids to remember, at up to 40 bytes of memory each [default: 50000000]";

    [IMPORTING]
    key: Option<String> = None, text, "FIELD", "The field that becomes the key, dotted if nested [default: no key]";
    format: Payload = Payload::Avro, one_of([("avro", Payload::Avro), ("json", Payload::Json)]), "avro|json",
        "Publish a record in Avro's single-object encoding, or as JSON [default: avro]";

    [COPYING]
    commit: bool = true, boolean, "true|false", "Commit what has been copied [default: true]";

    [EXPORTING]
    codec: Codec = Codec::Snappy,
        one_of([
            ("null", Codec::Null),
            ("deflate", Codec::Deflate),
            ("snappy", Codec::Snappy),
            ("zstandard", Codec::Zstandard),
        ]),
        "null|deflate|snappy|zstandard", "The files' compression [default: snappy]";
    file_bytes: usize = 128 << 20, positive_size, "SIZE", "Bytes of messages that fill a file [default: 128MiB]";
    file_delay: Duration = Duration::from_secs(60), seconds, "SECONDS",
        "How long a file waits to be filled [default: 60]";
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

    /// Describes every option, except those of the form `kafka.NAME`, which set librdkafka's property `NAME`.
    #[doc(hidden)]
    pub fn all() -> &'static [OptionInfo] {
        ALL
    }

    /// Sets one option. An unknown key or a bad value is an error that names it.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key.strip_prefix(KAFKA_PREFIX) {
            Some(name) => drop(self.kafka.0.insert(name.to_owned(), value.to_owned())),
            None => self.values.set(key, value).ok_or_else(|| unknown(key, ALL))??,
        }
        self.given.insert(key.to_owned());
        Ok(())
    }

    /// [`Options::set`], for chaining.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self> {
        self.set(key, value)?;
        Ok(self)
    }

    /// The values, if all that were set are under the headings that `user` heeds.
    pub(super) fn values_for(&self, user: &str, headings: &[&str]) -> Result<&Values> {
        for key in &self.given {
            let heading = ALL.iter().find(|option| option.key == key).map_or(CONNECTING, |option| option.heading);
            if !headings.contains(&heading) {
                let purpose = if heading == LITE { heading.to_owned() } else { heading.to_lowercase() };
                return Err(Error::argument(format!("option {key} is for {purpose}, and {user} does not take it")));
            }
            if heading == DEDUPLICATING && !self.given.contains("deduplicate") {
                return Err(Error::argument(format!("option {key} does nothing without the option deduplicate")));
            }
        }
        if self.given.contains("id_attribute") && self.values.id_source != IdSource::Attribute {
            return Err(Error::argument("option id_attribute does nothing unless id_source is attribute"));
        }
        Ok(&self.values)
    }

    pub(super) fn has_any_under(&self, heading: &str) -> bool {
        ALL.iter().any(|option| option.heading == heading && self.given.contains(option.key))
    }

    pub(super) fn kafka(&self) -> &KafkaSettings {
        &self.kafka
    }
}
