//! An open file in an object store: bytes that were fetched ahead, or else a request for just what is missing.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::read_ahead::{MAX_REQUEST_BYTES, Prefetched};
use crate::error::Error;
use crate::storage::{Download, Object, StorageFile};

/// The checks at a range's end go back over its last block.
const KEPT_REQUESTS: usize = 3;
/// Fetching a gap this small costs less than another request would.
const NEAR: u64 = 1 << 20;
/// A range's two ends miss this often in a row. More is a walk from block to block.
const USUAL_STREAK: u32 = 3;
const FIRST_STRIDE: u64 = 64 << 10;

pub(crate) struct RemoteFile {
    object: Arc<Object>,
    size: u64,
    /// With the index that the file has there.
    prefetched: Option<(Prefetched, usize)>,
    cancelled: Arc<AtomicBool>,
    /// Requests of this handle's own, the latest first.
    own: VecDeque<Arc<Download>>,
    /// How many of them in a row began shortly after the one before.
    streak: u32,
}

impl RemoteFile {
    pub(crate) fn new(
        object: Arc<Object>,
        size: u64,
        prefetched: Option<(Prefetched, usize)>,
        cancelled: Arc<AtomicBool>,
    ) -> Self {
        Self { object, size, prefetched, cancelled, own: VecDeque::new(), streak: 0 }
    }

    fn request(&mut self, offset: u64, asked: u64) -> Arc<Download> {
        let gap = self.own.front().and_then(|last| offset.checked_sub(last.range().end));
        self.streak = if gap.is_some_and(|gap| gap <= NEAR) { self.streak.saturating_add(1) } else { 0 };
        let stride = self.streak.checked_sub(USUAL_STREAK).map_or(0, |doublings| FIRST_STRIDE << doublings.min(16));
        let most = self.prefetched.as_ref().map_or(MAX_REQUEST_BYTES, |(prefetched, _)| prefetched.request_bytes());
        let request = Arc::new(self.object.download(offset..(offset + asked.max(stride).min(most)).min(self.size)));
        self.own.truncate(KEPT_REQUESTS - 1);
        self.own.push_front(request.clone());
        request
    }
}

impl StorageFile for RemoteFile {
    /// Every response is checked against the listed size and version, so there is nothing to ask.
    fn size(&mut self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if offset >= self.size || buffer.is_empty() {
            return Ok(0);
        }
        let request = (self.prefetched.as_ref().and_then(|(prefetched, index)| prefetched.find((*index, offset))))
            .or_else(|| self.own.iter().find(|request| request.range().contains(&offset)).cloned())
            .unwrap_or_else(|| self.request(offset, buffer.len() as u64));
        request.read_at(buffer, offset, &self.cancelled).map_err(Error::into_io)
    }
}
