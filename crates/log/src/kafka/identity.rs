//! Tells the topic that was opened from a later one of its name.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::native::TopicId;
use crate::backend::Bounds;
use rangeio_avro::internal::lock;

const NO_ID: TopicId = 0;

pub(super) struct Identity {
    /// Stored with seen ids, exports and histories.
    pub(super) text: String,
    id: TopicId,
    is_replaced: AtomicBool,
    heads: Mutex<BTreeMap<u32, u64>>,
}

impl Identity {
    pub(super) fn new(cluster: &str, topic: &str, id: TopicId) -> Self {
        Self { text: format!("{cluster}/{topic}/{id:032x}"), id, is_replaced: false.into(), heads: Mutex::default() }
    }

    pub(super) fn has_id(&self) -> bool {
        self.id != NO_ID
    }

    /// Final, whatever a broker that lags behind says later.
    pub(super) fn is_replaced(&self) -> bool {
        self.is_replaced.load(SeqCst)
    }

    /// While a cluster is being upgraded, only some of its brokers give ids.
    pub(super) fn note_id(&self, id: TopicId) {
        self.is_replaced.fetch_or(self.has_id() && id != NO_ID && id != self.id, SeqCst);
    }

    /// The highest that have been seen.
    pub(super) fn heads(&self) -> BTreeMap<u32, u64> {
        lock(&self.heads).clone()
    }

    /// Without an id, the only sign of another topic is a head below one that was seen `before` asking.
    pub(super) fn note_heads(&self, bounds: &Bounds, before: &BTreeMap<u32, u64>) {
        let mut heads = lock(&self.heads);
        for (partition, held) in bounds {
            let has_fallen = before.get(partition).is_some_and(|&head| held.end < head);
            self.is_replaced.fetch_or(has_fallen && !self.has_id(), SeqCst);
            let head = heads.entry(*partition).or_default();
            *head = held.end.max(*head);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_the_one_that_is_stored() {
        assert_eq!(Identity::new("c", "t", 0xa << 64 | 0xb).text, "c/t/000000000000000a000000000000000b");
    }

    #[test]
    fn an_id_decides_and_without_one_a_falling_head_does() {
        let is_replaced = |opened, found, head| {
            let identity = Identity::new("c", "t", opened);
            identity.note_heads(&[(0, 0..10)].into(), &identity.heads());
            identity.note_id(found);
            identity.note_heads(&[(0, 0..head)].into(), &identity.heads());
            identity.is_replaced()
        };
        assert!(is_replaced(1, 2, 10) && is_replaced(NO_ID, NO_ID, 9));
        assert!(!is_replaced(1, 1, 9) && !is_replaced(1, NO_ID, 10) && !is_replaced(NO_ID, 2, 10));
    }
}
