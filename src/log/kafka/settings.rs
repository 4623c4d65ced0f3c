//! librdkafka's configuration: our defaults, the caller's settings, and those that the guarantees rest on.

use std::time::Duration;

use rdkafka::ClientContext;
use rdkafka::config::{ClientConfig, FromClientConfigAndContext, RDKafkaLogLevel};
use rdkafka::error::KafkaError;

use crate::error::{Error, Result};
use crate::log::options::KafkaSettings;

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
            !host.is_empty() && !host.contains(['@', '/', '?']) && port.parse::<u16>().is_ok()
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
        Ok(Self { brokers: brokers.join(","), timeout, given: given.clone() })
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
        config.create_with_context(context).map_err(refused)
    }
}

/// Leaves out the value, which may be a secret.
fn refused(error: KafkaError) -> Error {
    Error::argument(match error {
        KafkaError::ClientConfig(_, why, name, _) => format!("the Kafka setting {name} was refused: {why}"),
        KafkaError::ClientCreation(why) => format!("the Kafka settings were refused: {why}"),
        _ => "a Kafka setting contains a NUL character".to_owned(),
    })
}
