//! One partition's stream of messages. It stays open while nothing is read, because only there does the server tell
//! of an administrator's seek, another reader or a deletion.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};
use tonic::{Code, Status};

use super::client::Stream;
use super::continuity::Continuity;
use super::messages::{cursor, offset};
use super::proto::seek_request::{NamedTarget, Target};
use super::proto::subscribe_request::Request;
use super::proto::subscribe_response::Response;
use super::proto::subscriber_service_client::SubscriberServiceClient;
use super::proto::{FlowControlRequest, InitialSubscribeRequest, SeekRequest, SubscribeRequest, SubscribeResponse};
use super::reading::Reading;
use super::retry::{Reply, Retry, carry, is_displaced, is_reset, silence, violation};
use super::route::Route;
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, ErrorKind};

/// A stream that has been quiet for this long is asked whether it lives. Google's clients restart it then.
const LONGEST_QUIET: Duration = Duration::from_secs(120);
/// Room for the largest answer that a buffer's tokens can buy.
const LARGEST_ANSWER: usize = i32::MAX as usize;

/// A stream without tokens, and where it stands.
type Opened = (Stream<SubscribeRequest, SubscribeResponse>, Location);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Location {
    Committed,
    Head,
    Offset(u64),
}

pub(super) enum Command {
    Read { reading: Option<Reading>, retakes: bool },
    Confirm(oneshot::Sender<Reply<()>>),
}

/// What a reader and its stream task both know.
#[derive(Default)]
pub(super) struct ReaderState {
    pub(super) is_reset: AtomicBool,
    /// What the committed cursor can be unless someone else has moved it: several values after commits without an
    /// answer, and none until it has been listed.
    pub(super) cursors: Mutex<Vec<Option<u64>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Resting(Location),
    Flowing,
    /// The answer confirms this many of the waiting commits. The server drops its tokens.
    Seeking(Location, usize),
}

impl Location {
    fn request(self) -> SeekRequest {
        let target = match self {
            Self::Committed => Target::NamedTarget(NamedTarget::CommittedCursor.into()),
            Self::Head => Target::NamedTarget(NamedTarget::Head.into()),
            Self::Offset(offset) => Target::Cursor(cursor(offset)),
        };
        SeekRequest { target: Some(target) }
    }
}

pub(super) async fn open(route: &Route, partition: u32, at: Location) -> Reply<Opened> {
    let initial = InitialSubscribeRequest {
        subscription: route.path.clone(),
        partition: partition.into(),
        initial_location: Some(at.request()),
    };
    let send = async |channel, request| {
        SubscriberServiceClient::new(channel).max_decoding_message_size(LARGEST_ANSWER).subscribe(request).await
    };
    let initial = SubscribeRequest { request: Some(Request::Initial(initial)) };
    match route.topic.client.open(("subscription", &route.path), partition, initial, send).await? {
        (stream, SubscribeResponse { response: Some(Response::Initial(answer)) }) => {
            Ok((stream, if at == Location::Committed { Location::Offset(offset(answer.cursor)?) } else { at }))
        }
        _ => Err(violation("no answer to the initial request")),
    }
}

/// Keeps a reader's stream open, and carries out its commands.
pub(super) struct StreamTask {
    continuity: Arc<Continuity>,
    partition: u32,
    state: Arc<ReaderState>,
    commands: UnboundedReceiver<Command>,
    reading: Option<Reading>,
    /// Whether what the stream delivers was granted for `reading`, and not for an earlier one.
    is_granted: bool,
    confirmations: Vec<oneshot::Sender<Reply<()>>>,
    retry: Retry,
}

impl StreamTask {
    pub(super) fn new(
        continuity: Arc<Continuity>,
        partition: u32,
        state: Arc<ReaderState>,
        commands: UnboundedReceiver<Command>,
    ) -> Self {
        let (retry, confirmations) = (Retry::new(continuity.route.topic.client.access.timeout), Vec::new());
        Self { continuity, partition, state, commands, reading: None, is_granted: false, confirmations, retry }
    }

    pub(super) async fn run(mut self, opened: Opened) {
        let mut opened = Some(opened);
        loop {
            let failure = self.persist(opened.take()).await;
            self.state.is_reset.store(is_reset(&failure), SeqCst);
            let failure = self.diagnose(failure).await;
            // A new stream would displace the other reader, or meet the seek again.
            let is_out = is_displaced(&failure) || is_reset(&failure);
            loop {
                self.confirmations.drain(..).for_each(|reply| drop(reply.send(Err(failure.clone()))));
                if let Some(reading) = self.reading.take().filter(|_| !is_reset(&failure)) {
                    reading.fail(failure.clone());
                }
                let Some(command) = self.commands.recv().await else { return };
                let goes_on = match &command {
                    Command::Read { reading: None, .. } => false,
                    Command::Read { retakes, .. } => !is_out || *retakes && !is_reset(&failure),
                    Command::Confirm(_) => !is_out,
                };
                self.accept(command);
                if goes_on {
                    break;
                }
            }
            self.retry.note_progress();
        }
    }

    fn accept(&mut self, command: Command) {
        match command {
            Command::Read { reading, .. } => (self.reading, self.is_granted) = (reading, false),
            Command::Confirm(reply) => self.confirmations.push(reply),
        }
    }

    /// Returns the failure that reconnecting does not get past.
    async fn persist(&mut self, mut opened: Option<Opened>) -> Status {
        loop {
            let Err(failure) = self.serve(opened.take()).await;
            if is_reset(&failure) {
                return failure;
            }
            let outcome = self.retry.after(failure).await;
            while let Ok(command) = self.commands.try_recv() {
                self.accept(command);
            }
            match outcome {
                Err(failure) => return failure,
                // Reconnecting for nothing could displace a reader that has come meanwhile.
                Ok(()) if self.reading.is_none() && self.confirmations.is_empty() => return silence(),
                Ok(()) => {}
            }
        }
    }

    /// Another topic of the same name may lack the partition or the offset.
    async fn diagnose(&self, failure: Status) -> Status {
        match failure.code() {
            Code::NotFound => drop(self.continuity.note_deletion()),
            Code::OutOfRange | Code::InvalidArgument => {}
            _ => return failure,
        }
        self.continuity.check().await.err().filter(|_| self.continuity.was_deleted()).unwrap_or(failure)
    }

    fn wanted(&self) -> Location {
        self.reading.as_ref().map_or(Location::Head, |reading| Location::Offset(reading.next.offset))
    }

    /// Anything may have happened while there was no stream, and the server does not say.
    async fn reopen(&self) -> Reply<Opened> {
        let opened = open(&self.continuity.route, self.partition, self.wanted()).await?;
        let expected = lock(&self.state.cursors).clone();
        match self.continuity.check().await?.get(&self.partition.into()).copied() {
            found if expected.is_empty() || expected.contains(&found) => Ok(opened),
            None => Err(self.continuity.note_deletion()),
            Some(found) => {
                let cause = format!(
                    "the cursor of {} in partition {} is at {found}, where this subscriber did not leave it: \
                     someone else has moved it, or the subscription was created again",
                    self.continuity.route.path, self.partition
                );
                Err(carry(Error::new(ErrorKind::Changed, cause).with_advice("a new subscriber goes on from there")))
            }
        }
    }

    async fn serve(&mut self, opened: Option<Opened>) -> Reply<Infallible> {
        let (mut stream, at) = match opened {
            Some(opened) => opened,
            None => self.reopen().await?,
        };
        let topic = &self.continuity.route.topic;
        let (timeout, mut seen) = (topic.client.access.timeout, topic.seen.subscribe());
        let (mut phase, began, mut heard) = (Phase::Resting(at), Instant::now(), Instant::now());
        self.is_granted = false;
        loop {
            // When the last messages expire, the stream just stays quiet.
            if let Some((reading, held)) = self.reading.as_ref().zip(seen.borrow_and_update().get(&self.partition)) {
                reading.check_start(held.start)?;
            }
            if let Some(reading) = self.reading.as_ref().filter(|_| phase == Phase::Resting(self.wanted())) {
                stream.send(grant(i64::MAX, reading.tokens));
                (phase, self.is_granted) = (Phase::Flowing, true);
            }
            let is_due = !self.confirmations.is_empty() || heard.elapsed() >= LONGEST_QUIET;
            let must_seek = match phase {
                Phase::Resting(_) => is_due || self.reading.is_some(),
                Phase::Flowing => is_due || !self.is_granted,
                Phase::Seeking(..) => false,
            };
            // A seek is the only request that the server answers. What arrives before the answer is kept, and a
            // second seek then steps over it, so nothing is fetched twice.
            if must_seek {
                stream.send(SubscribeRequest { request: Some(Request::Seek(self.wanted().request())) });
                (phase, heard) = (Phase::Seeking(self.wanted(), self.confirmations.len()), Instant::now());
            }
            let is_seeking = matches!(phase, Phase::Seeking(..));
            let refund = async { self.reading.as_mut()?.refund().await };
            tokio::select! {
                answer = stream.answer() => {
                    // A partition may have nothing to deliver, so a stream that lasts is progress too.
                    if began.elapsed() > timeout / 4 {
                        self.retry.note_progress();
                    }
                    phase = self.take(answer?, phase).await?;
                    heard = Instant::now();
                }
                Some(command) = self.commands.recv() => self.accept(command),
                Some(bytes) = refund => if phase == Phase::Flowing {
                    stream.send(grant(0, bytes));
                },
                _ = seen.changed() => {}
                () = sleep_until(heard + if is_seeking { timeout / 2 } else { LONGEST_QUIET }) => if is_seeking {
                    return Err(silence());
                },
            }
            if !is_seeking && began.elapsed() > timeout / 4 {
                self.retry.note_progress();
            }
        }
    }

    async fn take(&mut self, answer: SubscribeResponse, phase: Phase) -> Reply<Phase> {
        match (answer.response, phase) {
            (Some(Response::Messages(batch)), Phase::Flowing | Phase::Seeking(..)) => {
                if let Some(reading) = self.reading.as_mut().filter(|_| self.is_granted) {
                    reading.deliver(batch.messages, &self.continuity).await?;
                    self.retry.note_progress();
                }
                Ok(phase)
            }
            (Some(Response::Seek(_)), Phase::Seeking(at, confirmed)) => {
                self.confirmations.drain(..confirmed).for_each(|reply| drop(reply.send(Ok(()))));
                Ok(Phase::Resting(at))
            }
            _ => Err(violation("an answer that was not asked for")),
        }
    }
}

fn grant(allowed_messages: i64, allowed_bytes: i64) -> SubscribeRequest {
    SubscribeRequest { request: Some(Request::FlowControl(FlowControlRequest { allowed_messages, allowed_bytes })) }
}
