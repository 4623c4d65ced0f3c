//! Requests to a schema registry: logins, TLS, retries, and errors that hold no secret.

use std::error::Error as StdError;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use base64::Engine;
use percent_encoding::percent_decode_str;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, Identity, RequestBuilder, StatusCode, Url};
use serde_json::Value;

use crate::error::{Error, ErrorKind, Result};
use crate::options::ParsedDecoderOptions;
use crate::options::secrets::{Secret, resolve};
use crate::runtime::Runtime;

const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
const CANCEL_CHECK: Duration = Duration::from_millis(20);
const LONGEST_MESSAGE: usize = 1000;

pub(super) struct Http {
    /// Without their logins. The one that answered last is first.
    servers: Vec<String>,
    headers: HeaderMap,
    /// What a server's words are cleared of.
    secrets: Vec<String>,
    options: ParsedDecoderOptions,
    max_answer_bytes: usize,
    /// A forked child needs its own.
    client: Option<(&'static Runtime, Client)>,
}

/// Why an attempt brought no answer that can be used.
struct Fault {
    cause: String,
    may_pass: bool,
}

impl Http {
    pub(super) fn new(options: &ParsedDecoderOptions, max_answer_bytes: usize) -> Result<Self> {
        let value = |key: &str, secret: &Option<Secret>| {
            secret.as_ref().map(|secret| Ok::<_, Error>(resolve(key, &secret.0)?.trim().to_owned())).transpose()
        };
        let (mut servers, mut login) = (Vec::new(), value("schema_registry_login", &options.schema_registry_login)?);
        for text in value("schema_registry", &options.schema_registry)?.unwrap_or_default().split(',') {
            let (server, own_login) = split_login(text).ok_or_else(|| {
                let advice = "a password with special characters belongs in schema_registry_login";
                Error::argument("option schema_registry: expected an http:// or https:// URL without a query")
                    .with_advice(advice)
            })?;
            servers.push(server);
            login = login.or(own_login);
        }
        let (mut pairs, mut secrets) = (Vec::new(), Vec::new());
        match (login, value("schema_registry_token", &options.schema_registry_token)?) {
            (Some(_), Some(_)) => return Err(Error::argument("give the schema registry a login or a token, not both")),
            (Some(login), None) => {
                let refusal = || Error::argument("option schema_registry_login: expected USER:PASSWORD");
                let encoded = base64::engine::general_purpose::STANDARD.encode(&login);
                pairs.push((AUTHORIZATION.to_string(), format!("Basic {encoded}")));
                secrets = vec![encoded, login.split_once(':').ok_or_else(refusal)?.1.to_owned()];
            }
            (None, Some(token)) => {
                pairs.push((AUTHORIZATION.to_string(), format!("Bearer {token}")));
                secrets.push(token);
            }
            (None, None) => {}
        }
        for pair in
            value("schema_registry_headers", &options.schema_registry_headers)?.iter().flat_map(|all| all.split(','))
        {
            let refusal = || Error::argument("option schema_registry_headers: expected NAME=VALUE,...");
            let (name, value) = pair.split_once('=').ok_or_else(refusal)?;
            pairs.push((name.trim().to_owned(), value.trim().to_owned()));
            secrets.push(value.trim().to_owned());
        }
        secrets.retain(|secret| !secret.is_empty());
        let headers = pairs.iter().map(|(name, value)| hidden_header(name, value)).collect::<Option<_>>();
        let headers = headers.ok_or_else(|| {
            Error::argument("a token or header for the schema registry has a character that HTTP forbids")
        })?;
        Ok(Self { servers, headers, secrets, options: options.clone(), max_answer_bytes, client: None })
    }

    pub(super) fn name(&self) -> &str {
        &self.servers[0]
    }

    fn connect(&self) -> Result<Client> {
        // This fails only if the program has chosen a provider, and then that one is used.
        #[allow(deprecated, reason = "it lacks only post-quantum key exchange, and aws-lc takes minutes to build")]
        drop(rustls::crypto::ring::default_provider().install_default());
        // A redirect would take the headers to another host.
        let mut builder = Client::builder().redirect(Policy::none()).default_headers(self.headers.clone());
        if let Some(path) = &self.options.schema_registry_ca {
            let parse = |pem: &[u8]| Certificate::from_pem_bundle(pem).ok().filter(|all| !all.is_empty());
            builder = builder.tls_certs_only(read_pem("schema_registry_ca", path, "certificate", parse)?);
        }
        if let Some(path) = &self.options.schema_registry_identity {
            let (what, parse) = ("certificate with an unencrypted key", |pem: &[u8]| Identity::from_pem(pem).ok());
            builder = builder.identity(read_pem("schema_registry_identity", path, what, parse)?);
        }
        let built = builder.user_agent(concat!("rangeio/", env!("CARGO_PKG_VERSION"))).build();
        built.map_err(|error| Error::argument(format!("cannot set up the schema registry: {}", innermost(&error))))
    }

    /// Gets `path`, or posts `body` to it. `None` if the registry gives one of the error codes in `absences`.
    pub(super) fn ask(
        &mut self,
        path: &str,
        body: Option<&Value>,
        absences: &[u64],
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<Value>> {
        let (runtime, client) = match self.client.take_if(|(runtime, _)| runtime.is_of_this_process()) {
            Some(own) => own,
            None => (Runtime::shared()?, self.connect()?),
        };
        // Closing the parent's connections would disturb it.
        std::mem::forget(self.client.replace((runtime, client.clone())));
        let (began, patience) = (Instant::now(), self.options.schema_registry_timeout);
        let (mut pause, mut attempts) = (Duration::ZERO, 0);
        loop {
            let url = format!("{}/{path}", self.name());
            let request = match body {
                Some(body) => client.post(url).header(CONTENT_TYPE, MEDIA_TYPE).body(body.to_string()),
                None => client.get(url),
            };
            // A server that never answers must leave time for the others.
            let timeout = (patience / self.servers.len() as u32).min(patience.saturating_sub(began.elapsed()));
            let request =
                request.header(ACCEPT, format!("{MEDIA_TYPE}, application/json")).timeout(timeout.max(FIRST_PAUSE));
            let sent = wait(runtime, send(pause, request, self.max_answer_bytes), is_cancelled)?;
            let fault = match sent.and_then(|(status, answer)| self.judge(status, &answer, absences)) {
                Ok(answer) => return Ok(answer),
                Err(fault) => fault,
            };
            attempts += 1;
            if attempts % self.servers.len() == 0 {
                // At random, so that readers who were turned away together do not come back together.
                pause = (pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE).mul_f32(0.75 + fastrand::f32() / 4.0);
            }
            if !fault.may_pass || began.elapsed() + pause >= patience {
                let tries = if attempts > 1 { format!(", after {attempts} attempts") } else { String::new() };
                let cause = format!("the schema registry at {} {}{tries}", self.name(), fault.cause);
                return Err(Error::new(ErrorKind::Io, cause).retryable_if(fault.may_pass));
            }
            self.servers.rotate_left(1);
        }
    }

    fn judge(&self, status: StatusCode, answer: &[u8], absences: &[u64]) -> Result<Option<Value>, Fault> {
        let json = serde_json::from_slice::<Value>(answer).ok();
        let code = json.as_ref().and_then(|json| json["error_code"].as_u64());
        let told = json.as_ref().and_then(|json| json["message"].as_str()).unwrap_or_default();
        let told = self.secrets.iter().fold(told.to_owned(), |told, secret| told.replace(secret, "<hidden>"));
        let detail = match status.as_u16() {
            200..300 if json.is_some() => return Ok(json),
            // Servers have their own codes for a path that they lack.
            404 if absences.contains(&code.filter(|code| *code >= 40400).unwrap_or(404)) => return Ok(None),
            200..300 => "with something other than JSON; check the URL".to_owned(),
            _ if status.is_redirection() => "with a redirect; give the URL that it leads to".to_owned(),
            401 | 403 => "so access is denied; check schema_registry_login or schema_registry_token".to_owned(),
            404 if code.is_none_or(|code| code < 40400) => "as if the URL were not that of its API".to_owned(),
            _ if told.is_empty() => "with no reason".to_owned(),
            _ => format!("with this reason: {told:.LONGEST_MESSAGE$}"),
        };
        let may_pass = matches!(status.as_u16(), 408 | 429 | 500 | 502..=504);
        Err(Fault { cause: format!("answered {status}, {detail}"), may_pass })
    }
}

/// A URL without its login or last slash, and the login.
fn split_login(text: &str) -> Option<(String, Option<String>)> {
    let mut url = Url::parse(text.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()))?;
    let part = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let has_login = !url.username().is_empty() || url.password().is_some();
    let login = has_login.then(|| format!("{}:{}", part(url.username()), part(url.password().unwrap_or_default())));
    url.set_username("").and(url.set_password(None)).ok()?;
    // A slash in a password ends the host early, and leaves the rest in the path.
    let is_plain = url.query().or(url.fragment()).is_none() && !url.path().contains('@');
    is_plain.then(|| (url.as_str().trim_end_matches('/').to_owned(), login))
}

fn hidden_header(name: &str, value: &str) -> Option<(HeaderName, HeaderValue)> {
    let mut value = HeaderValue::from_str(value).ok()?;
    value.set_sensitive(true);
    Some((name.parse().ok()?, value))
}

/// The path is not shown, since a key may have been given in its place.
fn read_pem<T>(option: &str, path: &str, what: &str, parse: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
    let pem = std::fs::read(path)
        .map_err(|error| Error::argument(format!("option {option}: cannot read the file: {error}")))?;
    parse(&pem).ok_or_else(|| Error::argument(format!("option {option}: the file has no {what} in PEM form")))
}

async fn send(pause: Duration, request: RequestBuilder, max_bytes: usize) -> Result<(StatusCode, Vec<u8>), Fault> {
    tokio::time::sleep(pause).await;
    let (mut response, mut answer) = (request.send().await.map_err(unreachable)?, Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        answer.extend_from_slice(&chunk);
        if answer.len() > max_bytes {
            let cause = format!("sent more than {max_bytes} bytes; raise max_header_bytes to read them");
            return Err(Fault { cause, may_pass: false });
        }
    }
    Ok((response.status(), answer))
}

fn unreachable(error: reqwest::Error) -> Fault {
    let cause = if error.is_timeout() { "timed out".to_owned() } else { innermost(&error) };
    match cause.to_lowercase().contains("certificate") {
        true => Fault {
            cause: format!("cannot be reached: {cause}; see schema_registry_ca and schema_registry_identity"),
            may_pass: false,
        },
        false => Fault { cause: format!("cannot be reached: {cause}"), may_pass: !error.is_builder() },
    }
}

/// The outer causes say little.
fn innermost(error: &reqwest::Error) -> String {
    let chain = std::iter::successors(Some(error as &dyn StdError), |&error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}

fn wait<T: Send + 'static>(
    runtime: &Runtime,
    work: impl Future<Output = T> + Send + 'static,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    let task = runtime.spawn(async move { drop(sender.send(work.await)) });
    while !is_cancelled() {
        match receiver.recv_timeout(CANCEL_CHECK) {
            Ok(outcome) => return Ok(outcome),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Err(Error::internal("a request panicked")),
        }
    }
    task.abort();
    Err(Error::cancelled())
}
