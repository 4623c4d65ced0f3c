//! Chooses a log's backend by its address.

use std::sync::Arc;

use super::backend::Backend;
use super::database::Database;
use super::embedded::Embedded;
use super::options::{LITE, Options, Values};
use crate::error::{Error, ErrorKind, Result};

pub(super) fn backend_at(address: &str, options: &Options, values: &Values) -> Result<Arc<dyn Backend>> {
    let url = address.split_once("://").map(|(scheme, rest)| (scheme.to_ascii_lowercase(), rest));
    let url = url.as_ref().map(|(scheme, rest)| (scheme.as_str(), *rest));
    let own_options = [
        ("kafka", "Kafka settings", !options.kafka().0.is_empty()),
        ("pubsublite", "Pub/Sub Lite options", options.has_any_under(LITE)),
    ];
    for (scheme, kind, are_given) in own_options {
        if are_given && url.is_none_or(|(used, _)| used != scheme) {
            let used = url.map_or("a file".to_owned(), |(used, _)| format!("{used}://"));
            return Err(Error::argument(format!(
                "{kind} were given, but the log's address is {used}, not {scheme}://"
            )));
        }
    }
    Ok(match url {
        None => Arc::new(Embedded::new(Database::at(address.as_ref(), values.request_timeout)?)),
        #[cfg(feature = "kafka")]
        Some(("kafka", brokers)) => {
            Arc::new(super::kafka::Kafka::new(brokers, options.kafka(), values.request_timeout)?)
        }
        #[cfg(feature = "pubsublite")]
        Some(("pubsublite", server)) => Arc::new(super::lite::Lite::new(server, values)?),
        Some((scheme, _)) => {
            let cause = match scheme {
                "kafka" | "pubsublite" => format!("this build of rangeio lacks the feature {scheme}"),
                _ => format!("a log's address is a file, kafka://HOST:PORT or pubsublite://, not {scheme}://"),
            };
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
    })
}
