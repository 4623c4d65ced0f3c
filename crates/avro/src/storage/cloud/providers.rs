//! Sets up each provider's client from its environment variables and the options, which win.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as S3Key};
use object_store::azure::{AzureConfigKey as AzureKey, MicrosoftAzure, MicrosoftAzureBuilder};
use object_store::client::HttpConnector;
use object_store::gcp::{GcpCredential, GoogleCloudStorage, GoogleCloudStorageBuilder, GoogleConfigKey as GoogleKey};
use object_store::{ClientOptions, RetryConfig, StaticCredentialProvider};

use super::profile::Profile;
use super::transport::Connector;
use crate::error::{Error, Result};
use crate::options::{Access, ENDPOINT_FORM, is_endpoint};
use crate::storage::{Address, Service};

/// By `object_store`'s own name for each key, so that its aliases fall together.
pub(super) type Settings = BTreeMap<String, String>;

/// Empty for the default profile, and absent where the options have keys.
const PROFILE: &str = "aws_profile";

pub(super) fn settings(service: Service, access: &Access) -> Settings {
    match service {
        Service::S3 => {
            use S3Key::*;
            let mut all = gather("aws_", access, &[AccessKeyId, SecretAccessKey, Token, SkipSignature]);
            // In the environment, the variable for S3 alone beats the general one.
            if let Some(own) = all.remove(S3Endpoint.as_ref()).filter(|_| access.get("aws_endpoint_url").is_none()) {
                all.insert(Endpoint.as_ref().to_owned(), own);
            }
            let is_in_options = access.get("aws_access_key_id").is_some() || access.is_anonymous();
            let in_environment = || (!is_in_options).then(|| std::env::var("AWS_PROFILE").unwrap_or_default());
            all.extend(
                access.get(PROFILE).map(str::to_owned).or_else(in_environment).map(|name| (PROFILE.into(), name)),
            );
            all
        }
        Service::Google => {
            use GoogleKey::*;
            let credentials = [ServiceAccount, ServiceAccountKey, ApplicationCredentials, BearerToken, SkipSignature];
            gather("google_", access, &credentials)
        }
        Service::Azure => {
            use AzureKey::*;
            let credentials = [
                AccessKey,
                SasKey,
                Token,
                ClientSecret,
                FederatedTokenFile,
                UseAzureCli,
                CredentialType,
                SkipSignature,
            ];
            let mut all = gather("azure_", access, &credentials);
            // App Service names its managed identity's endpoint without the prefix.
            all.extend(std::env::var("IDENTITY_ENDPOINT").map(|url| (MsiEndpoint.as_ref().to_owned(), url)));
            if access.get("azure_client_secret").is_some() {
                // Otherwise a missing tenant would quietly select the machine's own identity.
                all.insert(CredentialType.as_ref().to_owned(), "client_secret".to_owned());
            }
            all
        }
        Service::Web => access.with_prefix("http_").map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
    }
}

/// If the options give any of `credentials`, the environment gives none: half of each would be neither.
fn gather<K: FromStr + AsRef<str> + PartialEq>(prefix: &str, access: &Access, credentials: &[K]) -> Settings {
    let anonymous = access.is_anonymous().then_some(("skip_signature", "true"));
    let given: Vec<(K, String)> = (access.with_prefix(prefix).chain(anonymous))
        .filter_map(|(key, value)| Some((key.parse().ok()?, value.to_owned())))
        .collect();
    let has_credentials = given.iter().any(|(key, _)| credentials.contains(key))
        || access.with_prefix(prefix).any(|(key, _)| key == PROFILE);
    let environment = std::env::vars_os().filter_map(|(name, value)| {
        let (name, value) = (name.to_str()?, value.to_str()?.trim());
        let key: K = name.starts_with(&prefix.to_uppercase()).then(|| name.to_lowercase().parse().ok())??;
        let is_used = !(value.is_empty() || has_credentials && credentials.contains(&key));
        is_used.then(|| (key, value.to_owned()))
    });
    environment.chain(given).map(|(key, value)| (key.as_ref().to_owned(), value)).collect()
}

/// Retries happen above `object_store`, where a body that breaks off can be resumed without an ETag too.
pub(super) fn no_retries() -> RetryConfig {
    RetryConfig { max_retries: 0, ..RetryConfig::default() }
}

pub(super) fn is_plain_http(url: &str) -> bool {
    url.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("http:"))
}

pub(super) fn invalid(error: object_store::Error) -> Error {
    let cause = match error {
        object_store::Error::Generic { source, .. } => source.to_string(),
        other => other.to_string(),
    };
    Error::argument(format!("the store's options and environment variables do not make a client: {cause}"))
}

/// An `http://` endpoint allows plain HTTP.
fn for_endpoint(options: ClientOptions, settings: &Settings, key: &str) -> Result<ClientOptions> {
    match settings.get(key) {
        Some(url) if !is_endpoint(url) => {
            Err(Error::argument(format!("the endpoint in the environment or profile must be {ENDPOINT_FORM}")))
        }
        url => Ok(options.with_allow_http(url.is_some_and(|url| is_plain_http(url)))),
    }
}

fn apply<B, K: FromStr>(builder: B, settings: &Settings, with_config: fn(B, K, String) -> B) -> B {
    let parsed = settings.iter().filter_map(|(key, value)| Some((key.parse().ok()?, value.clone())));
    parsed.fold(builder, |builder, (key, value)| with_config(builder, key, value))
}

pub(super) fn s3(address: &Address, settings: &Settings, options: ClientOptions) -> Result<AmazonS3> {
    let has = |key: S3Key| settings.contains_key(key.as_ref());
    let named = settings.get(PROFILE).map(|name| Some(name.as_str()).filter(|name| !name.is_empty()));
    let has_keys = has(S3Key::AccessKeyId)
        || has(S3Key::SkipSignature)
        || (named == Some(None) && has(S3Key::WebIdentityTokenFile));
    let profile = named.map(Profile::load).transpose()?;
    let from_profile = [(S3Key::DefaultRegion, "region"), (S3Key::Endpoint, "endpoint_url")]
        .map(|(key, name)| Some((key.as_ref().to_owned(), profile.as_ref()?.get(name)?.to_owned())));
    let settings: &Settings = &from_profile.into_iter().flatten().chain(settings.clone()).collect();
    let options = for_endpoint(options, settings, S3Key::Endpoint.as_ref())?;
    let mut builder =
        apply(AmazonS3Builder::new().with_client_options(options.clone()), settings, |builder, key, value| {
            builder.with_config(key, value)
        });
    if let Some(profile) = profile.filter(|_| !has_keys)
        && let Some(credentials) = profile.credentials(Connector::default().connect(&options).map_err(invalid)?)
    {
        builder = builder.with_credentials(credentials);
    }
    let is_virtual = settings.get(S3Key::VirtualHostedStyleRequest.as_ref());
    let is_virtual = is_virtual.is_some_and(|text| ["1", "true", "on", "yes", "y"].contains(&&*text.to_lowercase()));
    // As Amazon's clients do. `object_store` would take the endpoint for the bucket's own.
    if let Some((scheme, host)) = settings.get(S3Key::Endpoint.as_ref()).and_then(|url| url.split_once("://"))
        && is_virtual
        && !host.starts_with(&format!("{}.", address.authority))
    {
        builder = builder.with_endpoint(format!("{scheme}://{}.{}", address.authority, host.trim_end_matches('/')));
    }
    let builder = builder.with_bucket_name(address.authority).with_retry(no_retries());
    builder.with_http_connector(Connector::default()).build().map_err(invalid)
}

pub(super) fn google(address: &Address, settings: &Settings, options: ClientOptions) -> Result<GoogleCloudStorage> {
    let options = for_endpoint(options, settings, GoogleKey::BaseUrl.as_ref())?;
    let builder = GoogleCloudStorageBuilder::new().with_client_options(options);
    let mut builder = apply(builder, settings, |builder, key, value| builder.with_config(key, value));
    if let Some(url) = settings.get(GoogleKey::BaseUrl.as_ref()) {
        builder = builder.with_base_url(url.trim_end_matches('/'));
    }
    // The builder takes this key, and then asks the metadata service all the same.
    if let Some(token) = settings.get(GoogleKey::BearerToken.as_ref()) {
        let credential = GcpCredential { bearer: token.clone() };
        builder = builder.with_credentials(Arc::new(StaticCredentialProvider::new(credential)));
    }
    let builder = builder.with_bucket_name(address.authority).with_retry(no_retries());
    builder.with_http_connector(Connector::default()).build().map_err(invalid)
}

pub(super) fn azure(address: &Address, settings: &Settings, options: ClientOptions) -> Result<MicrosoftAzure> {
    let options = for_endpoint(options, settings, AzureKey::Endpoint.as_ref())?;
    let builder = MicrosoftAzureBuilder::new().with_client_options(options);
    let builder = apply(builder, settings, |builder, key, value| builder.with_config(key, value));
    let builder = builder.with_url(format!("az://{}", address.authority)).with_retry(no_retries());
    builder.with_http_connector(Connector::default()).build().map_err(invalid)
}
