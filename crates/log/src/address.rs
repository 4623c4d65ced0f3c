//! Chooses a log's backend by its address.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use crate::backend::Backend;
use crate::database::Database;
use crate::embedded::Embedded;
use crate::options::{LITE, Options, ParsedOptions};
use rangeio_avro::{Error, ErrorKind, Result};

pub(crate) fn backend_at(address: &str, options: &Options, values: &ParsedOptions) -> Result<Arc<dyn Backend>> {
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
        None | Some(("file", _)) => Arc::new(Embedded::new(Database::at(&file_at(address)?, values.request_timeout)?)),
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

/// Refuses to make a file of what was meant as something else. The text is not repeated, since it may hold a login.
pub(crate) fn file_at(address: &str) -> Result<PathBuf> {
    let lower = address.to_ascii_lowercase();
    let path = match ["file://localhost/", "file://", "file:/"].into_iter().find(|start| lower.starts_with(start)) {
        Some(start) => {
            let encoded = &address[start.len() - usize::from(start != "file://")..];
            PathBuf::from(OsStr::from_bytes(&Vec::from_iter(percent_decode_str(encoded))))
        }
        None => PathBuf::from(address),
    };
    let hosts = lower.split('?').next().unwrap_or_default().trim_end_matches([',', '/', ' ']);
    let has_port = hosts.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let has_login = hosts.rsplit_once('@').is_some_and(|(before, _)| before.contains(':'));
    let meant = match lower.split(':').next() {
        _ if path.exists() => return Ok(path),
        _ if lower.starts_with(":memory:") || lower.starts_with("file::memory:") => {
            "nothing is kept in memory alone; name a file, such as one in a temporary folder"
        }
        Some("pubsublite") => "for Pub/Sub Lite, write pubsublite://",
        Some("kafka") if lower.contains(':') => "for Kafka, write kafka://HOST:PORT",
        _ if lower.starts_with("kafka//") || ((has_port || has_login) && !hosts.contains('/')) => {
            "for a Kafka broker, write kafka://HOST:PORT"
        }
        _ => return Ok(path),
    };
    Err(Error::argument(format!("the address is not a file's: {meant}; for a file of that name, start it with ./")))
}
