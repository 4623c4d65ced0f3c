//! Copies a subscription's messages to a topic, which may be in another log.

use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::ids::{self, ID_ATTRIBUTE};
use super::message::Received;
use super::options::{COPYING, Options};
use super::{Next, Publisher, Subscriber, time};
use crate::error::{Error, Result};
use crate::lock;

/// Holds a copied message's first publish time, in RFC 3339.
const PUBLISH_TIME: &str = "x-rangeio-original-publish-time";
const COMMIT_PERIOD: Duration = Duration::from_secs(1);

/// What one call of [`Subscriber::copy_to`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Copied {
    /// Messages that the subscriber returned.
    pub read: u64,
    /// Messages that the publisher had acknowledged meanwhile.
    pub written: u64,
}

impl Subscriber {
    /// Publishes messages as they are read, and commits what has been acknowledged, until reading ends.
    ///
    /// A message without an id gets one from its place. So after a crash the copy is run again, and a deduplicating
    /// subscriber drops the repeats. Nothing else may read from or commit for this subscriber meanwhile.
    pub fn copy_to(&self, publisher: &Publisher, options: &Options) -> Result<Copied> {
        let commits = options.values_for("a copy", &[COPYING])?.commit;
        let origin = Sha256::new_with_prefix(Sha256::digest(self.subscription.topic().identity()?));
        let (mut read, written_before) = (0, publisher.acknowledged());
        let mut safe = self.positions();
        let mut settle = || {
            let positions = self.positions();
            publisher.flush()?;
            safe = positions;
            if commits { self.commit_cursors(&safe) } else { Ok(()) }
        };
        let mut copy = || loop {
            // Also at the start, so that a run after a crash goes on from where this one began.
            settle()?;
            let began = Instant::now();
            while let Some(left) = COMMIT_PERIOD.checked_sub(began.elapsed()) {
                match self.next(left) {
                    Ok(Next::Messages(batch)) => {
                        read += batch.len() as u64;
                        batch.into_iter().try_for_each(|received| relay(received, &origin, publisher))?;
                    }
                    Ok(Next::Timeout) => {}
                    // What was read before a fault is settled too.
                    ending => return ending.and(settle()),
                }
            }
        };
        // A later commit must not pass messages that may not have arrived.
        copy().inspect_err(|_| lock(&self.lanes).rewind(&safe))?;
        Ok(Copied { read, written: publisher.acknowledged() - written_before })
    }
}

fn relay(received: Received, origin: &Sha256, publisher: &Publisher) -> Result<()> {
    let Received { mut message, partition, offset, publish_time } = received;
    let located = |error: Error| Error::new(error.kind(), format!("partition {partition}: offset {offset}: {error}"));
    publisher.check(&message).map_err(located)?;
    let published = time::to_text(publish_time)?;
    let new_id = || {
        let place = origin.clone().chain_update(partition.to_be_bytes()).chain_update(offset.to_be_bytes());
        let (seconds, nanos) = time::to_parts(publish_time);
        ids::derived(&place.chain_update(seconds.to_be_bytes()).chain_update(nanos.to_be_bytes()).finalize().into())
    };
    let new_id = message.attributes.get(ID_ATTRIBUTE).is_none_or(Vec::is_empty).then(new_id).transpose()?;
    message.attributes.entry(PUBLISH_TIME.to_owned()).or_insert_with(|| vec![published.into()]);
    publisher.publish_repeatably(&message, new_id)
}
