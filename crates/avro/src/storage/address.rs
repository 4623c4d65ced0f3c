//! The parts of an object store's URL.

// Without object stores an address is only recognised, so that it can be refused.
#![cfg_attr(not(feature = "cloud"), allow(dead_code))]

use crate::error::{Error, Result};
use crate::options::Access;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Service {
    S3,
    Google,
    Azure,
    Web,
}

/// A service's first scheme is its canonical one.
const SCHEMES: [(&str, Service); 8] = [
    ("s3", Service::S3),
    ("s3a", Service::S3),
    ("gs", Service::Google),
    ("az", Service::Azure),
    ("abfs", Service::Azure),
    ("abfss", Service::Azure),
    ("http", Service::Web),
    ("https", Service::Web),
];

#[derive(Clone, Copy)]
pub(crate) struct Address<'a> {
    pub(crate) service: Service,
    pub(crate) scheme: &'a str,
    /// The bucket, container or host.
    pub(crate) authority: &'a str,
    /// What follows the authority and its slash: a key as it is spelt, or a web URL's encoded path and query.
    pub(crate) path: &'a str,
}

impl<'a> Address<'a> {
    /// `None` if the text is no object store's URL.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://")?;
        let &(_, service) = SCHEMES.iter().find(|(known, _)| scheme.eq_ignore_ascii_case(known))?;
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        Some(Self { service, scheme, authority, path: path.strip_prefix('/').unwrap_or(path) })
    }

    /// The same for all of a service's schemes. The ids of imported records depend on it.
    pub(crate) fn canonical(&self) -> String {
        let scheme = SCHEMES.iter().find(|(_, service)| *service == self.service).map_or(self.scheme, |known| known.0);
        format!("{scheme}://{}/{}", self.authority.to_ascii_lowercase(), self.path)
    }

    /// The name that a location or file goes by from now on. A query in it moves to `access`.
    pub(crate) fn without_secrets(text: String, access: &mut Access) -> Result<String> {
        let Some(address) = Address::parse(&text) else { return Ok(text) };
        address.check()?;
        Ok(if address.service == Service::Web { access.hide_query(&text) } else { text })
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        match self.service {
            Service::Web => Err(Error::argument(format!("rangeio cannot write to {}:// addresses", self.scheme))),
            _ => self.check(),
        }
    }

    /// A refusal shows only the scheme, since the rest may be the secret.
    fn check(&self) -> Result<()> {
        let is_name = |text: &str| {
            !text.is_empty() && text.chars().all(|sign| sign.is_ascii_alphanumeric() || "._-$".contains(sign))
        };
        let is_query = |text: &str| text.split_once('=').is_some_and(|(name, _)| is_name(name));
        // A password with a slash in it looks like a port.
        let port = self.authority.rsplit(']').next().and_then(|host| host.split_once(':')).map(|(_, port)| port);
        let has_user = self.authority.contains('@') || port.is_some_and(|port| port.parse::<u32>().is_err());
        let fault = match self.service {
            Service::Web if has_user => "holds a user or password; use http_authorization",
            Service::Web if self.authority.is_empty() => "has no host",
            Service::Web => return Ok(()),
            _ if self.path.split('?').skip(1).any(is_query) => "has a query; give credentials and settings as options",
            Service::Azure if self.authority.splitn(2, '@').all(is_name) => return Ok(()),
            _ if is_name(self.authority) => return Ok(()),
            _ => "must start with a bucket's plain name; give credentials and endpoints as options",
        };
        Err(Error::argument(format!("the {}:// address {fault}", self.scheme)))
    }
}
