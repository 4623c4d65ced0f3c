//! Decides which messages of a batch pass, and expires ids as cursors are committed.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rusqlite::Transaction;
use siphasher::sip128::SipHasher13;

use super::gaps::{Gaps, passed_over};
use super::progress::{Progress, millis, window_millis};
use super::seen_id::SeenId;
use super::state::{self, StateFile};
use super::store::Store;
use super::writeback::Writeback;
use crate::backend::{Bounds, Topic};
use crate::cursor::Cursor;
use crate::database::{Connection, Durability, Step};
use crate::event::Event;
use crate::history::{History, Witness};
use crate::message::{Message, Received};
use crate::options::{IdSource, OnMissingId, ParsedOptions, TimeDomain};
use crate::replacement::is_same_topic;
use crate::stop::Stop;
use rangeio_avro::{Error, ErrorKind, Result};

/// Few enough that their memory pages are still in the TLB when they are used.
const WARMED_AT_ONCE: usize = 128;

pub(crate) struct Deduplicator {
    writeback: Writeback,
    file: Connection,
    store: Store,
    /// Keyed at random, so that no publisher can make two ids collide.
    hasher: SipHasher13,
    options: ParsedOptions,
    is_synced: bool,
    /// The file may outlive the topic, and only publish times would tell.
    keeps_witnesses: bool,
    /// A sweep looks at every id, so it waits for many new ones, or for the room to run out after a commit.
    ids_until_sweep: usize,
    has_moved_since_sweep: bool,
    /// Only the partitions that hold expiry back are being read.
    pub(crate) is_catching_up: bool,
}

impl Deduplicator {
    pub(crate) fn open(
        state: &StateFile,
        topic: &dyn Topic,
        identity: &str,
        name: &str,
        options: &ParsedOptions,
        stop: &dyn Stop,
    ) -> Result<Self> {
        let source = match options.id_source {
            IdSource::Attribute => format!("attribute:{}", options.id_attribute),
            IdSource::Key => "key".to_owned(),
            IdSource::Data => "data".to_owned(),
        };
        let domain = if options.time_domain == TimeDomain::Event { "event" } else { "processing" };
        let scope = serde_json::json!([identity, name, source, domain]).to_string();
        let mut file = state.open(&scope, stop)?;
        let (store, key) = file.write(Durability::Written, stop, |file| Store::open(file, &scope, options.max_ids))?;
        let witnesses = file.read(stop, |file| store.witnesses(file))?;
        if !is_same_topic(&History { identity: identity.to_owned(), witnesses }, identity, topic, stop)? {
            file.write(Durability::Written, stop, |file| store.clear(file))?;
        }
        Ok(Self {
            writeback: Writeback::start(state.database()?, stop)?,
            file,
            store,
            hasher: SipHasher13::new_with_key(&key),
            options: options.clone(),
            is_synced: false,
            keeps_witnesses: topic.has_ordered_times() && !matches!(state, StateFile::InLog(_)),
            ids_until_sweep: 0,
            has_moved_since_sweep: true,
            is_catching_up: false,
        })
    }

    /// Takes the subscription's cursors, and loads the ids. Where the log has forgotten a cursor, and has deleted
    /// messages after it, this puts it back, so that the gap is an error.
    pub(crate) fn start(&mut self, committed: &mut BTreeMap<u32, u64>, bounds: &Bounds, stop: &dyn Stop) -> Result<()> {
        let Self { file, store, options, .. } = self;
        file.write(Durability::Written, stop, |file| {
            let before = Progress::load(file, store.scope, options)?;
            for (&partition, held) in bounds {
                let remembered = before.of(partition).filter(|(next, _)| *next < held.start);
                if let Some((next, true)) = remembered {
                    committed.entry(partition).or_insert(next);
                }
                let cursor = committed.get(&partition).copied();
                // These messages went before anyone had committed them.
                if let Some(first) = cursor.or(remembered.map(|(next, _)| next)).filter(|&first| first < held.start) {
                    Gaps { file, scope: store.scope }
                        .add(&(partition, first..held.start), millis(SystemTime::now()))?;
                }
                Progress::note(file, store.scope, Cursor { partition, offset: cursor.unwrap_or(held.start) }, None)?;
            }
            store.partitions = Progress::load(file, store.scope, options)?.partitions();
            expire(store, file, options)
        })?;
        // The bulk is loaded without holding up writers.
        file.read(stop, |file| store.catch_up(file))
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
    pub(crate) fn room(&self) -> usize {
        self.store.room(self.is_catching_up)
    }

    /// How much of the reserve a partition may take in one turn, so that all that are behind move on together.
    pub(crate) fn share(&self) -> usize {
        (self.store.room(true) / (2 * self.store.partitions.max(1))).max(1)
    }

    /// If the ids of some partitions wait for others to be read, each partition's committed watermark.
    pub(crate) fn uneven_watermarks(&mut self, stop: &dyn Stop) -> Result<BTreeMap<u32, SystemTime>> {
        let Self { file, store, options, .. } = self;
        let uneven = file.read(stop, |file| {
            store.catch_up(file)?;
            Ok(Progress::load(file, store.scope, options)?.uneven(store.index.oldest_first()))
        })?;
        Ok(uneven.into_iter().map(|(partition, at)| (partition, UNIX_EPOCH + Duration::from_millis(at))).collect())
    }

    /// Fails if the message needs an id and has none.
    pub(crate) fn check(&self, received: &Received) -> Result<()> {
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

    /// Whether each message among `events`, which follow `positions`, passes. It stores the new ids. The messages
    /// whose indices are in `damaged` count as having none.
    pub(crate) fn judge(
        &mut self,
        positions: &[Cursor],
        events: &[Event],
        damaged: &[usize],
        stop: &dyn Stop,
    ) -> Result<Vec<bool>> {
        let now = SystemTime::now();
        let mut seen_ids = Vec::with_capacity(events.len());
        for event in events {
            if let Event::Message(received) = event {
                seen_ids.push(self.seen_id_of(received, now));
            }
        }
        damaged.iter().for_each(|&index| seen_ids[index] = None);
        if self.room() < seen_ids.len() && self.has_moved_since_sweep {
            self.sweep(true, stop)?;
        }
        let witnesses = if self.keeps_witnesses { Witness::last_of_each(events) } else { BTreeMap::new() };
        let (store, options, empty) = (&mut self.store, &self.options, passed_over(positions, events));
        let (mut is_ahead_of_file, with_reserve) = (false, self.is_catching_up);
        let verdicts = self.file.write(Durability::Written, stop, |file| {
            if std::mem::take(&mut is_ahead_of_file) {
                store.unload();
            }
            store.catch_up(file)?;
            witnesses.iter().try_for_each(|(&partition, &witness)| store.note_witness(file, partition, witness))?;
            let gaps = Gaps { file, scope: store.scope };
            for gap in empty.iter().filter(|(partition, offsets)| store.has_seen_from(*partition, offsets.start)) {
                gaps.add(gap, millis(now))?;
            }
            let (gaps, window) = ((!gaps.is_empty()?).then_some(&gaps), window_millis(options));
            is_ahead_of_file = true;
            let (mut verdicts, mut added) = (Vec::with_capacity(seen_ids.len()), Vec::with_capacity(seen_ids.len()));
            for (rank, seen_id) in seen_ids.iter().enumerate() {
                if rank % WARMED_AT_ONCE == 0 {
                    let coming = seen_ids[rank..].iter().take(WARMED_AT_ONCE);
                    store.index.warm(coming.flatten().map(|seen_id| &seen_id.digest));
                }
                let verdict = seen_id.map_or(Ok(Verdict::Original), |seen| Verdict::on(&seen, store, gaps, window))?;
                if let (Verdict::New, Some(seen_id)) = (verdict, seen_id) {
                    if store.room(with_reserve) == 0 {
                        is_ahead_of_file = !added.is_empty();
                        let progress = Progress::load(file, store.scope, options)?;
                        return Err(progress
                            .too_many(store.index.oldest_first(), options.max_ids, store.room(true) > 0)
                            .into());
                    }
                    store.push(*seen_id);
                    added.push(*seen_id);
                }
                verdicts.push(verdict != Verdict::Duplicate);
            }
            store.append(file, &added).map(|()| verdicts)
        });
        if verdicts.is_err() && is_ahead_of_file {
            store.unload();
        }
        self.is_synced = false;
        self.ids_until_sweep = self.ids_until_sweep.saturating_sub(seen_ids.len());
        self.writeback.note_written(seen_ids.len());
        verdicts
    }

    fn seen_id_of(&self, received: &Received, now: SystemTime) -> Option<SeenId> {
        let digest = *self.hasher.hash(self.id(&received.message)?).as_bytes().first_chunk()?;
        // A publisher's clock that is far ahead must not block expiry.
        let time = if self.options.time_domain == TimeDomain::Event { received.publish_time.min(now) } else { now };
        Some(SeenId::new(digest, received.partition, received.offset, millis(time)))
    }

    /// Makes the seen ids durable. Call this before a cursor is committed.
    pub(crate) fn sync(&mut self, stop: &dyn Stop) -> Result<()> {
        if !self.is_synced {
            state::sync(&mut self.file, stop)?;
            self.is_synced = true;
        }
        Ok(())
    }

    /// Takes the watermarks at cursors that have been committed, and forgets ids that no unread message is near.
    pub(crate) fn expire(&mut self, watermarks: &[(Cursor, Option<SystemTime>)], stop: &dyn Stop) -> Result<()> {
        self.file.write(Durability::Written, stop, |file| {
            for &(cursor, watermark) in watermarks {
                Progress::note(file, self.store.scope, cursor, watermark.map(millis))?;
            }
            expire(&self.store, file, &self.options)
        })?;
        self.has_moved_since_sweep = true;
        if self.ids_until_sweep == 0 { self.sweep(false, stop) } else { Ok(()) }
    }

    fn sweep(&mut self, needs_room: bool, stop: &dyn Stop) -> Result<()> {
        let Self { file, store, options, .. } = self;
        file.write(Durability::Written, stop, |file| {
            store.catch_up(file)?;
            store.sweep(file, &Progress::load(file, store.scope, options)?, needs_room)
        })?;
        self.ids_until_sweep = self.store.index.len() / 4 + 1;
        self.has_moved_since_sweep &= !needs_room;
        Ok(())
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
    fn on(seen_id: &SeenId, store: &Store, gaps: Option<&Gaps<'_>>, window: u64) -> Step<Self> {
        let mut verdict = Self::New;
        for earlier in store.index.find(&seen_id.digest) {
            let (there, here) = (earlier.place(), seen_id.place());
            if there == here {
                return Ok(Self::Original);
            }
            // After a seek back, a message must not pass for a copy of one that came after it.
            let is_later = there.partition == here.partition && there.offset > here.offset;
            // In either direction, since partitions are not read in step.
            let is_near = !is_later && earlier.millis().abs_diff(seen_id.millis()) < window;
            if is_near && !gaps.map_or(Ok(false), |gaps| gaps.contains(there))? {
                verdict = Self::Duplicate;
            }
        }
        Ok(verdict)
    }
}

fn expire(store: &Store, file: &Transaction<'_>, options: &ParsedOptions) -> Step<()> {
    let progress = Progress::load(file, store.scope, options)?;
    let Some(horizon) = progress.horizon() else { return Ok(()) };
    Gaps { file, scope: store.scope }.expire(horizon)?;
    store.expire(file, &progress)
}
