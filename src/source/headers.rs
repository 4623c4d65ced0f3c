//! The headers of files in object stores, fetched once for the whole process.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::container::Header;
use crate::error::{Error, Result};
use crate::lock;
use crate::options::Values;
use crate::storage::Object;

const MAX_BYTES: usize = 32 << 20;
const ENTRY_BYTES: usize = 1 << 10;
const CANCEL_CHECK: Duration = Duration::from_millis(20);

/// The object, and the limit that its header was read under.
type Key = (Arc<str>, usize);

struct Cache {
    /// `None` while a thread is fetching it.
    headers: BTreeMap<Key, Option<Arc<Header>>>,
    /// The fetched ones with their sizes, oldest first.
    order: VecDeque<(Key, usize)>,
    bytes: usize,
}

static CACHE: Mutex<Cache> = Mutex::new(Cache { headers: BTreeMap::new(), order: VecDeque::new(), bytes: 0 });
static SETTLED: Condvar = Condvar::new();

fn key(object: &Object, options: &Values) -> Key {
    (object.identity().into(), options.max_header_bytes)
}

pub(super) fn known(object: &Object, options: &Values) -> Option<Arc<Header>> {
    lock(&CACHE).headers.get(&key(object, options))?.clone()
}

/// Of several threads that want one header, one calls `fetch`. If that fails, the next one tries.
pub(super) fn get_or_fetch(
    object: &Object,
    options: &Values,
    cancelled: &AtomicBool,
    fetch: impl FnOnce() -> Result<Header>,
) -> Result<Header> {
    let key = key(object, options);
    let mut cache = lock(&CACHE);
    while let Some(entry) = cache.headers.get(&key) {
        match entry {
            Some(header) => return Ok(Header::clone(header)),
            None if cancelled.load(Relaxed) => return Err(Error::cancelled()),
            None => cache = SETTLED.wait_timeout(cache, CANCEL_CHECK).unwrap_or_else(PoisonError::into_inner).0,
        }
    }
    cache.headers.insert(key.clone(), None);
    drop(cache);
    let mut claim = Claim { key, fetched: None };
    Ok(claim.fetched.insert(fetch()?).clone())
}

/// Settles an entry however the fetch ends, a panic included.
struct Claim {
    key: Key,
    fetched: Option<Header>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut cache = lock(&CACHE);
        cache.headers.remove(&self.key);
        if let Some(header) = self.fetched.take() {
            // A header holds its schema twice.
            let bytes = 2 * header.size() as usize + self.key.0.len() + ENTRY_BYTES;
            while cache.bytes + bytes > MAX_BYTES
                && let Some((oldest, freed)) = cache.order.pop_front()
            {
                cache.headers.remove(&oldest);
                cache.bytes -= freed;
            }
            cache.headers.insert(self.key.clone(), Some(Arc::new(header)));
            cache.order.push_back((self.key.clone(), bytes));
            cache.bytes += bytes;
        }
        SETTLED.notify_all();
    }
}
