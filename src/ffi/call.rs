//! What every exported function does around its work: check for null, stop panics, report errors.

use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, TryLockError};

use super::error::{ErrorHandle, RANGEIO_END, RANGEIO_OK, Status, status_of};
use rangeio_avro::{Error, Result};

/// The last argument of a call that can fail.
#[repr(transparent)]
pub struct ErrorOut<'a>(Option<&'a mut MaybeUninit<Box<ErrorHandle>>>);

pub(super) fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Error::panicked(&*payload)))
}

/// Runs work that has no output.
pub(super) fn run(error: ErrorOut<'_>, work: impl FnOnce() -> Result<()>) -> Status {
    run_or_end(error, || work().map(Some))
}

/// Runs work whose `None` is the end of the data.
pub(super) fn run_or_end(error: ErrorOut<'_>, work: impl FnOnce() -> Result<Option<()>>) -> Status {
    match catching(work) {
        Ok(Some(())) => RANGEIO_OK,
        Ok(None) => RANGEIO_END,
        Err(cause) => {
            let status = status_of(cause.kind());
            if let Some(slot) = error.0 {
                slot.write(Box::new(ErrorHandle::new(cause)));
            }
            status
        }
    }
}

/// Runs work that has one output.
pub(super) fn produce<T>(
    output: Option<&mut MaybeUninit<T>>,
    error: ErrorOut<'_>,
    work: impl FnOnce() -> Result<T>,
) -> Status {
    produce_or_end(output, error, || work().map(Some))
}

/// The output is checked first, so that a bad call takes no records and splits nothing off.
pub(super) fn produce_or_end<T>(
    output: Option<&mut MaybeUninit<T>>,
    error: ErrorOut<'_>,
    work: impl FnOnce() -> Result<Option<T>>,
) -> Status {
    run_or_end(error, || {
        let output = required(output, "the output")?;
        Ok(work()?.map(|value| _ = output.write(value)))
    })
}

pub(super) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Error::argument(format!("{name} is a null pointer")))
}

pub(super) fn free<T>(handle: T) {
    // There is no one to report to, and a leak is better than an abort.
    _ = catch_unwind(AssertUnwindSafe(|| drop(handle)));
}

/// Waiting would hide a race in the caller, or deadlock a storage callback that calls back in.
pub(super) fn exclusive<'a, T>(state: &'a Mutex<T>, name: &str) -> Result<MutexGuard<'a, T>> {
    state.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Error::argument(format!("the {name} is in use by another call")),
        TryLockError::Poisoned(_) => Error::internal("an earlier call panicked"),
    })
}

/// # Safety
/// Unless it is null, `first` points at `count` values that stay unchanged for `'a`.
pub(super) unsafe fn array<'a, T>(first: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    required((!first.is_null()).then_some(()), name)?;
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(Error::argument(format!("{name} cannot have a length of {count}")));
    }
    // SAFETY: the pointer is not null and the length is possible; the caller vouches for the rest.
    Ok(unsafe { std::slice::from_raw_parts(first, count) })
}

/// Null for an empty slice, whose own pointer dangles.
pub(super) fn start_of<T>(slice: &[T]) -> *const T {
    if slice.is_empty() { std::ptr::null() } else { slice.as_ptr() }
}

/// Lends a list's items. A null list has none.
pub(super) fn items<T>(list: Option<&[T]>, count: Option<&mut MaybeUninit<usize>>) -> *const T {
    let list = list.unwrap_or_default();
    if let Some(count) = count {
        count.write(list.len());
    }
    start_of(list)
}

/// An iterator ends after its error. A caller who asks again must not take that for the end of the data.
pub(super) fn advance<T>(state: &mut Result<impl Iterator<Item = Result<T>>>) -> Result<Option<T>> {
    let next = state.as_mut().map_err(|error| error.clone())?.next().transpose();
    next.inspect_err(|error| *state = Err(error.clone()))
}
