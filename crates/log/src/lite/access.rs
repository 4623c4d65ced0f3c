//! Which server to talk to, and with what credentials.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gcp_auth::TokenProvider;
use tokio::sync::OnceCell;
use tonic::Status;
use tonic::transport::{ClientTlsConfig, Endpoint};

use super::causes::causes;
use super::credentials::{describe, service_account};
use crate::options::ParsedOptions;
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, ErrorKind, Result};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const KEY_FILE_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
/// As in Google's own clients.
const KEEP_ALIVE: Duration = Duration::from_secs(60);

pub(super) struct Access {
    /// `None` is Google's server for each region.
    server: Option<String>,
    is_plaintext: bool,
    credentials: Credentials,
    /// The last two that were sent, which a server might quote.
    tokens: Mutex<[String; 2]>,
    pub(super) timeout: Duration,
}

enum Credentials {
    None,
    Token(String),
    /// If it is empty, Google's usual places are searched on first use.
    Provider(OnceCell<Arc<dyn TokenProvider>>),
}

impl Credentials {
    fn from_key_file(path: impl AsRef<Path>, setting: &str) -> Result<Self> {
        Ok(Self::Provider(OnceCell::from(service_account(path.as_ref(), setting)?)))
    }
}

impl Access {
    pub(super) fn new(server: &str, options: &ParsedOptions) -> Result<Self> {
        let server = Some(server.trim_end_matches('/')).filter(|server| !server.is_empty());
        let is_server = |server: &str| {
            let (host, port) = server.rsplit_once(':').unwrap_or_default();
            !host.is_empty() && !host.contains(['@', '/', '?']) && port.parse::<u16>().is_ok()
        };
        if !server.is_none_or(is_server) {
            return Err(Error::argument("expected the address pubsublite:// or pubsublite://HOST:PORT"));
        }
        if options.plaintext && server.is_none() {
            return Err(Error::argument("option plaintext needs a server: pubsublite://HOST:PORT"));
        }
        let credentials =
            match (&options.google_application_credentials, &options.google_bearer_token, options.anonymous) {
                (Some(path), None, false) => Credentials::from_key_file(path, "option google_application_credentials")?,
                (None, Some(token), false) => Credentials::Token(token.0.clone()),
                (None, None, true) => Credentials::None,
                // Credentials that nobody named are never sent in the clear.
                (None, None, false) if options.plaintext => Credentials::None,
                (None, None, false) => match std::env::var_os(KEY_FILE_VARIABLE) {
                    Some(path) => Credentials::from_key_file(path, KEY_FILE_VARIABLE)?,
                    None => Credentials::Provider(OnceCell::new()),
                },
                _ => {
                    let choices = "google_application_credentials, google_bearer_token and anonymous";
                    return Err(Error::argument(format!("give only one of the options {choices}")));
                }
            };
        let (server, timeout) = (server.map(str::to_owned), options.request_timeout);
        Ok(Self { server, is_plaintext: options.plaintext, credentials, tokens: Mutex::default(), timeout })
    }

    /// `HOST:PORT` for a region or zone.
    pub(super) fn server(&self, location: &str) -> String {
        let region = location.split('-').take(2).collect::<Vec<_>>().join("-");
        self.server.clone().unwrap_or_else(|| format!("{region}-pubsublite.googleapis.com:443"))
    }

    pub(super) fn endpoint(&self, server: &str) -> Result<Endpoint> {
        let scheme = if self.is_plaintext { "http" } else { "https" };
        let endpoint = Endpoint::from_shared(format!("{scheme}://{server}")).and_then(|endpoint| {
            let endpoint = endpoint.connect_timeout(self.timeout).http2_keep_alive_interval(KEEP_ALIVE);
            if self.is_plaintext {
                Ok(endpoint)
            } else {
                endpoint.tls_config(ClientTlsConfig::new().with_native_roots())
            }
        });
        endpoint.map_err(|error| Error::new(ErrorKind::Io, format!("cannot connect to {server}: {}", causes(&error))))
    }

    pub(super) fn without_tokens(&self, text: String) -> String {
        let tokens = lock(&self.tokens);
        tokens.iter().filter(|token| !token.is_empty()).fold(text, |text, token| text.replace(token, "<hidden>"))
    }

    pub(super) async fn token(&self) -> std::result::Result<Option<String>, Status> {
        let token = self.find_token().await?;
        let mut tokens = lock(&self.tokens);
        if let Some(new) = token.as_ref().filter(|&token| *token != tokens[0]) {
            tokens[1] = std::mem::replace(&mut tokens[0], new.clone());
        }
        Ok(token)
    }

    async fn find_token(&self) -> std::result::Result<Option<String>, Status> {
        let provider = match &self.credentials {
            Credentials::None => return Ok(None),
            Credentials::Token(token) => return Ok(Some(token.clone())),
            Credentials::Provider(provider) => provider.get_or_try_init(gcp_auth::provider).await.map_err(|error| {
                let advice = "run gcloud auth application-default login, or give google_application_credentials";
                Status::unauthenticated(format!("no Google credentials: {}; {advice}", describe(&error)))
            })?,
        };
        match provider.token(&[SCOPE]).await {
            Ok(token) => Ok(Some(token.as_str().to_owned())),
            Err(error) => Err(Status::unavailable(format!("cannot get an access token: {}", describe(&error)))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_is_served_by_its_region() {
        let access = Access::new("", &ParsedOptions { anonymous: true, ..ParsedOptions::default() }).unwrap();
        for location in ["europe-west1", "europe-west1-b"] {
            assert_eq!(access.server(location), "europe-west1-pubsublite.googleapis.com:443");
        }
    }
}
