//! Keeps requests to object stores in flight ahead of one reader or scan, from one file into the next.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::{Source, headers};
use crate::container::{FIRST_HEADER_READ, MARKER_BYTES};
use crate::error::Result;
use crate::lock;
use crate::memory::{Budget, Lease};
use crate::storage::{Download, FileInfo, Object};

const BYTES_PER_THREAD: usize = 64 << 20;
const MAX_DEFAULT_BYTES: usize = 256 << 20;
const REQUESTS_IN_WINDOW: u64 = 8;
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
pub(super) type Place = (usize, u64);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Records,
    Headers,
}

pub(super) struct ReadAhead {
    source: Source,
    wanted: Wanted,
    window: u64,
    max_requests: usize,
    plan: Mutex<Plan>,
}

#[derive(Default)]
struct Plan {
    /// In order, each with its file's index.
    requests: VecDeque<(usize, Arc<Download>)>,
    bytes: u64,
    /// All before this has been requested or passed.
    next: Place,
    /// What is left to request of the file that `next` is in, once that is worked out.
    current: Option<(Arc<Object>, Range<u64>)>,
    /// Where a split has ended the range.
    end: Option<Place>,
    /// Nothing is requested before the first read, when it is known whether the header is needed.
    has_begun: bool,
    lease: Option<Lease>,
}

impl ReadAhead {
    /// `None` if no file is in an object store.
    pub(super) fn new(source: &Source, wanted: Wanted, threads: usize) -> Result<Option<Arc<Self>>> {
        if !source.files()?.iter().any(|file| source.context.is_remote(file)) {
            return Ok(None);
        }
        let by_threads = threads.saturating_mul(BYTES_PER_THREAD).min(MAX_DEFAULT_BYTES);
        let window = source.context.options.access().read_ahead_bytes().unwrap_or(by_threads);
        Ok(Some(Arc::new(Self {
            source: source.clone(),
            wanted,
            window: window.min(source.options().max_memory_bytes / 4) as u64,
            max_requests: threads.saturating_mul(4).clamp(MIN_OPEN_REQUESTS, MAX_OPEN_REQUESTS),
            plan: Mutex::default(),
        })))
    }

    /// Counts the window against `budget`, which is still unused.
    pub(super) fn draw_on(&self, budget: &Budget) -> Result<()> {
        lock(&self.plan).lease.insert(budget.lease()).resize(self.window as usize)
    }

    pub(super) fn request_bytes(&self) -> u64 {
        (self.window / REQUESTS_IN_WINDOW).clamp(MIN_REQUEST_BYTES, MAX_REQUEST_BYTES)
    }

    /// The request that holds the byte at `place`, if there is one.
    pub(super) fn find(&self, (file, offset): Place) -> Option<Arc<Download>> {
        let mut plan = lock(&self.plan);
        plan.has_begun = true;
        self.top_up(&mut plan);
        let found = plan.requests.iter().find(|(index, request)| *index == file && request.range().contains(&offset));
        found.map(|(_, request)| request.clone())
    }

    /// Whether all that is wanted before `place` has been requested.
    pub(super) fn covers(&self, place: Place) -> bool {
        lock(&self.plan).next >= place
    }

    /// Nothing before `offset` in `file` is needed again, and no block from `end` on.
    pub(super) fn advance(&self, (file, offset): Place, end: u64) {
        // The seam is checked from the range's end, though reading has stopped further on.
        let kept = (file, offset.min(end).saturating_sub(LOOK_BACK));
        let mut plan = lock(&self.plan);
        plan.end = Some((file, end));
        let mut freed = 0;
        plan.requests.retain(|(index, request)| {
            let Range { start, end: until } = request.range();
            let is_needed = (*index, until) > kept && (*index != file || start < end.saturating_add(MAX_OVERSHOOT));
            freed += if is_needed { 0 } else { until - start };
            is_needed
        });
        plan.bytes -= freed;
        if plan.next < kept {
            (plan.next, plan.current) = (kept, None);
        }
        if plan.has_begun {
            self.top_up(&mut plan);
        }
    }

    fn top_up(&self, plan: &mut Plan) {
        let files = self.source.files().unwrap_or_default();
        while let Some(file) = files.get(plan.next.0) {
            let has_room = plan.bytes + self.request_bytes() <= self.window && plan.requests.len() < self.max_requests;
            if !has_room && plan.requests.len() > 1 {
                return;
            }
            let (index, from) = plan.next;
            let current = plan.current.take().or_else(|| self.wanted_of(index, file));
            let end = plan.end.filter(|end| end.0 == index).map_or(u64::MAX, |end| end.1.saturating_add(MAX_OVERSHOOT));
            let left = current.map(|(object, left)| (object, left.start.max(from)..left.end.min(end)));
            let Some((object, left)) = left.filter(|(_, left)| !left.is_empty()) else {
                plan.next = (index + 1, 0);
                continue;
            };
            // A short rest goes with the request before it.
            let is_last = left.end - left.start <= self.request_bytes() / 4 * 5;
            let cut = if is_last { left.end } else { left.start + self.request_bytes() };
            plan.requests.push_back((index, Arc::new(object.download(left.start..cut))));
            plan.bytes += cut - left.start;
            (plan.next, plan.current) = match is_last {
                true => ((index + 1, 0), None),
                false => ((index, cut), Some((object, cut..left.end))),
            };
        }
    }

    /// A file that cannot be requested is passed over here, and fails when it is opened.
    fn wanted_of(&self, index: usize, file: &FileInfo) -> Option<(Arc<Object>, Range<u64>)> {
        let context = &self.source.context;
        let object = context.is_remote(file).then(|| context.stores.object(file).ok())??;
        let header_bytes = headers::known(&object, self.source.options()).map(|header| header.size());
        if self.wanted == Wanted::Headers {
            return header_bytes.is_none().then(|| (object, 0..FIRST_HEADER_READ.min(file.size)));
        }
        let extent = self.source.extent(index, file);
        let (start, end) = (extent.start.max(header_bytes.unwrap_or(0)), extent.end.min(file.size));
        let overshoot = (end.checked_sub(start).filter(|&bytes| bytes > 0)? / 16).min(MAX_OVERSHOOT);
        let from = if Some(start) == header_bytes { start } else { start.saturating_sub(LOOK_BACK) };
        Some((object, from..(end + overshoot).min(file.size)))
    }
}
