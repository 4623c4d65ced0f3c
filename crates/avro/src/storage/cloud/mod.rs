//! Object stores and web servers, through the `object_store` crate.

mod client;
mod download;
mod fault;
mod listing;
mod object;
mod page;
mod partial;
mod profile;
mod providers;
mod transport;
mod uploads;
mod version;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(crate) use download::Download;
pub(crate) use object::Object;

use self::client::{Client, Root, unique_id};
use self::object::SeenVersion;
use self::uploads::Uploads;
use super::pattern::Found;
use super::staging::StagingFolder;
use super::{Address, FileInfo};
use crate::error::{Error, Result};
use crate::options::Access;
use crate::sync::lock;

/// A server is silent for as long as a part takes to arrive.
const UPLOAD_PATIENCE: u32 = 10;

/// The stores that one source reads from.
pub(crate) struct Stores {
    id: u64,
    access: Access,
    timeout: Duration,
    /// By scheme and authority. They keep the environment as it was at the source's first request.
    clients: Mutex<HashMap<String, Arc<Client>>>,
    /// For files that were listed without an ETag, by name.
    seen: Mutex<HashMap<String, Arc<SeenVersion>>>,
}

impl Stores {
    pub(crate) fn new(access: &Access) -> Self {
        let (clients, seen) = Default::default();
        Self { id: unique_id(), access: access.clone(), timeout: access.request_timeout(), clients, seen }
    }

    /// For writing the objects whose addresses start with `url`.
    pub(super) fn staging(access: &Access, url: &str) -> Result<Arc<dyn StagingFolder>> {
        let stores = Self { timeout: access.request_timeout() * UPLOAD_PATIENCE, ..Self::new(access) };
        let (root, prefix) = stores.locate(url)?;
        Ok(Arc::new(Uploads::new(root, prefix)?))
    }

    /// The bucket or host of `name`, and the rest of it with any query restored.
    fn locate(&self, name: &str) -> Result<(Root, String)> {
        let address = Address::parse(name).ok_or_else(|| Error::internal("not an object store's address"))?;
        let url = format!("{}://{}/", address.scheme, address.authority);
        let mut clients = lock(&self.clients);
        let client = match clients.get(&url).filter(|client| client.runtime.is_of_this_process()) {
            Some(client) => client.clone(),
            None => clients
                .entry(url.clone())
                .insert_entry(Client::shared(&address, &self.access, self.timeout)?)
                .get()
                .clone(),
        };
        let path = match address.service {
            super::Service::Web => {
                let whole = self.access.reveal_query(name)?;
                Address::parse(&whole).map(|address| address.path.to_owned()).unwrap_or_default()
            }
            _ => address.path.to_owned(),
        };
        Ok((Root { client, url, retries: self.access.retries() }, path))
    }

    pub(super) fn find(&self, location: &str) -> Result<Found> {
        let (root, path) = self.locate(location)?;
        root.client.runtime.wait(listing::find(root, location.to_owned(), path))?
    }

    /// Makes no request.
    pub(crate) fn object(&self, file: &FileInfo) -> Result<Arc<Object>> {
        let (root, path) = self.locate(&file.path)?;
        let seen = match object::has_tag(file) {
            true => None,
            false => Some(lock(&self.seen).entry(file.path.clone()).or_default().clone()),
        };
        // Only this source knows which contents a file without a version has.
        let version = file.version.clone().unwrap_or_else(|| format!("source {}", self.id));
        let identity = format!("{}\n{}{path}\n{}\n{version}", root.client.id, root.url, file.size);
        Ok(Arc::new(Object { target: root.target(&path)?, listed: file.clone(), seen, identity }))
    }
}
