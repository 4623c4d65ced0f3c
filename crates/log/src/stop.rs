//! How a wait ends early. Whatever waits takes a [`Stop`], and asks it between short waits on the calling thread.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::Duration;

use rangeio_avro::{Error, Result};

const FIRST_LOCK_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_LOCK_PAUSE: Duration = Duration::from_millis(1);

/// A worker's flag, a caller's [`CancelCheck`], or a pair of them.
pub(crate) trait Stop {
    fn is_set(&self) -> bool;

    fn check(&self) -> Result<()> {
        if self.is_set() { Err(Error::cancelled()) } else { Ok(()) }
    }
}

/// The function that a view was made with. Other handles have none.
#[derive(Clone, Default)]
pub(crate) struct CancelCheck(Option<Arc<dyn Fn() -> bool + Send + Sync>>);

impl CancelCheck {
    pub(crate) fn new(is_cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(is_cancelled)))
    }

    pub(crate) fn can_be_set(&self) -> bool {
        self.0.is_some()
    }
}

impl Stop for CancelCheck {
    fn is_set(&self) -> bool {
        self.0.as_ref().is_some_and(|is_cancelled| is_cancelled())
    }
}

impl Stop for &dyn Fn() -> bool {
    fn is_set(&self) -> bool {
        self()
    }
}

impl Stop for AtomicBool {
    fn is_set(&self) -> bool {
        self.load(SeqCst)
    }
}

impl<A: Stop, B: Stop> Stop for (&A, &B) {
    fn is_set(&self) -> bool {
        self.0.is_set() || self.1.is_set()
    }
}

/// For a mutex that another call may hold while it waits for the backend.
pub(crate) fn lock_or_stop<'a, T>(mutex: &'a Mutex<T>, stop: &dyn Stop) -> Result<MutexGuard<'a, T>> {
    let mut pause = FIRST_LOCK_PAUSE;
    loop {
        match mutex.try_lock() {
            Ok(guard) => return Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => stop.check()?,
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(LONGEST_LOCK_PAUSE);
    }
}
