//! Copies a subscription's messages to a topic, which may be in another log.

use std::cell::Cell;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use crate::ids::{self, ID_ATTRIBUTE};
use crate::message::Received;
use crate::options::{COPYING, Options};
use crate::publisher::Publisher;
use crate::stop::Stop;
use crate::subscriber::{Next, Subscriber};
use crate::time;
use rangeio_avro::internal::fingerprint_of;
use rangeio_avro::{Error, ErrorKind, Result};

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
    ///
    /// ```
    /// use rangeio_log::{Log, Message, Options};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let log = Log::open(folder.path().join("rangeio.db").to_str().unwrap(), &Options::new())?;
    /// # log.create_topic("orders", 1)?;
    /// # log.create_subscription("billing", "orders")?;
    /// # let publisher = log.publisher("orders", &Options::new())?;
    /// # publisher.publish_all(&[Message::new("tea"), Message::new("coffee")])?;
    /// # publisher.flush()?;
    /// let archive = Log::open(&format!("{}/archive.db", folder.path().display()), &Options::new())?;
    /// archive.create_topic("orders", 1)?;
    ///
    /// let subscriber = log.subscriber("billing", &Options::new())?;
    /// let copied = subscriber.copy_to(&archive.publisher("orders", &Options::new())?, &Options::new())?;
    /// assert_eq!((copied.read, copied.written), (2, 2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn copy_to(&self, publisher: &Publisher, options: &Options) -> Result<Copied> {
        // Whichever of the two is cancelled, the copy may be waiting for the other.
        let checks = (self.cancel_check.clone(), publisher.cancel_check.clone());
        let is_cancelled = move || checks.0.is_set() || checks.1.is_set();
        self.with_cancel(is_cancelled.clone()).copy(&publisher.with_cancel(is_cancelled), options)
    }

    fn copy(&self, publisher: &Publisher, options: &Options) -> Result<Copied> {
        let commits = options.parsed_for("a copy", &[COPYING])?.commit;
        let topic_hash = Sha256::new_with_prefix(Sha256::digest(&self.shared.identity));
        let (mut read, written_before) = (0, publisher.acknowledged());
        let (mut safe, unsettled) = (self.positions(), Cell::new(0));
        let mut fingerprints = HashSet::new();
        let mut settle = || {
            let positions = self.positions();
            publisher.flush()?;
            safe = positions;
            unsettled.set(0);
            if commits { self.commit_cursors(&safe) } else { Ok(()) }
        };
        let mut copy = || loop {
            // Also at the start, so that a run after a crash goes on from where this one began.
            settle()?;
            let (began, settled) = (Instant::now(), self.positions());
            while let Some(left) = COMMIT_PERIOD.checked_sub(began.elapsed()) {
                match self.next(left) {
                    Ok(Next::Messages(batch)) => {
                        read += batch.len() as u64;
                        unsettled.set(unsettled.get() + batch.len());
                        self.copy_schemas(&batch, &mut fingerprints, publisher)?;
                        batch.into_iter().try_for_each(|received| relay(received, &topic_hash, publisher))?;
                    }
                    Ok(Next::Timeout) => {}
                    // A commit may let ids expire.
                    Err(error) if error.kind() == ErrorKind::Limit && commits && self.positions() != settled => break,
                    // What was read before a fault is settled too.
                    ending => return ending.and(settle()),
                }
            }
        };
        // A later commit must not pass messages that may not have arrived.
        copy().inspect_err(|_| self.rewind(&safe, unsettled.get()))?;
        Ok(Copied { read, written: publisher.acknowledged() - written_before })
    }

    /// Passes the topic's stored schemas on whenever a message may need one that is new.
    fn copy_schemas(&self, batch: &[Received], met: &mut HashSet<[u8; 8]>, publisher: &Publisher) -> Result<()> {
        let before = met.len();
        met.extend(batch.iter().filter_map(|received| fingerprint_of(received.message.data.as_deref()?)));
        if met.len() == before {
            return Ok(());
        }
        let schemas = self.shared.subscription.topic().schemas(&self.cancel_check)?;
        schemas.iter().flatten().try_for_each(|schema| publisher.keep_schema(schema))
    }
}

fn relay(received: Received, topic_hash: &Sha256, publisher: &Publisher) -> Result<()> {
    let Received { mut message, partition, offset, publish_time } = received;
    let located = |error: Error| Error::new(error.kind(), format!("partition {partition}: offset {offset}: {error}"));
    publisher.check(&message).map_err(located)?;
    let published = time::to_text(publish_time)?;
    let new_id = || {
        let place = topic_hash.clone().chain_update(partition.to_be_bytes()).chain_update(offset.to_be_bytes());
        let (seconds, nanos) = time::to_parts(publish_time);
        ids::derived(&place.chain_update(seconds.to_be_bytes()).chain_update(nanos.to_be_bytes()).finalize().into())
    };
    let new_id = message.attributes.get(ID_ATTRIBUTE).is_none_or(Vec::is_empty).then(new_id).transpose()?;
    message.attributes.entry(PUBLISH_TIME.to_owned()).or_insert_with(|| vec![published.into()]);
    publisher.publish_with_stable_id(&message, new_id)
}
