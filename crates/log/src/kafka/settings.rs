//! librdkafka's configuration: our defaults, the caller's settings, and those that the guarantees rest on.

use std::net::Ipv6Addr;
use std::time::Duration;

use rdkafka::ClientContext;
use rdkafka::config::{ClientConfig, FromClientConfigAndContext, RDKafkaLogLevel};
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaConfRes;

use crate::options::KafkaSettings;
use rangeio_avro::{Error, Result};

/// What the caller may not set, and why.
const RESERVED: [(&[&str], &str); 6] = [
    (&["bootstrap.servers", "metadata.broker.list"], "the log's address names the brokers"),
    (&["group.id"], "the subscription is the consumer group"),
    (&["enable.auto.commit", "auto.commit.enable", "enable.auto.offset.store"], "cursors move only on a commit"),
    (&["auto.offset.reset"], "a cursor that is out of range is an error; use the option from"),
    (&["queue.buffering.max.messages", "queue.buffering.max.kbytes"], "use the option buffer_bytes"),
    (&["enable.partition.eof", "transactional.id", "delivery.report.only.error"], "rangeio depends on its value"),
];

/// Our name for a setting, and its other one. Settings are applied in no order, so only one may be present.
const ALIASES: [(&str, &str); 2] =
    [("linger.ms", "queue.buffering.max.ms"), ("message.timeout.ms", "delivery.timeout.ms")];

/// The settings of a layer, and the values of `security.protocol` under which librdkafka does not ignore them.
const LAYERS: [(&str, [&str; 2]); 2] = [("sasl.", ["SASL_SSL", "SASL_PLAINTEXT"]), ("ssl.", ["SSL", "SASL_SSL"])];

#[derive(Clone)]
pub(super) struct Settings {
    pub(super) brokers: String,
    pub(super) timeout: Duration,
    given: KafkaSettings,
}

impl Settings {
    pub(super) fn new(brokers: &str, given: &KafkaSettings, timeout: Duration) -> Result<Self> {
        let brokers: Vec<&str> = brokers.trim_end_matches('/').split(',').map(str::trim).collect();
        let is_broker = |broker: &&str| {
            let (host, port) = broker.rsplit_once(':').unwrap_or_default();
            let is_plain = host.chars().all(|letter| letter.is_alphanumeric() || ".-_:%[]".contains(letter));
            // Only an IPv6 address has colons of its own.
            let is_host = !host.contains(':') || host.starts_with('[') || host.parse::<Ipv6Addr>().is_ok();
            !host.is_empty() && is_plain && is_host && port.parse::<u16>().is_ok()
        };
        if !brokers.iter().all(is_broker) {
            // It is not repeated, since it may hold a password.
            let advice = "credentials go in settings such as sasl.username and sasl.password";
            return Err(
                Error::argument("expected an address like kafka://HOST:PORT[,HOST:PORT...]").with_advice(advice)
            );
        }
        for (name, value) in &given.0 {
            let plain = name.strip_prefix("topic.").unwrap_or(name);
            if let Some((_, why)) = RESERVED.iter().find(|(names, _)| names.contains(&plain)) {
                return Err(Error::argument(format!("the Kafka setting {name} cannot be changed: {why}")));
            }
            ClientConfig::new().set(name, value).create_native_config().map_err(refused)?;
        }
        let settings = Self { brokers: brokers.join(","), timeout, given: given.clone() };
        settings.check_protocol().map(|()| settings)
    }

    /// Ignoring these would send in plain text, or without a login, what was meant to be protected.
    fn check_protocol(&self) -> Result<()> {
        let protocol = self.given("security.protocol").unwrap_or_default().trim();
        for (layer, protocols) in LAYERS {
            let is_heeded = protocols.iter().any(|heeding| heeding.eq_ignore_ascii_case(protocol));
            let is_of_layer = |name: &&String| name.strip_prefix("enable.").unwrap_or(name).starts_with(layer);
            if let Some(name) = self.given.0.keys().find(is_of_layer).filter(|_| !is_heeded) {
                let needed = protocols.join(" or ");
                let cause = format!("the Kafka setting {name} does nothing unless security.protocol is {needed}");
                return Err(Error::argument(cause));
            }
        }
        Ok(())
    }

    /// The same, with one setting that overrides the caller's.
    pub(super) fn with(&self, name: &str, value: &str) -> Self {
        let mut settings = self.clone();
        settings.given.0.insert(name.to_owned(), value.to_owned());
        settings
    }

    /// Cuts librdkafka's text short where it begins to quote a setting for TLS or SASL, such as a key that was given
    /// in place of its path. It never quotes a login, and cutting at a common word would give that word away.
    pub(super) fn without_values(&self, text: &str) -> String {
        const LOGIN: [&str; 2] = [".username", ".password"];
        const PUBLIC: [&str; 7] = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "GSSAPI", "OAUTHBEARER", "https", "none"];
        let may_be_quoted = |name: &str| {
            LAYERS.iter().any(|(layer, _)| name.starts_with(layer)) && !LOGIN.iter().any(|end| name.ends_with(end))
        };
        let values = self.given.0.iter().filter(|(name, _)| may_be_quoted(name)).map(|(_, value)| value);
        let words = values.flat_map(|value| value.split([' ', ',', '=', '\n']));
        // A long value is quoted only in part.
        let starts = words
            .filter(|word| word.len() > 3 && !PUBLIC.contains(word))
            .map(|word| word.char_indices().nth(24).map_or(word, |(end, _)| &word[..end]));
        starts.filter_map(|start| text.find(start)).min().map_or(text.to_owned(), |at| format!("{}...", &text[..at]))
    }

    pub(super) fn given(&self, name: &str) -> Option<&str> {
        self.given.0.get(name).map(String::as_str)
    }

    pub(super) fn create<T: FromClientConfigAndContext<C>, C: ClientContext>(
        &self,
        defaults: &[(&str, String)],
        context: C,
    ) -> Result<T> {
        let mut config = ClientConfig::new();
        config
            .set_log_level(RDKafkaLogLevel::Emerg)
            .set("bootstrap.servers", &self.brokers)
            .set("client.id", "rangeio")
            .set("allow.auto.create.topics", "false")
            .set("socket.nagle.disable", "true")
            // Closing waits for requests that are on their way.
            .set("socket.timeout.ms", self.timeout.as_millis().clamp(2_000, 300_000).to_string())
            .set("reconnect.backoff.max.ms", "1000");
        if self.given("ssl.ca.pem").is_none() {
            // The OpenSSL that is built in does not know where this system keeps its authorities.
            config.set("ssl.ca.location", "probe");
        }
        for (name, value) in defaults {
            if !ALIASES.iter().any(|(ours, other)| ours == name && self.given(other).is_some()) {
                config.set(*name, value);
            }
        }
        config.extend(self.given.0.clone());
        config.create_with_context(context).map_err(|error| match error {
            KafkaError::ClientCreation(why) => {
                Error::argument(format!("the Kafka settings were refused: {}", self.without_values(&why)))
            }
            other => refused(other),
        })
    }
}

/// In our own words, since librdkafka's quote the value.
fn refused(error: KafkaError) -> Error {
    let KafkaError::ClientConfig(outcome, why, name, _) = error else {
        return Error::argument("a Kafka setting contains a NUL character");
    };
    let range = why.strip_prefix("Configuration property").and_then(|rest| rest.split_once("outside allowed range"));
    let why = match range {
        Some((_, range)) => format!("expected a number in the range {}", range.trim()),
        None if outcome == RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN => "librdkafka has no such setting".to_owned(),
        None if name == "sasl.jaas.config" => "it is Java's; use sasl.username and sasl.password".to_owned(),
        None if name.starts_with("ssl.truststore") => "it is Java's; give ssl.ca.location a PEM file".to_owned(),
        None if why.starts_with("Expected bool") => "expected true or false".to_owned(),
        None if why.starts_with("Unsupported value") || why.contains("not supported in this build") => {
            "it needs a part of librdkafka that is not built in".to_owned()
        }
        None => "its value is not one that librdkafka's CONFIGURATION.md allows".to_owned(),
    };
    Error::argument(format!("the Kafka setting {name} was refused: {why}"))
}
