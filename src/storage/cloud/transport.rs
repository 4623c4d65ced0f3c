//! The HTTP client under `object_store`. It turns every failure into a [`Fault`] before a URL or a response's
//! body, either of which may hold a secret, can get into a message.

use futures_util::StreamExt;
use http::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_RANGE, ETAG, LAST_MODIFIED, RANGE};
use http::{Extensions, HeaderMap, HeaderValue, StatusCode};
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};

use super::fault::{Cause, Fault};

/// Marks our own requests. Any other is one that `object_store` makes for credentials.
#[derive(Clone)]
struct ForData;

pub(super) fn for_data() -> Extensions {
    let mut extensions = Extensions::new();
    extensions.insert(ForData);
    extensions
}

#[derive(Debug, Default)]
pub(super) struct Connector {
    pub(super) authorization: Option<HeaderValue>,
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        // This fails only if the program has chosen a provider, and then that one is used.
        #[allow(deprecated, reason = "it lacks only post-quantum key exchange, and aws-lc takes minutes to build")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let inner = ReqwestConnector::default().connect(options)?;
        Ok(HttpClient::new(Checked { inner, authorization: self.authorization.clone() }))
    }
}

/// Lets many stores share one pool of connections.
#[derive(Debug)]
pub(super) struct Connected(pub(super) HttpClient);

impl HttpConnector for Connected {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(self.0.clone())
    }
}

#[derive(Debug)]
struct Checked {
    inner: HttpClient,
    authorization: Option<HeaderValue>,
}

#[async_trait::async_trait]
impl HttpService for Checked {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let for_credentials = request.extensions().get::<ForData>().is_none() && request.method() != "PROPFIND";
        self.send(request).await.map_err(|cause| {
            let mut fault = Fault::from(cause);
            fault.for_credentials = for_credentials;
            HttpError::new(HttpErrorKind::Unknown, fault)
        })
    }
}

impl Checked {
    async fn send(&self, mut request: HttpRequest) -> Result<HttpResponse, Cause> {
        request.headers_mut().extend(self.authorization.clone().map(|value| (AUTHORIZATION, value)));
        let (is_webdav, range) = (request.method() == "PROPFIND", request.headers().get(RANGE).cloned());
        let response = self.inner.execute(request).await.map_err(|error| Cause::from(&error))?;
        match (response.status().as_u16(), range) {
            (200..=206 | 400 | 405 | 501, _) if is_webdav => Err(Cause::CannotList),
            (416, _) => Err(Cause::Empty),
            (200..300, Some(range)) => as_partial(response, &range),
            (200..300, None) => Ok(response),
            _ => Err(refusal(response).await),
        }
    }
}

/// Brings the answer to a ranged request into the one form that `object_store` takes.
fn as_partial(mut response: HttpResponse, range: &HeaderValue) -> Result<HttpResponse, Cause> {
    // It fails on headers that do not matter here, such as a file name that is not ASCII.
    let mut headers = HeaderMap::new();
    for name in [CONTENT_LENGTH, CONTENT_RANGE, ETAG, LAST_MODIFIED] {
        headers.extend(response.headers().get(&name).map(|value| (name, value.clone())));
    }
    if response.status() != StatusCode::PARTIAL_CONTENT {
        let length = headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
        let length = length.ok_or(Cause::IgnoresRange)?;
        let last = length.checked_sub(1).ok_or(Cause::Empty)?;
        // Some servers send a plain 200 for a range that is the whole file.
        if *range != format!("bytes=0-{last}") {
            return Err(Cause::IgnoresRange);
        }
        headers.extend(format!("bytes 0-{last}/{length}").parse().ok().map(|value| (CONTENT_RANGE, value)));
    }
    // It wants a length even for a chunked body, and then goes by the range.
    headers.entry(CONTENT_LENGTH).or_insert(HeaderValue::from(0));
    (*response.status_mut(), *response.headers_mut()) = (StatusCode::PARTIAL_CONTENT, headers);
    Ok(response)
}

async fn refusal(response: HttpResponse) -> Cause {
    let word = |text: &str| {
        let is_word = text.len() < 64 && text.chars().all(|sign| sign.is_ascii_alphanumeric() || sign == '-');
        is_word.then(|| text.to_owned())
    };
    let (parts, body) = response.into_parts();
    let region = parts.headers.get("x-amz-bucket-region").and_then(|value| word(value.to_str().ok()?));
    // All three stores put the code at the start of an XML body.
    let (mut start, mut frames) = (Vec::new(), body.bytes_stream());
    while start.len() < 1024
        && let Some(Ok(frame)) = frames.next().await
    {
        start.extend_from_slice(&frame);
    }
    let start = String::from_utf8_lossy(&start);
    let code = start.split_once("<Code>").and_then(|(_, rest)| word(rest.split_once('<')?.0));
    Cause::Refused { status: parts.status, code, region }
}
