//! Joins the streams of a Lite subscription's partitions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use super::partition_reader::PartitionReaders;
use super::reading::{Delivery, Reading, Refund};
use super::route::Route;
use crate::backend::Fetcher;
use crate::batch::Spares;
use crate::cursor::Cursor;
use crate::event::Event;
use crate::message::Received;
use crate::stop::Stop;
use rangeio_avro::Result;
use rangeio_avro::internal::lock;

/// A partition with fewer tokens than its next message has bytes would wait for ever.
const FEWEST_TOKENS: usize = 4 << 20;
const MOST_TOKENS: usize = 100 << 20;

pub(super) struct LiteFetcher {
    route: Route,
    readers: Arc<PartitionReaders>,
    buffer_bytes: usize,
    wanted: BTreeSet<u32>,
    deliveries: (Sender<Delivery>, Receiver<Delivery>),
    /// Its tokens go back once all of it has been taken.
    current: Option<(std::vec::IntoIter<Received>, Refund)>,
    /// Only a caller that reads on after an error takes partitions back from another reader.
    has_failed: bool,
}

impl LiteFetcher {
    pub(super) fn new(route: Route, readers: Arc<PartitionReaders>, buffer_bytes: usize) -> Self {
        let (wanted, deliveries) = (BTreeSet::new(), channel());
        Self { route, readers, buffer_bytes, wanted, deliveries, current: None, has_failed: false }
    }
}

impl Fetcher for LiteFetcher {
    fn assign(&mut self, cursors: &[Cursor]) -> Result<()> {
        let cursors: BTreeMap<u32, Cursor> = cursors.iter().map(|&cursor| (cursor.partition, cursor)).collect();
        (self.wanted, self.deliveries, self.current) = (cursors.keys().copied().collect(), channel(), None);
        let tokens = (self.buffer_bytes / cursors.len().max(1)).clamp(FEWEST_TOKENS, MOST_TOKENS) as i64;
        let retakes = std::mem::take(&mut self.has_failed);
        for (partition, reader) in lock(&self.readers).iter() {
            let reading = cursors.get(partition).map(|&next| Reading::new(next, tokens, self.deliveries.0.clone()));
            reader.read(reading, retakes);
        }
        Ok(())
    }

    fn pause(&mut self, partition: u32) -> Result<()> {
        self.wanted.remove(&partition);
        lock(&self.readers).get(&partition).iter().for_each(|reader| reader.read(None, false));
        Ok(())
    }

    fn next(&mut self, mut wait: Duration, _: &mut Spares, _stop: &dyn Stop) -> Result<Option<Event>> {
        loop {
            if let Some(received) = self.current.as_mut().and_then(|(messages, _)| messages.next()) {
                return Ok(Some(Event::Message(received)));
            }
            self.current = None;
            match self.deliveries.1.recv_timeout(std::mem::take(&mut wait)) {
                Ok(Delivery::Messages(messages, refund)) => self.current = Some((messages.into_iter(), refund)),
                Ok(Delivery::Failure(partition, status)) if self.wanted.contains(&partition) => {
                    let route = &self.route;
                    self.has_failed = true;
                    return Err(route
                        .topic
                        .client
                        .explain(&format!("read partition {partition} of {}", route.path), &status));
                }
                Ok(Delivery::Failure(..)) => {}
                Err(_) => return Ok(None),
            }
        }
    }

    fn moved(&self) -> Vec<u32> {
        let readers = lock(&self.readers);
        readers.iter().filter(|(_, reader)| reader.is_moved()).map(|(&partition, _)| partition).collect()
    }
}
