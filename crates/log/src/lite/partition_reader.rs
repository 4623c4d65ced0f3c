//! Lite allows a partition one reader at a time. This holds that role for a subscriber until it is dropped.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tonic::Status;

use super::client::{Stream, Task};
use super::continuity::Continuity;
use super::proto::{StreamingCommitCursorRequest, StreamingCommitCursorResponse};
use super::reading::Reading;
use super::retry::{Reply, Retry};
use super::subscribe::{self, Command, Location, ReaderState, StreamTask};
use rangeio_avro::internal::lock;

pub(super) type CommitStream = Stream<StreamingCommitCursorRequest, StreamingCommitCursorResponse>;

/// By partition.
pub(super) type PartitionReaders = Mutex<BTreeMap<u32, Arc<PartitionReader>>>;

pub(super) struct PartitionReader {
    commands: UnboundedSender<Command>,
    state: Arc<ReaderState>,
    /// It was acquired after a seek, and the subscriber has yet to go where the cursor is.
    follows_seek: AtomicBool,
    pub(super) commits: Mutex<Option<CommitStream>>,
    _task: Task,
}

impl PartitionReader {
    /// Lite carries out an administrator's seek when a reader asks to start at the committed cursor.
    pub(super) async fn acquire(continuity: Arc<Continuity>, partition: u32, follows_seek: bool) -> Reply<Self> {
        let client = continuity.route.topic.client.clone();
        let mut retry = Retry::new(client.access.timeout);
        let opened = loop {
            match subscribe::open(&continuity.route, partition, Location::Committed).await {
                Ok(opened) => break opened,
                Err(failure) => retry.after(failure).await?,
            }
        };
        let ((commands, received), state) = (unbounded_channel(), Arc::<ReaderState>::default());
        let task = client.spawn(StreamTask::new(continuity, partition, state.clone(), received).run(opened));
        Ok(Self { commands, state, follows_seek: follows_seek.into(), commits: Mutex::default(), _task: task })
    }

    /// An administrator has ordered a seek, which takes a new reader.
    pub(super) fn is_reset(&self) -> bool {
        self.state.is_reset.load(SeqCst)
    }

    pub(super) fn is_moved(&self) -> bool {
        self.is_reset() || self.follows_seek.load(SeqCst)
    }

    /// Replaces what is being read. With `retakes`, it takes the partition back from a reader that has displaced it.
    pub(super) fn read(&self, reading: Option<Reading>, retakes: bool) {
        drop(self.commands.send(Command::Read { reading, retakes }));
    }

    pub(super) fn note_followed(&self) {
        self.follows_seek.store(false, SeqCst);
    }

    /// Returns once the server has shown, after this call began, that this is the reader and that no seek is waiting.
    pub(super) async fn confirm(&self) -> Reply<()> {
        let (reply, replied) = oneshot::channel();
        drop(self.commands.send(Command::Confirm(reply)));
        replied.await.unwrap_or_else(|_| Err(Status::data_loss("the partition's reader panicked")))
    }

    /// The committed cursor, if this reader is sure of it.
    pub(super) fn cursor(&self) -> Option<u64> {
        if let [only] = lock(&self.state.cursors)[..] { only } else { None }
    }

    /// Only the first listing after acquiring counts.
    pub(super) fn note_listed(&self, cursor: Option<u64>) {
        let mut cursors = lock(&self.state.cursors);
        if cursors.is_empty() {
            cursors.push(cursor);
        }
    }

    pub(super) fn note_attempt(&self, offset: u64) {
        let mut cursors = lock(&self.state.cursors);
        if !cursors.contains(&Some(offset)) {
            cursors.push(Some(offset));
        }
    }

    pub(super) fn note_commit(&self, offset: u64) {
        *lock(&self.state.cursors) = vec![Some(offset)];
    }
}
