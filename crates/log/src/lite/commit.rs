//! Commits one partition's cursor through a stream, which no quota counts.

use tonic::Status;

use super::messages::cursor;
use super::partition_reader::{CommitStream, PartitionReader};
use super::proto::cursor_service_client::CursorServiceClient;
use super::proto::streaming_commit_cursor_request::Request;
use super::proto::streaming_commit_cursor_response::Request as Response;
use super::proto::{
    InitialCommitCursorRequest, SequencedCommitCursorRequest, StreamingCommitCursorRequest,
    StreamingCommitCursorResponse,
};
use super::retry::{Reply, Retry, is_displaced, is_reset, is_transient, violation, within};
use super::route::Route;
use crate::cursor::Cursor;
use rangeio_avro::internal::lock;

/// For a caller that does not read the partition.
pub(super) async fn commit_alone(route: &Route, cursor: Cursor) -> Reply<()> {
    let mut retry = Retry::new(route.topic.client.access.timeout);
    while let Err(failure) = async { send(route, &mut open(route, cursor.partition).await?, cursor).await }.await {
        retry.after(failure).await?;
    }
    Ok(())
}

/// Leaves out a cursor that is committed already, or that an administrator's seek has made void. Returns the server's
/// word if another reader has the partition.
pub(super) async fn commit_as_reader(route: &Route, reader: &PartitionReader, cursor: Cursor) -> Reply<Option<Status>> {
    if reader.is_moved() || reader.cursor() == Some(cursor.offset) {
        return Ok(None);
    }
    reader.note_attempt(cursor.offset);
    let mut retry = Retry::new(route.topic.client.access.timeout);
    loop {
        // It is put back only after an answer, so no commit stays under way after a failure.
        let kept = lock(&reader.commits).take();
        let was_kept = kept.is_some();
        let stream = match kept {
            Some(stream) => Ok(stream),
            None => open(route, cursor.partition).await,
        };
        // Lite takes any commit from anyone. Asking after the stream is open also shows whose subscription it leads to.
        if !stream.as_ref().is_err_and(is_transient) {
            match reader.confirm().await {
                Err(refusal) if is_reset(&refusal) => return Ok(None),
                Err(refusal) if is_displaced(&refusal) => return Ok(Some(refusal)),
                outcome => outcome?,
            }
        }
        let sent = async {
            let mut stream = stream?;
            send(route, &mut stream, cursor).await.map(|()| stream)
        };
        match sent.await {
            Ok(stream) => {
                *lock(&reader.commits) = Some(stream);
                reader.note_commit(cursor.offset);
                return Ok(None);
            }
            // The server ends idle streams, which is no fault.
            Err(_) if was_kept => {}
            Err(failure) => retry.after(failure).await?,
        }
    }
}

async fn open(route: &Route, partition: u32) -> Reply<CommitStream> {
    let initial = InitialCommitCursorRequest { subscription: route.path.clone(), partition: partition.into() };
    let initial = StreamingCommitCursorRequest { request: Some(Request::Initial(initial)) };
    let send = async |channel, request| CursorServiceClient::new(channel).streaming_commit_cursor(request).await;
    match route.topic.client.open(("subscription", &route.path), partition, initial, send).await? {
        (stream, StreamingCommitCursorResponse { request: Some(Response::Initial(_)) }) => Ok(stream),
        _ => Err(violation("no answer to the initial request")),
    }
}

async fn send(route: &Route, stream: &mut CommitStream, Cursor { offset, .. }: Cursor) -> Reply<()> {
    let commit = SequencedCommitCursorRequest { cursor: Some(cursor(offset)) };
    stream.send(StreamingCommitCursorRequest { request: Some(Request::Commit(commit)) });
    match within(route.topic.client.access.timeout / 2, stream.answer()).await?.request {
        Some(Response::Commit(answer)) if answer.acknowledged_commits == 1 => Ok(()),
        _ => Err(violation("an answer to no commit")),
    }
}
