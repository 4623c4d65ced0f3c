//! Locks that a panic does not poison.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The state behind these locks stays usable after a panic, which is reported as an error elsewhere.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
