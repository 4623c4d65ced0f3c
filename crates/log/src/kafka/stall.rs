//! Notices a partition that has messages and gives none. When an answer takes too long to arrive, librdkafka asks
//! for it again without a word, for ever.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::topic::KafkaTopic;
use super::wait::Wait;
use crate::stop::Stop;

/// A fetch is given no less than this, whatever the timeout.
const SHORTEST_PERIOD: Duration = Duration::from_secs(2);
const LOOK: Duration = Duration::from_millis(500);

pub(super) struct Stalls {
    period: Duration,
    looked_at: Instant,
    /// The positions that had something to read at the last look.
    behind: BTreeMap<u32, u64>,
}

impl Stalls {
    pub(super) fn new(timeout: Duration) -> Self {
        Self { period: timeout.max(SHORTEST_PERIOD), looked_at: Instant::now(), behind: BTreeMap::new() }
    }

    /// For a fetcher that has run dry: a partition that was behind a period ago, and is still at the same position.
    pub(super) fn find(&mut self, topic: &KafkaTopic, positions: &BTreeMap<u32, u64>, stop: &dyn Stop) -> Option<u32> {
        if self.looked_at.elapsed() < self.period {
            return None;
        }
        let before = std::mem::replace(&mut self.behind, behind(topic, positions, stop).unwrap_or_default());
        self.looked_at = Instant::now();
        self.behind.iter().find(|(partition, offset)| before.get(partition) == Some(offset)).map(|found| *found.0)
    }
}

/// `None` if no broker answers, which the subscriber's monitor reports.
fn behind(topic: &KafkaTopic, positions: &BTreeMap<u32, u64>, stop: &dyn Stop) -> Option<BTreeMap<u32, u64>> {
    // The heads cost no request, but may be after an open transaction.
    let heads = topic.opened_identity()?.heads();
    let is_before_head = |partition: &u32| heads.get(partition).is_some_and(|&head| positions[partition] < head);
    let partitions: Vec<u32> = positions.keys().copied().filter(is_before_head).collect();
    let ends = if partitions.is_empty() {
        Vec::new()
    } else {
        topic.stable_ends(&partitions, Wait { limit: LOOK, stop }).ok()?
    };
    let behind = partitions.into_iter().zip(ends).filter(|(partition, end)| positions[partition] < *end);
    Some(behind.map(|(partition, _)| (partition, positions[&partition])).collect())
}
