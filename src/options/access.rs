//! The options that say how object stores are reached. Credentials among them are never shown or stored.

// Without object stores these options are still checked, and then have no use.
#![cfg_attr(not(feature = "cloud"), allow(dead_code))]

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::OptionInfo;
use super::table::{boolean, positive_size, seconds};
use crate::error::{Error, Result};

const DEFAULT_RETRIES: u32 = 8;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const HIDDEN: &str = "<hidden";

/// What a value must look like.
struct Form {
    name: &'static str,
    expected: &'static str,
    accepts: fn(&str) -> bool,
}

const TEXT: Form = Form { name: "TEXT", expected: "one line of text", accepts: is_line };
const PATH: Form = Form { name: "FILE", ..TEXT };
const FLAG: Form = Form { name: "true|false", expected: "true|false", accepts: |text| boolean(text).is_some() };
const ENDPOINT: Form = Form { name: "URL", expected: ENDPOINT_FORM, accepts: is_endpoint };
const NUMBER: Form = Form { name: "N", expected: "a whole number", accepts: |text| text.parse::<u32>().is_ok() };
const SECONDS: Form = Form { name: "SECONDS", expected: "seconds above 0", accepts: |text| seconds(text).is_some() };
const SIZE: Form =
    Form { name: "SIZE", expected: "a size above 0, such as 64MiB", accepts: |text| positive_size(text).is_some() };
const JSON: Form = Form {
    name: "JSON",
    expected: "a JSON object",
    accepts: |text| serde_json::from_str::<serde_json::Map<_, _>>(text).is_ok(),
};
const URLS: Form = Form {
    name: "URLS",
    expected: "URLs with a query, one on each line",
    accepts: |text| lines(text).all(|url| url.split_once('?').is_some_and(|(base, _)| is_endpoint(base))),
};

pub(crate) const ENDPOINT_FORM: &str = "an http:// or https:// URL without a password or query";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Setting,
    Credential,
}
use Role::{Credential, Setting};

/// A key that starts with a provider's name is that provider's environment variable, in lower case.
#[rustfmt::skip]
const TABLE: &[(&str, Role, Form, &str)] = &[
    ("aws_endpoint_url", Setting, ENDPOINT, "An S3 server other than Amazon's"),
    ("aws_region", Setting, TEXT, "The bucket's region [default: us-east-1]"),
    ("aws_access_key_id", Credential, TEXT, "The access key's id"),
    ("aws_secret_access_key", Credential, TEXT, "The access key's secret"),
    ("aws_session_token", Credential, TEXT, "The token of a temporary access key"),
    ("aws_virtual_hosted_style_request", Setting, FLAG, "Put the bucket in the host name, not in the path"),
    ("aws_request_payer", Setting, FLAG, "Agree to pay for reading a requester-pays bucket"),
    ("google_base_url", Setting, ENDPOINT, "A Cloud Storage server other than Google's"),
    ("google_application_credentials", Credential, PATH, "A service account's or user's credentials file"),
    ("google_service_account_key", Credential, JSON, "The contents of a service account's key file"),
    ("google_bearer_token", Credential, TEXT, "An OAuth access token"),
    ("azure_storage_endpoint", Setting, ENDPOINT, "The account's Blob Storage URL, if it is not the usual one"),
    ("azure_storage_account_name", Setting, TEXT, "The storage account"),
    ("azure_storage_account_key", Credential, TEXT, "The account's shared key"),
    ("azure_storage_sas_token", Credential, TEXT, "A shared access signature"),
    ("azure_storage_token", Credential, TEXT, "An OAuth access token"),
    ("azure_tenant_id", Credential, TEXT, "A service principal's tenant"),
    ("azure_client_id", Credential, TEXT, "A service principal's or managed identity's id"),
    ("azure_client_secret", Credential, TEXT, "A service principal's secret"),
    ("http_authorization", Credential, TEXT, "The Authorization header for http:// and https:// addresses"),
    ("signed_urls", Credential, URLS, "The URLs whose queries a descriptor hides, one on each line"),
    ("anonymous", Setting, FLAG, "Read public buckets, and look for no credentials"),
    ("retries", Setting, NUMBER, "How often a request is repeated while it brings nothing [default: 8]"),
    ("request_timeout", Setting, SECONDS, "The longest silence from a server [default: 30]"),
    ("read_ahead_bytes", Setting, SIZE, "Most that is fetched ahead [default: 64MiB a thread, up to 256MiB]"),
];

pub(super) fn described() -> impl Iterator<Item = OptionInfo> {
    TABLE.iter().map(|(key, _, form, help)| OptionInfo { key, form: form.name, help, heading: "Object stores" })
}

fn is_line(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_control)
}

pub(crate) fn is_endpoint(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once("://") else { return false };
    let host = rest.split('/').next().unwrap_or_default();
    let is_web = ["http", "https"].iter().any(|web| scheme.eq_ignore_ascii_case(web));
    is_web && is_line(rest) && !rest.contains('?') && !host.is_empty() && !host.contains(['@', ' '])
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

#[derive(Clone, Default)]
pub(crate) struct Access {
    given: BTreeMap<&'static str, (Role, String)>,
    /// The queries of signed URLs, by what stands before the `?`.
    queries: BTreeMap<String, Vec<String>>,
}

impl Access {
    /// `None` if `key` is not one of these options.
    pub(super) fn set(&mut self, key: &str, value: &str) -> Option<Result<()>> {
        let (key, role, form, _) = TABLE.iter().find(|row| row.0 == key)?;
        // A secret that was read from a file ends in a line break.
        let value = value.trim();
        if !(form.accepts)(value) {
            // The value is not shown: even an endpoint may hold a password.
            return Some(Err(Error::argument(format!("option {key}: expected {}", form.expected))));
        }
        if *key == "signed_urls" {
            self.queries.clear();
            lines(value).for_each(|url| drop(self.hide_query(url)));
        } else {
            self.given.insert(key, (*role, value.to_owned()));
        }
        Some(Ok(()))
    }

    /// The same, with all that `newer` sets.
    pub(crate) fn overlaid(&self, newer: &Self) -> Self {
        let mut both = self.clone();
        both.given.extend(newer.given.clone());
        both.queries.extend(newer.queries.clone());
        both
    }

    /// What may be shown and stored.
    pub(super) fn settings(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.given.iter().filter(|(_, (role, _))| *role == Setting).map(|(key, (_, value))| (*key, value.as_str()))
    }

    pub(crate) fn with_prefix(&self, prefix: &str) -> impl Iterator<Item = (&'static str, &str)> {
        self.given.iter().filter(move |(key, _)| key.starts_with(prefix)).map(|(key, (_, value))| (*key, &**value))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.given.get(key).map(|(_, value)| value.as_str())
    }

    pub(crate) fn is_anonymous(&self) -> bool {
        self.get("anonymous").and_then(boolean).unwrap_or(false)
    }

    pub(crate) fn retries(&self) -> u32 {
        self.get("retries").and_then(|text| text.parse().ok()).unwrap_or(DEFAULT_RETRIES)
    }

    pub(crate) fn request_timeout(&self) -> Duration {
        self.get("request_timeout").and_then(seconds).unwrap_or(DEFAULT_TIMEOUT)
    }

    pub(crate) fn read_ahead_bytes(&self) -> Option<usize> {
        self.get("read_ahead_bytes").and_then(positive_size)
    }

    /// Keeps the URL's query, and returns a name for the URL that is safe to show.
    pub(crate) fn hide_query(&mut self, url: &str) -> String {
        let Some((base, query)) = url.split_once('?').filter(|(_, query)| !query.starts_with(HIDDEN)) else {
            return url.to_owned();
        };
        let queries = self.queries.entry(base.to_owned()).or_default();
        let index = queries.iter().position(|known| known == query).unwrap_or_else(|| {
            queries.push(query.to_owned());
            queries.len() - 1
        });
        format!("{base}?{}", placeholder(index))
    }

    /// The URL that [`Access::hide_query`] gave this name.
    pub(crate) fn reveal_query(&self, name: &str) -> Result<String> {
        let Some((base, hidden)) = name.split_once('?') else { return Ok(name.to_owned()) };
        let mut queries = self.queries.get(base).into_iter().flatten().enumerate();
        match queries.find(|(index, _)| placeholder(*index) == hidden) {
            Some((_, query)) => Ok(format!("{base}?{query}")),
            None => Err(Error::argument("a URL's query is a secret that is not stored: give the URL in signed_urls")),
        }
    }
}

/// Queries may tell files apart, as in `download?id=7`, so each has a name of its own.
fn placeholder(index: usize) -> String {
    if index == 0 { format!("{HIDDEN}>") } else { format!("{HIDDEN} {}>", index + 1) }
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.settings()).finish()
    }
}
