//! A server on loopback that notes every request, and makes trouble where a test asks for it.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{HeaderMap, Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_util::rt::TokioIo;
use rangeio::{Options, Source};
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use crate::backends::{self, Backend};
use crate::files::save;
use crate::support::options;

pub const KEY_ID: &str = "AKIATESTERTESTER";
pub const SECRET: &str = "hush-hush";

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    pub uri: String,
    pub headers: HeaderMap,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn range(&self) -> Option<Range<u64>> {
        let (first, last) = self.header("range")?.strip_prefix("bytes=")?.split_once('-')?;
        Some(first.parse().unwrap()..last.parse::<u64>().unwrap() + 1)
    }
}

#[derive(Clone)]
pub enum Trouble {
    None,
    Answer(Response<Bytes>),
    /// Closes the connection without an answer.
    Hangup,
    Silence,
    /// Promises the whole body, and closes the connection after this many bytes.
    Break(usize),
    /// Ends a chunked body properly, after at most this many bytes.
    Short(usize),
    IgnoreHeader(&'static str),
    Rewrite(fn(&mut Response<Bytes>)),
}

pub fn answer(status: u16, body: &str) -> Trouble {
    Trouble::Answer(Response::builder().status(status).body(body.to_owned().into()).unwrap())
}

struct State {
    backend: Backend,
    seen: Mutex<Vec<Seen>>,
    #[allow(clippy::type_complexity)]
    trouble: Mutex<Box<dyn FnMut(&Seen) -> Trouble + Send>>,
}

pub struct Server {
    pub url: String,
    state: Arc<State>,
    _runtime: Runtime,
    folder: TempDir,
}

impl Server {
    /// `s3s-fs`, with the bucket `lake`.
    pub fn s3() -> Self {
        Self::start(|folder| Backend::s3(folder, true), None)
    }

    /// Serves the same files under `/lake`, with WebDAV.
    pub fn web() -> Self {
        Self::start(|folder| Backend::Files(folder.to_owned()), None)
    }

    pub fn start(backend: impl FnOnce(&Path) -> Backend, tls: Option<TlsAcceptor>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("lake")).unwrap();
        let trouble = Mutex::new(Box::new(|_: &Seen| Trouble::None) as _);
        let state = Arc::new(State { backend: backend(folder.path()), seen: Mutex::default(), trouble });
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let shared = state.clone();
        runtime.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let (state, tls) = (shared.clone(), tls.clone());
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => state.serve(tls.accept(socket).await.ok()?).await,
                        None => state.serve(socket).await,
                    }
                });
            }
        });
        Self { url, state, _runtime: runtime, folder }
    }

    pub fn put(&self, key: &str, bytes: &[u8]) {
        save(&self.folder.path().join("lake"), key, bytes);
    }

    pub fn with(self, key: &str, bytes: &[u8]) -> Self {
        self.put(key, bytes);
        self
    }

    pub fn path(&self, key: &str) -> std::path::PathBuf {
        self.folder.path().join("lake").join(key)
    }

    pub fn options(&self, more: &[(&str, &str)]) -> Options {
        let own = [("aws_endpoint_url", &*self.url), ("aws_access_key_id", KEY_ID), ("aws_secret_access_key", SECRET)];
        options(&[&own, more].concat())
    }

    /// With this server as the endpoint of all three providers.
    pub fn for_every_store(&self, more: &[(&str, &str)]) -> Options {
        let others = [
            ("google_base_url", &*self.url),
            ("azure_storage_endpoint", &self.url),
            ("azure_storage_account_name", "account"),
            ("azure_storage_token", "token"),
            ("google_bearer_token", "token"),
        ];
        self.options(&[&others, more].concat())
    }

    pub fn address(&self, key: &str) -> String {
        match self.state.backend {
            Backend::S3(..) => format!("s3://lake/{key}"),
            Backend::Files(_) => format!("{}/lake/{key}", self.url),
        }
    }

    pub fn source(&self, key: &str, more: &[(&str, &str)]) -> Source {
        Source::new(self.address(key), &self.options(more)).unwrap()
    }

    /// A source whose files are known, with the requests for that forgotten.
    pub fn matched(&self, key: &str, more: &[(&str, &str)]) -> Source {
        let source = self.source(key, more);
        source.validate().unwrap();
        self.take_seen();
        source
    }

    pub fn trouble(&self, choose: impl FnMut(&Seen) -> Trouble + Send + 'static) {
        *self.state.trouble.lock().unwrap() = Box::new(choose);
    }

    pub fn always(&self, trouble: Trouble) {
        self.trouble(move |_| trouble.clone());
    }

    /// One for each of the next requests.
    pub fn next(&self, troubles: Vec<Trouble>) {
        let mut troubles = troubles.into_iter();
        self.trouble(move |_| troubles.next().unwrap_or(Trouble::None));
    }

    pub fn take_seen(&self) -> Vec<Seen> {
        std::mem::take(&mut self.state.seen.lock().unwrap())
    }

    pub fn take_ranges(&self) -> Vec<Range<u64>> {
        self.take_seen().iter().map(|seen| seen.range().unwrap()).collect()
    }
}

type Body = UnsyncBoxBody<Bytes, io::Error>;

impl State {
    async fn serve(self: Arc<Self>, socket: impl AsyncRead + AsyncWrite + Unpin) -> Option<()> {
        let service = hyper::service::service_fn(|request| self.respond(request));
        hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(socket), service).await.ok()
    }

    async fn respond(&self, mut request: Request<Incoming>) -> io::Result<Response<Body>> {
        let (method, uri) = (request.method().to_string(), request.uri().to_string());
        let seen = Seen { method, uri, headers: request.headers().clone() };
        self.seen.lock().unwrap().push(seen.clone());
        let trouble = (self.trouble.lock().unwrap())(&seen);
        match trouble {
            Trouble::Answer(response) => {
                // To close with bytes unread resets the connection, and the client may then never see the answer.
                request.into_body().collect().await.map_err(io::Error::other)?;
                return Ok(response.map(whole));
            }
            Trouble::Hangup => return Err(io::ErrorKind::ConnectionAborted.into()),
            Trouble::Silence => std::future::pending().await,
            Trouble::IgnoreHeader(name) => drop(request.headers_mut().remove(name)),
            _ => {}
        }
        let mut response = backends::respond(&self.backend, request).await;
        match trouble {
            Trouble::Rewrite(rewrite) => rewrite(&mut response),
            Trouble::Break(count) if count < response.body().len() => {
                let length = response.body().len();
                response.headers_mut().insert("content-length", length.into());
                return Ok(response.map(|body| part(body.slice(..count), true)));
            }
            Trouble::Short(count) => {
                response.headers_mut().remove("content-length");
                return Ok(response.map(|body| part(body.slice(..count.min(body.len())), false)));
            }
            _ => {}
        }
        Ok(response.map(whole))
    }
}

fn whole(bytes: Bytes) -> Body {
    Full::new(bytes).map_err(io::Error::other).boxed_unsync()
}

fn part(bytes: Bytes, breaks: bool) -> Body {
    let failure = async {
        // Lets the bytes go out first.
        tokio::task::yield_now().await;
        Err(io::ErrorKind::ConnectionAborted.into())
    };
    let frames = stream::iter([Ok(Frame::data(bytes))]).chain(stream::once(failure).take(breaks.into()));
    BodyExt::boxed_unsync(StreamBody::new(frames))
}
