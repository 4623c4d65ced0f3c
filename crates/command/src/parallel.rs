//! Works through a list on several threads.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use rangeio_avro::internal::threads_that_fit;

use crate::failure::Failure;

/// Requests to a store mostly wait, so more of them than there are cores run at once.
pub(crate) const REMOTE_THREADS: usize = 16;

/// The results, in the order of `items`. After a failure no further item is begun.
pub(crate) fn each<T: Sync, R: Send>(
    threads: usize,
    items: &[T],
    work: impl Fn(&T) -> Result<R, Failure> + Sync,
) -> Result<Vec<R>, Failure> {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < items.len());
        let done = |index: usize| (index, work(&items[index]).inspect_err(|_| next.store(items.len(), Relaxed)));
        turns.map(done).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let more = threads_that_fit(threads.min(items.len()).saturating_sub(1));
        let others: Vec<_> =
            (0..more).map_while(|_| thread::Builder::new().spawn_scoped(scope, take_turns).ok()).collect();
        let own = take_turns();
        let joined = others.into_iter().flat_map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        Vec::from_iter(own.into_iter().chain(joined))
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
