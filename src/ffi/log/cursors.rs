//! Cursors and partitions' statuses, and lists of them.

use std::mem::MaybeUninit;

use crate::ffi::call::{array, free, items};
use rangeio_avro::Result;
use rangeio_log::{Cursor, PartitionStatus};

/// The next offset to read in a partition: one more than that of the last message dealt with.
#[repr(C)]
pub struct CursorFields {
    pub partition: u32,
    pub offset: u64,
}

/// How far a partition has been read.
#[repr(C)]
pub struct StatusFields {
    pub partition: u32,
    /// The oldest offset that it still holds.
    pub start: u64,
    /// The next offset to read.
    pub cursor: u64,
    /// The offset that the next message will get.
    pub head: u64,
    /// The offsets between cursor and head: 0 when caught up.
    pub backlog: u64,
}

/// A list of cursors. It never changes.
pub struct CursorsHandle(Vec<CursorFields>);

/// A list of partitions' statuses. It never changes.
pub struct StatusesHandle(Vec<StatusFields>);

impl CursorsHandle {
    pub(super) fn of(cursors: Vec<Cursor>) -> Box<Self> {
        Box::new(Self(
            cursors.into_iter().map(|Cursor { partition, offset }| CursorFields { partition, offset }).collect(),
        ))
    }
}

impl StatusesHandle {
    pub(super) fn of(statuses: Vec<PartitionStatus>) -> Box<Self> {
        let fields = |PartitionStatus { partition, start, cursor, head, backlog, .. }| StatusFields {
            partition,
            start,
            cursor,
            head,
            backlog,
        };
        Box::new(Self(statuses.into_iter().map(fields).collect()))
    }
}

/// # Safety
/// As for [`array`].
pub(super) unsafe fn cursors_at(first: *const CursorFields, count: usize) -> Result<Vec<Cursor>> {
    // SAFETY: passed on to the caller.
    let cursors = unsafe { array(first, count, "the cursors") }?;
    Ok(cursors.iter().map(|&CursorFields { partition, offset }| Cursor { partition, offset }).collect())
}

/// The cursors, which live as long as the list. Their number is stored in `count`.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_cursors_items(
    cursors: Option<&CursorsHandle>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const CursorFields {
    items(cursors.map(|list| &list.0[..]), count)
}

/// Frees a list of cursors.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_cursors_free(cursors: Option<Box<CursorsHandle>>) {
    free(cursors);
}

/// The statuses, which live as long as the list. Their number is stored in `count`.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_statuses_items(
    statuses: Option<&StatusesHandle>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const StatusFields {
    items(statuses.map(|list| &list.0[..]), count)
}

/// Frees a list of statuses.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_statuses_free(statuses: Option<Box<StatusesHandle>>) {
    free(statuses);
}
