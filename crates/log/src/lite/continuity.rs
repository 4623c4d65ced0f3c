//! Whether a subscription and its topic are still those that a subscriber began with. Lite gives them no identity.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tonic::{Code, Status};

use super::quota::Allowance;
use super::retry::{Reply, carry};
use super::route::{Cursors, Route};
use crate::backend::replaced;
use crate::history::Witness;
use rangeio_avro::internal::lock;

const CHECKS_AT_ONCE: u32 = 20;
const CHECK_SPACING: Duration = Duration::from_secs(1);

/// A stream ends when its subscription is deleted, so a check is due only when one has been opened again.
pub(super) struct Continuity {
    pub(super) route: Route,
    witnesses: Mutex<BTreeMap<u32, Witness>>,
    was_deleted: AtomicBool,
    checks: tokio::sync::Mutex<Checks>,
}

struct Checks {
    allowance: Allowance,
    /// When it began, and what it found.
    latest: Option<(Instant, Reply<Arc<Cursors>>)>,
}

impl Continuity {
    pub(super) fn new(route: Route) -> Self {
        let checks = Checks { allowance: Allowance::new(CHECKS_AT_ONCE, CHECK_SPACING), latest: None }.into();
        Self { route, witnesses: Mutex::default(), was_deleted: AtomicBool::new(false), checks }
    }

    pub(super) fn note(&self, partition: u32, witness: Witness) {
        lock(&self.witnesses).insert(partition, witness);
    }

    /// Whatever has the name from here on is another.
    pub(super) fn note_deletion(&self) -> Status {
        self.was_deleted.store(true, SeqCst);
        carry(replaced(&format!("{} or its subscription {}", self.route.topic.path, self.route.path)))
    }

    pub(super) fn was_deleted(&self) -> bool {
        self.was_deleted.load(SeqCst)
    }

    /// Fails unless both were the same at some time after this call began. Returns the cursors as they were then.
    /// Streams that break together share one check.
    pub(super) async fn check(&self) -> Reply<Arc<Cursors>> {
        let asked = Instant::now();
        let mut checks = self.checks.lock().await;
        if let Some((_, outcome)) = checks.latest.as_ref().filter(|(began, _)| *began > asked) {
            return outcome.clone();
        }
        checks.allowance.wait_for_one().await;
        let (began, outcome) = (Instant::now(), self.ask().await);
        if outcome.as_ref().is_err_and(|failure| failure.code() == Code::NotFound) {
            self.note_deletion();
        }
        checks.latest = Some((began, outcome.clone()));
        outcome
    }

    async fn ask(&self) -> Reply<Arc<Cursors>> {
        let Route { topic, path } = &self.route;
        let witnesses = lock(&self.witnesses).clone();
        if Route::topic_of(&topic.client, path).await? != topic.path
            || self.was_deleted()
            || !topic.bears_out(witnesses).await?
        {
            return Err(self.note_deletion());
        }
        self.route.cursors().await.map(Arc::new)
    }
}
