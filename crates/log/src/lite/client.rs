//! Calls to one region's server: their headers, their connections, and waiting for them from plain threads.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::AbortHandle;
use tonic::codegen::tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Response, Status, Streaming};

use super::access::Access;
use super::retry::{Reply, Retry, explain, within};
use crate::name::Name;
use crate::stop::Stop;
use rangeio_avro::internal::Runtime;
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, Result};

/// Google's servers take 100 streams on a connection, and a partition has one for messages and one for commits.
const PARTITIONS_PER_CONNECTION: u32 = 25;
const STOP_CHECK: Duration = Duration::from_millis(50);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub(super) struct Client {
    pub(super) access: Arc<Access>,
    pub(super) server: String,
    endpoint: Endpoint,
    runtime: &'static Runtime,
    /// By group of partitions. `None` is for single calls.
    channels: Mutex<BTreeMap<Option<u32>, Channel>>,
}

/// Ends when it is dropped.
pub(super) struct Task(AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// A partition's stream after its handshake.
pub(super) struct Stream<Q, A> {
    requests: UnboundedSender<Q>,
    answers: Streaming<A>,
}

impl Client {
    pub(super) fn for_path(access: &Arc<Access>, path: &Name) -> Result<Arc<Self>> {
        let server = access.server(parent_and_location(path)?.1);
        let (endpoint, runtime) = (access.endpoint(&server)?, Runtime::shared()?);
        Ok(Arc::new(Self { access: access.clone(), server, endpoint, runtime, channels: Mutex::default() }))
    }

    fn channel(&self, partition: Option<u32>) -> Channel {
        let group = partition.map(|partition| partition / PARTITIONS_PER_CONNECTION);
        lock(&self.channels).entry(group).or_insert_with(|| self.endpoint.connect_lazy()).clone()
    }

    async fn request<T>(&self, routing: String, body: T) -> Reply<Request<T>> {
        let mut request = Request::new(body);
        let authorization = self.access.token().await?.map(|token| ("authorization", format!("Bearer {token}")));
        for (name, value) in authorization.into_iter().chain([("x-goog-request-params", routing)]) {
            let value = value
                .parse()
                .map_err(|_| Status::invalid_argument("the token has characters that no header can hold"))?;
            request.metadata_mut().insert(name, value);
        }
        Ok(request)
    }

    /// A call that is safe to repeat. The server routes it by the `field` of the body that holds `path`.
    pub(super) async fn call<Q: Clone, A, F: Future<Output = Reply<Response<A>>>>(
        &self,
        (field, path): (&str, &str),
        body: Q,
        send: impl Fn(Channel, Request<Q>) -> F,
    ) -> Reply<A> {
        let mut retry = Retry::new(self.access.timeout);
        loop {
            let body = body.clone();
            let attempt = async { send(self.channel(None), self.request(routing(field, path), body).await?).await };
            match within(self.access.timeout, attempt).await {
                Ok(answer) => return Ok(answer.into_inner()),
                Err(failure) => retry.after(failure).await?,
            }
        }
    }

    /// Opens a partition's stream, and returns it with the answer to `initial`.
    pub(super) async fn open<Q: Send + 'static, A, F: Future<Output = Reply<Response<Streaming<A>>>>>(
        &self,
        (field, path): (&str, &str),
        partition: u32,
        initial: Q,
        send: impl FnOnce(Channel, Request<UnboundedReceiverStream<Q>>) -> F,
    ) -> Reply<(Stream<Q, A>, A)> {
        let (requests, queued) = unbounded_channel();
        drop(requests.send(initial));
        let body = UnboundedReceiverStream::new(queued);
        within(self.access.timeout, async {
            let request = self.request(format!("partition={partition}&{}", routing(field, path)), body).await?;
            let mut stream =
                Stream { requests, answers: send(self.channel(Some(partition)), request).await?.into_inner() };
            let answer = stream.answer().await?;
            Ok((stream, answer))
        })
        .await
    }

    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> Task {
        Task(self.runtime.spawn(task))
    }

    /// Runs `work` on the shared threads. `what` completes "cannot ...".
    pub(super) fn wait<T: Send + 'static>(
        &self,
        what: &str,
        stop: &dyn Stop,
        work: impl Future<Output = Reply<T>> + Send + 'static,
    ) -> Result<T> {
        if !self.runtime.is_of_this_process() {
            return Err(Error::argument("a connection to Pub/Sub Lite cannot be used after a fork; open it again"));
        }
        stop.check()?;
        let (sender, receiver) = mpsc::channel();
        let _task = self.spawn(async move { drop(sender.send(work.await)) });
        loop {
            match receiver.recv_timeout(STOP_CHECK) {
                Ok(reply) => return reply.map_err(|status| self.explain(what, &status)),
                Err(RecvTimeoutError::Timeout) if stop.is_set() => return Err(Error::cancelled()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Error::internal("a request panicked")),
            }
        }
    }

    pub(super) fn explain(&self, what: &str, status: &Status) -> Error {
        explain(what, status, &self.access).in_file(&format!("pubsublite://{}", self.server))
    }
}

impl<Q, A> Stream<Q, A> {
    /// If the stream has ended, the next answer says why.
    pub(super) fn send(&self, request: Q) {
        drop(self.requests.send(request));
    }

    pub(super) async fn answer(&mut self) -> Reply<A> {
        self.answers.message().await?.ok_or_else(|| Status::unavailable("the server closed the stream"))
    }
}

fn routing(field: &str, path: &str) -> String {
    format!("{field}={}", utf8_percent_encode(path, ESCAPED))
}

pub(super) fn parent_and_location(path: &Name) -> Result<(&str, &str)> {
    path.parent_and_location().ok_or_else(|| {
        let form = "projects/PROJECT/locations/LOCATION/topics/NAME or .../subscriptions/NAME";
        Error::argument(format!("Pub/Sub Lite needs a full path, {form}, not {:?}", path.as_given()))
    })
}
