//! Tells the topic that was read before from another of its name: one that was created again, or restored.

use std::time::Duration;

use crate::backend::Topic;
use crate::history::{History, Witness};
use crate::stop::Stop;
use rangeio_avro::Result;

/// Whether `topic`, which has `identity`, is the one that was read, and holds nothing else at those offsets.
pub(crate) fn is_same_topic(history: &History, identity: &str, topic: &dyn Topic, stop: &dyn Stop) -> Result<bool> {
    if history.identity != identity || history.witnesses.is_empty() || !topic.has_ordered_times() {
        return Ok(history.identity == identity);
    }
    if let Some(verdict) = topic.recognises(&history.witnesses, stop)? {
        return Ok(verdict);
    }
    let (partitions, count) = (Vec::from_iter(history.witnesses.keys().copied()), topic.partitions(stop)?);
    if partitions.iter().any(|&partition| partition >= count) {
        return Ok(false);
    }
    for (partition, held) in topic.bounds(&partitions, stop)? {
        if is_contradicted(history.witnesses[&partition], topic, partition, held.end, stop)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whatever takes a witness's offset in another history is published later.
fn is_contradicted(witness: Witness, topic: &dyn Topic, partition: u32, head: u64, stop: &dyn Stop) -> Result<bool> {
    let (offset, Some(time)) = witness.parts() else { return Ok(true) };
    let just_after = time + Duration::from_nanos(1);
    Ok(head <= offset || topic.offsets_at(&[partition], just_after, stop)?[0].is_some_and(|later| later <= offset))
}
