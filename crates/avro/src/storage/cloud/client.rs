//! A bucket's or web server's client, shared by all sources with the same settings.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{HeaderValue, Request};
use object_store::client::{HttpClient, HttpConnector, HttpRequestBody};
use object_store::http::HttpBuilder;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::multipart::MultipartStore;
use object_store::path::Path;
use object_store::{ClientOptions, ObjectStore};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;

use super::fault::{Cause, Fault, with_retries};
use super::page::Page;
use super::providers::{self, Settings, invalid, no_retries};
use super::transport::{Connected, Connector, for_data};
use crate::error::{Error, Result};
use crate::options::Access;
use crate::runtime::Runtime;
use crate::storage::{Address, Service};
use crate::sync::lock;

/// A long-lived process may see its credentials change any number of times.
const MAX_CLIENTS: usize = 64;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'=');
const INVALID_URL: &str = "the address is not a valid URL";
pub(super) const ODD_KEY: &str = "a key with an empty, \".\" or \"..\" part or a control character cannot be read";

/// Tells clients and sources apart in the keys of cached headers.
pub(super) fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

pub(super) struct Client {
    pub(super) id: u64,
    pub(super) runtime: &'static Runtime,
    kind: Kind,
}

enum Kind {
    Bucket(Arc<dyn ObjectStore>, Arc<dyn PaginatedListStore>, Arc<dyn MultipartStore>),
    Web(HttpClient),
}

impl Kind {
    fn bucket(store: impl ObjectStore + PaginatedListStore + MultipartStore) -> Self {
        let store = Arc::new(store);
        Self::Bucket(store.clone(), store.clone(), store)
    }

    fn web(settings: &Settings, options: &ClientOptions) -> Result<Self> {
        let authorization = settings.get("http_authorization").map(|text| HeaderValue::from_str(text)).transpose();
        let mut authorization = authorization.map_err(|_| Error::argument("http_authorization is no header value"))?;
        authorization.iter_mut().for_each(|value| value.set_sensitive(true));
        Connector { authorization }.connect(options).map(Self::Web).map_err(invalid)
    }
}

impl Client {
    /// Sources share connections and tokens, so a piece that is opened from a descriptor starts at full speed.
    pub(super) fn shared(address: &Address, access: &Access, timeout: Duration) -> Result<Arc<Self>> {
        type Key = (u32, String, Settings, Duration);
        static CLIENTS: Mutex<BTreeMap<Key, Arc<Client>>> = Mutex::new(BTreeMap::new());
        let settings = providers::settings(address.service, access);
        let url = format!("{}://{}", address.scheme, address.authority);
        let key = (std::process::id(), url, settings, timeout);
        let mut clients = lock(&CLIENTS);
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        let client = Arc::new(Self::new(address, &key.2, timeout)?);
        if clients.len() >= MAX_CLIENTS {
            clients.clear();
        }
        Ok(clients.entry(key).or_insert(client).clone())
    }

    fn new(address: &Address, settings: &Settings, timeout: Duration) -> Result<Self> {
        // A large range on a slow line may take any time, as long as bytes keep coming.
        let options = ClientOptions::new()
            .with_timeout_disabled()
            .with_connect_timeout(timeout)
            .with_read_timeout(timeout)
            .with_user_agent(HeaderValue::from_static(concat!("rangeio/", env!("CARGO_PKG_VERSION"))));
        let kind = match address.service {
            Service::S3 => Kind::bucket(providers::s3(address, settings, options)?),
            Service::Google => Kind::bucket(providers::google(address, settings, options)?),
            Service::Azure => Kind::bucket(providers::azure(address, settings, options)?),
            Service::Web => Kind::web(settings, &options.with_allow_http(address.scheme.eq_ignore_ascii_case("http")))?,
        };
        Ok(Self { id: unique_id(), runtime: Runtime::shared()?, kind })
    }
}

/// A bucket or host, as one source or writer reaches it.
#[derive(Clone)]
pub(super) struct Root {
    pub(super) client: Arc<Client>,
    /// The scheme and authority as the caller spelt them, and a slash.
    pub(super) url: String,
    pub(super) retries: u32,
}

/// One object that requests can be made for.
pub(super) struct Target {
    pub(super) store: Arc<dyn ObjectStore>,
    pub(super) path: Path,
    pub(super) runtime: &'static Runtime,
    pub(super) retries: u32,
}

impl Root {
    pub(super) fn is_web(&self) -> bool {
        matches!(self.client.kind, Kind::Web(_))
    }

    pub(super) fn bucket(&self) -> Option<(Arc<dyn ObjectStore>, Arc<dyn MultipartStore>)> {
        if let Kind::Bucket(objects, _, parts) = &self.client.kind {
            Some((objects.clone(), parts.clone()))
        } else {
            None
        }
    }

    /// The address of a listed key.
    pub(super) fn name_of(&self, key: &str) -> String {
        match self.is_web() {
            true => format!("{}{}", self.url, utf8_percent_encode(key, ESCAPED)),
            false => format!("{}{key}", self.url),
        }
    }

    /// `path` is as in [`Address::path`].
    pub(super) fn target(&self, path: &str) -> Result<Target> {
        let (store, path) = match &self.client.kind {
            Kind::Bucket(store, ..) => (store.clone(), bucket_path(path).ok_or_else(|| Error::argument(ODD_KEY))?),
            // The URL goes out as it was given, since a signature covers its exact spelling.
            Kind::Web(client) => (web_store(client, format!("{}{path}", self.url))?, Path::default()),
        };
        Ok(Target { store, path, runtime: self.client.runtime, retries: self.retries })
    }

    pub(super) fn can_read(&self, key: &str) -> bool {
        self.is_web() || bucket_path(key).is_some()
    }

    /// The entries of `folder`. A bucket gives only those that start with `lead`, and may give all below them.
    pub(super) async fn list(&self, folder: &str, lead: &str, is_deep: bool) -> Result<Vec<Page>, Fault> {
        let store = match &self.client.kind {
            Kind::Bucket(_, store, _) => store,
            Kind::Web(client) => {
                let url = self.name_of(folder);
                return Ok(vec![with_retries(self.retries, || list_webdav(client, &url)).await?]);
            }
        };
        let prefix = Some(format!("{folder}{lead}")).filter(|prefix| !prefix.is_empty());
        let delimiter = (!is_deep).then_some("/".into());
        let mut options = PaginatedListOptions { delimiter, extensions: for_data(), ..PaginatedListOptions::default() };
        let (mut pages, mut tokens) = (Vec::new(), HashSet::new());
        loop {
            let mut answer =
                with_retries(self.retries, || store.list_paginated(prefix.as_deref(), options.clone())).await?;
            let page = answer.result.extensions.remove::<Page>();
            let page = page.ok_or_else(|| Cause::Other("the listing was not read".into()))?;
            options.page_token = page.next.clone();
            pages.push(page);
            match &options.page_token {
                None => return Ok(pages),
                Some(token) if tokens.insert(token.clone()) => {}
                Some(_) => return Err(Cause::Other("the listing never ends".into()).into()),
            }
        }
    }
}

fn bucket_path(key: &str) -> Option<Path> {
    // The parser drops a slash at either end, which would name another object.
    Path::parse(key).ok().filter(|parsed| parsed.as_ref() == key)
}

async fn list_webdav(client: &HttpClient, url: &str) -> Result<Page, Fault> {
    let invalid = || Cause::Other(INVALID_URL.into());
    let url = Url::parse(url).map_err(|_| invalid())?;
    let request = Request::builder().method("PROPFIND").uri(url.as_str()).header("depth", "1");
    let mut request = request.body(HttpRequestBody::empty()).map_err(|_| invalid())?;
    *request.extensions_mut() = for_data();
    Ok(Page::of_webdav(&client.execute(request).await?.into_body().bytes().await?, &url)?)
}

fn web_store(client: &HttpClient, url: String) -> Result<Arc<dyn ObjectStore>> {
    let builder = HttpBuilder::new().with_url(url).with_retry(no_retries());
    // The builder's own message quotes the URL.
    let store = builder.with_http_connector(Connected(client.clone())).build();
    Ok(Arc::new(store.map_err(|_| Error::argument(INVALID_URL))?))
}
