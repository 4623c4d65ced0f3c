//! Drops messages whose id was seen elsewhere in the log. The message that an id was first seen in always passes,
//! so a redelivery never becomes a loss.

mod index;
mod sighting;
mod store;
mod writeback;

use std::sync::atomic::AtomicBool;
use std::time::{SystemTime, UNIX_EPOCH};

use siphasher::sip128::SipHasher13;

use self::sighting::Sighting;
use self::store::Store;
use self::writeback::Writeback;
use super::backend::{Event, NEVER};
use super::cursor::Cursor;
use super::database::{Connection, Database, Durability, Step};
use super::message::{Message, Received};
use super::options::{IdSource, OnMissingId, TimeDomain, Values};
use crate::error::{Error, ErrorKind, Result};

/// So few that the processor still knows their memory pages when their turn comes.
const WARMED_AT_ONCE: usize = 128;

pub(super) struct Deduplicator {
    writeback: Writeback,
    file: Connection,
    store: Store,
    /// Keyed at random, so that no publisher can make two ids collide.
    hasher: SipHasher13,
    options: Values,
    is_synced: bool,
}

impl Deduplicator {
    pub(super) fn open(
        state: &Database,
        topic_identity: &str,
        subscription: &str,
        committed: &[Cursor],
        options: &Values,
    ) -> Result<Self> {
        let source = match options.id_source {
            IdSource::Attribute => format!("attribute:{}", options.id_attribute),
            IdSource::Key => "key".to_owned(),
            IdSource::Data => "data".to_owned(),
        };
        let domain = if options.time_domain == TimeDomain::Event { "event" } else { "processing" };
        let scope = serde_json::json!([topic_identity, subscription, source, domain]).to_string();
        let mut file = state.connect_or_create()?;
        let (mut store, key) = file.write(Durability::Written, &NEVER, |file| {
            let (store, key) = Store::open(file, &scope, options.max_ids)?;
            committed.iter().try_for_each(|&cursor| store.note_commit(file, cursor, None))?;
            expire(&store, file, options)?;
            Ok((store, key))
        })?;
        // The bulk is loaded without holding up writers.
        file.read(&NEVER, |file| store.catch_up(file))?;
        let (writeback, hasher) = (Writeback::start(state)?, SipHasher13::new_with_key(&key));
        Ok(Self { writeback, file, store, hasher, options: options.clone(), is_synced: false })
    }

    fn id<'a>(&self, message: &'a Message) -> Option<&'a [u8]> {
        match self.options.id_source {
            IdSource::Attribute => match &message.attributes.get(&self.options.id_attribute)?[..] {
                [id] => Some(id),
                _ => None,
            },
            IdSource::Key => Some(&message.key[..]).filter(|key| !key.is_empty()),
            IdSource::Data => message.data.as_deref(),
        }
    }

    /// How many new ids are sure to fit.
    pub(super) fn room(&self) -> usize {
        self.store.room()
    }

    /// Fails if the message needs an id and has none.
    pub(super) fn check(&self, received: &Received) -> Result<()> {
        if self.options.on_missing_id == OnMissingId::Pass || self.id(&received.message).is_some() {
            return Ok(());
        }
        let (Received { partition, offset, message, .. }, name) = (received, &self.options.id_attribute);
        let lack = match (self.options.id_source, message.attributes.get(name)) {
            (IdSource::Attribute, Some(values)) => format!("its attribute {name} has {} values, not 1", values.len()),
            (IdSource::Attribute, None) => format!("it lacks the attribute {name}"),
            (IdSource::Key, _) => "it has no key".to_owned(),
            (IdSource::Data, _) => "its data is null".to_owned(),
        };
        let cause = format!("partition {partition}: the message at offset {offset} has no id: {lack}");
        Err(Error::new(ErrorKind::SchemaMismatch, cause).with_advice("on_missing_id=pass lets such messages through"))
    }

    /// Whether each message among `events` passes. New ids are in the file before it returns.
    pub(super) fn judge(&mut self, events: &[Event], cancelled: &AtomicBool) -> Result<Vec<bool>> {
        let now = SystemTime::now();
        let mut sightings = Vec::with_capacity(events.len());
        for event in events {
            if let Event::Message(received) = event {
                sightings.push(self.sight(received, now));
            }
        }
        let (store, window) = (&mut self.store, window_millis(&self.options));
        let mut is_ahead_of_file = false;
        let verdicts = self.file.write(Durability::Written, cancelled, |file| {
            if std::mem::take(&mut is_ahead_of_file) {
                store.unload();
            }
            store.catch_up(file)?;
            is_ahead_of_file = true;
            let (mut verdicts, mut added) = (Vec::with_capacity(sightings.len()), Vec::with_capacity(sightings.len()));
            for (rank, sighting) in sightings.iter().enumerate() {
                if rank % WARMED_AT_ONCE == 0 {
                    let coming = sightings[rank..].iter().take(WARMED_AT_ONCE);
                    store.index.warm(coming.flatten().map(|sighting| &sighting.digest));
                }
                let verdict = sighting.map_or(Verdict::Original, |sighting| Verdict::on(&sighting, store, window));
                if let (Verdict::New, Some(sighting)) = (verdict, sighting) {
                    store.check_room(1)?;
                    store.index.push(*sighting);
                    added.push(*sighting);
                }
                verdicts.push(verdict != Verdict::Duplicate);
            }
            store.append(file, &added).map(|()| verdicts)
        });
        if verdicts.is_err() && is_ahead_of_file {
            store.unload();
        }
        self.is_synced = false;
        self.writeback.note_written(sightings.len());
        verdicts
    }

    fn sight(&self, received: &Received, now: SystemTime) -> Option<Sighting> {
        let digest = *self.hasher.hash(self.id(&received.message)?).as_bytes().first_chunk()?;
        // A publisher's clock that is far ahead must not block expiry.
        let time = if self.options.time_domain == TimeDomain::Event { received.publish_time.min(now) } else { now };
        Some(Sighting::new(digest, received.partition, received.offset, millis(time)))
    }

    /// Makes the seen ids durable. A cursor must not be, before they are.
    pub(super) fn sync(&mut self) -> Result<()> {
        if !self.is_synced {
            sync(&mut self.file)?;
            self.is_synced = true;
        }
        Ok(())
    }

    /// Takes the watermarks at cursors that have been committed, and forgets ids that no unread message is near.
    pub(super) fn expire(&mut self, watermarks: &[(Cursor, Option<SystemTime>)]) -> Result<()> {
        self.file.write(Durability::Written, &NEVER, |file| {
            for &(cursor, watermark) in watermarks {
                self.store.note_commit(file, cursor, watermark.map(millis))?;
            }
            expire(&self.store, file, &self.options)
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    New,
    /// The very message that the id was first seen in.
    Original,
    Duplicate,
}

impl Verdict {
    fn on(sighting: &Sighting, store: &Store, window: u64) -> Self {
        let mut verdict = Self::New;
        for earlier in store.index.find(&sighting.digest) {
            let (there, here) = (earlier.place(), sighting.place());
            if there == here {
                return Self::Original;
            }
            // After a seek back, a message must not pass for a copy of one that came behind it.
            let is_behind = there.partition == here.partition && there.offset > here.offset;
            // In either direction, since partitions are not read in step.
            if !is_behind && earlier.millis().abs_diff(sighting.millis()) < window {
                verdict = Self::Duplicate;
            }
        }
        verdict
    }
}

fn expire(store: &Store, file: &rusqlite::Transaction<'_>, options: &Values) -> Step<()> {
    let reached = match options.time_domain {
        TimeDomain::Event => store.lowest_watermark(file)?,
        TimeDomain::Processing => millis(SystemTime::now()),
    };
    reached.checked_sub(window_millis(options)).map_or(Ok(()), |horizon| store.expire(file, horizon))
}

fn millis(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

fn window_millis(options: &Values) -> u64 {
    options.window.as_micros().div_ceil(1_000) as u64
}

fn sync(file: &mut Connection) -> Result<()> {
    file.write(Durability::Synced, &NEVER, |file| Ok(file.execute_batch("UPDATE syncs SET count = count + 1")?))
}

/// For a commit that has no subscriber to do it.
pub(super) fn sync_if_present(state: &Database) -> Result<()> {
    match state.connect() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        file => sync(&mut file?),
    }
}
