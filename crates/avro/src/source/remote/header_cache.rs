//! The headers of files in object stores, fetched once for the whole process.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use quick_cache::sync::{Cache, GuardResult};
use quick_cache::{OptionsBuilder, Weighter};

use crate::container::Header;
use crate::error::{Error, Result};
use crate::options::ParsedOptions;
use crate::storage::Object;

const MAX_BYTES: u64 = 32 << 20;
const ENTRY_BYTES: u64 = 1 << 10;
const CANCEL_CHECK: Duration = Duration::from_millis(20);

/// The object, and the limit that its header was read under.
type Key = (Arc<str>, usize);

#[derive(Clone)]
struct ByBytes;

impl Weighter<Key, Arc<Header>> for ByBytes {
    fn weight(&self, (object, _): &Key, header: &Arc<Header>) -> u64 {
        // A header holds its schema twice.
        let bytes = 2 * header.size() + object.len() as u64 + ENTRY_BYTES;
        // The cache would refuse a heavier one, which every piece would then fetch again.
        bytes.min(MAX_BYTES / 10 * 9)
    }
}

static CACHE: LazyLock<Cache<Key, Arc<Header>, ByBytes>> = LazyLock::new(|| {
    // One shard, because a header that is larger than its shard would never be kept.
    let options = OptionsBuilder::new().shards(1).estimated_items_capacity(1024).weight_capacity(MAX_BYTES).build();
    Cache::with_options(options.expect("both capacities are set"), ByBytes, Default::default(), Default::default())
});

fn key(object: &Object, options: &ParsedOptions) -> Key {
    (object.identity().into(), options.max_header_bytes)
}

pub(crate) fn get(object: &Object, options: &ParsedOptions) -> Option<Arc<Header>> {
    CACHE.get(&key(object, options))
}

/// Of several threads that want one header, one calls `fetch`. If that fails, the next one tries.
pub(crate) fn get_or_fetch(
    object: &Object,
    options: &ParsedOptions,
    cancelled: &AtomicBool,
    fetch: impl FnOnce() -> Result<Header>,
) -> Result<Header> {
    let key = key(object, options);
    loop {
        match CACHE.get_value_or_guard(&key, Some(CANCEL_CHECK)) {
            GuardResult::Value(header) => return Ok(Header::clone(&header)),
            GuardResult::Guard(entry) => {
                let header = Arc::new(fetch()?);
                // The guard alone wakes those who wait before `get` finds the header, and they would request it again.
                CACHE.insert(key.clone(), header.clone());
                drop(entry.insert(header.clone()));
                return Ok(Header::clone(&header));
            }
            GuardResult::Timeout if cancelled.load(Relaxed) => return Err(Error::cancelled()),
            GuardResult::Timeout => {}
        }
    }
}
