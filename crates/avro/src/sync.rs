//! Locks that a panic does not poison.
//!
//! They are the standard library's. `parking_lot` keeps all waiting threads in one table, which a fork corrupts.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The state behind these locks stays usable after a panic, which is reported as an error elsewhere.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A condition variable that makes no system call while nobody waits.
#[derive(Default)]
pub(crate) struct Signal {
    condition: Condvar,
    /// It rises under the lock, so whoever has since changed the state sees it.
    waiting: AtomicUsize,
}

impl Signal {
    /// It may end early. `Duration::MAX` sets no limit.
    pub(crate) fn wait<'a, T>(&self, guard: MutexGuard<'a, T>, limit: Duration) -> MutexGuard<'a, T> {
        self.waiting.fetch_add(1, Relaxed);
        let (guard, _) = self.condition.wait_timeout(guard, limit).unwrap_or_else(PoisonError::into_inner);
        self.waiting.fetch_sub(1, Relaxed);
        guard
    }

    pub(crate) fn notify_all(&self) {
        if self.waiting.load(Relaxed) > 0 {
            self.condition.notify_all();
        }
    }
}
