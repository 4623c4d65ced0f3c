//! A Lite subscription and its cursors.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::client::{Client, parent_and_location};
use super::commit::{commit_alone, commit_as_reader};
use super::continuity::Continuity;
use super::fetcher::LiteFetcher;
use super::partition_reader::{PartitionReader, PartitionReaders};
use super::route::Route;
use super::topic::LiteTopic;
use crate::backend::{Fetcher, Subscription, Topic};
use crate::cursor::Cursor;
use crate::name::Name;
use crate::options::ParsedOptions;
use crate::stop::Stop;
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, Result};

pub(super) struct LiteSubscription {
    route: Route,
    continuity: Arc<Continuity>,
    readers: Arc<PartitionReaders>,
}

impl LiteSubscription {
    pub(super) fn find(
        client: Arc<Client>,
        subscription: &Name,
        expected: Option<&Name>,
        stop: &dyn Stop,
    ) -> Result<Self> {
        let (asker, path) = (client.clone(), subscription.as_given().to_owned());
        let what = format!("find subscription {path}");
        let found = client.wait(&what, stop, async move { Route::topic_of(&asker, &path).await })?;
        let (topic, path) = (Name::topic(&found)?, subscription.as_given().to_owned());
        if let Some(expected) = expected {
            // The server names a project by its number, where the caller may have used its id.
            if (topic.short(), parent_and_location(&topic)?.1) != (expected.short(), parent_and_location(expected)?.1) {
                let expected = expected.as_given();
                return Err(Error::argument(format!("subscription {path} belongs to topic {found}, not {expected}")));
            }
        }
        let route = Route { topic: LiteTopic::new(client, found), path };
        Ok(Self { continuity: Arc::new(Continuity::new(route.clone())), route, readers: Arc::default() })
    }

    fn check(&self, what: &str, stop: &dyn Stop) -> Result<()> {
        let continuity = self.continuity.clone();
        self.route.topic.client.wait(what, stop, async move { continuity.check().await.map(drop) })
    }
}

impl Subscription for LiteSubscription {
    fn topic(&self) -> &dyn Topic {
        &self.route.topic
    }

    fn cursors(&self, partitions: u32, stop: &dyn Stop) -> Result<Vec<Option<u64>>> {
        let (route, readers) = (self.route.clone(), lock(&self.readers).clone());
        let what = format!("read the cursors of {}", route.path);
        let cursors = self.route.topic.client.wait(&what, stop, async move { route.cursors().await })?;
        let cursor = |partition: u32| cursors.get(&partition.into()).copied();
        readers.iter().for_each(|(&partition, reader)| reader.note_listed(cursor(partition)));
        Ok((0..partitions).map(cursor).collect())
    }

    fn commit(&self, cursors: &[Cursor], stop: &dyn Stop) -> Result<()> {
        let (Route { topic, path }, readers) = (&self.route, lock(&self.readers).clone());
        let what = format!("commit for {path}");
        if self.continuity.was_deleted() {
            self.check(&what, stop)?;
        }
        let last: BTreeMap<u32, Cursor> = cursors.iter().map(|&cursor| (cursor.partition, cursor)).collect();
        let commit = |_, cursor: Cursor| {
            let (route, reader) = (self.route.clone(), readers.get(&cursor.partition).cloned());
            async move {
                match reader {
                    Some(reader) => commit_as_reader(&route, &reader, cursor).await,
                    None => commit_alone(&route, cursor).await.map(|()| None),
                }
            }
        };
        let refusals = topic.for_each(&what, stop, last.values().copied().collect(), commit)?;
        match last.keys().zip(refusals).find_map(|(partition, refusal)| Some((partition, refusal?))) {
            Some((partition, refusal)) => {
                Err(topic.client.explain(&format!("{what} in partition {partition}"), &refusal))
            }
            None => Ok(()),
        }
    }

    fn acquire(&self, partitions: &[u32], stop: &dyn Stop) -> Result<()> {
        let (before, what) = (lock(&self.readers).clone(), format!("read {}", self.route.path));
        let is_wanted = |partition: &u32| before.get(partition).is_none_or(|reader| reader.is_reset());
        let wanted: Vec<u32> = partitions.iter().copied().filter(is_wanted).collect();
        let acquire = |_, partition| {
            PartitionReader::acquire(self.continuity.clone(), partition, before.contains_key(&partition))
        };
        let acquired = self.route.topic.for_each(&what, stop, wanted.clone(), acquire)?;
        if !before.is_empty() {
            self.check(&what, stop)?;
        }
        lock(&self.readers).extend(wanted.into_iter().zip(acquired.into_iter().map(Arc::new)));
        Ok(())
    }

    fn note_followed(&self, partitions: &[u32]) {
        let readers = lock(&self.readers);
        partitions.iter().filter_map(|partition| readers.get(partition)).for_each(|reader| reader.note_followed());
    }

    fn fetcher(&self, options: &ParsedOptions, stop: &dyn Stop) -> Result<Box<dyn Fetcher>> {
        // A subscriber has a position to lose before it has read anything.
        if let Some((partition, witness)) = self.route.topic.find_witness(stop)? {
            self.continuity.note(partition, witness);
        }
        Ok(Box::new(LiteFetcher::new(self.route.clone(), self.readers.clone(), options.buffer_bytes)))
    }
}
