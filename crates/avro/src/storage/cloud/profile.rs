//! AWS profiles: keys, roles, single sign-on and `credential_process`, through the `reqsign` crates.

use std::process::Stdio;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use object_store::CredentialProvider;
use object_store::aws::{AwsCredential, AwsCredentialProvider};
use object_store::client::HttpClient;
use reqsign_aws_core::{Credential, DefaultCredentialProvider, ProcessCredentialProvider, SharedConfig};
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{
    CommandExecute, CommandOutput, Context, FileRead, HttpSend, OsEnv, ProvideCredential, SigningCredential,
};
use ring::{digest, hmac};

use super::fault::{Cause, Fault};
use crate::error::{Error, Result};

/// The settings that give a profile credentials. `credential_process` counts only without the others.
const SOURCES: [&str; 5] = ["role_arn", "aws_access_key_id", "sso_session", "sso_start_url", "credential_process"];

pub(super) struct Profile(reqsign_aws_core::Profile);

impl Profile {
    /// The one that is named, which must exist, or else the default one.
    pub(super) fn load(named: Option<&str>) -> Result<Self> {
        let (config, context) = (SharedConfig::new().with_profile(named.unwrap_or("default")), local_context());
        let loaded = config.load(&context).now_or_never().ok_or_else(|| Error::internal("a file was not read"))?;
        let profile = Self(loaded.map_err(|error| Error::argument(format!("cannot read the AWS profile: {error}")))?);
        let has_settings = ["region", "endpoint_url", "output"].iter().any(|key| profile.0.get(key).is_some());
        match named.filter(|_| !has_settings && profile.source().is_none()) {
            Some(name) => Err(Error::argument(format!(
                "the AWS profile {name:?} is in neither the config file nor the credentials file, or has no credentials"
            ))),
            None => Ok(profile),
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)
    }

    fn source(&self) -> Option<&'static str> {
        SOURCES.into_iter().find(|key| self.get(key).is_some())
    }

    /// `None` leaves it to the machine's identity. Roles and single sign-on make their requests with `http`.
    pub(super) fn credentials(&self, http: HttpClient) -> Option<AwsCredentialProvider> {
        let command = self.get(self.source()?).filter(|_| self.source() == Some("credential_process"));
        let endpoints = [std::env::var("AWS_ENDPOINT_URL_STS").ok(), self.0.endpoint_url().map(str::to_owned)];
        let sts = endpoints.into_iter().flatten().find(|url| !url.is_empty());
        let context =
            local_context().with_http_send(Requests { http, sts }).with_command_execute(System).with_crypto(System);
        let (name, command) = (self.0.name().to_owned(), command.map(str::to_owned));
        Some(Arc::new(Credentials { name, command, context, latest: Default::default() }))
    }
}

fn local_context() -> Context {
    Context::new().with_env(OsEnv).with_file_read(System)
}

struct Credentials {
    name: String,
    command: Option<String>,
    context: Context,
    latest: tokio::sync::Mutex<Option<Credential>>,
}

impl std::fmt::Debug for Credentials {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the AWS profile {:?}", self.name)
    }
}

impl Credentials {
    async fn fetch(&self) -> Result<Credential, String> {
        let found = match &self.command {
            // The crate's message may quote the program's output.
            Some(command) => (ProcessCredentialProvider::new().with_command(command).provide_credential(&self.context))
                .await
                .map_err(|_| "its credential_process failed, or printed no credentials of version 1".to_owned()),
            None => {
                let own =
                    DefaultCredentialProvider::builder().no_env().no_web_identity().no_process().no_ecs().no_imds();
                let found = own.with_profile(&self.name).build().provide_credential(&self.context).await;
                found.map_err(|error| error.to_string())
            }
        };
        found?.ok_or_else(|| "its credentials are incomplete".to_owned())
    }
}

#[async_trait::async_trait]
impl CredentialProvider for Credentials {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut latest = self.latest.lock().await;
        let credential = match latest.take().filter(SigningCredential::is_valid) {
            Some(valid) => valid,
            None => self.fetch().await.map_err(|cause| object_store::Error::Generic {
                store: "S3",
                source: Box::new(Fault::from(Cause::Other(format!("no credentials from {self:?}: {cause}")))),
            })?,
        };
        let Credential { access_key_id, secret_access_key, session_token, .. } = latest.insert(credential).clone();
        Ok(Arc::new(AwsCredential { key_id: access_key_id, secret_key: secret_access_key, token: session_token }))
    }
}

fn unexpected(cause: impl ToString) -> reqsign_core::Error {
    reqsign_core::Error::unexpected(cause.to_string())
}

#[derive(Debug)]
struct Requests {
    http: HttpClient,
    /// The crate always asks Amazon for a role, whatever endpoint is set.
    sts: Option<String>,
}

impl HttpSend for Requests {
    async fn http_send(&self, mut request: http::Request<Bytes>) -> reqsign_core::Result<http::Response<Bytes>> {
        if let Some(endpoint) =
            self.sts.as_ref().filter(|_| request.uri().host().is_some_and(|host| host.starts_with("sts.")))
        {
            let rest = request.uri().path_and_query().map_or("/", |rest| rest.as_str());
            *request.uri_mut() = format!("{}{rest}", endpoint.trim_end_matches('/')).parse().map_err(unexpected)?;
        }
        let failed = |error| unexpected(Fault::from(error));
        let (parts, body) = self.http.execute(request.map(Into::into)).await.map_err(failed)?.into_parts();
        Ok(http::Response::from_parts(parts, body.bytes().await.map_err(failed)?))
    }
}

#[derive(Debug)]
struct System;

impl FileRead for System {
    async fn file_read(&self, path: &str) -> reqsign_core::Result<Vec<u8>> {
        std::fs::read(path).map_err(unexpected)
    }
}

impl CommandExecute for System {
    /// Standard error stays the user's, for prompts. Standard input may hold the data.
    async fn command_execute(&self, program: &str, arguments: &[&str]) -> reqsign_core::Result<CommandOutput> {
        let mut command = std::process::Command::new(program);
        command.args(arguments).stdin(Stdio::null()).stderr(Stdio::inherit());
        let output = tokio::task::spawn_blocking(move || command.output()).await.map_err(unexpected)?;
        let std::process::Output { status, stdout, stderr } = output.map_err(unexpected)?;
        Ok(CommandOutput { status: status.code().unwrap_or(-1), stdout, stderr })
    }
}

fn array<const N: usize>(bytes: impl AsRef<[u8]>) -> reqsign_core::Result<[u8; N]> {
    bytes.as_ref().try_into().map_err(unexpected)
}

impl CryptoProvider for System {
    fn sha1(&self, input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        array(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        array(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }
}
