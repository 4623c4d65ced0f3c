//! Lets a caller stop waiting for a commit to a server, without cutting the commit short.
//!
//! A request that has been sent cannot be taken back. Its checks must still run, such as the one for a topic that was
//! replaced meanwhile, and it must not land after a later commit. So it finishes on a thread, and later ones wait.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::backend::Subscription;
use crate::cursor::Cursor;
use crate::name::Name;
use crate::stop::{CancelCheck, Stop};
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, Result};

const CANCEL_CHECK: Duration = Duration::from_millis(10);

/// Shared by a log, its views and its subscribers.
pub(crate) struct Commits {
    /// A commit to a local file is cancelled before it begins or not at all, and needs none of this.
    is_remote: bool,
    /// Those that nobody waits for, with the name of their subscription.
    unfinished: Mutex<Vec<(String, JoinHandle<()>)>>,
}

impl Commits {
    pub(crate) fn new(is_remote: bool) -> Self {
        Self { is_remote, unfinished: Mutex::default() }
    }

    pub(crate) fn commit(
        &self,
        name: &Name,
        subscription: &Arc<dyn Subscription>,
        cursors: &[Cursor],
        cancel: &CancelCheck,
    ) -> Result<()> {
        if !self.is_remote {
            return subscription.commit(cursors, cancel);
        }
        let (subscription, cursors) = (subscription.clone(), cursors.to_vec());
        self.in_order(name.short(), cancel, move || subscription.commit(&cursors, &CancelCheck::default()))
    }

    fn in_order(
        &self,
        name: &str,
        cancel: &CancelCheck,
        commit: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Result<()> {
        while self.has_unfinished(name) {
            cancel.check()?;
            thread::sleep(CANCEL_CHECK);
        }
        if !cancel.can_be_set() {
            return commit();
        }
        cancel.check()?;
        let (sender, outcome) = mpsc::channel();
        let builder = thread::Builder::new().name("rangeio-commit".to_owned());
        let thread = builder.spawn(move || drop(sender.send(commit()))).map_err(|error| Error::io(&error))?;
        loop {
            match outcome.recv_timeout(CANCEL_CHECK) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Disconnected) => return Err(Error::internal("a commit panicked")),
                Err(RecvTimeoutError::Timeout) if cancel.is_set() => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        lock(&self.unfinished).push((name.to_owned(), thread));
        Err(Error::cancelled())
    }

    fn has_unfinished(&self, name: &str) -> bool {
        let mut unfinished = lock(&self.unfinished);
        unfinished.retain(|(_, thread)| !thread.is_finished());
        unfinished.iter().any(|(other, _)| other == name)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    use rangeio_avro::ErrorKind::Cancelled;

    use super::*;

    fn after_asking(times: u32) -> CancelCheck {
        let asked = AtomicU32::new(0);
        CancelCheck::new(move || asked.fetch_add(1, SeqCst) >= times)
    }

    #[test]
    fn a_cancelled_commit_finishes_before_a_later_one_of_its_subscription() {
        let (commits, (landed, order), (answer, answered)) = (Commits::new(true), mpsc::channel(), mpsc::channel());
        let lands = |number: u32| {
            let landed = landed.clone();
            move || landed.send(number).map_err(Error::internal)
        };
        let first = lands(1);
        let slow = move || answered.recv().map_err(Error::internal).and_then(|()| first());
        assert_eq!(commits.in_order("billing", &after_asking(2), slow).unwrap_err().kind(), Cancelled);
        assert_eq!(commits.in_order("billing", &after_asking(3), lands(2)).unwrap_err().kind(), Cancelled);
        commits.in_order("audit", &after_asking(u32::MAX), lands(3)).unwrap();

        answer.send(()).unwrap();
        commits.in_order("billing", &CancelCheck::default(), lands(4)).unwrap();
        assert_eq!(Vec::from_iter(order.try_iter()), [3, 1, 4]);
    }
}
