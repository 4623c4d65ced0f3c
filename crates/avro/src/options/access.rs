//! The options that say how object stores are reached. Credentials among them are never shown or stored.

// Without object stores these options are still checked, and then have no use.
#![cfg_attr(not(feature = "cloud"), allow(dead_code))]

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::table::{OptionInfo, boolean, positive_size, seconds};
use crate::error::{Error, Result};

const DEFAULT_RETRIES: u32 = 8;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const HIDDEN: &str = "<hidden";

/// What a value must look like.
pub(super) struct Form {
    name: &'static str,
    expected: &'static str,
    accepts: fn(&str) -> bool,
}

pub(super) const TEXT: Form = Form { name: "TEXT", expected: "one line of text", accepts: is_line };
pub(super) const PATH: Form = Form { name: "FILE", ..TEXT };
pub(super) const FLAG: Form =
    Form { name: "true|false", expected: "true|false", accepts: |text| boolean(text).is_some() };
pub(super) const ENDPOINT: Form = Form { name: "URL", expected: ENDPOINT_FORM, accepts: is_endpoint };
pub(super) const NUMBER: Form =
    Form { name: "N", expected: "a whole number", accepts: |text| text.parse::<u32>().is_ok() };
pub(super) const SECONDS: Form = Form {
    name: "SECONDS",
    expected: "seconds above 0, or a time such as 2m",
    accepts: |text| seconds(text).is_some(),
};
pub(super) const SIZE: Form =
    Form { name: "SIZE", expected: "a size above 0, such as 64MiB", accepts: |text| positive_size(text).is_some() };
pub(super) const JSON: Form = Form {
    name: "JSON",
    expected: "a JSON object",
    accepts: |text| serde_json::from_str::<serde_json::Map<_, _>>(text).is_ok(),
};
pub(super) const URLS: Form = Form {
    name: "URLS",
    expected: "URLs with a query, one on each line",
    accepts: |text| lines(text).all(|url| url.split_once('?').is_some_and(|(base, _)| is_endpoint(base))),
};

pub(crate) const ENDPOINT_FORM: &str = "an http:// or https:// URL without a password or query";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Setting,
    Credential,
}

/// One option.
pub(super) struct Row {
    pub(super) key: &'static str,
    pub(super) role: Role,
    pub(super) form: Form,
    pub(super) help: &'static str,
}

impl Row {
    pub(super) fn info(&self) -> OptionInfo {
        OptionInfo { key: self.key, form: self.form.name, help: self.help, heading: "Object stores" }
    }
}

/// Defines a list of rows, and a typed method for each on `$options`.
macro_rules! access_options {
    ($options:ident, $list:ident; $(
        $key:ident($argument:ty $(=> $spell:expr)?): $role:ident, $form:ident, $help:literal;
    )*) => {
        const $list: &[access::Row] =
            &[$(access::Row { key: stringify!($key), role: access::Role::$role, form: access::$form, help: $help },)*];

        /// A typed method for each option of object stores.
        impl $options {$(
            #[doc = $help]
            #[must_use]
            pub fn $key(self, value: $argument) -> Self {
                $(let value = $spell(value);)?
                self.with_typed(stringify!($key), &value.to_string())
            }
        )*}
    };
}
pub(super) use access_options;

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
    pub(super) fn set(&mut self, Row { key, role, form, .. }: &Row, value: &str) -> Result<()> {
        // A secret that was read from a file ends in a line break.
        let value = value.trim();
        if !(form.accepts)(value) {
            // The value is not shown: even an endpoint may hold a password.
            return Err(Error::argument(format!("option {key}: expected {}", form.expected)));
        }
        if *key == "signed_urls" {
            self.queries.clear();
            lines(value).for_each(|url| drop(self.hide_query(url)));
        } else {
            self.given.insert(key, (*role, value.to_owned()));
        }
        Ok(())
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
        self.given
            .iter()
            .filter(|(_, (role, _))| *role == Role::Setting)
            .map(|(key, (_, value))| (*key, value.as_str()))
    }

    /// The options that [`Access::settings`] leaves out.
    pub(crate) fn credentials(&self) -> Vec<(String, String)> {
        let given = self.given.iter().filter(|(_, (role, _))| *role == Role::Credential);
        let urls = self.queries.iter().flat_map(|(base, all)| all.iter().map(move |query| format!("{base}?{query}\n")));
        let urls = Some(("signed_urls".to_owned(), String::from_iter(urls))).filter(|(_, urls)| !urls.is_empty());
        given.map(|(key, (_, value))| (key.to_string(), value.clone())).chain(urls).collect()
    }

    /// Whether there is more than [`Access::settings`] gives.
    pub(crate) fn has_secrets(&self) -> bool {
        !self.queries.is_empty() || self.given.values().any(|(role, _)| *role == Role::Credential)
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
