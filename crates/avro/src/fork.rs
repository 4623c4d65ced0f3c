//! Lets a program fork while scans are open. A thread that is at work may hold one of its source's locks, which would
//! never be free in the child. So the threads can be brought to rest first.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// A thread that takes longer is waiting for its input, and holds nothing that a child needs meanwhile.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const LOOK_AGAIN: Duration = Duration::from_micros(200);

static BUSY_THREADS: AtomicUsize = AtomicUsize::new(0);
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// A thread holds it while it works.
pub(crate) struct Busy(());

impl Busy {
    /// Waits for the forks that are under way. Not for ever, since a thread that is about to fork may close a scan.
    pub(crate) fn begin() -> Self {
        let began = Instant::now();
        loop {
            BUSY_THREADS.fetch_add(1, SeqCst);
            let busy = Self(());
            if FORKS.load(SeqCst) == 0 || began.elapsed() > 2 * LONGEST_WAIT {
                return busy;
            }
            drop(busy);
            sleep(LOOK_AGAIN);
        }
    }

    /// A fork may happen during `wait`.
    pub(crate) fn rest(self, wait: impl FnOnce()) -> Self {
        drop(self);
        wait();
        Self::begin()
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY_THREADS.fetch_sub(1, SeqCst);
    }
}

/// Brings the threads of all scans to rest.
pub fn before_fork() {
    FORKS.fetch_add(1, SeqCst);
    let began = Instant::now();
    while BUSY_THREADS.load(SeqCst) > 0 && began.elapsed() < LONGEST_WAIT {
        sleep(LOOK_AGAIN);
    }
}

/// Lets them go on.
pub fn after_fork_in_parent() {
    // Another thread may have registered these functions in the middle of this fork.
    _ = FORKS.fetch_update(SeqCst, SeqCst, |forks| forks.checked_sub(1));
}

/// Forgets them, since a child has none of them.
pub fn after_fork_in_child() {
    BUSY_THREADS.store(0, SeqCst);
    FORKS.store(0, SeqCst);
}
