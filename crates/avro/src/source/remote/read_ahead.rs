//! Keeps requests to object stores in flight ahead of one reader or scan, from one file into the next.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::header_cache;
use crate::container::{FIRST_HEADER_READ, MARKER_BYTES};
use crate::error::Result;
use crate::memory::{Budget, Lease};
use crate::options::Options;
use crate::range::share;
use crate::storage::{Address, Download, FileInfo, Object, Stores};
use crate::sync::lock;

const BYTES_PER_THREAD: usize = 64 << 20;
const MAX_DEFAULT_BYTES: usize = 256 << 20;
const REQUESTS_AHEAD: u64 = 8;
const MIN_REQUEST_BYTES: u64 = 16 << 10;
pub(super) const MAX_REQUEST_BYTES: u64 = 8 << 20;
/// For small files. Each request needs a connection, and so a file descriptor.
const MIN_OPEN_REQUESTS: usize = 64;
const MAX_OPEN_REQUESTS: usize = 128;
/// A range's last block runs past its end. This much usually saves a request for the rest of it.
const MAX_OVERSHOOT: u64 = 128 << 10;
/// A search for the first block looks at the marker before it.
const LOOK_BACK: u64 = MARKER_BYTES as u64;

/// A file's index in the source, and an offset in it.
type FileOffset = (usize, u64);

pub(crate) enum Wanted {
    /// Those in this range of the first file, if there is one, and all of the other files'.
    Blocks(Option<Range<u64>>),
    Headers,
}

/// The one handle that moves the requests on. Dropping it ends them.
pub(crate) struct ReadAhead(Prefetched);

/// What a [`ReadAhead`] has requested, for any number of threads to read from.
#[derive(Clone)]
pub(crate) struct Prefetched(Arc<Shared>);

struct Shared {
    files: Arc<[FileInfo]>,
    stores: Arc<Stores>,
    options: Arc<Options>,
    wanted: Wanted,
    max_bytes: u64,
    max_requests: usize,
    requests: Mutex<Requests>,
}

#[derive(Default)]
struct Requests {
    /// In order, each with its file's index.
    open: VecDeque<(usize, Arc<Download>)>,
    bytes: u64,
    /// All before this has been requested or passed.
    next: FileOffset,
    /// What is left to request of the file that `next` is in, once that is worked out.
    rest_of_file: Option<(Arc<Object>, Range<u64>)>,
    /// Where a split has ended the range.
    end: Option<FileOffset>,
    /// Nothing is requested before the first read, when it is known whether the header is needed.
    has_begun: bool,
    lease: Option<Lease>,
}

impl ReadAhead {
    pub(crate) fn new(
        files: Arc<[FileInfo]>,
        stores: Arc<Stores>,
        options: Arc<Options>,
        wanted: Wanted,
        threads: usize,
    ) -> Self {
        let by_threads = threads.saturating_mul(BYTES_PER_THREAD).min(MAX_DEFAULT_BYTES);
        let asked = options.access().read_ahead_bytes().unwrap_or(by_threads);
        let max_bytes = asked.min(options.parsed().max_memory_bytes / 4) as u64;
        let max_requests = threads.saturating_mul(4).clamp(MIN_OPEN_REQUESTS, MAX_OPEN_REQUESTS);
        let requests = Mutex::default();
        Self(Prefetched(Arc::new(Shared { files, stores, options, wanted, max_bytes, max_requests, requests })))
    }

    pub(crate) fn prefetched(&self) -> &Prefetched {
        &self.0
    }

    /// Counts the most that is fetched ahead against `budget`, which is still unused.
    pub(crate) fn draw_on(&self, budget: &Budget) -> Result<()> {
        let shared = &self.0.0;
        lock(&shared.requests).lease.insert(budget.lease()).resize(shared.max_bytes as usize)
    }

    /// Nothing before `offset` in `file` is needed again, and no block of it from `end` on.
    pub(crate) fn advance(&self, (file, offset): FileOffset, end: u64) {
        // The seam is checked from the range's end, though reading has stopped further on.
        let kept = (file, offset.min(end).saturating_sub(LOOK_BACK));
        let mut requests = lock(&self.0.0.requests);
        requests.end = Some((file, end));
        let mut freed = 0;
        requests.open.retain(|(index, request)| {
            let Range { start, end: until } = request.range();
            let is_needed = (*index, until) > kept && (*index != file || start < end.saturating_add(MAX_OVERSHOOT));
            freed += if is_needed { 0 } else { until - start };
            is_needed
        });
        requests.bytes -= freed;
        if requests.next < kept {
            (requests.next, requests.rest_of_file) = (kept, None);
        }
        if requests.has_begun {
            self.0.0.top_up(&mut requests);
        }
    }
}

impl Drop for ReadAhead {
    fn drop(&mut self) {
        *lock(&self.0.0.requests) = Requests { next: (usize::MAX, 0), ..Requests::default() };
    }
}

impl Prefetched {
    pub(crate) fn request_bytes(&self) -> u64 {
        self.0.request_bytes()
    }

    /// The request that holds the byte at `offset` in `file`, if there is one.
    pub(super) fn find(&self, (file, offset): FileOffset) -> Option<Arc<Download>> {
        let mut requests = lock(&self.0.requests);
        requests.has_begun = true;
        self.0.top_up(&mut requests);
        let found = requests.open.iter().find(|(index, request)| *index == file && request.range().contains(&offset));
        found.map(|(_, request)| request.clone())
    }

    /// Whether all that is wanted before `place` has been requested.
    pub(crate) fn covers(&self, place: FileOffset) -> bool {
        lock(&self.0.requests).next >= place
    }
}

impl Shared {
    fn request_bytes(&self) -> u64 {
        (self.max_bytes / REQUESTS_AHEAD).clamp(MIN_REQUEST_BYTES, MAX_REQUEST_BYTES)
    }

    fn top_up(&self, requests: &mut Requests) {
        while let Some(file) = self.files.get(requests.next.0) {
            let has_room =
                requests.bytes + self.request_bytes() <= self.max_bytes && requests.open.len() < self.max_requests;
            if !has_room && requests.open.len() > 1 {
                return;
            }
            let (index, from) = requests.next;
            let split = requests.end.filter(|(split_file, _)| *split_file == index);
            let end = split.map_or(u64::MAX, |(_, end)| end.saturating_add(MAX_OVERSHOOT));
            let rest = requests.rest_of_file.take().or_else(|| self.wanted_of(index, file));
            let rest = rest.map(|(object, rest)| (object, rest.start.max(from)..rest.end.min(end)));
            let Some((object, rest)) = rest.filter(|(_, rest)| !rest.is_empty()) else {
                requests.next = (index + 1, 0);
                continue;
            };
            // A short rest goes with the request before it.
            let is_last = rest.end - rest.start <= self.request_bytes() / 4 * 5;
            let cut = if is_last { rest.end } else { rest.start + self.request_bytes() };
            requests.open.push_back((index, Arc::new(object.download(rest.start..cut))));
            requests.bytes += cut - rest.start;
            (requests.next, requests.rest_of_file) = match is_last {
                true => ((index + 1, 0), None),
                false => ((index, cut), Some((object, cut..rest.end))),
            };
        }
    }

    /// A file that cannot be requested is passed over here, and fails when it is opened.
    fn wanted_of(&self, index: usize, file: &FileInfo) -> Option<(Arc<Object>, Range<u64>)> {
        let object = Address::parse(&file.path).and_then(|_| self.stores.object(file).ok())?;
        let header_bytes = header_cache::get(&object, self.options.parsed()).map(|header| header.size());
        let Wanted::Blocks(first_range) = &self.wanted else {
            return header_bytes.is_none().then(|| (object, 0..FIRST_HEADER_READ.min(file.size)));
        };
        let range = share(first_range.as_ref(), index, file.size);
        let (start, end) = (range.start.max(header_bytes.unwrap_or(0)), range.end.min(file.size));
        let overshoot = (end.checked_sub(start).filter(|&bytes| bytes > 0)? / 16).min(MAX_OVERSHOOT);
        let from = if Some(start) == header_bytes { start } else { start.saturating_sub(LOOK_BACK) };
        Some((object, from..(end + overshoot).min(file.size)))
    }
}
