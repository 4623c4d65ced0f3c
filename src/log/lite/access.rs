//! Which server to talk to, and with what credentials.

use std::sync::Arc;
use std::time::Duration;

use gcp_auth::{CustomServiceAccount, TokenProvider};
use tokio::sync::OnceCell;
use tonic::Status;
use tonic::transport::{ClientTlsConfig, Endpoint};

use crate::error::{Error, ErrorKind, Result};
use crate::log::options::Values;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// As in Google's own clients.
const KEEP_ALIVE: Duration = Duration::from_secs(60);

pub(super) struct Access {
    /// `None` is Google's server for each region.
    server: Option<String>,
    is_plaintext: bool,
    credentials: Credentials,
    pub(super) timeout: Duration,
}

enum Credentials {
    None,
    Token(String),
    /// If it is empty, Google's usual places are searched on first use.
    Provider(OnceCell<Arc<dyn TokenProvider>>),
}

impl Access {
    pub(super) fn new(server: &str, options: &Values) -> Result<Self> {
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
                (Some(path), None, false) => {
                    let refusal =
                        |error| Error::argument(format!("not a service account's key file: {}", causes(&error)));
                    let account =
                        CustomServiceAccount::from_file(path).map_err(|error| refusal(error).in_file(path))?;
                    Credentials::Provider(OnceCell::from(Arc::new(account) as Arc<dyn TokenProvider>))
                }
                (None, Some(token), false) => Credentials::Token(token.0.clone()),
                (None, None, true) => Credentials::None,
                // Credentials that nobody named are never sent in the clear.
                (None, None, false) if options.plaintext => Credentials::None,
                (None, None, false) => Credentials::Provider(OnceCell::new()),
                _ => {
                    let choices = "google_application_credentials, google_bearer_token and anonymous";
                    return Err(Error::argument(format!("give only one of the options {choices}")));
                }
            };
        let (server, timeout) = (server.map(str::to_owned), options.request_timeout);
        Ok(Self { server, is_plaintext: options.plaintext, credentials, timeout })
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

    pub(super) async fn token(&self) -> std::result::Result<Option<String>, Status> {
        let provider = match &self.credentials {
            Credentials::None => return Ok(None),
            Credentials::Token(token) => return Ok(Some(token.clone())),
            Credentials::Provider(provider) => provider.get_or_try_init(gcp_auth::provider).await.map_err(|error| {
                let advice = "run gcloud auth application-default login, or give google_application_credentials";
                Status::unauthenticated(format!("no Google credentials: {}; {advice}", causes(&error)))
            })?,
        };
        match provider.token(&[SCOPE]).await {
            Ok(token) => Ok(Some(token.as_str().to_owned())),
            Err(error) => Err(Status::unavailable(format!("cannot get an access token: {}", causes(&error)))),
        }
    }
}

/// An error with all that lies behind it.
pub(super) fn causes(error: &dyn std::error::Error) -> String {
    let mut texts: Vec<String> =
        std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
    texts.dedup();
    texts.join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_is_served_by_its_region() {
        let access = Access::new("", &Values { anonymous: true, ..Values::default() }).unwrap();
        for location in ["europe-west1", "europe-west1-b"] {
            assert_eq!(access.server(location), "europe-west1-pubsublite.googleapis.com:443");
        }
    }
}
